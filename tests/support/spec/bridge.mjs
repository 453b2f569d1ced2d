// Calls a function with floats and vectors as integers. JavaScript cannot hold a vector, and may
// change the payload of a NaN.
import { uleb } from '../leb.mjs';

const codes = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b, externref: 0x6f };
const carriers = { f32: ['i32'], f64: ['i64'], v128: ['i64', 'i64'] };
const [localGet, localSet, call, end] = [0x20, 0x21, 0x10, 0x0b];
const [splat, extractLane, replaceLane] = [0x12, 0x1d, 0x1e].map((code) => [0xfd, code]);

// Each pushes the value that starts at a local, in its other form.
const fromIntegers = {
  f32: (local) => [localGet, local, 0xbe],
  f64: (local) => [localGet, local, 0xbf],
  v128: (local) => [localGet, local, splat, localGet, local + 1, replaceLane, 1],
};
const toIntegers = {
  f32: (local) => [localGet, local, 0xbc],
  f64: (local) => [localGet, local, 0xbd],
  v128: (local) => [0, 1].map((lane) => [localGet, local, extractLane, lane]),
};
const unchanged = (local) => [localGet, local];

const carried = (types) => types.flatMap((type) => carriers[type] ?? type);
const vector = (items) => [uleb(items.length), items];
const sized = (contents) => vector(contents.flat(Infinity));
const section = (id, ...items) => [id, sized(vector(items))];
const signature = (...lists) => [0x60, lists.map((types) => vector(types.map((t) => codes[t])))];

function bridgeModule({ parameters, results }) {
  const localOf = (i) => carried(parameters.slice(0, i)).length;
  const firstResult = localOf(parameters.length);
  const body = [
    vector(results.map((type) => [1, codes[type]])),
    parameters.map((type, i) => (fromIntegers[type] ?? unchanged)(localOf(i))),
    [call, 0],
    results.map((_, i) => [localSet, firstResult + i]).reverse(),
    results.map((type, i) => (toIntegers[type] ?? unchanged)(firstResult + i)),
    end,
  ];
  const bytes = [
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(1, signature(parameters, results), signature(carried(parameters), carried(results))),
    section(2, [0, 0, 0, 0]),
    section(3, 1),
    section(7, [0, 0, 1]),
    section(10, sized(body)),
  ];
  return new WebAssembly.Module(Uint8Array.from(bytes.flat(Infinity)));
}

const modules = new Map();

/**
 * The function to call in place of `target`, and the types of the target's results.
 * @param {Function & {type(): {parameters: string[], results: string[]}}} target
 */
export function bridge(target) {
  const type = target.type();
  const needsBridge = [...type.parameters, ...type.results].some((name) => name in carriers);
  if (!needsBridge) return { call: target, results: type.results };
  const key = JSON.stringify(type);
  if (!modules.has(key)) modules.set(key, bridgeModule(type));
  const { exports } = new WebAssembly.Instance(modules.get(key), { '': { '': target } });
  return { call: exports[''], results: type.results };
}
