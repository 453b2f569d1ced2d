// The sortable table of functions or of lines.
import { columnsOf } from './columns.js';
import { byId, element } from './dom.js';
import { ascending } from './format.js';
import { VirtualList } from './list.js';

export class Table {
  #head = element('div', 'row head');
  #list = new VirtualList('Table', (index) => this.#choose(this.#rows[index]));
  /** @type {import('./figures.js').Row[]} */
  #rows = [];
  /** @type {unknown[]} */
  #inputs = [];
  #update;

  /** @param {import('./state.js').Update} update */
  constructor(update) {
    this.#update = update;
    byId('table').append(this.#head, this.#list.element);
  }

  /** @param {import('./figures.js').Row} row */
  #choose({ fn, host = fn, at = '' }) {
    this.#update({ fn: String(fn), host: host === fn ? '' : String(host), at });
  }

  /** @param {import('./scene.js').Scene} scene */
  show(scene) {
    const { figures, view, state } = scene;
    const inputs = [figures, view, state.sort, state.search];
    const isNew = inputs.some((input, i) => input !== this.#inputs[i]);
    const isFirst = !this.#inputs.length;
    this.#inputs = inputs;
    if (isNew) this.#fill(scene);
    const list = this.#list;
    const before = list.cursor;
    list.cursor = this.#rows.findIndex(
      (row) => row.fn === scene.fn && (view !== 'lines' || row.at === state.at),
    );
    if (isNew && !isFirst) list.element.scrollTop = 0;
    else if (list.cursor >= 0 && list.cursor !== before) list.reveal(list.cursor);
    list.draw();
  }

  /** @param {import('./scene.js').Scene} scene */
  #fill(scene) {
    const { figures, search, state } = scene;
    const columns = columnsOf(scene);
    const sorted =
      columns.find(({ title }) => title === state.sort.replace(/^-/, '')) ?? columns[0];
    const isReversed = state.sort === `-${sorted.title}`;
    const sign = Boolean(sorted.isText) === isReversed ? -1 : 1;
    const all = scene.view === 'lines' ? figures.lines() : [...figures.functions.values()];
    /** @param {import('./figures.js').Row} row */
    const isFound = ({ fn, shown, place }) =>
      !search ||
      (shown ? search.test(shown.name) : search.functions[fn]) ||
      (place && search.test(place));
    this.#rows = all
      .filter(isFound)
      .map((row) => ({ row, key: sorted.key(row) }))
      .sort((a, b) => sign * ascending(a.key, b.key) || ascending(b.row.total, a.row.total))
      .map(({ row }) => row);
    this.#list.count = this.#rows.length;
    this.#list.rowAt = (index) =>
      element('div', 'row', ...columns.map(({ cell }) => cell(this.#rows[index])));
    byId('table').style.setProperty('--columns', columns.map(({ width }) => width).join(' '));
    const focused = [...this.#head.children].findIndex((cell) => cell === document.activeElement);
    const buttons = columns.map((column) => {
      const arrow = column === sorted ? (sign < 0 ? ' ↓' : ' ↑') : '';
      const button = element('button', column.isText ? '' : 'figure', column.title + arrow);
      const sort = column === sorted && !isReversed ? `-${column.title}` : column.title;
      button.onclick = () => this.#update({ sort });
      return button;
    });
    this.#head.replaceChildren(...buttons);
    buttons[focused]?.focus();
  }
}
