// The search: typing selects every match, and Enter goes through them, dearest first.

import { bindKeys, byId } from "./dom.js";
import { greatest } from "./usage.js";
import { NO_BOX, SELECTING } from "./view.js";
import { formatCount } from "./words.js";

/** @import { Page } from "./main.js" */

/** A step that matches stands for its processes, and costs what they do. @param {Page} page */
function listMatches({ recording, selection, usage }) {
	const { stepOf } = recording.boxes;
	const own = usage.cpuByBox(selection.groupSpan);
	const cost = Float64Array.from(own, (cpu) => cpu ?? 0);
	stepOf.forEach((step, box) => step && step !== box && (cost[step] += cost[box]));
	const members = selection.boxes(selection.members, selection.groupSpan);
	const found = new Set(members);
	return greatest(
		members.filter((box) => stepOf[box] === box || !found.has(stepOf[box])),
		cost,
	);
}

/** @param {Page} page */
export function bindSearch(page) {
	const { view } = page;
	const field = /** @type {HTMLInputElement} */ (byId("search"));
	/** @type {number[]} */
	let matches = [];
	view.watch(["search"], () => {
		if (field.value.trim() !== view.state.search) field.value = view.state.search;
	});
	view.watch(["search", "group", "name", "span"], () => {
		matches = view.state.search ? listMatches(page) : [];
	});
	view.watch(SELECTING, () => {
		const place = matches.indexOf(view.state.box) + 1;
		const count = formatCount(matches.length);
		const words = place ? `${formatCount(place)} of ${count}` : `${count} found`;
		byId("found").textContent = view.state.search && words;
	});

	field.addEventListener("input", () =>
		view.select({ ...NO_BOX, search: field.value.trim() }, "search"),
	);
	field.addEventListener("keydown", (event) => {
		if (event.key !== "Enter" || !matches.length) return;
		const place = matches.indexOf(view.state.box);
		const next = event.shiftKey ? Math.max(place, 0) - 1 : (place + 1) % matches.length;
		page.goTo(matches.at(next) ?? 0, "match");
	});
	bindKeys(field, {
		Escape: () => {
			if (view.state.search) view.select({ ...NO_BOX, search: "" });
			byId("lanes").focus();
		},
	});
}
