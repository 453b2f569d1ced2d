// One function's source, wasm and native code as rows, with their heat and their links.
import { placeChain } from './data.js';
import { sourceKey } from './figures.js';
import { ascending, countText, shareText } from './format.js';

/**
 * @typedef {import('./data.js').CodeData} CodeData
 * @typedef {import('./data.js').Listing} Listing
 *
 * @typedef {object} CodeRow
 * @property {string} key '' for a heading or a gap.
 * @property {string} label
 * @property {string} text
 * @property {string[]} links The keys of the rows that it was compiled from, innermost last.
 * @property {bigint} self
 * @property {bigint} total With what it calls.
 * @property {bigint} [count]
 * @property {number} [depth]
 * @property {string} [remark]
 * @property {string} [file] The short name of a source line's.
 * @property {string} [inlined] The name of the function that it was inlined from.
 *
 * @typedef {{kind: 'source' | 'wasm' | 'native', title: string, rows: CodeRow[]}} Level
 */

const MOST_ARMS = 4;

/** @type {(key: string, label: string, text: string, links?: string[]) => CodeRow} */
const codeRow = (key, label, text, links = []) => ({
  key,
  label,
  text,
  links,
  self: 0n,
  total: 0n,
});

/** @type {(places: import('./data.js').Place[], id: number) => string[]} */
function sourceKeys(places, id) {
  const chain = placeChain(places, id).reverse();
  return chain.map(([file, line]) => (file >= 0 && line ? sourceKey(file, line) : ''));
}

/** @type {(code: CodeData, files: import('./data.js').SourceFile[]) => CodeRow[]} */
function sourceRows({ source }, files) {
  return source.flatMap(([file, line, text, count], i) => {
    const row = codeRow(sourceKey(file, line), String(line), text ?? '');
    row.file = files[file].name;
    if (count !== null) row.count = BigInt(count);
    const [lastFile, lastLine] = source[i - 1] ?? [];
    if (file !== lastFile) return [codeRow('', '', files[file].path), row];
    return line === lastLine + 1 || text === null ? [row] : [codeRow('', '', '⋯'), row];
  });
}

/** @type {(listing: Listing, prefix: string) => CodeRow[]} */
function listingRows({ start, sizes, texts }, prefix) {
  let offset = start;
  return texts.map((text, i) => {
    const row = codeRow(prefix + offset, offset.toString(16).padStart(4, '0'), text);
    offset += sizes[i];
    return row;
  });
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

/** @type {(code: CodeData, wasm: Listing) => CodeRow[]} */
function wasmRows({ places }, wasm) {
  const links = places.map((_, id) => sourceKeys(places, id));
  const rows = listingRows(wasm, 'w');
  rows.forEach((row, i) => {
    const count = wasm.counts?.[i] ?? null;
    row.depth = wasm.depths?.[i];
    row.links = links[wasm.origins[i]] ?? [];
    row.inlined = places[wasm.origins[i]]?.[3] ?? undefined;
    if (count !== null) row.count = BigInt(count);
  });
  for (const [i, arms] of wasm.forks ?? []) rows[i].remark = forkRemark(rows[i].text, arms);
  return rows;
}

/**
 * The key of the instruction that holds an offset, or ''.
 * @type {(rows: CodeRow[], offset: number) => string}
 */
function keyAt(rows, offset) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(rows[middle].key.slice(1)) <= offset) low = middle + 1;
    else high = middle;
  }
  return rows[low - 1]?.key ?? '';
}

export class Code {
  /**
   * @param {CodeData} data
   * @param {import('./data.js').SourceFile[]} files
   * @param {number} fn
   */
  constructor(data, files, fn) {
    this.fn = fn;
    this.hasCounts = Boolean(data.wasm?.counts);
    this.source = sourceRows(data, files);
    this.wasm = data.wasm ? wasmRows(data, data.wasm) : [];
    this.native = data.native ? listingRows(data.native, 'n') : [];
    this.byKey = new Map([this.source, this.wasm, this.native].flat().map((row) => [row.key, row]));
    this.byKey.delete('');
    this.native.forEach((row, i) => {
      const origin = this.byKey.get(keyAt(this.wasm, data.native?.origins[i] ?? -1));
      if (origin)
        Object.assign(row, { links: [...origin.links, origin.key], inlined: origin.inlined });
    });
    /** @type {Level[]} */
    const levels = [
      { kind: 'source', title: 'Source', rows: this.source },
      { kind: 'wasm', title: 'WebAssembly', rows: this.wasm },
      { kind: 'native', title: data.native?.title ?? '', rows: this.native },
    ];
    this.levels = levels.filter(({ rows }) => rows.length);
  }

  /** @param {import('./figures.js').Figures} figures */
  weigh(figures) {
    for (const row of this.byKey.values()) row.self = row.total = 0n;
    if (this.hasCounts) this.#weighCounts();
    else if (figures.profile.data.seesInside) this.#weighSamples(figures);
  }

  #weighCounts() {
    for (const row of this.wasm) {
      const count = (row.self = row.total = row.count ?? 0n);
      for (const key of new Set(row.links)) {
        const line = this.byKey.get(key);
        if (line) line.total += count;
        if (line && key === row.links.at(-1)) line.self += count;
      }
    }
  }

  /** @param {import('./figures.js').Figures} figures */
  #weighSamples({ profile, weights }) {
    const { frames, places } = profile.data;
    /** @type {((frame: import('./data.js').Frame) => string[])[]} */
    const groupings = [
      ([, place]) => sourceKeys(places, place),
      ([, , offset]) => [keyAt(this.wasm, offset)],
      ([, , , nativeOffset]) => [keyAt(this.native, nativeOffset)],
    ];
    for (const keysOf of groupings) {
      const keys = frames.map((frame) => (frame[0] === this.fn ? keysOf(frame) : []));
      for (const [key, { self, total }] of weights.tally((frame) => keys[frame])) {
        Object.assign(this.byKey.get(key) ?? {}, { self, total });
      }
    }
  }

  /**
   * The row to start at: the hottest, and for an inlined function the hottest of its own.
   * @param {string | undefined} inlined
   */
  startingRow(inlined) {
    const own = inlined === undefined ? [] : this.wasm.filter((row) => row.inlined === inlined);
    const candidates = own.length ? [own] : this.levels.map(({ rows }) => rows);
    const best = candidates.map(hottestRow).find((row) => row?.total) ?? own[0];
    return this.byKey.get(best?.links.findLast((key) => key[0] === 's') ?? '') ?? best;
  }
}

/** A row's own time matters more than that of its callees, unless there is next to none. */
const SELF_WEIGHT = 20n;

/** @param {CodeRow} row */
export const heatOf = ({ self, total }) => SELF_WEIGHT * self + total;

/** @param {CodeRow[]} rows */
export function hottestRow(rows) {
  let best = rows.at(0);
  for (const row of rows) {
    if (row.total && best && heatOf(row) > heatOf(best)) best = row;
  }
  return best;
}

/** @type {(a: CodeRow, b: CodeRow) => boolean} */
export const areLinked = (a, b) =>
  Boolean(a.key) && (a === b || a.links.includes(b.key) || b.links.includes(a.key));
