// The CPU time and the memory of some boxes in a span, as `timeline` and `memory` work them out.

/** @import { Figures, Pieces, Recording } from "./recording.js" */
/** @import { Span } from "./view.js" */

/** @typedef {(box: number, start: number, end: number, amount: number) => void} PieceVisitor */

export class Usage {
	/** @param {Recording} recording */
	constructor(recording) {
		this.recording = recording;
		/** The latest answer of cpuByBox. @type {{span: Span, cpu: Figures} | null} */
		this.latest = null;
		/** In time order. @type {{time: number, box: number, growth: number}[] | null} */
		this.memoryChanges = null;
	}

	/** @param {Pieces} pieces @param {Figures} wholes by box @param {PieceVisitor} visit */
	visitPieces(pieces, wholes, visit) {
		const { start, end, count } = this.recording.boxes;
		for (let box = 1, i = 0; box < count.length; box++) {
			if (pieces.box[i] !== box && count[box])
				visit(box, start[box], end[box], wholes[box] ?? 0);
			for (; pieces.box[i] === box; i++)
				visit(box, pieces.start[i], pieces.end[i], pieces.amount[i]);
		}
	}

	/** What each box used itself. @param {Span | null} span */
	cpuByBox(span) {
		const { boxes, cpuPieces } = this.recording;
		if (!span) return boxes.cpu;
		if (span === this.latest?.span) return this.latest.cpu;
		const cpu = boxes.id.map(() => 0);
		this.visitPieces(cpuPieces, boxes.cpu, (box, start, end, amount) => {
			const stop = Math.max(end, start + 1);
			const overlap = Math.min(stop, span.to) - Math.max(start, span.from);
			if (overlap > 0) cpu[box] += (amount * overlap) / (stop - start);
		});
		this.latest = { span, cpu };
		return cpu;
	}

	/** @param {number[]} boxes @param {Span | null} span */
	cpu(boxes, span) {
		const sum = sumOf(boxes, this.cpuByBox(span));
		const { machineCpus } = this.recording.run;
		return sum && span && machineCpus
			? Math.min(sum, machineCpus * (span.to - span.from))
			: sum;
	}

	/** @param {Span | null} span @returns {number[]} by tool */
	cpuByTool(span) {
		const { boxes, tools, toolNames } = this.recording;
		const sums = toolNames.map(() => 0);
		if (span) this.cpuByBox(span).forEach((cpu, box) => (sums[boxes.tool[box]] += cpu ?? 0));
		else for (const { tool, cpu_ns } of tools) sums[tool] = cpu_ns ?? 0;
		return sums;
	}

	/** The CPU time of all that the page holds. */
	wholeCpu() {
		const { run, load, boxes } = this.recording;
		return (run.clipped ? this.cpu([...boxes.id.keys()], load) : toolsCpu(this.recording)) ?? 0;
	}

	listMemoryChanges() {
		const { boxes, memoryPieces } = this.recording;
		/** @type {{time: number, box: number, growth: number}[]} */
		const changes = [];
		this.visitPieces(memoryPieces, boxes.rss, (box, start, end, bytes) =>
			changes.push({ time: start, box, growth: bytes }, { time: end, box, growth: -bytes }),
		);
		return changes.sort((a, b) => a.time - b.time);
	}

	/** The most that the boxes held together. @param {Uint8Array} marks @param {Span | null} span */
	peakMemory(marks, span) {
		const { from, to } = span ?? { from: 0, to: Infinity };
		let [peak, total, since] = [0, 0, 0];
		for (const { time, box, growth } of (this.memoryChanges ??= this.listMemoryChanges())) {
			if (Math.min(time, to) > Math.max(since, from)) peak = Math.max(peak, total);
			if (marks[box]) total += growth;
			since = time;
		}
		return Math.min(peak, this.recording.run.memory || Infinity) || null;
	}
}

/** Null if none is known. @param {number[]} boxes @param {Figures} column */
export function sumOf(boxes, column) {
	let sum = null;
	for (const box of boxes) if (column[box] !== null) sum = (sum ?? 0) + column[box];
	return sum;
}

/** That of the table of tools, in which a process counts whole. @param {Recording} recording */
export function toolsCpu({ tools }) {
	return tools.reduce((sum, row) => sum + (row.cpu_ns ?? 0), 0);
}

/** Those with the greatest figures, greatest first.
 * @param {number[]} items @param {ArrayLike<number | null>} figures @param {number} limit */
export function greatest(items, figures, limit = Infinity) {
	/** @param {number} a @param {number} b */
	const compare = (a, b) => (figures[b] ?? 0) - (figures[a] ?? 0);
	if (limit >= items.length) return [...items].sort(compare);

	/** @type {number[]} */
	let best = [];
	for (const item of items)
		if (best.length < limit || compare(item, best[limit - 1]) < 0)
			best = [...best, item].sort(compare).slice(0, limit);
	return best;
}
