// The trees that the flame graph draws. A branch has a new and an old value; outside a diff the
// old one is 0.
import { ascending } from '../base/format.js';

/** How many steps an inverted tree may be grown by for one search. */
const MOST_GROWTH = 200_000;

export class Branch {
  value = 0n;
  old = 0n;
  self = 0n;
  oldSelf = 0n;
  /** The depth of the deepest branch. Only a root has it. */
  height = 0;
  /**
   * In an inverted tree, the branches of the call tree that this one is yet to be grown from.
   * @type {{at: Branch, leaf: Branch}[]}
   */
  seeds = [];
  /** @type {Map<number, Branch> | undefined} */
  byFunction;
  /** @type {Branch[] | undefined} */
  #children;

  /**
   * @param {Branch | undefined} parent
   * @param {number} fn -1 for the root.
   * @param {number} host The compiled function that holds its code.
   */
  constructor(parent, fn, host) {
    this.parent = parent;
    this.fn = fn;
    this.host = host;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** @type {(fn: number, host: number) => Branch} */
  child(fn, host) {
    this.byFunction ??= new Map();
    let child = this.byFunction.get(fn);
    if (!child) this.byFunction.set(fn, (child = new Branch(this, fn, host)));
    return child;
  }

  /** Greatest first. An inverted tree grows only here, since all of it can be quadratic. */
  get children() {
    if (this.#children) return this.#children;
    for (const { at, leaf } of this.seeds) {
      if (!at.parent) continue;
      const child = this.child(at.fn, at.host);
      child.value += leaf.self;
      child.old += leaf.oldSelf;
      child.seeds.push({ at: at.parent, leaf });
    }
    this.seeds = [];
    this.#children = [...(this.byFunction?.values() ?? [])];
    return this.#children.sort(
      (a, b) => ascending(b.value + b.old, a.value + a.old) || a.fn - b.fn,
    );
  }

  /** From the root down to this branch. */
  lineage() {
    /** @type {Branch[]} */
    const branches = [this];
    for (let at = this.parent; at; at = at.parent) branches.push(at);
    return branches.reverse();
  }

  get path() {
    return this.lineage()
      .slice(1)
      .map((branch) => branch.fn)
      .join('.');
  }

  /**
   * Goes as far down a path as there are branches.
   * @param {string} path
   */
  follow(path) {
    /** @type {Branch} */
    let at = this;
    for (const fn of path.split('.')) {
      const next = at.children.find((child) => String(child.fn) === fn);
      if (!next) break;
      at = next;
    }
    return at;
  }

  /**
   * The largest branch below this one that passes a test; of equal ones, the nearest.
   * @param {(branch: Branch) => boolean} test
   * @param {(branch: Branch) => bigint} sizeOf
   * @param {(branch: Branch) => boolean} [leadsOn] Whether to look below a branch.
   */
  largest(test, sizeOf, leadsOn = () => true) {
    let best;
    let [size, grown] = [0n, 0];
    /** @type {Branch[]} */
    const pending = [this];
    for (const at of pending) {
      if (sizeOf(at) <= size) continue;
      if (at !== this && test(at)) [best, size] = [at, sizeOf(at)];
      else if (at === this || leadsOn(at)) {
        grown += at.seeds.length;
        if (at.seeds.length && at !== this && grown > MOST_GROWTH) continue;
        for (const child of at.children) pending.push(child);
      }
    }
    return best;
  }
}

/**
 * @param {import('./figures.js').Figures} figures
 * @param {boolean} foldsRecursion Whether a function's calls to itself are folded into it.
 */
export function callTree({ profile, chains, weights, oldWeights }, foldsRecursion) {
  const root = new Branch(undefined, -1, -1);
  root.value = weights.total;
  root.old = oldWeights?.total ?? 0n;
  /** @type {Branch[]} */
  const ends = new Array(profile.nodes.parents.length);
  profile.nodes.parents.forEach((parent, node) => {
    const [value, old] = [weights.totals[node], oldWeights?.totals[node] ?? 0n];
    if (!value && !old) return;
    const frame = profile.nodes.frames[node];
    let at = parent < 0 ? root : ends[parent];
    for (const fn of chains[frame]) {
      if (foldsRecursion && at.fn === fn) continue;
      at = at.child(fn, profile.frames[frame][0]);
      at.value += value;
      at.old += old;
    }
    at.self += weights.values[node];
    at.oldSelf += oldWeights?.values[node] ?? 0n;
    root.height = Math.max(root.height, at.depth);
    ends[node] = at;
  });
  return root;
}

/** @param {Branch} tree The root of a call tree. */
export function invertedTree(tree) {
  const root = new Branch(undefined, -1, -1);
  Object.assign(root, { value: tree.value, old: tree.old, height: tree.height });
  const pending = [tree];
  for (let leaf; (leaf = pending.pop());) {
    if (leaf.self || leaf.oldSelf) root.seeds.push({ at: leaf, leaf });
    for (const child of leaf.byFunction?.values() ?? []) pending.push(child);
  }
  return root;
}

/**
 * The path that stands for another in a tree with inlined functions or recursion shown otherwise.
 * @param {Branch} root
 * @param {string} path
 * @param {(fn: number) => boolean} isInlined
 */
export function likePath(root, path, isInlined) {
  /** @param {Branch} branch */
  const isExtra = ({ fn, parent }) => isInlined(fn) || fn === parent?.fn;
  let at = root;
  for (const fn of path.split('.').map(Number)) {
    const direct = at.children.find((child) => child.fn === fn);
    if (!direct && (fn === at.fn || isInlined(fn))) continue;
    const next =
      direct ??
      at.largest(
        (it) => it.fn === fn,
        (it) => it.value + it.old,
        isExtra,
      );
    if (!next) break;
    at = next;
  }
  return at.path;
}
