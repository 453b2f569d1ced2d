// One level of a function's code, with a map of its heat beside it.
import { areLinked, heatOf, hottestRow } from './code.js';
import { dispatchKey, element, filled, freshCanvas, themed, titled } from './dom.js';
import { ascending, countText, fractionOf, printable, shareText } from './format.js';
import { ROW_HEIGHT, VirtualList } from './list.js';
import { highlighted } from './syntax.js';

/** @typedef {import('./code.js').CodeRow} CodeRow */

const DEEPEST_INDENT = 6;

export class Pane {
  #map = element('canvas', 'map');
  #heading = element('h3', '');
  #summary = element('span', 'dim');
  /** @type {CodeRow | undefined} */
  #chosen;
  #total = 0n;
  #hottest = 0n;
  #level;
  #second;
  #choose;
  #list;

  /**
   * @param {import('./code.js').Level} level
   * @param {'count' | 'callees' | ''} second What the column after the self share holds.
   * @param {(key: string) => void} choose
   */
  constructor(level, second, choose) {
    const { rows, title, kind } = (this.#level = level);
    this.#second = second;
    this.#choose = choose;
    this.#list = new VirtualList(title, (index) => this.#chooseNear(index));
    this.#list.count = rows.length;
    this.#list.rowAt = (index) => this.#rowElement(rows[index]);
    const titles = [element('span', 'figure', 'self'), element('span', 'figure', second)];
    const head = element('div', 'row head', ...titles, this.#heading, this.#summary);
    this.#heading.textContent = title;
    this.element = element('section', `pane ${kind}`, head, this.#list.element, this.#map);
    const widest = rows.reduce((most, { count = 0n }) => (count > most ? count : most), 0n);
    this.element.style.setProperty('--second', `${Math.max(countText(widest).length, 6) + 2}ch`);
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
   * @param {bigint} total What shares are of.
   * @param {bigint | undefined} own The function's self value, if the profile sees inside it.
   */
  show(chosen, total, own) {
    const { rows } = this.#level;
    const hasMoved = chosen !== this.#chosen;
    this.#chosen = chosen;
    this.#total = total;
    this.#hottest = rows.reduce((most, { self }) => (self > most ? self : most), 0n);
    const unplaced = rows.reduce((rest, { self }) => rest - self, own ?? 0n);
    const noun = this.#level.kind === 'source' ? 'line' : 'instruction';
    this.#summary.textContent = unplaced > 0n ? `${shareText(unplaced, total)} has no ${noun}` : '';
    if (own === undefined) this.#summary.textContent = 'Not measured within functions';
    this.#list.cursor = chosen ? rows.indexOf(chosen) : -1;
    if (chosen && hasMoved) this.#revealLinked(chosen);
    this.#list.draw();
    this.#drawMap();
  }

  /** @param {CodeRow} chosen */
  #revealLinked(chosen) {
    const { rows } = this.#level;
    const linked = rows.filter((row) => areLinked(row, chosen));
    const innermost = chosen.links.findLast((key) => linked.some((row) => row.key === key));
    const target = linked.find((row) => row.key === innermost) ?? hottestRow(linked);
    if (target) this.#list.reveal(rows.indexOf(target));
    if (target?.file) this.#heading.textContent = printable(target.file);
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
    /** @type {(style: string, value: bigint) => HTMLElement} */
    const share = (style, value) =>
      titled(element('span', style, value ? shareText(value, this.#total) : ''), countText(value));
    const count = row.count === undefined ? '' : row.count ? countText(row.count) : 'never';
    const text = highlighted(row.text, this.#level.kind);
    text.style.paddingLeft = `${Math.min(row.depth ?? 0, DEEPEST_INDENT) / 2}ch`;
    if (row.remark) text.append(element('span', 'comment', `  ;; ${row.remark}`));
    if (row.inlined) text.title = `Inlined from ${printable(row.inlined)}`;
    const shown = element(
      'div',
      'row',
      filled(share('figure heat', row.self), Math.sqrt(fractionOf(row.self, this.#hottest))),
      this.#second === 'count'
        ? element('span', 'figure count', count)
        : share('figure dim', row.total - row.self),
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
    const [heat, accent] = [themed('heat'), themed('accent')];
    rows.forEach((row, index) => {
      if (row.self) {
        brush.globalAlpha = Math.sqrt(fractionOf(row.self, this.#hottest));
        brush.fillStyle = heat;
        brush.fillRect(3, index * step, width, Math.max(step, 2));
      }
      if (this.#chosen && areLinked(row, this.#chosen)) {
        brush.globalAlpha = 1;
        brush.fillStyle = accent;
        brush.fillRect(0, index * step, 3, Math.max(step, 2));
      }
    });
  }
}
