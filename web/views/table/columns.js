// The columns of the tables of functions and lines, for each kind of profile.
import { element, titled } from '../../base/dom.js';
import { growthText, magnitude, metricText, printable, valueText } from '../../base/format.js';
import { hasColumnByLine } from '../../model/lines.js';
import { changeElement } from '../change.js';
import { editedText } from '../edits.js';
import { missingTextReason } from '../code/note.js';
import { nameElement } from '../names.js';
import { functionCountColumns, lineCountColumns } from './counts.js';
import { countColumn, shareColumn, textColumn, widthOf } from './kinds.js';

/**
 * @typedef {import('../../model/figures.js').Row} Row
 * @typedef {import('../../model/scene.js').Scene} Scene
 * @typedef {import('./kinds.js').Column} Column
 */

const ROOM_FOR_NAME = 70;

/** @param {string} text */
const capitalized = (text) => printable(text.replace(/^cpu$|^./u, (first) => first.toUpperCase()));

/** @type {(scene: Scene, hasTotals: boolean) => Column[]} */
function changeColumns({ profile, figures: { metric, total, oldWeights } }, hasTotals) {
  const oldTotal = oldWeights?.total ?? 0n;
  const greatest = total > oldTotal ? total : oldTotal;
  const width = widthOf('Total change', `~ +${valueText(metric, greatest)} (+100.0%)`);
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
      width: 12,
      key: (row) => row.self - row.oldSelf,
      cell: (row) =>
        element('span', 'figure', oldTotal ? growthText(row.self - row.oldSelf, oldTotal, 2) : ''),
    },
    countColumn('Old', greatest, (row) => row.oldSelf, metric),
    countColumn('New', greatest, (row) => row.self, metric),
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
  const title = capitalized(metric.unit === 'samples' ? metric.unit : metric.name);
  if (metric.saysOnlyWhatIsCovered) return [countColumn(title, total, (row) => row.self, metric)];
  return [
    shareColumn('Self', total, (row) => row.self),
    countColumn(title, total, (row) => row.self, metric),
    ...(hasTotals ? [shareColumn('Total', total, (row) => row.total)] : []),
  ];
}

/** @type {(scene: Scene) => Column[]} */
function otherColumns({ profile: { functions }, figures, view }) {
  const hasCalls = figures.isWhole && functions.some(({ calls }) => calls !== undefined);
  return figures.others.flatMap(({ metric, weights }, i) => {
    if (view === 'lines' && !hasColumnByLine(metric)) return [];
    if (figures.showsInlined && !metric.hasSelfByLine) return [];
    if (metric.name === 'calls' && hasCalls) return []; // counts.js has them.
    /** @param {Row} row */
    const cell = ({ fn, others }) => {
      // What is measured only in the guest's code is unknown, not 0, in its host.
      const isUnknown = !others[i] && metric.isComplete && !functions[fn].module;
      return element('span', 'figure', isUnknown ? '' : metricText(metric, others[i]));
    };
    const widest = metric.unitTime ? 999_999n : weights.total;
    const column = countColumn(capitalized(metric.name), widest, (row) => row.others[i], metric);
    return [{ ...column, cell }];
  });
}

/** @type {(scene: Scene) => Column} */
function nameColumn({ profile: { functions, isDiff }, view }) {
  /** @param {Row} row */
  const infoOf = (row) => row.shown ?? functions[row.fn];
  /** @param {Row} row */
  const cell = (row) => {
    const remarks = row.edit && (row.edit[1] ? 'edited: new' : 'edited: old');
    const shown = nameElement(remarks ? { ...infoOf(row), remarks } : infoOf(row), ROOM_FOR_NAME);
    const hosts = (isDiff ? (row.hosts ?? []) : [row.host ?? row.fn]).map((fn) => functions[fn]);
    const others = hosts.filter(({ name }) => name !== infoOf(row).name);
    if (!others.length) return shown;
    const text = printable(` in ${others.map((it) => it.shortName ?? it.name).join(', ')}`);
    if (isDiff) shown.append(element('span', 'dim', text));
    return titled(shown, shown.title + text);
  };
  const width = view === 'lines' ? 20 : 26;
  return { ...textColumn('Function', width, 2, (row) => infoOf(row).name), cell };
}

/** @type {(scene: Scene) => Column} */
function sourceColumn({ profile: { data } }) {
  /** @param {Row} row */
  const cell = ({ statement, edit, path = '' }) => {
    if (statement === null) {
      return titled(element('span', 'dim', '[no source text]'), missingTextReason(data, path));
    }
    const text = printable(statement ?? '');
    const parts = edit && data.edits ? editedText(data.edits[edit[0]], edit[1], true) : [text];
    return titled(element('span', '', element('div', 'code', ...parts)), text);
  };
  return { ...textColumn('Source', 28, 4, (row) => row.statement ?? ''), cell };
}

/** @type {(scene: Scene) => Column[]} */
export function columnsOf(scene) {
  const { profile, figures, view } = scene;
  if (view === 'lines') {
    return [
      ...valueColumns(scene, false),
      ...otherColumns(scene),
      ...lineCountColumns(scene),
      { ...textColumn('Line', 20, 0.5, (row) => row.place ?? ''), isPinned: true },
      nameColumn(scene),
      ...(profile.data.withoutSources ? [] : [sourceColumn(scene)]),
    ];
  }
  return [
    ...valueColumns(scene, figures.metric.hasStacks),
    ...otherColumns(scene),
    ...functionCountColumns(scene),
    { ...nameColumn(scene), isPinned: true },
    ...(profile.isDiff ? [] : [textColumn('Where', 16, 1, (row) => profile.homeOf(row.fn))]),
  ];
}
