// Opens a file in a headless browser, and fails on anything that it logs as an error or fetches.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import playwright from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const IN_FIREFOX = process.env.PAGE_BROWSER === "firefox";

/** @param {string} name @param {string} variable that may give its path instead */
function findProgram(name, variable) {
	const places = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name));
	const path = process.env[variable] ?? places.find(existsSync);
	assert(path, `put ${name} on the PATH, or name a browser in ${variable}`);
	return path;
}

/** Chromium, unless PAGE_BROWSER is firefox. A stock Firefox is driven through WebDriver BiDi. */
export function launch() {
	if (IN_FIREFOX)
		return playwright._bidiFirefox.launch({
			executablePath: findProgram("firefox-esr", "FIREFOX"),
		});
	const executablePath = findProgram("chromium", "CHROMIUM");
	return playwright.chromium.launch({
		executablePath,
		args: ["--disable-gpu", "--disable-quic"],
	});
}

/** Waits until what was asked for so far is on the screen. @param {Page} page */
export function drawn(page) {
	return page.evaluate(async () => {
		await new Promise(requestAnimationFrame);
		await new Promise(requestAnimationFrame);
	});
}

/**
 * @param {Browser} browser @param {string} path @param {(page: Page) => Promise<void>} use
 * @param {BrowserContextOptions} options
 */
export async function withReport(browser, path, use, options = {}) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
	const url = pathToFileURL(path).href;
	/** @type {string[]} */
	const complaints = [];
	page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
	page.on("pageerror", (error) => complaints.push(error.stack ?? error.message));
	page.on(
		"request",
		(request) =>
			!request.url().startsWith(url) &&
			!request.url().startsWith("data:") &&
			complaints.push(request.url()),
	);
	try {
		await page.goto(url);
		await page.waitForFunction(() => !document.getElementById("loading"));
		await drawn(page);
		await use(page);
	} finally {
		await page.close();
		assert.deepEqual(complaints, []);
	}
}
