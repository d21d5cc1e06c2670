// The tables under the timeline: advice, tools, sources, the critical path and the summary.

import { button, byId, copyButton, element, swatch } from "./dom.js";
import { figureColumn, minorColumn, sortableTable, textColumn } from "./table.js";
import { sumOf, toolsCpu } from "./usage.js";
import {
	baseName,
	counted,
	formatBusy,
	formatCount,
	formatDuration,
	formatMoment,
	formatShare,
	formatSize,
	shortPath,
} from "./words.js";

/** @import { Page } from "./main.js" */
/** @import { AdviceRow, Cost, Recording } from "./recording.js" */
/** @import { Column } from "./table.js" */

/** @param {Recording} recording @returns {Column<Cost>[]} */
function costColumns(recording) {
	const whole = toolsCpu(recording);
	return [
		figureColumn("CPU", (row) => row.cpu_ns, formatDuration),
		figureColumn(
			"Share",
			(row) => row.cpu_ns,
			(cpu) => formatShare(cpu, whole),
			"bar",
		),
		minorColumn(figureColumn("Wall", (row) => row.wall_ns, formatDuration)),
		minorColumn(figureColumn("Peak RSS", (row) => row.max_rss_bytes, formatSize)),
	];
}

/** @param {AdviceRow} row */
function showNextStep({ next_step, command }) {
	if (!command) return [next_step];
	const words = next_step?.endsWith(command) ? next_step.slice(0, -command.length) : next_step;
	return [words, element("pre", "command", command), copyButton(command, "Copy")];
}

/** People select and copy its text, so only a button leads away. @param {Page} page */
function adviceTable(page) {
	/** @param {AdviceRow} row */
	const showFinding = ({ message, evidence, process_id }) => {
		const box = page.boxOf(process_id);
		const link =
			!!box && button("link", () => page.show(page.selecting(box)), "Show in the timeline");
		return [element("b", "", message), element("div", "faint", evidence), link];
	};
	sortableTable(
		"advice",
		page.recording.advice,
		[
			figureColumn("Gain", (row) => row.gain_ns, formatDuration, "bar"),
			textColumn("Kind", (row) => row.kind, "word"),
			{ title: "Finding", look: "prose", key: (row) => row.message, show: showFinding },
			{ title: "Next step", look: "prose", key: (row) => row.next_step, show: showNextStep },
		],
		() => null,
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
				page.show({ group: "tool", name: toolNames[tool] }),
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
			minorColumn(textColumn("Main phase", (row) => row.phase, "word")),
		],
		(row) => () => page.show({ group: "source", name: row.source }),
	);
}

/** @param {Page} page */
function criticalTable(page) {
	const { recording, colours } = page;
	const { load } = recording;
	const steps = recording.critical
		.map((step) => ({
			...step,
			start: Math.max(step.start, load.from),
			end: Math.min(step.end, load.to),
		}))
		.filter(({ start, end }) => start <= end);
	sortableTable(
		"critical",
		steps.sort((a, b) => b.end - b.start - (a.end - a.start)),
		[
			{
				title: "Step",
				look: "wide",
				key: (step) => step.name,
				show: (step) => [swatch(colours.ofStep(step).fill), step.name],
			},
			minorColumn(
				figureColumn(
					"Start",
					(step) => step.start,
					(start) => formatMoment(start ?? 0, 1e7),
				),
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
				page.show(page.selecting(box)),
	);
}

/** @param {Page} page */
function summaryTable(page) {
	const { recording } = page;
	const { run, load, boxes } = recording;
	const wall = load.to - load.from;
	const cpu = page.usage.wholeCpu();
	const failed = sumOf([...boxes.id.keys()], boxes.failed) ?? 0;
	const peak = load.peakTime;
	const showAll = () => page.show({});
	const showFailures = failed ? () => page.show({ group: "failed" }) : null;
	const around = Math.ceil(wall / 200);
	const showPeak =
		peak === null
			? null
			: () =>
					page.show({
						span: {
							from: Math.max(peak - around, load.from),
							to: Math.min(peak + around, load.to),
						},
					});

	/** @type {[name: string, value: string, link: (() => void) | null][]} */
	const rows = [
		[
			"Result",
			`${run.status}, ${counted(run.processes, "process")}`,
			run.failed ? showFailures : showAll,
		],
		["Filter", run.filter ?? "", null],
		[
			"Time",
			`${formatDuration(wall)} wall, ${formatDuration(cpu)} CPU, ${formatBusy(run, cpu, load)}`,
			showAll,
		],
		[
			"Peak memory",
			`${formatSize(load.peakRss)}${peak === null ? "" : ` at ${formatMoment(peak, 1e7)}`}`,
			showPeak,
		],
		["Failed", counted(failed, "process"), showFailures],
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
			textColumn("Figure", (row) => row[0], "word"),
			textColumn("Value", (row) => row[1], "wide"),
		],
		(row) => row[2],
	);
}

/** @param {Page} page */
export function fillReports(page) {
	for (const table of [adviceTable, toolsTable, sourcesTable, criticalTable, summaryTable])
		table(page);
	for (const id of page.recording.run.clipped ? ["targets", "tools", "sources"] : [])
		byId(id).append(
			element("p", "none", "A process that is alive in the span counts whole here."),
		);
}
