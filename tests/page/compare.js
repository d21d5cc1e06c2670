// compare.js RECORDING PAGE [ROUNDS [SEED]]: checks a page of your own against the command line.

import { launch, withReport } from "./browser.js";
import { compareFigures } from "./figures.js";

const [recording, path, rounds = "100", seed = "1"] = process.argv.slice(2);
const browser = await launch();
try {
	await withReport(browser, path, (page) =>
		compareFigures(page, recording, Number(rounds), Number(seed)),
	);
	console.log(`the page and the command line agree on ${rounds} selections`);
} finally {
	await browser.close();
}
