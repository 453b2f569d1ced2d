// One level of a function's code.
import { element, filled, titled } from '../../base/dom.js';
import { ascending, countText, fractionOf, printable, shareText } from '../../base/format.js';
import { Latest } from '../../base/latest.js';
import { VirtualList } from '../../base/list.js';
import { hottestRow } from '../../model/code-rows.js';
import { isMeasuredIn, paneColumns, selfColumn } from './columns.js';
import { Strip } from './strip.js';
import { highlighted } from './syntax.js';

/**
 * @typedef {import('../../model/code-rows.js').CodeRow} CodeRow
 * @typedef {import('../../model/figures.js').Figures} Figures
 *
 * @typedef {object} Sight
 * @property {CodeRow | undefined} chosen A row of any level.
 * @property {Figures} figures The rows are weighed by them.
 * @property {bigint} own The function's self value.
 * @property {import('../../model/search.js').Query | undefined} query
 */

const DEEPEST_INDENT = 6;
const SELF_WIDTH = 7.5;

/** @type {(rows: CodeRow[], test: (row: CodeRow) => unknown) => number[]} */
function indicesWhere(rows, test) {
  const indices = [];
  for (let i = 0; i < rows.length; i++) if (rows[i].prefix && test(rows[i])) indices.push(i);
  return indices;
}

export class Pane {
  #heading = element('h3', '');
  #summary = element('span', 'dim');
  #head = element('div', 'row head');
  /** @type {Sight | undefined} */
  #sight;
  /** @type {import('./columns.js').Column[]} */
  #columns = [];
  /** @type {ReturnType<typeof selfColumn>} */
  #self;
  /** @type {Latest<string>} */
  #remarks = new Latest();
  /** @type {Latest<number[]>} */
  #found = new Latest();
  /** @type {Latest<number[]>} */
  #linked = new Latest();
  #hottest = 0n;
  #level;
  #choose;
  #list;
  #strip;

  /**
   * @param {import('../../model/code.js').Level} level
   * @param {(key: string, gesture?: string) => void} choose
   */
  constructor(level, choose) {
    const { rows, title, kind } = (this.#level = level);
    this.kind = kind;
    this.#choose = choose;
    const list = new VirtualList(title, (index, gesture) => this.#chooseNear(index, gesture));
    list.count = rows.length;
    list.rowAt = (index) => this.#rowElement(rows[index]);
    this.#list = list;
    this.#strip = new Strip(rows, (index) => list.reveal(index));
    this.#heading.textContent = printable(title);
    this.element = element(
      'section',
      `pane ${kind}`,
      this.#head,
      list.element,
      this.#strip.element,
    );
    const highest = rows.reduce((most, row) => (row.number > most.number ? row : most));
    this.element.style.setProperty('--label', `${highest.label.length + 3}ch`);
    list.element.addEventListener('scroll', () =>
      this.#head.style.setProperty('--scrolled', `${list.element.scrollLeft}px`),
    );
  }

  focus() {
    this.#list.element.focus();
  }

  /** @param {Sight} sight */
  show(sight) {
    const { chosen, figures, query } = (this.#sight = sight);
    const { rows } = this.#level;
    const remarks = this.#remarks.get([figures], () => this.#layOut(sight));
    const found = this.#found.get([query?.text], () => this.#matches());
    const summary = [found.length && `${countText(found.length)} found`, remarks].filter(Boolean);
    titled(this.#summary, summary.join('; ')).textContent = summary.join('; ');
    this.#list.cursor = chosen ? rows.indexOf(chosen) : -1;
    const linked = this.#linked.get([chosen], () => (chosen ? this.#revealLinked(chosen) : []));
    this.#list.draw();
    this.#strip.show({ linked, found });
  }

  #matches() {
    const query = this.#sight?.query;
    return query ? indicesWhere(this.#level.rows, (row) => query.test(row.text)) : [];
  }

  /**
   * Gives the remarks on the figures.
   * @param {Sight} sight
   */
  #layOut({ figures, own }) {
    const { rows, kind } = this.#level;
    this.#self = selfColumn(figures);
    const hot = rows.filter(({ self }) => self);
    this.#hottest = hot.reduce((most, { self }) => (self > most ? self : most), 0n);
    this.#strip.weigh(this.#self ? this.#hottest : 0n, figures.isWhole);
    this.#columns = paneColumns(this.#level, figures);
    const widths = this.#columns.map(({ title, text }) => {
      const widest = rows.reduce((most, row) => Math.max(most, text(row).length), title.length);
      return Math.max(widest, 6) + 2;
    });
    if (this.#self) widths.unshift(SELF_WIDTH);
    const { style } = this.element;
    style.setProperty('--figures', widths.map((width) => `${width}ch`).join(' '));
    style.setProperty('--figures-width', `${widths.reduce((sum, it) => sum + it, 0)}ch`);
    const titles = [this.#self ?? [], this.#columns].flat().map(({ title }) => title);
    this.#head.replaceChildren(
      ...titles.map((title) => element('span', 'figure', title)),
      this.#heading,
      this.#summary,
    );

    if (!isMeasuredIn(figures.metric, kind)) {
      return figures.metric.resolution ? 'Not measured here' : 'Not measured within functions';
    }
    if (!figures.metric.hasSelfByLine) return 'Only calls are measured here';
    const unplaced = hot.reduce((rest, { self }) => rest - self, own);
    const noun = kind === 'source' ? 'line' : 'instruction';
    const isApproximate = [figures, ...figures.others].some((it) => it.metric.resolution === 1);
    const remarks = [
      isApproximate && kind !== 'native' && `Approximate ${noun}s`,
      unplaced > 0n && this.#self && `${shareText(unplaced, figures.total)} has no ${noun}`,
    ];
    return remarks.filter(Boolean).join('; ');
  }

  /**
   * Gives the indices of the rows that are linked to it.
   * @param {CodeRow} chosen
   */
  #revealLinked(chosen) {
    const { rows } = this.#level;
    const indices = indicesWhere(rows, (row) => row.isLinkedTo(chosen));
    const linked = indices.map((index) => rows[index]);
    const innermost = [...chosen.lines, chosen.origin].findLast(
      (row) => row && linked.includes(row),
    );
    const isOfCoverage = chosen.isPartial && this.#sight?.figures.metric.isComplete;
    const branch = isOfCoverage ? linked.find((row) => row.isPartial) : undefined;
    const target = innermost ?? branch ?? hottestRow(linked) ?? linked[0];
    this.#list.start = target ? rows.indexOf(target) : -1;
    if (target) this.#list.reveal(this.#list.start);
    if (target?.title) this.#heading.textContent = printable(target.title);
    return indices;
  }

  /**
   * Steps over a heading or a gap.
   * @type {(index: number, gesture?: string) => void}
   */
  #chooseNear(index, gesture) {
    const { rows } = this.#level;
    const beyond = index + (index < this.#list.cursor ? -1 : 1);
    this.#choose(rows[index].key || (rows[beyond] ?? rows[index + 1]).key, gesture);
  }

  // These three say whether the pane has any such row.

  /** @param {number} step */
  stepByHeat(step) {
    const hot = this.#level.rows.filter((row) => row.total);
    hot.sort((a, b) => ascending(b.heat, a.heat));
    const next = hot[Math.max(0, hot.findIndex((row) => row === this.#sight?.chosen) + step)];
    if (next) this.#choose(next.key, 'keys');
    return hot.length > 0;
  }

  nextGap() {
    let wasNever = false;
    /** @param {CodeRow} row */
    const startsGap = ({ count, isPartial }) => {
      const isFirst = count === 0n && !wasNever;
      if (count !== undefined) wasNever = count === 0n;
      return isFirst || isPartial;
    };
    return this.#chooseNext(indicesWhere(this.#level.rows, startsGap));
  }

  nextMatch() {
    return this.#chooseNext(this.#matches());
  }

  /** @param {number[]} indices */
  #chooseNext(indices) {
    const next = indices.find((index) => index > this.#list.start) ?? indices[0];
    if (indices.length) this.#choose(this.#level.rows[next].key, 'keys');
    return indices.length > 0;
  }

  /** @param {CodeRow} row */
  #rowElement(row) {
    if (!row.prefix || !this.#sight) return element('div', 'row gap', printable(row.text ?? ''));
    const { chosen, query } = this.#sight;
    const self = titled(
      element('span', 'figure heat', this.#self?.text(row) ?? ''),
      countText(row.self),
    );
    const text = highlighted(row.text ?? '', this.kind);
    text.style.paddingLeft = `${Math.min(row.depth, DEEPEST_INDENT) / 2}ch`;
    if (row.remark) text.append(element('span', 'comment', `  ;; ${row.remark}`));
    if (row.inlined) text.title = `Inlined from ${printable(row.inlined)}`;
    const shown = element(
      'div',
      'row',
      ...(this.#self ? [filled(self, Math.sqrt(fractionOf(row.self, this.#hottest)))] : []),
      ...this.#columns.map(({ style, text }) => element('span', `figure ${style}`, text(row))),
      element('span', 'figure label', row.label),
      text,
    );
    shown.classList.toggle('linked', Boolean(chosen?.isLinkedTo(row)));
    shown.classList.toggle('found', Boolean(query?.test(row.text)));
    shown.classList.toggle('unreached', row.count === 0n);
    shown.classList.toggle('partial', row.isPartial);
    return shown;
  }
}
