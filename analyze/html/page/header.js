// The top of the page: the run in one line, its notes, the search, and the legend of tools.

import { COLOURED_TOOLS, OTHER_TOOL_PAINT } from "./colours.js";
import { bindKeys, button, byId, element, fill, swatch } from "./dom.js";
import { totalCpu } from "./reports.js";
import { counted, formatCount, formatDuration, formatShare } from "./words.js";

/** @import { Page } from "./main.js" */

/** @param {Page} page */
function fillHeadline({ recording }) {
	const { run, load, notes } = recording;
	const command = run.command ?? "a running process";
	/** @param {string} value @param {string} label */
	const figure = (value, label) => element("li", "", element("b", "", value), ` ${label}`);
	document.title = `${command.slice(0, 80)} · stackpulse`;
	byId("command").textContent = byId("command").title = command;
	byId("version").textContent = `stackpulse ${run.version}`;
	fill(
		byId("figures"),
		element("li", run.failed ? "bad" : "", run.status),
		figure(formatDuration(load.to - load.from), "wall"),
		figure(formatDuration(totalCpu(recording)), "CPU"),
		figure(formatCount(run.processes), run.processes === 1 ? "process" : "processes"),
	);
	fill(byId("notes"), ...notes.map((note) => element("li", "", note)));
}

/** @param {Page} page */
function fillLegend({ recording, colours, selection }) {
	const whole = totalCpu(recording);
	const entries = recording.tools.slice(0, COLOURED_TOOLS).map(({ tool, cpu_ns }) => {
		const pressed = () => selection.subject.kind === "tool" && selection.subject.tool === tool;
		const entry = button(
			"",
			() =>
				selection.set(pressed() ? { kind: "all" } : { kind: "tool", tool }, selection.span),
			swatch(colours.tools[tool].fill),
			`${recording.toolNames[tool]} `,
			element("span", "faint", formatShare(cpu_ns, whole)),
		);
		selection.onChange(() => (entry.ariaPressed = String(pressed())));
		return entry;
	});
	const others = recording.tools.length - COLOURED_TOOLS;
	const rest = element("span", "faint", swatch(OTHER_TOOL_PAINT.fill), counted(others, "other"));
	fill(byId("legend"), ...entries, others > 0 && rest);
}

/** Typing selects every match, and Enter goes through them one by one. @param {Page} page */
function bindSearch(page) {
	const { selection } = page;
	const field = /** @type {HTMLInputElement} */ (byId("search"));
	/** @type {number[]} */
	let matches = [];
	let place = -1;
	const search = () => {
		const text = field.value.trim();
		selection.set(text ? { kind: "search", text } : { kind: "all" });
		matches = text ? selection.boxes() : [];
		place = -1;
		byId("found").textContent = text ? `${formatCount(matches.length)} found` : "";
	};
	field.addEventListener("input", search);
	field.addEventListener("keydown", (event) => {
		if (event.key !== "Enter" || !matches.length) return;
		place = event.shiftKey
			? (place > 0 ? place : matches.length) - 1
			: (place + 1) % matches.length;
		byId("found").textContent = `${formatCount(place + 1)} of ${formatCount(matches.length)}`;
		page.timeline.goTo(matches[place]);
	});
	bindKeys(field, {
		Escape: () => {
			field.value = "";
			search();
			byId("lanes").focus();
		},
	});
}

/** @param {Page} page */
export function fillHeader(page) {
	fillHeadline(page);
	fillLegend(page);
	bindSearch(page);
}
