// The timeline: a box for each process under its parent, to point at, move about and select.

import { bindKeys, byId, hideTip, showTip } from "./dom.js";
import { bindPointer, bindWheel } from "./gestures.js";
import { axisTicks, dragSpan, shadeOutsideSpan } from "./graphs.js";
import { LANES_MARGIN, Painter, ROOMY_LANE, TIGHT_LANE } from "./painter.js";
import { Surface } from "./surface.js";
import { boxFailed, boxName, formatDuration, formatSize } from "./words.js";

/** @import { Page } from "./main.js" */

const THINNEST_LANE = 2;
/** How much of the window's height the lanes take at most, until the reader resizes them. */
const LANES_SHARE = 0.32;

export class Timeline {
	/** @param {Page} page */
	constructor(page) {
		const { recording, lanes, selection, viewport } = page;
		const host = byId("lanes");
		this.page = page;

		this.surface = new Surface(host, () => this.paint());
		this.painter = new Painter(page, this.surface);
		this.lens = new Surface(byId("lens"), () => this.paintLens());
		const room = Math.max(innerHeight * LANES_SHARE, 200);
		this.labelledPitch = lanes.rows.length * ROOMY_LANE <= room ? ROOMY_LANE : TIGHT_LANE;
		/** Pixels from one lane to the next. */
		this.pitch = this.labelledPitch;
		this.surface.setPictureHeight(lanes.rows.length * this.pitch + 2 * LANES_MARGIN);
		host.style.height = `${Math.min(lanes.rows.length * this.pitch, room) + 2 * LANES_MARGIN}px`;
		byId("compact").hidden = lanes.rows.length * this.pitch <= room;
		viewport.onChange(() => this.redraw());
		selection.onChange(() => this.redraw());

		bindWheel(this.surface, viewport);
		bindPointer(this.surface, {
			hover: (event) => this.describe(event),
			click: (event) => selection.setBox(this.boxAt(event)),
			drag: (start, previous, now) => {
				if (start.shiftKey) return dragSpan(page, this.surface, start, now);
				viewport.pan(previous.clientX - now.clientX);
				host.scrollTop += previous.clientY - now.clientY;
			},
		});
		this.surface.canvas.addEventListener("dblclick", () => this.fitSelection());
		bindKeys(host, {
			ArrowUp: () => this.goTo(recording.boxes.parent[selection.box]),
			ArrowDown: () => this.goTo(this.longestChild(selection.box)),
			ArrowLeft: () => this.goToSibling(-1),
			ArrowRight: () => this.goToSibling(1),
			Enter: () => this.fitSelection(),
		});
	}

	redraw() {
		this.surface.redraw();
		this.lens.redraw();
	}

	/** Trades the labels for seeing more lanes at once. */
	switchCompact() {
		const { surface } = this;
		const count = this.page.lanes.rows.length;
		const fitting = Math.max(
			Math.floor((surface.height - 2 * LANES_MARGIN) / count),
			THINNEST_LANE,
		);
		this.pitch =
			this.pitch === this.labelledPitch ? Math.min(fitting, this.pitch) : this.labelledPitch;
		surface.setPictureHeight(count * this.pitch + 2 * LANES_MARGIN);
		byId("compact").ariaPressed = String(this.pitch < this.labelledPitch);
		this.redraw();
	}

	switchCriticalOnly() {
		this.painter.criticalOnly = !this.painter.criticalOnly;
		byId("critical-only").ariaPressed = String(this.painter.criticalOnly);
		this.redraw();
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const { lanes, viewport } = this.page;
		const { x, y } = this.surface.locate(event);
		return lanes.boxAt(
			Math.floor((y - LANES_MARGIN) / this.pitch),
			viewport.time(x),
			3 * viewport.nsPerPixel,
		);
	}

	/** @param {MouseEvent} event */
	describe(event) {
		const { recording } = this.page;
		const { boxes, strings } = recording;
		const box = this.boxAt(event);
		this.surface.canvas.style.cursor = box ? "pointer" : "";
		if (!box) return hideTip();
		const wall = formatDuration(boxes.end[box] - boxes.start[box]);
		showTip(
			event,
			boxName(recording, box),
			`${wall} wall, ${formatDuration(boxes.cpu[box])} CPU, ${formatSize(boxes.rss[box])}`,
			boxFailed(recording, box) && recording.strings[boxes.status[box]],
			!!this.painter.critical[box] && "On the critical path",
			strings[boxes.command[box]].slice(0, 300),
		);
	}

	/** @param {number} parent */
	longestChild(parent) {
		const { lanes } = this.page;
		/** @param {number} box */
		const length = (box) => lanes.to[box] - lanes.from[box];
		const children = lanes.children(parent);
		return children.reduce((a, b) => (length(b) > length(a) ? b : a), children[0] ?? parent);
	}

	/** @param {number} step */
	goToSibling(step) {
		const { lanes, recording, selection } = this.page;
		const siblings = lanes.children(recording.boxes.parent[selection.box]);
		this.goTo(siblings[siblings.indexOf(selection.box) + step] ?? selection.box);
	}

	/** Selects a box, and brings it into sight. @param {number} box */
	goTo(box) {
		this.page.selection.setBox(box);
		if (box) this.reveal(box);
	}

	/** @param {number} box */
	reveal(box) {
		const { lanes, recording, viewport } = this.page;
		const top = lanes.lane[box] * this.pitch;
		viewport.reveal({ from: recording.boxes.start[box], to: recording.boxes.end[box] });
		this.surface.reveal(top - this.pitch, top + 3 * this.pitch);
	}

	/** The span that the selection covers, or null if it is empty. */
	selectedSpan() {
		const { recording, selection } = this.page;
		if (selection.span) return selection.span;
		const span = { from: Infinity, to: -Infinity };
		for (const box of selection.box ? [selection.box] : selection.boxes()) {
			span.from = Math.min(span.from, recording.boxes.start[box]);
			span.to = Math.max(span.to, recording.boxes.end[box]);
		}
		return span.from <= span.to ? span : null;
	}

	fitSelection() {
		const span = this.selectedSpan();
		if (span) this.page.viewport.fit(span);
	}

	/** @param {number} box */
	edges(box) {
		const { recording, viewport } = this.page;
		const left = Math.floor(viewport.clampedX(recording.boxes.start[box]));
		return { left, right: Math.max(viewport.clampedX(recording.boxes.end[box]), left + 2) };
	}

	paint() {
		const { surface, page } = this;
		const { lanes, selection, viewport } = page;
		const { ink } = page.colours;
		const top = surface.host.scrollTop;
		for (const time of axisTicks(page).times)
			surface.box(ink.line, Math.round(viewport.x(time)), top, 1, surface.height);

		const { left, right } = this.edges(selection.box);
		const y = lanes.lane[selection.box] * this.pitch + LANES_MARGIN;
		if (selection.box) {
			surface.context.globalAlpha = 0.18;
			surface.box(ink.accent, left, Math.max(y, top), right - left, surface.height);
			surface.context.globalAlpha = 1;
		}
		this.painter.paint(this.pitch);
		if (selection.box) {
			surface.outline(
				ink.card,
				left + 1,
				y + 1,
				Math.max(right - left - 3, 0),
				Math.max(this.pitch - 3, 0),
			);
			surface.outline(ink.text, left - 0.5, y - 0.5, right - left, this.pitch);
		}
		shadeOutsideSpan(page, surface);
	}

	/** A beam that widens from what is selected to the panel that shows its inside. */
	paintLens() {
		const { selection, viewport, colours } = this.page;
		const { context, width, height } = this.lens;
		const { span } = selection;
		if (!span && !selection.box) return;
		const { left, right } = span
			? { left: viewport.clampedX(span.from), right: viewport.clampedX(span.to) }
			: this.edges(selection.box);

		context.beginPath();
		context.moveTo(left, 0);
		context.bezierCurveTo(left, height, left, height * 0.7, 0, height);
		context.lineTo(width, height);
		context.bezierCurveTo(right, height * 0.7, right, height, right, 0);
		this.lens.fillPath(colours.ink.tint, 1);
	}
}
