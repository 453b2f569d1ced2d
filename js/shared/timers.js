// Hears of the points in time that a program names.
import { intercept } from './intercept.js';

/**
 * Nothing for a label that only the program's own code could turn into text.
 * @type {(label: unknown) => string | undefined}
 */
const textOf = (label) =>
  Object(label) === label || typeof label === 'symbol' ? undefined : `${label}`;

/**
 * @param {object} owner
 * @param {'time' | 'profile'} method
 * @param {(name: string) => void} mark
 */
export function watchTimer(owner, method, mark) {
  const unnamed = method === 'time' ? 'default' : 'profile';
  /** @type {string[]} A profile that is ended without a name is the latest. */
  const running = [];
  intercept(owner, method, (proceed, args) => {
    const result = proceed(...args);
    const name = args[0] === undefined ? unnamed : textOf(args[0]);
    if (name === undefined) return result;
    if (method === 'profile') running.push(name);
    mark(name);
    return result;
  });
  intercept(owner, `${method}End`, (proceed, args) => {
    const name = args[0] === undefined ? (running.at(-1) ?? unnamed) : textOf(args[0]);
    if (name !== undefined) {
      if (running.includes(name)) running.splice(running.lastIndexOf(name), 1);
      mark(`${name}:end`);
    }
    return proceed(...args);
  });
}

/** @type {(performance: {now: () => number}, mark: (name: string) => void) => void} */
export function watchMarks(performance, mark) {
  const now = performance.now.bind(performance);
  intercept(Object.getPrototypeOf(performance), 'mark', (proceed, args) => {
    const before = now();
    const entry = proceed(...args);
    // One with a startTime of its own does not stand for this point of the run.
    if (args[1] === undefined || (entry.startTime >= before && entry.startTime <= now())) {
      mark(entry.name);
    }
    return entry;
  });
}
