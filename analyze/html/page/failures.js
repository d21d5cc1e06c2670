// The list of processes that failed, with those that ended the build first.

import { button, element } from "./dom.js";
import { boxName, formatCount, formatMoment } from "./words.js";

/** @import { Page } from "./main.js" */

const FAILURES_SHOWN = 100;

/** @param {Page} page @param {string} title @param {number[]} failed */
function failureSection(page, title, failed) {
	const { recording } = page;
	const { boxes, strings } = recording;
	/** @param {number} box */
	const row = (box) =>
		button(
			"hot",
			() => page.goTo(box),
			element(
				"span",
				"bad",
				boxes.id[box] ? strings[boxes.status[box]] : `${boxes.failed[box]} of`,
			),
			` ${boxName(recording, box)} `,
			element("span", "faint", `at ${formatMoment(boxes.end[box], 1e7)}`),
		);
	const list = element("div", "failures");
	const more = button("link", showMore);
	function showMore() {
		const shown = list.children.length;
		list.append(...failed.slice(shown, shown + FAILURES_SHOWN).map(row));
		more.hidden = list.children.length === failed.length;
		more.textContent = `Show more (${formatCount(failed.length - list.children.length)} left)`;
	}
	showMore();
	return failed.length ? [element("h3", "", title), list, more] : [];
}

/** @param {Page} page @param {number[]} failed in the order of boxes */
export function failureList(page, failed) {
	const { fatal, boxes, run } = page.recording;
	const listed = new Set(failed);
	const causes = fatal.filter((box) => listed.delete(box));
	const followers = [];
	const seen = new Set();
	for (const cause of fatal) {
		for (let box = boxes.parent[cause]; box && !seen.has(box); box = boxes.parent[box]) {
			seen.add(box);
			if (listed.delete(box)) followers.push(box);
		}
	}
	return [
		...failureSection(page, "Ended the build", causes),
		...failureSection(page, "Failed because of that", followers),
		...failureSection(page, run.failed && !fatal.length ? "Failed" : "Did not end the build", [
			...listed,
		]),
	];
}
