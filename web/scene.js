// The state, checked against the profile and turned into what the views draw.
import { Figures } from './figures.js';
import { magnitude } from './format.js';
import { Latest } from './latest.js';

/** @typedef {ReturnType<Director['sceneOf']>} Scene */

/**
 * Text between slashes is a regular expression. Either kind ignores case.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
function matcherOf(search) {
  const lower = search.toLowerCase();
  try {
    const pattern = /^\/.+\/$/.test(search) && new RegExp(search.slice(1, -1), 'i');
    if (pattern) return (text) => pattern.test(text);
  } catch {
    // An expression that is still being typed is searched for as it stands.
  }
  return (text) => text.toLowerCase().includes(lower);
}

/**
 * @param {Figures} figures
 * @param {string} text
 */
function searchOf({ profile, chains }, text) {
  const test = matcherOf(text);
  const functions = profile.functions.map(({ name }) => test(name));
  const stacks = profile.stacksHolding((frame) => chains[frame].some((fn) => functions[fn]));
  return { test, functions, stacks };
}

/** @param {Figures} figures */
function hottestFunction({ functions, profile }) {
  let best = { fn: -1, heat: 0n };
  for (const { fn, self, oldSelf } of functions.values()) {
    const heat = magnitude(self - oldSelf);
    if (heat > best.heat && profile.functions[fn].kind !== 'marker') best = { fn, heat };
  }
  return best.fn;
}

export class Director {
  /** @type {Latest<Figures>} */
  #figures = new Latest();
  /** @type {Latest<Figures>} */
  #inlinedFigures = new Latest();
  /** @type {Latest<ReturnType<typeof searchOf>>} */
  #search = new Latest();

  /** @param {import('./profile.js').Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.hasLines = profile.data.places.some(([, line]) => line);
  }

  /** @param {import('./profile.js').Metric} metric */
  #viewsOf({ hasStacks, hasSelfByLine }) {
    const hasLines = this.profile.data.changedLines?.length ?? (hasSelfByLine && this.hasLines);
    return [...(hasStacks ? ['flame'] : []), 'functions', ...(hasLines ? ['lines'] : [])];
  }

  /** @type {(text: string, count: number) => number | undefined} */
  #idOf = (text, count) => (/^\d+$/.test(text) && Number(text) < count ? Number(text) : undefined);

  /** @param {import('./state.js').State} state */
  sceneOf(state) {
    const { profile } = this;
    const metric = profile.metrics.find(({ name }) => name === state.metric) ?? profile.metrics[0];
    const views = this.#viewsOf(metric);
    const threads = metric.threads.size > 1 ? [...metric.threads.keys()] : [];
    const thread = threads.find((id) => String(id) === state.thread);
    const bounds = /^(\d+)-(\d+)$/.exec(state.range)?.slice(1).map(Number);
    const range = metric.timeline && bounds && bounds[0] < bounds[1] ? bounds : undefined;
    const part = [metric, thread, `${range}`];
    const inlined = Boolean(state.inlined) || profile.isOwn;
    const make = () => new Figures(profile, metric, { range, thread }, inlined);
    const figures = this.#figures.get([...part, inlined], make);
    const find = () => searchOf(figures, state.search);
    const search = state.search ? this.#search.get([inlined, state.search], find) : null;
    const fn = this.#idOf(state.fn, profile.functions.length) ?? hottestFunction(figures);
    const compiled = profile.data.functions.length;
    const host =
      fn < compiled ? fn : (this.#idOf(state.host, compiled) ?? figures.hostOf(fn) ?? -1);
    const view = views.includes(state.view) ? state.view : views[0];
    const withInlined = () => new Figures(profile, metric, { range, thread }, true);
    // An inlined function can be chosen, by one of its lines, while the views do not show such.
    const isHidden = fn >= compiled && !inlined;
    const ownFigures = isHidden ? this.#inlinedFigures.get(part, withInlined) : figures;
    return { state, profile, figures, ownFigures, search, fn, host, view, views, threads };
  }
}
