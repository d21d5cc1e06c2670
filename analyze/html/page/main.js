// Puts the page together, and binds the buttons and keys that work everywhere.

import { bindAddress } from "./address.js";
import { fillAnswers } from "./answers.js";
import { fillCauses } from "./causes.js";
import { Colours } from "./colours.js";
import { bindKeys, byId } from "./dom.js";
import { Graphs } from "./graphs.js";
import { fillHeader } from "./header.js";
import { Inspector } from "./inspector.js";
import { Lanes } from "./lanes.js";
import { decodeRecording } from "./recording.js";
import { fillReports } from "./reports.js";
import { bindSearch } from "./search.js";
import { Selection } from "./selection.js";
import { Timeline } from "./timeline.js";
import { Usage } from "./usage.js";
import { NO_BOX, NOTHING, View } from "./view.js";
import { spanShowing, Viewport } from "./viewport.js";

/** @import { Recording } from "./recording.js" */
/** @import { State } from "./view.js" */

export class Page {
	/** Each part watches the view after those that it depends on. @param {Recording} recording */
	constructor(recording) {
		this.recording = recording;
		this.view = new View();
		this.colours = new Colours(recording);
		this.usage = new Usage(recording);
		this.lanes = new Lanes(recording.boxes, this.view.state);
		this.selection = new Selection(recording, this.view);
		this.viewport = new Viewport(recording, this.view, byId("lanes"));
		fillHeader(this);
		fillAnswers(this);
		fillCauses(this);
		fillReports(this);
		bindSearch(this);
		this.graphs = new Graphs(this);
		this.timeline = new Timeline(this);
		this.inspector = new Inspector(this);
		this.bindCommands();
		bindAddress(this.view, recording);
	}

	/** 0 if the process has no box of its own. @param {number | null} processId */
	boxOf(processId) {
		return processId ? Math.max(this.recording.boxes.id.indexOf(processId), 0) : 0;
	}

	/**
	 * The changes that select a box. Its step opens, and a group that it is not of is dropped.
	 * @param {number} box @returns {Partial<State>}
	 */
	selecting(box, alone = false) {
		const step = this.recording.boxes.stepOf[box];
		const inside = step && (step !== box || alone);
		return {
			...(this.selection.isMember(box) ? {} : NOTHING),
			...(inside ? { opened: step } : {}),
			box,
			alone: alone && this.lanes.links.first[box] > 0,
			reveal: true,
		};
	}

	/** Selects a box, and brings it into sight. @param {number} box */
	goTo(box, gesture = "", alone = false) {
		this.view.select(this.selecting(box, alone), gesture);
	}

	/** Follows a link from elsewhere on the page into the timeline. @param {Partial<State>} changes */
	show(changes) {
		const { view, viewport, timeline } = this;
		const gesture = `link ${performance.now()}`;
		view.select({ ...NOTHING, zoom: null, ...changes }, gesture);
		const span = view.state.group && timeline.selectedSpan();
		if (span)
			view.change({ zoom: viewport.asZoom(spanShowing(viewport.whole, span)) }, gesture);
		byId("timeline").scrollIntoView();
		byId("lanes").focus({ preventScroll: true });
	}

	bindCommands() {
		const { recording, view, viewport, timeline } = this;
		const help = /** @type {HTMLDialogElement} */ (byId("help"));
		const selectInSight = () =>
			view.select({
				...NO_BOX,
				...viewport.pinned,
				span: { from: viewport.from, to: viewport.to },
			});
		/** @param {"critical" | "compact" | "openAll"} field @param {string} id of its button */
		const toggle = (field, id) => {
			view.watch([field], () => (byId(id).ariaPressed = String(view.state[field])));
			return () => view.change({ [field]: !view.state[field] });
		};

		/** @type {[keys: string[], button: string | null, action: () => void][]} */
		const commands = [
			[["w", "+", "="], "zoom-in", () => timeline.zoom(1.5)],
			[["s", "-"], "zoom-out", () => timeline.zoom(1 / 1.5)],
			[["a"], null, () => viewport.pan(-viewport.width / 8)],
			[["d"], null, () => viewport.pan(viewport.width / 8)],
			[["0"], "zoom-all", () => viewport.fit(viewport.whole)],
			[["f"], "zoom-selection", () => timeline.fitSelection()],
			[["r"], null, selectInSight],
			[["c"], "critical-only", toggle("critical", "critical-only")],
			[["v"], "compact", toggle("compact", "compact")],
			[["o"], "open-all", toggle("openAll", "open-all")],
			[["Escape"], null, () => view.goOut(recording.boxes.stepOf)],
			[[], "clear", () => view.select(NOTHING)],
			[["/"], null, () => byId("search").focus()],
			[["t"], "theme", () => this.colours.switchTheme()],
			[["?"], "show-help", () => help.showModal()],
		];
		for (const [keys, id, action] of commands) {
			bindKeys(document.body, Object.fromEntries(keys.map((key) => [key, action])));
			if (id) byId(id).addEventListener("click", action);
		}
		byId("open-all").hidden = !recording.boxes.step.some(Boolean);
		help.addEventListener("click", () => help.close());
		bindKeys(help, { "?": () => help.close(), q: () => help.close() });
		bindKeys(byId("flame-search"), {
			Escape: () => {
				view.change({ find: "" });
				byId("flame").focus();
			},
		});
	}
}

try {
	const data = byId("recording");
	const recording = await decodeRecording(data.textContent ?? "");
	data.remove();
	byId("page").hidden = false;
	new Page(recording);
	byId("loading").remove();
} catch (error) {
	byId("page").hidden = true;
	byId("loading").textContent =
		`This report cannot be shown (${error}). It needs the whole file, and a browser from 2023 or later.`;
	throw error;
}
