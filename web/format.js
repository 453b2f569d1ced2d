// Figures and names as text.
import { element, titled } from './dom.js';

const grouped = new Intl.NumberFormat('en-US');

/** @type {{count?: bigint | number, text: string}} Formatting is slow, and a block repeats its count. */
let last = { text: '' };

/** @param {bigint | number} count */
export function countText(count) {
  if (!Object.is(count, last.count)) last = { count, text: grouped.format(count) };
  return last.text;
}

/**
 * Three digits, as the text views have them.
 * @param {bigint | number} bytes
 */
function bytesText(bytes) {
  let [size, unit] = [Math.abs(Number(bytes)), 0];
  for (; size >= 999.5; unit++) size /= 1024;
  const digits = fixed(size, unit && Number(size < 99.95) + Number(size < 9.995));
  return `${bytes < 0 ? '-' : ''}${digits} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][unit]}`;
}

/**
 * A count or, for bytes, a size.
 * @type {(unit: string, value: bigint | number) => string}
 */
export const valueText = (unit, value) =>
  unit === 'bytes' && value ? bytesText(value) : countText(value);

/**
 * The same with its unit.
 * @type {(unit: string, value: bigint | number) => string}
 */
export const amountText = (unit, value) =>
  unit === 'bytes' ? bytesText(value) : `${countText(value)} ${printable(unit)}`;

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

/** @type {(unit: string, value: bigint, old: bigint, decimals?: number) => string} */
export function changeText(unit, value, old, decimals = 1) {
  const amount = `${value > old ? '+' : ''}${valueText(unit, value - old)}`;
  return old && value !== old ? `${amount} (${growthText(value - old, old, decimals)})` : amount;
}

/** @param {number} milliseconds */
export const timeText = (milliseconds) => `${milliseconds / 1000} s`;

/**
 * Rounds an exact half to the even digit, as the text views do and toFixed does not.
 * @type {(value: number, decimals: number) => string}
 */
function fixed(value, decimals) {
  const down = /^(.*[02468])\.?50{40}$/.exec(value.toFixed(decimals + 41));
  return down ? down[1] : value.toFixed(decimals);
}

/**
 * Three digits, as the text views have them. Empty for 0.
 * @param {number} time In nanoseconds.
 */
export function shortTimeText(time) {
  if (time < 0.005) return time > 0 ? '<0.01 ns' : '';
  let unit = 0;
  for (; time >= 999.5 && unit < 3; unit++) time /= 1000;
  return `${fixed(time, Number(time < 99.95) + Number(time < 9.995))} ${['ns', 'us', 'ms', 's'][unit]}`;
}

/**
 * A value of a metric that is not the chosen one: as time, if its units stand for that.
 * @type {(metric: import('./data.js').Metric, value: bigint) => string}
 */
export function metricText({ unit, unitTime }, value) {
  if (!unitTime || !value) return valueText(unit, value);
  const time = (Number(value) * unitTime) / 1e6;
  return time >= 999.5 ? `${fixed(time / 1000, 2)} s` : `${fixed(time, Number(time < 10))} ms`;
}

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
 * A name in ever shorter forms: whole, short, without Go's import path, and without any scope.
 * @param {import('./data.js').FunctionInfo} info
 */
export function nameForms({ name, shortName }) {
  const local = (shortName ?? name).replace(/^(?:[\w.-]+\/)+(?=[\w-]+\.)/, '');
  const bare = /(?:::|\w\.|\)\.)([\w~]+(?:<\.\.>)?(?:\(\.{0,2}\))?)(?: const)?$/.exec(local)?.[1];
  return [name, shortName ?? name, local, bare ?? local];
}

/**
 * @param {import('./data.js').FunctionInfo} info
 * @param {number} [room] In characters. A longer name is shortened where it can be.
 */
export function nameElement(info, room = Infinity) {
  const { name, remarks } = info;
  const mark = [info.mark?.trim(), remarks && `(${remarks})`].filter(Boolean).join(' ');
  const forms = nameForms(info);
  const form = forms.find(({ length }) => length <= room) ?? forms[3];
  const text = form === forms[3] && form !== forms[2] ? `…${form}` : form;
  const shown = titled(element('span', 'name', printable(text)), printable(name));
  if (mark) shown.append(element('span', 'dim', ` ${printable(mark)}`));
  return shown;
}
