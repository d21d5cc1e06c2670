// Rows of colour one pixel high, stretched as they are drawn. A lane may hold a box for each pixel,
// and filling an array is many times quicker than asking a canvas for that many rectangles.

export class Strips {
	constructor() {
		this.canvas = document.createElement("canvas");
		this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.image = new ImageData(1, 1);
		this.pixels = new Uint32Array(1);
		/** The rows that have anything to draw. */
		this.used = new Set();
	}

	/** Makes every row transparent. @param {number} width @param {number} rows */
	clear(width, rows) {
		if (width !== this.image.width || rows > this.image.height) {
			this.image = new ImageData(width, rows);
			this.pixels = new Uint32Array(this.image.data.buffer);
			Object.assign(this.canvas, { width, height: rows });
		}
		this.pixels.fill(0);
		this.used.clear();
	}

	/** @param {string} colour #rrggbb @param {number} opacity */
	pixel(colour, opacity = 1) {
		const bytes = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
		return new Uint32Array(Uint8Array.of(...bytes, 255 * opacity).buffer)[0];
	}

	/** @param {number} row @param {number} left @param {number} right @param {number} pixel */
	fill(row, left, right, pixel) {
		const { width } = this.image;
		this.used.add(row);
		const end = row * width + Math.min(right, width);
		for (let at = row * width + Math.max(left, 0); at < end; at++) this.pixels[at] = pixel;
	}

	/**
	 * @param {CanvasRenderingContext2D} target
	 * @param {{top: number, height: number}[]} places one for each row
	 */
	draw(target, places) {
		const { width } = this.image;
		this.context.putImageData(this.image, 0, 0);
		target.imageSmoothingEnabled = false;
		places.forEach(
			({ top, height }, row) =>
				this.used.has(row) &&
				target.drawImage(this.canvas, 0, row, width, 1, 0, top, width, height),
		);
	}
}
