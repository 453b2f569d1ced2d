// One level of a function's code, with a map of its heat beside it.
import { areLinked, heatOf, hottestRow } from './code.js';
import { dispatchKey, element, filled, freshCanvas, themed, titled } from './dom.js';
import { ascending, countText, fractionOf, printable, shareText } from './format.js';
import { metricText, shortTimeText } from './format.js';
import { ROW_HEIGHT, VirtualList } from './list.js';
import { highlighted } from './syntax.js';

/**
 * @typedef {import('./code.js').CodeRow} CodeRow
 * @typedef {import('./figures.js').Figures} Figures
 * @typedef {{title: string, style: string, text: (row: CodeRow) => string}} Column
 */

const DEEPEST_INDENT = 6;
const SELF_WIDTH = 7.5;

/** @type {(metric: Figures['metric'], kind: string) => boolean} */
const isMeasuredIn = (metric, kind) =>
  Boolean(metric.resolution) && !(metric.isOfExecutions && kind === 'native');

/**
 * The columns after the self share, as `wasmscope annotate` has them.
 * @type {(level: import('./code.js').Level, figures: Figures) => Column[]}
 */
function paneColumns({ kind, rows }, figures) {
  /** @type {Column[]} */
  const columns = [];
  /** @type {(title: string, style: string, text: Column['text']) => unknown} */
  const add = (title, style, text) => columns.push({ title, style, text });
  if (figures.metric.hasStacks && isMeasuredIn(figures.metric, kind)) {
    add('callees', 'dim', ({ self, total }) =>
      total > self ? shareText(total - self, figures.total) : '',
    );
  }
  figures.others.forEach(({ metric }, i) => {
    // For one instruction, that is its count.
    if (
      !metric.hasSelfByLine ||
      metric.knowsOnlyCalls ||
      !isMeasuredIn(metric, kind) ||
      (metric.isOfExecutions && kind === 'wasm')
    )
      return;
    add(printable(metric.name), 'other', ({ others }) =>
      others[i] ? metricText(metric, others[i]) : '',
    );
  });
  if (figures.isWhole && rows.some(({ count }) => count !== undefined)) {
    add('count', 'count', ({ count }) =>
      count === undefined ? '' : count ? countText(count) : 'never',
    );
    if (figures.time?.resolution)
      add('self/count', 'each', (row) => shortTimeText(figures.timeEach(row, row.count)));
  }
  // Beside other figures, a column without any would only take room from the code.
  const used = columns.filter(({ text }) => rows.some(text));
  return columns.length > 1 ? used : columns;
}

export class Pane {
  #map = element('canvas', 'map');
  #heading = element('h3', '');
  #summary = element('span', 'dim');
  /** @type {CodeRow | undefined} */
  #chosen;
  /** @type {Figures | undefined} */
  #figures;
  /** @type {Column[]} */
  #columns = [];
  #head = element('div', 'row head');
  #hottest = 0n;
  #level;
  #choose;
  #list;

  /**
   * @param {import('./code.js').Level} level
   * @param {(key: string) => void} choose
   */
  constructor(level, choose) {
    const { rows, title, kind } = (this.#level = level);
    this.#choose = choose;
    this.#list = new VirtualList(title, (index) => this.#chooseNear(index));
    this.#list.count = rows.length;
    this.#list.rowAt = (index) => this.#rowElement(rows[index]);
    this.#heading.textContent = printable(title);
    this.element = element('section', `pane ${kind}`, this.#head, this.#list.element, this.#map);
    this.element.style.setProperty('--label', `${(rows.at(-1)?.label.length ?? 0) + 3}ch`);
    this.element.onkeydown = (event) =>
      dispatchKey(event, { n: () => this.#stepByHeat(1), p: () => this.#stepByHeat(-1) });
    this.#map.onclick = ({ offsetY }) => {
      this.#list.reveal(Math.floor((offsetY / this.#mapHeight) * rows.length));
    };
    new ResizeObserver(() => this.#drawMap()).observe(this.#map);
  }

  /**
   * @param {CodeRow | undefined} chosen A row of any level.
   * @param {Figures} figures The rows are weighed by them.
   * @param {bigint} own The function's self value.
   */
  show(chosen, figures, own) {
    const { rows } = this.#level;
    const hasMoved = chosen !== this.#chosen;
    this.#chosen = chosen;
    if (figures !== this.#figures) this.#layOut(figures, own);
    this.#list.cursor = chosen ? rows.indexOf(chosen) : -1;
    if (chosen && hasMoved) this.#revealLinked(chosen);
    this.#list.draw();
    this.#drawMap();
  }

  /** @type {(figures: Figures, own: bigint) => void} */
  #layOut(figures, own) {
    const { rows, kind } = this.#level;
    this.#figures = figures;
    this.#hottest = rows.reduce((most, { self }) => (self > most ? self : most), 0n);
    this.#columns = paneColumns(this.#level, figures);
    const widths = this.#columns.map(({ title, text }) => {
      const widest = rows.reduce((most, row) => Math.max(most, text(row).length), title.length);
      return Math.max(widest, 6) + 2;
    });
    const { style } = this.element;
    style.setProperty('--figures', [SELF_WIDTH, ...widths].map((width) => `${width}ch`).join(' '));
    style.setProperty('--figures-width', `${widths.reduce((sum, width) => sum + width, 0)}ch`);
    const titles = ['self', ...this.#columns.map(({ title }) => title)];
    this.#head.replaceChildren(
      ...titles.map((title) => element('span', 'figure', title)),
      this.#heading,
      this.#summary,
    );

    const unplaced = rows.reduce((rest, { self }) => rest - self, own);
    const noun = kind === 'source' ? 'line' : 'instruction';
    const isApproximate = [figures, ...figures.others].some(
      ({ metric }) => metric.resolution === 1,
    );
    const remarks = [
      isApproximate && kind !== 'native' && `Approximate ${noun}s`,
      unplaced > 0n && `${shareText(unplaced, figures.total)} has no ${noun}`,
    ];
    const unknown = figures.metric.resolution
      ? 'Not measured here'
      : 'Not measured within functions';
    const summary = isMeasuredIn(figures.metric, kind)
      ? remarks.filter(Boolean).join('; ')
      : unknown;
    titled(this.#summary, summary).textContent = summary;
  }

  /** @param {CodeRow} chosen */
  #revealLinked(chosen) {
    const { rows } = this.#level;
    const linked = rows.filter((row) => areLinked(row, chosen));
    const innermost = chosen.links.findLast((key) => linked.some((row) => row.key === key));
    const target = linked.find((row) => row.key === innermost) ?? hottestRow(linked);
    if (target) this.#list.reveal(rows.indexOf(target));
    if (target?.title) this.#heading.textContent = printable(target.title);
  }

  /**
   * Steps over a heading or a gap.
   * @param {number} index
   */
  #chooseNear(index) {
    const { rows } = this.#level;
    const beyond = index + (index < this.#list.cursor ? -1 : 1);
    this.#choose(rows[index].key || (rows[beyond] ?? rows[index + 1]).key);
  }

  /** @param {number} step */
  #stepByHeat(step) {
    const hot = this.#level.rows.filter((row) => row.total);
    hot.sort((a, b) => ascending(heatOf(b), heatOf(a)));
    const next = hot[hot.findIndex((row) => row === this.#chosen) + step];
    if (next) this.#choose(next.key);
  }

  /** @param {CodeRow} row */
  #rowElement(row) {
    if (!row.key) return element('div', 'row gap', printable(row.text));
    const share = row.self ? shareText(row.self, this.#figures?.total ?? 0n) : '';
    const self = titled(element('span', 'figure heat', share), countText(row.self));
    const text = highlighted(row.text, this.#level.kind);
    text.style.paddingLeft = `${Math.min(row.depth ?? 0, DEEPEST_INDENT) / 2}ch`;
    if (row.remark) text.append(element('span', 'comment', `  ;; ${row.remark}`));
    if (row.inlined) text.title = `Inlined from ${printable(row.inlined)}`;
    const shown = element(
      'div',
      'row',
      filled(self, Math.sqrt(fractionOf(row.self, this.#hottest))),
      ...this.#columns.map(({ style, text }) => element('span', `figure ${style}`, text(row))),
      element('span', 'figure label', row.label),
      text,
    );
    shown.classList.toggle('linked', Boolean(this.#chosen && areLinked(row, this.#chosen)));
    shown.classList.toggle('unreached', row.count === 0n);
    return shown;
  }

  get #mapHeight() {
    return Math.min(this.#map.clientHeight, this.#level.rows.length * ROW_HEIGHT);
  }

  #drawMap() {
    const { brush, width } = freshCanvas(this.#map);
    const { rows } = this.#level;
    const step = this.#mapHeight / rows.length;
    // There may be hundreds of rows to a pixel, so each pixel is drawn once, for its hottest.
    const heats = new Array(Math.ceil(this.#mapHeight) + 2).fill(0n);
    rows.forEach(({ self }, index) => {
      const top = Math.floor(index * step);
      for (let y = top; self && y < top + Math.max(step, 2); y++) {
        if (self > heats[y]) heats[y] = self;
      }
    });
    brush.fillStyle = themed('heat');
    heats.forEach((heat, y) => {
      if (!heat) return;
      brush.globalAlpha = Math.sqrt(fractionOf(heat, this.#hottest));
      brush.fillRect(3, y, width, 1);
    });
    brush.globalAlpha = 1;
    brush.fillStyle = themed('accent');
    rows.forEach((row, index) => {
      if (!this.#chosen || !areLinked(row, this.#chosen)) return;
      brush.fillRect(0, index * step, 3, Math.max(step, 2));
    });
  }
}
