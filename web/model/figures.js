// All figures of one metric in one part of a run, with or without inlined functions.
import { ascending, magnitude } from '../base/format.js';
import { Latest } from '../base/latest.js';
import { linesOf } from './lines.js';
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
 * @property {string | null} [statement] Null if its text is missing.
 * @property {string} [at] Its key in the code of `host`.
 * @property {number} [host]
 * @property {number[]} [hosts] All the functions that it was compiled or inlined into.
 * @property {number[]} [frames] Those at this line.
 * @property {bigint} [count] How often it ran.
 * @property {number[]} [ways] Those that its branches took and have, if some were never taken.
 * @property {[edit: number, side: number]} [edit]
 */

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
      (metric.isOfFile || !chosen.isOfFile) &&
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
  /** @type {Map<number, Row> | undefined} */
  #functions;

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
  }

  /** With those that are known never to have run. */
  get functions() {
    if (this.#functions) return this.#functions;
    const rows = this.#rowsBy((frame) => this.chains[frame], this.others);
    const { data, functions } = this.profile;
    const others = this.others.map(() => 0n);
    const count = this.showsInlined ? functions.length : data.functions.length;
    for (let fn = 0; data.coverage && this.isWhole && fn < count; fn++) {
      if (rows.has(fn) || (functions[fn].ran ?? functions[fn].calls) === undefined) continue;
      rows.set(fn, { fn, self: 0n, total: 0n, oldSelf: 0n, oldTotal: 0n, others });
    }
    return (this.#functions = rows);
  }

  /** @param {Row} row */
  hasNeverRun({ fn, at, count }) {
    if (at !== undefined) return count === 0n;
    const { calls, ran } = this.profile.functions[fn];
    return calls === 0 || ran === false;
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
   * @param {{weights: import('./weights.js').Weights}[]} [others]
   */
  #rowsBy(functionsOf, others = []) {
    const now = this.weights.tally(functionsOf);
    const old = this.oldWeights?.tally(functionsOf) ?? new Map();
    const tallies = others.map(({ weights }) => weights.tally(functionsOf));
    const all = [now, old, ...tallies].flatMap((tally) => [...tally.keys()]);
    /** @type {Map<number, Row>} */
    const rows = new Map();
    for (const fn of new Set(all)) {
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
    return (
      [...hosts].sort((a, b) => ascending(b[1].total, a[1].total))[0]?.[0] ??
      this.profile.functions[fn].host
    );
  }

  lines() {
    return (this.#lines ??= linesOf(this));
  }
}
