// Saves the data when a signal ends the program. The program sees no listener, and its own listeners
// work as ever. A thread of its own stands in for an event loop that is kept busy.
import os from 'node:os';
import threads from 'node:worker_threads';
import { askMainThread, requests, saveThread } from './endings.js';
import { has, inFolder, put, readFileSync, sleep } from './folder.js';
import { intercept } from './intercept.js';

/** @type {NodeJS.Signals[]} */
const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'];

const pollMilliseconds = 50;
const patienceMilliseconds = 3000;

/**
 * What the main thread and the watcher share. Signals go by their numbers.
 * @typedef {object} SignalState
 * @property {Int32Array} listeners How many the program has for each signal.
 * @property {Int32Array} seen How often the event loop has had each.
 * @property {Int32Array} fatal Its one item is the signal to die of, once all is saved.
 */

/** @param {number} length */
const sharedIntegers = (length) => new Int32Array(new SharedArrayBuffer(4 * length));

/**
 * Node catches a signal from its first listener on, by way of these events.
 * @param {(name: NodeJS.Signals) => void} onUnheard
 * @param {SignalState} state
 */
function catchSignals(onUnheard, state) {
  /** @type {NodeJS.EventEmitter} */
  const events = process;
  const [starters, stoppers] = ['newListener', 'removeListener'].map((name) =>
    events.listeners(name),
  );
  /** @param {NodeJS.Signals} name */
  const start = (name) => {
    // Node binds the signal to process.emit as it is now.
    const { emit } = events;
    events.emit = (...args) => {
      state.seen[os.constants.signals[name]]++;
      if (events.listenerCount(name) === 0) onUnheard(name);
      return events.emit(...args);
    };
    for (const starter of starters) starter(name);
    events.emit = emit;
  };
  stopSignals.forEach(start);
  events.on('newListener', (/** @type {NodeJS.Signals} */ name) => {
    if (stopSignals.includes(name)) state.listeners[os.constants.signals[name]]++;
  });
  events.on('removeListener', (/** @type {NodeJS.Signals} */ name) => {
    if (!stopSignals.includes(name)) return;
    state.listeners[os.constants.signals[name]] = events.listenerCount(name);
    start(name);
  });
  return (/** @type {NodeJS.Signals} */ name) => stoppers.forEach((stopper) => stopper(name));
}

export function saveAtSignals() {
  /** @type {SignalState} */
  const state = {
    listeners: sharedIntegers(32),
    seen: sharedIntegers(32),
    fatal: sharedIntegers(1),
  };
  const { kill } = process;
  let isDying = false;
  /** @param {NodeJS.Signals} name */
  const die = (name) => {
    if (isDying) return;
    isDying = true;
    saveThread(true);
    stopCatching(name);
    // From this thread, Node would first wait for the watcher's session to end.
    Atomics.store(state.fatal, 0, os.constants.signals[name]);
    Atomics.notify(state.fatal, 0);
    sleep(patienceMilliseconds);
    kill(process.pid, name);
  };
  const stopCatching = catchSignals(die, state);

  /** @param {unknown} signal A name or a number. */
  const dieUnlessHeard = (signal) => {
    const name = stopSignals.find((name) =>
      [name, os.constants.signals[name]].some((id) => id === signal),
    );
    if (name && process.listenerCount(name) === 0) die(name);
  };
  requests.signal = ([number, sent]) => sent > state.seen[number] && dieUnlessHeard(number);
  intercept(process, 'kill', (proceed, args) => {
    if (args[0] === process.pid) dieUnlessHeard(args[1] ?? 'SIGTERM');
    return proceed(...args);
  });

  const workerData = { wasmscopeSignals: state };
  const options = { workerData, execArgv: [], env: {}, stdout: true, stderr: true };
  new threads.Worker(__filename, options).on('error', () => {}).unref();
}

/**
 * The watcher's whole life.
 * @param {SignalState} state
 */
export function watchSignals({ listeners, seen, fatal }) {
  const sent = new Int32Array(seen.length);
  let handled = 0;
  let awaited = { number: 0, until: Infinity };
  while (Atomics.wait(fatal, 0, 0, pollMilliseconds) === 'timed-out') {
    for (const number of readFileSync(inFolder('signals')).subarray(handled)) {
      handled++;
      if (++sent[number] <= Atomics.load(seen, number) || Atomics.load(listeners, number)) continue;
      askMainThread('signal', [number, sent[number]]);
      if (!awaited.number) awaited = { number, until: performance.now() + patienceMilliseconds };
    }
    const { number, until } = awaited;
    if (performance.now() < until) continue;
    awaited = { number: 0, until: Infinity };
    if (has('0.saving') || sent[number] <= Atomics.load(seen, number)) continue;
    // The main thread is blocked in a system call, and plain Node would be dead by now.
    put('unanswered');
    process.kill(process.pid, 'SIGKILL');
  }
  process.kill(process.pid, Atomics.load(fatal, 0));
}
