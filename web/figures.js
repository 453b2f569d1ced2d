// All figures of one range of time, with or without inlined functions.
import { ascending, magnitude } from './format.js';
import { Latest } from './latest.js';
import { Weights } from './profile.js';
import { callTree, invertedTree } from './tree.js';

/**
 * @typedef {object} Row A function or a line.
 * @property {number} fn
 * @property {bigint} self
 * @property {bigint} total
 * @property {bigint} oldSelf
 * @property {bigint} oldTotal
 * @property {string} [path] This and the rest are a line's.
 * @property {import('./data.js').Routine} [routine] What to show in place of `fn`.
 * @property {string} [place]
 * @property {string} [statement]
 * @property {string} [at] Its key in the code of `host`.
 * @property {number} [host]
 */

/** @type {(file: number, line: number) => string} */
export const sourceKey = (file, line) => `s${file}.${line}`;

export class Figures {
  /** @type {Latest<import('./tree.js').Branch>} */
  #tree = new Latest();
  /** @type {Latest<import('./tree.js').Branch>} */
  #inverted = new Latest();
  /** @type {Row[] | undefined} */
  #lines;

  /**
   * @param {import('./profile.js').Profile} profile
   * @param {number[] | undefined} range
   * @param {boolean} showsInlined
   */
  constructor(profile, range, showsInlined) {
    this.profile = profile;
    this.range = range;
    this.chains = showsInlined ? profile.chains : profile.plainChains;
    this.weights = new Weights(profile, profile.valuesIn(range));
    const oldValues = () => profile.data.nodes.map((node) => BigInt(node[3] ?? 0));
    this.oldWeights = profile.isDiff ? new Weights(profile, oldValues()) : undefined;
    this.total = this.weights.total;
    const neverRan = profile.data.coverage ? profile.data.functions.keys() : [];
    this.functions = this.#rowsBy((frame) => this.chains[frame], neverRan);
  }

  /**
   * @param {(frame: number, node: number) => number[]} functionsOf
   * @param {Iterable<number>} [others] Get a row even without a value.
   */
  #rowsBy(functionsOf, others = []) {
    const now = this.weights.tally(functionsOf);
    const old = this.oldWeights?.tally(functionsOf) ?? new Map();
    /** @type {Map<number, Row>} */
    const rows = new Map();
    for (const fn of [...now.keys(), ...old.keys(), ...others]) {
      const { self = 0n, total = 0n } = now.get(fn) ?? {};
      const { self: oldSelf = 0n, total: oldTotal = 0n } = old.get(fn) ?? {};
      rows.set(fn, { fn, self, total, oldSelf, oldTotal });
    }
    return rows;
  }

  /** @param {import('./state.js').State} state */
  tree({ inverted, folded }) {
    const tree = this.#tree.get([folded], () => callTree(this, Boolean(folded)));
    return inverted ? this.#inverted.get([tree], () => invertedTree(tree)) : tree;
  }

  /**
   * The callers (-1) or callees (1) of a function. Each total is of the stacks that hold the call.
   * @param {number} fn
   * @param {-1 | 1} direction
   */
  neighbours(fn, direction) {
    const { nodes } = this.profile.data;
    const rows = this.#rowsBy((frame, node) => {
      const chain = this.chains[frame];
      const parent = nodes[node][0];
      const found = [];
      let caller = parent < 0 ? -1 : (this.chains[nodes[parent][1]].at(-1) ?? -1);
      for (const callee of chain) {
        if (caller >= 0 && (direction < 0 ? callee : caller) === fn) {
          found.push(direction < 0 ? caller : callee);
        }
        caller = callee;
      }
      return found;
    });
    return [...rows.values()].sort((a, b) =>
      ascending(magnitude(b.total - b.oldTotal), magnitude(a.total - a.oldTotal)),
    );
  }

  /**
   * The function that holds the hottest copy of an inlined one.
   * @param {number} fn
   */
  hostOf(fn) {
    const { chains } = this.profile;
    const hosts = this.weights.tally((frame) =>
      chains[frame].includes(fn) ? [chains[frame][0]] : [],
    );
    return [...hosts].sort((a, b) => ascending(b[1].total, a[1].total))[0]?.[0];
  }

  lines() {
    return (this.#lines ??= this.profile.data.changedLines?.map(changedRow) ?? this.#ownLines());
  }

  #ownLines() {
    const { frames, places, files, statements } = this.profile.data;
    const byFrame = [...this.weights.tally((frame) => [frame])];
    /** @type {Map<string, Row>} */
    const rows = new Map();
    for (const [frame, { self }] of byFrame.sort((a, b) => ascending(b[1].self, a[1].self))) {
      const [host, placeId] = frames[frame];
      const [file, line] = places[placeId] ?? [];
      if (!self || !line || file < 0) continue;
      const fn = this.profile.chains[frame].at(-1) ?? host;
      const at = sourceKey(file, line);
      const key = `${at} ${this.profile.functions[fn].name}`;
      const row = rows.get(key) ?? {
        ...{ fn, host, at, self: 0n, total: 0n, oldSelf: 0n, oldTotal: 0n },
        path: files[file].path,
        place: `${files[file].name}:${line}`,
        statement: statements?.[placeId],
      };
      row.self += self;
      rows.set(key, row);
    }
    return [...rows.values()];
  }
}

/** @type {(line: import('./data.js').ChangedLine, index: number) => Row} */
function changedRow(line, index) {
  const values = {
    self: BigInt(line.self),
    oldSelf: BigInt(line.oldSelf),
    total: 0n,
    oldTotal: 0n,
  };
  return { ...line, ...values, at: String(index) };
}
