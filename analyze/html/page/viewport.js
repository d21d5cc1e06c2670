// The span of time in sight, which the graphs and the timeline share.

/** @import { Recording } from "./recording.js" */
/** @import { Span, View } from "./view.js" */

const SHORTEST_NS = 20e3;
const MARGIN = 0.04;
/** A box that takes less of the width than this has no room for its label. */
const READABLE_SHARE = 1 / 16;

/** @param {Span} span @param {number} length */
function centredOn({ from, to }, length) {
	return { from: (from + to - length) / 2, to: (from + to + length) / 2 };
}

/** The span nearest to `sight` in which `wanted` can be read. @param {Span} sight @param {Span} wanted */
export function spanShowing(sight, wanted) {
	const [room, length] = [sight.to - sight.from, wanted.to - wanted.from];
	const overlap = Math.min(sight.to, wanted.to) - Math.max(sight.from, wanted.from);
	if (length < room * READABLE_SHARE) return centredOn(wanted, length / (2 * READABLE_SHARE));
	if (overlap >= Math.min(length, room)) return sight;
	return centredOn(wanted, Math.max(room, length * (1 + 2 * MARGIN)));
}

export class Viewport {
	/** @param {Recording} recording @param {View} view @param {HTMLElement} host whose width it fills */
	constructor({ load, boxes }, view, host) {
		this.whole = { from: load.from, to: Math.max(load.to, load.from + SHORTEST_NS) };
		this.boxes = boxes;
		this.view = view;
		this.host = host;
		this.from = this.whole.from;
		this.to = this.whole.to;
		this.width = 1;
		/** @type {(() => void)[]} */
		this.listeners = [];
		new ResizeObserver(() => this.update()).observe(host);
		view.watch(["zoom", "reveal", "box"], () => this.update());
	}

	get nsPerPixel() {
		return (this.to - this.from) / this.width;
	}

	/** The changes to the view that keep in sight what is in sight now. */
	get pinned() {
		return { zoom: this.asZoom(this), reveal: false };
	}

	/** @param {() => void} listener */
	onChange(listener) {
		this.listeners.push(listener);
	}

	/** @param {number} time */
	x(time) {
		return (time - this.from) / this.nsPerPixel;
	}

	/** Kept just outside the edges, since a canvas draws huge boxes badly. @param {number} time */
	clampedX(time) {
		return Math.min(Math.max(this.x(time), -4), this.width + 4);
	}

	/** @param {number} x */
	time(x) {
		return this.from + x * this.nsPerPixel;
	}

	/** Moved inside the run, or null if it is all of the run. @param {Span} span */
	asZoom({ from, to }) {
		const { whole } = this;
		const length = Math.round(Math.max(to - from, SHORTEST_NS));
		if (length >= whole.to - whole.from) return null;
		const start = Math.round((from + to - length) / 2);
		const inside = Math.min(Math.max(start, whole.from), whole.to - length);
		return { from: inside, to: inside + length };
	}

	update() {
		const { zoom, reveal, box } = this.view.state;
		const own = { from: this.boxes.start[box], to: this.boxes.end[box] };
		const chosen = zoom ?? this.whole;
		Object.assign(
			this,
			this.asZoom(reveal && box ? spanShowing(chosen, own) : chosen) ?? this.whole,
		);
		this.width = Math.max(this.host.clientWidth, 1);
		for (const listener of this.listeners) listener();
	}

	/** @param {number} from @param {number} to */
	show(from, to, gesture = "") {
		this.view.change({ zoom: this.asZoom({ from, to }), reveal: false }, gesture);
	}

	/** Shows a span with a little room around it. @param {Span} span */
	fit({ from, to }) {
		this.show(from - (to - from) * MARGIN, to + (to - from) * MARGIN);
	}

	/** @param {number} pixels */
	pan(pixels) {
		const shift = pixels * this.nsPerPixel;
		this.show(this.from + shift, this.to + shift, "zoom");
	}

	/** The time at `x` stays where it is. @param {number} factor above 1 to zoom in @param {number} x */
	zoom(factor, x) {
		const pivot = this.time(x);
		const allowed = Math.min(factor, (this.to - this.from) / SHORTEST_NS);
		this.show(
			pivot - (pivot - this.from) / allowed,
			pivot + (this.to - pivot) / allowed,
			"zoom",
		);
	}
}
