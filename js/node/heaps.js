// The memories in which instances count their heaps: one for each, or for the threads that share one.
import { storeData } from '../shared/origin.js';
import { addon } from './addon.js';
import { inFolder, note } from './folder.js';
import { intercept } from '../shared/intercept.js';
import { publish } from './stores.js';

const { Memory, Module } = globalThis.WebAssembly ?? {};
const importsOf = Module?.imports;

const file = inFolder('counters');
const pageSize = 65536;
// With a maximum, V8 reserves all addresses at once, and growing cannot move the mapped pages.
const mostPages = 40_000;

/**
 * Threads know a shared memory by its address, which a new one may take over from one that is gone.
 * @param {any} api The WebAssembly object of one context.
 */
export function watchSharedMemories(api) {
  intercept(api, 'Memory', (proceed, args) => {
    const memory = proceed(...args);
    const isShared = Object.prototype.toString.call(memory.buffer) !== '[object ArrayBuffer]';
    if (isShared) addon().exports?.forgetHeaps(new Uint8Array(memory.buffer));
    return memory;
  });
}

/** @type {(module: WebAssembly.Module, imports: any) => Uint8Array | undefined} */
function firstMemory(module, imports) {
  const wanted = importsOf(module).find(({ kind }) => kind === 'memory');
  const buffer = wanted && imports[wanted.module][wanted.name]?.buffer;
  return buffer && new Uint8Array(buffer);
}

/**
 * Makes the memory for one more instance. The caller must save it if it `needsSaving`.
 * @param {import('../shared/origin.js').Origin} origin
 * @param {import('../shared/origin.js').HeapLayout} heap
 * @param {WebAssembly.Module} module
 * @param {unknown} imports The program's.
 */
export function createHeap({ id, size, data }, heap, module, imports) {
  const memory = new Memory({ initial: heap.memorySize / pageSize, maximum: mostPages });
  storeData(memory, data);
  const [native, { buffer }] = [addon().exports, memory];
  const key = parseInt(id.slice(0, 12), 16);
  const slice = heap.isShared
    ? native?.shareHeap(file, buffer, heap.ownStart, heap.ownEnd, firstMemory(module, imports), key)
    : native?.takeHeap(file, buffer, size);
  if (slice && (slice < 0 || publish(id, { slice, offset: 0, size }, new Uint8Array(), false))) {
    return { memory, needsSaving: false };
  }
  // One thread's counts alone would show the blocks that others freed as live.
  if (heap.isShared) note('Threads could not share the counters of their heap, so it is missing.');
  return { memory, needsSaving: !heap.isShared };
}
