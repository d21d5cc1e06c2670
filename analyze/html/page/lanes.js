// Where each box goes: in the highest lanes under its parent that are free for its whole subtree.

import { childrenOf, firstIndex, linkChildren } from "./recording.js";

/** @import { Boxes } from "./recording.js" */
/** @import { State } from "./view.js" */

/** With thousands of siblings alive at once, looking at every lane for each would take minutes. */
const MAX_LANES_TRIED = 512;

/**
 * The first of `height` adjacent lanes that are free at `time`, from `first` on. They may lie past
 * the last lane.
 * @param {number[]} freeAt @param {number} first @param {number} height @param {number} time
 */
function findRoom(freeAt, first, height, time) {
	let top = first;
	for (let lane = first; lane < freeAt.length && lane - top < height; lane++) {
		if (freeAt[lane] <= time) continue;
		top = lane + 1;
		if (top - first > MAX_LANES_TRIED) return freeAt.length;
	}
	return top;
}

export class Lanes {
	/** @param {Boxes} boxes @param {State} state */
	constructor(boxes, state) {
		const count = boxes.id.length;
		this.boxes = boxes;
		this.state = state;
		this.links = linkChildren(boxes.parent);
		/** By box: its lane, how many its subtree takes, and the times that the subtree spans. */
		this.lane = new Int32Array(count);
		this.height = new Int32Array(count);
		this.from = Float64Array.from(boxes.start);
		this.to = Float64Array.from(boxes.end);
		/** The boxes of each lane, in time order. They never overlap. @type {number[][]} */
		this.rows = [];
		this.layOut(state);
	}

	/** Whether it is a step that stands for its processes. @param {number} box */
	isClosed(box) {
		return this.boxes.step[box] > 0 && !this.state.openAll && this.state.opened !== box;
	}

	/** The processes of a closed step are in no row, and have its lane. @param {State} state */
	layOut(state) {
		const { boxes, lane } = this;
		this.state = state;
		this.height.fill(1);
		for (let box = lane.length - 1; box >= 0; box--)
			if (this.links.first[box] && !this.isClosed(boxes.stepOf[box])) this.packChildren(box);

		this.rows = Array.from({ length: this.height[0] - 1 }, () => []);
		lane[0] = -1;
		for (let box = 1; box < lane.length; box++) {
			const hidden = this.isClosed(boxes.stepOf[boxes.parent[box]]);
			lane[box] = lane[boxes.parent[box]] + (hidden ? 0 : lane[box]);
			if (!hidden) this.rows[lane[box]].push(box);
		}
		for (const row of this.rows)
			row.sort((a, b) => boxes.start[a] - boxes.start[b] || boxes.end[a] - boxes.end[b]);
	}

	/** In start order. @param {number} box */
	children(box) {
		return childrenOf(this.links, box).sort((a, b) => this.from[a] - this.from[b]);
	}

	/** Gives each child a lane, counted from its parent's. @param {number} parent */
	packChildren(parent) {
		/** @type {number[]} */
		const freeAt = [];
		let top = 0;
		for (const child of this.children(parent)) {
			const crowded = top > MAX_LANES_TRIED && freeAt[0] > this.from[child];
			top = findRoom(freeAt, crowded ? top : 0, this.height[child], this.from[child]);
			for (let lane = top; lane < top + this.height[child]; lane++)
				freeAt[lane] = this.to[child];
			this.lane[child] = top + 1;
			this.from[parent] = Math.min(this.from[parent], this.from[child]);
			this.to[parent] = Math.max(this.to[parent], this.to[child]);
		}
		this.height[parent] = freeAt.length + 1;
	}

	/** The place in a row of the first box that ends at `time` or later.
	 * @param {number[]} row @param {number} time */
	placeAt(row, time) {
		return firstIndex(row.length, (place) => this.boxes.end[row[place]] >= time);
	}

	/** The box at a time, or else one within `slack` of it, or else 0.
	 * @param {number} lane @param {number} time @param {number} slack */
	boxAt(lane, time, slack) {
		const row = this.rows[lane] ?? [];
		for (const reach of [0, slack]) {
			const box = row[this.placeAt(row, time - reach)];
			if (box && this.boxes.start[box] <= time + reach) return box;
		}
		return 0;
	}
}
