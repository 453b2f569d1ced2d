// The flame graph, root at the top. Only the rows in view and the frames wide enough to see are
// laid out, so drawing costs the same for any size of profile.
import { frameColours } from './colours.js';
import { byId, clamp, dispatchKey, element, freshCanvas, themed } from './dom.js';
import { amountText, changeText, shareText, valueText } from './format.js';
import { nameElement, nameForms, printable } from './format.js';

/**
 * @typedef {import('./tree.js').Branch} Branch
 * @typedef {{branch: Branch, x: number, width: number}} Box
 */

const FRAME_HEIGHT = 19;
const NARROWEST_FRAME = 0.4;
const NARROWEST_LABEL = 30;

/** @type {(brush: CanvasRenderingContext2D, text: string, width: number) => string} */
function fitted(brush, text, width) {
  let length = Math.min(text.length, Math.ceil(width / 3));
  for (let shown = text.slice(0, length); length > 0; shown = `${text.slice(0, length)}…`) {
    const needed = brush.measureText(shown).width;
    if (needed <= width) return shown;
    length = Math.min(length - 1, Math.floor((length * width) / needed));
  }
  return '';
}

export class FlameGraph {
  #scroller = byId('flame');
  #canvas = byId('flame-canvas');
  #tip = byId('tip');
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Branch | undefined} */
  #cursor;
  #update;
  #scene;
  #root;
  #zoomed;

  /**
   * @param {import('./scene.js').Scene} scene
   * @param {import('./state.js').Update} update
   */
  constructor(scene, update) {
    this.#scene = scene;
    this.#update = update;
    this.#root = this.#zoomed = scene.figures.tree(scene.state);
    this.#canvas.onclick = (event) => this.#select(this.#branchAt(event));
    this.#canvas.ondblclick = (event) => this.#zoom(this.#branchAt(event));
    this.#canvas.onpointermove = (event) => this.#showTip(event);
    this.#canvas.onpointerleave = () => (this.#tip.hidden = true);
    this.#scroller.onkeydown = (event) => this.#onKey(event);
    this.#scroller.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  /** @param {import('./scene.js').Scene} scene */
  show(scene) {
    const before = this.#zoomed;
    this.#scene = scene;
    this.#root = scene.figures.tree(scene.state);
    this.#zoomed = this.#root.follow(scene.state.zoom);
    const isOfOther = this.#cursor?.parent && this.#cursor.fn !== scene.fn;
    if (isOfOther || this.#cursor?.lineage()[0] !== this.#root) this.#cursor = undefined;
    this.#tip.hidden = true;
    byId('flame-extent').style.height = `${(this.#root.height + 2) * FRAME_HEIGHT}px`;
    if (before !== this.#zoomed || !this.#boxes.length) {
      this.#scroller.scrollTop = (this.#zoomed.depth - 3) * FRAME_HEIGHT;
    }
    this.#draw();
  }

  /** @param {Branch} branch */
  #sizeOf(branch) {
    return Number(this.#scene.profile.isDiff && this.#scene.state.old ? branch.old : branch.value);
  }

  /** @type {(width: number, firstRow: number, lastRow: number) => Box[]} */
  #layOut(width, firstRow, lastRow) {
    const boxes = this.#zoomed.lineage().map((branch) => ({ branch, x: 0, width }));
    const scale = width / this.#sizeOf(this.#zoomed);
    for (let next = boxes.length - 1; next < boxes.length; next++) {
      let { branch, x } = boxes[next];
      if (branch.depth >= lastRow) break;
      for (const child of branch.children) {
        const size = this.#sizeOf(child) * scale;
        if (size >= NARROWEST_FRAME) boxes.push({ branch: child, x, width: size });
        x += size;
      }
    }
    return boxes.filter(({ branch }) => branch.depth >= firstRow && branch.depth <= lastRow);
  }

  #draw() {
    const top = this.#scroller.scrollTop;
    this.#canvas.style.height = `${this.#scroller.clientHeight}px`;
    const { brush, width, height } = freshCanvas(this.#canvas);
    if (!width) return;
    this.#boxes = this.#layOut(width, top / FRAME_HEIGHT - 1, (top + height) / FRAME_HEIGHT);
    const colourOf = frameColours(this.#scene);

    brush.strokeStyle = themed('frame-outline');
    for (const { branch, x, width } of this.#boxes) {
      const y = branch.depth * FRAME_HEIGHT - top;
      const inner = width > 2 ? width - 1 : width;
      brush.globalAlpha = branch.depth < this.#zoomed.depth ? 0.55 : 1;
      const { fill, ink } = colourOf(branch);
      brush.fillStyle = fill;
      brush.fillRect(x, y, inner, FRAME_HEIGHT - 1);
      if (branch === this.#cursor || (branch.fn === this.#scene.fn && branch.parent && width > 4)) {
        brush.lineWidth = branch === this.#cursor ? 2 : 1;
        const inset = brush.lineWidth / 2;
        brush.strokeRect(x + inset, y + inset, inner - 2 * inset, FRAME_HEIGHT - 1 - 2 * inset);
      }
      if (width < NARROWEST_LABEL) continue;
      brush.fillStyle = ink;
      const forms = nameForms(this.#infoOf(branch)).map(printable);
      const label =
        forms.find((form) => brush.measureText(form).width <= width - 8) ??
        fitted(brush, forms[3], width - 8);
      brush.fillText(label, x + 4, y + FRAME_HEIGHT / 2);
    }
  }

  /** @param {Branch} branch */
  #infoOf({ fn }) {
    return this.#scene.profile.functions[fn] ?? { name: 'all' };
  }

  /** @param {MouseEvent} event */
  #branchAt({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.#scroller.scrollTop) / FRAME_HEIGHT);
    return this.#boxes.find(
      ({ branch, x, width }) => branch.depth === depth && offsetX >= x && offsetX < x + width,
    )?.branch;
  }

  /** @param {Branch} branch */
  #describe({ value, old, self }) {
    const { profile, figures } = this.#scene;
    const { unit } = figures.metric;
    const amount = amountText(unit, value);
    if (profile.isDiff) {
      const noise = profile.isNoise(value, old) ? ', within noise' : '';
      return `${valueText(unit, old)} → ${amount}: ${changeText(unit, value, old)}${noise}`;
    }
    const own = self ? `, ${shareText(self, figures.total)} self` : '';
    return `${amount}, ${shareText(value, figures.total)} of all${own}`;
  }

  /** @param {PointerEvent} event */
  #showTip(event) {
    const branch = this.#branchAt(event);
    const tip = this.#tip;
    tip.hidden = !branch;
    this.#canvas.style.cursor = branch ? 'pointer' : '';
    if (!branch) return;
    tip.replaceChildren(
      nameElement(this.#infoOf(branch)),
      element('div', '', this.#describe(branch)),
    );
    tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${clamp(event.clientY + 18, 0, innerHeight - tip.offsetHeight)}px`;
  }

  /** @param {Branch | undefined} branch */
  #select(branch) {
    if (!branch) return;
    this.#cursor = branch;
    const y = branch.depth * FRAME_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = clamp(scrollTop, y + FRAME_HEIGHT - clientHeight, y);
    byId('spoken').textContent = `${this.#infoOf(branch).name}: ${this.#describe(branch)}`;
    const host = branch.host === branch.fn ? '' : String(branch.host);
    this.#update(branch.parent ? { fn: String(branch.fn), host, at: '' } : {});
  }

  /** @param {Branch | undefined} branch */
  #zoom(branch) {
    if (branch) this.#update({ zoom: branch.path });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const at = this.#cursor ?? this.#zoomed;
    /** @type {(branch?: Branch) => Branch[]} */
    const shownUnder = (branch) => {
      if (!branch) return [];
      if (branch.depth < this.#zoomed.depth) return [this.#zoomed.lineage()[branch.depth + 1]];
      return branch.children.filter((child) => this.#sizeOf(child));
    };
    const siblings = shownUnder(at.parent);
    dispatchKey(event, {
      ArrowUp: () => this.#select(at.parent),
      ArrowDown: () => this.#select(shownUnder(at)[0]),
      ArrowLeft: () => this.#select(siblings[siblings.indexOf(at) - 1]),
      ArrowRight: () => this.#select(siblings[siblings.indexOf(at) + 1]),
      Enter: () => this.#zoom(at),
      Backspace: () => this.#zoom(this.#zoomed.parent),
    });
  }
}
