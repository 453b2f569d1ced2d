// What a search finds: any text that a view shows of a function or a line.
import { printable } from '../base/format.js';
import { markOf } from './data.js';

/**
 * @typedef {import('./figures.js').Figures} Figures
 * @typedef {import('./figures.js').Row} Row
 */

/** Text between slashes is a regular expression. Either kind ignores case. */
export class Query {
  /** Why it is no expression, though it stands between slashes. */
  error = '';
  #pattern;
  #hasEscape;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
    const source = /^\/(.+)\/$/s.exec(text)?.[1];
    this.isExpression = source !== undefined;
    this.#pattern = new RegExp(text.replace(/[$(-+.?[-^{-}]/g, '\\$&'), 'i');
    try {
      if (source) this.#pattern = new RegExp(source, 'i');
    } catch (error) {
      this.error = String(/** @type {Error} */ (error).message.split(': ').at(-1)).toLowerCase();
    }
    this.#hasEscape = text.includes('\\');
    /** Folders would match too many words, so they count only for what looks like a path. */
    this.isPath = (this.error ? text : (source ?? text)).includes('/');
  }

  /** @param {string | null | undefined} text */
  test(text) {
    if (!text) return false;
    return this.#pattern.test(text) || (this.#hasEscape && this.#pattern.test(printable(text)));
  }

  /** @param {import('./data.js').FunctionInfo} info */
  testName(info) {
    const mark = markOf(info);
    return (
      this.test(info.name) ||
      this.test(info.shortName) ||
      (mark !== '' && (this.test(mark) || this.test(`${info.name} ${mark}`)))
    );
  }
}

/** @type {(count: number, test: (fn: number) => boolean) => (fn: number) => boolean} */
function remembered(count, test) {
  /** @type {boolean[]} */
  const known = new Array(count);
  return (fn) => (known[fn] ??= test(fn));
}

/** What a query finds in one view. */
export class Matches {
  /** @type {(fn: number) => boolean} */
  hasFunction;
  #isNamed;

  /**
   * @param {Query} query
   * @param {Figures} figures
   * @param {string} view
   */
  constructor(query, { profile, chains }, view) {
    const { functions, data } = profile;
    this.query = query;
    const isNamed = (this.#isNamed = remembered(functions.length, (fn) =>
      query.testName(functions[fn]),
    ));
    /** @param {number} fn */
    const isAtHome = (fn) =>
      query.test(profile.homeOf(fn)) ||
      (query.isPath && query.test(data.files[functions[fn].file ?? -1]?.path));
    // The graph shows no files, so there they count only if no name matches.
    const namesOnly = view === 'flame' && chains.some((chain) => chain.some(isNamed));
    this.hasFunction = namesOnly
      ? isNamed
      : remembered(functions.length, (fn) => isNamed(fn) || isAtHome(fn));
  }

  /** @param {Row} row */
  hasRow({ fn, shown, hosts, place, path, statement, edit }) {
    if (place === undefined) return this.hasFunction(fn);
    const { query } = this;
    return (
      query.test(place) ||
      query.test(statement) ||
      (query.isPath && query.test(path)) ||
      (shown ? query.testName(shown) : this.#isNamed(fn)) ||
      Boolean(hosts?.some(this.#isNamed)) ||
      (edit !== undefined && query.test('edited'))
    );
  }
}

/**
 * By node: whether the matches have its value. Functions have all that they call, and lines not.
 * @type {(matches: Matches, figures: Figures, lines: Row[] | undefined) => Uint8Array}
 */
export function stacksMatching(matches, { profile, chains, metric }, lines) {
  if (!metric.hasStacks && !metric.timeline) return new Uint8Array(); // No view would read it.
  if (!lines) return profile.stacksHolding((frame) => chains[frame].some(matches.hasFunction));
  const frames = new Set(lines.flatMap((row) => row.frames ?? []));
  return Uint8Array.from(profile.nodes.frames, (frame) => Number(frames.has(frame)));
}
