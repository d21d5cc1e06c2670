// Keeps the view in the address, so that it can be reloaded, sent to somebody, and left with Back.

import { FIELDS, FIRST_STATE } from "./view.js";

/** @import { Recording } from "./recording.js" */
/** @import { Field, State, View } from "./view.js" */

/** Browsers ignore a page that changes its address much more often than this. */
const ADDRESS_INTERVAL_MS = 100;

/** @param {State} state */
function encodeState(state) {
	const pairs = new URLSearchParams();
	for (const field of FIELDS) {
		const value = state[field];
		if (!value) continue;
		const isSpan = typeof value === "object";
		pairs.set(field, isSpan ? `${value.from / 1e9}_${value.to / 1e9}` : String(value));
	}
	return pairs.toString();
}

/** Anybody may have edited it. @param {Field} field @param {string} text */
function decodeField(field, text) {
	const first = FIRST_STATE[field];
	if (typeof first === "string") return text;
	if (typeof first === "boolean") return text === "true";
	if (typeof first === "number") return /^\d+$/.test(text) ? Number(text) : 0;
	const [from, to] = text.split("_").map((seconds) => Math.round(Number(seconds) * 1e9));
	return from < to && Number.isFinite(to - from) ? { from, to } : null;
}

/** @param {Recording} recording @returns {State} */
function readAddress({ boxes }) {
	const pairs = new URLSearchParams(location.hash.slice(1));
	const entries = FIELDS.map((field) => [field, decodeField(field, pairs.get(field) ?? "")]);
	const state = /** @type {State} */ (Object.fromEntries(entries));
	if (state.box >= boxes.id.length) state.box = 0;
	return state;
}

/** @param {View} view @param {Recording} recording */
export function bindAddress(view, recording) {
	let gesture = "";
	let newEntry = false;
	let timer = 0;
	let writtenAt = -Infinity;
	let known = "";
	const write = () => {
		const hash = `#${encodeState(view.state)}`;
		// If the reader has just changed the address, its event is still to come.
		if (location.hash === known && hash !== (known || "#")) {
			const address = location.href.split("#")[0] + hash;
			history[newEntry ? "pushState" : "replaceState"](null, "", address);
			known = location.hash;
		}
		newEntry = false;
		writtenAt = performance.now();
	};
	const read = () => {
		clearTimeout(timer);
		known = location.hash;
		view.change(readAddress(recording), "address");
	};

	read();
	addEventListener("hashchange", read);
	view.watch(FIELDS, () => {
		const continued = view.gesture && view.gesture === gesture;
		gesture = view.gesture;
		clearTimeout(timer);
		if (gesture === "address") return;
		newEntry ||= !continued;
		timer = window.setTimeout(write, writtenAt + ADDRESS_INTERVAL_MS - performance.now());
	});
}
