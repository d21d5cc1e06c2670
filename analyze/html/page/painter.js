// Draws the boxes of the lanes in sight.

import { Strips } from "./strips.js";
import { boxName, stepName } from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Surface } from "./surface.js" */

export const ROOMY_LANE = 18;
/** The thinnest that holds a label. */
export const TIGHT_LANE = 15;
export const LANES_MARGIN = 2;
const NARROWEST_LABEL = 20;
const FAILURE_PIXELS = 3;
/** Each lane has one for its boxes, and then one for each kind of mark. */
const STRIPS = { boxes: 0, critical: 1, failed: 2, fatal: 3, count: 4 };
const PALE = 0.22;

/**
 * By box: whether it is a step of the critical path, or part of one. A driver such as make is on
 * the path only between its steps, and is not marked.
 * @param {Recording} recording
 */
function markCritical({ boxes, critical }) {
	const marks = new Uint8Array(boxes.id.length);
	for (const { box, lines, start, end } of critical)
		for (const line of [box, ...lines]) {
			const overlap = Math.min(end, boxes.end[line]) - Math.max(start, boxes.start[line]);
			if (line && overlap >= 0.99 * (boxes.end[line] - boxes.start[line]) - 1000)
				marks[line] = 1;
		}
	for (let box = 1; box < marks.length; box++) marks[box] |= marks[boxes.parent[box]];
	return marks;
}

export class Painter {
	/** @param {Page} page @param {Surface} surface */
	constructor(page, surface) {
		this.page = page;
		this.surface = surface;
		this.strips = new Strips();
		this.solid = page.colours.tools.map(({ fill }) => this.strips.pixel(fill));
		this.pale = page.colours.tools.map(({ fill }) => this.strips.pixel(fill, PALE));
		this.critical = markCritical(page.recording);
		const { fatal, boxes } = page.recording;
		/** The failures that ended the build, and their steps. */
		this.fatal = new Set(fatal.flatMap((box) => [box, boxes.stepOf[box]]));
		/** By box of a step: whether any of its processes is of the group. */
		this.holdsMember = this.findMembers();
		page.view.watch(["group", "name", "search"], () => (this.holdsMember = this.findMembers()));
	}

	findMembers() {
		const { stepOf, count } = this.page.recording.boxes;
		const holds = new Uint8Array(stepOf.length);
		this.page.selection.members.forEach(
			(member, box) => count[box] && (holds[stepOf[box]] |= member),
		);
		return holds;
	}

	/** @param {number} box */
	isPale(box) {
		const { selection, recording, lanes, view } = this.page;
		if (view.state.critical && !this.critical[box]) return true;
		if (lanes.isClosed(box)) return !this.holdsMember[box];
		return !recording.boxes.count[box] || !selection.members[box];
	}

	/** A closed step has the colour of the tool that did most of its work. @param {number} box */
	toolOf(box) {
		const { tool, heaviest } = this.page.recording.boxes;
		return tool[this.page.lanes.isClosed(box) ? heaviest[box] : box];
	}

	/**
	 * Fills the strips of a lane, from `strip` on. Returns the boxes that have room for a label.
	 * @param {number[]} row @param {number} strip
	 */
	fillStrips(row, strip) {
		const { recording, lanes, viewport, colours } = this.page;
		const { start, end, failed } = recording.boxes;
		const mark = this.strips.pixel(colours.ink.critical);
		const red = this.strips.pixel(colours.ink.bad);
		const labelled = [];
		let filledTo = -Infinity;
		let lastClaim = -Infinity;
		for (
			let place = lanes.placeAt(row, viewport.from);
			start[row[place]] <= viewport.to;
			place++
		) {
			const box = row[place];
			const left = Math.floor(viewport.clampedX(start[box]));
			const edge = Math.max(Math.floor(viewport.clampedX(end[box])), left + 1);
			const right = edge - left > 2 ? edge - 1 : edge;
			if (right - left > NARROWEST_LABEL) labelled.push({ box, left, right });
			const pale = this.isPale(box);
			if (this.critical[box] && !pale)
				this.strips.fill(strip + STRIPS.critical, left, right, mark);
			if (this.fatal.has(box))
				this.strips.fill(strip + STRIPS.fatal, right - 2 * FAILURE_PIXELS, right, red);
			if (failed[box] && !pale)
				this.strips.fill(
					strip + STRIPS.failed,
					Math.min(left, right - FAILURE_PIXELS),
					right,
					red,
				);

			// A pixel that boxes share goes to the longest, but to a match before any other.
			const claim = end[box] - start[box] - (pale ? viewport.whole.to : 0);
			const from = claim > lastClaim ? left : Math.max(left, filledTo);
			if (from >= right) continue;
			this.strips.fill(strip, from, right, (pale ? this.pale : this.solid)[this.toolOf(box)]);
			filledTo = right;
			lastClaim = claim;
		}
		return labelled;
	}

	/** @param {{box: number, left: number, right: number}} place @param {number} y */
	label({ box, left, right }, y) {
		const { recording, colours, lanes } = this.page;
		const { failed, step } = recording.boxes;
		const words = lanes.isClosed(box)
			? `▸ ${stepName(recording, box)}`
			: `${step[box] ? "▾ " : ""}${boxName(recording, box)}`;
		const name = `${failed[box] ? "✗ " : ""}${words}`;
		const colour = this.isPale(box) ? colours.ink.faint : colours.tools[this.toolOf(box)].text;
		const x = Math.max(left, 0) + 4;
		this.surface.write(colour, name, x, y, right - x - 2);
	}

	/** @param {number} pitch pixels from one lane to the next */
	paint(pitch) {
		const { surface } = this;
		const first = Math.floor(surface.host.scrollTop / pitch);
		const rows = this.page.lanes.rows.slice(first, first + surface.height / pitch + 2);
		const tops = rows.map((_, index) => (first + index) * pitch + LANES_MARGIN);
		const height = pitch > 3 ? pitch - 1 : pitch;
		const mark = Math.ceil(pitch / 8);

		this.strips.clear(Math.max(surface.width, 1), STRIPS.count * rows.length);
		const labels = rows.map((row, index) => this.fillStrips(row, STRIPS.count * index));
		const places = tops.flatMap((top) => [
			{ top, height },
			{ top: top + height - mark, height: mark },
			{ top, height: mark + 1 },
			{ top, height },
		]);
		this.strips.draw(surface.context, places);
		if (pitch < TIGHT_LANE) return;
		tops.forEach((top, index) =>
			labels[index].forEach((place) => this.label(place, top + pitch / 2 - 1)),
		);
	}
}
