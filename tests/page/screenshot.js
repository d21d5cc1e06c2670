// screenshot.js PAGE PICTURE WORDS: the manual's picture, with the dearest match of a search selected.

import { drawn, launch, withReport } from "./browser.js";

const [path, picture, words] = process.argv.slice(2);
const browser = await launch();
await withReport(browser, path, async (page) => {
	await page.fill("#search", words);
	await page.keyboard.press("Enter");
	await page.waitForFunction(() => location.hash.includes("box="));
	await page.evaluate(() => (location.hash = location.hash.match(/box=\d+/)?.[0] ?? ""));
	await page.waitForFunction(() => !document.getElementById("found")?.textContent);
	await page.locator("#search").blur();
	await drawn(page);
	await page.screenshot({ path: picture });
});
await browser.close();
