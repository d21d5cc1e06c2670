// The timeline: a box for each step or process under its parent, to point at and select.

import { bindKeys, byId, hideTip, showTip } from "./dom.js";
import { bindGestures } from "./gestures.js";
import { axisTicks, dragSpan, shadeOutsideSpan } from "./graphs.js";
import { LANES_MARGIN, Painter, ROOMY_LANE, TIGHT_LANE } from "./painter.js";
import { Surface } from "./surface.js";
import { greatest } from "./usage.js";
import { NO_BOX, NOTHING, SELECTING } from "./view.js";
import { boxName, formatDuration, formatSize, stepName } from "./words.js";

/** @import { Page } from "./main.js" */

const THINNEST_LANE = 2;
/** How much of the window's height the lanes take at most, until the reader resizes them. */
const LANES_SHARE = 0.32;
/** Left free for a step to open into. */
const SPARE_LANES = 2;

export class Timeline {
	/** @param {Page} page */
	constructor(page) {
		const { lanes, view, viewport } = page;
		const host = byId("lanes");
		this.page = page;
		this.surface = new Surface(host, () => this.paint());
		this.painter = new Painter(page, this.surface);
		this.lens = new Surface(byId("lens"), () => this.paintLens());
		/** Pixels from one lane to the next, and what they are unless the lanes are compact. */
		this.pitch = this.labelledPitch = ROOMY_LANE;
		this.makeRoom();

		viewport.onChange(() => this.redraw());
		view.watch(["opened", "openAll"], () => lanes.layOut(view.state));
		view.watch(["openAll"], () => this.makeRoom());
		view.watch(["opened", "compact"], () => this.choosePitch());
		view.watch([...SELECTING, "openAll", "compact"], () => this.scrollToSelection());
		view.watch([...SELECTING, "critical"], () => this.redraw());

		bindGestures(this.surface, viewport, {
			hover: (event) => this.describe(event),
			click: (event) => this.click(event),
			doubleClick: () => this.enter(),
			drag: (start, previous, now) => {
				if (start.shiftKey) return dragSpan(page, this.surface, start, now);
				viewport.pan(previous.clientX - now.clientX);
				host.scrollTop += previous.clientY - now.clientY;
			},
		});
		this.bindArrows();
	}

	/** They work from the start, and anywhere that has no other use for them. */
	bindArrows() {
		const { recording, view } = this.page;
		/** @param {number} box */
		const walkTo = (box) => (box ? this.page.goTo(box, "walk") : view.select(NO_BOX));
		const arrows = {
			ArrowUp: () => walkTo(recording.boxes.parent[view.state.box]),
			ArrowDown: () => walkTo(this.longestChild(view.state.box)),
			ArrowLeft: () => walkTo(this.sibling(-1)),
			ArrowRight: () => walkTo(this.sibling(1)),
		};
		bindKeys(byId("lanes"), { ...arrows, Enter: () => this.enter() });
		bindKeys(byId("timeline-tools"), arrows);
		byId("graphs").addEventListener("click", () =>
			byId("lanes").focus({ preventScroll: true }),
		);
		byId("lanes").focus({ preventScroll: true });
	}

	redraw() {
		this.surface.redraw();
		this.lens.redraw();
	}

	makeRoom() {
		const count = this.page.lanes.rows.length + SPARE_LANES;
		const room = Math.max(innerHeight * LANES_SHARE, 200);
		this.labelledPitch = count * ROOMY_LANE <= room ? ROOMY_LANE : TIGHT_LANE;
		const height = count * this.labelledPitch;
		this.surface.host.style.height = `${Math.min(height, room) + 2 * LANES_MARGIN}px`;
		byId("compact").hidden = height <= room;
		this.choosePitch();
	}

	/** Compact lanes trade the labels for seeing more of them at once. */
	choosePitch() {
		const { surface, labelledPitch } = this;
		const count = this.page.lanes.rows.length;
		const fitting = Math.floor((surface.host.clientHeight - 2 * LANES_MARGIN) / count);
		const thin = Math.min(Math.max(fitting, THINNEST_LANE), labelledPitch);
		this.pitch = this.page.view.state.compact ? thin : labelledPitch;
		surface.setPictureHeight(count * this.pitch + 2 * LANES_MARGIN);
		this.redraw();
	}

	/** Brings into sight the lane of the box, or else that of the dearest in a group. */
	scrollToSelection() {
		const { lanes, selection, usage, view } = this.page;
		const { box, group, search, span, reveal } = view.state;
		if (!box && (span || !(group || search))) return;
		const shown = box || greatest(selection.boxes(), usage.cpuByBox(selection.span), 1)[0];
		if (!shown) return;
		const top = lanes.lane[shown] * this.pitch + LANES_MARGIN;
		// What was clicked stays under the pointer.
		const context = box && !reveal ? 0 : 2 * this.pitch;
		this.surface.reveal(top - context, top + this.pitch + context);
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

	/** A second click on a step opens or closes it. @param {MouseEvent} event */
	click(event) {
		const { recording, view, viewport } = this.page;
		const { state } = view;
		const box = this.boxAt(event);
		const time = viewport.time(this.surface.locate(event).x);
		const inSpan = state.span && time >= state.span.from && time <= state.span.to;
		if (!box) view.select({ ...(inSpan ? NO_BOX : NOTHING), ...viewport.pinned });
		else if (box === state.box && !state.alone && recording.boxes.step[box])
			view.change({ opened: state.opened === box ? 0 : box });
		else view.select({ ...this.page.selecting(box), ...viewport.pinned });
	}

	/** @param {MouseEvent} event */
	describe(event) {
		const { recording, lanes } = this.page;
		const { boxes, strings } = recording;
		const box = this.boxAt(event);
		this.surface.canvas.style.cursor = box ? "pointer" : "";
		if (!box) return hideTip();
		const wall = formatDuration(boxes.end[box] - boxes.start[box]);
		const cpu = formatDuration(boxes.step[box] ? boxes.totalCpu[box] : boxes.cpu[box]);
		showTip(
			event,
			stepName(recording, box),
			`${wall} wall, ${cpu} CPU${boxes.step[box] ? "" : `, ${formatSize(boxes.rss[box])}`}`,
			!!boxes.failed[box] &&
				(boxes.id[box] ? strings[boxes.status[box]] : `${boxes.failed[box]} failed`),
			!!this.painter.critical[box] && "On the critical path",
			lanes.isClosed(box) && "Double click to see its processes",
			strings[boxes.command[box]].slice(0, 300),
		);
	}

	/** @param {number} parent */
	longestChild(parent) {
		const { start, end } = this.page.recording.boxes;
		/** @param {number} box */
		const length = (box) => end[box] - start[box];
		const children = this.page.lanes.children(parent);
		return children.reduce((a, b) => (length(b) > length(a) ? b : a), children[0] ?? parent);
	}

	/** @param {number} step */
	sibling(step) {
		const { lanes, recording, view } = this.page;
		const { box } = view.state;
		const siblings = lanes.children(recording.boxes.parent[box]);
		return box ? (siblings[siblings.indexOf(box) + step] ?? box) : siblings[0];
	}

	/** The span that the selection covers, or null if it is empty. */
	selectedSpan() {
		const { recording, selection, view } = this.page;
		const { box: one, span: chosen } = view.state;
		if (chosen && !one) return chosen;
		const span = { from: Infinity, to: -Infinity };
		for (const box of one ? [one] : selection.boxes()) {
			span.from = Math.min(span.from, recording.boxes.start[box]);
			span.to = Math.max(span.to, recording.boxes.end[box]);
		}
		return span.from <= span.to ? span : null;
	}

	fitSelection() {
		const span = this.selectedSpan();
		if (span) this.page.viewport.fit(span);
	}

	/** Zooms to the selection, and opens it if it is a step. */
	enter() {
		const { recording, view } = this.page;
		if (recording.boxes.step[view.state.box]) view.change({ opened: view.state.box });
		this.fitSelection();
	}

	/** Zooms about the middle of what is in sight of the selection. @param {number} factor */
	zoom(factor) {
		const { viewport } = this.page;
		const span = this.selectedSpan() ?? viewport;
		const from = Math.max(span.from, viewport.from);
		const to = Math.min(span.to, viewport.to);
		viewport.zoom(factor, from <= to ? viewport.x((from + to) / 2) : viewport.width / 2);
	}

	/** @param {number} box */
	edges(box) {
		const { recording, viewport } = this.page;
		const left = Math.floor(viewport.clampedX(recording.boxes.start[box]));
		return { left, right: Math.max(viewport.clampedX(recording.boxes.end[box]), left + 2) };
	}

	/** Outlines the selected box, and names it even if it has no room for a label. @param {number} box */
	paintSelected(box) {
		const { surface, pitch } = this;
		const { recording, lanes, colours } = this.page;
		const { left, right } = this.edges(box);
		const y = lanes.lane[box] * pitch + LANES_MARGIN;
		const [width, height] = [Math.max(right - left - 3, 0), Math.max(pitch - 3, 0)];
		surface.outline(colours.ink.card, left + 1, y + 1, width, height);
		surface.outline(colours.ink.text, left - 0.5, y - 0.5, right - left, pitch);

		const name = (lanes.isClosed(box) ? stepName : boxName)(recording, box);
		const needed = Math.min(surface.context.measureText(name).width + 8, surface.width / 3);
		if ((width > needed && pitch >= TIGHT_LANE) || right < 0 || left > surface.width) return;
		const x = right + needed < surface.width ? right + 3 : Math.max(left - needed - 3, 0);
		surface.box(colours.ink.text, x, y, needed, TIGHT_LANE);
		surface.write(colours.ink.card, name, x + 4, y + TIGHT_LANE / 2 + 0.5, needed - 6);
	}

	paint() {
		const { surface, page } = this;
		const { lanes, view, viewport } = page;
		const { ink } = page.colours;
		const { box } = view.state;
		const top = surface.host.scrollTop;
		for (const time of axisTicks(page).times)
			surface.box(ink.line, Math.round(viewport.x(time)), top, 1, surface.height);
		if (box) {
			const { left, right } = this.edges(box);
			const y = lanes.lane[box] * this.pitch + LANES_MARGIN;
			surface.context.globalAlpha = 0.18;
			surface.box(ink.accent, left, Math.max(y, top), right - left, surface.height);
			surface.context.globalAlpha = 1;
		}
		this.painter.paint(this.pitch);
		shadeOutsideSpan(page, surface);
		if (box) this.paintSelected(box);
	}

	/** A beam that widens from what is selected to the panel that shows its inside. */
	paintLens() {
		const { view, viewport, colours } = this.page;
		const { context, width, height } = this.lens;
		const { span, box } = view.state;
		if (!span && !box) return;
		const { left, right } =
			span && !box
				? { left: viewport.clampedX(span.from), right: viewport.clampedX(span.to) }
				: this.edges(box);

		context.beginPath();
		context.moveTo(left, 0);
		context.bezierCurveTo(left, height, left, height * 0.7, 0, height);
		context.lineTo(width, height);
		context.bezierCurveTo(right, height * 0.7, right, height, right, 0);
		this.lens.fillPath(colours.ink.tint, 1);
	}
}
