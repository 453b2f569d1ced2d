// This thread's counters. A counting copy imports them, so all its instances add to the same ones,
// and nothing here keeps an instance alive.
import { helpersOf, ownMemories } from '../shared/definitions.js';
import { countersAt, storeData } from '../shared/origin.js';
import { addon } from './addon.js';
import { countKind, put, remove, threadName } from './folder.js';
import { createHeap } from './heaps.js';
import { createMemory, growMemory, publish, takeGlobals } from './stores.js';

/** @typedef {import('../shared/origin.js').Origin} Origin */

/**
 * One module's counters in this thread.
 * @typedef {object} Counters
 * @property {number} instanceCount
 * @property {(api: typeof WebAssembly, module: WebAssembly.Module, imports: unknown) => object}
 *   makeImports For one more instance, which has those of the program.
 * @property {() => Uint8Array[]} [read] For those that the command cannot read by itself.
 */

// As in src/host/node/addon/formats.h.
const tailSize = 16;

/**
 * Modules share one memory, since V8 reserves gigabytes of addresses for each.
 * @type {import('./stores.js').MemoryStore | undefined}
 */
let commonStore;

/**
 * @param {Origin} origin
 * @returns {Counters}
 */
function inMemory(origin) {
  const { id, address, size, data } = origin;
  const store = countKind === 'stacks' ? createMemory() : (commonStore ??= createMemory());
  const { memory } = store;
  growMemory(store, address + size + tailSize);
  storeData(memory, data);
  const view = () => new DataView(memory.buffer, address);
  const read = () => [countersAt(memory, address)];
  const isPublished = publish(id, { slice: store.slice, offset: address, size }, new Uint8Array());
  const helpers = helpersOf(origin, memory);
  return {
    get instanceCount() {
      return Number(view().getBigUint64(size, true));
    },
    set instanceCount(count) {
      view().setBigUint64(size, BigInt(count), true);
    },
    makeImports: (api) => (origin.helper ? helpers : [...ownMemories(api, origin), memory]),
    read: isPublished ? undefined : read,
  };
}

/**
 * @param {Origin} origin
 * @param {import('../shared/origin.js').HeapLayout} heap
 * @returns {Counters} It has `read` only from the first heap on that the command does not have.
 */
function inHeaps(origin, heap) {
  /** @type {WebAssembly.Memory[]} */
  const kept = [];
  return {
    instanceCount: 0,
    makeImports(api, module, imports) {
      const { memory, needsSaving } = createHeap(origin, heap, module, imports);
      if (needsSaving) {
        kept.push(memory);
        this.read = () => kept.map((each) => countersAt(each, 0));
        countInstances(this, 0);
      }
      return Object.assign([...ownMemories(api, origin), memory], helpersOf(origin, memory));
    },
  };
}

/**
 * @param {Origin} origin
 * @returns {Counters}
 */
function inGlobals({ id, size, data }) {
  const { globals, slice, offset } = takeGlobals(size + tailSize / 8);
  const head = Buffer.from(data, 'hex');
  const read = () => {
    const slots = BigInt64Array.from(globals.slice(1, size), (global) => global.value);
    return [Buffer.concat([head, new Uint8Array(slots.buffer)])];
  };
  return {
    get instanceCount() {
      return Number(globals[size].value);
    },
    set instanceCount(count) {
      globals[size].value = BigInt(count);
    },
    makeImports: () => globals,
    read: publish(id, { slice, offset, size: 8 * size }, head) ? undefined : read,
  };
}

/** @type {Map<string, Counters>} */
const countersById = new Map();

const unsavedFile = `${threadName}.unsaved`;
let hasUnsaved = false;

/** @type {Set<Counters>} Those that would be lost if the thread were stopped now. */
const unsaved = new Set();

export const hasUnsavedCounts = () => unsaved.size > 0;

/** @param {Origin} origin */
export function countersOf(origin) {
  const inCommon = origin.form === 'globals' ? inGlobals : inMemory;
  const counters =
    countersById.get(origin.id) ?? (origin.heap ? inHeaps(origin, origin.heap) : inCommon(origin));
  countersById.set(origin.id, counters);
  return counters;
}

/**
 * Counts instances, and tells the command whether it lacks the counters of any.
 * @param {Counters} counters
 * @param {number} added
 */
export function countInstances(counters, added) {
  counters.instanceCount += added;
  if (!counters.read) return;
  if (counters.instanceCount > 0) unsaved.add(counters);
  else unsaved.delete(counters);
  if (unsaved.size > 0) hasUnsaved ||= put(unsavedFile);
  else hasUnsaved &&= !remove(unsavedFile);
}

/** For when the thread will run no more wasm. */
export function saveCounts() {
  if (countersById.size > 0) addon().exports?.settle();
  const parts = [...countersById].flatMap(([id, counters]) =>
    (counters.read?.() ?? []).flatMap((data, i) => {
      const head = Buffer.alloc(12);
      head.writeBigUInt64LE(BigInt(i === 0 ? counters.instanceCount : 0));
      head.writeUInt32LE(data.length, 8);
      return [Buffer.from(id), head, data];
    }),
  );
  if (hasUnsaved && put(`${threadName}.counts`, Buffer.concat(parts))) remove(unsavedFile);
}
