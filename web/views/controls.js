// The toolbar, and the bar between the overview and the code.
import { byId, clamp, dispatchKey } from '../base/dom.js';
import { amountText, printable, timeText } from '../base/format.js';
import { Latest } from '../base/latest.js';
import { hasBlock } from '../model/data.js';

/** @typedef {import('../model/state.js').State} State */

const SWITCHES = /** @type {const} */ (['inverted', 'folded', 'inlined', 'never', 'old', 'wide']);
export const VIEWS = ['flame', 'functions', 'lines'];

/** @param {string} id */
const selectBox = (id) => /** @type {HTMLSelectElement} */ (byId(id));
const darkQuery = matchMedia('(prefers-color-scheme: dark)');

/** @param {State} state */
export function themeOf({ theme }) {
  if (theme === 'light' || theme === 'dark') return theme;
  return darkQuery.matches ? 'dark' : 'light';
}

function connectDivider() {
  const divider = byId('divider');
  const code = byId('code');
  /** @param {number} height */
  const resize = (height) => (code.style.flexBasis = `${clamp(height, 60, innerHeight - 240)}px`);
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) =>
    divider.hasPointerCapture(event.pointerId) && resize(innerHeight - event.clientY);
  divider.onkeydown = (event) =>
    dispatchKey(event, {
      ArrowUp: () => resize(code.clientHeight + 40),
      ArrowDown: () => resize(code.clientHeight - 40),
    });
}

/**
 * @param {import('../model/state.js').Store} store
 * @param {(state: State) => Partial<State>} placeIn Finds the zoom again in a state's graph.
 */
export function connectControls(store, placeIn) {
  const { update } = store;
  /** @param {keyof State} name */
  const flipped = (name) => ({ [name]: store.state[name] ? '' : '1' });
  for (const view of VIEWS) {
    const tab = byId(`view-${view}`);
    // Naming the view that is shown by default would make a step for Back that changes nothing.
    tab.onclick = () => update({ ...(tab.ariaPressed === 'true' ? {} : { view }), wide: '' });
  }
  for (const name of SWITCHES) byId(name).onclick = () => update(flipped(name));
  for (const name of /** @type {const} */ (['folded', 'inlined'])) {
    byId(name).onclick = () =>
      update({ ...flipped(name), ...placeIn({ ...store.state, ...flipped(name) }) });
  }
  byId('inverted').onclick = () => update({ ...flipped('inverted'), zoom: '', frame: '' });
  // Inlined functions have other ids there.
  byId('own').onclick = () =>
    update({ ...flipped('own'), zoom: '', frame: '', fn: '', host: '', at: '' });
  byId('theme').onclick = () =>
    store.chooseTheme(themeOf(store.state) === 'dark' ? 'light' : 'dark');
  // Another metric may be of other runs, with other times.
  byId('metric').onchange = () =>
    update({ metric: selectBox('metric').value, range: '', sort: '', lineSort: '' });
  byId('thread').onchange = () => update({ thread: selectBox('thread').value });
  byId('unzoom').onclick = () => update({ zoom: '' });
  byId('range').onclick = () => update({ range: '' });
  darkQuery.onchange = () => store.chooseTheme(store.state.theme);
  connectDivider();
}

/** @type {Latest<void>} */
const shownChoices = new Latest();

/** @param {import('../model/scene.js').Scene} scene */
function fillChoices({ profile, threads, figures: { metric } }) {
  const names = profile.metrics.map(({ name }) => new Option(printable(name), name));
  byId('metric').replaceChildren(...names);
  byId('thread').replaceChildren(new Option('All threads', ''));
  for (const id of threads) {
    const total = metric.threads.get(id) ?? 0n;
    const amount = amountText(
      { ...metric, unit: metric.unit.replace(/s$/, total === 1n ? '' : 's') },
      total,
    );
    byId('thread').append(new Option(printable(`${profile.data.threads[id]}: ${amount}`), `${id}`));
  }
}

/** @param {import('../model/scene.js').Scene} scene */
export function showControls(scene) {
  const { state, view, views, threads, profile, figures, isWide } = scene;
  const { metric, range, total } = figures;
  shownChoices.get([metric], () => fillChoices(scene));
  selectBox('metric').value = metric.name;
  selectBox('thread').value = String(figures.thread ?? '');
  document.documentElement.dataset.theme = themeOf(state);
  for (const name of VIEWS) byId(`view-${name}`).ariaPressed = String(name === view);
  for (const name of SWITCHES) byId(name).ariaPressed = String(Boolean(state[name]));
  byId('own').ariaPressed = String(profile.isOwn);
  const isGraph = view === 'flame' && !isWide;
  const shown = {
    ...Object.fromEntries(VIEWS.map((name) => [`view-${name}`, views.includes(name)])),
    metric: profile.metrics.length > 1,
    thread: threads.length,
    timeline: metric.timeline,
    inverted: isGraph,
    folded: isGraph,
    own: hasBlock('own-profile-0'),
    inlined: !profile.isOwn && profile.hasInlined && view !== 'lines' && !isWide,
    never: scene.canListNeverRan && !isWide,
    old: isGraph && profile.isDiff,
    unzoom: isGraph && state.zoom,
    range,
    flame: view === 'flame',
    graph: view === 'flame',
    table: view !== 'flame',
    overview: !isWide,
    // A comparison has no code panes, so its table of lines needs the room for source text.
    details: !(profile.isDiff && view === 'lines'),
    wide: profile.hasCode,
    code: profile.hasCode,
    divider: profile.hasCode && !isWide,
  };
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  const amount = amountText(metric, total);
  byId('range').textContent = range ? `${range.map(timeText).join(' – ')}: ${amount}` : '';
}
