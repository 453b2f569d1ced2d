// Starts the page, and redraws its views whenever the state changes.
import { CodeView } from './code-view.js';
import { connectControls, showControls, themeOf } from './controls.js';
import { hasBlock } from './data.js';
import { showDetails } from './details.js';
import { byId } from './dom.js';
import { FlameGraph } from './flame.js';
import { showHeader } from './header.js';
import { Latest } from './latest.js';
import { readProfile } from './profile.js';
import { Director } from './scene.js';
import { SeriesChart } from './series.js';
import { Store } from './state.js';
import { Table } from './table.js';
import { Timeline } from './timeline.js';

async function startPage() {
  const profile = await readProfile();
  const director = new Director(profile);
  const store = new Store(showState);
  const { update } = store;
  /** @type {Promise<Director> | undefined} */
  let ownDirector;
  const timeline = new Timeline(director.sceneOf(store.state), update);
  /** @type {FlameGraph | undefined} */
  let flame;
  const series = new SeriesChart(update);
  const table = new Table(update);
  const code = profile.hasCode ? new CodeView(update) : undefined;
  const shown = {
    header: new Latest(),
    timeline: new Latest(),
    series: new Latest(),
    details: new Latest(),
    code: new Latest(),
  };

  /** @param {import('./scene.js').Scene} scene */
  function show(scene) {
    const { figures, fn, host, search, state } = scene;
    const theme = themeOf(state);
    showControls(scene);
    shown.header.get([figures.metric], () => showHeader(scene));
    shown.timeline.get([figures, fn, search, theme], () => timeline.show(scene));
    shown.series.get([figures.metric, state.series, theme], () => series.show(scene));
    (scene.view === 'flame' ? (flame ??= new FlameGraph(scene, update)) : table).show(scene);
    shown.details.get([figures, fn, host], () => showDetails(scene, update));
    return shown.code.get([figures, fn, host, state.at, theme], () => code?.show(scene));
  }

  // Own code is inflated only when it is asked for.
  async function showState() {
    const wantsOwn = () => store.state.own && hasBlock('own-profile-0');
    if (!wantsOwn()) return show(director.sceneOf(store.state));
    byId('own').ariaBusy = 'true';
    const own = await (ownDirector ??= readProfile('own-').then((read) => new Director(read)));
    byId('own').ariaBusy = 'false';
    if (wantsOwn()) return show(own.sceneOf(store.state));
  }

  connectControls(store);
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
