// A table that sorts by any column, and whose rows link into the timeline.

import { button, byId, element, fill, keepingFocus, withBar } from "./dom.js";
import { formatCount } from "./words.js";

/** @import { Content } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null} key what it sorts by
 * @property {(row: Row) => Content[] | string} show
 * @property {"figure" | "bar" | "wide" | "word" | "prose"} look the first two sort from the greatest down
 * @property {boolean} [minor] left out of a narrow table
 */

const FIRST_ROWS = 10;
const MORE_ROWS = 200;

/** @param {string | number | null} a @param {string | number | null} b */
function compareKeys(a, b) {
	if (a === null || b === null) return Number(b === null) - Number(a === null);
	return typeof a === "number" && typeof b === "number"
		? a - b
		: String(a).localeCompare(String(b));
}

/** A drag that selects text ends with a click too. @param {Element} line */
function isSelectingText(line) {
	const selected = getSelection();
	return Boolean(selected?.toString()) && line.contains(selected?.anchorNode ?? null);
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number | null} key
 * @param {(value: number | null) => string} format @param {"figure" | "bar"} look
 * @returns {Column<Row>}
 */
export function figureColumn(title, key, format, look = "figure") {
	return { title, key, look, show: (row) => format(key(row)) };
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => string | null} key @param {Column<Row>["look"]} look
 * @returns {Column<Row>}
 */
export function textColumn(title, key, look) {
	return { title, key, look, show: (row) => [key(row)] };
}

/** @template Row @param {Column<Row>} column */
export function minorColumn(column) {
	return { ...column, minor: true };
}

/**
 * A section with no rows says so, or stays hidden if it has nothing to say.
 * @template Row
 * @param {string} id of the section
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => (() => void) | null} linkOf
 */
export function sortableTable(id, rows, columns, linkOf) {
	const sorted = [...rows];
	const body = element("tbody", "");
	const more = button("link more", () => keepingFocus(() => render((shown += MORE_ROWS))), "");
	const maxima = columns.map(({ key }) =>
		rows.reduce((most, row) => Math.max(most, Number(key(row))), 0),
	);
	const linked = Math.max(
		columns.findIndex(({ look }) => look === "wide"),
		0,
	);
	let shown = FIRST_ROWS;

	/** @param {Row} row */
	function renderRow(row) {
		const follow = linkOf(row);
		const cells = columns.map(({ show, key, look, minor }, index) => {
			const contents = [show(row)].flat();
			// The button is for the keyboard: its click reaches the row.
			const cell = element(
				"td",
				minor ? `${look} minor` : look,
				...(follow && index === linked
					? [element("button", "link", ...contents)]
					: contents),
			);
			return look === "bar" ? withBar(cell, Number(key(row)) / maxima[index]) : cell;
		});
		const line = element("tr", follow ? "linked" : "", ...cells);
		if (follow) line.addEventListener("click", () => isSelectingText(line) || follow());
		return line;
	}

	/** @param {number} count */
	function render(count) {
		fill(body, ...sorted.slice(0, count).map(renderRow));
		more.hidden = count >= rows.length;
		more.textContent = `Show more (${formatCount(rows.length - count)} left)`;
	}

	const headings = columns.map(({ title, key, look, minor }) => {
		const sort = () => {
			const numeric = look === "figure" || look === "bar";
			const falling = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
			for (const other of headings) other.ariaSort = null;
			heading.ariaSort = falling ? "descending" : "ascending";
			sorted.sort((a, b) => compareKeys(key(a), key(b)) * (falling ? -1 : 1));
			render(shown);
		};
		/** @type {HTMLTableCellElement} */
		const heading = element("th", look === "bar" ? "figure" : look, button("", sort, title));
		heading.classList.toggle("minor", !!minor);
		return heading;
	});
	render(shown);
	const table = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
	if (!rows.length) return;
	byId(id).querySelector(".none")?.remove();
	byId(id).append(table, more);
	byId(id).hidden = false;
}
