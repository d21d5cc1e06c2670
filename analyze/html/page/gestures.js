// Clicking, dragging, pinching, and zooming with the wheel.

import { hideTip } from "./dom.js";

/** @import { Surface } from "./surface.js" */
/** @import { Viewport } from "./viewport.js" */

const DRAG_PIXELS = 4;
const FINGER_DRAG_PIXELS = 10;

/**
 * @typedef {object} PointerActions
 * @property {(event: PointerEvent) => void} hover
 * @property {(event: MouseEvent) => void} click
 * @property {() => void} doubleClick follows one click, not two
 * @property {(start: PointerEvent, previous: PointerEvent, now: PointerEvent) => void} drag
 */

/** @param {PointerEvent} a @param {PointerEvent} b */
function distanceBetween(a, b) {
	return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

/**
 * Ctrl and the wheel zoom, as does a pinch on a touchpad, which browsers report in that way. The
 * wheel alone is left to scroll.
 * @param {Surface} surface @param {Viewport} viewport @param {WheelEvent} event
 */
function turnWheel(surface, viewport, event) {
	const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
	const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
	const notches = Math.min(Math.max((-event.deltaY * unit) / 40, -1), 1);
	if (event.ctrlKey || event.metaKey) viewport.zoom(1.4 ** notches, surface.locate(event).x);
	else if (sideways) viewport.pan((event.deltaX || event.deltaY) * unit);
	else return;
	event.preventDefault();
	hideTip();
}

/**
 * Two fingers zoom. The style sheet leaves one that moves up or down to the browser, which scrolls.
 * @param {Surface} surface @param {Viewport} viewport @param {PointerActions} actions
 */
export function bindGestures(surface, viewport, actions) {
	const { canvas, host } = surface;
	/** The latest event of each pointer that is down. @type {Map<number, PointerEvent>} */
	const pressed = new Map();
	/** Null once a second finger has come. @type {PointerEvent | null} */
	let start = null;
	let dragged = false;

	canvas.addEventListener("pointerdown", (event) => {
		if (event.button) return;
		pressed.set(event.pointerId, event);
		dragged = pressed.size > 1;
		start = dragged ? null : event;
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", (event) => {
		const previous = pressed.get(event.pointerId);
		if (!previous) return actions.hover(event);
		const slack = event.pointerType === "touch" ? FINGER_DRAG_PIXELS : DRAG_PIXELS;
		if (!dragged && distanceBetween(previous, event) < slack) return;
		const other = [...pressed.values()].find((pointer) => pointer !== previous);
		dragged = true;
		pressed.set(event.pointerId, event);
		hideTip();
		if (start) actions.drag(start, previous, event);
		else if (other) {
			const factor =
				(distanceBetween(other, event) + 1) / (distanceBetween(other, previous) + 1);
			viewport.zoom(factor, surface.locate(other).x);
		}
	});
	for (const type of /** @type {const} */ (["pointerup", "pointercancel"]))
		canvas.addEventListener(type, (event) => pressed.delete(event.pointerId));
	canvas.addEventListener(
		"click",
		(event) => dragged || event.detail > 1 || actions.click(event),
	);
	canvas.addEventListener("dblclick", actions.doubleClick);
	host.addEventListener("wheel", (event) => turnWheel(surface, viewport, event), {
		passive: false,
	});
}
