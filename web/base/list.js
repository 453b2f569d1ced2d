// A scrolling list of any length, of which only the rows in view are elements.
import { clamp, dispatchKey, element, revealRow } from './dom.js';

/** As style/lists.css has it. */
export const ROW_HEIGHT = 20;
const SHORTEST_DRAG = 4;

export class VirtualList {
  count = 0;
  cursor = -1;
  /** Where the keys start while there is no cursor, or -1 for the first row in view. */
  start = -1;
  /** @type {(index: number) => HTMLElement} */
  rowAt = () => element('div', '');
  #window = element('div', 'window');
  #extent = element('div', 'extent', this.#window);
  #choose;

  /**
   * @param {string} label
   * @param {(index: number, gesture?: string) => void} choose
   */
  constructor(label, choose) {
    this.#choose = choose;
    this.element = element('div', 'list', this.#extent);
    Object.assign(this.element, { tabIndex: 0, role: 'listbox', ariaLabel: label });
    this.element.onscroll = () => this.draw();
    this.#extent.onpointerdown = (event) => this.#onPress(event);
    this.element.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  draw() {
    this.#extent.style.height = `${this.count * ROW_HEIGHT}px`;
    const { scrollTop, clientHeight, ariaLabel } = this.element;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const end = Math.min(this.count, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
    const rows = [];
    for (let index = first; index < end; index++) {
      const row = this.rowAt(index);
      row.role = 'option';
      row.ariaSelected = String(index === this.cursor);
      if (index === this.cursor) row.id = `${ariaLabel}-cursor`;
      rows.push(row);
    }
    this.element.setAttribute('aria-activedescendant', `${ariaLabel}-cursor`);
    this.#window.style.top = `${first * ROW_HEIGHT}px`;
    this.#window.replaceChildren(...rows);
  }

  /** @param {number} index */
  reveal(index) {
    this.#extent.style.height = `${this.count * ROW_HEIGHT}px`;
    revealRow(this.element, index, ROW_HEIGHT);
  }

  /** @type {(left: number, top: number) => void} */
  scrollTo(left, top) {
    this.#extent.style.height = `${this.count * ROW_HEIGHT}px`;
    this.element.scrollTo(left, top);
  }

  /**
   * A drag selects text, and anything else chooses. No click comes if the row was drawn again.
   * @param {PointerEvent} press
   */
  #onPress(press) {
    const index = Math.floor(
      (press.clientY - this.#extent.getBoundingClientRect().top) / ROW_HEIGHT,
    );
    /** @param {PointerEvent} release */
    const onRelease = ({ clientX, clientY }) => {
      const isDrag = Math.hypot(clientX - press.clientX, clientY - press.clientY) >= SHORTEST_DRAG;
      if (!isDrag && press.button === 0 && index < this.count) this.#choose(index);
    };
    this.#extent.onpointerup = onRelease;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { clientHeight, scrollTop } = this.element;
    const page = Math.floor(clientHeight / ROW_HEIGHT);
    const start = this.start < 0 ? Math.ceil(scrollTop / ROW_HEIGHT) : this.start;
    /** @param {number} index */
    const goTo = (index) => () =>
      this.count && this.#choose(clamp(index, 0, this.count - 1), 'keys');
    /** @param {number} rows */
    const move = (rows) => goTo(this.cursor < 0 ? start : this.cursor + rows);
    dispatchKey(event, {
      ArrowUp: move(-1),
      ArrowDown: move(1),
      PageUp: move(-page),
      PageDown: move(page),
      Home: goTo(0),
      End: goTo(this.count - 1),
    });
  }
}
