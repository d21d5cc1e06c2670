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
 * @property {number | null} machineCpus
 * @property {number | null} memory that the run could use
 * @property {string | null} filter the options that chose what the page holds, each after a space
 * @property {boolean} clipped by --from or --to
 * @property {string | null} noSamples why the recording has none, and the remedy
 * @property {number | null} failedCommand the process that `rerun` runs by default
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
 * @property {number[]} failed how many of its processes did
 * @property {Figures} threads
 * @property {number[]} partial
 * @property {number[]} status
 * @property {number[]} command
 * @property {number[]} cwd
 * @property {number[]} source
 * @property {number[]} output
 * @property {number[]} subject what it worked on
 * @property {number[]} step the name of the step that it is the first of several processes in
 * @property {number[]} target its row of `targets`, from 1
 * @property {number[]} rebuild its root cause, a row of `rebuilds` from 1
 * @property {number[]} origin
 * @property {number[]} cache 1 for a hit and 2 for a miss
 * @property {number[]} scriptBefore of `scripts`: see scripts.h
 * @property {number[]} scriptAfter
 * @property {number[]} heaviest the box in its subtree that used the most CPU; worked out here
 * @property {number[]} totalCpu of its subtree; worked out here
 * @property {number[]} stepOf the box with a `step` that it is or is under, or 0; worked out here
 */

/**
 * The call tree of all samples. Call 0 is the root, and the `name` of its children is a tool. That
 * of any other is an index of `functions`.
 * @typedef {object} Calls
 * @property {number[]} parent
 * @property {number[]} name
 * @property {number[]} phase
 * @property {Int32Array} tool worked out here
 * @property {Uint8Array} recursive 1 if a call above has the same function; worked out here
 */

/**
 * @typedef {object} Stacks
 * @property {NamedFunction[]} functions
 * @property {Calls} calls
 * @property {Samples} samples in time order
 * @property {Links} links of the calls; worked out here, like the next two
 * @property {boolean} isCode readings of the user's code, and not samples of a program's
 * @property {string | null} unit of the weights, unless they are CPU time
 */

/** @typedef {{name: string, file: string | null, kind: string | null}} NamedFunction */
/** @typedef {Record<"box" | "start" | "end" | "amount", number[]>} Pieces see pieces.h */
/** @typedef {Record<"time" | "box" | "call" | "phase" | "weight", number[]>} Samples */
/** @typedef {{box: number, lines: number[], name: string, start: number, end: number}} Step */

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
 * @property {string | null} command
 * @property {number | null} process_id
 */

/**
 * @typedef {{name: string, directory: string | null, steps: number, cpu_ns: number, wall_ns: number}} TargetRow
 * @typedef {{box: number, cause: string, wait_ns: number, processes: number}} WaitRow
 * @typedef {{cause: string, path: string | null, detail: string | null, steps: number, cpu_ns: number}} RebuildRow
 * @typedef {{kind: string, name: string, detail: string | null, before: number, after: number, process_id: number}} ChangeRow
 */

/**
 * @typedef {object} Comparison
 * @property {string} verdict
 * @property {boolean} grew
 * @property {string | null} headline
 * @property {string[]} details
 * @property {boolean} timed or else the changes are counts
 * @property {ChangeRow[]} changes the greatest first
 */

/**
 * @typedef {object} Recording
 * @property {Run} run
 * @property {string[]} notes
 * @property {string[]} strings
 * @property {string[]} scripts
 * @property {string[]} toolNames
 * @property {(string | null)[]} phaseNames
 * @property {Boxes} boxes
 * @property {Pieces} cpuPieces
 * @property {Pieces} memoryPieces
 * @property {Stacks} native
 * @property {Stacks} code
 * @property {number[]} fatal the boxes whose failure ended the build, earliest first
 * @property {Load} load
 * @property {Step[]} critical in time order
 * @property {ToolRow[]} tools most CPU first
 * @property {SourceRow[]} sources
 * @property {TargetRow[]} targets
 * @property {WaitRow[]} waits by cause, with the box that waited longest
 * @property {WaitRow[]} boxWaits by cause and box
 * @property {RebuildRow[]} rebuilds
 * @property {AdviceRow[]} advice
 * @property {Comparison} [comparison]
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
	const totalCpu = (boxes.totalCpu = cpu.map((own) => own ?? 0));
	for (let box = parent.length - 1; box > 0; box--) {
		const above = parent[box];
		if (first[above] === box && !next[box]) subject[above] ||= subject[box];
		totalCpu[above] += totalCpu[box];
		if ((cpu[heaviest[box]] ?? 0) > (cpu[heaviest[above]] ?? 0))
			heaviest[above] = heaviest[box];
	}
}

/** @param {Boxes} boxes */
function decodeBoxes(boxes) {
	[boxes.id, boxes.pid, boxes.command, boxes.start].forEach(accumulate);
	resolveParents(boxes.parent);
	boxes.end = boxes.end.map((wall, box) => boxes.start[box] + wall);
	const { start, end, cpu, user, queued, held, blocked } = boxes;
	for (const times of [start, end, cpu, user, queued, held, blocked]) scale(times, 1000);
	scale(boxes.rss, 1024);
	summarizeSubtrees(boxes);
	boxes.stepOf = [0];
	for (let box = 1; box < start.length; box++)
		boxes.stepOf[box] = boxes.step[box] ? box : boxes.stepOf[boxes.parent[box]];
}

/** @param {Pieces} pieces @param {number} unit of the amounts */
function decodePieces(pieces, unit) {
	const { start, end } = pieces;
	accumulate(pieces.box);
	for (let piece = 0; piece < start.length; piece++) {
		start[piece] += end[piece - 1] ?? 0;
		end[piece] += start[piece];
	}
	for (const times of [start, end]) scale(times, 1000);
	scale(pieces.amount, unit);
}

/** Walks the calls depth first, counting each function on the way down. @param {Stacks} stacks */
function findRecursion({ calls, functions, links }) {
	const { parent, name } = calls;
	const active = new Int32Array(functions.length);
	const recursive = new Uint8Array(parent.length);
	for (let call = links.first[0]; call;) {
		if (parent[call]) recursive[call] = Number(active[name[call]]++ > 0);
		let next = links.first[call];
		for (; !next && call; call = parent[call]) {
			if (parent[call]) active[name[call]]--;
			next = links.next[call];
		}
		call = next;
	}
	return recursive;
}

/** @param {Stacks} stacks */
function decodeStacks(stacks) {
	const { calls, samples } = stacks;
	accumulate(samples.time);
	scale(samples.time, 1000);
	resolveParents(calls.parent);
	stacks.links = linkChildren(calls.parent);
	calls.recursive = findRecursion(stacks);
	calls.tool = new Int32Array(calls.parent.length);
	for (let call = 1; call < calls.parent.length; call++)
		calls.tool[call] = calls.parent[call] ? calls.tool[calls.parent[call]] : calls.name[call];
}

/** @param {string} base64 gzipped JSON @returns {Promise<Recording>} */
export async function decodeRecording(base64) {
	const binary = atob(base64);
	const bytes = new Uint8Array(binary.length);
	for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
	const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));

	/** @type {Recording} */
	const recording = await new Response(stream).json();
	decodeBoxes(recording.boxes);
	decodePieces(recording.cpuPieces, 1000);
	decodePieces(recording.memoryPieces, 1024);
	[recording.native, recording.code].forEach(decodeStacks);
	Object.assign(recording.native, { isCode: false, unit: recording.run.counted_event });
	Object.assign(recording.code, { isCode: true, unit: null });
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
