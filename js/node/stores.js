// The memories and globals that hold counters. Where the addon can put them in the command's file,
// the command has every count however the thread ends.
import { addon } from './addon.js';
import { append, inFolder } from './folder.js';

// As they were before the preload or the program changed them. With --jitless there are none.
const { Instance, Memory, Module, validate } = globalThis.WebAssembly ?? {};

// As in src/host/node/addon/formats.h.
export const [payloadSizeOffset, payloadOffset] = [40, 52];

const file = inFolder('counters');
const pageSize = 65536;
const memoryKind = { sectionId: 5, exportKind: 2 };
const globalKind = { sectionId: 6, exportKind: 3 };

/** @type {(value: number) => number[]} */
const leb = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb(value >>> 7)]);

/**
 * A module that only defines things of one kind, and exports them by their numbers.
 * @param {{sectionId: number, exportKind: number}} kind
 * @param {number[]} payload
 * @param {number} count
 */
function moduleDefining({ sectionId, exportKind }, payload, count) {
  const entries = Array.from({ length: count }, (_, i) => {
    const name = Buffer.from(`${i}`);
    return [name.length, ...name, exportKind, ...leb(i)];
  });
  const exported = [...leb(count), ...entries.flat()];
  const sections = [sectionId, leb(payload.length), payload, 7, leb(exported.length), exported];
  return Uint8Array.from([0, 97, 115, 109, 1, 0, 0, 0, ...sections.flat()]);
}

export const hasMultipleMemories = validate?.(moduleDefining(memoryKind, [2, 0, 0, 0, 0], 0));

/** @type {(instance: WebAssembly.Instance) => any[]} */
export const definitionsOf = (instance) => Object.values(instance.exports);

/** @type {Map<string, WebAssembly.Module>} */
const memoriesModules = new Map();

/** @type {(section: string, count: number) => WebAssembly.Module} The section is in hex. */
export function memoriesModule(section, count) {
  const module =
    memoriesModules.get(section) ??
    new Module(moduleDefining(memoryKind, [...Buffer.from(section, 'hex')], count));
  memoriesModules.set(section, module);
  return module;
}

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
 * @param {WebAssembly.Memory} memory
 * @param {string} data As an origin has it.
 */
export function storeData(memory, data) {
  for (let rest = Buffer.from(data, 'hex'); rest.length > 0;) {
    const end = 8 + rest.readUInt32LE(4);
    new Uint8Array(memory.buffer).set(rest.subarray(8, end), rest.readUInt32LE(0));
    rest = rest.subarray(end);
  }
}

/** @type {(memory: WebAssembly.Memory, address: number) => Uint8Array} The counters file there. */
export function countersAt({ buffer }, address) {
  const payloadSize = new DataView(buffer, address).getUint32(payloadSizeOffset, true);
  return new Uint8Array(buffer, address, payloadOffset + payloadSize);
}

/**
 * Puts the whole pages among a run of i64 globals in a slice, and gives the range that lies in them.
 * Their instance must be kept for good.
 * @param {WebAssembly.Global} first It and the last are zero.
 * @param {WebAssembly.Global} last
 * @param {number} count
 */
export function sharePages(first, last, count) {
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
  const define = (/** @type {number} */ count) => {
    const zeroedI64 = [0x7e, 1, 0x42, 0, 0x0b];
    const payload = [...leb(count), ...Array(count).fill(zeroedI64).flat()];
    return definitionsOf(new Instance(new Module(moduleDefining(globalKind, payload, count))));
  };
  const count = Math.min(Math.max(wanted + forAlignment, fewest), mostExports);
  const globals = define(count);
  const { slice, start, end } = sharePages(globals[0], globals[count - 1], count);
  const shared = globals.slice(start, end);
  if (shared.length >= wanted) return { globals: shared, slice, used: 0 };
  if (count < wanted) globals.push(...define(wanted - count));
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

/** @type {Map<string, WebAssembly.Module>} */
const hookModules = new Map();

/**
 * A table takes only functions that a module has exported.
 * @param {(...values: number[]) => unknown} listener It takes one i32 for each of its parameters.
 * @param {number} resultCount
 */
export function asWasmFunction(listener, resultCount = 0) {
  const i32s = (/** @type {number} */ count) => [count, ...Array(count).fill(0x7f)];
  const type = [1, 0x60, ...i32s(listener.length), ...i32s(resultCount)];
  const [imports, exports] = [
    [2, 5, 1, 0, 0, 0, 0],
    [7, 4, 1, 0, 0, 0],
  ];
  const module =
    hookModules.get(`${type}`) ??
    new Module(
      Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, type.length, ...type, ...imports, ...exports),
    );
  hookModules.set(`${type}`, module);
  return definitionsOf(new Instance(module, { '': { '': listener } }))[0];
}
