// The columns of the tables of functions and lines, for each kind of profile.
import { element, filled, titled } from './dom.js';
import { changeText, countText, fractionOf, growthText, magnitude } from './format.js';
import {
  metricText,
  nameElement,
  printable,
  shareText,
  shortTimeText,
  valueText,
} from './format.js';

/**
 * @typedef {import('./figures.js').Row} Row
 * @typedef {import('./scene.js').Scene} Scene
 *
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width A track of a CSS grid.
 * @property {(row: Row) => bigint | number | string} key Text sorts rising, and figures falling.
 * @property {(row: Row) => HTMLElement} cell
 * @property {boolean} [isText]
 */

const ROOM_FOR_NAME = 70;

/**
 * @param {string} title
 * @param {bigint | number} greatest
 * @param {(row: Row) => bigint | number} key
 * @returns {Column}
 */
function countColumn(title, greatest, key, unit = '') {
  const widest = unit === 'bytes' ? '1.23 MiB' : countText(greatest);
  const width = `${Math.max(title.length + 2, widest.length) + 3}ch`;
  /** @param {Row} row */
  const cell = (row) => element('span', 'figure', valueText(unit, key(row)));
  return { title, width, key, cell };
}

/** @param {string} text */
const capitalized = (text) => printable(text.replace(/^cpu$|^./u, (first) => first.toUpperCase()));

/** @type {(title: string, time: (row: Row) => number) => Column} */
function timeColumn(title, time) {
  /** @param {Row} row */
  const cell = (row) => element('span', 'figure', shortTimeText(time(row)));
  return { title, width: '14ch', key: time, cell };
}

/** @type {(title: string, total: bigint, key: (row: Row) => bigint) => Column} */
function shareColumn(title, total, key) {
  /** @param {bigint} value */
  const cell = (value) =>
    filled(
      element('span', 'figure bar', value ? shareText(value, total) : ''),
      fractionOf(value, total),
    );
  return { title, width: '14ch', key, cell: (row) => cell(key(row)) };
}

/** @type {(title: string, width: string, style: string, text: (row: Row) => string) => Column} */
function textColumn(title, width, style, text) {
  /** @param {Row} row */
  const cell = (row) => titled(element('span', style, printable(text(row))), row.path ?? '');
  return { title, width, key: text, cell, isText: true };
}

/** @type {(profile: Scene['profile'], value: bigint, old: bigint, decimals?: number) => HTMLElement} */
export function changeElement(profile, value, old, decimals) {
  const isNoise = profile.isNoise(value, old);
  const style = isNoise || value === old ? 'dim' : value > old ? 'worse' : 'better';
  const text = `${isNoise ? '~ ' : ''}${changeText(profile.metrics[0].unit, value, old, decimals)}`;
  return titled(element('span', `figure ${style}`, text), isNoise ? 'Within noise' : '');
}

/** @type {(scene: Scene, hasTotals: boolean) => Column[]} */
function changeColumns({ profile, figures }, hasTotals) {
  const oldTotal = figures.oldWeights?.total ?? 0n;
  const greatest = figures.total + oldTotal;
  const width = `${countText(greatest).length + 15}ch`;
  /** @type {Column[]} */
  const columns = [
    {
      title: 'Self change',
      width,
      key: (row) => magnitude(row.self - row.oldSelf),
      cell: (row) => changeElement(profile, row.self, row.oldSelf),
    },
    {
      title: 'Of total',
      width: '12ch',
      key: (row) => row.self - row.oldSelf,
      cell: (row) =>
        element('span', 'figure', oldTotal ? growthText(row.self - row.oldSelf, oldTotal, 2) : ''),
    },
    countColumn('Old', greatest, (row) => row.oldSelf, figures.metric.unit),
    countColumn('New', greatest, (row) => row.self, figures.metric.unit),
    {
      title: 'Total change',
      width,
      key: (row) => magnitude(row.total - row.oldTotal),
      cell: (row) => changeElement(profile, row.total, row.oldTotal),
    },
  ];
  return hasTotals ? columns : columns.slice(0, -1);
}

/** @type {(scene: Scene, hasTotals: boolean) => Column[]} */
function valueColumns(scene, hasTotals) {
  if (scene.profile.isDiff) return changeColumns(scene, hasTotals);
  const { total, metric } = scene.figures;
  if (metric.saysOnlyWhatRan) return [];
  return [
    shareColumn('Self', total, (row) => row.self),
    countColumn(
      capitalized(metric.unit === 'samples' ? metric.unit : metric.name),
      total,
      (row) => row.self,
      metric.unit,
    ),
    ...(hasTotals ? [shareColumn('Total', total, (row) => row.total)] : []),
  ];
}

/** @type {(scene: Scene) => Column[]} */
function otherColumns({ profile: { functions }, figures, view }) {
  const needsLines = view === 'lines' || figures.showsInlined;
  const hasCalls = figures.isWhole && functions.some(({ calls }) => calls !== undefined);
  return figures.others.flatMap(({ metric, weights }, i) => {
    if (needsLines && !metric.hasSelfByLine) return [];
    if (view === 'lines' && metric.knowsOnlyCalls) return [];
    if (metric.name === 'calls' && hasCalls) return []; // coverageColumns has them.
    /** @param {Row} row */
    const cell = ({ fn, others }) => {
      // What is measured only in the guest's code is unknown, not 0, in its host.
      const isUnknown = !others[i] && metric.isComplete && !functions[fn].module;
      return element('span', 'figure', isUnknown ? '' : metricText(metric, others[i]));
    };
    const widest = metric.unitTime ? 999_999n : weights.total;
    const column = countColumn(
      capitalized(metric.name),
      widest,
      (row) => row.others[i],
      metric.unit,
    );
    return [{ ...column, cell }];
  });
}

/** @type {(scene: Scene) => Column[]} */
function executionColumns({ figures }) {
  if (!figures.isWhole || !figures.lines().some(({ count }) => count !== undefined)) return [];
  const greatest = figures
    .lines()
    .reduce((most, { count = 0n }) => (count > most ? count : most), 0n);
  const counts = countColumn('Count', greatest, (row) => row.count ?? 0n);
  /** @param {Row} row */
  const cell = (row) => (row.count === undefined ? element('span', '') : counts.cell(row));
  const each = timeColumn('Self/count', (row) => figures.timeEach(row, row.count));
  return [{ ...counts, cell }, ...(figures.time?.resolution ? [each] : [])];
}

/** @type {(scene: Scene) => Column[]} */
function coverageColumns({ profile: { functions }, figures }) {
  if (!figures.isWhole) return [];
  /** @type {(title: string, field: 'calls' | 'order' | 'bytes') => Column[]} */
  const column = (title, field) => {
    if (!functions.some((info) => info[field] !== undefined)) return [];
    const greatest = functions.reduce((most, { [field]: n = 0 }) => Math.max(most, Number(n)), 0);
    const made = countColumn(title, greatest, (row) => BigInt(functions[row.fn][field] ?? 0));
    /** @param {Row} row */
    const cell = (row) => {
      const value = functions[row.fn][field];
      return value
        ? made.cell(row)
        : element('span', 'figure never', value === 0 && field !== 'bytes' ? 'never' : '');
    };
    /** @param {Row} row */
    const earliestFirst = (row) => -(functions[row.fn].order || Infinity);
    return [{ ...made, cell, key: field === 'order' ? earliestFirst : made.key }];
  };
  const each = timeColumn('Self/call', (row) => figures.timeEach(row, functions[row.fn].calls));
  /** @type {Column} */
  const covered = {
    title: 'Code run',
    width: '14ch',
    key: (row) => fractionOf(functions[row.fn].bytesRun ?? 0, functions[row.fn].bytes ?? 0),
    cell: (row) => {
      const { bytes, bytesRun = 0 } = functions[row.fn];
      const text = bytes ? shareText(bytesRun, bytes) : '';
      return filled(element('span', 'figure bar covered', text), Number(covered.key(row)));
    },
  };
  const ofCoverage = [
    ...column('Order', 'order'),
    ...(functions.some((info) => info.bytesRun) ? [covered] : []),
    ...column('Bytes', 'bytes'),
  ];
  return [
    ...(figures.metric.name === 'calls' ? [] : column('Calls', 'calls')),
    ...(figures.time && !figures.showsInlined ? [each] : []),
    // Beside time, these are only in the way.
    ...(figures.metric.isComplete ? ofCoverage : []),
  ];
}

/** @type {(scene: Scene) => Column[]} */
export function columnsOf(scene) {
  const { functions } = scene.profile;
  /** @param {Row} row */
  const infoOf = (row) => row.shown ?? functions[row.fn];
  /** @type {Column} */
  const name = {
    ...textColumn('Function', 'minmax(16ch, 2fr)', '', (row) => infoOf(row).name),
    cell: (row) => nameElement(infoOf(row), ROOM_FOR_NAME),
  };
  if (scene.view === 'lines') {
    const statement = textColumn('Source', 'minmax(0, 4fr)', 'code', (row) => row.statement ?? '');
    return [
      ...valueColumns(scene, false),
      ...otherColumns(scene),
      ...executionColumns(scene),
      textColumn('Line', 'minmax(22ch, 1.3fr)', 'dim', (row) => row.place ?? ''),
      name,
      ...(scene.figures.lines().some((row) => row.statement) ? [statement] : []),
    ];
  }
  const where = textColumn('Where', 'minmax(0, 1fr)', 'dim', (row) => homeOf(scene, row.fn));
  return [
    ...valueColumns(scene, scene.figures.metric.hasStacks),
    ...otherColumns(scene),
    ...coverageColumns(scene),
    name,
    ...(scene.profile.isDiff ? [] : [where]),
  ];
}

/**
 * A function's first line, or else its module.
 * @type {(scene: Scene, fn: number) => string}
 */
export function homeOf({ profile }, fn) {
  const { file, line, module = '' } = profile.functions[fn];
  return file === undefined ? module : `${profile.data.files[file].name}:${line}`;
}
