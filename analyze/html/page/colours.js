// The themes, and the colours of tools and phases, from two palettes made for colour-blind readers.

/** @import { Recording, Stacks, Step } from "./recording.js" */

/** @typedef {{fill: string, text: string}} Paint */

const DARK_TEXT = "#11151a";

/**
 * Okabe and Ito's, with violet for their vermilion, since red means a failure. The tools that used
 * the most CPU get them.
 * @type {Paint[]} */
const TOOL_PAINTS = [
	{ fill: "#0072b2", text: "#ffffff" },
	...["#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#a58be0", "#f0e442"].map((colour) => ({
		fill: colour,
		text: DARK_TEXT,
	})),
];
export const OTHER_TOOL_PAINT = { fill: "#a3adba", text: DARK_TEXT };
export const COLOURED_TOOLS = TOOL_PAINTS.length;

/** Paul Tol's light scheme, which is made to lie under black text. */
const PHASE_FILLS = [
	"#77aadd",
	"#ee8866",
	"#eedd88",
	"#44bb99",
	"#ffaabb",
	"#99ddff",
	"#bbcc33",
	"#aaaa00",
];
const OTHER_PHASE_FILL = "#ccd2da";
const PLAIN_FUNCTION_FILLS = ["#f6c38b", "#f8d3a2", "#f3b77d", "#f9dcb4"];
/** @type {Record<string, string>} */
const KIND_FILLS = {
	kernel: "#b9b0dd",
	header: "#eedd88",
	template: "#ffaabb",
	function: "#77aadd",
	macro: "#bbcc33",
	script: "#44bb99",
	pass: OTHER_PHASE_FILL,
};

const INKS = /** @type {const} */ ([
	"text",
	"faint",
	"line",
	"card",
	"accent",
	"cpu",
	"memory",
	"bad",
	"critical",
	"tint",
]);

export class Colours {
	/** @param {Recording} recording */
	constructor(recording) {
		this.recording = recording;
		this.tools = recording.toolNames.map(() => OTHER_TOOL_PAINT);
		recording.tools.slice(0, COLOURED_TOOLS).forEach(({ tool }, rank) => {
			this.tools[tool] = TOOL_PAINTS[rank];
		});

		const { phaseNames } = recording;
		const { samples } = recording.native;
		const weights = phaseNames.map(() => 0);
		samples.phase.forEach((phase, sample) => (weights[phase] += samples.weight[sample]));
		this.phases = phaseNames.map(() => OTHER_PHASE_FILL);
		[...phaseNames.keys()]
			.filter((phase) => phaseNames[phase] && phaseNames[phase] !== "other")
			.sort((a, b) => weights[b] - weights[a])
			.slice(0, PHASE_FILLS.length)
			.forEach((phase, rank) => (this.phases[phase] = PHASE_FILLS[rank]));

		/** The theme's colours, for canvases, which cannot read style sheets. */
		this.ink = /** @type {Record<(typeof INKS)[number], string>} */ ({});
		const system = matchMedia("(prefers-color-scheme: dark)");
		system.addEventListener("change", () => this.setTheme(system.matches));
		this.setTheme(system.matches);
	}

	/** @param {boolean} dark */
	setTheme(dark) {
		const root = document.documentElement;
		root.dataset.theme = dark ? "dark" : "light";
		const style = getComputedStyle(root);
		for (const name of INKS) this.ink[name] = style.getPropertyValue(`--${name}`);
		dispatchEvent(new Event("themechange"));
	}

	switchTheme() {
		this.setTheme(document.documentElement.dataset.theme !== "dark");
	}

	/** That of the tool that did most of its work. @param {Step} step */
	ofStep({ box }) {
		const { tool, heaviest } = this.recording.boxes;
		return this.tools[tool[heaviest[box]]];
	}

	/** A function in a compiler has the colour of its phase.
	 * @param {Stacks} stacks @param {number} call @returns {Paint} */
	ofCall({ calls, functions }, call) {
		if (!call) return { fill: this.ink.line, text: this.ink.text };
		if (!calls.parent[call]) return this.tools[calls.name[call]];
		const { kind } = functions[calls.name[call]];
		if (kind) return { fill: KIND_FILLS[kind], text: DARK_TEXT };
		const plain = PLAIN_FUNCTION_FILLS[calls.name[call] % PLAIN_FUNCTION_FILLS.length];
		return {
			fill: calls.phase[call] ? this.phases[calls.phase[call]] : plain,
			text: DARK_TEXT,
		};
	}
}
