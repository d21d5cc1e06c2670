// Beside the flame graph: its hottest functions, and the phases of each compiler.

import { button, element, swatch, withBar } from "./dom.js";
import { functionWeights } from "./profile.js";
import { greatest } from "./usage.js";
import { baseName, formatDuration, formatShare, formatWeight, functionName } from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { Profile } from "./profile.js" */
/** @import { NamedFunction } from "./recording.js" */

const HOT_ROWS = 14;
const FEWEST_HOT_ROWS = 4;
const SMALLEST_LABELLED_PHASE = 0.005;
/** A tool's phases are shown if it took this much of the time of the dearest. */
const SMALLEST_PHASED_TOOL = 0.05;
/** The phase of a stack in which no rule marks a frame. */
const OTHER_PHASE = 1;

/** The lists of the user's code. @type {{kind: string, title: string, by: "self" | "total"}[]} */
const CODE_LISTS = [
	{ kind: "header", title: "Headers", by: "total" },
	{ kind: "template", title: "Templates", by: "total" },
	{ kind: "function", title: "Functions", by: "total" },
	{ kind: "script", title: "Script functions", by: "self" },
	{ kind: "macro", title: "Macros", by: "total" },
];

/** The list is narrow, and "testing::internal::" would fill it. @param {string} name */
function withoutNamespaces(name) {
	return name.replace(/^(\w+::)+(?=\w+::)/, "");
}

/** What tells it from others of its name: a file, or a header's directory. @param {NamedFunction} named */
function placeOf({ name, file, kind }) {
	if (kind === "header") return name.split("/").at(-2)?.concat("/") ?? "";
	return file && !name.startsWith(baseName(file)) ? baseName(file) : "";
}

/** A click on a function shows its callers. @param {Page} page @param {Profile} profile */
export function hotLists({ view }, profile) {
	const { functions, isCode } = profile.stacks;
	const weights = functionWeights(profile);
	const present = [...functions.keys()].filter((index) => weights.total[index]);
	/** @param {number} weight */
	const figure = (weight) =>
		element(
			"span",
			"share",
			isCode
				? weight
					? formatDuration(weight)
					: "0"
				: formatShare(weight, profile.byCall[0]),
		);

	/** @param {number} index @param {number} share of the row's bar */
	const hotRow = (index, share) => {
		const name = withoutNamespaces(functionName(functions[index]));
		const file = placeOf(functions[index]);
		const pressed = view.state.callers === index + 1;
		const row = button(
			"hot",
			() => view.change({ callers: pressed ? 0 : index + 1, frame: "" }),
			figure(weights.self[index]),
			figure(weights.total[index]),
			name,
			!!file && element("span", "faint", ` ${file}`),
		);
		Object.assign(row, { title: functions[index].name, ariaPressed: String(pressed) });
		return withBar(row, share);
	};

	/** @type {typeof CODE_LISTS} */
	const kinds = isCode ? CODE_LISTS : [{ kind: "", title: "Hottest functions", by: "self" }];
	const lists = kinds
		.map(({ kind, title, by }) => {
			const listed = present.filter(
				(i) => weights[by][i] && (!kind || functions[i].kind === kind),
			);
			return { title, listed, ranks: weights[by] };
		})
		.filter(({ listed }) => listed.length);
	const count = Math.max(Math.floor(HOT_ROWS / lists.length), FEWEST_HOT_ROWS);
	return lists.flatMap(({ title, listed, ranks }) => {
		const hottest = greatest(listed, ranks, count);
		const labels = ["self", "total"].map((label) => element("span", "share", label));
		return [
			element("h3", "", ...labels, title),
			...hottest.map((index) => hotRow(index, ranks[index] / ranks[hottest[0]])),
		];
	});
}

/** @param {Page} page @param {number} tool @param {Float64Array} weights by phase */
function phaseBar({ recording, colours }, tool, weights) {
	const { phaseNames, toolNames, native } = recording;
	const phases = greatest([...weights.keys()], weights).filter((phase) => weights[phase]);
	const whole = weights.reduce((a, b) => a + b);
	const segments = phases.map((phase) => {
		const segment = swatch(colours.phases[phase]);
		segment.style.flexGrow = String((1000 * weights[phase]) / whole);
		segment.title = `${phaseNames[phase]}: ${formatWeight(native, weights[phase])}`;
		return segment;
	});
	const labels = phases
		.filter((phase) => weights[phase] >= whole * SMALLEST_LABELLED_PHASE)
		.map((phase) =>
			element(
				"li",
				"",
				swatch(colours.phases[phase]),
				`${phaseNames[phase]} `,
				element("span", "faint", formatShare(weights[phase], whole)),
			),
		);
	const title = element(
		"li",
		"",
		element("b", "", toolNames[tool]),
		` ${formatWeight(native, whole)}`,
	);
	return [element("div", "stack", ...segments), element("ul", "", title, ...labels)];
}

/**
 * As in `phases`, each tool has its own shares, and one that no rule marked has none: a linker may
 * run a compiler's code, but most do not.
 * @param {Page} page @param {Profile} profile
 */
export function phaseBars(page, { byPhase }) {
	/** @param {Float64Array} weights */
	const sum = (weights) => weights.reduce((a, b) => a + b);
	const tools = [...byPhase]
		.filter(([, weights]) => sum(weights) > weights[OTHER_PHASE])
		.sort((a, b) => sum(b[1]) - sum(a[1]));
	return tools
		.filter(([, weights]) => sum(weights) >= sum(tools[0][1]) * SMALLEST_PHASED_TOOL)
		.flatMap(([tool, weights]) => phaseBar(page, tool, weights));
}
