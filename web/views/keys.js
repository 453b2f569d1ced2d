// The keys that work everywhere, and those of the search box.
import { byId, dispatchKey } from '../base/dom.js';
import { VIEWS } from './controls.js';

/**
 * @typedef {object} Views
 * @property {import('./flame/graph.js').FlameGraph} flame
 * @property {import('./table/table.js').Table} table
 * @property {import('./code/view.js').CodeView} code
 */

/** @param {string} id */
const press = (id) => () => byId(id).hidden || byId(id).click();

function nextMetric() {
  const box = /** @type {HTMLSelectElement} */ (byId('metric'));
  box.selectedIndex = (box.selectedIndex + 1) % box.length;
  if (!box.hidden) box.dispatchEvent(new Event('change'));
}

/** @type {(store: import('../model/state.js').Store, views: Views) => void} */
export function connectKeys(store, { flame, table, code }) {
  const box = /** @type {HTMLInputElement} */ (byId('search'));
  const shownView = () => (byId('overview').hidden ? code : byId('flame').hidden ? table : flame);
  const leaveBox = () => (box.blur(), shownView().focus());
  const stepBack = () => {
    const key = /** @type {const} */ (['search', 'wide', 'zoom', 'range']).find(
      (key) => store.state[key],
    );
    if (key) store.update({ [key]: '' });
  };
  /** @param {string} view */
  const open = (view) => () => {
    if (byId(`view-${view}`).hidden) return;
    byId(`view-${view}`).click();
    (view === 'flame' ? flame : table).focus();
  };
  const steps = {
    n: () => code.stepByHeat(1),
    p: () => code.stepByHeat(-1),
    g: () => code.nextGap(),
    f: () => code.nextMatch(),
  };
  const switches = {
    ...Object.fromEntries(VIEWS.map((view, i) => [i + 1, open(view)])),
    '/': () => (box.focus(), box.select()),
    '?': press('show-help'),
    m: nextMetric,
    i: press('inverted'),
    r: press('folded'),
    l: press('inlined'),
    u: press('never'),
    w: press('own'),
    o: press('old'),
    c: press('wide'),
    t: press('theme'),
    Escape: stepBack,
  };
  box.oninput = () => store.update({ search: box.value }, 'typing');
  box.onblur = () => store.endGesture();
  box.onkeydown = (event) =>
    dispatchKey(event, {
      Enter: () => (leaveBox(), box.value && shownView().nextMatch()),
      Escape: () => (store.update({ search: '' }), leaveBox()),
    });
  document.onkeydown = (event) => {
    if (event.target === box || byId('help').matches(':popover-open')) return;
    // A switch that is held down would flood the history.
    dispatchKey(event, event.repeat ? steps : { ...steps, ...switches });
  };
}
