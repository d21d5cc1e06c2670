// The tables in the build's own words: what changed, and what each target cost.

import { byId, element } from "./dom.js";
import { figureColumn, minorColumn, sortableTable, textColumn } from "./table.js";
import { toolsCpu } from "./usage.js";
import {
	formatChange,
	formatCount,
	formatDuration,
	formatShare,
	shortPath,
	targetName,
} from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { ChangeRow } from "./recording.js" */

/** Where a change shows in this run, if it does. @param {Page} page @param {ChangeRow} change */
export function changeLink(page, { kind, name, process_id }) {
	const { toolNames, targets, code } = page.recording;
	const box = page.boxOf(process_id);
	const target = kind === "target" ? targets.findIndex((row) => row.name === name) + 1 : 0;
	const callers =
		code.functions.findIndex((named) => named.kind === kind && named.name === name) + 1;
	if (box) return () => page.show(page.selecting(box));
	if (target) return () => page.show({ group: "target", name: String(target) });
	if (callers) return () => page.show({ stacks: "code", callers });
	return kind === "tool" && toolNames.includes(name)
		? () => page.show({ group: "tool", name })
		: null;
}

/** @param {Page} page */
function changesTable(page) {
	const { recording } = page;
	const { comparison } = recording;
	if (!comparison) return;
	const format = comparison.timed ? formatDuration : formatCount;
	byId("changes").hidden = false;
	byId("changes").append(
		element("p", "", element("b", "", `${comparison.verdict}: `), comparison.headline),
		...comparison.details.map((detail) => element("p", "faint", detail)),
	);
	sortableTable(
		"changes",
		comparison.changes,
		[
			figureColumn(
				"Change",
				(row) => row.after - row.before,
				(delta) => formatChange(delta ?? 0, format),
			),
			minorColumn(figureColumn("Before", (row) => row.before, format)),
			minorColumn(figureColumn("After", (row) => row.after, format)),
			textColumn("Kind", (row) => row.kind, "word"),
			{
				title: "Name",
				look: "wide",
				key: (row) => row.name,
				show: (row) => [
					shortPath(recording, row.name),
					element("span", "faint", ` ${row.detail ?? ""}`),
				],
			},
		],
		(row) => changeLink(page, row),
	);
}

/** @param {Page} page */
function targetsTable(page) {
	const { recording } = page;
	const whole = toolsCpu(recording);
	sortableTable(
		"targets",
		recording.targets.map((row, index) => ({ ...row, number: index + 1 })),
		[
			textColumn("Target", (row) => targetName(recording, row.number), "wide"),
			minorColumn(figureColumn("Steps", (row) => row.steps, formatCount)),
			figureColumn("CPU", (row) => row.cpu_ns, formatDuration),
			figureColumn(
				"Share",
				(row) => row.cpu_ns,
				(cpu) => formatShare(cpu, whole),
				"bar",
			),
			minorColumn(figureColumn("Wall", (row) => row.wall_ns, formatDuration)),
		],
		(row) => () => page.show({ group: "target", name: String(row.number) }),
	);
}

/** @param {Page} page */
export function fillCauses(page) {
	for (const table of [changesTable, targetsTable]) table(page);
}
