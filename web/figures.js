// All figures of one metric in one part of a run, with or without inlined functions.
import { ascending, magnitude } from './format.js';
import { Latest } from './latest.js';
import { callTree, invertedTree } from './tree.js';

/**
 * @typedef {import('./profile.js').Metric} Metric
 * @typedef {import('./profile.js').Part} Part
 *
 * @typedef {object} Row A function or a line.
 * @property {number} fn
 * @property {bigint} self
 * @property {bigint} total
 * @property {bigint} oldSelf
 * @property {bigint} oldTotal
 * @property {bigint[]} others Self values, as the `others` of its figures list them.
 * @property {string} [path] This and the rest are a line's.
 * @property {import('./data.js').FunctionInfo} [shown] What to show in place of `fn`.
 * @property {string} [place]
 * @property {string} [statement]
 * @property {string} [at] Its key in the code of `host`.
 * @property {number} [host]
 * @property {bigint} [count] How often it ran.
 */

/** @type {(file: number, line: number) => string} */
export const sourceKey = (file, line) => `s${file}.${line}`;

/**
 * The metrics that stand beside the chosen one. Of two of which one includes the other, one is
 * enough. A part of a run cannot be found in the values of other runs.
 * @type {(metrics: Metric[], chosen: Metric, part: Part) => Metric[]}
 */
function otherMetrics(metrics, chosen, { range, thread }) {
  return metrics.filter(
    (metric) =>
      metric !== chosen &&
      !metric.includes &&
      metric.name !== chosen.includes &&
      (metric.run === chosen.run || (!range && thread === undefined)) &&
      (metric.timeline || !range),
  );
}

export class Figures {
  /** @type {Latest<import('./tree.js').Branch>} */
  #tree = new Latest();
  /** @type {Latest<import('./tree.js').Branch>} */
  #inverted = new Latest();
  /** @type {Row[] | undefined} */
  #lines;

  /**
   * @param {import('./profile.js').Profile} profile
   * @param {Metric} metric
   * @param {Part} part
   * @param {boolean} showsInlined
   */
  constructor(profile, metric, part, showsInlined) {
    this.profile = profile;
    this.metric = metric;
    this.range = part.range;
    this.thread = part.thread;
    /** Counts of calls and executions are of whole runs. */
    this.isWhole = !part.range && part.thread === undefined;
    this.showsInlined = showsInlined;
    this.chains = showsInlined ? profile.chains : profile.plainChains;
    this.weights = profile.weightsOf(metric, part);
    this.oldWeights = profile.oldSamples && profile.weightsOf({ samples: profile.oldSamples }, {});
    this.total = this.weights.total;
    this.others = otherMetrics(profile.metrics, metric, part).map((other) => ({
      metric: other,
      weights: profile.weightsOf(other, part),
    }));
    const neverRan =
      profile.data.coverage && this.isWhole
        ? profile.data.functions.flatMap(({ bytes }, fn) => (bytes === undefined ? [] : [fn]))
        : [];
    this.functions = this.#rowsBy((frame) => this.chains[frame], this.others, neverRan);
  }

  /**
   * The nanoseconds for each of `count` executions, or 0 if they are unknown.
   * @param {{self: bigint, others: bigint[]}} row
   * @param {import('./data.js').Count | bigint | undefined} count
   */
  timeEach({ self, others }, count) {
    const { name, timeMetric, timeEach = 0 } = this.metric;
    const other = this.others.findIndex(({ metric }) => metric.name === timeMetric);
    const value = name === timeMetric ? self : (others[other] ?? 0n);
    return Number(count) ? (Number(value) * timeEach) / Number(count) : 0;
  }

  /** The metric that `timeEach` divides, if there is one. */
  get time() {
    const { timeMetric } = this.metric;
    return this.isWhole ? this.profile.metrics.find(({ name }) => name === timeMetric) : undefined;
  }

  /**
   * @param {(frame: number, node: number) => number[]} functionsOf
   * @param {{weights: import('./profile.js').Weights}[]} [others]
   * @param {Iterable<number>} [listed] Get a row even without a value.
   */
  #rowsBy(functionsOf, others = [], listed = []) {
    const now = this.weights.tally(functionsOf);
    const old = this.oldWeights?.tally(functionsOf) ?? new Map();
    const tallies = others.map(({ weights }) => weights.tally(functionsOf));
    const all = [now, old, ...tallies].flatMap((tally) => [...tally.keys()]);
    /** @type {Map<number, Row>} */
    const rows = new Map();
    for (const fn of new Set([...all, ...listed])) {
      const { self = 0n, total = 0n } = now.get(fn) ?? {};
      const { self: oldSelf = 0n, total: oldTotal = 0n } = old.get(fn) ?? {};
      const selves = tallies.map((tally) => tally.get(fn)?.self ?? 0n);
      rows.set(fn, { fn, self, total, oldSelf, oldTotal, others: selves });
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
    const { parents, frames } = this.profile.nodes;
    const rows = this.#rowsBy((frame, node) => {
      const chain = this.chains[frame];
      const parent = parents[node];
      const found = [];
      let caller = parent < 0 ? -1 : (this.chains[frames[parent]].at(-1) ?? -1);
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
    const { chains, frames } = this.profile;
    const hosts = this.weights.tally((frame) =>
      chains[frame].includes(fn) ? [frames[frame][0]] : [],
    );
    return [...hosts].sort((a, b) => ascending(b[1].total, a[1].total))[0]?.[0];
  }

  lines() {
    return (this.#lines ??= this.profile.data.changedLines?.map(changedRow) ?? this.#ownLines());
  }

  /** The lines that have a value of any metric, each in the function with most of it. */
  #ownLines() {
    const { places, files, source = [] } = this.profile.data;
    const texts = new Map(source.map(([file, line, text]) => [sourceKey(file, line), text]));
    /** @type {Map<string, Row>} */
    const rows = new Map();
    [this, ...this.others].forEach(({ weights }, column) => {
      const byFrame = [...weights.tally((frame) => [frame])];
      for (const [frame, { self }] of byFrame.sort((a, b) => ascending(b[1].self, a[1].self))) {
        const [host, placeId, , , , count] = this.profile.frames[frame];
        const [file, line] = places[placeId] ?? [];
        if (!self || !line || file < 0) continue;
        const fn = this.profile.chains[frame].at(-1) ?? host;
        const at = sourceKey(file, line);
        const key = `${at} ${this.profile.functions[fn].name}`;
        const row = rows.get(key) ?? {
          ...{ fn, host, at, self: 0n, total: 0n, oldSelf: 0n, oldTotal: 0n },
          others: this.others.map(() => 0n),
          count: count === undefined ? undefined : BigInt(count),
          path: files[file].path,
          place: `${files[file].name}:${line}`,
          statement: texts.get(at)?.trimStart(),
        };
        if (column) row.others[column - 1] += self;
        else row.self += self;
        rows.set(key, row);
      }
    });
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
    others: [],
  };
  return { ...line, ...values, at: String(index) };
}
