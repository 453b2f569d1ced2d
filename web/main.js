// Starts the page, and redraws its views whenever the state changes.
import { byId } from './base/dom.js';
import { Latest } from './base/latest.js';
import { hasBlock } from './model/data.js';
import { readProfile } from './model/profile.js';
import { Director } from './model/scene.js';
import { Store } from './model/state.js';
import { CodeView } from './views/code/view.js';
import { connectControls, showControls, themeOf } from './views/controls.js';
import { showDetails } from './views/details.js';
import { showEdits } from './views/edits.js';
import { FlameGraph } from './views/flame/graph.js';
import { showHeader } from './views/header.js';
import { connectKeys } from './views/keys.js';
import { showSearch } from './views/search.js';
import { SeriesChart } from './views/series.js';
import { Table } from './views/table/table.js';
import { Timeline } from './views/timeline.js';

async function startPage() {
  const director = new Director(await readProfile());
  const store = new Store(showState);
  const { update } = store;
  /** @type {Director | undefined} */
  let ownDirector;
  /** @type {Promise<Director> | undefined} */
  let readingOwn;
  const timeline = new Timeline(update);
  const flame = new FlameGraph(update);
  const series = new SeriesChart(update);
  const table = new Table(update);
  const code = new CodeView(update);
  const shown = {
    header: new Latest(),
    timeline: new Latest(),
    series: new Latest(),
    details: new Latest(),
    code: new Latest(),
  };

  /** @param {import('./model/scene.js').Scene} scene */
  function show(scene) {
    const { figures, fn, host, search, state } = scene;
    const theme = themeOf(state);
    const inputs = [figures, fn, host, state.at, state.search, theme];
    flame.notePlace();
    table.notePlace();
    showControls(scene);
    // The code is inflated while the other views are drawn.
    const codeShown = shown.code.get(inputs, () => scene.profile.hasCode && code.show(scene));
    showSearch(scene);
    shown.header.get([figures.metric], () => showHeader(scene, update));
    shown.details.get([figures, fn, host], () => showDetails(scene, update));
    shown.series.get([figures.metric, state.series, theme], () => series.show(scene));
    shown.timeline.get([figures, fn, search, scene.rows, theme], () => timeline.show(scene));
    (scene.view === 'flame' ? flame : table).show(scene);
    return codeShown;
  }

  /** Undefined until own code has been inflated, which it is only when it is asked for. */
  const wantedDirector = () =>
    store.state.own && hasBlock('own-profile-0') ? ownDirector : director;

  /** @returns {Promise<unknown>} */
  async function showState() {
    const wanted = wantedDirector();
    if (wanted && !wanted.lacksGaps(store.state)) {
      byId('overview').ariaBusy = 'false';
      return show(wanted.sceneOf(store.state));
    }
    byId('overview').ariaBusy = 'true';
    if (wanted) await wanted.profile.readGaps();
    else ownDirector = await (readingOwn ??= readProfile('own-').then((it) => new Director(it)));
    return showState();
  }

  connectControls(store, (state) => wantedDirector()?.placeIn(state) ?? {});
  connectKeys(store, { flame, table, code });
  showEdits(director.profile, update);
  await showState();
}

try {
  await startPage();
} catch (error) {
  byId('notes').textContent =
    `The page cannot be shown: it is damaged, or the browser is too old. ${error}`;
}
document.body.ariaBusy = 'false';
performance.mark('usable');
