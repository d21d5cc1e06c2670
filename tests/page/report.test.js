// Uses the HTML report as a reader would. tests/cli/html.bats runs this among the files it reads.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IN_FIREFOX, launch, withReport } from "./browser.js";
import { testBuild } from "./build.js";
import {
	areaOf,
	assertBetween,
	clickHere,
	dragGraphs,
	factsOf,
	firstOf,
	outputOf,
	pictureOf,
	pointAt,
	query,
	testReadings,
	textOf,
	visit,
} from "./reading.js";

/** @import { Page } from "playwright-core" */
/** @import { Process, Readings } from "./reading.js" */

/** @type {Process[]} */
const processes = query("run.db", "SELECT * FROM processes ORDER BY id");
const browser = await launch();

/** @param {string} tool */
function processOf(tool) {
	return firstOf(processes, tool);
}

/** While the whole run is in sight. @param {Page} page @param {string} tool @param {string} title */
async function clickBox(page, tool, title) {
	const { start_ns, end_ns } = processOf(tool);
	const { x, width } = await areaOf(page, "#lanes");
	const tip = await pointAt(
		page,
		"#lanes",
		x + (width * (start_ns + end_ns)) / 2 / processes[0].end_ns,
		title,
	);
	await clickHere(page);
	return tip;
}

/** The share of the flame graph under functions with this text. @param {Page} page @param {string} name */
async function shareUnder(page, name) {
	await page.fill("#flame-search", name);
	return parseFloat((await textOf(page, "#flame-found")).split("total ")[1]);
}

/** Makes a page of run.db, and returns its name. @param {string} name @param {(string | number)[]} options */
function pageWith(name, ...options) {
	outputOf("stackpulse-analyze", ["html", "-o", name, ...options]);
	return name;
}

/** @type {Readings} */
const readings = {
	async "a click on a cc1 box shows its command line, phases and flame graph"(page) {
		await visit(page, { openAll: "true", stacks: "native" });
		assert.match(await clickBox(page, "cc1", "cc1 日本語.c"), /On the critical path/);
		assert.equal(await textOf(page, "#details .command"), processOf("cc1").cmdline);
		assert.match(
			await textOf(page, "#details"),
			new RegExp(`pid ${processOf("cc1").pid}, exit 0`),
		);
		assert.match(await textOf(page, "#phases"), /optimize \d/);
		assert.equal(await shareUnder(page, "heavy"), 0);
		await page.fill("#flame-search", "");
		await page.$eval("#flame", (flame) => flame.scrollTo(0, 0));
		const tip = await pointAt(
			page,
			"#flame",
			(await areaOf(page, "#flame")).x + 20,
			"toplev::main",
		);
		assertBetween(Number(tip.match(/([\d.]+)%/)?.[1]), 60, 100);
	},

	async "the flame graph divides a process as it divided its time, and zooms"(page) {
		await clickBox(page, "split", "split");
		const { x, width } = await areaOf(page, "#flame");
		await pointAt(page, "#flame", x + 0.6 * width, "heavy");
		await pointAt(page, "#flame", x + 0.87 * width, "light");
		await page.mouse.down();
		await page.mouse.up();
		await pointAt(page, "#flame", x + 5, "light");
		assertBetween(await shareUnder(page, "heavy"), 65, 85);
	},

	async "a span of time shows only what ran in it"(page) {
		/** @type {{time_ns: number}[]} */
		const samples = query(
			"run.db",
			"SELECT time_ns FROM samples WHERE tool = 'split' ORDER BY 1",
		);
		const [from, to] = [0.1, 0.6].map(
			(part) => samples[Math.floor(part * samples.length)].time_ns,
		);
		await dragGraphs(page, from / processes[0].end_ns, to / processes[0].end_ns);
		assert.match(await textOf(page, "#details"), /Span.*Alive2 processes/);
		assert((await shareUnder(page, "heavy")) > 90);
		assert.equal(await shareUnder(page, "toplev"), 0);
	},

	async "markup in a command line or a tool's name stays text"(page) {
		await page.fill("#search", "odd ONERROR");
		assert.equal(await textOf(page, "#found"), "2 found");
		await page.keyboard.press("Enter");
		if ((await textOf(page, "#subject")) === "sh") await page.keyboard.press("Shift+Enter");
		assert.equal(await textOf(page, "#details .command"), processOf("odd").cmdline);
		assert((await textOf(page, "#details .command")).includes(String(process.env.MARKUP)));
		assert.equal(await textOf(page, "#subject"), processOf("odd").tool);
		assert.equal(await page.locator("img, #subject b, #tools b").count(), 0);
		assert.equal(await page.evaluate("window.ran"), undefined);
	},

	async "tables sort, and link into the timeline"(page) {
		const names = () => page.locator("#tools tbody .wide").allTextContents();
		await page.click("#tools th:first-child button");
		const sorted = [...new Set(processes.map(({ tool }) => tool))].sort();
		assert.deepEqual(await names(), sorted);
		await page.click("#tools th:first-child button");
		assert.deepEqual(await names(), sorted.reverse());

		await page.click("#tools td >> text='split'");
		assert.equal(await textOf(page, "#subject"), "Every split");
		assertBetween(await shareUnder(page, "light"), 15, 35);
		await page.click("#sources td >> text=日本語.c");
		assert.match(await textOf(page, "#details"), /Count3 processes/);
		await page.click("#summary td >> text='Failed'");
		assert.match(await textOf(page, "#details"), /Count1 process/);
		await page.click("#critical td >> text=split");
		assert.equal(await textOf(page, "#details .command"), "split 1000");
	},

	async "the keyboard selects, zooms and switches the theme"(page) {
		const whole = await pictureOf(page, "#graphs");
		await page.focus("#lanes");
		for (const key of ["Down", "Down", "Left", "Right", "Down"])
			await page.keyboard.press(`Arrow${key}`);
		assert.equal(await textOf(page, "#subject"), "cc1 日本語.c");
		await page.focus("#flame");
		await page.keyboard.press("ArrowDown");
		assert.match(await textOf(page, "#flame-status"), /^cc1: /);

		for (const key of ["Escape", "Escape", "0", "w"]) await page.keyboard.press(key);
		assert.notEqual(await pictureOf(page, "#graphs"), whole);
		await page.keyboard.press("0");
		assert.equal(await pictureOf(page, "#graphs"), whole);
		await page.keyboard.press("t");
		assert.equal(await page.getAttribute("html", "data-theme"), "dark");
		assert.notEqual(await pictureOf(page, "#graphs"), whole);
	},
};

await testReadings(browser, pageWith("page.html"), readings);
await testBuild(browser);

await test("a page of a span names it, and has that span's figures", () => {
	const { start_ns, end_ns } = processOf("split");
	const [from, to] = [0.4, 0.6].map(
		(part) => Math.round((start_ns + part * (end_ns - start_ns)) / 1e6) / 1e3,
	);
	const filter = ["--from", `${from}s`, "--to", `${to}s`];
	const busy = outputOf("stackpulse-analyze", ["timeline", ...filter]).split(" over")[0];
	return withReport(browser, pageWith("span.html", ...filter), async (page) => {
		assert((await page.title()).includes(filter.join(" ")));
		assert.equal(await textOf(page, "#subject"), `Filtered by ${filter.join(" ")}`);
		for (const text of [(await factsOf(page)).CPU, await textOf(page, "#summary")])
			assertBetween(
				Number(text.match(/([\d.]+) of [\d.]+ CPU/)?.[1]) - parseFloat(busy),
				-0.11,
				0.11,
			);
	});
});

await test("with a baseline, the page leads with what changed", () =>
	withReport(browser, pageWith("changed.html", "--baseline", "lighter.db"), async (page) => {
		assert.match(await textOf(page, "#answers"), /^What changed.*slower: CPU time/);
		await page.click("#changes td >> text=split");
		assert.match(await textOf(page, "#subject"), /split$/);
	}));

await test("a filter that leaves no sample is told from a recording with none", () =>
	withReport(browser, pageWith("short.html", "--pid", 1, "short.db"), async (page) =>
		assert.match(
			await textOf(page, "#flame-empty"),
			/has samples, but none fell in what --pid \d+ selects.*higher -F/,
		),
	));

await test("folded processes have a box, and the page follows a dark system", () =>
	withReport(
		browser,
		pageWith("folded.html", "--max-processes", 2),
		async (page) => {
			assert.match(await textOf(page, "#notes"), /folded together/);
			const dark = await page.evaluate(
				() => matchMedia("(prefers-color-scheme: dark)").matches,
			);
			assert(dark || IN_FIREFOX);
			assert.equal(await page.getAttribute("html", "data-theme"), dark ? "dark" : "light");
			await page.focus("#lanes");
			for (const key of ["Down", "Down"]) await page.keyboard.press(`Arrow${key}`);
			assert.match(await textOf(page, "#subject"), /^6 short processes$/);
		},
		{ colorScheme: "dark" },
	));

await test("a chain of 10,000 processes with no samples", () =>
	withReport(browser, pageWith("chain.html", "chain.db"), async (page) => {
		await page.press("#lanes", "ArrowDown");
		assert.match(await textOf(page, "#details"), /9,999 processes/);
		assert.match(
			await textOf(page, "#flame-empty"),
			/holds no samples: .*sampling off.*record again/,
		);
		const labelled = await pictureOf(page, "#lanes");
		await page.click("#compact");
		assert.notEqual(await pictureOf(page, "#lanes"), labelled);
	}));

await browser.close();
