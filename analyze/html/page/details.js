// The facts about what is selected: a heading, a list of figures, and a process's command line.

import { button, element, swatch } from "./dom.js";
import {
	baseName,
	boxFailed,
	boxName,
	counted,
	formatDuration,
	formatSize,
	formatSpan,
	shortPath,
} from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Page } from "./main.js" */
/** @import { Figures } from "./recording.js" */

/** @typedef {[label: string, ...value: Content[]] | false} Fact */

/** @param {Fact[]} facts */
function factList(facts) {
	const terms = facts
		.filter((fact) => fact !== false)
		.flatMap(([label, ...value]) => [element("dt", "", label), element("dd", "", ...value)]);
	return element("dl", "", ...terms);
}

/** @param {number[]} boxes @param {Figures} column */
function sumOf(boxes, column) {
	const known = boxes.map((box) => column[box]).filter((value) => value !== null);
	return known.length ? known.reduce((a, b) => a + b) : null;
}

/** @param {number[]} boxes @param {Figures} column */
function greatestOf(boxes, column) {
	return boxes.reduce((a, b) => ((column[b] ?? 0) > (column[a] ?? 0) ? b : a));
}

/** @param {Page} page @param {number} box */
function boxLink(page, box) {
	return button("link", () => page.show({ kind: "process", box }), boxName(page.recording, box));
}

/** @param {Page} page @returns {Content[]} */
export function selectionHeading({ recording, selection, colours }) {
	const { subject } = selection;
	switch (subject.kind) {
		case "all":
			return [selection.span ? "All processes" : "The whole run"];
		case "failed":
			return ["Processes that failed"];
		case "process":
			return [
				swatch(colours.tools[recording.boxes.tool[subject.box]].fill),
				boxName(recording, subject.box),
			];
		case "tool":
			return [
				swatch(colours.tools[subject.tool].fill),
				`Every ${recording.toolNames[subject.tool]}`,
			];
		case "source":
			return [baseName(subject.path)];
		case "search":
			return [`Command lines with “${subject.text}”`];
	}
}

/** @param {Page} page @param {number} box @returns {Fact} */
function descendantsFact(page, box) {
	const { selection, recording, lanes } = page;
	if (!lanes.links.first[box]) return false;
	const alone = selection.subject.kind === "process" && selection.subject.alone;
	const toggle = () => selection.set({ kind: "process", box, alone: !alone });
	if (alone) return ["Below it", button("link", toggle, "include its descendants")];
	const below = selection.boxes().filter((other) => other !== box);
	const count = counted(sumOf(below, recording.boxes.count) ?? 0, "process");
	const cpu = formatDuration(sumOf(below, recording.boxes.cpu));
	return ["Below it", `${count}, ${cpu} CPU · `, button("link", toggle, "leave out")];
}

/** @param {Page} page @param {number} box @returns {Content[]} */
function processDetails(page, box) {
	const { recording } = page;
	const { boxes, strings } = recording;
	const [cpu, user] = [boxes.cpu[box], boxes.user[box]];
	const split = cpu !== null && user !== null;
	const status = strings[boxes.status[box]];
	const threads = boxes.threads[box] ?? 1;
	/** @param {string} label @param {number} string @returns {Fact} */
	const pathFact = (label, string) => !!string && [label, shortPath(recording, strings[string])];
	const facts = factList([
		!!boxes.id[box] && [
			"Process",
			`pid ${boxes.pid[box]}, `,
			element("span", boxFailed(recording, box) ? "bad" : "", status),
			threads > 1 && `, ${threads} threads`,
			!!boxes.partial[box] && ", partly observed",
		],
		[
			"Wall",
			`${formatDuration(boxes.end[box] - boxes.start[box])}, ${formatSpan(boxes.start[box], boxes.end[box])}`,
		],
		[
			"CPU",
			formatDuration(cpu),
			split &&
				`: user ${formatDuration(user)}, system ${formatDuration(Math.max(cpu - user, 0))}`,
		],
		!!boxes.queued[box] && ["Queued", `${formatDuration(boxes.queued[box])} waiting for a CPU`],
		!!boxes.held[box] && ["Held", `${formatDuration(boxes.held[box])} stopped by the recorder`],
		!!boxes.blocked[box] && ["Blocked", formatDuration(boxes.blocked[box])],
		["Memory", `${formatSize(boxes.rss[box])} at its peak`],
		!!boxes.parent[box] && ["Parent", boxLink(page, boxes.parent[box])],
		descendantsFact(page, box),
		pathFact("Directory", boxes.cwd[box]),
		pathFact("Output", boxes.output[box]),
	]);
	const command = element("pre", "command", strings[boxes.command[box]]);
	command.tabIndex = 0;
	return [facts, !!boxes.command[box] && command];
}

/** @param {Page} page @returns {Content[]} */
function groupDetails(page) {
	const { recording, selection } = page;
	const { boxes } = recording;
	const { span, subject } = selection;
	const members = selection.boxes();
	const count = sumOf(members, boxes.count) ?? 0;
	const tool =
		subject.kind === "tool" &&
		!span &&
		recording.tools.find((row) => row.tool === subject.tool);
	const singles = members.filter((box) => boxes.id[box]);
	/** @param {string} label @param {Figures} column @param {typeof formatSize} format @returns {Fact} */
	const greatestFact = (label, column, format) => {
		const box = singles.length && greatestOf(singles, column);
		return !!box && [label, boxLink(page, box), `, ${format(column[box])}`];
	};
	return [
		factList([
			!!span && [
				"Span",
				`${formatDuration(span.to - span.from)}, ${formatSpan(span.from, span.to)}`,
			],
			subject.kind === "source" && ["Path", shortPath(recording, subject.path)],
			[span ? "Alive" : "Count", counted(tool ? tool.processes : count, "process")],
			!span && ["CPU", formatDuration(tool ? tool.cpu_ns : sumOf(members, boxes.cpu))],
			greatestFact("Most CPU", boxes.cpu, formatDuration),
			greatestFact("Largest", boxes.rss, formatSize),
		]),
	];
}

/** @param {Page} page */
export function selectionDetails(page) {
	return page.selection.box ? processDetails(page, page.selection.box) : groupDetails(page);
}
