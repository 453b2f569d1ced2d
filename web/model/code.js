// One function's code at each level, with its heat and its links.
import { shareText } from '../base/format.js';
import { NOTHING, headingRow, hottestRow, listingRows, rowHolding } from './code-rows.js';
import { indexHolding, sourceRows, wasmRows } from './code-rows.js';
import { NO_LINE, placeChain, sourceKey } from './data.js';

/**
 * @typedef {import('./data.js').CodeData} CodeData
 * @typedef {import('./code-rows.js').CodeRow} CodeRow
 * @typedef {{kind: 'source' | 'wasm' | 'native', title: string, rows: CodeRow[]}} Level
 * @typedef {(row: CodeRow, self: bigint, total: bigint) => void} Add
 */

export class Code {
  /** @type {Map<string, CodeRow[]>} Of instructions, by the prefix of their keys. */
  #listings = new Map();
  /** @type {Map<string, CodeRow>} */
  #lines;
  #data;
  #isWeighed = false;

  /**
   * @param {CodeData} data
   * @param {import('./data.js').ProfileData} profile
   * @param {number} fn
   */
  constructor(data, { files, lacksCounts, mayMissCode }, fn) {
    this.fn = fn;
    this.#data = data;
    this.source = sourceRows(data, files);
    this.#lines = new Map(this.source.filter((row) => row.prefix).map((row) => [row.key, row]));
    const linesByPlace = data.places.map((_, id) => this.#linesAt(data.places, id));
    this.wasm = data.wasm
      ? wasmRows(data.wasm, data.places, linesByPlace, { lacksCounts, mayMissCode })
      : [];
    this.#listings.set('w', this.wasm);
    for (const [place, count] of data.copies) {
      const row = linesByPlace[place].at(-1);
      if (row) row.count = (row.count ?? 0n) + BigInt(count);
    }
    for (const [place, taken, ways] of data.branches) {
      const row = linesByPlace[place].at(-1);
      if (row) row.ways = [(row.ways?.[0] ?? 0) + taken, (row.ways?.[1] ?? 0) + ways];
    }
    /** Each body of machine code has rows of its own, since offsets mean nothing in another. */
    this.bodies = new Map(
      data.bodies.map((body, i) => [body.id, this.#bodyOf(body, i, data.bodies.length)]),
    );
    const bodies = [...this.bodies.values()];
    const native =
      bodies.length === 1 ? bodies[0].rows : bodies.flatMap((it) => [it.heading, ...it.rows]);
    /** @type {Level[]} */
    const levels = [
      { kind: 'source', title: 'Source', rows: this.source },
      { kind: 'wasm', title: 'WebAssembly', rows: this.wasm },
      { kind: 'native', title: bodies[0]?.title ?? '', rows: native },
    ];
    this.levels = levels.filter(({ rows }) => rows.some(({ prefix }) => prefix));
  }

  /** @type {(places: import('./data.js').Place[], id: number) => CodeRow['lines']} */
  #linesAt(places, id) {
    const chain = placeChain(places, id).reverse();
    return chain.map(([file, line]) => this.#lines.get(sourceKey(file, line)));
  }

  /** @type {(body: CodeData['bodies'][0], index: number, count: number) => {title: string, heading: CodeRow, rows: CodeRow[]}} */
  #bodyOf(body, index, count) {
    const label = [body.label, count > 1 && `${index + 1} of ${count}`].filter(Boolean).join(', ');
    const title = label ? `${body.isa} (${label})` : body.isa;
    const prefix = index ? `n${index}.` : 'n';
    const rows = listingRows(body, prefix);
    this.#listings.set(prefix, rows);
    rows.forEach((row, i) => {
      const isAsLast = i > 0 && body.origins[i] === body.origins[i - 1];
      row.origin = isAsLast ? rows[i - 1].origin : rowHolding(this.wasm, body.origins[i]);
      row.lines = row.origin?.lines ?? NOTHING;
      row.inlined = row.origin?.inlined;
      row.title = title;
    });
    return { title, heading: headingRow(title), rows };
  }

  /** @param {string} key */
  #rowOf(key) {
    const [, prefix, offset] = /^(w|n|n\d+\.)(\d+)$/.exec(key) ?? [];
    return this.#lines.get(key) ?? rowHolding(this.#listings.get(prefix) ?? [], Number(offset));
  }

  /** @param {import('./figures.js').Figures} figures */
  weigh(figures) {
    for (const { rows } of this.#isWeighed ? this.levels : []) {
      for (const row of rows) [row.self, row.total, row.others] = [0n, 0n, NOTHING];
    }
    this.#isWeighed = true;
    [figures, ...figures.others].forEach(({ metric, weights }, column) => {
      /** @type {Add} */
      const add = (row, self, total) => {
        if (column === 0) {
          row.self += self;
          row.total += total;
        } else if (self) {
          if (row.others === NOTHING) row.others = figures.others.map(() => 0n);
          row.others[column - 1] += self;
        }
      };
      if (metric.isOfExecutions) this.#addCounts(figures.profile, add);
      else this.#addStacks(weights, add, metric.isOfFile);
    });
    for (const { title, heading, rows } of this.bodies.size > 1 ? this.bodies.values() : []) {
      const self = rows.reduce((sum, row) => sum + row.self, 0n);
      heading.text = self ? `${title}: ${shareText(self, figures.total)}` : title;
    }
  }

  /** @type {(profile: import('./profile.js').Profile, add: Add) => void} */
  #addCounts({ isOwn, data }, add) {
    /** @param {CodeRow | undefined} line */
    const isShown = (line) => !isOwn || (line && data.files[parseInt(line.prefix.slice(1))].isOwn);
    /** @type {Map<CodeRow['lines'], bigint>} Instructions of one place share their lines. */
    const byPlace = new Map();
    for (const row of this.wasm) {
      const { lines, count } = row;
      if (!count) continue;
      add(row, count, count);
      if (lines.length) byPlace.set(lines, (byPlace.get(lines) ?? 0n) + count);
    }
    for (const [all, count] of byPlace) {
      const lines = all.filter(isShown);
      for (const line of new Set(lines)) {
        if (line) add(line, line === lines.at(-1) ? count : 0n, count);
      }
    }
  }

  /** @type {(weights: import('./weights.js').Weights, add: Add, isOfFile?: boolean) => void} */
  #addStacks(weights, add, isOfFile) {
    const { frames, data } = weights.profile;
    /** @type {((frame: import('./data.js').Frame) => CodeRow['lines'])[]} */
    const groupings = [
      ([, place]) => this.#linesAt(data.places, place),
      ([, , offset]) => [rowHolding(this.wasm, offset)],
      ([, , , body, offset]) => [rowHolding(this.bodies.get(body)?.rows ?? [], offset)],
    ];
    if (isOfFile) this.#spreadBytes(weights, add);
    for (const rowsOf of isOfFile ? groupings.slice(0, 1) : groupings) {
      const rows = frames.map((frame) => (frame[0] === this.fn ? rowsOf(frame) : NOTHING));
      for (const [row, { self, total }] of weights.tally((frame) => rows[frame])) {
        if (row) add(row, self, total);
      }
    }
  }

  /** @type {(weights: import('./weights.js').Weights, add: Add) => void} */
  #spreadBytes({ profile, selves }, add) {
    const sizes = this.#data.wasm?.sizes ?? [];
    profile.frames.forEach(([fn, , start], frame) => {
      if (fn !== this.fn || start < 0) return;
      const end = start + Number(selves[frame]);
      for (let i = Math.max(indexHolding(this.wasm, start), 0); this.wasm[i]?.number < end; i++) {
        const { number } = this.wasm[i];
        const bytes = BigInt(Math.min(number + sizes[i], end) - Math.max(number, start));
        if (bytes > 0n) add(this.wasm[i], bytes, bytes);
      }
    });
  }

  /**
   * The row with this key or else the hottest, and for code that has no value its first.
   * @param {string} key
   * @param {import('./data.js').FunctionInfo} info Of this function, or of one inlined into it.
   */
  startingRow(key, { kind, name, file = -1, line = 0 }) {
    const inlined = kind === 'inlined' ? name : undefined;
    const own = () => this.wasm.filter((row) => row.inlined === inlined);
    const named =
      key === NO_LINE ? hottestRow(own().filter((row) => !row.lines.at(-1))) : this.#rowOf(key);
    if (named) return named;
    let best = inlined === undefined ? undefined : hottestRow(own());
    if (inlined !== undefined && !best) return this.#firstLineOf(inlined) ?? own()[0];
    for (const { rows } of this.levels) best ??= hottestRow(rows);
    best ??= this.#lines.get(sourceKey(file, line)) ?? this.levels[0]?.rows.find((it) => it.prefix);
    return best?.lines.findLast(Boolean) ?? best;
  }

  /** @param {string} inlined */
  #firstLineOf(inlined) {
    const places = this.#data.places.filter(([, line, , name]) => line && name === inlined);
    const [file, line] = places.sort((a, b) => a[1] - b[1])[0] ?? [-1, 0];
    return this.#lines.get(sourceKey(file, line));
  }
}
