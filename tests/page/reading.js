// What a reader does with a report, and sees in it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { drawn, withReport } from "./browser.js";

/** @import { TestContext } from "node:test" */
/** @import { Browser, Page } from "playwright-core" */

/**
 * A row of the `processes` view.
 * @typedef {{id: number, parent_id: number | null, tool: string, pid: number, cmdline: string,
 * 	cwd: string, start_ns: number, end_ns: number, cpu_ns: number}} Process
 * @typedef {Record<string, (page: Page, context: TestContext) => Promise<void>>} Readings
 */

/** @param {string} program @param {(string | number)[]} words */
export function outputOf(program, words) {
	return execFileSync(program, words.map(String), {
		encoding: "utf8",
		stdio: "pipe",
		maxBuffer: Infinity,
	});
}

/** Asks the stock sqlite3 shell. @param {string} recording @param {string} sql */
export function query(recording, sql) {
	return JSON.parse(outputOf("sqlite3", ["-json", recording, sql]) || "[]");
}

/** @param {Process[]} processes @param {string} tool */
export function firstOf(processes, tool) {
	const found = processes.find((process) => process.tool.startsWith(tool));
	assert(found, tool);
	return found;
}

/** @param {Page} page @param {string} selector */
export async function textOf(page, selector) {
	await drawn(page);
	return (await page.textContent(selector)) ?? "";
}

/** @param {Page} page @param {string} selector */
export async function textsOf(page, selector) {
	await drawn(page);
	return page.locator(selector).allTextContents();
}

/** The facts about the selection, by their labels. @param {Page} page @returns {Promise<Record<string, string>>} */
export async function factsOf(page) {
	await drawn(page);
	return page.$$eval("#details dt", (terms) =>
		Object.fromEntries(
			terms.map((term) => [term.textContent, term.nextSibling?.textContent ?? ""]),
		),
	);
}

/** @param {Page} page @param {string} selector */
export async function areaOf(page, selector) {
	await drawn(page);
	const area = await page.locator(`${selector} canvas`).boundingBox();
	assert(area);
	return area;
}

/** @param {Page} page @param {string} selector */
export async function pictureOf(page, selector) {
	await drawn(page);
	return page.$eval(`${selector} canvas`, (canvas) =>
		/** @type {HTMLCanvasElement} */ (canvas).toDataURL(),
	);
}

/** How many pixels in sight have a colour of the theme. @param {Page} page @param {string} selector @param {string} ink */
export async function pixelsOf(page, selector, ink) {
	await drawn(page);
	return page.$eval(
		`${selector} canvas`,
		(element, name) => {
			const canvas = /** @type {HTMLCanvasElement} */ (element);
			const wanted = getComputedStyle(canvas).getPropertyValue(`--${name}`).slice(1);
			const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
			const bytes = new DataView(image?.data.buffer ?? new ArrayBuffer(0));
			let count = 0;
			for (let at = 0; at < bytes.byteLength; at += 4)
				count += Number(bytes.getUint32(at) === parseInt(`${wanted}ff`, 16));
			return count;
		},
		ink,
	);
}

/**
 * Moves the pointer down a canvas until its tooltip has this title, and returns the tooltip.
 * @param {Page} page @param {string} selector @param {number} x @param {string} title
 */
export async function pointAt(page, selector, x, title) {
	const { y, height } = await areaOf(page, selector);
	for (let down = 8; down < height; down += 14) {
		await page.mouse.move(x, y + down);
		const tip = await page.evaluate(() => {
			const element = document.getElementById("tip");
			return element?.hidden ? "" : (element?.innerText ?? "");
		});
		if (tip.startsWith(`${title}\n`)) return tip;
	}
	assert.fail(`no ${title} in ${selector}`);
}

/** Where the pointer is. @param {Page} page */
export async function clickHere(page) {
	await page.mouse.down();
	await page.mouse.up();
	await drawn(page);
}

/** Drags across the graphs, from one part of their width to another. @param {Page} page @param {number} from @param {number} to */
export async function dragGraphs(page, from, to) {
	const { x, y, width } = await areaOf(page, "#graphs");
	await page.mouse.move(x + from * width, y + 40);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 40, { steps: 2 });
	await page.mouse.up();
}

/** Waits until the address has, or lacks, a field of the view. @param {Page} page @param {string} field */
export async function addressWith(page, field, present = true) {
	await page.waitForFunction(
		([name, wanted]) =>
			new URLSearchParams(location.hash.slice(1)).has(String(name)) === wanted,
		[field, present],
	);
	return new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
}

/** Follows a link to a view. @param {Page} page @param {Record<string, string | number>} fields */
export async function visit(page, fields) {
	const pairs = Object.entries(fields).map(([name, value]) => [name, String(value)]);
	await page.evaluate(
		(hash) =>
			new Promise((done) => {
				addEventListener("hashchange", done, { once: true });
				location.hash = `${hash}&visit=${performance.now()}`;
			}).then(() => scrollTo(0, 0)),
		String(new URLSearchParams(pairs)),
	);
	await drawn(page);
}

/** @param {number} value @param {number} low @param {number} high */
export function assertBetween(value, low, high) {
	assert(value >= low && value <= high, `${value} is not from ${low} to ${high}`);
}

/** Opening a page is the slow part, so tests share one. @param {Browser} browser @param {string} path @param {Readings} readings */
export function testReadings(browser, path, readings) {
	return test(path, (suite) =>
		withReport(browser, path, async (page) => {
			for (const [name, read] of Object.entries(readings)) {
				await suite.test(name, (context) => read(page, context));
				await visit(page, {});
			}
		}),
	);
}
