// The profile's stacks, and sums over them. Values are BigInts, so that 64-bit counts stay exact.
import { placeChain } from './data.js';

/** @typedef {{self: bigint, total: bigint, open: number}} Tally */

export class Profile {
  /** @type {Map<string, number>} */
  #inlinedIds = new Map();

  /** @param {import('./data.js').ProfileData} data */
  constructor(data) {
    this.data = data;
    this.isDiff = Boolean(data.changedLines);
    this.hasCode = data.functions.some(({ hasCode }) => hasCode);
    /** The compiled functions, then the inlined ones. */
    this.functions = [...data.functions];
    /** By frame: its function, then those inlined into it, outermost first. */
    this.chains = data.frames.map((frame) => this.#chainOf(frame));
    this.plainChains = data.frames.map(([fn]) => [fn]);
    this.steps = tourOf(data.nodes);
  }

  /** @param {import('./data.js').Frame} frame */
  #chainOf([fn, place]) {
    const inlined = placeChain(this.data.places, place).slice(0, -1).reverse();
    const { module } = this.functions[fn];
    return [fn, ...inlined.map((at) => this.#inlinedId(module, at[3] ?? '', at[4]))];
  }

  /** @type {(module: string | undefined, name: string, brief: string | null) => number} */
  #inlinedId(module, name, brief) {
    const key = `${module}\0${name}`;
    let id = this.#inlinedIds.get(key);
    if (id === undefined) {
      id = this.functions.push({ name, brief, module, kind: 'inlined', mark: '[inlined]' }) - 1;
      this.#inlinedIds.set(key, id);
    }
    return id;
  }

  /**
   * The rule of the text diff, which the page applies to frames and totals too.
   * @type {(value: bigint, old: bigint) => boolean}
   */
  isNoise(value, old) {
    const { noise } = this.data;
    if (!noise || value === old) return false;
    const variance = Number(old) * noise.oldSample + Number(value) * noise.newSample;
    return Math.abs(Number(value - old)) <= noise.errors * Math.sqrt(variance);
  }

  /**
   * The value of each node, within a range of milliseconds if there is one.
   * @param {number[] | undefined} range
   */
  valuesIn(range) {
    const { nodes, timeline } = this.data;
    if (!range || !timeline) return nodes.map((node) => BigInt(node[2]));
    const values = nodes.map(() => 0n);
    for (const [slice, node, value] of timeline.moments) {
      const time = slice * timeline.sliceMilliseconds;
      if (time >= range[0] && time < range[1]) values[node] += BigInt(value);
    }
    return values;
  }

  /**
   * By node: whether its stack holds a frame that passes the test.
   * @param {(frame: number) => boolean} test
   */
  stacksHolding(test) {
    const passes = this.data.frames.map((_, frame) => test(frame));
    const holds = new Uint8Array(this.data.nodes.length);
    this.data.nodes.forEach(([parent, frame], node) => {
      holds[node] = passes[frame] || (parent >= 0 && holds[parent]) ? 1 : 0;
    });
    return holds;
  }
}

/**
 * A depth-first tour: each node on entering, and its complement on leaving.
 * @param {import('./data.js').Stack[]} nodes
 */
function tourOf(nodes) {
  const sizes = new Int32Array(nodes.length).fill(2);
  for (let node = nodes.length - 1; node >= 0; node--) {
    if (nodes[node][0] >= 0) sizes[nodes[node][0]] += sizes[node];
  }
  const steps = new Int32Array(2 * nodes.length);
  const nextFree = new Int32Array(nodes.length + 1); // By parent, from -1.
  nodes.forEach(([parent], node) => {
    const start = nextFree[parent + 1];
    nextFree[parent + 1] += sizes[node];
    nextFree[node + 1] = start + 1;
    steps[start] = node;
    steps[start + sizes[node] - 1] = ~node;
  });
  return steps;
}

/** One value for each node of a profile. */
export class Weights {
  /**
   * @param {Profile} profile
   * @param {bigint[]} values
   */
  constructor(profile, values) {
    this.profile = profile;
    this.values = values;
    /** With all that a node calls. */
    this.totals = values.slice();
    this.total = 0n;
    for (let node = values.length - 1; node >= 0; node--) {
      const parent = profile.data.nodes[node][0];
      if (parent >= 0) this.totals[parent] += this.totals[node];
      else this.total += this.totals[node];
    }
  }

  /**
   * Sums by key. A stack counts once, however often it holds a key.
   * @template Key
   * @param {(frame: number, node: number) => Key[]} keysOf The last key gets the self value.
   */
  tally(keysOf) {
    const { steps, data } = this.profile;
    /** @type {Map<Key, Tally>} */
    const tallies = new Map();
    for (const step of steps) {
      const node = step < 0 ? ~step : step;
      if (!this.totals[node]) continue;
      let tally;
      for (const key of keysOf(data.nodes[node][1], node)) {
        tally = tallies.get(key);
        if (!tally) tallies.set(key, (tally = { self: 0n, total: 0n, open: 0 }));
        if (step < 0) tally.open--;
        else if (tally.open++ === 0) tally.total += this.totals[node];
      }
      if (tally && step >= 0) tally.self += this.values[node];
    }
    return tallies;
  }

  /** @param {Uint8Array} isChosen By node. */
  sumOf(isChosen) {
    return this.values.reduce((sum, value, node) => (isChosen[node] ? sum + value : sum), 0n);
  }
}
