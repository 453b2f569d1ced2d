// Totals over one run, such as the live bytes and the memory's size.
import {
  byId,
  clamp,
  dispatchKey,
  element,
  freshCanvas,
  themed,
  writeIfWhole,
} from '../base/dom.js';
import { amountText, countText, printable } from '../base/format.js';
import { Latest } from '../base/latest.js';
import { roundStep } from './timeline.js';

const AXIS_HEIGHT = 16;
const MARGIN = 4;
const NARROWEST_TICK = 110;
/** By line. The first is also filled. */
const COLOURS = ['timeline-chosen', 'accent', 'covered', 'dim'];

/** @typedef {import('../model/data.js').Series} Series */

/** @type {(series: Series) => import('../base/format.js').Scale} */
const scaleOf = ({ unit }) => ({ unit, notation: unit === 'bytes' ? 'size' : undefined });

/** @type {(series: Series, line: number) => number} */
const highestOf = ({ points }, line) =>
  points.reduce((most, point) => Math.max(most, point[1 + line]), 0);

export class SeriesChart {
  #canvas = byId('series-canvas');
  #choice = /** @type {HTMLSelectElement} */ (byId('series-choice'));
  /** @type {Latest<void>} */
  #listed = new Latest();
  /** @type {Series | undefined} */
  #series;
  /** The point that the legend is of, or -1 for the highest values. */
  #point = -1;

  /** @param {import('../model/state.js').Update} update */
  constructor(update) {
    this.#choice.onchange = () => update({ series: this.#choice.value });
    this.#canvas.onpointermove = ({ offsetX }) => this.#pointAt(offsetX);
    this.#canvas.onpointerleave = this.#canvas.onblur = () => this.#choose(-1);
    this.#canvas.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {import('../model/scene.js').Scene} scene */
  show({ profile: { data }, figures: { metric }, state }) {
    const all = (data.series ?? []).filter(({ run }) => run === metric.run);
    const series = all.find(({ number }) => String(number) === state.series) ?? all[0];
    byId('series').hidden = !series;
    this.#choice.hidden = all.length < 2;
    this.#listed.get([metric.run], () => {
      const options = all.map((each) => {
        const highest = `${each.names[0]} up to ${amountText(scaleOf(each), highestOf(each, 0))}`;
        const label = `${each.module}, ${each.number} of ${data.seriesCount}: ${highest}`;
        return new Option(printable(label), String(each.number));
      });
      this.#choice.replaceChildren(...options);
    });
    this.#choice.value = String(series?.number);
    this.#series = series;
    this.#choose(-1);
  }

  get #length() {
    return this.#series?.points.at(-1)?.[0] || 1;
  }

  /** @param {number} x */
  #pointAt(x) {
    const place = clamp(x / this.#canvas.clientWidth, 0, 1) * this.#length;
    this.#choose(this.#series?.points.findIndex(([end]) => end >= place) ?? -1);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const last = (this.#series?.points.length ?? 0) - 1;
    /** @param {number} point */
    const move = (point) => () => this.#choose(clamp(point, 0, last));
    const step = event.shiftKey ? Math.ceil(last / 20) : 1;
    dispatchKey(event, {
      ArrowLeft: move(this.#point - step),
      ArrowRight: move(this.#point + step),
      Home: move(0),
      End: move(last),
    });
  }

  /** @param {number} index */
  #choose(index) {
    const series = this.#series;
    if (!series) return;
    this.#point = index;
    const point = series.points[index];
    const keys = series.names.map((name, line) => {
      const value = amountText(scaleOf(series), point ? point[1 + line] : highestOf(series, line));
      const key = element('span', 'key', `${printable(name)} ${value}`);
      key.style.borderColor = `var(--${COLOURS[line]})`;
      return key;
    });
    const place = `${countText((point ?? series.points.at(-1))[0])} ${printable(series.axis)}`;
    const lead = element('span', 'dim', point ? `At ${place}:` : `Highest in ${place}:`);
    byId('series-legend').replaceChildren(lead, ...keys);
    this.#draw();
  }

  #draw() {
    const series = this.#series;
    const { brush, width, height } = freshCanvas(this.#canvas);
    if (!series || !width) return;
    const top = Math.max(1, ...series.names.map((_, line) => highestOf(series, line)));
    const bottom = height - AXIS_HEIGHT;
    /** @param {number} place */
    const xOf = (place) => (place / this.#length) * width;
    /** @param {number} value */
    const yOf = (value) => bottom - (value / top) * (bottom - MARGIN);
    brush.lineWidth = 1.5;
    series.names.forEach((_, line) => {
      // A point has the highest value since the one before, so it is a step that ends there.
      const steps = new Path2D();
      steps.moveTo(0, bottom);
      let left = 0;
      for (const point of series.points) {
        steps.lineTo(left, yOf(point[1 + line]));
        steps.lineTo((left = xOf(point[0])), yOf(point[1 + line]));
      }
      brush.strokeStyle = brush.fillStyle = themed(COLOURS[line]);
      brush.stroke(steps);
      if (line > 0) return;
      steps.lineTo(left, bottom);
      brush.globalAlpha = 0.45;
      brush.fill(steps);
      brush.globalAlpha = 1;
    });
    brush.font = `10px ${themed('sans')}`;
    brush.fillStyle = themed('dim');
    const step = roundStep((this.#length * NARROWEST_TICK) / width);
    for (let place = 0; place < this.#length; place += step) {
      const label = place ? countText(place) : `0 ${printable(series.axis)}`;
      brush.fillRect(Math.round(xOf(place)), bottom, 1, 5);
      writeIfWhole(brush, label, xOf(place) + 4, bottom + AXIS_HEIGHT / 2 + 1);
    }
    if (this.#point < 0) return;
    brush.fillStyle = themed('ink');
    brush.fillRect(Math.min(xOf(series.points[this.#point][0]), width - 1), 0, 1, bottom);
  }
}
