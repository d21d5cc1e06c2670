// Making elements. Strings only ever become text nodes, so nothing in a recording can be markup.

/** @typedef {Node | string | null | false} Content */

const COPIED_MS = 1500;

/** @param {string} id */
export function byId(id) {
	const found = document.getElementById(id);
	if (!found) throw new Error(`the page has no #${id}`);
	return found;
}

/** @param {Element} parent @param {Content[]} contents */
export function fill(parent, ...contents) {
	parent.replaceChildren(...contents.filter((content) => content !== null && content !== false));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {Content[]} contents
 */
export function element(tag, className, ...contents) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	fill(made, ...contents);
	return made;
}

/** @param {string} className @param {() => void} action @param {Content[]} contents */
export function button(className, action, ...contents) {
	const made = element("button", className, ...contents);
	made.addEventListener("click", action);
	return made;
}

/** The clipboard's own interface is only for https and files. @param {string} text */
function copyText(text) {
	/** @param {ClipboardEvent} event */
	const supply = (event) => {
		event.clipboardData?.setData("text/plain", text);
		event.preventDefault();
	};
	document.addEventListener("copy", supply);
	const copied = document.execCommand("copy");
	document.removeEventListener("copy", supply);
	return copied;
}

/** @param {string} text @param {string} label */
export function copyButton(text, label) {
	const copy = () => {
		made.textContent = copyText(text) ? "Copied" : "The browser refused to copy";
		setTimeout(() => (made.textContent = label), COPIED_MS);
	};
	const made = button("link copy", copy, label);
	return made;
}

/** If the work removes or hides what has the focus, its like gets it, or else the lanes. @param {() => void} work */
export function keepingFocus(work) {
	const focused = document.activeElement;
	const panel = focused?.parentElement?.closest("[id]");
	work();
	if (!(focused instanceof HTMLElement) || (focused.isConnected && !focused.closest("[hidden]")))
		return;
	const buttons = focused.isConnected ? [] : [...(panel?.querySelectorAll("button") ?? [])];
	const like = buttons.find((other) => other.textContent === focused.textContent);
	(like ?? byId("lanes")).focus({ preventScroll: true });
}

/** @param {string} colour */
export function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = colour;
	return made;
}

/** Draws a bar behind the element. @template {HTMLElement} T @param {T} host @param {number} share */
export function withBar(host, share) {
	host.classList.add("bar");
	host.style.setProperty("--share", `${100 * (share || 0)}%`);
	return host;
}

/** @param {MouseEvent} event @param {string} title @param {(string | false)[]} lines */
export function showTip(event, title, ...lines) {
	const tip = byId("tip");
	fill(tip, element("b", "", title), ...lines.map((line) => !!line && element("div", "", line)));
	tip.hidden = false;
	const below = event.clientY + 18;
	const top =
		below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8;
	const left = Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24);
	tip.style.transform = `translate(${Math.max(left, 0)}px, ${top}px)`;
}

export function hideTip() {
	byId("tip").hidden = true;
}

/**
 * Runs the action named by a key, unless the key is part of a shortcut of the browser's or is being
 * typed into a field.
 * @param {HTMLElement} target @param {Record<string, () => void>} actions
 */
export function bindKeys(target, actions) {
	target.addEventListener("keydown", (event) => {
		const typing = event.target instanceof HTMLInputElement && event.target !== target;
		if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
		const covered = (document.querySelector("dialog[open]") ?? target) !== target;
		if (covered || !Object.hasOwn(actions, event.key)) return;
		event.preventDefault();
		event.stopPropagation();
		actions[event.key]();
	});
}
