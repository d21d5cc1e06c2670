// Figures and processes in words, as the reports in the terminal put them.

/** @import { Recording } from "./recording.js" */

const NOT_KNOWN = "–";

/** As base/units.c words it, which a test checks. @param {number | null} ns */
export function formatDuration(ns) {
	if (ns === null) return NOT_KNOWN;
	if (ns < 1e6) return `${Math.floor(ns / 1e3)} us`;
	if (ns < 1e9) return `${(ns / 1e6).toFixed(ns < 1e7 ? 1 : 0)} ms`;
	const seconds = Math.floor(ns / 1e9);
	if (seconds < 120) return `${(ns / 1e9).toFixed(2)} s`;
	return `${Math.floor(seconds / 60)} min ${String(seconds % 60).padStart(2, "0")} s`;
}

/** A moment, with enough digits to tell it from one `resolution` later.
 * @param {number} ns @param {number} resolution */
export function formatMoment(ns, resolution) {
	const digits = Math.min(Math.max(Math.ceil(9 - Math.log10(resolution) - 1e-9), 0), 6);
	return `${(ns / 1e9).toFixed(digits)} s`;
}

/** @param {number} from @param {number} to */
export function formatSpan(from, to) {
	const resolution = Math.min((to - from) / 10, 1e7);
	return `${formatMoment(from, resolution)} to ${formatMoment(to, resolution)}`;
}

/** @param {number | null} bytes */
export function formatSize(bytes) {
	if (bytes === null) return NOT_KNOWN;
	const units = ["B", "KiB", "MiB", "GiB", "TiB"];
	const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
	const value = bytes / 1024 ** power;
	return `${value.toFixed(power && value < 9.95 ? 1 : 0)} ${units[power]}`;
}

/** @param {number | null} count */
export function formatCount(count) {
	return count === null ? NOT_KNOWN : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number | null} part @param {number} whole */
export function formatShare(part, whole) {
	return part === null || !whole ? NOT_KNOWN : `${((100 * part) / whole).toFixed(1)}%`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {Recording} recording @param {number} weight */
export function formatWeight({ run }, weight) {
	return run.counted_event
		? `${formatCount(weight)} ${run.counted_event}`
		: formatDuration(weight);
}

/** @param {string} path */
export function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}

/** Without the directory of the run. @param {Recording} recording @param {string} path */
export function shortPath({ run }, path) {
	return run.cwd && path.startsWith(`${run.cwd}/`) ? path.slice(run.cwd.length + 1) : path;
}

/** @param {Recording} recording @param {number} box */
export function boxFailed({ boxes }, box) {
	return Boolean(boxes.failed[box]);
}

/** A tool and what it worked on: "cc1 main.c". @param {Recording} recording @param {number} box */
export function boxName({ boxes, strings, toolNames }, box) {
	const tool = toolNames[boxes.tool[box]];
	if (!boxes.id[box])
		return counted(
			boxes.count[box],
			boxes.tool[box] ? `short ${tool} process` : "short process",
		);
	const subject = baseName(strings[boxes.subject[box]]);
	return subject && subject !== tool ? `${tool} ${subject}` : tool;
}

/** @param {Recording} recording @param {number} call */
export function callName({ calls, functions, toolNames }, call) {
	if (!call) return "all";
	return calls.parent[call] ? functions[calls.name[call]].name : toolNames[calls.name[call]];
}
