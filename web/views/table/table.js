// The sortable table of functions or of lines.
import { button, byId, element } from '../../base/dom.js';
import { ascending } from '../../base/format.js';
import { Latest } from '../../base/latest.js';
import { VirtualList } from '../../base/list.js';
import { allRowsOf, choiceOf } from '../../model/scene.js';
import { columnsOf } from './columns.js';
import { sortable } from './kinds.js';

/**
 * @typedef {import('../../model/figures.js').Row} Row
 * @typedef {import('../../model/scene.js').Scene} Scene
 * @typedef {import('./kinds.js').Column} Column
 */

/** @type {(cell: HTMLElement, column: Column) => HTMLElement} */
function placed(cell, { width, growth = 0, isPinned = false }) {
  cell.style.flex = `${growth} 0 ${width}ch`;
  cell.classList.toggle('pinned', isPinned);
  return cell;
}

/** @type {(rows: Row[], column: Column, sign: number) => Row[]} */
function sortedBy(rows, { key }, sign) {
  const keys = rows.map(key);
  const places = rows.map(({ place }) => place && sortable(place));
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) =>
    sign * ascending(keys[a], keys[b]) ||
    ascending(rows[b].total, rows[a].total) ||
    (rows[a].shown ? 0 : ascending(places[a], places[b]));
  return [...rows.keys()].sort(compare).map((index) => rows[index]);
}

export class Table {
  #head = element('div', 'row head');
  #heading = element('div', 'heading', this.#head);
  #list = new VirtualList('Table', (index, gesture) =>
    this.#update(choiceOf(this.#rows[index]), gesture),
  );
  /** @type {Row[]} */
  #rows = [];
  /** @type {Latest<Column[]>} */
  #columns = new Latest();
  /** @type {Latest<Row[]>} All rows, so that a search needs no sorting. */
  #sorted = new Latest();
  /** @type {Latest<void>} */
  #filled = new Latest();
  /** @type {Map<string, {left: number, top: number, choice: string}>} By the listing. */
  #places = new Map();
  #listing = '';
  #choice = '';
  #update;

  /** @param {import('../../model/state.js').Update} update */
  constructor(update) {
    this.#update = update;
    const [heading, list] = [this.#heading, this.#list.element];
    byId('table').append(heading, list);
    list.addEventListener('scroll', () => this.#align());
    new ResizeObserver(() => this.#align()).observe(list);
    // The browser scrolls to a heading that gets the focus.
    heading.addEventListener('focusin', () =>
      requestAnimationFrame(() => (list.scrollLeft = heading.scrollLeft)),
    );
  }

  #align() {
    const { scrollLeft, scrollWidth, clientWidth, offsetWidth } = this.#list.element;
    // The heading has no scroll bar, and must be as wide as the rows.
    this.#heading.style.marginRight = `${offsetWidth - clientWidth}px`;
    this.#heading.scrollLeft = scrollLeft;
    byId('table').classList.toggle('overflows', scrollWidth > clientWidth);
  }

  focus() {
    this.#list.element.focus();
  }

  nextMatch() {
    if (this.#rows.length) this.#update(choiceOf(this.#rows[Math.max(this.#list.cursor, 0)]));
  }

  /** Before anything is hidden or drawn anew. */
  notePlace() {
    if (!this.#listing || !this.#list.element.clientHeight) return;
    const { scrollLeft: left, scrollTop: top } = this.#list.element;
    this.#places.set(this.#listing, { left, top, choice: this.#choice });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { figures, view, state, rows, isWide } = scene;
    if (isWide) return;
    const sort = view === 'lines' ? state.lineSort : state.sort;
    const columns = this.#columns.get([figures, view], () => columnsOf(scene));
    this.#filled.get([rows, sort], () => this.#fill(scene, columns, sort));
    const list = this.#list;
    list.cursor = this.#rows.findIndex(
      (row) => row.fn === scene.fn && (view !== 'lines' || row.at === state.at),
    );
    const before = this.#places.get(this.#listing);
    const isNewView = !this.#listing.startsWith(view);
    const { metric, search, never, inlined, own } = state;
    this.#listing = view + JSON.stringify([sort, metric, search, never, inlined, own]);
    const choice = `${state.fn} ${view === 'lines' ? state.at : ''}`;
    const place = this.#places.get(this.#listing);
    const isResorted = !isNewView && choice === this.#choice && !place;
    list.scrollTo(place?.left ?? (isNewView ? 0 : (before?.left ?? 0)), place?.top ?? 0);
    if (state.fn && list.cursor >= 0 && !isResorted && place?.choice !== choice) {
      list.reveal(list.cursor);
    }
    this.#choice = choice;
    list.draw();
    this.#align();
  }

  /** @type {(scene: Scene, columns: Column[], sort: string) => void} */
  #fill({ figures, rows, view }, columns, sort) {
    const sorted = columns.find(({ title }) => title === sort.replace(/^-/, '')) ?? columns[0];
    const isReversed = sort === `-${sorted.title}`;
    const sign = Boolean(sorted.growth) === isReversed ? -1 : 1;
    const sortAll = () => sortedBy(allRowsOf(figures, view), sorted, sign);
    const all = this.#sorted.get([sorted, sign], sortAll);
    const listed = all.length > rows.length ? new Set(rows) : undefined;
    this.#rows = listed ? all.filter((row) => listed.has(row)) : all;
    this.#list.count = rows.length;
    this.#list.rowAt = (index) =>
      element('div', 'row', ...columns.map((it) => placed(it.cell(this.#rows[index]), it)));
    const width = columns.reduce((sum, column) => sum + column.width, 0);
    byId('table').style.setProperty('--least-width', `${width}ch`);
    const focused = [...this.#head.children].findIndex((cell) => cell === document.activeElement);
    const buttons = columns.map((column) => {
      const arrow = column === sorted ? (sign < 0 ? ' ↓' : ' ↑') : '';
      const next = column === sorted && !isReversed ? `-${column.title}` : column.title;
      const choose = () => this.#update({ [view === 'lines' ? 'lineSort' : 'sort']: next });
      return placed(button(column.growth ? '' : 'figure', choose, column.title + arrow), column);
    });
    this.#head.replaceChildren(...buttons);
    buttons[focused]?.focus({ preventScroll: true });
  }
}
