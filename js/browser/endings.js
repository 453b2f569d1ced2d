// Has samples or counts saved before this realm ends, or ends a worker. The command's side is
// src/host/browser/saving.c.
import { intercept } from '../shared/intercept.js';
import { kind, send } from './channel.js';
import { saveCounts } from './counters.js';
import { saveSamples } from './samples.js';

// A page may replace these.
const { matchMedia } = globalThis;
const { now } = Date;
const { addEventListener: listen, removeEventListener: unlisten } =
  globalThis.EventTarget?.prototype ?? {};

const longestHold = 40_000;

/** @param {boolean} mayGoOn */
const save = (mayGoOn) => (kind ? saveCounts() : saveSamples(mayGoOn));

let hasWorkers = false;

/** Keeps this window's thread until the command has saved all workers, and so keeps them alive. */
function holdForWorkers() {
  const deadline = now() + longestHold;
  /** @param {boolean} isRaised */
  const awaitSignal = (isRaised) => {
    while (matchMedia('(scripting: none)')?.matches === !isRaised && now() < deadline);
  };
  send({ kind: 'wait', isHolding: true });
  awaitSignal(true);
  send({ kind: 'released' });
  awaitSignal(false);
}

/** @type {(() => void)[]} */
const terminations = [];
/** @type {WeakSet<object>} */
const terminated = new WeakSet();

export function endWorker() {
  terminations.shift()?.();
}

/** @this {Worker} */
function muteIfTerminated(/** @type {Event} */ event) {
  if (!terminated.has(this)) return;
  event.stopImmediatePropagation();
  event.preventDefault();
}

/** A worker lives on until it is saved, but its owner hears no more of it. */
function watchWorkers() {
  if (!globalThis.Worker) return;
  intercept(Worker.prototype, 'terminate', (proceed, _, worker) => {
    if (!(worker instanceof Worker)) return proceed();
    if (terminated.has(worker)) return undefined;
    terminated.add(worker);
    Reflect.defineProperty(worker, 'postMessage', { value() {}, writable: true });
    terminations.push(proceed);
    return send({ kind: 'wait' });
  });
  for (const name of ['Worker', 'SharedWorker']) {
    intercept(globalThis, name, (proceed, args) => {
      const worker = proceed(...args);
      hasWorkers = true;
      for (const type of ['message', 'messageerror', 'error']) {
        listen.call(worker, type, muteIfTerminated, true);
      }
      return worker;
    });
  }
}

let hasWarned = false;

/** The command no longer hears a page once the next has begun to load, which may yet fail. */
function beforeLeaving(/** @type {Event} */ event) {
  if (!event.isTrusted) return;
  hasWarned = true;
  save(true);
  if (hasWorkers) holdForWorkers();
}

/** A frame that is removed gets no other warning. */
function atLeaving(/** @type {Event} */ event) {
  if (!event.isTrusted) return;
  save(false);
  if (hasWorkers && !hasWarned) holdForWorkers();
}

/** It puts ours after the page's listeners, which may run wasm. */
export function listenForLeaving() {
  for (const [type, listener] of Object.entries({
    beforeunload: beforeLeaving,
    pagehide: atLeaving,
  })) {
    unlisten.call(globalThis, type, listener);
    listen.call(globalThis, type, listener);
  }
}

function watchLeaving() {
  /** @type {Parameters<typeof intercept>[2]} */
  const thenListen = (proceed, args) => {
    const result = proceed(...args);
    listenForLeaving();
    return result;
  };
  listenForLeaving();
  // Each of these can drop all listeners.
  for (const name of ['open', 'write', 'writeln']) intercept(Document.prototype, name, thenListen);
  intercept(globalThis, 'addEventListener', (proceed, args) =>
    args[0] === 'beforeunload' || args[0] === 'pagehide'
      ? thenListen(proceed, args, undefined)
      : proceed(...args),
  );
  Object.defineProperty(globalThis, 'addEventListener', { enumerable: false });
  const property = { ...Object.getOwnPropertyDescriptor(globalThis, 'onbeforeunload') };
  intercept(property, 'set', thenListen);
  Object.defineProperty(globalThis, 'onbeforeunload', property);
}

/** To end a profile when none is open ends the recording. */
function watchProfiles() {
  /** @type {unknown[]} */
  const open = [];
  intercept(console, 'profile', (proceed, args) => {
    open.push(args[0]);
    return proceed(...args);
  });
  intercept(console, 'profileEnd', (proceed, args) => {
    if (open.length === 0) return send({ kind: 'end' });
    const index = args[0] === undefined ? open.length - 1 : open.lastIndexOf(args[0]);
    if (index >= 0) open.splice(index, 1);
    return proceed(...args);
  });
}

export function watchEndings() {
  watchWorkers();
  watchProfiles();
  if (globalThis.document) {
    watchLeaving();
  } else {
    // A worker still runs to the end of its task.
    intercept(globalThis, 'close', (proceed) => {
      save(true);
      void Promise.resolve().then(() => save(false));
      return proceed();
    });
  }
}
