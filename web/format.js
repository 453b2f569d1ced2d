// Figures and names as text.
import { element, titled } from './dom.js';

const grouped = new Intl.NumberFormat('en-US');

/** @param {bigint | number} count */
export const countText = (count) => grouped.format(count);

/** @type {(value: bigint | number, total: bigint | number) => number} */
export const fractionOf = (value, total) => (total ? Number(value) / Number(total) : 0);

/** @type {(value: bigint | number, total: bigint | number) => string} */
export function shareText(value, total) {
  const percent = 100 * fractionOf(value, total);
  if (percent > 0 && percent < 0.05) return '<0.1%';
  return percent >= 99.95 && value < total ? '>99.9%' : `${percent.toFixed(1)}%`;
}

/**
 * A change as a share of something, as the text diff has it.
 * @type {(change: bigint, base: bigint, decimals: number) => string}
 */
export function growthText(change, base, decimals) {
  const percent = 100 * fractionOf(magnitude(change), base);
  const least = 10 ** -decimals;
  const size =
    change && percent < least / 2 ? `<${least.toFixed(decimals)}` : percent.toFixed(decimals);
  return `${change > 0n ? '+' : change ? '-' : ''}${size}%`;
}

/** @type {(value: bigint, old: bigint, decimals?: number) => string} */
export function changeText(value, old, decimals = 1) {
  const amount = `${value > old ? '+' : ''}${countText(value - old)}`;
  return old && value !== old ? `${amount} (${growthText(value - old, old, decimals)})` : amount;
}

/** @param {number} milliseconds */
export const timeText = (milliseconds) => `${milliseconds / 1000} s`;

/** @param {bigint} value */
export const magnitude = (value) => (value < 0n ? -value : value);

/** @type {<T>(a: T, b: T) => number} */
export const ascending = (a, b) => (a < b ? -1 : Number(a > b));

/**
 * Shows control characters and direction overrides as escapes, so that text cannot hide.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * A name in ever shorter forms: whole, brief, without Go's import path, and without any scope.
 * @param {import('./data.js').Routine} routine
 */
export function nameForms({ name, brief }) {
  const local = (brief ?? name).replace(/^(?:[\w.-]+\/)+(?=[\w-]+\.)/, '');
  const bare = /(?:::|\w\.|\)\.)([\w~]+(?:<\.\.>)?(?:\(\.{0,2}\))?)(?: const)?$/.exec(local)?.[1];
  return [name, brief ?? name, local, bare ?? local];
}

/**
 * @param {import('./data.js').Routine} routine
 * @param {number} [room] In characters. A longer name is shortened where it can be.
 */
export function nameElement(routine, room = Infinity) {
  const { name, mark } = routine;
  const forms = nameForms(routine);
  const form = forms.find(({ length }) => length <= room) ?? forms[3];
  const text = form === forms[3] && form !== forms[2] ? `…${form}` : form;
  const shown = titled(element('span', 'name', printable(text)), printable(name));
  if (mark) shown.append(element('span', 'dim', ` ${printable(mark)}`));
  return shown;
}
