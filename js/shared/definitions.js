// Makes what a counting copy imports, with small modules that define only that.
import { bytesOfHex } from './text.js';

// As they were before wasmscope or the program changed them. With --jitless there are none.
const { Instance, Module, validate } = globalThis.WebAssembly ?? {};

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
    const name = Array.from(`${i}`, (digit) => digit.charCodeAt(0));
    return [name.length, ...name, exportKind, ...leb(i)];
  });
  const exported = [...leb(count), ...entries.flat()];
  const sections = [sectionId, leb(payload.length), payload, 7, leb(exported.length), exported];
  return Uint8Array.from([0, 97, 115, 109, 1, 0, 0, 0, ...sections.flat()]);
}

export const hasMultipleMemories = validate?.(moduleDefining(memoryKind, [2, 0, 0, 0, 0], 0));

/** @type {(instance: WebAssembly.Instance) => any[]} */
const definitionsOf = (instance) => Object.values(instance.exports);

/** @type {Map<string, WebAssembly.Module>} */
const memoriesModules = new Map();

/** @type {(section: string, count: number) => WebAssembly.Module} The section is in hex. */
function memoriesModule(section, count) {
  const module =
    memoriesModules.get(section) ??
    new Module(moduleDefining(memoryKind, [...bytesOfHex(section)], count));
  memoriesModules.set(section, module);
  return module;
}

/**
 * The memories that the original defines, in the program's context, whose classes they must be of.
 * @type {(api: typeof WebAssembly, origin: import('./origin.js').Origin) => object[]}
 */
export const ownMemories = (api, { memories, memoryCount }) =>
  memoryCount > 0 ? definitionsOf(new api.Instance(memoriesModule(memories, memoryCount))) : [];

/** @type {Map<string, WebAssembly.Module>} */
const helperModules = new Map();

/** @type {(origin: import('./origin.js').Origin, memory: WebAssembly.Memory) => object} */
export function helpersOf({ helper }, memory) {
  if (!helper) return {};
  const module = helperModules.get(helper) ?? new Module(bytesOfHex(helper));
  helperModules.set(helper, module);
  return new Instance(module, { __wasmscope: { 0: memory } }).exports;
}

/** @type {(count: number) => WebAssembly.Global[]} Each is a mutable i64, and zero. */
export function defineGlobals(count) {
  const zeroedI64 = [0x7e, 1, 0x42, 0, 0x0b];
  const payload = [...leb(count), ...Array(count).fill(zeroedI64).flat()];
  return definitionsOf(new Instance(new Module(moduleDefining(globalKind, payload, count))));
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
