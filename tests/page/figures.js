// Compares the page's figures with the command line's, for selections that a seed chooses.

import assert from "node:assert/strict";
import { factsOf, outputOf, query, textOf, textsOf, visit } from "./reading.js";

/** @import { Page } from "playwright-core" */
/** @import { Process } from "./reading.js" */

/** @typedef {{view: Record<string, string | number>, filter: (string | number)[], span: number[] | null}} Choice */

/** @type {Record<string, number>} */
const UNITS = {
	us: 1e3,
	ms: 1e6,
	s: 1e9,
	B: 1,
	KiB: 2 ** 10,
	MiB: 2 ** 20,
	GiB: 2 ** 30,
	"%": 1,
	of: 1,
};

/**
 * The first figure in the text must be `truth`, to the digits that it shows.
 * @param {string | undefined} text @param {number} truth @param {number} slack for what the page's data rounds off
 * @returns {void}
 */
function assertShows(text, truth, slack = 0) {
	const [, minutes, seconds] = text?.match(/^(\d+) min (\d+) s/) ?? [];
	if (minutes)
		return assertShows(`${60 * Number(minutes) + Number(seconds)} s`, truth - 0.5e9, slack);
	const [, digits = "0", decimals = "", unit = "B"] =
		text?.match(/(\d+(?:\.(\d+))?) ?(%|\w+)?/) ?? [];
	const error = Math.abs(Number(digits) * UNITS[unit] - truth);
	assert(
		error <= (UNITS[unit] / 10 ** decimals.length) * 0.501 + slack,
		`${text} is not ${truth}`,
	);
}

/** Park and Miller's generator. @param {number} seed */
function randomNumbers(seed) {
	return () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
}

/** A subtree, a tool, a span, or a tool in a span. @param {Process[]} processes @param {() => number} random @param {number} round @returns {Choice} */
function choose(processes, random, round) {
	// Each process has the chance of its CPU time, so that most choices have samples.
	let place = random() * processes.reduce((sum, { cpu_ns }) => sum + cpu_ns, 0);
	let chosen = processes.find(({ cpu_ns }) => (place -= cpu_ns) < 0) ?? processes[0];
	if (round % 4 === 0) {
		// --pid selects every process that had the pid.
		const reused = () =>
			processes.some(({ id, pid }) => pid === chosen.pid && id !== chosen.id);
		while (chosen.parent_id && (random() < 0.6 || reused()))
			chosen = processes[chosen.parent_id - 1];
		return { view: { box: chosen.id }, filter: ["--pid", chosen.pid], span: null };
	}
	const tool = { view: { group: "tool", name: chosen.tool }, filter: ["--tool", chosen.tool] };
	if (round % 4 === 1) return { ...tool, span: null };
	const wallMs = Math.floor(processes[0].end_ns / 1e6);
	const from = Math.floor(random() * (wallMs - 1));
	const to = from + 1 + Math.floor(random() * (wallMs - 1 - from));
	const { view, filter } = round % 4 === 2 ? tool : { view: {}, filter: [] };
	return {
		view: { ...view, span: `${from / 1e3}_${to / 1e3}` },
		filter: [...filter, "--from", `${from}ms`, "--to", `${to}ms`],
		span: [from * 1e6, to * 1e6],
	};
}

/** A report that has nothing to show may fail. @param {string} recording @param {(string | number)[]} words @returns {Record<string, any>[]} */
function rowsOf(recording, ...words) {
	try {
		return JSON.parse(
			outputOf("stackpulse-analyze", [...words, "--format", "json", recording]),
		);
	} catch (error) {
		if (/none of the \w+ in|holds no (samples|readings)|no sample/.test(String(error)))
			return [];
		throw error;
	}
}

/** @param {Page} page @param {string} recording @param {Choice} choice */
async function compareUsage(page, recording, { view, filter, span }) {
	const facts = await factsOf(page);
	const [load] = rowsOf(recording, "timeline", "--slices", 1, ...filter);
	const [resident] = rowsOf(recording, "memory", ...filter);
	const length = load.end_ns - load.start_ns;
	const cpu = load.busy_cpus * length;
	// `timeline` charges a process to its last tool. Without a span, the page charges each exec.
	if (span || !view.group) assertShows(facts.CPU, cpu, cpu / 1000 + 1e5);
	if (span) assertShows(facts.CPU.split(", ")[1], load.busy_cpus, 0.002);
	const alone = view.box && !facts.Step && !facts["Below it"];
	const [own] = query(
		recording,
		`SELECT max_rss_bytes FROM processes WHERE id = ${view.box ?? 1}`,
	);
	assertShows(facts.Memory, (alone ? own.max_rss_bytes : resident?.peak_bytes) ?? 0);
	if (!span || view.group) return;

	const [first] = await textsOf(page, "#legend button");
	const [part] = rowsOf(
		recording,
		"timeline",
		"--slices",
		1,
		"--tool",
		first.split(" ")[0],
		...filter,
	);
	const [{ cpus }] = query(recording, "SELECT cpus FROM run");
	if (load.busy_cpus > 0 && load.busy_cpus < cpus)
		assertShows(first.split(" ")[1], (100 * part.busy_cpus) / load.busy_cpus, 0.1);
}

/** @param {Page} page @param {string} recording @param {Choice} choice */
async function compareSamples(page, recording, { filter }) {
	const phases = rowsOf(recording, "phases", ...filter);
	const lists = await page.$$eval("#phases ul", (all) =>
		all.map((list) => [...list.children].map((item) => (item.textContent ?? "").split(" "))),
	);
	assert.equal(lists.length > 0, phases.length > 0);
	for (const [[tool], ...shown] of lists)
		for (const [phase, share] of shown)
			assertShows(
				share,
				phases.find((row) => row.tool === tool && row.phase === phase)?.percent,
				0.01,
			);

	const functions = rowsOf(recording, "profile", ...filter);
	const [self, total] = await textsOf(page, "#hottest .hot .share");
	if (!self) return assert(functions.every((row) => row.function === "[unknown]"));
	const name = await page.getAttribute("#hottest .hot", "title");
	const named = functions.filter((row) => row.function === name);
	assertShows(self, named[0].self_percent, 0.01);
	if (named.length === 1) assertShows(total, named[0].total_percent, 0.01);
}

/** @param {Page} page @param {string} recording @param {Choice} choice */
async function compareCode(page, recording, { filter }) {
	const [dearest] = rowsOf(recording, "code", "--by", "header", ...filter);
	const listed = (await textOf(page, "#hottest")).startsWith("selftotalHeaders");
	assert.equal(listed, dearest?.total_ns > 0);
	if (listed)
		assertShows((await textsOf(page, "#hottest .hot .share"))[1], dearest.total_ns, 1e3);
}

/** The page must hold every process of the recording. @param {Page} page @param {string} recording @param {number} rounds */
export async function compareFigures(page, recording, rounds, seed = 20) {
	const processes = query(recording, "SELECT * FROM processes ORDER BY id");
	const random = randomNumbers(seed);
	for (let round = 0; round < rounds; round++) {
		const choice = choose(processes, random, round);
		try {
			await visit(page, { ...choice.view, stacks: "native" });
			await compareUsage(page, recording, choice);
			await compareSamples(page, recording, choice);
			await visit(page, { ...choice.view, stacks: "code" });
			await compareCode(page, recording, choice);
		} catch (error) {
			throw new Error(`with ${choice.filter.join(" ")}: ${error}`, { cause: error });
		}
	}
}
