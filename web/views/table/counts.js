// The columns that say what ran, and how often.
import { element, filled } from '../../base/dom.js';
import { fractionOf, shareText } from '../../base/format.js';
import { countColumn, timeColumn, widthOf } from './kinds.js';

/**
 * @typedef {import('../../model/figures.js').Row} Row
 * @typedef {import('../../model/scene.js').Scene} Scene
 * @typedef {import('./kinds.js').Column} Column
 */

const blank = () => element('span', '');
const yes = () => element('span', 'figure', 'yes');
/** @param {string} word */
const idle = (word) => element('span', 'figure never', word);

/** @type {Column} */
const branches = {
  title: 'Branches',
  width: widthOf('Branches', '100 of 100'),
  key: ({ ways }) => (ways ? ways[1] - ways[0] : 0),
  cell: ({ ways }) => (ways ? element('span', 'figure partly', ways.join(' of ')) : blank()),
};

/** @type {(scene: Scene) => Column[]} */
export function lineCountColumns({ figures }) {
  const lines = figures.isWhole ? figures.lines() : [];
  if (!lines.some(({ count }) => count !== undefined)) return [];
  const greatest = lines.reduce((most, { count = 0n }) => (count > most ? count : most), 0n);
  const { lacksCounts } = figures.profile.data;
  const counts = countColumn(lacksCounts ? 'Ran' : 'Count', greatest, (row) => row.count ?? -1n);
  const ran = lacksCounts ? yes : counts.cell;
  const word = figures.profile.idleWord();
  /** @param {Row} row */
  const cell = (row) => (row.count ? ran(row) : row.count === 0n ? idle(word) : blank());
  const each = timeColumn('Self/count', (row) => figures.timeEach(row, row.count));
  return [
    { ...counts, cell, width: Math.max(counts.width, widthOf('', word)) },
    ...(figures.time?.resolution ? [each] : []),
    ...(figures.metric.isComplete && lines.some(({ ways }) => ways) ? [branches] : []),
  ];
}

/** @type {(scene: Scene, title: string, field: 'calls' | 'order' | 'bytes') => Column[]} */
function fieldColumn({ profile }, title, field) {
  const { functions, data } = profile;
  let greatest = -1;
  for (const info of functions) greatest = Math.max(greatest, Number(info[field] ?? -1));
  if (greatest < 0) return [];
  /** @param {Row} row */
  const valueOf = ({ fn }) => {
    const value = functions[fn][field] ?? 0;
    return typeof value === 'string' ? BigInt(value) : value;
  };
  const made = countColumn(title, greatest, valueOf);
  /** @param {Row} row */
  const cell = (row) => {
    const value = functions[row.fn][field];
    if (value) return made.cell(row);
    const isIdle = value === 0 || (field === 'calls' && functions[row.fn].ran === false);
    return isIdle && field !== 'bytes' ? idle(profile.idleWord(row.fn)) : blank();
  };
  /** @param {Row} row */
  const earliestFirst = (row) => -(functions[row.fn].order || Infinity);
  const width = data.mayMissCode ? Math.max(made.width, widthOf('', 'not seen')) : made.width;
  return [{ ...made, cell, width, key: field === 'order' ? earliestFirst : valueOf }];
}

/** @type {(scene: Scene) => Column[]} */
function ranColumn({ profile }) {
  const { functions } = profile;
  if (functions.some((it) => it.order) || functions.every((it) => it.ran === undefined)) return [];
  /** @param {Row} row */
  const cell = ({ fn }) =>
    functions[fn].ran ? yes() : functions[fn].ran === false ? idle(profile.idleWord(fn)) : blank();
  const width = Math.max(9, widthOf('', profile.idleWord()));
  return [{ title: 'Ran', width, key: ({ fn }) => Number(functions[fn].ran ?? -1), cell }];
}

/** @type {(scene: Scene) => Column[]} */
function codeRunColumn({ profile: { functions } }) {
  /** @param {Row} row */
  const key = ({ fn }) => fractionOf(functions[fn].bytesRun ?? 0, functions[fn].bytes ?? 0);
  /** @param {Row} row */
  const cell = (row) => {
    const { bytes, bytesRun = 0 } = functions[row.fn];
    const text = bytes ? shareText(bytesRun, bytes) : '';
    return filled(element('span', 'figure bar covered', text), key(row));
  };
  return functions.some((it) => it.bytesRun) ? [{ title: 'Code run', width: 12, key, cell }] : [];
}

/** @type {(scene: Scene) => Column[]} */
export function functionCountColumns(scene) {
  const { profile, figures } = scene;
  if (!figures.isWhole) return [];
  /** @param {Row} row */
  const timeEach = (row) => figures.timeEach(row, profile.functions[row.fn].calls);
  const { isOfFile } = figures.metric;
  const ofCoverage = () => [
    ...(isOfFile ? [] : fieldColumn(scene, 'Order', 'order')),
    ...ranColumn(scene),
    ...codeRunColumn(scene),
    ...(isOfFile ? [] : fieldColumn(scene, 'Bytes', 'bytes')),
  ];
  return [
    ...(figures.metric.name === 'calls' ? [] : fieldColumn(scene, 'Calls', 'calls')),
    ...(figures.time && !figures.showsInlined ? [timeColumn('Self/call', timeEach)] : []),
    // Beside time, these are only in the way.
    ...(figures.metric.isComplete ? ofCoverage() : []),
  ];
}
