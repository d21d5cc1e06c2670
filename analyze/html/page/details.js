// The facts about what is selected: a heading, its figures, its command and its dearest processes.

import { button, copyButton, element, swatch } from "./dom.js";
import { failureList } from "./failures.js";
import { greatest, sumOf } from "./usage.js";
import {
	baseName,
	boxName,
	counted,
	formatBusy,
	formatDuration,
	formatSize,
	formatSpan,
	rebuildName,
	rerunScript,
	shortPath,
	stepName,
	targetName,
} from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Page } from "./main.js" */
/** @import { Figures } from "./recording.js" */

/** @typedef {[label: string, ...value: Content[]] | false} Fact */

const DEAREST_SHOWN = 5;
const WAITS_SHOWN = 3;
const CACHE_RESULTS = ["", "hit", "miss"];

/** @param {Fact[]} facts */
function factList(facts) {
	const terms = facts
		.filter((fact) => fact !== false)
		.flatMap(([label, ...value]) => [element("dt", "", label), element("dd", "", ...value)]);
	return element("dl", "", ...terms);
}

/** @param {Page} page @param {number} box */
function boxLink(page, box) {
	return button("link", () => page.goTo(box), stepName(page.recording, box));
}

/** @param {Page} page @returns {Content[]} */
function groupHeading({ recording, view, colours }) {
	const { group, name, span, search } = view.state;
	switch (group) {
		case "failed":
			return ["Processes that failed"];
		case "tool":
			return [
				swatch(colours.tools[recording.toolNames.indexOf(name)]?.fill),
				`Every ${name}`,
			];
		case "source":
			return [baseName(name)];
		case "target":
			return [`Target ${targetName(recording, Number(name))}`];
		case "rebuild":
			return [`Rebuilt, ${rebuildName(recording, Number(name))}`];
		default:
			if (search || span) return [search ? "Processes" : "All processes"];
			return [recording.run.filter ? `Filtered by${recording.run.filter}` : "The whole run"];
	}
}

/** @param {Page} page @returns {Content[]} */
export function selectionHeading(page) {
	const { recording, view, colours } = page;
	const { box, alone, search } = view.state;
	if (!box) return [...groupHeading(page), !!search && ` with “${search}”`];
	if (alone)
		return [swatch(colours.tools[recording.boxes.tool[box]].fill), boxName(recording, box)];
	const { step, tool, heaviest } = recording.boxes;
	return [
		swatch(colours.tools[tool[step[box] ? heaviest[box] : box]].fill),
		stepName(recording, box),
	];
}

/** @param {Page} page @param {number[]} members @returns {Fact} */
function memoryFact({ recording, selection, usage, view }, members) {
	const { boxes, load } = recording;
	const { marks, span } = selection;
	if (view.state.box && members.length === 1 && !span && boxes.id[members[0]])
		return ["Memory", `${formatSize(boxes.rss[members[0]])} at its peak`];
	const everything = span === selection.filterSpan && !marks.includes(0);
	const peak = everything ? load.peakRss : usage.peakMemory(marks, span);
	return ["Memory", `${formatSize(peak)} at its peak`];
}

/** The dearest of several processes, each with its own CPU time. @param {Page} page @param {number[]} members */
function dearestList(page, members) {
	const { recording, selection, usage, view } = page;
	const cpu = usage.cpuByBox(selection.span);
	const dearest = greatest(members, cpu, DEAREST_SHOWN).filter((box) => cpu[box]);
	if (!dearest.length || (view.state.box && members.length === 1)) return [];
	const rows = dearest.map((box) =>
		button(
			"hot",
			() => page.goTo(box, "", true),
			element("span", "share", formatDuration(cpu[box])),
			boxName(recording, box),
		),
	);
	return [element("h3", "", selection.span ? "Most CPU in the span" : "Most CPU"), ...rows];
}

/** @param {Page} page @param {number} box @param {number[]} members @returns {Fact} */
function descendantsFact({ recording, lanes, view }, box, members) {
	const { boxes } = recording;
	const { alone, opened, openAll } = view.state;
	if (!lanes.links.first[box]) return false;
	const toggle = () => view.select({ alone: !alone });
	if (alone) return ["Below it", button("link", toggle, "include its descendants")];
	const count = sumOf(members, boxes.count) ?? 0;
	if (!boxes.step[box]) {
		const below = counted(count - boxes.count[box], "process");
		return ["Below it", `${below}, counted above · `, button("link", toggle, "leave out")];
	}
	const open = () => view.change({ opened: opened === box ? 0 : box });
	const link = !openAll && button("link", open, opened === box ? "close" : "open");
	return ["Step", counted(count, "process"), link && " · ", link];
}

/** A process counts with its descendants, unless they are left out. @param {Page} page @param {number[]} members @returns {Fact[]} */
function timeFacts({ recording, selection, usage, view }, members) {
	const { boxes } = recording;
	const { box } = view.state;
	const [cpu, user] = [sumOf(members, boxes.cpu), sumOf(members, boxes.user)];
	const split =
		cpu !== null &&
		user !== null &&
		`: user ${formatDuration(user)}, system ${formatDuration(Math.max(cpu - user, 0))}`;
	/** @param {string} label @param {Figures} column @param {string} meaning @returns {Fact} */
	const delay = (label, column, meaning) => {
		const sum = sumOf(members, column);
		return !!sum && [label, `${formatDuration(sum)}${meaning}`];
	};
	const wall = formatDuration(boxes.end[box] - boxes.start[box]);
	return [
		["Wall", `${wall}, ${formatSpan(boxes.start[box], boxes.end[box])}`],
		["CPU", formatDuration(cpu), split],
		!!selection.span && [
			"In the span",
			`${formatDuration(usage.cpu(members, selection.span))} CPU`,
		],
		delay("Queued", boxes.queued, " waiting for a CPU"),
		delay("Held", boxes.held, " stopped by the recorder"),
		// A parent is blocked for as long as its children run, so a sum would mean nothing.
		members.length === 1 && delay("Blocked", boxes.blocked, ""),
	];
}

/** The longest waits of what is selected. @param {Page} page @returns {Fact[]} */
function waitFacts({ recording, selection }) {
	return recording.boxWaits
		.filter(({ box }) => selection.marks[box])
		.slice(0, WAITS_SHOWN)
		.map(({ wait_ns, cause }) => ["Waited", `${formatDuration(wait_ns)} for ${cause}`]);
}

/** Where it came from, and what it made. @param {Page} page @param {number} box @returns {Fact[]} */
function contextFacts(page, box) {
	const { recording } = page;
	const { boxes, strings } = recording;
	const main = boxes.step[box] ? boxes.heaviest[box] : box;
	/** @param {string} label @param {number} string @returns {Fact} */
	const pathFact = (label, string) => !!string && [label, shortPath(recording, strings[string])];
	const target = boxes.target[box];
	const showTarget = () => page.show({ group: "target", name: String(target) });
	const rebuild = boxes.rebuild[box];
	const showRebuilt = () => page.show({ group: "rebuild", name: String(rebuild) });
	const cache = CACHE_RESULTS[boxes.cache[box] || boxes.cache[main]];
	return [
		!!target && ["Target", button("link", showTarget, targetName(recording, target))],
		!!rebuild && ["Rebuilt", button("link", showRebuilt, rebuildName(recording, rebuild))],
		pathFact("Started by", boxes.origin[box]),
		!!cache && ["Cache", cache],
		!!boxes.parent[box] && ["Parent", boxLink(page, boxes.parent[box])],
		pathFact("Output", boxes.output[box]),
		!!boxes.cwd[box] && ["Directory", strings[boxes.cwd[box]]],
	];
}

/** @param {Page} page @param {number} box @returns {Content[]} */
function processDetails(page, box) {
	const { recording, selection } = page;
	const { boxes, strings } = recording;
	const selected = selection.boxes();
	const members = selected.length ? selected : [box];
	const threads = boxes.threads[box] ?? 1;
	const facts = factList([
		!!boxes.id[box] && [
			"Process",
			`pid ${boxes.pid[box]}, `,
			element("span", boxes.failed[box] ? "bad" : "", strings[boxes.status[box]]),
			threads > 1 && `, ${threads} threads`,
			!!boxes.partial[box] && ", partly observed",
		],
		...timeFacts(page, members),
		...waitFacts(page),
		memoryFact(page, members),
		descendantsFact(page, box, selected),
		...contextFacts(page, box),
	]);
	const script = rerunScript(recording, box);
	const command = [
		element("h3", "", "Command", !!script && copyButton(script, "Copy as a script")),
		element("pre", "command", strings[boxes.command[box]]),
	];
	return [facts, ...(boxes.command[box] ? command : []), ...dearestList(page, members)];
}

/** @param {Page} page @returns {Content[]} */
function groupDetails(page) {
	const { recording, selection, usage, view } = page;
	const { boxes, run, tools } = recording;
	const { group, name, search } = view.state;
	const { span } = selection;
	const members = selection.boxes();
	// The table of tools also knows what a process used before its last exec.
	const row = !span && !search && tools.find(({ tool }) => tool === selection.tool);
	const whole = !span && !search && !group;
	const cpu = row ? row.cpu_ns : whole ? usage.wholeCpu() : usage.cpu(members, span);
	const count = sumOf(members, group === "failed" ? boxes.failed : boxes.count) ?? 0;
	const singles = members.filter((box) => boxes.id[box]);
	const [largest] = span ? [] : greatest(singles, boxes.rss, 1);
	const facts = factList([
		!!span && [
			"Span",
			`${formatDuration(span.to - span.from)}, ${formatSpan(span.from, span.to)}`,
		],
		group === "rebuild" && [
			"Because",
			recording.rebuilds[Number(name) - 1]?.detail ?? "not known",
		],
		group === "source" && ["Path", shortPath(recording, name)],
		[span ? "Alive" : "Count", counted(row ? row.processes : count, "process")],
		["CPU", formatDuration(cpu), !!span && `, ${formatBusy(run, cpu ?? 0, span)}`],
		memoryFact(page, members),
		!!largest && [
			"Largest",
			button("link", () => page.goTo(largest, "", true), boxName(recording, largest)),
			`, ${formatSize(boxes.rss[largest])}`,
		],
	]);
	return group === "failed"
		? [...failureList(page, members), facts]
		: [facts, ...dearestList(page, members)];
}

/** @param {Page} page */
export function selectionDetails(page) {
	const { box } = page.view.state;
	return box ? processDetails(page, box) : groupDetails(page);
}
