// Above the timeline, in brief: what failed, what to fix first, and what cost most.

import { changeLink } from "./causes.js";
import { button, byId, copyButton, element, fill } from "./dom.js";
import {
	baseName,
	formatChange,
	formatCount,
	formatDuration,
	rerunScript,
	targetName,
} from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Page } from "./main.js" */

const ANSWER_ROWS = 3;

/** @param {string} title @param {(() => void) | null} showAll @param {Content[]} rows */
function answerCard(title, showAll, rows) {
	const heading = element("h2", "", title, !!showAll && button("link", showAll, "all"));
	return rows.length > 0 && element("section", "card", heading, ...rows);
}

/** @param {string} figure @param {string} text @param {() => void} follow */
function answerRow(figure, text, follow) {
	const row = button("answer", follow, element("b", "", figure), element("span", "", text));
	row.title = text;
	return row;
}

/** @param {string} id of a table's section */
function scrollingTo(id) {
	return () => {
		byId(id).scrollIntoView();
		byId(id).querySelector("button")?.focus({ preventScroll: true });
	};
}

/** @param {Page} page */
function failedAnswer(page) {
	const { recording } = page;
	const showAll = () => page.show({ group: "failed" });
	const first = recording.advice.find(({ kind }) => kind === "failed");
	if (!first) return false;
	const box = page.boxOf(first.process_id);
	const script = rerunScript(recording, page.boxOf(recording.run.failedCommand));
	return answerCard("What failed", showAll, [
		button("link bad", box ? () => page.show(page.selecting(box)) : showAll, first.message),
		element("p", "faint", first.evidence),
		!!script && copyButton(script, "Copy a script that runs it again"),
	]);
}

/** @param {Page} page */
function adviceAnswer({ recording }) {
	const rows = recording.advice
		.filter(({ kind }) => kind !== "failed")
		.slice(0, ANSWER_ROWS)
		.map((row) => answerRow(formatDuration(row.gain_ns), row.message, scrollingTo("advice")));
	return answerCard("What to fix first", scrollingTo("advice"), rows);
}

/** @param {Page} page */
function changeAnswer(page) {
	const { comparison } = page.recording;
	if (!comparison) return false;
	const format = comparison.timed ? formatDuration : formatCount;
	// A tool says least about what to do.
	const telling = comparison.changes.filter(({ kind }) => kind !== "tool");
	const rows = (telling.length ? telling : comparison.changes)
		.slice(0, ANSWER_ROWS - 1)
		.map((change) =>
			answerRow(
				formatChange(change.after - change.before, format),
				`${change.kind} ${change.name.startsWith("/") ? baseName(change.name) : change.name}`,
				changeLink(page, change) ?? scrollingTo("changes"),
			),
		);
	const verdict = element("b", comparison.grew ? "bad" : "", `${comparison.verdict}: `);
	return answerCard("What changed", scrollingTo("changes"), [
		element("p", "", verdict, comparison.headline),
		...rows,
	]);
}

/** @param {Page} page */
function targetsAnswer(page) {
	const { recording } = page;
	const rows = recording.targets
		.slice(0, ANSWER_ROWS)
		.map(({ cpu_ns }, index) =>
			answerRow(formatDuration(cpu_ns), targetName(recording, index + 1), () =>
				page.show({ group: "target", name: String(index + 1) }),
			),
		);
	return answerCard("Dearest targets", scrollingTo("targets"), rows);
}

/** @param {Page} page */
function sourcesAnswer(page) {
	const { recording } = page;
	const rows = recording.sources
		.slice(0, ANSWER_ROWS)
		.map(({ source, cpu_ns }) =>
			answerRow(formatDuration(cpu_ns), baseName(source), () =>
				page.show({ group: "source", name: source }),
			),
		);
	return answerCard("Dearest sources", scrollingTo("sources"), rows);
}

/** @param {Page} page */
export function fillAnswers(page) {
	// Those tables count a process whole, which says little of a part of the run.
	const cost = !page.recording.run.clipped && (targetsAnswer(page) || sourcesAnswer(page));
	fill(byId("answers"), failedAnswer(page), changeAnswer(page), adviceAnswer(page), cost);
}
