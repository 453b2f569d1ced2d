// The flame graph's zoom, chosen frame and scroll, and what the mouse and the keys do to them.
import { byId, clamp, dispatchKey, element, revealRow, titled } from '../../base/dom.js';
import { amountText, changeText, printable, shareText, valueText } from '../../base/format.js';
import { Latest } from '../../base/latest.js';
import { nameElement, nameForms } from '../names.js';
import { FRAME_HEIGHT, drawFlames, infoOf } from './canvas.js';

/**
 * @typedef {import('../../model/tree.js').Branch} Branch
 * @typedef {import('../../model/scene.js').Scene} Scene
 * @typedef {import('./canvas.js').Picture} Picture
 */

/** What the state has for the root as the chosen frame. */
const ROOT = 'all';
const CALLERS_IN_VIEW = 3;

/** @type {(scene: Scene, branch: Branch) => string} */
function describe({ profile, figures: { metric, total } }, { value, old, self }) {
  const amount = amountText(metric, value);
  if (profile.isDiff) {
    const noise = profile.isNoise(value, old) ? ', within noise' : '';
    return `${valueText(metric, old)} → ${amount}: ${changeText(metric, value, old)}${noise}`;
  }
  const own = self ? `, ${shareText(self, total)} self` : '';
  return `${amount}, ${shareText(value, total)} of all${own}`;
}

/**
 * The frame that the state names, or else the widest of the chosen function.
 * @type {(scene: Scene, zoomed: Branch, sizeOf: Picture['sizeOf']) => Branch | undefined}
 */
function cursorOf({ state, fn }, zoomed, sizeOf) {
  const callers = zoomed.lineage();
  if (state.frame === ROOT) return callers[0];
  const named = callers[0].follow(state.frame);
  const isShown = callers.includes(named) || named.lineage().includes(zoomed);
  if (state.frame && named.fn === fn && isShown) return named;
  if (zoomed.fn === fn) return zoomed;
  return zoomed.largest((it) => it.fn === fn, sizeOf) ?? callers.findLast((it) => it.fn === fn);
}

/** @type {(picture: Picture) => Branch | undefined} */
function widestMatch({ scene: { search }, zoomed, sizeOf }) {
  /** @param {Branch} branch */
  const isMatch = ({ fn }) => fn >= 0 && Boolean(search?.hasFunction(fn));
  return search
    ? (zoomed.largest(isMatch, sizeOf) ?? zoomed.lineage().findLast(isMatch))
    : undefined;
}

/**
 * Says where the graph is not what was asked for.
 * @type {(picture: Picture, match: Branch | undefined) => string}
 */
function noteOf({ scene, zoomed, sizeOf }, match) {
  const { state, profile, figures, matchedStacks } = scene;
  /** @param {import('../../model/data.js').FunctionInfo} info */
  const nameOf = (info) => printable(nameForms(info)[2]);
  const wanted = profile.functions[Number(state.zoom.split('.').at(-1) || -1)];
  if (wanted && zoomed.path !== state.zoom) {
    const part = figures.range ? 'range' : figures.thread === undefined ? 'view' : 'thread';
    return `The zoomed frame, ${nameOf(wanted)}, is not in this ${part}. Showing ${nameOf(infoOf(scene, zoomed))}.`;
  }
  if (!sizeOf(zoomed)) return zoomed.parent ? 'The zoomed frame has no width here.' : '';
  const isElsewhere =
    zoomed.parent && !match && matchedStacks && figures.weights.sumOf(matchedStacks);
  return isElsewhere ? 'The matches are outside the zoom.' : '';
}

export class FlameGraph {
  #scroller = byId('flame');
  #canvas = byId('flame-canvas');
  #tip = byId('tip');
  /** @type {import('./canvas.js').Box[]} */
  #boxes = [];
  /** @type {Picture | undefined} */
  #picture;
  /** @type {Latest<Branch | undefined>} */
  #match = new Latest();
  /** @type {Map<string, {top: number, choice: string, search: string}>} By the layout. */
  #places = new Map();
  #layout = '';
  #choice = '';
  #update;

  /** @param {import('../../model/state.js').Update} update */
  constructor(update) {
    this.#update = update;
    this.#canvas.onclick = (event) => this.#select(this.#branchAt(event));
    this.#canvas.ondblclick = (event) => this.#zoom(this.#branchAt(event));
    this.#canvas.onpointermove = (event) => this.#showTip(event);
    this.#canvas.onpointerleave = () => (this.#tip.hidden = true);
    this.#scroller.onkeydown = (event) => this.#picture && this.#onKey(event, this.#picture);
    this.#scroller.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  focus() {
    this.#scroller.focus();
  }

  nextMatch() {
    this.#select(this.#picture && widestMatch(this.#picture));
  }

  /** Before anything is hidden or drawn anew. */
  notePlace() {
    this.#tip.hidden = true;
    if (!this.#picture || !this.#scroller.clientHeight) return;
    const { search } = this.#picture.scene.state;
    this.#places.set(this.#layout, { top: this.#scroller.scrollTop, choice: this.#choice, search });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { state, profile, figures, search, isWide } = scene;
    if (isWide) return;
    const root = figures.tree(state);
    const zoomed = root.follow(state.zoom);
    /** @param {Branch} branch */
    const sizeOf = (branch) => (profile.isDiff && state.old ? branch.old : branch.value);
    const cursor = cursorOf(scene, zoomed, sizeOf);
    const picture = (this.#picture = { scene, zoomed, cursor, sizeOf });
    const match = this.#match.get([search, zoomed, state.old], () => widestMatch(picture));
    const note = noteOf(picture, match);
    Object.assign(byId('flame-note'), { textContent: note, hidden: !note });
    titled(byId('unzoom'), printable(infoOf(scene, zoomed).name));
    byId('flame-extent').style.height = `${(root.height + 2) * FRAME_HEIGHT}px`;
    this.#scroll(picture, match);
    this.#draw();
  }

  /**
   * To where the user left this graph, unless another frame or search has been chosen since.
   * @type {(picture: Picture, match: Branch | undefined) => void}
   */
  #scroll({ scene: { state, search }, zoomed, cursor }, match) {
    const scroller = this.#scroller;
    this.#layout = [zoomed.path, state.inverted, state.folded, state.inlined, state.own].join();
    this.#choice = state.fn || state.frame ? `${state.fn} ${state.frame}` : '';
    const place = this.#places.get(this.#layout);
    scroller.scrollTop = place?.top ?? (zoomed.depth - CALLERS_IN_VIEW) * FRAME_HEIGHT;
    if (cursor && this.#choice && this.#choice !== place?.choice) {
      revealRow(scroller, cursor.depth, FRAME_HEIGHT);
    } else if (search && match && state.search !== place?.search) {
      revealRow(scroller, match.depth, FRAME_HEIGHT);
    }
  }

  #draw() {
    if (this.#picture) this.#boxes = drawFlames(this.#picture);
  }

  /** @param {MouseEvent} event */
  #branchAt({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const [offsetX, offsetY] = [clientX - left, clientY - top];
    const depth = Math.floor((offsetY + this.#scroller.scrollTop) / FRAME_HEIGHT);
    return this.#boxes.find(
      ({ branch, x, width }) => branch.depth === depth && offsetX >= x && offsetX < x + width,
    )?.branch;
  }

  /** @param {PointerEvent} event */
  #showTip(event) {
    const [branch, tip, scene] = [this.#branchAt(event), this.#tip, this.#picture?.scene];
    tip.hidden = !branch;
    this.#canvas.style.cursor = branch ? 'pointer' : '';
    if (!branch || !scene) return;
    const figures = element('div', '', describe(scene, branch));
    tip.replaceChildren(nameElement(infoOf(scene, branch)), figures);
    tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${clamp(event.clientY + 18, 0, innerHeight - tip.offsetHeight)}px`;
  }

  /** @type {(branch: Branch | undefined, gesture?: string) => void} */
  #select(branch, gesture) {
    const scene = this.#picture?.scene;
    if (!branch || !scene) return;
    byId('spoken').textContent = `${infoOf(scene, branch).name}: ${describe(scene, branch)}`;
    const host = branch.host === branch.fn ? '' : String(branch.host);
    const choice = { fn: String(branch.fn), host, at: '', frame: branch.path };
    this.#update(branch.parent ? choice : { frame: ROOT }, gesture);
    if (gesture) revealRow(this.#scroller, branch.depth, FRAME_HEIGHT);
  }

  /** @param {Branch | undefined} branch */
  #zoom(branch) {
    if (branch) this.#update({ zoom: branch.path });
  }

  /** @type {(event: KeyboardEvent, picture: Picture) => void} */
  #onKey(event, { zoomed, cursor, sizeOf }) {
    const at = cursor ?? zoomed;
    /** @type {(branch?: Branch) => Branch[]} */
    const shownUnder = (branch) => {
      if (!branch) return [];
      if (branch.depth < zoomed.depth) return [zoomed.lineage()[branch.depth + 1]];
      return branch.children.filter(sizeOf);
    };
    const siblings = shownUnder(at.parent);
    /** @param {Branch | undefined} branch */
    const goTo = (branch) => () => this.#select(branch ?? at, 'keys');
    dispatchKey(event, {
      ArrowUp: goTo(at.parent),
      ArrowDown: goTo(shownUnder(at)[0]),
      ArrowLeft: goTo(siblings[siblings.indexOf(at) - 1]),
      ArrowRight: goTo(siblings[siblings.indexOf(at) + 1]),
      Home: goTo(zoomed),
      Enter: () => this.#zoom(at),
      Backspace: () => this.#zoom(zoomed.parent),
    });
  }
}
