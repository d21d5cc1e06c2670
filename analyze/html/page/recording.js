// The data that content_json.c writes into the page, and its decoding. Times are in nanoseconds.

/** @typedef {(number | null)[]} Figures null means not known */

/**
 * @typedef {object} Run
 * @property {string | null} command
 * @property {string | null} cwd
 * @property {string | null} started_at
 * @property {string | null} host
 * @property {string | null} kernel
 * @property {string | null} state
 * @property {string | null} capture
 * @property {string | null} sampler
 * @property {string | null} counted_event what weights count, unless they are CPU time
 * @property {string} version
 * @property {number} cpus that the run could use
 * @property {string | null} limits those of its container, in words
 * @property {string} status how the command ended
 * @property {boolean} failed
 * @property {number | null} frequency_hz
 * @property {number} processes
 * @property {number} samples
 * @property {string} coverage
 * @property {string | null} unsampled the CPU time that no sample stands for, in words
 */

/**
 * One column for each property of the boxes. Box 0 stands for the whole run, and a parent comes
 * before its children. Text is an index of `strings`, where 0 is not known.
 * @typedef {object} Boxes
 * @property {number[]} id the process's, or 0 for several folded together
 * @property {number[]} count of the processes in it; 0 for an ancestor that the filters leave out
 * @property {number[]} parent
 * @property {number[]} pid
 * @property {number[]} tool
 * @property {number[]} start
 * @property {number[]} end
 * @property {Figures} cpu
 * @property {Figures} user
 * @property {Figures} queued
 * @property {Figures} held
 * @property {Figures} blocked
 * @property {Figures} rss
 * @property {number[]} failed
 * @property {Figures} threads
 * @property {number[]} partial
 * @property {number[]} status
 * @property {number[]} command
 * @property {number[]} cwd
 * @property {number[]} source
 * @property {number[]} output
 * @property {number[]} subject what it worked on
 * @property {number[]} heaviest the box in its subtree that used the most CPU; worked out here
 */

/**
 * The call tree of all samples. Call 0 is the root, and the `name` of its children is a tool. That
 * of any other is an index of `functions`.
 * @typedef {{parent: number[], name: number[], phase: number[]}} Calls
 */

/** @typedef {{name: string, module: string | null, kernel: boolean}} NamedFunction */
/** @typedef {Record<"time" | "box" | "call" | "phase" | "weight", number[]>} Samples */
/** @typedef {{box: number, name: string, start: number, end: number}} Step */

/**
 * @typedef {object} Load
 * @property {number} from
 * @property {number} to
 * @property {number} slice
 * @property {number[]} busy
 * @property {number[]} queued
 * @property {Figures} rss
 * @property {number | null} peakRss
 * @property {number | null} peakTime
 */

/**
 * @typedef {{cpu_ns: number | null, wall_ns: number | null, max_rss_bytes: number | null}} Cost
 * @typedef {Cost & {tool: number, processes: number}} ToolRow
 * @typedef {Cost & {source: string, phase: string | null, phase_percent: number | null}} SourceRow
 */

/**
 * @typedef {object} AdviceRow
 * @property {string} kind
 * @property {number | null} gain_ns
 * @property {string} message
 * @property {string | null} evidence
 * @property {string | null} next_step
 * @property {number | null} process_id
 */

/**
 * @typedef {object} Recording
 * @property {Run} run
 * @property {string[]} notes
 * @property {string[]} strings
 * @property {string[]} toolNames
 * @property {(string | null)[]} phaseNames
 * @property {NamedFunction[]} functions
 * @property {Boxes} boxes
 * @property {Calls} calls
 * @property {Samples} samples in time order
 * @property {Load} load
 * @property {Step[]} critical in time order
 * @property {ToolRow[]} tools most CPU first
 * @property {SourceRow[]} sources
 * @property {AdviceRow[]} advice
 */

/** @param {number[]} differences */
function accumulate(differences) {
	for (let i = 1; i < differences.length; i++) differences[i] += differences[i - 1];
}

/** @param {number[]} distances how far before each item its parent is */
function resolveParents(distances) {
	for (let i = 0; i < distances.length; i++) distances[i] = i - distances[i];
}

/** @param {Figures} column @param {number} unit */
function scale(column, unit) {
	for (let i = 0; i < column.length; i++) {
		const value = column[i];
		if (value !== null) column[i] = value * unit;
	}
}

/** A wrapper such as `sh -c` works on what its only child does. @param {Boxes} boxes */
function summarizeSubtrees(boxes) {
	const { first, next } = linkChildren(boxes.parent);
	const { parent, cpu, subject } = boxes;
	const heaviest = (boxes.heaviest = [...parent.keys()]);
	for (let box = parent.length - 1; box > 0; box--) {
		const above = parent[box];
		if (first[above] === box && !next[box]) subject[above] ||= subject[box];
		if ((cpu[heaviest[box]] ?? 0) > (cpu[heaviest[above]] ?? 0))
			heaviest[above] = heaviest[box];
	}
}

/** @param {string} base64 gzipped JSON @returns {Promise<Recording>} */
export async function decodeRecording(base64) {
	const binary = atob(base64);
	const bytes = new Uint8Array(binary.length);
	for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
	const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));

	/** @type {Recording} */
	const recording = await new Response(stream).json();
	const { boxes, calls, samples } = recording;
	[boxes.id, boxes.pid, boxes.command, boxes.start, samples.time].forEach(accumulate);
	[boxes.parent, calls.parent].forEach(resolveParents);
	boxes.end = boxes.end.map((wall, box) => boxes.start[box] + wall);
	const { start, end, cpu, user, queued, held, blocked } = boxes;
	for (const times of [start, end, cpu, user, queued, held, blocked, samples.time])
		scale(times, 1000);
	scale(boxes.rss, 1024);
	summarizeSubtrees(boxes);
	return recording;
}

/** @typedef {{first: Int32Array, next: Int32Array}} Links 0 ends a list of children */

/** @param {number[]} parents @returns {Links} */
export function linkChildren(parents) {
	const first = new Int32Array(parents.length);
	const next = new Int32Array(parents.length);
	for (let child = parents.length - 1; child > 0; child--) {
		next[child] = first[parents[child]];
		first[parents[child]] = child;
	}
	return { first, next };
}

/** @param {Links} links @param {number} parent */
export function childrenOf(links, parent) {
	const children = [];
	for (let child = links.first[parent]; child; child = links.next[child]) children.push(child);
	return children;
}

/**
 * The first index below `count` that passes a test which every later one passes too, or `count`.
 * @param {number} count @param {(index: number) => boolean} passes
 */
export function firstIndex(count, passes) {
	let from = 0;
	while (from < count) {
		const middle = (from + count) >>> 1;
		if (passes(middle)) count = middle;
		else from = middle + 1;
	}
	return from;
}
