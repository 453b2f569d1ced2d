// The memories and globals that hold counters. Where the addon can put them in the command's file,
// the command has every count however the thread ends.
import { defineGlobals } from '../shared/definitions.js';
import { addon } from './addon.js';
import { append, inFolder } from './folder.js';

// As it was before the preload or the program changed it. With --jitless there is none.
const { Memory } = globalThis.WebAssembly ?? {};

const file = inFolder('counters');
const pageSize = 65536;

const createSlice = () => addon().exports?.createStore(file) ?? 0;

/** @typedef {{memory: WebAssembly.Memory, slice: number}} MemoryStore The slice may be 0. */

/** @returns {MemoryStore} */
export const createMemory = () => ({ memory: new Memory({ initial: 0 }), slice: createSlice() });

/**
 * @param {MemoryStore} store
 * @param {number} size
 */
export function growMemory(store, size) {
  const missing = size - store.memory.buffer.byteLength;
  if (missing <= 0) return;
  store.memory.grow(Math.ceil(missing / pageSize));
  if (store.slice && !addon().exports?.takeMemory(file, store.slice, store.memory.buffer)) {
    store.slice = 0;
  }
}

/**
 * Puts the whole pages among a run of i64 globals in a slice, and gives the range that lies in them.
 * Their instance must be kept for good.
 * @param {WebAssembly.Global} first It and the last are zero.
 * @param {WebAssembly.Global} last
 * @param {number} count
 */
function sharePages(first, last, count) {
  const slice = createSlice();
  const mark = 2 ** 52 + Number(process.hrtime.bigint() % 2n ** 48n);
  [first.value, last.value] = [BigInt(mark), BigInt(mark + 1)];
  const taken = addon().exports?.takeGlobals(file, slice, first, count, mark) ?? 0;
  first.value = last.value = 0n;
  const start = Math.floor(taken / 2 ** 32);
  return { slice: taken && slice, start, end: start + (taken % 2 ** 32) };
}

/** @typedef {{globals: WebAssembly.Global[], slice: number, used: number}} GlobalsStore */

/** @type {GlobalsStore[]} All are kept, since the addon writes to them. */
const globalsStores = [];

/**
 * The globals of one instance are side by side, while `new Global` would scatter them.
 * @param {number} wanted
 * @returns {GlobalsStore}
 */
function createGlobals(wanted) {
  const [fewest, forAlignment, mostExports] = [4096, 1024, 100_000];
  const count = Math.min(Math.max(wanted + forAlignment, fewest), mostExports);
  const globals = defineGlobals(count);
  const { slice, start, end } = sharePages(globals[0], globals[count - 1], count);
  const shared = globals.slice(start, end);
  if (shared.length >= wanted) return { globals: shared, slice, used: 0 };
  if (count < wanted) globals.push(...defineGlobals(wanted - count));
  return { globals, slice: 0, used: 0 };
}

/** @param {number} count */
export function takeGlobals(count) {
  let store = globalsStores.at(-1);
  if (!store || store.used + count > store.globals.length) {
    globalsStores.push((store = createGlobals(count)));
  }
  const first = store.used;
  store.used += count;
  return { globals: store.globals.slice(first, store.used), slice: store.slice, offset: 8 * first };
}

/** @typedef {{slice: number, offset: number, size: number, head: Uint8Array}} Place */

/** @type {Place[]} Those that the command knows of. */
export const places = [];

/**
 * Tells the command where a module's counters are, and gives whether it will find them.
 * @param {string} id
 * @param {{slice: number, offset: number, size: number}} place
 * @param {Uint8Array} head What precedes globals in a counters file. Empty for a memory.
 * @param {boolean} isKept Whether it lives as long as the thread, so that the addon can watch it.
 */
export function publish(id, { slice, offset, size }, head, isKept = true) {
  if (!slice) return false;
  const numbers = new Uint8Array(Uint32Array.of(slice, offset, size, head.length).buffer);
  if (isKept) addon().exports?.watch(slice, offset, size, Number(head.length === 0));
  const isKnown = append('places', Buffer.concat([Buffer.from(id), numbers, head]));
  if (isKnown) places.push({ slice, offset, size, head });
  return isKnown;
}
