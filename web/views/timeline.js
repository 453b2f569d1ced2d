// Samples over time, with those of the chosen function or the search in front. Chooses the range.
import { byId, clamp, dispatchKey, freshCanvas, themed, writeIfWhole } from '../base/dom.js';
import { printable, timeText } from '../base/format.js';

const AXIS_HEIGHT = 16;
const NARROWEST_BAR = 4;
const NARROWEST_TICK = 80;
const SHORTEST_DRAG = 3;
const KEY_STEPS = 20;

/** @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
}

export class Timeline {
  #canvas = byId('timeline');
  /** @type {number[] | undefined} */
  #dragged;
  /** @type {Uint8Array} */
  #marked = new Uint8Array();
  #update;
  /** @type {import('../model/figures.js').Figures | undefined} */
  #figures;
  #isOfSearch = false;

  /** @param {import('../model/state.js').Update} update */
  constructor(update) {
    this.#update = update;
    this.#canvas.onpointerdown = (event) => event.button === 0 && this.#drag(event);
    this.#canvas.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  get #data() {
    return this.#figures?.metric.timeline ?? { sliceCount: 1, sliceMilliseconds: 1, marks: [] };
  }

  get #duration() {
    return this.#data.sliceCount * this.#data.sliceMilliseconds;
  }

  /** @param {import('../model/scene.js').Scene} scene */
  show(scene) {
    const { profile, figures, matchedStacks, fn } = scene;
    [this.#figures, this.#isOfSearch] = [figures, Boolean(matchedStacks)];
    if (!figures.metric.timeline) return;
    this.#marked =
      matchedStacks ?? profile.stacksHolding((frame) => profile.chains[frame].includes(fn));
    this.#draw();
  }

  /** @type {(times: number[] | undefined, gesture?: string) => void} */
  #choose(times, gesture) {
    const slice = this.#data.sliceMilliseconds;
    const [from, to] = (times ?? [0, 0])
      .map((time) => Math.round(clamp(time, 0, this.#duration) / slice) * slice)
      .sort((a, b) => a - b);
    this.#update(
      { range: from < to && to - from < this.#duration ? `${from}-${to}` : '' },
      gesture,
    );
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const canvas = this.#canvas;
    const startX = start.offsetX;
    // The pointer cannot pass the edge of the screen.
    const end = canvas.clientWidth - SHORTEST_DRAG;
    /** @param {number} x */
    const timeAt = (x) =>
      x > end ? this.#duration : x < SHORTEST_DRAG ? 0 : (x / canvas.clientWidth) * this.#duration;
    /** @param {PointerEvent} event */
    const timesUpTo = (event) => [startX, event.offsetX].map(timeAt);
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      this.#dragged = timesUpTo(event).sort((a, b) => a - b);
      this.#draw();
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      this.#dragged = undefined;
      const isDrag =
        event.type === 'pointerup' && Math.abs(event.offsetX - startX) >= SHORTEST_DRAG;
      this.#choose(isDrag ? timesUpTo(event) : undefined);
    };
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const step = Math.ceil(this.#data.sliceCount / KEY_STEPS) * this.#data.sliceMilliseconds;
    const [from, to] = this.#figures?.range ?? [0, this.#duration];
    /** @param {number} by */
    const move = (by) => {
      const shift = clamp(by, -from, this.#duration - to);
      const resized = [from, Math.max(to + by, from + step)];
      this.#choose(event.shiftKey ? resized : [from + shift, to + shift], 'range');
    };
    dispatchKey(event, { ArrowLeft: () => move(-step), ArrowRight: () => move(step) });
  }

  /** @type {(figures: import('../model/figures.js').Figures, slicesPerBar: number) => Record<string, Float64Array>} */
  #bars({ metric, thread }, slicesPerBar) {
    const count = Math.ceil(this.#data.sliceCount / slicesPerBar);
    const [all, marked] = [new Float64Array(count), new Float64Array(count)];
    const { threads, slices, nodes, values } = metric.samples;
    values.forEach((value, i) => {
      if (thread !== undefined && threads[i] !== thread) return;
      const bar = Math.floor(slices[i] / slicesPerBar);
      all[bar] += Number(value);
      if (this.#marked[nodes[i]]) marked[bar] += Number(value);
    });
    return { all, marked };
  }

  #draw() {
    const { brush, width, height } = freshCanvas(this.#canvas);
    if (!width || !this.#figures) return;
    const slicesPerBar = Math.ceil((this.#data.sliceCount * NARROWEST_BAR) / width);
    const barWidth = (slicesPerBar / this.#data.sliceCount) * width;
    const { all, marked } = this.#bars(this.#figures, slicesPerBar);
    const scale = (height - AXIS_HEIGHT - 2) / Math.max(...all);
    /** @type {(values: Float64Array, colour: string) => void} */
    const drawBars = (values, colour) => {
      brush.fillStyle = themed(colour);
      values.forEach((value, bar) => {
        const [left, right] = [bar, bar + 1].map((edge) => Math.round(edge * barWidth));
        brush.fillRect(left, height, right - left, -value * scale);
      });
    };
    drawBars(all, 'timeline');
    drawBars(marked, this.#isOfSearch ? 'timeline-match' : 'timeline-chosen');
    this.#drawAxis(brush, width);
    this.#drawMarks(brush, width, height);
    const range = this.#dragged ?? this.#figures?.range;
    if (!range) return;
    const [left, right] = range.map((time) => (time / this.#duration) * width);
    brush.fillStyle = themed('veil');
    brush.fillRect(0, AXIS_HEIGHT, left, height);
    brush.fillRect(right, AXIS_HEIGHT, width, height);
    brush.fillStyle = themed('accent');
    for (const x of [left, right]) brush.fillRect(x - 1, 0, 2, height);
  }

  /** @type {(brush: CanvasRenderingContext2D, width: number, height: number) => void} */
  #drawMarks(brush, width, height) {
    brush.fillStyle = themed('ink');
    let free = 0;
    for (const [time, name] of this.#data.marks.toSorted((a, b) => a[0] - b[0])) {
      const x = Math.round((time / this.#duration) * width);
      brush.fillRect(x, AXIS_HEIGHT, 1, height);
      if (x < free) continue;
      const label = printable(name);
      brush.fillText(label, x + 3, AXIS_HEIGHT + 8);
      free = x + brush.measureText(label).width + 6;
    }
  }

  /** @type {(brush: CanvasRenderingContext2D, width: number) => void} */
  #drawAxis(brush, width) {
    const step = roundStep((this.#duration * NARROWEST_TICK) / width);
    brush.font = `10px ${themed('sans')}`;
    brush.fillStyle = themed('dim');
    for (let time = 0; time < this.#duration; time += step) {
      const x = Math.round((time / this.#duration) * width);
      brush.fillRect(x, AXIS_HEIGHT - 6, 1, 5);
      writeIfWhole(brush, timeText(time), x + 4, AXIS_HEIGHT / 2 + 1);
    }
  }
}
