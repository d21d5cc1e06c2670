// The top of the page: the run in one line, its notes, and the legend of tools.

import { COLOURED_TOOLS, OTHER_TOOL_PAINT } from "./colours.js";
import { button, byId, element, fill, swatch } from "./dom.js";
import { NO_BOX } from "./view.js";
import { counted, formatCount, formatDuration, formatShare } from "./words.js";

/** @import { Page } from "./main.js" */

/** @param {Page} page */
function fillHeadline(page) {
	const { run, load, notes } = page.recording;
	const command = run.command ?? "a running process";
	/** @param {string} value @param {string} label */
	const figure = (value, label) => element("li", "", element("b", "", value), ` ${label}`);
	const showFailures = () => page.show({ group: "failed" });
	document.title = [command.slice(0, 80), run.filter?.trim(), "stackpulse"]
		.filter(Boolean)
		.join(" · ");
	byId("command").textContent = byId("command").title = command;
	byId("version").textContent = `stackpulse ${run.version}`;
	fill(
		byId("figures"),
		!!run.filter && element("li", "filter", run.filter.trim()),
		element("li", "", run.failed ? button("link bad", showFailures, run.status) : run.status),
		figure(formatDuration(load.to - load.from), "wall"),
		figure(formatDuration(page.usage.wholeCpu()), "CPU"),
		figure(formatCount(run.processes), run.processes === 1 ? "process" : "processes"),
	);
	fill(byId("notes"), ...notes.map((note) => element("li", "", note)));
}

/** The shares are of the CPU time in the span. @param {Page} page */
function fillLegend({ recording, colours, selection, usage, view }) {
	const entries = recording.tools.slice(0, COLOURED_TOOLS).map(({ tool }) => {
		const name = recording.toolNames[tool];
		const pressed = () => view.state.group === "tool" && view.state.name === name;
		const toggle = () =>
			view.select({
				...NO_BOX,
				...(pressed() ? { group: "", name: "" } : { group: "tool", name }),
			});
		const share = element("span", "faint");
		const entry = button("", toggle, swatch(colours.tools[tool].fill), `${name} `, share);
		view.watch(["group", "name"], () => (entry.ariaPressed = String(pressed())));
		return { tool, entry, share };
	});
	const others = recording.tools.length - COLOURED_TOOLS;
	const restShare = element("span", "");
	const rest = element(
		"span",
		"faint",
		swatch(OTHER_TOOL_PAINT.fill),
		`${counted(others, "other")} `,
		restShare,
	);
	const showShares = () => {
		const cpu = usage.cpuByTool(selection.groupSpan);
		const whole = cpu.reduce((a, b) => a + b);
		for (const { tool, share } of entries) share.textContent = formatShare(cpu[tool], whole);
		const left = entries.reduce((sum, { tool }) => sum - cpu[tool], whole);
		restShare.textContent = formatShare(Math.max(left, 0), whole);
	};
	showShares();
	view.watch(["span"], showShares);
	fill(byId("legend"), ...entries.map(({ entry }) => entry), others > 0 && rest);
}

/** @param {Page} page */
export function fillHeader(page) {
	fillHeadline(page);
	fillLegend(page);
}
