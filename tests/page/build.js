// The page of a parallel build that failed: see record_build in tests/cli/html.bats.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, IN_FIREFOX, withReport } from "./browser.js";
import { compareFigures } from "./figures.js";
import {
	addressWith,
	areaOf,
	clickHere,
	dragGraphs,
	factsOf,
	firstOf,
	outputOf,
	pictureOf,
	pixelsOf,
	pointAt,
	query,
	testReadings,
	textOf,
	textsOf,
	visit,
} from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { Process, Readings } from "./reading.js" */

/** @type {Process[]} */
const processes = query("build.db", "SELECT * FROM processes ORDER BY id");
const compiler = firstOf(processes, "cc1plus");
const step = processes.find(({ tool, cmdline }) => tool === "sh" && cmdline.includes("main.cc"));
assert(step);

/** @param {Page} page */
function focusOf(page) {
	return page.evaluate(() => document.activeElement?.id || document.activeElement?.textContent);
}

/** What pasting gives. @param {Page} page */
async function clipboardOf(page) {
	await page.evaluate(() =>
		document.body.appendChild(document.createElement("textarea")).focus(),
	);
	await page.keyboard.press("Control+v");
	await page.waitForFunction(() => document.querySelector("textarea")?.value);
	const text = await page.inputValue("textarea");
	await page.$eval("textarea", (area) => area.remove());
	return text;
}

/** @type {Readings} */
const readings = {
	async "the arrows work at once, focus is kept, and help closes"(page) {
		await page.keyboard.press("ArrowDown");
		assert.equal(await textOf(page, "#subject"), "make");
		await page.press("#details button >> text=leave out", "Enter");
		await drawn(page);
		assert.equal(await focusOf(page), "lanes");
		await page.keyboard.press("Escape");

		const [hottest] = await textsOf(page, "#hottest .hot");
		await page.press("#hottest .hot", "Enter");
		await drawn(page);
		assert.equal(await focusOf(page), hottest);
		for (const key of ["Escape", "?"]) {
			await page.keyboard.press("?");
			assert(await page.isVisible("#help"));
			await page.keyboard.press(key);
			assert(await page.isHidden("#help"));
		}
	},

	async "the page leads with what failed and the dearest targets, and masks a secret"(page) {
		assert.match(
			await textOf(page, "#answers"),
			/What failed.*failed in .*cmp.*Dearest targets.*main\.o/,
		);
		await page.click("#answers .answer >> text=main.o");
		assert.equal(await textOf(page, "#subject"), "Target main.o");
		assert.equal((await factsOf(page)).Count, "4 processes");
		await page.fill("#search", "hunter2");
		assert.equal(await textOf(page, "#found"), "0 found");
	},

	async "the status leads to the failures, the fatal one first, and narrow ones are marked"(
		page,
	) {
		assert((await pixelsOf(page, "#lanes", "bad")) > 0);
		await page.click("#figures >> text=exit 2");
		const failures = await textsOf(page, ".failures .hot");
		assert.deepEqual(
			failures.map((text) => text.split(" at ")[0]),
			["exit 1 cmp", "exit 2 make", "exit 1 false"],
		);
		await page.click(".failures .hot");
		assert.match(await textOf(page, "#details .command"), /^cmp /);
	},

	async "a chain of processes is one box, which has the step's figures and opens"(page) {
		await visit(page, { zoom: `${step.start_ns / 1e9}_${step.end_ns / 1e9}` });
		const { x, width } = await areaOf(page, "#lanes");
		const middle = (compiler.start_ns + compiler.end_ns) / 2;
		const place = x + (width * (middle - step.start_ns)) / (step.end_ns - step.start_ns);
		await pointAt(page, "#lanes", place, "g++ main.cc");
		await clickHere(page);
		assert.equal(await textOf(page, "#subject"), "g++ main.cc");
		assert.match((await factsOf(page)).Step, /^4 processes/);
		await page.click("#details button >> text=open");
		await page.evaluate(() => scrollTo(0, 0));
		await pointAt(page, "#lanes", place, "cc1plus main.cc");
		await clickHere(page);
		assert.equal(await textOf(page, "#details .command"), compiler.cmdline);
		await page.keyboard.press("Escape");
		assert.equal(await textOf(page, "#subject"), "g++ main.cc");
	},

	async "a compile shows the user's code, and the compiler's functions with their callers"(page) {
		await visit(page, { box: step.id });
		if (query("build.db", "SELECT 1 FROM code_samples LIMIT 1").length) {
			assert.match(await textOf(page, "#hottest"), /^selftotalHeaders/);
			await page.click("#show-native");
		}
		const name =
			(await textOf(page, "#hottest")).startsWith("selftotalHottest") &&
			(await page.getAttribute("#hottest .hot", "title"));
		assert(name);
		await page.click("#hottest .hot");
		assert((await textOf(page, "#flame-status")).startsWith(`Callers of ${name}: total`));
		await pointAt(page, "#flame", (await areaOf(page, "#flame")).x + 5, name);
		await page.keyboard.press("Escape");
		await page.fill("#flame-search", name);
		assert.match(await textOf(page, "#flame-found"), /self [\d.]+%, total [\d.]+%/);
		await page.$eval("#flame", (flame) => flame.scrollTo(0, 0));
		assert((await pixelsOf(page, "#flame", "accent")) > 0);
	},

	async "the button copies what rerun prints"(page) {
		await visit(page, { box: step.id });
		assert.equal((await factsOf(page)).Directory, step.cwd);
		await page.click("#details .copy");
		const script = outputOf("stackpulse-analyze", [
			"rerun",
			"--redact",
			"--pid",
			step.pid,
			"build.db",
		]);
		assert.equal(await clipboardOf(page), script);
	},

	async "selecting the text of a finding selects no process"(page) {
		await page.$eval("#advice", (advice) => advice.scrollIntoView());
		const area = await page.locator("#advice td .faint").first().boundingBox();
		assert(area);
		await page.mouse.move(area.x + 2, area.y + 8);
		await page.mouse.down();
		await page.mouse.move(area.x + 90, area.y + 8, { steps: 3 });
		await page.mouse.up();
		assert(await page.evaluate(() => String(getSelection())));
		assert.equal(await textOf(page, "#subject"), "The whole run");
	},

	async "the search goes to the dearest first, combines with a span, and gives the zoom back"(
		page,
	) {
		const whole = await pictureOf(page, "#graphs");
		await page.fill("#search", "main.");
		await page.keyboard.press("Enter");
		assert.equal(await textOf(page, "#subject"), "g++ main.cc");
		await page.fill("#search", "true job");
		assert.equal(await textOf(page, "#found"), "1 found");
		await page.keyboard.press("Enter");
		assert.notEqual(await pictureOf(page, "#graphs"), whole);
		await page.keyboard.press("Escape");
		assert.equal(await pictureOf(page, "#graphs"), whole);
		assert.equal(await textOf(page, "#found"), "");

		await page.fill("#search", "true job");
		await dragGraphs(page, 0.4, 0.5);
		const [from, to] = String((await addressWith(page, "span")).get("span")).split("_");
		const [{ alive }] = query(
			"build.db",
			`SELECT count(*) AS alive FROM processes
				WHERE tool = 'true' AND start_ns <= ${to} * 1e9 AND end_ns >= ${from} * 1e9`,
		);
		assert.equal(await textOf(page, "#found"), `${alive} found`);
		await page.click("#clear");
		assert.equal(await page.inputValue("#search"), "");
	},

	async "a selection is brought into sight in a wide build, and stays there"(page) {
		/** The outline is as dark as the text. */
		const assertOutlined = async () => assert((await pixelsOf(page, "#lanes", "text")) > 100);
		await page.fill("#search", "waiter40");
		await page.keyboard.press("Enter");
		await assertOutlined();
		await page.focus("#lanes");
		for (let press = 0; press < 8; press++) await page.keyboard.press("w");
		await assertOutlined();
		assert.match(await textOf(page, "#details"), /waiter40/);
	},

	async "a double click zooms to a span, which stays selected"(page, context) {
		if (IN_FIREFOX) return context.skip("the driver cannot click twice in Firefox");
		await dragGraphs(page, 0.2, 0.4);
		const { Span } = await factsOf(page);
		const { x, y, width } = await areaOf(page, "#graphs");
		await page.mouse.dblclick(x + 0.3 * width, y + 40);
		await addressWith(page, "zoom");
		assert.equal((await factsOf(page)).Span, Span);
	},

	async "a view survives a reload, and Back and Esc go out one level"(page) {
		await page.click("#legend button >> text=cc1plus");
		await addressWith(page, "group");
		await page.keyboard.press("w");
		await addressWith(page, "zoom");
		const zoomed = await pictureOf(page, "#graphs");
		await page.reload();
		await page.waitForFunction(() => !document.getElementById("loading"));
		assert.equal(await textOf(page, "#subject"), "Every cc1plus");
		assert.equal(await pictureOf(page, "#graphs"), zoomed);

		await page.evaluate(
			() =>
				new Promise(
					(done) => (addEventListener("hashchange", () => done(0)), history.back()),
				),
		);
		assert.notEqual(await pictureOf(page, "#graphs"), zoomed);
		assert.equal(await textOf(page, "#subject"), "Every cc1plus");
		await page.keyboard.press("Escape");
		assert.equal(await textOf(page, "#subject"), "The whole run");
	},

	async "an address that makes no sense shows the whole run"(page) {
		await visit(page, {
			box: 1e9,
			opened: -1,
			span: "2_1",
			zoom: "x_1e999",
			frame: "9.9.z",
			callers: 1e9,
			group: "__proto__",
		});
		assert.equal(await textOf(page, "#subject"), "The whole run");
	},

	"its figures are those of the command line": (page) => compareFigures(page, "build.db", 8),

	async "tables keep their names, and nothing is wider than the window"(page) {
		for (const width of [1024, 390]) {
			await page.setViewportSize({ width, height: 800 });
			await drawn(page);
			const widths = await page.$$eval("td.wide, td.prose", (cells) =>
				cells.map((cell) => cell.clientWidth),
			);
			assert(Math.min(...widths) >= 120, `${Math.min(...widths)} at ${width}`);
			assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
		}
	},
};

/** Playwright has no fingers of its own, so this speaks Chromium's protocol. @param {Page} page */
async function useFingers(page) {
	const session = await page.context().newCDPSession(page);
	await page.$eval("#timeline", (timeline) => timeline.scrollIntoView());
	const { y } = await areaOf(page, "#lanes");
	/**
	 * A busy machine may take a stroke for a long press, so it is repeated until it has its effect.
	 * @param {(part: number) => {x: number, y: number}[]} placesAt @param {() => unknown} hasEffect
	 */
	const stroke = async (placesAt, hasEffect) => {
		for (let tries = 0; !(await page.evaluate(hasEffect)); tries++) {
			assert(tries < 10, `no effect: ${hasEffect}`);
			for (let part = 0; part <= 8; part++) {
				const type = part ? "touchMove" : "touchStart";
				await session.send("Input.dispatchTouchEvent", {
					type,
					touchPoints: placesAt(part),
				});
			}
			await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
			await drawn(page);
		}
	};
	await stroke(
		(part) => [-1, 1].map((side) => ({ x: 190 + side * (30 + 12 * part), y: y + 60 })),
		() => location.hash.includes("zoom="),
	);
	await stroke(
		(part) => [{ x: 190, y: y + 180 - 18 * part }],
		() => document.getElementById("lanes")?.scrollTop,
	);
}

/** @param {Browser} browser */
export async function testBuild(browser) {
	await testReadings(browser, "build.html", readings);
	const skip = IN_FIREFOX && "only Chromium can be touched";
	await test("on a phone, a pinch zooms and a swipe scrolls", { skip }, () =>
		withReport(browser, "build.html", useFingers, {
			viewport: { width: 390, height: 800 },
			hasTouch: true,
			isMobile: true,
		}),
	);
}
