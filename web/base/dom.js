// Makes and finds elements. Text always goes in as text nodes, never as markup.

/** @typedef {Node | string} Content */

/**
 * @param {string} tag
 * @param {string} className
 * @param {Content[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} id Of an element of page.html. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {HTMLElement} target
 * @param {string} title
 */
export function titled(target, title) {
  target.title = title;
  return target;
}

/**
 * Gives an element a bar or a tint, as its class has it.
 * @param {HTMLElement} target
 * @param {number} fraction
 */
export function filled(target, fraction) {
  target.style.setProperty('--fill', String(fraction));
  return target;
}

/** @param {string} name A custom property of style/theme.css, in the present theme. */
export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas and sizes it to its box. The brush draws in CSS pixels.
 * @param {HTMLElement} target
 */
export function freshCanvas(target) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const brush = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  brush.scale(devicePixelRatio, devicePixelRatio);
  brush.font = `12px ${themed('sans')}`;
  brush.textBaseline = 'middle';
  return { brush, width, height };
}

/**
 * A figure that the canvas's edge cuts would read as another.
 * @type {(brush: CanvasRenderingContext2D, text: string, x: number, y: number) => void}
 */
export function writeIfWhole(brush, text, x, y) {
  const right = (x + brush.measureText(text).width) * devicePixelRatio;
  if (right <= brush.canvas.width) brush.fillText(text, x, y);
}

/**
 * Runs the action for a key that is pressed without Control, Alt or Meta.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => unknown>} actions
 */
export function dispatchKey(event, actions) {
  if (event.ctrlKey || event.altKey || event.metaKey || event.defaultPrevented) return;
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

/**
 * Scrolls a row into view: just so if it is near, and otherwise to the middle.
 * @type {(scroller: HTMLElement, index: number, rowHeight: number) => void}
 */
export function revealRow(scroller, index, rowHeight) {
  const { scrollTop, clientHeight } = scroller;
  const y = index * rowHeight;
  const nearest = clamp(scrollTop, y + rowHeight - clientHeight, y);
  const isNear = Math.abs(nearest - scrollTop) <= rowHeight;
  const middle = (index - Math.floor(clientHeight / rowHeight / 2)) * rowHeight;
  scroller.scrollTop = isNear ? nearest : middle;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Content[]} children
 */
export function button(className, action, ...children) {
  return Object.assign(element('button', className, ...children), { onclick: action });
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
