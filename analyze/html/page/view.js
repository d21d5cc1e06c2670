// All that the reader has chosen, as one value. The panels follow it, and the address holds it.

/** @typedef {{from: number, to: number}} Span */

export const FIRST_STATE = {
	/** "" for all, "failed", a "tool" or "source" by name, or a "target" or "rebuild" by number. */
	group: "",
	name: "",
	/** Words and a span of time, which narrow the group. */
	search: "",
	span: /** @type {Span | null} */ (null),
	/** One box to look into, with its descendants unless `alone`. It may be one of the group. */
	box: 0,
	alone: false,
	/** The step whose processes have boxes of their own. */
	opened: 0,
	openAll: false,
	/** The span in sight. With `reveal`, the timeline leaves it as far as it takes to show the box. */
	zoom: /** @type {Span | null} */ (null),
	reveal: false,
	critical: false,
	compact: false,
	/** The flame graph: "code", "native", or "" for whichever suits the selection. */
	stacks: "",
	/** The function whose callers it shows, counted from 1. */
	callers: 0,
	/** The frame that it is zoomed into: its rank at each level, with dots between. */
	frame: "",
	find: "",
};

/** @typedef {typeof FIRST_STATE} State */
/** @typedef {keyof State} Field */

export const FIELDS = /** @type {Field[]} */ (Object.keys(FIRST_STATE));
/** @type {Field[]} */
export const SELECTING = ["group", "name", "search", "span", "box", "alone"];
export const NO_BOX = { box: 0, alone: false, reveal: false };
export const NOTHING = { ...NO_BOX, group: "", name: "", search: "", span: null };

/** What Esc undoes outside the flame graph and a step, from the innermost level. @type {[Field, Partial<State>][]} */
const LEVELS = [
	["box", NO_BOX],
	["search", { search: "" }],
	["span", { span: null }],
	["group", { group: "", name: "" }],
	["zoom", { zoom: null }],
];

export class View {
	constructor() {
		this.state = FIRST_STATE;
		/** What made the latest change, if it may go on: a drag, or typing. */
		this.gesture = "";
		/** @type {{fields: Field[], listener: () => void}[]} */
		this.watchers = [];
	}

	/** Listeners are called in the order in which they came. @param {Field[]} fields @param {() => void} listener */
	watch(fields, listener) {
		this.watchers.push({ fields, listener });
	}

	/** Changes of one gesture are one entry in the browser's history. @param {Partial<State>} changes */
	change(changes, gesture = "") {
		const before = this.state;
		this.state = { ...before, ...changes };
		this.gesture = gesture;
		const changed = FIELDS.filter(
			(field) => JSON.stringify(before[field]) !== JSON.stringify(this.state[field]),
		);
		for (const { fields, listener } of this.watchers)
			if (fields.some((field) => changed.includes(field))) listener();
	}

	/** Another selection has another flame graph, which starts at its root. @param {Partial<State>} changes */
	select(changes, gesture = "") {
		this.change({ callers: 0, frame: "", ...changes }, gesture);
	}

	/** @param {number[]} stepOf by box */
	goOut(stepOf) {
		const { box, alone, opened, callers, frame } = this.state;
		const step = stepOf[box];
		if (frame) this.change({ frame: "" });
		else if (callers) this.change({ callers: 0 });
		else if (step && (step !== box || alone || opened === box))
			this.change({ box: step, alone: false, opened: 0 });
		else this.change(LEVELS.find(([field]) => this.state[field])?.[1] ?? { opened: 0 });
	}
}
