// The two trees that the flame graph can show: what is called, and the callers of one function.

import { childrenOf } from "./recording.js";

/** @import { Profile } from "./profile.js" */

/** @typedef {{call: number, weight: number}} Share */

export class Frame {
	/**
	 * @param {Frame | null} parent
	 * @param {Share[]} shares the calls that it stands for, which have one name
	 * @param {(shares: Share[]) => Share[][]} split gives those of its children
	 */
	constructor(parent, shares, split) {
		this.parent = parent;
		this.shares = shares;
		this.split = split;
		this.call = shares[0]?.call ?? 0;
		this.weight = shares.reduce((sum, share) => sum + share.weight, 0);
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {Frame[] | null} */
		this.grown = null;
	}

	/** Heaviest first. @returns {Frame[]} */
	get children() {
		return (this.grown ??= this.split(this.shares)
			.map((shares) => new Frame(this, shares, this.split))
			.sort((a, b) => b.weight - a.weight));
	}

	/** From the root down to this frame. */
	lineage() {
		/** @type {Frame[]} */
		const frames = [this];
		for (let frame = this.parent; frame; frame = frame.parent) frames.push(frame);
		return frames.reverse();
	}

	/** Its name in the view. */
	get path() {
		return this.lineage()
			.slice(1)
			.map((frame) => frame.parent?.children.indexOf(frame))
			.join(".");
	}

	/** Follows a path for as long as it leads anywhere. @param {string} path */
	descend(path) {
		/** @type {Frame} */
		let frame = this;
		for (const rank of path.match(/\d+/g) ?? []) {
			if (!frame.children[Number(rank)]) break;
			frame = frame.children[Number(rank)];
		}
		return frame;
	}
}

/** @param {Profile} profile */
export function calleeTree({ stacks, byCall }) {
	return new Frame(null, [{ call: 0, weight: byCall[0] }], ([{ call }]) =>
		childrenOf(stacks.links, call)
			.filter((callee) => byCall[callee])
			.map((callee) => [{ call: callee, weight: byCall[callee] }]),
	);
}

/** A sample belongs to the innermost call of the function. @param {Profile} profile @param {number} wanted */
function innermostCalls({ stacks, byCall }, wanted) {
	const { parent, name } = stacks.calls;
	/** By call: the share of the nearest call of the function at or above it. @type {(Share | null)[]} */
	const nearest = [null];
	const shares = [];
	for (let call = 1; call < parent.length; call++) {
		const outer = (nearest[call] = nearest[parent[call]]);
		if (!parent[call] || name[call] !== wanted) continue;
		if (outer) outer.weight -= byCall[call];
		shares.push((nearest[call] = { call, weight: byCall[call] }));
	}
	return shares.filter((share) => share.weight);
}

/** @param {Profile} profile @param {number} wanted a function */
export function callerTree(profile, wanted) {
	const { parent, name } = profile.stacks.calls;
	return new Frame(null, innermostCalls(profile, wanted), (shares) => {
		/** @type {Map<number, Share[]>} */
		const byCaller = new Map();
		for (const { call, weight } of shares) {
			const caller = parent[call];
			if (!caller) continue;
			// Tools and functions are numbered apart.
			const key = parent[caller] ? name[caller] : -1 - name[caller];
			if (!byCaller.has(key)) byCaller.set(key, []);
			byCaller.get(key)?.push({ call: caller, weight });
		}
		return [...byCaller.values()];
	});
}
