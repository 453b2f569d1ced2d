// The rows of the table of lines. Their self values add up to the total.
import { ascending } from '../base/format.js';
import { NO_LINE, sourceKey } from './data.js';

/**
 * @typedef {import('./figures.js').Figures} Figures
 * @typedef {import('./figures.js').Row} Row
 * @typedef {Row & {hosts: number[], frames: number[]}} Line
 */

/**
 * Whether a metric can stand beside another's lines.
 * @param {import('./data.js').Metric} metric
 */
export const hasColumnByLine = (metric) => metric.hasSelfByLine && !metric.knowsOnlyCalls;

/** @param {import('./data.js').Place | undefined} place */
const keyOf = (place) => (place?.[1] && place[0] >= 0 ? sourceKey(place[0], place[1]) : NO_LINE);

/** @type {(line: import('./data.js').ChangedLine, index: number) => Row} */
function changedRow(line, index) {
  const values = { self: BigInt(line.self), oldSelf: BigInt(line.oldSelf) };
  const statement = line.statement ?? (line.path ? null : undefined);
  return { ...line, ...values, statement, total: 0n, oldTotal: 0n, others: [], at: String(index) };
}

/**
 * The self value of some frames in each function that was compiled, greatest first.
 * @type {(figures: Figures, frames: number[]) => [host: number, self: bigint][]}
 */
function byHost({ profile, weights }, frames) {
  /** @type {Map<number, bigint>} */
  const sums = new Map();
  for (const frame of frames) {
    const [host] = profile.frames[frame];
    sums.set(host, (sums.get(host) ?? 0n) + weights.selves[frame]);
  }
  return [...sums].sort((a, b) => ascending(b[1], a[1]));
}

/**
 * What each function's copy of a row of the table costs, if there are several.
 * @type {(figures: Figures, fn: number, at: string) => ReturnType<typeof byHost>}
 */
export function copiesOf(figures, fn, at) {
  const { chains, frames, data } = figures.profile;
  const { selves } = figures.weights;
  const chosen = [...frames.keys()].filter(
    (id) =>
      selves[id] &&
      keyOf(data.places[frames[id][1]]) === at &&
      (at !== NO_LINE || chains[id].at(-1) === fn),
  );
  return byHost(figures, chosen);
}

class LineTable {
  /** @type {Map<string, Line>} */
  rows = new Map();

  /** @param {Figures} figures */
  constructor(figures) {
    this.figures = figures;
    const { data, gaps } = figures.profile;
    const source = [...(data.source ?? []), ...(gaps?.source ?? [])];
    this.texts = new Map(source.map(([file, line, text]) => [sourceKey(file, line), text]));
  }

  /**
   * A line is one row wherever its code went. What has no line stays with its function.
   * @type {(fn: number, host: number, place: import('./data.js').Place | undefined) => Line}
   */
  rowAt(fn, host, place) {
    const { functions, data } = this.figures.profile;
    const at = keyOf(place);
    const key = `${at} ${at === NO_LINE ? fn : functions[fn].name}`;
    let row = this.rows.get(key);
    if (row) return row;
    const file = place && at !== NO_LINE ? data.files[place[0]] : undefined;
    // prettier-ignore
    row = {
      fn, host, at, self: 0n, total: 0n, oldSelf: 0n, oldTotal: 0n, hosts: [host], frames: [],
      others: this.figures.others.map(() => 0n),
      path: file?.path,
      place: file ? `${file.name}:${place?.[1]}` : '[no line]',
      statement: file && (this.texts.get(at)?.trimStart() ?? null),
    };
    this.rows.set(key, row);
    return row;
  }

  addValues() {
    const { profile, weights, others } = this.figures;
    profile.frames.forEach(([host, place, , , , count], frame) => {
      const values = others.map((it) =>
        hasColumnByLine(it.metric) ? it.weights.selves[frame] : 0n,
      );
      if (!weights.selves[frame] && !values.some(Boolean)) return;
      const chain = profile.chains[frame];
      const row = this.rowAt(chain.at(-1) ?? host, host, profile.data.places[place]);
      row.self += weights.selves[frame];
      values.forEach((value, i) => (row.others[i] += value));
      row.frames.push(frame);
      if (count !== undefined) row.count = BigInt(count);
    });
    for (const row of this.rows.values()) {
      const hosts = byHost(this.figures, row.frames).map(([host]) => host);
      if (row.fn < profile.data.functions.length) row.fn = hosts[0];
      row.host = hosts[0];
      row.hosts = [...new Set([...hosts, ...row.frames.flatMap((frame) => profile.chains[frame])])];
    }
  }

  /** @param {import('./data.js').GapsData} gaps */
  addGaps({ places, lines, branches }) {
    /** @type {(host: number, id: number) => Line} */
    const rowAt = (host, id) =>
      this.rowAt(this.figures.profile.functionAt(host, places[id]), host, places[id]);
    for (const [host, id] of lines) rowAt(host, id).count = 0n;
    for (const [host, id, ...ways] of branches) rowAt(host, id).ways = ways;
  }
}

/** @type {(figures: Figures) => Row[]} */
export function linesOf(figures) {
  const { data, gaps } = figures.profile;
  if (data.changedLines) return data.changedLines.map(changedRow);
  const table = new LineTable(figures);
  table.addValues();
  if (gaps && figures.isWhole) table.addGaps(gaps);
  return [...table.rows.values()];
}
