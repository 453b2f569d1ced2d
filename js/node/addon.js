// The native part of the preload: src/host/node/addon/.
import { builtin } from './builtins.js';
import { countKind, inFolder, isMainThread, note, reportFailure } from './folder.js';
import { widenMainStack } from './room.js';

/**
 * The addon's headers have the contracts.
 * @typedef {object} Addon
 * @property {(folder: string, withExisting: number) => number} logCode
 * @property {(path: string) => number} createStore
 * @property {(path: string, slice: number, memory: ArrayBuffer) => number} takeMemory
 * @property {(path: string, slice: number, first: WebAssembly.Global, count: number,
 *   mark: number) => number} takeGlobals Gives the first index times 2^32 plus the count, or 0.
 * @property {(path: string, memory: ArrayBuffer, used: number) => number} takeHeap
 * @property {(path: string, memory: ArrayBuffer, ownStart: number, ownEnd: number,
 *   guest: Uint8Array | undefined, module: number) => number} shareHeap
 * @property {(guest: Uint8Array) => void} forgetHeaps
 * @property {(slice: number, offset: number, size: number, hasHeader: number) => void} watch
 * @property {() => void} settle
 * @property {(size: number, wanted: number) => void} widenStack
 */

const { dlopen } = process;

/** @type {{exports?: Addon, failure?: string} | undefined} */
let loaded;

/** @returns {{exports?: Addon, failure?: string}} It is loaded on first use. */
export function addon() {
  if (loaded) return loaded;
  try {
    const module = { exports: /** @type {Addon} */ ({}) };
    dlopen(module, inFolder('addon.node'));
    if (countKind && isMainThread) widenMainStack(module.exports);
    return (loaded = module);
  } catch (error) {
    return (loaded = { failure: `${Object(error).message}`.replaceAll(inFolder(''), '') });
  }
}

/** @param {boolean} withExisting */
function startLog(withExisting) {
  const { exports, failure } = addon();
  const error = exports?.logCode(__dirname, Number(withExisting));
  if (failure || (error && error === builtin('os').constants.errno.ENOSYS)) {
    const cause = failure ?? 'its V8 gives no code events';
    note(`The code of a Node process has no names, since the addon did not load: ${cause}.`);
  } else if (error) {
    reportFailure(error);
  }
}

/** Naming the code that a worker starts with is slow, so that waits until it turns to wasm. */
export function logCode() {
  const name = 'WebAssembly';
  const property = Object.getOwnPropertyDescriptor(globalThis, name);
  const canWait = !isMainThread && property?.configurable && 'value' in property;
  startLog(!canWait);
  if (!canWait) return;
  let hasStarted = false;
  /** @param {unknown} value */
  const restore = (value) => {
    Reflect.defineProperty(globalThis, name, { ...property, value });
    if (!hasStarted) startLog((hasStarted = true));
    return value;
  };
  Object.defineProperty(globalThis, name, { get: () => restore(property.value), set: restore });
}
