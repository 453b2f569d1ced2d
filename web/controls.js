// The toolbar, the keys that work everywhere, and the bar between the overview and the code.
import { hasBlock } from './data.js';
import { byId, clamp, dispatchKey } from './dom.js';
import { amountText, printable, shareText, timeText } from './format.js';
import { Latest } from './latest.js';

const SWITCHES = /** @type {const} */ (['inverted', 'folded', 'inlined', 'old', 'wide']);
const VIEWS = ['flame', 'functions', 'lines'];

const searchBox = () => /** @type {HTMLInputElement} */ (byId('search'));
/** @param {string} id */
const selectBox = (id) => /** @type {HTMLSelectElement} */ (byId(id));
const darkQuery = matchMedia('(prefers-color-scheme: dark)');

/** @param {import('./state.js').State} state */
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

/** @param {import('./state.js').Store} store */
function connectKeys(store) {
  /** @param {string} id */
  const press = (id) => () => byId(id).hidden || byId(id).click();
  const focusView = () => {
    const views = document.querySelectorAll('#flame:not([hidden]), #table:not([hidden]) .list');
    /** @type {HTMLElement} */ (views[0]).focus();
  };
  const nextMetric = () => {
    const box = selectBox('metric');
    box.selectedIndex = (box.selectedIndex + 1) % box.length;
    if (!box.hidden) box.dispatchEvent(new Event('change'));
  };
  const stepBack = () => {
    const set = ['wide', 'search', 'zoom', 'range'];
    const key = /** @type {(keyof typeof store.state)[]} */ (set).find((key) => store.state[key]);
    if (key) store.update({ [key]: '' });
  };
  /** @param {string} view */
  const open = (view) => () => (press(`view-${view}`)(), focusView());
  searchBox().onkeydown = (event) =>
    dispatchKey(event, {
      Enter: focusView,
      Escape: () => (store.update({ search: '' }), focusView()),
    });
  document.onkeydown = (event) => {
    if (event.target === searchBox() || byId('help').matches(':popover-open')) return;
    dispatchKey(event, {
      ...Object.fromEntries(VIEWS.map((view, i) => [i + 1, open(view)])),
      '/': () => (searchBox().focus(), searchBox().select()),
      '?': press('show-help'),
      m: nextMetric,
      i: press('inverted'),
      r: press('folded'),
      l: press('inlined'),
      w: press('own'),
      o: press('old'),
      c: press('wide'),
      t: press('theme'),
      Escape: stepBack,
    });
  };
}

/** @param {import('./state.js').Store} store */
export function connectControls(store) {
  const { update } = store;
  for (const view of VIEWS)
    byId(`view-${view}`).onclick = () => update({ view, sort: '', wide: '' });
  for (const name of SWITCHES) {
    const unzoom = name === 'old' || name === 'wide' ? {} : { zoom: '' };
    byId(name).onclick = () => update({ [name]: store.state[name] ? '' : '1', ...unzoom });
  }
  // Inlined functions have other ids there.
  byId('own').onclick = () =>
    update({ own: store.state.own ? '' : '1', zoom: '', fn: '', host: '', at: '' });
  byId('theme').onclick = () =>
    update({ theme: themeOf(store.state) === 'dark' ? 'light' : 'dark' });
  // Another metric may be of other runs, with other times and stacks.
  byId('metric').onchange = () =>
    update({ metric: selectBox('metric').value, range: '', zoom: '', sort: '' });
  byId('thread').onchange = () => update({ thread: selectBox('thread').value, zoom: '' });
  byId('unzoom').onclick = () => update({ zoom: '' });
  byId('range').onclick = () => update({ range: '' });
  searchBox().oninput = () => update({ search: searchBox().value });
  darkQuery.onchange = () => update({});
  connectKeys(store);
  connectDivider();
}

/** @type {Latest<void>} */
const shownChoices = new Latest();

/** @param {import('./scene.js').Scene} scene */
function fillChoices({ profile, threads, figures: { metric } }) {
  const names = profile.metrics.map(({ name }) => new Option(printable(name), name));
  byId('metric').replaceChildren(...names);
  byId('thread').replaceChildren(new Option('All threads', ''));
  for (const id of threads) {
    const total = metric.threads.get(id) ?? 0n;
    const amount = amountText(total === 1n ? metric.unit.replace(/s$/, '') : metric.unit, total);
    byId('thread').append(new Option(printable(`${profile.data.threads[id]}: ${amount}`), `${id}`));
  }
}

/** @param {import('./scene.js').Scene} scene */
export function showControls(scene) {
  const { state, view, views, threads, profile, figures, search } = scene;
  const { metric, range, total } = figures;
  shownChoices.get([metric], () => fillChoices(scene));
  selectBox('metric').value = metric.name;
  selectBox('thread').value = String(figures.thread ?? '');
  const isWide = Boolean(state.wide) && profile.hasCode;
  document.documentElement.dataset.theme = themeOf(state);
  for (const name of VIEWS) byId(`view-${name}`).ariaPressed = String(name === view);
  for (const name of SWITCHES) byId(name).ariaPressed = String(Boolean(state[name]));
  byId('own').ariaPressed = String(profile.isOwn);
  const shown = {
    ...Object.fromEntries(VIEWS.map((name) => [`view-${name}`, views.includes(name)])),
    metric: profile.metrics.length > 1,
    thread: threads.length,
    timeline: metric.timeline,
    inverted: view === 'flame',
    folded: view === 'flame',
    own: hasBlock('own-profile-0'),
    inlined: !profile.isOwn && profile.functions.length > profile.data.functions.length,
    old: view === 'flame' && profile.isDiff,
    unzoom: view === 'flame' && state.zoom,
    range,
    flame: view === 'flame',
    table: view !== 'flame',
    overview: !isWide,
    // A comparison has no code panes, so its table of lines needs the room for source text.
    details: !(profile.isDiff && view === 'lines'),
    wide: profile.hasCode,
    code: profile.hasCode,
    divider: profile.hasCode && !isWide,
  };
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  const amount = amountText(metric.unit, total);
  byId('range').textContent = range ? `${range.map(timeText).join(' – ')}: ${amount}` : '';
  if (searchBox().value !== state.search) searchBox().value = state.search;
  const matched = search && shareText(figures.weights.sumOf(search.stacks), total);
  byId('matched').textContent = matched ? `${matched} matched` : '';
}
