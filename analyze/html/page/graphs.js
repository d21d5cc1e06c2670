// Above the timeline: the time axis, CPU and memory over time, and the critical path.

import { byId, showTip } from "./dom.js";
import { bindGestures } from "./gestures.js";
import { firstIndex } from "./recording.js";
import { Surface } from "./surface.js";
import { NO_BOX } from "./view.js";
import {
	formatDuration,
	formatMoment,
	formatSize,
	spanResolution,
	withoutDirectories,
} from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { Figures } from "./recording.js" */

/** @typedef {{top: number, height: number}} Band */
const AXIS_BAND = { top: 0, height: 18 };
const CPU_BAND = { top: 20, height: 42 };
const MEMORY_BAND = { top: 66, height: 30 };
const CRITICAL_BAND = { top: 100, height: 16 };

/** Round times about 100 pixels apart. @param {Page} page */
export function axisTicks({ viewport }) {
	const rough = 90 * viewport.nsPerPixel;
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
	const times = [];
	for (let i = Math.ceil(viewport.from / step); i * step <= viewport.to; i++)
		times.push(i * step);
	return { step, times };
}

/** Pales what lies outside the selected span. @param {Page} page @param {Surface} surface */
export function shadeOutsideSpan({ view, viewport, colours }, surface) {
	const { span } = view.state;
	if (!span) return;
	const top = surface.host.scrollTop;
	const left = viewport.clampedX(span.from);
	const right = viewport.clampedX(span.to);
	surface.context.globalAlpha = 0.65;
	surface.box(colours.ink.card, 0, top, left, surface.height);
	surface.box(colours.ink.card, right, top, surface.width, surface.height);
	surface.context.globalAlpha = 1;
	for (const x of [left, right]) surface.box(colours.ink.accent, x - 1, top, 2, surface.height);
}

export class Graphs {
	/** @param {Page} page */
	constructor(page) {
		const { load, run } = page.recording;
		this.page = page;
		/** By slice: the threads on a CPU or queued for one. */
		this.wanted = load.busy.map((busy, slice) => busy + load.queued[slice]);
		const mostBusy = Math.max(...load.busy);
		/** The top of the CPU graph: the CPUs that the run could use, unless it used few of them. */
		this.cpuScale = Math.min(run.cpus, Math.max(Math.ceil(mostBusy) * 2, 4));
		this.surface = new Surface(byId("graphs"), () => this.paint());
		page.viewport.onChange(() => this.surface.redraw());
		page.view.watch(["span"], () => this.surface.redraw());
		bindGestures(this.surface, page.viewport, {
			hover: (event) => this.describe(event),
			click: (event) => this.click(event),
			doubleClick: () => page.timeline.fitSelection(),
			drag: (start, _, now) => dragSpan(page, this.surface, start, now),
		});
	}

	/** A click outside the span drops it. @param {MouseEvent} event */
	click(event) {
		const { view, viewport } = this.page;
		const { span } = view.state;
		const step = this.stepAt(event);
		const time = viewport.time(this.surface.locate(event).x);
		if (step) view.select({ ...this.page.selecting(step.box), ...viewport.pinned });
		else if (span && (time < span.from || time > span.to)) view.select({ span: null });
		else if (span && view.state.box) view.select({ ...NO_BOX, ...viewport.pinned });
	}

	/** @param {MouseEvent} event */
	stepAt(event) {
		const { critical } = this.page.recording;
		const { x, y } = this.surface.locate(event);
		const time = this.page.viewport.time(x);
		const step = critical[firstIndex(critical.length, (i) => critical[i].end >= time)];
		return y >= CRITICAL_BAND.top && step?.start <= time ? step : null;
	}

	/** @param {MouseEvent} event */
	describe(event) {
		const { recording, viewport } = this.page;
		const { load } = recording;
		const step = this.stepAt(event);
		if (step) {
			const length = formatDuration(step.end - step.start);
			return showTip(event, step.name, `${length} on the critical path`);
		}
		const time = viewport.time(this.surface.locate(event).x);
		const slice = this.sliceAt(time);
		showTip(
			event,
			formatMoment(time, viewport.nsPerPixel),
			`${load.busy[slice].toFixed(1)} CPUs busy, ${load.queued[slice].toFixed(1)} threads queued`,
			`${formatSize(load.rss[slice])} of memory`,
			"Drag to select a span of time",
		);
	}

	/** @param {number} time */
	sliceAt(time) {
		const { load } = this.page.recording;
		return Math.min(
			Math.max(Math.floor((time - load.from) / load.slice), 0),
			load.busy.length - 1,
		);
	}

	/**
	 * @param {Band} band @param {Figures} values @param {number} most
	 * @param {string} colour
	 */
	paintArea(band, values, most, colour, opacity = 0.75) {
		const { viewport } = this.page;
		const { context } = this.surface;
		const bottom = band.top + band.height;
		context.beginPath();
		context.moveTo(0, bottom);
		for (let x = 0; x <= viewport.width; x++) {
			const first = this.sliceAt(viewport.time(x));
			const last = this.sliceAt(viewport.time(x + 1));
			let sum = 0;
			for (let slice = first; slice <= last; slice++) sum += values[slice] ?? 0;
			context.lineTo(x, bottom - band.height * Math.min(sum / (last - first + 1) / most, 1));
		}
		context.lineTo(viewport.width, bottom);
		this.surface.fillPath(colour, opacity);
	}

	paintCriticalPath() {
		const { recording, viewport, colours } = this.page;
		const { critical } = recording;
		const { top, height } = CRITICAL_BAND;
		/** @param {number} time */
		const stepEndingAfter = (time) =>
			firstIndex(critical.length, (i) => critical[i].end > time);
		this.surface.box(
			colours.ink.critical,
			0,
			top + height,
			viewport.width,
			critical.length ? 3 : 0,
		);
		for (let i = stepEndingAfter(viewport.from); critical[i]?.start < viewport.to;) {
			const { name, start, end } = critical[i];

			const paint = colours.ofStep(critical[i]);
			const left = viewport.clampedX(start);
			const width = Math.max(viewport.clampedX(end) - left, 1);
			this.surface.box(paint.fill, left, top, width > 3 ? width - 1 : width, height);

			const inset = Math.max(left + 4, 84);
			if (left + width - inset > 24)
				this.surface.write(
					paint.text,
					withoutDirectories(name),
					inset,
					top + height / 2 + 0.5,
					left + width - inset - 4,
				);
			i = Math.max(i + 1, stepEndingAfter(viewport.time(left + width)));
		}
	}

	/** @param {Band} band @param {string} text */
	paintTitle(band, text) {
		const { surface } = this;
		const { ink } = this.page.colours;
		surface.context.globalAlpha = 0.85;
		surface.box(ink.card, 0, band.top, surface.context.measureText(text).width + 10, 16);
		surface.context.globalAlpha = 1;
		surface.write(ink.text, text, 4, band.top + 8.5);
	}

	paint() {
		const { surface, page } = this;
		const { load, run, critical } = page.recording;
		const { ink } = page.colours;
		const { step, times } = axisTicks(page);
		for (const time of times) {
			const x = Math.round(page.viewport.x(time));
			surface.box(ink.line, x, 2, 1, surface.height);
			surface.write(ink.faint, formatMoment(time, step), x + 4, AXIS_BAND.height / 2);
		}
		for (const band of [CPU_BAND, MEMORY_BAND])
			surface.box(ink.line, 0, band.top + band.height, surface.width, 1);
		this.paintArea(CPU_BAND, this.wanted, this.cpuScale, ink.cpu, 0.2);
		this.paintArea(CPU_BAND, load.busy, this.cpuScale, ink.cpu);
		this.paintArea(MEMORY_BAND, load.rss, load.peakRss || 1, ink.memory);
		this.paintCriticalPath();
		shadeOutsideSpan(page, surface);
		this.paintTitle(
			CPU_BAND,
			`CPUs busy, 0 to ${this.cpuScale}${this.cpuScale === run.cpus ? "" : ` of ${run.cpus}`}; pale: queued`,
		);
		this.paintTitle(MEMORY_BAND, `Memory, peak ${formatSize(load.peakRss)}`);
		if (critical.length) this.paintTitle(CRITICAL_BAND, "Critical path");
	}
}

/**
 * Selects the time between two places of the pointer. A process that was selected is dropped, but
 * a tool or a search is narrowed.
 * @param {Page} page @param {Surface} surface @param {MouseEvent} start @param {MouseEvent} now
 */
export function dragSpan({ view, viewport }, surface, start, now) {
	const [from, to] = [start, now]
		.map((event) =>
			viewport.time(Math.min(Math.max(surface.locate(event).x, 0), viewport.width)),
		)
		.sort((a, b) => a - b);
	// The ends are what the page says they are, so that --from and --to give the same figures.
	const unit = spanResolution(to - from);
	const span = {
		from: Math.max(Math.round(from / unit) * unit, viewport.whole.from),
		to: Math.min(Math.round(to / unit) * unit, viewport.whole.to),
	};
	if (span.from < span.to)
		view.select({ ...NO_BOX, ...viewport.pinned, span }, `span ${start.timeStamp}`);
}
