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

/** The command may not hear a page once the next has begun to load, which may yet fail. */
function beforeLeaving(/** @type {Event} */ event) {
  if (!event.isTrusted) return;
  hasWarned = true;
  save(true);
  if (hasWorkers) holdForWorkers();
}

let hasUnloadListener = false;

/** A frame that is removed gets no other warning. */
function atLeaving(/** @type {Event} */ event) {
  if (!event.isTrusted) return;
  save(!document.hidden || hasUnloadListener);
  if (hasWorkers && !hasWarned) holdForWorkers();
  send({ kind: 'whole', leavesWorkers: hasWorkers && hasWarned });
  // These follow. Only the page's own listener for unload may draw the browser's complaint.
  listenLast(document, 'visibilitychange', afterLeaving);
  listenLast(globalThis, 'visibilitychange', afterLeaving);
  if (hasUnloadListener) listenLast(globalThis, 'unload', afterLeaving);
}

function afterLeaving(/** @type {Event} */ { type, currentTarget }) {
  save(currentTarget === document || (type !== 'unload' && hasUnloadListener));
}

/** @type {(target: EventTarget, type: string, listener: (event: Event) => void) => void} */
function listenLast(target, type, listener) {
  unlisten.call(target, type, listener);
  listen.call(target, type, listener);
}

/** It puts ours after the page's listeners, which may run wasm. */
export function listenForLeaving() {
  hasUnloadListener ||= Boolean(globalThis.onunload);
  listenLast(globalThis, 'beforeunload', beforeLeaving);
  listenLast(globalThis, 'pagehide', atLeaving);
  // The body's attributes can be listeners too.
  listen.call(globalThis, 'DOMContentLoaded', listenForLeaving);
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
  const types = ['beforeunload', 'pagehide', 'unload'];
  intercept(globalThis, 'addEventListener', (proceed, args) => {
    hasUnloadListener ||= args[0] === 'unload';
    return types.includes(args[0]) ? thenListen(proceed, args, undefined) : proceed(...args);
  });
  Object.defineProperty(globalThis, 'addEventListener', { enumerable: false });
  for (const type of types) {
    const property = { ...Object.getOwnPropertyDescriptor(globalThis, `on${type}`) };
    intercept(property, 'set', thenListen);
    Object.defineProperty(globalThis, `on${type}`, property);
  }
}

/** A worker that closes still runs to the end of its task, and then what its promises have due. */
async function saveAtClosing() {
  const longestChain = 1000;
  save(true);
  for (let turn = 0; turn < longestChain; turn++) await undefined;
  save(false);
  send({ kind: 'whole' });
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
    intercept(globalThis, 'close', (proceed) => {
      void saveAtClosing();
      return proceed();
    });
  }
}
