// The tables under the timeline: advice, tools, sources, the critical path and the summary.

import { element, swatch } from "./dom.js";
import { sortableTable } from "./table.js";
import {
	baseName,
	boxFailed,
	counted,
	formatCount,
	formatDuration,
	formatMoment,
	formatShare,
	formatSize,
	shortPath,
} from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { Cost, Recording } from "./recording.js" */
/** @import { Column } from "./table.js" */

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number | null} key
 * @param {(value: number | null) => string} format @param {"figure" | "bar"} look
 * @returns {Column<Row>}
 */
function figureColumn(title, key, format, look = "figure") {
	return { title, key, look, show: (row) => format(key(row)) };
}

/** @param {Recording} recording */
export function totalCpu({ tools }) {
	return tools.reduce((sum, row) => sum + (row.cpu_ns ?? 0), 0);
}

/** @param {Recording} recording @returns {Column<Cost>[]} */
function costColumns(recording) {
	const whole = totalCpu(recording);
	return [
		figureColumn("CPU", (row) => row.cpu_ns, formatDuration),
		figureColumn(
			"Share",
			(row) => row.cpu_ns,
			(cpu) => formatShare(cpu, whole),
			"bar",
		),
		figureColumn("Wall", (row) => row.wall_ns, formatDuration),
		figureColumn("Peak RSS", (row) => row.max_rss_bytes, formatSize),
	];
}

/** @param {Page} page */
function adviceTable(page) {
	const { advice, boxes } = page.recording;
	sortableTable(
		"advice",
		advice,
		[
			figureColumn("Gain", (row) => row.gain_ns, formatDuration, "bar"),
			{ title: "Kind", look: "word", key: (row) => row.kind, show: (row) => row.kind },
			{
				title: "Finding",
				look: "wide",
				key: (row) => row.message,
				show: (row) => [
					element("b", "", row.message),
					element("div", "faint", row.evidence),
				],
			},
			{
				title: "Next step",
				look: "wide",
				key: (row) => row.next_step,
				show: (row) => [row.next_step],
			},
		],
		(row) => {
			const box = row.process_id ? boxes.id.indexOf(row.process_id) : -1;
			return box > 0 ? () => page.show({ kind: "process", box }) : null;
		},
	);
}

/** @param {Page} page */
function toolsTable(page) {
	const { recording, colours } = page;
	const { toolNames } = recording;
	sortableTable(
		"tools",
		recording.tools,
		[
			{
				title: "Tool",
				look: "wide",
				key: ({ tool }) => toolNames[tool],
				show: ({ tool }) => [swatch(colours.tools[tool].fill), toolNames[tool]],
			},
			figureColumn("Processes", (row) => row.processes, formatCount),
			...costColumns(recording),
		],
		({ tool }) =>
			() =>
				page.show({ kind: "tool", tool }),
	);
}

/** @param {Page} page */
function sourcesTable(page) {
	const { recording } = page;
	/** @param {string} path */
	const showPath = (path) => {
		const directory = shortPath(recording, path).slice(0, -baseName(path).length);
		return [baseName(path), element("span", "faint", ` ${directory}`)];
	};
	sortableTable(
		"sources",
		recording.sources,
		[
			{
				title: "Source",
				look: "wide",
				key: (row) => baseName(row.source),
				show: (row) => showPath(row.source),
			},
			...costColumns(recording),
			{
				title: "Main phase",
				look: "word",
				key: (row) => row.phase,
				show: (row) => [row.phase],
			},
		],
		(row) => () => page.show({ kind: "source", path: row.source }),
	);
}

/** @param {Page} page */
function criticalTable(page) {
	const { recording, colours } = page;
	const { load } = recording;
	sortableTable(
		"critical",
		[...recording.critical].sort((a, b) => b.end - b.start - (a.end - a.start)),
		[
			{
				title: "Step",
				look: "wide",
				key: (step) => step.name,
				show: (step) => [swatch(colours.ofStep(step).fill), step.name],
			},
			figureColumn(
				"Start",
				(step) => step.start,
				(start) => formatMoment(start ?? 0, 1e7),
			),
			figureColumn("Wall", (step) => step.end - step.start, formatDuration),
			figureColumn(
				"Share",
				(step) => step.end - step.start,
				(wall) => formatShare(wall, load.to - load.from),
				"bar",
			),
		],
		({ box }) =>
			() =>
				page.show({ kind: "process", box }),
	);
}

/** @param {Page} page */
function summaryTable(page) {
	const { recording } = page;
	const { run, load, boxes } = recording;
	const wall = load.to - load.from;
	const cpu = totalCpu(recording);
	const failed = boxes.id.filter((_, box) => boxFailed(recording, box)).length;
	const peak = load.peakTime;
	const showAll = () => page.show({ kind: "all" });
	const showPeak =
		peak === null
			? null
			: () => page.show({ kind: "all" }, { from: peak - wall / 200, to: peak + wall / 200 });

	/** @type {[name: string, value: string, link: (() => void) | null][]} */
	const rows = [
		["Result", `${run.status}, ${counted(run.processes, "process")}`, showAll],
		[
			"Time",
			`${formatDuration(wall)} wall, ${formatDuration(cpu)} CPU, ${(cpu / (wall || 1)).toFixed(run.cpus < 1 ? 2 : 1)} of ${run.cpus} CPUs busy`,
			showAll,
		],
		[
			"Peak memory",
			`${formatSize(load.peakRss)}${peak === null ? "" : ` at ${formatMoment(peak, 1e7)}`}`,
			showPeak,
		],
		["Failed", counted(failed, "process"), failed ? () => page.show({ kind: "failed" }) : null],
		["Limits", run.limits ?? "", null],
		["Coverage", run.coverage, null],
		["Not sampled", run.unsampled ?? "", null],
		["Recording", `${run.state}, capture ${run.capture}, sampler ${run.sampler}`, null],
		["Directory", run.cwd ?? "not known", null],
		["Machine", [run.host, run.kernel].filter(Boolean).join(", "), null],
		["Started", run.started_at ?? "not known", null],
	];
	sortableTable(
		"summary",
		rows.filter((row) => row[1]),
		[
			{ title: "Figure", look: "word", key: (row) => row[0], show: (row) => row[0] },
			{ title: "Value", look: "wide", key: (row) => row[1], show: (row) => row[1] },
		],
		(row) => row[2],
	);
}

/** @param {Page} page */
export function fillReports(page) {
	for (const table of [adviceTable, toolsTable, sourcesTable, criticalTable, summaryTable])
		table(page);
}
