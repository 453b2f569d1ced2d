// The state, checked against the profile and turned into what the views draw.
import { magnitude } from '../base/format.js';
import { Latest } from '../base/latest.js';
import { Figures } from './figures.js';
import { Matches, Query, stacksMatching } from './search.js';
import { likePath } from './tree.js';

/**
 * @typedef {ReturnType<Director['sceneOf']>} Scene
 * @typedef {import('./figures.js').Row} Row
 * @typedef {import('./state.js').State} State
 */

const NOT_FUNCTIONS = ['marker', 'section'];

/** @param {Figures} figures */
function hottestFunction({ functions, profile }) {
  let best = { fn: -1, heat: 0n };
  for (const { fn, self, oldSelf } of functions.values()) {
    const heat = self === oldSelf ? 0n : magnitude(self - oldSelf);
    if (heat > best.heat && !NOT_FUNCTIONS.includes(profile.functions[fn].kind ?? ''))
      best = { fn, heat };
  }
  return best.fn;
}

/** @type {(text: string, count: number) => number | undefined} */
const idOf = (text, count) =>
  /^\d+$/.test(text) && Number(text) < count ? Number(text) : undefined;

/** @type {(figures: Figures, view: string) => Row[]} */
export function allRowsOf(figures, view) {
  if (view === 'flame') return [];
  return view === 'lines' ? figures.lines() : [...figures.functions.values()];
}

/** @type {(figures: Figures, view: string, search: Matches | null, neverRan: boolean) => Row[]} */
const rowsOf = (figures, view, search, neverRan) =>
  allRowsOf(figures, view).filter(
    (row) => (!neverRan || figures.hasNeverRun(row)) && (search?.hasRow(row) ?? true),
  );

export class Director {
  /** @type {Latest<Figures>} */
  #figures = new Latest();
  /** @type {Latest<Figures>} */
  #inlinedFigures = new Latest();
  /** @type {Latest<Matches>} */
  #search = new Latest();
  /** @type {Latest<Row[]>} */
  #rows = new Latest();
  /** @type {Latest<Uint8Array>} */
  #matchedStacks = new Latest();
  /** @type {Latest<number>} */
  #hottest = new Latest();

  /** @param {import('./profile.js').Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.hasLines = profile.hasGaps || profile.data.places.some(([, line]) => line);
  }

  /** @param {import('./profile.js').Metric} metric */
  #viewsOf({ hasStacks, hasSelfByLine }) {
    const hasLines = this.profile.data.changedLines?.length ?? (hasSelfByLine && this.hasLines);
    return [...(hasStacks ? ['flame'] : []), 'functions', ...(hasLines ? ['lines'] : [])];
  }

  /**
   * Whether the profile's gaps must be read before this state is shown.
   * @param {State} state
   */
  lacksGaps({ view, inlined, fn }) {
    const { hasGaps, gaps, isOwn, data } = this.profile;
    const isWanted = view === 'lines' || inlined || isOwn || Number(fn) >= data.functions.length;
    return hasGaps && !gaps && Boolean(isWanted);
  }

  /**
   * Where the zoom and the chosen frame are, once the graph shows other frames.
   * @param {State} state
   */
  placeIn(state) {
    if (!state.zoom && !state.frame) return {};
    const root = this.sceneOf(state).figures.tree(state);
    /** @param {string} path */
    const like = (path) =>
      path && likePath(root, path, (fn) => fn >= this.profile.data.functions.length);
    return { zoom: like(state.zoom), frame: like(state.frame) };
  }

  /** @type {(state: State, metric: import('./profile.js').Metric, threads: number[]) => import('./profile.js').Part} */
  #partOf(state, metric, threads) {
    const bounds = /^(\d+)-(\d+)$/.exec(state.range)?.slice(1).map(Number);
    return {
      thread: threads.find((id) => String(id) === state.thread),
      range: metric.timeline && bounds && bounds[0] < bounds[1] ? bounds : undefined,
    };
  }

  /** @type {(state: State, figures: Figures, view: string) => {search: Matches | null, rows: Row[], matchedStacks: Uint8Array | null, canListNeverRan: boolean}} */
  #findIn(state, figures, view) {
    const find = () => new Matches(new Query(state.search), figures, view);
    const search = state.search ? this.#search.get([figures, view, state.search], find) : null;
    const { hasGaps, data } = this.profile;
    const knowsWhatRan = view === 'lines' ? hasGaps : view === 'functions' && data.coverage;
    const canListNeverRan = Boolean(knowsWhatRan) && figures.isWhole;
    const neverRan = canListNeverRan && Boolean(state.never);
    const list = () => rowsOf(figures, view, search, neverRan);
    const rows = this.#rows.get([figures, view, search, neverRan], list);
    const lines = view === 'lines' ? rows : undefined;
    const matchedStacks =
      search && this.#matchedStacks.get([rows], () => stacksMatching(search, figures, lines));
    return { search, rows, matchedStacks, canListNeverRan };
  }

  /** @param {State} state */
  sceneOf(state) {
    const { profile } = this;
    const metric = profile.metrics.find(({ name }) => name === state.metric) ?? profile.metrics[0];
    const views = this.#viewsOf(metric);
    const view = views.includes(state.view) ? state.view : views[0];
    const threads = metric.threads.size > 1 ? [...metric.threads.keys()] : [];
    const part = this.#partOf(state, metric, threads);
    const inputs = [metric, part.thread, `${part.range}`, profile.gaps];
    const inlined = Boolean(state.inlined) || profile.isOwn;
    const make = () => new Figures(profile, metric, part, inlined);
    const figures = this.#figures.get([...inputs, inlined], make);
    const fn =
      idOf(state.fn, profile.functions.length) ??
      this.#hottest.get([figures], () => hottestFunction(figures));
    const compiled = profile.data.functions.length;
    const host = fn < compiled ? fn : (idOf(state.host, compiled) ?? figures.hostOf(fn) ?? -1);
    const withInlined = () => new Figures(profile, metric, part, true);
    // An inlined function can be chosen, by one of its lines, while the views do not show such.
    const isHidden = fn >= compiled && !inlined;
    const ownFigures = isHidden ? this.#inlinedFigures.get(inputs, withInlined) : figures;
    const isWide = Boolean(state.wide) && profile.hasCode;
    const found = this.#findIn(state, figures, view);
    return {
      state,
      profile,
      figures,
      ownFigures,
      fn,
      host,
      view,
      views,
      threads,
      isWide,
      ...found,
    };
  }
}

/**
 * The change of state that chooses a row of a table.
 * @param {{fn: number, host?: number, at?: string}} row
 */
export const choiceOf = ({ fn, host = fn, at = '' }) => ({
  fn: String(fn),
  host: host === fn ? '' : String(host),
  at,
  frame: '',
});
