// Adding up the samples of a selection: by call, by function and by phase.

import { firstIndex } from "./recording.js";

/** @import { Stacks } from "./recording.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {object} Profile
 * @property {Stacks} stacks
 * @property {number} samples
 * @property {Float64Array} byCall with all that it called; the root's is the whole weight
 * @property {Map<number, Float64Array>} byPhase for each tool
 */

/** @param {Selection} selection @param {Stacks} stacks @returns {Profile} */
export function profileOf({ recording, span, marks, found, tool }, stacks) {
	const { samples, calls } = stacks;
	/** @type {Profile} */
	const profile = {
		stacks,
		samples: 0,
		byCall: new Float64Array(calls.parent.length),
		byPhase: new Map(),
	};
	const count = samples.time.length;
	const first = span ? firstIndex(count, (i) => samples.time[i] >= span.from) : 0;
	// Times were rounded down, so one that seems to be at the end is after it.
	const end = span ? firstIndex(count, (i) => samples.time[i] >= span.to) : count;
	for (let sample = first; sample < end; sample++) {
		const [box, call] = [samples.box[sample], samples.call[sample]];
		// A process may be several tools in turn, so a sample has a tool of its own.
		if (tool < 0 ? !marks[box] : calls.tool[call] !== tool || !found[box]) continue;
		profile.samples++;
		profile.byCall[call] += samples.weight[sample];
		if (!samples.phase[sample]) continue;
		const phases =
			profile.byPhase.get(calls.tool[call]) ?? new Float64Array(recording.phaseNames.length);
		phases[samples.phase[sample]] += samples.weight[sample];
		profile.byPhase.set(calls.tool[call], phases);
	}
	for (let call = calls.parent.length - 1; call > 0; call--)
		profile.byCall[calls.parent[call]] += profile.byCall[call];
	return profile;
}

/**
 * The nearest call above that is of the same kind, or 0. As in `code`, the self time of a header
 * is what no other header inside it takes.
 * @param {Stacks} stacks @param {number} call
 */
function outerCall({ calls, functions, isCode }, call) {
	const { parent, name } = calls;
	let outer = parent[call];
	while (isCode && parent[outer] && functions[name[outer]].kind !== functions[name[call]].kind)
		outer = parent[outer];
	return parent[outer] ? outer : 0;
}

/** Each function's self and total weight. Recursion counts once. @param {Profile} profile */
export function functionWeights({ stacks, byCall }) {
	const { parent, name, recursive } = stacks.calls;
	const self = new Float64Array(stacks.functions.length);
	const total = new Float64Array(stacks.functions.length);
	for (let call = 1; call < parent.length; call++) {
		if (!byCall[call] || !parent[call]) continue;
		const outer = outerCall(stacks, call);
		self[name[call]] += byCall[call];
		if (outer) self[name[outer]] -= byCall[call];
		if (!recursive[call]) total[name[call]] += byCall[call];
	}
	return { self, total };
}

/**
 * By call: the weight under it that is in one of the wanted functions, or in what they call.
 * @param {Profile} profile @param {boolean[]} wanted by function
 */
export function weightsUnder({ stacks, byCall }, wanted) {
	const { parent, name } = stacks.calls;
	const under = new Float64Array(parent.length);
	for (let call = parent.length - 1; call > 0; call--) {
		if (parent[call] && wanted[name[call]]) under[call] = byCall[call];
		under[parent[call]] += under[call];
	}
	return under;
}
