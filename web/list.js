// A scrolling list of any length, of which only the rows in view are elements.
import { clamp, dispatchKey, element } from './dom.js';

/** As page.css has it. */
export const ROW_HEIGHT = 20;

export class VirtualList {
  count = 0;
  cursor = -1;
  /** @type {(index: number) => HTMLElement} */
  rowAt = () => element('div', '');
  #window = element('div', 'window');
  #extent = element('div', 'extent', this.#window);
  #choose;

  /**
   * @param {string} label
   * @param {(index: number) => void} choose
   */
  constructor(label, choose) {
    this.#choose = choose;
    this.element = element('div', 'list', this.#extent);
    Object.assign(this.element, { tabIndex: 0, role: 'listbox', ariaLabel: label });
    this.element.onscroll = () => this.draw();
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
      row.onclick = () => getSelection()?.isCollapsed && this.#choose(index);
      rows.push(row);
    }
    this.element.setAttribute('aria-activedescendant', `${ariaLabel}-cursor`);
    this.#window.style.top = `${first * ROW_HEIGHT}px`;
    this.#window.replaceChildren(...rows);
  }

  /**
   * Scrolls a row into view: just so if it is near, and otherwise to the middle.
   * @param {number} index
   */
  reveal(index) {
    this.#extent.style.height = `${this.count * ROW_HEIGHT}px`;
    const { scrollTop, clientHeight } = this.element;
    const y = index * ROW_HEIGHT;
    const nearest = clamp(scrollTop, y + ROW_HEIGHT - clientHeight, y);
    const isNear = Math.abs(nearest - scrollTop) <= ROW_HEIGHT;
    const middle = (index - Math.floor(clientHeight / ROW_HEIGHT / 2)) * ROW_HEIGHT;
    this.element.scrollTop = isNear ? nearest : middle;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    /** @param {number} index */
    const goTo = (index) => () => this.count && this.#choose(clamp(index, 0, this.count - 1));
    dispatchKey(event, {
      ArrowUp: goTo(this.cursor - 1),
      ArrowDown: goTo(this.cursor + 1),
      PageUp: goTo(this.cursor - page),
      PageDown: goTo(this.cursor + page),
      Home: goTo(0),
      End: goTo(this.count - 1),
    });
  }
}
