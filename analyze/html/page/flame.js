// The flame graph of the selection. It hangs from its root, heaviest first.

import { bindKeys, byId, hideTip, showTip } from "./dom.js";
import { calleeTree, callerTree } from "./frames.js";
import { functionWeights, weightsUnder } from "./profile.js";
import { Surface } from "./surface.js";
import { callName, formatShare, formatWeight, shortPath } from "./words.js";

/** @import { Frame } from "./frames.js" */
/** @import { Page } from "./main.js" */
/** @import { Profile } from "./profile.js" */

/** @typedef {{frame: Frame, left: number, width: number}} Place from 0 to 1 */

const LEVEL_PIXELS = 17;
const THINNEST_FRAME = 1 / 2000;
const TRUNK_WIDTH = 0.95;
const TRUNK_LEVELS_SHOWN = 3;
const MARK_PIXELS = 3;

export class Flame {
	/** @param {Page} page @param {Profile} profile */
	constructor(page, profile) {
		const host = byId("flame");
		this.page = page;
		this.profile = profile;
		this.root = this.zoomed = this.cursor = calleeTree(profile);
		this.inverted = false;
		/** The frames of each level, from left to right. @type {Place[][]} */
		this.levels = [];
		/** What "find" found, by function and by call. @type {{wanted: boolean[], under: Float64Array} | null} */
		this.found = null;
		this.surface = new Surface(host, () => this.paint());

		const { canvas } = this.surface;
		/** @param {Frame | null | undefined} frame */
		const zoomTo = (frame) => frame && page.view.change({ frame: frame.path });
		canvas.addEventListener("pointermove", (event) => this.describe(event));
		canvas.addEventListener("click", (event) => zoomTo(this.frameAt(event)));
		for (const type of ["focus", "blur"])
			host.addEventListener(type, () => this.surface.redraw());
		bindKeys(host, {
			ArrowUp: () => this.point(this.cursor.parent),
			ArrowDown: () => this.point(this.cursor.children[0]),
			ArrowLeft: () => this.pointSideways(-1),
			ArrowRight: () => this.pointSideways(1),
			Enter: () => zoomTo(this.cursor),
			Backspace: () => zoomTo(this.zoomed.parent),
		});
	}

	/** @param {Profile} profile */
	show(profile) {
		const { callers } = this.page.view.state;
		const inverted = callers ? callerTree(profile, callers - 1) : null;
		this.profile = profile;
		this.inverted = Boolean(inverted?.weight);
		this.root = inverted?.weight ? inverted : calleeTree(profile);
		this.zoom();
		this.find();

		// Starts near the end of the trunk, which is the same in every stack: _start, main...
		const trunk = this.levels.findIndex((level) => !(level[0]?.width > TRUNK_WIDTH));
		const skipped = this.inverted || profile.stacks.isCode ? 0 : trunk - TRUNK_LEVELS_SHOWN;
		this.surface.host.scrollTop = skipped * LEVEL_PIXELS;
	}

	/** Gives the whole width to the frame that the view names. */
	zoom() {
		const top = (this.zoomed = this.cursor = this.root.descend(this.page.view.state.frame));
		this.levels = top.weight
			? top.lineage().map((frame) => [{ frame, left: 0, width: 1 }])
			: [];
		for (let level = this.levels.at(-1); level?.length; this.levels.push(level)) {
			level = level.flatMap(({ frame, left }) =>
				frame.children
					.filter(({ weight }) => weight > top.weight * THINNEST_FRAME)
					.map((child) => {
						const place = { frame: child, left, width: child.weight / top.weight };
						left += place.width;
						return place;
					}),
			);
		}
		this.surface.setPictureHeight(this.levels.length * LEVEL_PIXELS);
		this.surface.redraw();
	}

	find() {
		const { profile } = this;
		const text = this.page.view.state.find.trim().toLowerCase();
		this.found = null;
		byId("flame-found").textContent = "";
		this.surface.redraw();
		if (!text) return;
		const wanted = profile.stacks.functions.map(({ name }) =>
			name.toLowerCase().includes(text),
		);
		const under = weightsUnder(profile, wanted);
		const self = functionWeights(profile).self.filter((_, index) => wanted[index]);
		const shares = [
			Math.min(
				self.reduce((a, b) => a + b, 0),
				under[0],
			),
			under[0],
		].map((weight) => formatShare(weight, profile.byCall[0]));
		this.found = { wanted, under };
		byId("flame-found").textContent = `All matches: self ${shares[0]}, total ${shares[1]}`;
	}

	/** @param {Frame | null | undefined} frame */
	point(frame) {
		if (!frame || !this.levels[frame.depth]?.some((place) => place.frame === frame)) return;
		this.cursor = frame;
		this.surface.reveal(frame.depth * LEVEL_PIXELS, (frame.depth + 3) * LEVEL_PIXELS);
		this.surface.redraw();
		byId("flame-status").textContent = `${this.nameOf(frame)}: ${this.cost(frame)}`;
	}

	/** @param {number} step */
	pointSideways(step) {
		const level = this.levels[this.cursor.depth] ?? [];
		this.point(level[level.findIndex(({ frame }) => frame === this.cursor) + step]?.frame);
	}

	/** @param {MouseEvent} event */
	frameAt(event) {
		const { x, y } = this.surface.locate(event);
		const place = x / this.surface.width;
		const level = this.levels[Math.floor(y / LEVEL_PIXELS)];
		return level?.find(({ left, width }) => place >= left && place < left + width)?.frame;
	}

	/** @param {Frame} frame */
	nameOf({ call }) {
		return callName(this.page.recording, this.profile.stacks, call);
	}

	/** @param {Frame} frame */
	cost({ weight, children }) {
		const { stacks, byCall } = this.profile;
		const total = `total ${formatWeight(stacks, weight)}, ${formatShare(weight, byCall[0])}`;
		const self = children.reduce((left, child) => left - child.weight, weight);
		return this.inverted ? total : `${total}; self ${formatWeight(stacks, self)}`;
	}

	/** @param {MouseEvent} event */
	describe(event) {
		const { recording } = this.page;
		const { calls, functions, isCode } = this.profile.stacks;
		const frame = this.frameAt(event);
		this.surface.canvas.style.cursor = frame ? "pointer" : "";
		if (!frame) return hideTip();
		const named = calls.parent[frame.call] ? functions[calls.name[frame.call]] : null;
		const file = named?.kind === "header" ? named.name : named?.file;
		const phase = !this.inverted && recording.phaseNames[calls.phase[frame.call]];
		const facts = [
			isCode && named?.kind,
			file && shortPath(recording, file),
			phase && `phase: ${phase}`,
		];
		showTip(event, this.nameOf(frame), this.cost(frame), facts.filter(Boolean).join(", "));
	}

	/** @param {Place} place @param {number} top */
	paintFrame({ frame, left, width }, top) {
		const { surface, found } = this;
		const { colours } = this.page;
		const { parent, name } = this.profile.stacks.calls;
		const { call } = frame;
		const paint = colours.ofCall(this.profile.stacks, call);
		const x = left * surface.width;
		const pixels = width * surface.width;
		const matches = parent[call] && found?.wanted[name[call]];
		const pale = found ? !matches : frame.depth < this.zoomed.depth;
		surface.context.globalAlpha = pale ? 0.25 : 1;
		surface.box(paint.fill, x, top, pixels > 2 ? pixels - 0.75 : pixels, LEVEL_PIXELS - 1);
		surface.context.globalAlpha = 1;

		// A match may be too thin to draw, so every frame above one is marked for its part in it.
		const marked = this.inverted ? Number(matches) : (found?.under[call] ?? 0) / frame.weight;
		const markTop = top + LEVEL_PIXELS - 1 - MARK_PIXELS;
		if (marked)
			surface.box(colours.ink.accent, x, markTop, Math.max(marked * pixels, 2), MARK_PIXELS);
		if (pixels > 24)
			surface.write(
				pale ? colours.ink.faint : paint.text,
				this.nameOf(frame),
				x + 3,
				top + 8.5,
				pixels - 6,
			);
		if (frame === this.cursor && surface.host.matches(":focus-visible"))
			surface.outline(
				colours.ink.text,
				x + 1,
				top + 1,
				Math.max(pixels - 2, 0),
				LEVEL_PIXELS - 3,
			);
	}

	paint() {
		const { host, height } = this.surface;
		const last = Math.min((host.scrollTop + height) / LEVEL_PIXELS, this.levels.length);
		for (let level = Math.floor(host.scrollTop / LEVEL_PIXELS); level < last; level++)
			for (const place of this.levels[level]) this.paintFrame(place, level * LEVEL_PIXELS);
	}
}
