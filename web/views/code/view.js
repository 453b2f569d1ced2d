// The panes of the chosen function's code, which is inflated only when it is chosen.
import { byId, element } from '../../base/dom.js';
import { Latest } from '../../base/latest.js';
import { Code } from '../../model/code.js';
import { hasBlock, readBlock } from '../../model/data.js';
import { notesOf } from './note.js';
import { Pane } from './pane.js';

/** @param {import('../../model/data.js').FunctionInfo | undefined} info */
function reasonForNoCode(info) {
  if (!info) return 'Choose a function to see its code.';
  if (!info.hasCode) return 'The profile holds no code for this function.';
  return 'Its code was left out to keep the page small. wasmscope annotate --function shows it.';
}

export class CodeView {
  #box = byId('panes');
  /** @type {Code | undefined} */
  #code;
  /** @type {Pane[]} */
  #panes = [];
  /** The kind of the pane that last had the focus. */
  #used = 'source';
  /** @type {import('../../model/figures.js').Figures | undefined} */
  #weighedBy;
  /** @type {import('../../model/scene.js').Scene | undefined} */
  #wanted;
  /** @type {Latest<ReturnType<Code['startingRow']>>} */
  #chosen = new Latest();
  #update;

  /** @param {import('../../model/state.js').Update} update */
  constructor(update) {
    this.#update = update;
  }

  /** The one that was used last comes first. */
  get #panesInTurn() {
    return this.#panes.toSorted((a, b) => +(b.kind === this.#used) - +(a.kind === this.#used));
  }

  focus() {
    this.#panesInTurn[0]?.focus();
  }

  /** @param {number} step */
  stepByHeat(step) {
    this.#panesInTurn.some((pane) => pane.stepByHeat(step));
  }

  nextGap() {
    this.#panesInTurn.some((pane) => pane.nextGap());
  }

  nextMatch() {
    this.#panesInTurn.some((pane) => pane.nextMatch());
  }

  /** @param {import('../../model/scene.js').Scene} scene */
  async show(scene) {
    const { host, profile } = (this.#wanted = scene);
    if (!hasBlock(`code-${host}`)) {
      [this.#code, this.#panes] = [undefined, []];
      this.#box.replaceChildren(element('p', 'empty', reasonForNoCode(profile.functions[host])));
      byId('code-notes').replaceChildren();
    } else if (this.#code?.fn === host) {
      this.#refresh(this.#code, scene);
    } else {
      this.#box.ariaBusy = 'true';
      const data = await readBlock(`code-${host}`);
      if (this.#wanted !== scene) return;
      this.#weighedBy = undefined;
      this.#refresh(this.#open(new Code(data, profile.data, host)), scene);
    }
    this.#box.ariaBusy = 'false';
  }

  /** @param {Code} code */
  #open(code) {
    /** @type {(at: string, gesture?: string) => void} */
    const choose = (at, gesture) => {
      const { fn = -1, host = -1 } = this.#wanted ?? {};
      this.#update({ fn: String(fn), host: host === fn ? '' : String(host), at }, gesture);
    };
    const hadFocus = byId('code').contains(document.activeElement);
    this.#panes = code.levels.map((level) => new Pane(level, choose));
    for (const { element, kind } of this.#panes) {
      element.addEventListener('focusin', () => (this.#used = kind));
    }
    this.#box.replaceChildren(...this.#panes.map((pane) => pane.element));
    if (hadFocus) this.focus();
    return (this.#code = code);
  }

  /** @type {(code: Code, scene: import('../../model/scene.js').Scene) => void} */
  #refresh(code, scene) {
    const { figures, profile, state, search, fn, host } = scene;
    if (this.#weighedBy !== figures) code.weigh(figures);
    this.#weighedBy = figures;
    const start = () => code.startingRow(state.at, profile.functions[fn]);
    const chosen = this.#chosen.get([code, figures, state.at, fn], start);
    byId('code-notes').replaceChildren(...notesOf(scene, code, chosen, this.#update));
    const { selves } = figures.weights;
    const own = profile.frames.reduce(
      (sum, it, id) => (it[0] === host ? sum + selves[id] : sum),
      0n,
    );
    for (const pane of this.#panes) pane.show({ chosen, figures, own, query: search?.query });
  }
}
