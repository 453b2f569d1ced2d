// One value for each node of a profile, and sums of them.

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {{self: bigint, total: bigint, open: number}} Tally
 */

export class Weights {
  /** @type {bigint[] | undefined} */
  #selves;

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
      const parent = profile.nodes.parents[node];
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
    const { steps, nodes } = this.profile;
    /** @type {Map<Key, Tally>} */
    const tallies = new Map();
    for (const step of steps) {
      const node = step < 0 ? ~step : step;
      if (!this.totals[node]) continue;
      let tally;
      for (const key of keysOf(nodes.frames[node], node)) {
        tally = tallies.get(key);
        if (!tally) tallies.set(key, (tally = { self: 0n, total: 0n, open: 0 }));
        if (step < 0) tally.open--;
        else if (tally.open++ === 0) tally.total += this.totals[node];
      }
      if (tally && step >= 0) tally.self += this.values[node];
    }
    return tallies;
  }

  /** By frame. */
  get selves() {
    if (this.#selves) return this.#selves;
    const selves = (this.#selves = this.profile.frames.map(() => 0n));
    this.values.forEach(
      (value, node) => value && (selves[this.profile.nodes.frames[node]] += value),
    );
    return selves;
  }

  /** @param {Uint8Array} isChosen By node. */
  sumOf(isChosen) {
    return this.values.reduce((sum, value, node) => (isChosen[node] ? sum + value : sum), 0n);
  }
}
