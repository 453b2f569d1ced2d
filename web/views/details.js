// The chosen function: its figures, callers and callees.
import { button, byId, element, filled, titled } from '../base/dom.js';
import { amountText, countText, fractionOf, printable, shareText } from '../base/format.js';
import { shortTimeText, valueText } from '../base/format.js';
import { choiceOf } from '../model/scene.js';
import { changeElement } from './change.js';
import { nameElement } from './names.js';

const MOST_LINES = 6;
const MOST_NEIGHBOURS = 100;
const NEIGHBOUR_NAME_ROOM = 32;

/** @type {(title: string, figure: import('../base/dom.js').Content, detail?: string) => HTMLElement} */
function statistic(title, figure, detail = '') {
  const parts = [element('dt', '', title), element('dd', '', figure), element('dd', 'dim', detail)];
  return element('div', '', ...parts);
}

/** @param {import('../model/scene.js').Scene} scene */
function statisticsOf({ profile, ownFigures: figures, fn }) {
  const row = figures.functions.get(fn);
  const { self = 0n, total = 0n, oldSelf = 0n, oldTotal = 0n } = row ?? {};
  const { calls, bytes, bytesRun } = profile.functions[fn];
  const { metric } = figures;
  /** @type {(title: string, value: bigint, old: bigint) => HTMLElement} */
  const ofValue = (title, value, old) =>
    profile.isDiff
      ? statistic(
          title,
          changeElement(profile, value, old),
          `${valueText(metric, old)} → ${valueText(metric, value)}`,
        )
      : statistic(title, shareText(value, figures.total), amountText(metric, value));
  const hasNeverRun = row && figures.isWhole && figures.hasNeverRun(row);
  // The compiler can merge an inlined function's instructions with those of other code.
  const shared = hasNeverRun && self ? 'Only code without a line ran, which it may share' : '';
  const shown = [];

  if (metric.saysOnlyWhatRan || metric.saysOnlyWhatIsCovered) {
    const hasRun = (self || total) && !hasNeverRun;
    shown.push(statistic('Ran', hasRun ? 'yes' : profile.idleWord(fn), shared));
  } else {
    shown.push(ofValue('Self', self, oldSelf));
  }
  if (figures.metric.hasStacks) shown.push(ofValue('Total', total, oldTotal));
  if (!figures.isWhole) return shown;
  const each = row && !figures.showsInlined && shortTimeText(figures.timeEach(row, calls));
  if (calls !== undefined) {
    shown.push(statistic('Calls', countText(BigInt(calls)), each ? `${each} self each` : shared));
  }
  if (bytes && bytesRun !== undefined) {
    shown.push(statistic('Code run', shareText(bytesRun, bytes), `of ${countText(bytes)} bytes`));
  }
  return shown;
}

/**
 * @param {import('../model/scene.js').Scene} scene
 * @param {-1 | 1} direction
 * @param {import('../model/state.js').Update} update
 */
function neighbourList({ profile, ownFigures: figures, fn }, direction, update) {
  const rows = figures.neighbours(fn, direction);
  const buttons = rows.slice(0, MOST_NEIGHBOURS).map((row) => {
    const share = element('span', 'figure bar', shareText(row.total, figures.total));
    filled(share, fractionOf(row.total, figures.functions.get(fn)?.total ?? 0n));
    titled(share, amountText(figures.metric, row.total));
    const figure = profile.isDiff ? changeElement(profile, row.total, row.oldTotal) : share;
    const choose = () => (update(choiceOf(row)), byId('details').focus());
    return button(
      'row',
      choose,
      figure,
      nameElement(profile.functions[row.fn], NEIGHBOUR_NAME_ROOM),
    );
  });
  const rest = rows.length - buttons.length;
  // Complete metrics fold a function's calls to itself into it.
  const none = figures.metric.isComplete ? 'No other function' : 'None';
  return element(
    'section',
    direction < 0 ? 'callers' : 'callees',
    element('h3', '', direction < 0 ? 'Callers' : 'Callees'),
    ...buttons,
    element('div', 'dim', rest ? `${countText(rest)} more` : rows.length ? '' : none),
  );
}

/** @type {(scene: import('../model/scene.js').Scene, update: import('../model/state.js').Update) => HTMLElement[]} */
function changedLineList({ profile, figures, fn }, update) {
  const rows = profile.isDiff ? figures.lines().filter(({ hosts }) => hosts?.includes(fn)) : [];
  const buttons = rows.slice(0, MOST_LINES).map((row) => {
    const open = () =>
      update({ view: 'lines', search: profile.functions[fn].name, ...choiceOf(row) });
    const place = element('span', '', printable(`${row.place}${row.edit ? ' (edited)' : ''}`));
    return button('row', open, changeElement(profile, row.self, row.oldSelf), place);
  });
  const title = element('h3', '', 'Lines that changed most');
  return rows.length ? [element('section', 'lines', title, ...buttons)] : [];
}

/**
 * @param {import('../model/scene.js').Scene} scene
 * @param {import('../model/state.js').Update} update
 */
export function showDetails(scene, update) {
  const info = scene.profile.functions[scene.fn];
  if (!info) return byId('details').replaceChildren();
  const { module, index, file } = info;
  const host = scene.host === scene.fn ? undefined : scene.profile.functions[scene.host];
  const identity = host
    ? `shown in ${host.shortName ?? host.name}`
    : module && (index === undefined ? module : `${module}#${index}`);
  const origin = [file === undefined ? '' : scene.profile.homeOf(scene.fn), identity].filter(
    Boolean,
  );
  const directions = /** @type {(-1 | 1)[]} */ (scene.figures.metric.hasStacks ? [-1, 1] : []);
  byId('details').replaceChildren(
    element('h2', '', nameElement(info)),
    element('div', 'dim', printable(origin.join(' · '))),
    element('dl', '', ...statisticsOf(scene)),
    ...changedLineList(scene, update),
    ...directions.map((direction) => neighbourList(scene, direction, update)),
  );
}
