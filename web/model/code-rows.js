// The rows of a function's source, wasm and native code. There can be hundreds of thousands, so
// they share what they can and work out the rest when asked.
import { ascending, countText, shareText } from '../base/format.js';
import { sourceKey } from './data.js';

/**
 * @typedef {import('./data.js').CodeData} CodeData
 * @typedef {import('./data.js').Listing} Listing
 */

const MOST_ARMS = 4;
/** A row's own time matters more than that of its callees, unless there is next to none. */
const SELF_WEIGHT = 20n;

/** @type {never[]} */
export const NOTHING = [];

export class CodeRow {
  self = 0n;
  /** With what it calls. */
  total = 0n;
  /** @type {bigint[]} Self values, as the `others` of the figures list them. Some may be absent. */
  others = NOTHING;
  /** @type {(CodeRow | undefined)[]} The lines that it was compiled from, innermost last. */
  lines = NOTHING;
  /** @type {CodeRow | undefined} The wasm instruction that it was compiled from. */
  origin;
  /** @type {bigint | undefined} */
  count;
  /** @type {number[] | undefined} Those that its branches took, and those that they have. */
  ways;
  /** @type {string | undefined} */
  remark;
  /** @type {string | undefined} What heads its pane: a file's short name, or a body's. */
  title;
  /** @type {string | undefined} The name of the function that it was inlined from. */
  inlined;
  depth = 0;

  /**
   * @param {string} prefix Of its key. '' for a heading or a gap.
   * @param {number} number A line or an offset.
   * @param {string | null} text Null for a line whose text is missing.
   */
  constructor(prefix, number, text) {
    this.prefix = prefix;
    this.number = number;
    this.text = text;
  }

  get key() {
    return this.prefix && this.prefix + this.number;
  }

  get label() {
    return this.prefix[0] === 's' ? `${this.number}` : this.number.toString(16).padStart(4, '0');
  }

  get heat() {
    return SELF_WEIGHT * this.self + this.total;
  }

  /** Whether it ran, but one of its branches never went one of its ways. */
  get isPartial() {
    return this.ways !== undefined && this.count !== 0n && this.ways[0] < this.ways[1];
  }

  /** @param {CodeRow} other */
  isLinkedTo(other) {
    return (
      this === other ||
      this.origin === other ||
      other.origin === this ||
      this.lines.includes(other) ||
      other.lines.includes(this)
    );
  }
}

/** @param {string} text */
export const headingRow = (text) => new CodeRow('', 0, text);

/** @type {(code: CodeData, files: import('./data.js').SourceFile[]) => CodeRow[]} */
export function sourceRows({ source }, files) {
  return source.flatMap(([file, line, text], i) => {
    const row = new CodeRow(sourceKey(file, 0).slice(0, -1), line, text);
    row.title = files[file].name;
    const [lastFile, lastLine] = source[i - 1] ?? [];
    if (file !== lastFile) return [headingRow(files[file].path), row];
    return line === lastLine + 1 || text === null ? [row] : [headingRow('⋯'), row];
  });
}

/** @type {(listing: Listing, prefix: string) => CodeRow[]} */
export function listingRows({ start, sizes, texts }, prefix) {
  let end = start;
  return texts.map((text, i) => new CodeRow(prefix, (end += sizes[i]) - sizes[i], text));
}

/** @type {(text: string, arms: [number, import('./data.js').Count][]) => string} */
function forkRemark(text, arms) {
  const taken = arms.map(([arm, count]) => ({ arm, count: BigInt(count) }));
  const total = taken.reduce((sum, { count }) => sum + count, 0n);
  if (!text.startsWith('br_table')) {
    const verb = text.startsWith('if') ? 'then' : 'taken';
    return `${verb} ${shareText(taken[0].count, total)} (${countText(taken[0].count)})`;
  }
  const most = taken.filter(({ count }) => count).sort((a, b) => ascending(b.count, a.count));
  const shown = most.slice(0, MOST_ARMS).map((it) => `${it.arm}: ${shareText(it.count, total)}`);
  return `${most.length} of ${arms.length} labels taken; ${shown.join(', ')}`;
}

/**
 * The same where only the ways that were taken are known.
 * @type {(text: string, arms: [number, import('./data.js').Count][], mayMissCode?: boolean) => string}
 */
function waysRemark(text, arms, mayMissCode) {
  const missed = arms.filter(([, count]) => !count).map(([arm]) => arm);
  if (text.startsWith('br_table')) {
    const idle = mayMissCode ? 'not seen' : 'never';
    return missed.length ? `labels ${idle} taken: ${missed.join(' ')}` : 'all labels taken';
  }
  if (!missed.length) return 'both ways';
  const ways = text.startsWith('if') ? ['then', 'else'] : ['taken', 'not taken'];
  if (mayMissCode) return `seen only: ${ways[arms[0][1] ? 0 : 1]}`;
  if (text.startsWith('if')) return arms[0][1] ? 'always then' : 'always else';
  return arms[0][1] ? 'always taken' : 'never taken';
}

/** @type {(wasm: Listing, places: CodeData['places'], linesByPlace: CodeRow['lines'][], known: {lacksCounts?: boolean, mayMissCode?: boolean}) => CodeRow[]} */
export function wasmRows(wasm, places, linesByPlace, { lacksCounts, mayMissCode }) {
  const { counts = [], depths, origins, forks = [], texts } = wasm;
  const rows = listingRows(wasm, 'w');
  rows.forEach((row, i) => {
    row.depth = depths[i];
    if (i < origins.length && origins[i] >= 0) {
      row.lines = linesByPlace[origins[i]];
      row.inlined = places[origins[i]][3] ?? undefined;
    }
    const count = i < counts.length ? counts[i] : null;
    if (count !== null) row.count = count === counts[i - 1] ? rows[i - 1].count : BigInt(count);
  });
  for (const [i, arms] of forks) {
    rows[i].remark = lacksCounts
      ? waysRemark(texts[i], arms, mayMissCode)
      : forkRemark(texts[i], arms);
    rows[i].ways = [arms.filter(([, count]) => count).length, arms.length];
  }
  return rows;
}

/**
 * Of the instruction that holds an offset, or -1.
 * @type {(rows: CodeRow[], offset: number) => number}
 */
export function indexHolding(rows, offset) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle].number <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @type {(rows: CodeRow[], offset: number) => CodeRow | undefined} */
export const rowHolding = (rows, offset) => rows[indexHolding(rows, offset)];

/**
 * Undefined if none has a value.
 * @param {CodeRow[]} rows
 */
export function hottestRow(rows) {
  let best;
  let most = 0n;
  for (const row of rows) if (row.total && row.heat > most) [best, most] = [row, row.heat];
  return best;
}
