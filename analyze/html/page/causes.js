// The tables in the build's own words: what changed, the targets, and the causes of rebuilds and waits.

import { byId, element } from "./dom.js";
import { figureColumn, minorColumn, sortableTable, textColumn } from "./table.js";
import { toolsCpu } from "./usage.js";
import {
	formatChange,
	formatCount,
	formatDuration,
	formatShare,
	rebuildName,
	shortPath,
	stepName,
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
function rebuildsTable(page) {
	const { recording } = page;
	sortableTable(
		"rebuilds",
		recording.rebuilds
			.map((row, index) => ({ ...row, number: index + 1 }))
			.filter((row) => row.steps),
		[
			{
				title: "Root cause",
				look: "wide",
				key: (row) => rebuildName(recording, row.number),
				show: (row) => [
					rebuildName(recording, row.number),
					element("div", "faint", row.detail),
				],
			},
			figureColumn("Steps", (row) => row.steps, formatCount),
			figureColumn("CPU", (row) => row.cpu_ns, formatDuration, "bar"),
		],
		(row) => () => page.show({ group: "rebuild", name: String(row.number) }),
	);
}

/** @param {Page} page */
function waitsTable(page) {
	const { recording } = page;
	sortableTable(
		"waits",
		recording.waits,
		[
			{
				title: "Waited for",
				look: "wide",
				key: (row) => row.cause,
				show: (row) => [
					row.cause,
					element("div", "faint", `longest in ${stepName(recording, row.box)}`),
				],
			},
			minorColumn(figureColumn("Processes", (row) => row.processes, formatCount)),
			figureColumn("Time", (row) => row.wait_ns, formatDuration, "bar"),
		],
		(row) => () => page.show(page.selecting(row.box)),
	);
}

/** @param {Page} page */
export function fillCauses(page) {
	for (const table of [changesTable, targetsTable, rebuildsTable, waitsTable]) table(page);
}
