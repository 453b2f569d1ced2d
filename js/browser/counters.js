// This realm's counters, of which the command keeps a copy. A counting copy imports them, so nothing
// here keeps an instance alive, but for threads that share a heap.
import { changesBetween } from '../shared/changes.js';
import { ownMemories } from '../shared/definitions.js';
import { countersAt, storeData } from '../shared/origin.js';
import { textOf } from '../shared/text.js';
import { collect } from '../wasmscope.js';
import { announceWasm, ask, isSending, kind, send, sendTogether } from './channel.js';
import { mark } from './marks.js';

/** @typedef {import('../shared/origin.js').Origin} Origin */
/** @typedef {import('../shared/instances.js').Making} Making */

/**
 * @typedef {object} Store
 * @property {string} id Its module's.
 * @property {number} instances
 * @property {() => Uint8Array} read Gives its counters file.
 * @property {Uint32Array} sent What the command has of that.
 */

const { Memory } = WebAssembly;
const pageSize = 65536;

/** @type {Store[]} */
const stores = [];
let hasOwnCounters = false;

/** Those of threads that count a heap apart say nothing of a part of the run. */
export const canCountParts = () => !hasOwnCounters;

/** @type {(id: string, read: () => Uint8Array, instances?: number) => Store} */
function addStore(id, read, instances = 1) {
  const store = { id, instances, read, sent: new Uint32Array() };
  stores.push(store);
  return store;
}

/** @type {(memory: WebAssembly.Memory, size: number, data: string) => void} */
function fill(memory, size, data) {
  memory.grow(Math.max(Math.ceil((size - memory.buffer.byteLength) / pageSize), 0));
  storeData(memory, data);
}

/** @type {WebAssembly.Memory | undefined} Modules share one, since V8 reserves gigabytes for each. */
let commonMemory;
/** @type {Map<string, {store: Store, memory: WebAssembly.Memory}>} */
const byModule = new Map();

/** @param {Origin} origin */
function addMemory({ id, address, size, data }) {
  const create = () => new Memory({ initial: 0 });
  const memory = kind === 'stacks' ? create() : (commonMemory ??= create());
  fill(memory, address + size, data);
  const counters = { store: addStore(id, () => countersAt(memory, address), 0), memory };
  byModule.set(id, counters);
  return counters;
}

/** @type {(origin: Origin) => Making} All instances of a module add to the same counters. */
function inMemory(origin) {
  const { store, memory } = byModule.get(origin.id) ?? addMemory(origin);
  store.instances++;
  return {
    makeImports: (api) => [...ownMemories(api, origin), memory],
    made() {},
    failed(ranNoCode) {
      if (ranNoCode) store.instances--;
    },
  };
}

/** @type {(origin: Origin, size: number) => Making} Each instance has a memory for its heap. */
function inHeap(origin, size) {
  return {
    makeImports(api) {
      const memory = new Memory({ initial: 0 });
      fill(memory, size, origin.data);
      addStore(origin.id, () => countersAt(memory, 0));
      return [...ownMemories(api, origin), memory];
    },
    made() {},
    failed() {},
  };
}

/** @type {(origin: Origin) => Making} */
function inInstance({ id }) {
  hasOwnCounters = true;
  return {
    makeImports: () => [],
    made: (added) => void addStore(id, () => collect(added)),
    failed(ranNoCode) {
      if (!ranNoCode) send({ kind: 'failedStart' });
    },
  };
}

/** @type {import('../shared/instances.js').Host} */
export const instanceHost = {
  begin(origin) {
    announceWasm();
    if (origin.heap) return inHeap(origin, origin.heap.memorySize);
    return origin.form === 'memory' ? inMemory(origin) : inInstance(origin);
  },
  originalOf: (id) => ask({ kind: 'original', id }),
  mark: (name) => mark(textOf(name)),
  missMarks: () => send({ kind: 'missedMarks' }),
};

/** @type {(store: Store, number: number) => void} */
function sendChanges(store, number) {
  const { buffer, byteOffset, length } = store.read();
  const words = Math.floor(length / 8); // Only a chunk that the command does not need is cut.
  const file = new Uint32Array(buffer, byteOffset, 2 * words);
  if (store.sent.length < file.length) {
    const grown = new Uint32Array(file.length);
    grown.set(store.sent);
    store.sent = grown;
  }
  const changes = new Uint8Array(Uint32Array.from(changesBetween(store.sent, file)).buffer);
  send(
    { kind: 'counters', store: number, id: store.id, instances: store.instances, words },
    changes,
  );
}

/** Brings the command's copy up to date. */
export const sendCounters = () => sendTogether(() => stores.forEach(sendChanges));

/** Gives false if the command has to ask again. */
export function saveCounts() {
  if (isSending()) return false;
  sendCounters();
  send({ kind: 'saved' });
  return true;
}
