// The native part of the preload: src/host/node/addon/.
import os from 'node:os';
import { inFolder, note, reportFailure } from './folder.js';

/**
 * The addon's headers have the contracts.
 * @typedef {object} Addon
 * @property {(folder: string) => number} logCode
 * @property {(path: string) => number} createStore
 * @property {(path: string, slice: number, memory: ArrayBuffer) => number} takeMemory
 * @property {(path: string, slice: number, first: WebAssembly.Global, count: number,
 *   mark: number) => number} takeGlobals Gives the first index times 2^32 plus the count, or 0.
 * @property {(slice: number, offset: number, size: number, hasHeader: number) => void} watch
 * @property {() => void} settle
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
    return (loaded = module);
  } catch (error) {
    return (loaded = { failure: `${Object(error).message}`.replaceAll(inFolder(''), '') });
  }
}

export function logCode() {
  const { exports, failure } = addon();
  const error = exports?.logCode(__dirname);
  if (failure || error === os.constants.errno.ENOSYS) {
    const cause = failure ?? 'its V8 gives no code events';
    note(`The code of a Node process has no names, since the addon did not load: ${cause}.`);
  } else if (error) {
    reportFailure(error);
  }
}
