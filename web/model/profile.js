// The profile's stacks. Values are BigInts, so that 64-bit counts stay exact.
import { hasBlock, placeChain, readBlock, readNodes, readSamples } from './data.js';
import { Weights } from './weights.js';
import { ascending } from '../base/format.js';

/**
 * @typedef {import('./data.js').Samples} Samples
 * @typedef {import('./data.js').Metric & {samples: Samples, threads: Map<number, bigint>}} Metric
 * @typedef {{range?: number[], thread?: number}} Part Of a run. A range is in milliseconds.
 */

export async function readProfile(prefix = '') {
  /** @type {import('./data.js').ProfileData} */
  const data = await readBlock(`${prefix}profile-0`);
  const [nodes, samples] = await Promise.all([
    readNodes(prefix),
    Promise.all(
      data.scales?.map((scale, side) => readSamples(prefix, side, scale)) ??
        data.metrics.map((_, number) => readSamples(prefix, number)),
    ),
  ]);
  const oldSamples = data.scales && samples.shift();
  const [omitted] = hasBlock('omitted-0') ? await readBlock('omitted-0') : [0];
  return new Profile({ ...data, prefix, omitted }, nodes, samples, oldSamples);
}

export class Profile {
  /** @type {Map<string, number>} */
  #inlinedIds = new Map();
  /** @type {Promise<void> | undefined} */
  #readingGaps;
  /** @type {import('./data.js').GapsData | undefined} Once `readGaps` is done. */
  gaps;

  /**
   * @param {import('./data.js').ProfileData & {prefix: string, omitted: number}} data
   * @param {import('./data.js').Nodes} nodes
   * @param {Samples[]} samples By metric.
   * @param {Samples} [oldSamples]
   */
  constructor(data, nodes, samples, oldSamples) {
    this.data = data;
    this.nodes = nodes;
    /** @type {import('./data.js').Frame[]} */
    this.frames = data.frames ?? data.functions.map((_, fn) => [fn, -1, -1, -1, -1]);
    /** @type {Metric[]} */
    this.metrics = data.metrics.map((metric, i) => ({
      ...metric,
      samples: samples[i],
      threads: threadTotals(samples[i]),
    }));
    this.oldSamples = oldSamples;
    this.isDiff = Boolean(data.changedLines);
    this.isOwn = data.files.some(({ isOwn }) => isOwn);
    this.hasCode = data.functions.some(({ hasCode }) => hasCode);
    /** The compiled functions, then the inlined ones. */
    this.functions = [...data.functions];
    /** By frame: its function, then those inlined into it, outermost first. */
    this.chains = this.frames.map((frame) => this.#chainOf(frame));
    this.hasInlined = Boolean(data.hasInlined) || this.#inlinedIds.size > 0;
    this.hasGaps = hasBlock(`${data.prefix}gaps-0`);
    this.plainChains = this.frames.map(([fn]) => [fn]);
    this.steps = tourOf(nodes.parents);
  }

  /** @param {import('./data.js').Frame} frame */
  #chainOf([fn, place]) {
    const [outermost, ...inlined] = placeChain(this.data.places, place).reverse();
    const ids = inlined.map((at) => this.functionAt(fn, at));
    // Own code can be inlined into a library's function.
    const isLeftOut = this.isOwn && ids.length && !this.data.files[outermost[0]]?.isOwn;
    return isLeftOut ? ids : [fn, ...ids];
  }

  /**
   * The innermost function at a place in the code of `host`.
   * @type {(host: number, place: import('./data.js').Place) => number}
   */
  functionAt(host, [file, , , name, shortName]) {
    if (name === null) return host;
    const { module } = this.functions[host];
    const key = `${module}\0${name}`;
    let id = this.#inlinedIds.get(key);
    if (id === undefined) {
      const info = { name, shortName, module, kind: 'inlined', mark: '[inlined]' };
      id = this.functions.push({ ...info, file: file < 0 ? undefined : file }) - 1;
      this.#inlinedIds.set(key, id);
    }
    return id;
  }

  /**
   * What to say of a line that was not counted as run, or of such a function.
   * @param {number} [fn]
   */
  idleWord(fn) {
    const isWhole = fn !== undefined && this.functions[fn].kind !== 'inlined';
    return (isWhole ? this.data.mayMissFunctions : this.data.mayMissCode) ? 'not seen' : 'never';
  }

  /** Gives ids to the inlined functions that never ran, the same ones whenever it is called. */
  readGaps() {
    return (this.#readingGaps ??= readBlock(`${this.data.prefix}gaps-0`).then(
      (/** @type {import('./data.js').GapsData} */ gaps) => {
        const { lacksCounts, mayMissCode } = this.data;
        const never = lacksCounts || mayMissCode ? { ran: false } : { calls: 0 };
        for (const [host, id] of gaps.inlined) {
          const info = this.functions[this.functionAt(host, gaps.places[id])];
          Object.assign(info, { host, line: gaps.places[id][1] }, never);
        }
        for (const [host, id] of [...gaps.lines, ...gaps.branches]) {
          this.functionAt(host, gaps.places[id]);
        }
        this.gaps = gaps;
      },
    ));
  }

  /**
   * A function's first line, or else its file or its module.
   * @param {number} fn
   */
  homeOf(fn) {
    const { file, line, module = '' } = this.functions[fn];
    return file === undefined ? module : `${this.data.files[file].name}${line ? `:${line}` : ''}`;
  }

  /**
   * The rule of the text diff, which the page applies to frames and totals too.
   * @type {(value: bigint, old: bigint) => boolean}
   */
  isNoise(value, old) {
    const { noiseErrors, scales } = this.data;
    if (!noiseErrors || !scales || value === old) return false;
    const variance = Number(old) * Number(scales[0]) + Number(value) * Number(scales[1]);
    return Math.abs(Number(value - old)) <= noiseErrors * Math.sqrt(variance);
  }

  /**
   * @param {Pick<Metric, 'samples' | 'timeline'>} metric
   * @param {Part} part
   */
  weightsOf({ samples, timeline }, { range, thread }) {
    const values = new Array(this.nodes.parents.length).fill(0n);
    samples.values.forEach((value, i) => {
      const time = samples.slices[i] * (timeline?.sliceMilliseconds ?? 0);
      if (range && (time < range[0] || time >= range[1])) return;
      if (thread === undefined || samples.threads[i] === thread) values[samples.nodes[i]] += value;
    });
    return new Weights(this, values);
  }

  /**
   * By node: whether its stack holds a frame that passes the test.
   * @param {(frame: number) => boolean} test
   */
  stacksHolding(test) {
    const { parents, frames } = this.nodes;
    const passes = this.frames.map((_, frame) => test(frame));
    const holds = new Uint8Array(parents.length);
    parents.forEach((parent, node) => {
      holds[node] = passes[frames[node]] || (parent >= 0 && holds[parent]) ? 1 : 0;
    });
    return holds;
  }
}

/**
 * The total of each thread that has one, greatest first.
 * @param {Samples} samples
 */
function threadTotals({ threads, values }) {
  /** @type {Map<number, bigint>} */
  const totals = new Map();
  threads.forEach((thread, i) => totals.set(thread, (totals.get(thread) ?? 0n) + values[i]));
  return new Map([...totals].sort((a, b) => ascending(b[1], a[1])));
}

/**
 * A depth-first tour: each node on entering, and its complement on leaving.
 * @param {Int32Array} parents
 */
function tourOf(parents) {
  const sizes = new Int32Array(parents.length).fill(2);
  for (let node = parents.length - 1; node >= 0; node--) {
    if (parents[node] >= 0) sizes[parents[node]] += sizes[node];
  }
  const steps = new Int32Array(2 * parents.length);
  const nextFree = new Int32Array(parents.length + 1); // By parent, from -1.
  parents.forEach((parent, node) => {
    const start = nextFree[parent + 1];
    nextFree[parent + 1] += sizes[node];
    nextFree[node + 1] = start + 1;
    steps[start] = node;
    steps[start + sizes[node] - 1] = ~node;
  });
  return steps;
}
