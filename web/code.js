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
 * @property {bigint[]} others Self values, as the `others` of the figures list them.
 * @property {number} [offset] Of an instruction.
 * @property {bigint} [count]
 * @property {number} [depth]
 * @property {string} [remark]
 * @property {string} [title] What heads its pane: a file's short name, or a body's.
 * @property {string} [inlined] The name of the function that it was inlined from.
 *
 * @typedef {Map<string, {self: bigint, total: bigint}>} Tallies By the key of a row.
 * @typedef {{kind: 'source' | 'wasm' | 'native', title: string, rows: CodeRow[]}} Level
 */

const MOST_ARMS = 4;

// Shared, since a function can have a hundred thousand rows.
/** @type {string[]} */
const NO_LINKS = [];
/** @type {bigint[]} */
const NO_VALUES = [];

/** @type {(key: string, label: string, text: string, links?: string[]) => CodeRow} */
const codeRow = (key, label, text, links = NO_LINKS) => ({
  key,
  label,
  text,
  links,
  self: 0n,
  total: 0n,
  others: NO_VALUES,
  offset: undefined,
  count: undefined,
  depth: undefined,
  inlined: undefined,
});

/** @type {(places: import('./data.js').Place[], id: number) => string[]} */
function sourceKeys(places, id) {
  const chain = placeChain(places, id).reverse();
  return chain.map(([file, line]) => (file >= 0 && line ? sourceKey(file, line) : ''));
}

/** @type {(code: CodeData, files: import('./data.js').SourceFile[]) => CodeRow[]} */
function sourceRows({ source }, files) {
  return source.flatMap(([file, line, text], i) => {
    const row = codeRow(sourceKey(file, line), String(line), text ?? '');
    row.title = files[file].name;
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
    row.offset = offset;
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
    row.depth = wasm.depths[i];
    row.links = links[wasm.origins[i]] ?? NO_LINKS;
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
    if (Number(rows[middle].offset) <= offset) low = middle + 1;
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
    this.source = sourceRows(data, files);
    this.wasm = data.wasm ? wasmRows(data, data.wasm) : [];
    /** @type {Map<string, CodeRow>} */
    this.byKey = new Map();
    for (const row of this.source.concat(this.wasm)) if (row.key) this.byKey.set(row.key, row);
    for (const [place, count] of data.copies) {
      const row = this.byKey.get(sourceKey(data.places[place][0], data.places[place][1]));
      if (row) row.count = (row.count ?? 0n) + BigInt(count);
    }
    /** Each body of machine code has rows of its own, since offsets mean nothing in another. */
    this.bodies = new Map(
      data.bodies.map((body, i) => [body.id, this.#bodyOf(body, i, data.bodies.length)]),
    );
    const bodies = [...this.bodies.values()];
    const native = bodies.flatMap(({ heading, rows }) =>
      bodies.length > 1 ? [heading, ...rows] : rows,
    );
    /** @type {Level[]} */
    const levels = [
      { kind: 'source', title: 'Source', rows: this.source },
      { kind: 'wasm', title: 'WebAssembly', rows: this.wasm },
      { kind: 'native', title: bodies[0]?.title ?? '', rows: native },
    ];
    this.levels = levels.filter(({ rows }) => rows.some(({ key }) => key));
  }

  /** @type {(body: CodeData['bodies'][0], index: number, count: number) => {title: string, heading: CodeRow, rows: CodeRow[]}} */
  #bodyOf(body, index, count) {
    const label = [body.label, count > 1 && `${index + 1} of ${count}`].filter(Boolean).join(', ');
    const title = label ? `${body.isa} (${label})` : body.isa;
    const rows = listingRows(body, index ? `n${index}.` : 'n');
    rows.forEach((row, i) => {
      const origin = this.byKey.get(keyAt(this.wasm, body.origins[i]));
      if (origin) row.links = [...origin.links, origin.key];
      this.byKey.set(row.key, Object.assign(row, { title, inlined: origin?.inlined }));
    });
    return { title, heading: codeRow('', '', title), rows };
  }

  /** @param {import('./figures.js').Figures} figures */
  weigh(figures) {
    const [chosen, ...others] = [figures, ...figures.others].map(({ metric, weights }) =>
      metric.isOfExecutions ? this.#tallyCounts(figures.profile) : this.#tallyStacks(weights),
    );
    for (const [key, row] of this.byKey) {
      const tally = chosen.get(key);
      row.self = tally?.self ?? 0n;
      row.total = tally?.total ?? 0n;
      row.others = others.map((tallies) => tallies.get(key)?.self ?? 0n);
    }
    for (const { title, heading, rows } of this.bodies.values()) {
      const self = rows.reduce((sum, row) => sum + row.self, 0n);
      heading.text = self ? `${title}: ${shareText(self, figures.total)}` : title;
    }
  }

  /** @param {import('./profile.js').Profile} profile */
  #tallyCounts({ isOwn, data }) {
    /** @param {string} key */
    const isShown = (key) => !isOwn || data.files[parseInt(key.slice(1))]?.isOwn;
    /** @type {Map<string[], bigint>} Instructions of one place share their links. */
    const byPlace = new Map();
    /** @type {Tallies} */
    const tallies = new Map();
    for (const { key, links, count } of this.wasm) {
      if (!count) continue;
      tallies.set(key, { self: count, total: count });
      if (links.length) byPlace.set(links, (byPlace.get(links) ?? 0n) + count);
    }
    for (const [links, count] of byPlace) {
      const lines = links.filter(isShown);
      for (const key of new Set(lines)) {
        const tally = tallies.get(key) ?? { self: 0n, total: 0n };
        tally.total += count;
        if (key === lines.at(-1)) tally.self += count;
        tallies.set(key, tally);
      }
    }
    return tallies;
  }

  /**
   * @param {import('./profile.js').Weights} weights
   * @returns {Tallies}
   */
  #tallyStacks(weights) {
    const { frames, data } = weights.profile;
    /** @type {((frame: import('./data.js').Frame) => string[])[]} */
    const groupings = [
      ([, place]) => sourceKeys(data.places, place),
      ([, , offset]) => [keyAt(this.wasm, offset)],
      ([, , , body, offset]) => [keyAt(this.bodies.get(body)?.rows ?? [], offset)],
    ];
    return new Map(
      groupings.flatMap((keysOf) => {
        const keys = frames.map((frame) => (frame[0] === this.fn ? keysOf(frame) : []));
        return [...weights.tally((frame) => keys[frame])];
      }),
    );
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
  let best = rows.find(({ key }) => key);
  for (const row of rows) {
    if (row.total && best && heatOf(row) > heatOf(best)) best = row;
  }
  return best;
}

/** @type {(a: CodeRow, b: CodeRow) => boolean} */
export const areLinked = (a, b) =>
  Boolean(a.key) && (a === b || a.links.includes(b.key) || b.links.includes(a.key));
