// The inside of what is selected: its facts, hottest functions, phases and flame graph.

import { selectionDetails, selectionHeading } from "./details.js";
import { button, byId, fill, keepingFocus } from "./dom.js";
import { Flame } from "./flame.js";
import { hotLists, phaseBars } from "./hottest.js";
import { profileOf } from "./profile.js";
import { NOTHING, SELECTING } from "./view.js";
import { counted, formatDuration, formatWeight } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Page } from "./main.js" */

/** The user's code is shown first if its readings cover this much of the sampled time. */
const CODE_SHARE = 0.25;

export class Inspector {
	/** @param {Page} page */
	constructor(page) {
		const { view } = page;
		this.page = page;
		this.profiles = this.addUp();
		this.flame = new Flame(page, this.profile);
		/** What the next frame must bring up to date. */
		this.stale = new Set(["selection"]);
		this.update();

		// A drag changes the view more often than the screen can show it.
		/** @param {string} stage */
		const mark = (stage) => () => {
			if (!this.stale.size) requestAnimationFrame(() => keepingFocus(() => this.update()));
			this.stale.add(stage);
		};
		view.watch(["opened", "openAll"], mark("details"));
		view.watch(SELECTING, mark("selection"));
		view.watch(["stacks", "callers"], mark("stacks"));
		view.watch(["frame"], mark("frame"));
		view.watch(["find"], mark("find"));

		const field = /** @type {HTMLInputElement} */ (byId("flame-search"));
		field.addEventListener("input", () => view.change({ find: field.value }, "find"));
		view.watch(["find"], () => (field.value = view.state.find));
		for (const stacks of ["code", "native"])
			byId(`show-${stacks}`).addEventListener("click", () => view.select({ stacks }));
		byId("flame-reset").addEventListener("click", () => view.select({}));
	}

	addUp() {
		const { recording, selection } = this.page;
		return {
			native: profileOf(selection, recording.native),
			code: profileOf(selection, recording.code),
		};
	}

	/** The one that the flame graph shows. */
	get profile() {
		const { native, code } = this.profiles;
		const { stacks } = this.page.view.state;
		if (!code.byCall[0]) return native;
		if (stacks) return stacks === "code" ? code : native;
		if (native.stacks.unit && native.samples) return native;
		return code.byCall[0] >= native.byCall[0] * CODE_SHARE ? code : native;
	}

	/** Why there is no flame graph, and what to do about it. @returns {Content[]} */
	explainNoSamples() {
		const { recording, selection, usage, view } = this.page;
		const { boxes, run, toolNames, native } = recording;
		if (run.noSamples) return [run.noSamples];
		const cpu = formatDuration(usage.cpu(selection.boxes(), selection.span) ?? 0);
		const period = run.frequency_hz && !native.unit && formatDuration(1e9 / run.frequency_hz);
		const facts = `It used ${cpu} of CPU${period ? `, and samples are ${period} apart` : ""}. `;
		const remedy = "record with a higher -F.";
		if (!run.samples)
			return [
				`The recording has samples, but none fell in what${run.filter} selects. `,
				`${facts}Loosen the filter, or ${remedy}`,
			];
		if (!view.state.box)
			return [`No sample fell in this selection. ${facts}Widen it, or ${remedy}`];
		const name = toolNames[boxes.tool[boxes.heaviest[view.state.box]]];
		const showTool = () => view.select({ ...NOTHING, group: "tool", name });
		return [
			`No sample fell here. ${facts}`,
			button("link", showTool, `Show every ${name} together`),
			`, or ${remedy}`,
		];
	}

	showStacks() {
		const { page, profile, profiles, flame } = this;
		const { stacks, samples, byCall } = profile;
		flame.show(profile);
		fill(byId("hottest"), ...hotLists(page, profile));
		fill(byId("phases"), ...phaseBars(page, profiles.native));
		if (stacks.isCode && !page.recording.run.samples)
			fill(byId("phases"), ...this.explainNoSamples());
		fill(byId("flame-empty"), ...(samples ? [] : this.explainNoSamples()));
		const amount = `${formatWeight(stacks, byCall[0])} in ${counted(samples, stacks.isCode ? "reading" : "sample")}`;
		const callers = `Callers of ${flame.nameOf(flame.root)}: ${flame.cost(flame.root)}`;
		fill(byId("flame-status"), !!samples && (flame.inverted ? callers : amount));
		byId("stacks").hidden = !profiles.code.byCall[0];
		byId("show-code").ariaPressed = String(stacks.isCode);
		byId("show-native").ariaPressed = String(!stacks.isCode);
		byId("inspector").classList.toggle("code", stacks.isCode);
	}

	update() {
		const { page, stale } = this;
		const { state } = page.view;
		if (stale.has("selection") || stale.has("details")) {
			fill(byId("subject"), ...selectionHeading(page));
			fill(byId("details"), ...selectionDetails(page));
		}
		if (stale.has("selection")) this.profiles = this.addUp();
		if (stale.has("selection") || stale.has("stacks")) this.showStacks();
		else if (stale.has("frame")) this.flame.zoom();
		if (stale.has("find")) this.flame.find();
		if (stale.has("selection")) byId("details").scrollTop = byId("hottest").scrollTop = 0;
		byId("clear").hidden = !SELECTING.some((field) => state[field]);
		byId("flame-reset").hidden = !state.frame && !state.callers;
		stale.clear();
	}
}
