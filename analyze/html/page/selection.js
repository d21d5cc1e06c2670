// The boxes and the span of time that the view selects.

import { SELECTING } from "./view.js";

/** @import { Recording } from "./recording.js" */
/** @import { Span, View } from "./view.js" */

export class Selection {
	/** @param {Recording} recording @param {View} view */
	constructor(recording, view) {
		this.recording = recording;
		this.view = view;
		/** By box, whatever the span: 1 if the search finds it, or there is none. */
		this.found = new Uint8Array(recording.boxes.id.length).fill(1);
		/** 1 if it is of the group too. */
		this.members = this.found.slice();
		/** 1 if it is selected: the box and its descendants if there is one, or else the members. */
		this.marks = this.found.slice();
		/** @type {string[] | null} */
		this.lowerCaseStrings = null;
		view.watch(["search"], () => this.search());
		view.watch(["search", "group", "name"], () => this.gather());
		view.watch(
			SELECTING.filter((field) => field !== "span"),
			() => this.mark(),
		);
	}

	/** The span that the reader chose, or else that of --from and --to, or else null. */
	get groupSpan() {
		return this.view.state.span ?? this.filterSpan;
	}

	get filterSpan() {
		return this.recording.run.clipped ? this.recording.load : null;
	}

	/** The span that figures are for. A box is shown whole, even if it was found in a span. */
	get span() {
		return this.view.state.box ? this.filterSpan : this.groupSpan;
	}

	/** The tool that is selected, or -1. */
	get tool() {
		const { group, name, box } = this.view.state;
		return group === "tool" && !box ? this.recording.toolNames.indexOf(name) : -1;
	}

	/** @param {number} box */
	isMember(box) {
		return Boolean(this.members[box]) && this.isAlive(box, this.groupSpan);
	}

	/** @param {number} box @param {Span | null} span */
	isAlive(box, span) {
		const { start, end } = this.recording.boxes;
		return !span || (start[box] <= span.to && end[box] >= span.from);
	}

	/** The marked boxes that are alive in the span, without those that the filters leave out. */
	boxes(marks = this.marks, span = this.span) {
		const { count } = this.recording.boxes;
		const boxes = [];
		for (let box = 1; box < marks.length; box++)
			if (marks[box] && count[box] && this.isAlive(box, span)) boxes.push(box);
		return boxes;
	}

	/** Every word must be in a box's command line, or in what the page calls it. */
	search() {
		const { boxes, strings, toolNames } = this.recording;
		const texts = (this.lowerCaseStrings ??= strings.map((text) => text.toLowerCase()));
		const tools = toolNames.map((name) => name.toLowerCase());
		const targets = ["", ...this.recording.targets.map(({ name }) => name.toLowerCase())];
		const words = this.view.state.search.toLowerCase().split(/\s+/).filter(Boolean);
		const columns = [boxes.command, boxes.step, boxes.subject];
		/** @param {number} box @param {string} word */
		const holds = (box, word) =>
			tools[boxes.tool[box]].includes(word) ||
			targets[boxes.target[box]].includes(word) ||
			columns.some((column) => texts[column[box]].includes(word));
		for (let box = 1; box < this.found.length; box++)
			this.found[box] = Number(words.every((word) => holds(box, word)));
	}

	/** @returns {(box: number) => boolean} */
	groupTest() {
		const { boxes, strings, toolNames } = this.recording;
		const { group, name } = this.view.state;
		switch (group) {
			case "failed":
				return (box) => boxes.failed[box] > 0;
			case "tool":
				return (box) => toolNames[boxes.tool[box]] === name;
			case "source":
				return (box) => strings[boxes.source[box]] === name;
			case "target":
			case "rebuild":
				return (box) => boxes[group][box] === Number(name);
			default:
				return () => true;
		}
	}

	gather() {
		const belongs = this.groupTest();
		for (let box = 1; box < this.members.length; box++)
			this.members[box] = this.found[box] && Number(belongs(box));
	}

	mark() {
		const { marks } = this;
		const { parent } = this.recording.boxes;
		const { box, alone } = this.view.state;
		if (!box) return marks.set(this.members);
		marks.fill(0);
		marks[box] = 1;
		for (let other = box + 1; !alone && other < marks.length; other++)
			marks[other] = marks[parent[other]];
	}
}
