// All of a pane's rows in a narrow strip. Its lanes are the marked rows, the heat, and what never ran.
import { element, freshCanvas, themed } from '../../base/dom.js';
import { ROW_HEIGHT } from '../../base/list.js';

/** @typedef {import('../../model/code-rows.js').CodeRow} CodeRow */

/** The left edge and the width of each. */
const LANES = { marks: [0, 3], heat: [3, 7], gaps: [11, 4] };
/** A single row shows at least this strongly. */
const FAINTEST = 0.2;

export class Strip {
  element = element('canvas', 'map');
  /** @type {{linked: number[], found: number[]}} Indices of rows. */
  #marks = { linked: [], found: [] };
  /** @type {{hot: number[], never: number[], partial: number[]}} */
  #rowsWith = { hot: [], never: [], partial: [] };
  /** @type {WeakMap<number[], Float32Array>} What each list of rows was last drawn as. */
  #pixels = new WeakMap();
  #hottest = 0;
  #rows;

  /**
   * @param {CodeRow[]} rows
   * @param {(index: number) => void} reveal
   */
  constructor(rows, reveal) {
    this.#rows = rows;
    this.element.onclick = ({ offsetY }) => reveal(Math.floor(offsetY / this.#step));
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  get #step() {
    return Math.min(this.element.clientHeight / this.#rows.length, ROW_HEIGHT);
  }

  /** @type {(hottest: bigint, showsCounts: boolean) => void} */
  weigh(hottest, showsCounts) {
    this.#hottest = Number(hottest);
    this.#rowsWith = { hot: [], never: [], partial: [] };
    const { hot, never, partial } = this.#rowsWith;
    this.#rows.forEach((row, index) => {
      if (hottest && row.self) hot.push(index);
      if (showsCounts && row.count === 0n) never.push(index);
      else if (showsCounts && row.isPartial) partial.push(index);
    });
  }

  /** @param {{linked: number[], found: number[]}} marks */
  show(marks) {
    this.#marks = marks;
    // The observer draws a new strip.
    if (this.element.hasAttribute('width')) this.#draw();
  }

  #draw() {
    const { brush, height } = freshCanvas(this.element);
    const step = this.#step;
    /**
     * There may be hundreds of rows to a pixel, so each pixel is drawn once.
     * @type {(lane: number[], colour: string, indices: number[], blend?: (pixel: number, index: number) => number) => void}
     */
    const paint = ([x, width], colour, indices, blend = () => 1) => {
      let pixels = this.#pixels.get(indices);
      if (pixels?.length !== height) {
        this.#pixels.set(indices, (pixels = new Float32Array(height)));
        for (const index of indices) {
          const top = Math.floor(index * step);
          for (let y = top; y < top + Math.max(step, 2); y++) pixels[y] = blend(pixels[y], index);
        }
      }
      brush.fillStyle = themed(colour);
      pixels.forEach((value, y) => {
        brush.globalAlpha = Math.min(value, 1);
        if (value) brush.fillRect(x, y, width, 1);
      });
    };
    /** @type {(pixel: number, index: number) => number} */
    const hottest = (pixel, index) =>
      Math.max(pixel, Math.sqrt(Number(this.#rows[index].self) / this.#hottest));
    /** @param {number} pixel */
    const denser = (pixel) => (pixel || FAINTEST) + (step / 2) * (1 - FAINTEST);
    paint(LANES.heat, 'heat', this.#rowsWith.hot, hottest);
    paint(LANES.gaps, 'partly-mark', this.#rowsWith.partial, denser);
    paint(LANES.gaps, 'worse', this.#rowsWith.never, denser);
    paint(LANES.marks, 'timeline-match', this.#marks.found);
    paint(LANES.marks, 'accent', this.#marks.linked);
  }
}
