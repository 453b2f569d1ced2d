// Saves each thread's data however it ends. A busy thread is reached through the inspector, whose
// messages interrupt running code, wasm included. No port is opened.
import inspector from 'node:inspector';
import threads from 'node:worker_threads';
import { has, listFolder, note, put, sleep } from './folder.js';
import { intercept } from './intercept.js';
import { callers } from './stack.js';

const answerMilliseconds = 3000;
const savingMilliseconds = 60_000;

/**
 * What other threads may ask of this one.
 * @type {Record<string, (argument: any) => void>}
 */
export const requests = {};

/**
 * The ids of the workers that this thread started.
 * @type {Set<number>}
 */
const children = new Set();

let saveData = () => {};
let isSaving = false;

/** @type {(name: string, argument: unknown) => {expression: string, silent: boolean}} */
function evaluationOf(name, argument) {
  const expression = `process[Symbol.for('wasmscope')]?.${name}(${JSON.stringify(argument)})`;
  return { expression, silent: true };
}

/**
 * From a worker. It does not wait.
 * @param {string} name
 * @param {unknown} argument
 */
export function askMainThread(name, argument) {
  const session = new inspector.Session();
  session.connectToMainThread();
  session.post('Runtime.evaluate', evaluationOf(name, argument));
  session.disconnect();
}

/**
 * Only the main thread can address workers, and it reaches those of every depth.
 * @param {number[]} ids
 */
function askWorkers(ids) {
  if (!threads.isMainThread) return askMainThread('askWorkers', ids);
  const session = new inspector.Session();
  /** @type {string[]} */
  const targets = [];
  session.connect();
  session.on('NodeWorker.attachedToWorker', ({ params }) => targets.push(params.sessionId));
  session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
  const request = { id: 1, method: 'Runtime.evaluate', params: evaluationOf('saveIfAmong', ids) };
  for (const sessionId of targets) {
    session.post('NodeWorker.sendMessageToWorker', { sessionId, message: JSON.stringify(request) });
  }
  session.disconnect();
}

/**
 * Waits for all that answer. One that is blocked in a system call does not.
 * @param {number[]} wanted
 */
function saveWorkers(wanted) {
  const ids = wanted.filter((id) => has(`${id}.started`) && !has(`${id}.saved`));
  if (ids.length === 0) return;
  askWorkers(ids);
  /** @type {(id: number, waited: number) => boolean} */
  const isAwaited = (id, waited) =>
    !has(`${id}.saved`) && waited < (has(`${id}.saving`) ? savingMilliseconds : answerMilliseconds);
  for (let waited = 0; ids.some((id) => isAwaited(id, waited)); waited += 2) sleep(2);
}

const isInsideWasm = () => callers(Infinity).some((frame) => frame.includes('wasm-function['));

/**
 * The main thread's workers end with it, and so do theirs.
 * @param {boolean} isInterrupted Whether the thread may be anywhere in its code.
 */
export function saveThread(isInterrupted) {
  if (isSaving) return;
  isSaving = true;
  try {
    put(`${threads.threadId}.saving`);
    if (isInterrupted && isInsideWasm()) put('cut-short');
    saveData();
    saveWorkers(threads.isMainThread ? startedWorkers() : [...children]);
    put(`${threads.threadId}.saved`);
  } catch (error) {
    // The command reports a thread that did not finish saving.
    note(`A thread could not save its data: ${error}.`);
  } finally {
    isSaving = false;
  }
}

function startedWorkers() {
  const ids = listFolder().map((name) => Number(/^(\d+)\.started$/.exec(name)?.[1]));
  return ids.filter((id) => id > 0);
}

/** A worker with options of its own would not inherit the preload. */
function followWorkers() {
  intercept(threads, 'Worker', (proceed, [file, options, ...rest]) => {
    if (Array.isArray(options?.execArgv)) {
      options = { ...options, execArgv: ['--require', __filename, ...options.execArgv] };
    }
    const worker = proceed(file, options, ...rest);
    children.add(worker.threadId);
    return worker;
  });
  intercept(threads.Worker.prototype, 'terminate', (proceed, args, worker) => {
    if (children.delete(worker?.threadId)) saveWorkers([worker.threadId]);
    return proceed(...args);
  });
}

/**
 * Each context has its own classes of errors, and a stack overflow is an ordinary RangeError.
 * @param {any} error
 */
const mayBeTrap = (error) =>
  (error?.name === 'RuntimeError' && error.message !== 'unreachable') ||
  error?.message === 'Maximum call stack size exceeded';

/** @param {() => void} save Writes this thread's data to the folder. */
export function saveAtEnd(save) {
  saveData = save;
  requests.askWorkers = askWorkers;
  requests.saveIfAmong = (ids) => ids.includes(threads.threadId) && saveThread(true);
  Object.defineProperty(process, Symbol.for('wasmscope'), { value: requests });
  followWorkers();

  // The program's own listeners may still run wasm, so this follows them.
  let hasExited = false;
  const saveOnce = () => {
    if (!hasExited) saveThread(false);
    hasExited = true;
  };
  let followsMonitor = false;
  intercept(process, 'emit', (proceed, args) => {
    const isMonitor = args[0] === 'uncaughtExceptionMonitor';
    if (isMonitor && mayBeTrap(args[1])) put('cut-short');
    const isUncaught = isMonitor || (args[0] === 'uncaughtException' && followsMonitor);
    let hasThrown = true;
    try {
      const result = proceed(...args);
      hasThrown = false;
      return result;
    } finally {
      followsMonitor = isMonitor;
      // When a listener for uncaught errors throws, as Emscripten's can, Node ends without 'exit'.
      if (isUncaught && hasThrown && threads.isMainThread) saveOnce();
      if (args[0] === 'exit' && Reflect.get(process, '_exiting')) saveOnce();
    }
  });
  Object.defineProperty(process, 'emit', { enumerable: false });
  intercept(process, 'reallyExit', (proceed, args) => {
    saveOnce();
    return proceed(...args);
  });
  put(`${threads.threadId}.started`);
}
