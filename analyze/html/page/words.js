// Figures and processes in words, as the reports in the terminal put them.

/** @import { NamedFunction, Recording, Run, Stacks } from "./recording.js" */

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

/** The power of ten to which the ends of a span are given. @param {number} length */
export function spanResolution(length) {
	return 10 ** Math.floor(Math.log10(Math.min(Math.max(length / 50, 1e3), 1e7)));
}

/** @param {number} from @param {number} to */
export function formatSpan(from, to) {
	const resolution = spanResolution(to - from);
	return `${formatMoment(from, resolution)} to ${formatMoment(to, resolution)}`;
}

/** @param {Run} run @param {number} cpu @param {{from: number, to: number}} span */
export function formatBusy({ cpus }, cpu, { from, to }) {
	const busy = (cpu / (to - from || 1)).toFixed(cpus < 1 ? 2 : 1);
	return `${busy} of ${cpus} CPU${cpus === 1 ? "" : "s"} busy`;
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

/** @param {number} delta @param {(figure: number) => string} format */
export function formatChange(delta, format) {
	return `${delta < 0 ? "-" : "+"}${format(Math.abs(delta))}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {Stacks} stacks @param {number} weight */
export function formatWeight({ unit }, weight) {
	return unit ? `${formatCount(weight)} ${unit}` : formatDuration(weight);
}

/** @param {string} path */
export function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}

/** Without the directory of the run. @param {Recording} recording @param {string} path */
export function shortPath({ run }, path) {
	return run.cwd && path.startsWith(`${run.cwd}/`) ? path.slice(run.cwd.length + 1) : path;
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

/** @param {string} name of a step */
export function withoutDirectories(name) {
	return name.replace(/[^\s'"=]*\//g, "");
}

/** As boxName, but the first process of a step stands for all of it. @param {Recording} recording @param {number} box */
export function stepName(recording, box) {
	return (
		withoutDirectories(recording.strings[recording.boxes.step[box]]) || boxName(recording, box)
	);
}

/** What `rerun` prints for a process, or "". @param {Recording} recording @param {number} box */
export function rerunScript({ boxes, strings, scripts }, box) {
	const after = scripts[boxes.scriptAfter[box]];
	return scripts[boxes.scriptBefore[box]] + (after && strings[boxes.command[box]] + after);
}

/** "all in lib". @param {Recording} recording @param {number} number of its row, from 1 */
export function targetName(recording, number) {
	const { name = "", directory = null } = recording.targets[number - 1] ?? {};
	const place =
		directory && directory !== recording.run.cwd
			? ` in ${shortPath(recording, directory)}`
			: "";
	return shortPath(recording, name) + place;
}

/** "changed: config.h". @param {Recording} recording @param {number} number of its row, from 1 */
export function rebuildName(recording, number) {
	const { cause = "unknown", path = null } = recording.rebuilds[number - 1] ?? {};
	return path ? `${cause}: ${shortPath(recording, path)}` : cause;
}

/** @param {NamedFunction} named */
export function functionName({ name, kind }) {
	return kind === "header" ? baseName(name) : name;
}

/** @param {Recording} recording @param {Stacks} stacks @param {number} call */
export function callName({ toolNames }, { calls, functions }, call) {
	if (!call) return "all";
	return calls.parent[call]
		? functionName(functions[calls.name[call]])
		: toolNames[calls.name[call]];
}
