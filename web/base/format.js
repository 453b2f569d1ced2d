// Figures as text, rounded as the text views round them.

/**
 * @typedef {object} Scale What values are of.
 * @property {string} unit
 * @property {'size' | 'time'} [notation] For bytes or nanoseconds that are shown rounded.
 */

/** @type {{count?: bigint | number, text: string}} A block's instructions repeat its count. */
let last = { text: '' };

/** @param {bigint | number} count */
export function countText(count) {
  if (count !== last.count) last = { count, text: `${count}`.replace(/\B(?=(\d{3})+$)/g, ',') };
  return last.text;
}

/** @type {(count: number, noun: string) => string} */
export const pluralText = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;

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

/** @param {bigint | number} nanoseconds */
function durationText(nanoseconds) {
  const time = Math.abs(Number(nanoseconds)) / 1e6;
  const text = time >= 999.5 ? `${fixed(time / 1000, 2)} s` : `${fixed(time, +(time < 10))} ms`;
  return `${nanoseconds < 0 ? '-' : ''}${text}`;
}

const notations = { size: bytesText, time: durationText };

/**
 * A count, a size or a time.
 * @type {(scale: Scale, value: bigint | number) => string}
 */
export const valueText = ({ notation }, value) =>
  notation && value ? notations[notation](value) : countText(value);

/**
 * The same with its unit.
 * @type {(scale: Scale, value: bigint | number) => string}
 */
export const amountText = ({ unit, notation }, value) =>
  notation ? notations[notation](value) : `${countText(value)} ${printable(unit)}`;

/** @type {(value: bigint | number, total: bigint | number) => number} */
export const fractionOf = (value, total) => (total ? Number(value) / Number(total) : 0);

/**
 * Multiplies first, as the text views do, so that the same values are ties.
 * @type {typeof fractionOf}
 */
const percentOf = (value, total) => (total ? (Number(value) * 100) / Number(total) : 0);

/** @type {(value: bigint | number, total: bigint | number) => string} */
export function shareText(value, total) {
  const percent = percentOf(value, total);
  if (percent > 0 && percent < 0.05) return '<0.1%';
  return percent >= 99.95 && value < total ? '>99.9%' : `${fixed(percent, 1)}%`;
}

/**
 * A change as a share of something, as the text diff has it.
 * @type {(change: bigint, base: bigint, decimals: number) => string}
 */
export function growthText(change, base, decimals) {
  const percent = percentOf(magnitude(change), base);
  const least = 10 ** -decimals;
  const size =
    change && percent < least / 2 ? `<${least.toFixed(decimals)}` : fixed(percent, decimals);
  return `${change > 0n ? '+' : change ? '-' : ''}${size}%`;
}

/** @type {(scale: Scale, value: bigint, old: bigint, decimals?: number) => string} */
export function changeText(scale, value, old, decimals = 1) {
  const amount = `${value > old ? '+' : ''}${valueText(scale, value - old)}`;
  return old && value !== old ? `${amount} (${growthText(value - old, old, decimals)})` : amount;
}

/** @param {number} milliseconds */
export const timeText = (milliseconds) => `${milliseconds / 1000} s`;

/**
 * Rounds an exact half to the even digit, as the text views do and toFixed does not.
 * @type {(value: number, decimals: number) => string}
 */
function fixed(value, decimals) {
  if ((value * 2 ** (decimals + 1)) % 2 !== 1) return value.toFixed(decimals);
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
 * @type {(metric: Scale & {unitTime?: number}, value: bigint) => string}
 */
export const metricText = (metric, value) =>
  metric.unitTime && value
    ? durationText(Number(value) * metric.unitTime)
    : valueText(metric, value);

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
