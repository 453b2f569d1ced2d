// The kinds of column that a table can have.
import { element, filled, titled } from '../../base/dom.js';
import { countText, fractionOf, printable, shareText } from '../../base/format.js';
import { shortTimeText, valueText } from '../../base/format.js';

/**
 * @typedef {import('../../model/figures.js').Row} Row
 *
 * @typedef {object} Column
 * @property {string} title
 * @property {number} width The least, in digits.
 * @property {number} [growth] Its part of the room that is left. Only text has one.
 * @property {boolean} [isPinned] It stays in view while the table scrolls sideways.
 * @property {(row: Row) => bigint | number | string} key Text sorts rising, and figures falling.
 * @property {(row: Row) => HTMLElement} cell
 */

/**
 * With room for the padding, and for the arrow of a sorted column.
 * @type {(title: string, widest: string) => number}
 */
export const widthOf = (title, widest) => Math.max(title.length + 1, widest.length) + 3;

/**
 * @param {string} title
 * @param {bigint | number} greatest
 * @param {(row: Row) => bigint | number} key
 * @param {import('../../base/format.js').Scale} scale
 * @returns {Column}
 */
export function countColumn(title, greatest, key, scale = { unit: '' }) {
  const width = widthOf(title, scale.notation ? '1.23 MiB' : countText(greatest));
  return {
    title,
    width,
    key,
    cell: (row) => element('span', 'figure', valueText(scale, key(row))),
  };
}

/** @type {(title: string, time: (row: Row) => number) => Column} */
export function timeColumn(title, time) {
  /** @param {Row} row */
  const cell = (row) => element('span', 'figure', shortTimeText(time(row)));
  return { title, width: widthOf(title, '<0.01 ns'), key: time, cell };
}

/** @type {(title: string, total: bigint, key: (row: Row) => bigint) => Column} */
export function shareColumn(title, total, key) {
  /** @param {bigint} value */
  const cell = (value) =>
    filled(
      element('span', 'figure bar', value ? shareText(value, total) : ''),
      fractionOf(value, total),
    );
  return { title, width: 11, key, cell: (row) => cell(key(row)) };
}

/**
 * Sorts a last number by its value, as that of a line or of func[10].
 * @param {string} text
 */
export function sortable(text) {
  const end = text.endsWith(']') ? text.length - 1 : text.length;
  let start = end;
  while (text[start - 1] >= '0' && text[start - 1] <= '9') start--;
  return start === end ? text : text.slice(0, start) + text.slice(start, end).padStart(10, '0');
}

/** @type {(title: string, width: number, growth: number, text: (row: Row) => string) => Column} */
export function textColumn(title, width, growth, text) {
  /** @param {Row} row */
  const cell = (row) =>
    titled(element('span', 'dim', printable(text(row))), printable(row.path ?? text(row)));
  return { title, width, growth, key: (row) => sortable(text(row)), cell };
}
