// The panes of the chosen function's code, which is inflated only when it is chosen.
import { Code } from './code.js';
import { hasBlock, readBlock } from './data.js';
import { byId, element } from './dom.js';
import { Pane } from './pane.js';

/** @param {import('./data.js').FunctionInfo | undefined} info */
function reasonForNoCode(info) {
  if (!info) return 'Choose a function to see its code.';
  if (!info.hasCode) return 'The profile holds no code for this function.';
  return 'Its code was left out to keep the page small. wasmscope annotate --function shows it.';
}

export class CodeView {
  #box = byId('code');
  /** @type {Code | undefined} */
  #code;
  /** @type {Pane[]} */
  #panes = [];
  /** @type {import('./figures.js').Figures | undefined} */
  #weighedBy;
  /** @type {import('./scene.js').Scene | undefined} */
  #wanted;
  #update;

  /** @param {import('./state.js').Update} update */
  constructor(update) {
    this.#update = update;
  }

  /** @param {import('./scene.js').Scene} scene */
  async show(scene) {
    const { host, profile } = (this.#wanted = scene);
    if (!hasBlock(`code-${host}`)) {
      this.#code = undefined;
      this.#box.replaceChildren(element('p', 'empty', reasonForNoCode(profile.functions[host])));
    } else if (this.#code?.fn === host) {
      this.#refresh(this.#code, scene);
    } else {
      this.#box.ariaBusy = 'true';
      const data = await readBlock(`code-${host}`);
      if (this.#wanted !== scene) return;
      this.#weighedBy = undefined;
      this.#refresh(this.#open(new Code(data, profile.data.files, host)), scene);
    }
    this.#box.ariaBusy = 'false';
  }

  /** @param {Code} code */
  #open(code) {
    /** @param {string} at */
    const choose = (at) => this.#update({ fn: String(this.#wanted?.fn), at });
    this.#panes = code.levels.map((level) => new Pane(level, choose));
    this.#box.replaceChildren(...this.#panes.map((pane) => pane.element));
    return (this.#code = code);
  }

  /** @type {(code: Code, scene: import('./scene.js').Scene) => void} */
  #refresh(code, { figures, profile, state, fn, host }) {
    if (this.#weighedBy !== figures) code.weigh(figures);
    this.#weighedBy = figures;
    const inlined = fn === host ? undefined : profile.functions[fn].name;
    const chosen = code.byKey.get(state.at) ?? code.startingRow(inlined);

    const own = figures.weights.tally((frame) => profile.plainChains[frame]).get(host)?.self ?? 0n;
    for (const pane of this.#panes) pane.show(chosen, figures, own);
  }
}
