// This thread's counters. A counting copy imports them, so all its instances add to the same ones,
// and nothing here keeps an instance alive.
import threads from 'node:worker_threads';
import { collect } from '../wasmscope.js';
import { note, put, settings } from './folder.js';

/**
 * What a counting copy says of itself, for any thread that it is sent to.
 * @typedef {object} Origin
 * @property {string} id
 * @property {number} exportCount The original's. Added exports come last.
 * @property {number} memoryCount Of the memories that the original defines.
 * @property {string} memories Its memory section, in hex.
 * @property {'memory' | 'globals' | 'own'} form These four as in src/instrument/options.h.
 * @property {number} address
 * @property {number} size
 * @property {string} data In hex.
 */

/**
 * One module's counters in this thread.
 * @typedef {object} Counters
 * @property {number} instanceCount
 * @property {(api: typeof WebAssembly) => object[]} makeImports For one more instance.
 * @property {(exports: WebAssembly.Exports) => void} [keep] Takes an instance's added exports.
 * @property {() => Uint8Array[]} read
 */

// As they were before the preload or the program changed them. With --jitless there are none.
const { Instance, Memory, Module, validate } = globalThis.WebAssembly ?? {};

const pageSize = 65536;
const payloadSizeOffset = 40;
const payloadOffset = 52;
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
const definitionsOf = (instance) => Object.values(instance.exports);

/**
 * Modules share one memory, since V8 reserves gigabytes of addresses for each.
 * @type {WebAssembly.Memory | undefined}
 */
let commonMemory;

/**
 * @param {Origin} origin
 * @returns {Counters}
 */
function inMemory({ address, size, data, memories, memoryCount }) {
  const memory =
    settings.kind === 'stacks'
      ? new Memory({ initial: 0 })
      : (commonMemory ??= new Memory({ initial: 0 }));
  const missing = address + size - memory.buffer.byteLength;
  if (missing > 0) memory.grow(Math.ceil(missing / pageSize));
  for (let rest = Buffer.from(data, 'hex'); rest.length > 0;) {
    const end = 8 + rest.readUInt32LE(4);
    new Uint8Array(memory.buffer).set(rest.subarray(8, end), rest.readUInt32LE(0));
    rest = rest.subarray(end);
  }
  const ownMemories = memoryCount > 0 && memoriesModule(memories, memoryCount);
  return {
    instanceCount: 0,
    // They are made in the program's context, whose classes they must be of.
    makeImports: (api) => [
      ...(ownMemories ? definitionsOf(new api.Instance(ownMemories)) : []),
      memory,
    ],
    read() {
      const payloadSize = new DataView(memory.buffer).getUint32(address + payloadSizeOffset, true);
      return [new Uint8Array(memory.buffer, address, payloadOffset + payloadSize)];
    },
  };
}

/** @type {Map<string, WebAssembly.Module>} */
const memoriesModules = new Map();

/** @type {(payload: string, count: number) => WebAssembly.Module} */
function memoriesModule(payload, count) {
  const module =
    memoriesModules.get(payload) ??
    new Module(moduleDefining(memoryKind, [...Buffer.from(payload, 'hex')], count));
  memoriesModules.set(payload, module);
  return module;
}

/** @type {WebAssembly.Global[]} */
const freeGlobals = [];
/** @type {WebAssembly.Module | undefined} */
let globalsModule;

/**
 * The globals of one instance are side by side, while `new Global` would scatter them.
 * @param {number} wanted
 */
function takeGlobals(wanted) {
  const count = 1024;
  const zeroedI64 = [0x7e, 1, 0x42, 0, 0x0b];
  globalsModule ??= new Module(
    moduleDefining(globalKind, [...leb(count), ...Array(count).fill(zeroedI64).flat()], count),
  );
  while (freeGlobals.length < wanted)
    freeGlobals.push(...definitionsOf(new Instance(globalsModule)));
  return freeGlobals.splice(0, wanted);
}

/**
 * @param {Origin} origin
 * @returns {Counters}
 */
function inGlobals({ size, data }) {
  const globals = takeGlobals(size);
  return {
    instanceCount: 0,
    makeImports: () => globals,
    read() {
      const slots = BigInt64Array.from(globals.slice(1), (global) => global.value);
      return [Buffer.concat([Buffer.from(data, 'hex'), new Uint8Array(slots.buffer)])];
    },
  };
}

/**
 * For a module that can import neither a second memory nor enough globals.
 * @returns {Counters}
 */
function inInstances() {
  /** @type {WebAssembly.Exports[]} */
  const kept = [];
  return {
    instanceCount: 0,
    makeImports: () => [],
    keep: (exports) => kept.push(exports),
    read() {
      if (kept.length < this.instanceCount) {
        note('A start function did not return, so Node gave no instance: its counts are missing.');
      }
      return kept.map((exports) => collect(exports));
    },
  };
}

/** @type {Map<string, Counters>} */
const countersById = new Map();

/** @param {Origin} origin */
export function countersOf(origin) {
  const create = { memory: inMemory, globals: inGlobals, own: inInstances }[origin.form];
  const counters = countersById.get(origin.id) ?? create(origin);
  countersById.set(origin.id, counters);
  return counters;
}

/** A later call replaces what an earlier one saved. */
export function saveCounts() {
  const parts = [...countersById].flatMap(([id, counters]) =>
    counters.read().flatMap((data, i) => {
      const head = Buffer.alloc(12);
      head.writeBigUInt64LE(BigInt(i === 0 ? counters.instanceCount : 0));
      head.writeUInt32LE(data.length, 8);
      return [Buffer.from(id), head, data];
    }),
  );
  put(`${threads.threadId}.counts`, Buffer.concat(parts));
}
