// Carries out commands on the V8 of this process, which needs type reflection.
import { collect } from '../collect.mjs';
import { assemble } from './batch.mjs';
import { bridge } from './bridge.mjs';
import { bitsOf } from './values.mjs';

const [classifier] = assemble([
  `(module (func (export "isStruct") (param anyref) (result i32)
     (ref.test (ref struct) (local.get 0))))`,
]);
const { isStruct } = new WebAssembly.Instance(new WebAssembly.Module(classifier)).exports;

function argumentsOf(value) {
  if (value.type === 'ref') return [value.reference === 'null' ? null : value.reference];
  const bits = bitsOf(value);
  if (value.type === 'v128') return [bits, bits >> 64n];
  return [value.type.endsWith('32') ? Number(bits) : bits];
}

function referenceOf(value) {
  if (value === null) return 'null';
  const kinds = { string: value, number: 'i31', function: 'func' };
  return kinds[typeof value] ?? (isStruct(value) ? 'struct' : 'array');
}

function resultsOf(types, returned) {
  const queue = Array.isArray(returned) ? returned : [returned];
  const next = (width) => BigInt.asUintN(width, BigInt(queue.shift()));
  return types.map((type) => {
    if (type === 'v128') return next(64) | (next(64) << 64n);
    return /^[if](32|64)$/.test(type) ? next(Number(type.slice(1))) : referenceOf(queue.shift());
  });
}

function globalBits(global) {
  const view = new DataView(new ArrayBuffer(8));
  const setters = { i32: 'setInt32', i64: 'setBigInt64', f32: 'setFloat32', f64: 'setFloat64' };
  view[setters[global.type().value]](0, global.value, true);
  return view.getBigUint64(0, true);
}

function failureOf(error) {
  if (error instanceof WebAssembly.Exception) return { ending: 'exception' };
  const { message } = error;
  if (error instanceof WebAssembly.RuntimeError) return { ending: 'trap', message };
  if (error instanceof WebAssembly.LinkError) return { ending: 'unlinkable', message };
  if (error instanceof WebAssembly.CompileError) return { ending: 'rejection', message };
  return { ending: /call stack size/.test(message) ? 'exhaustion' : 'error', message };
}

class Store {
  #instances = [];
  #registered = new Map();
  #bridges = new Map();

  reset() {
    this.#instances = [];
    this.#registered.clear();
    this.#bridges.clear();
  }

  validate({ bytes }) {
    if (!WebAssembly.validate(bytes)) throw new WebAssembly.CompileError();
  }

  instantiate({ bytes, slot }) {
    const imports = new Proxy({}, { get: (_, name) => this.#registered.get(name) ?? {} });
    this.#instances[slot] = new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
  }

  register({ name, slot }) {
    this.#registered.set(name, this.#instances[slot].exports);
  }

  get({ name, slot }) {
    return [globalBits(this.#instances[slot].exports[name])];
  }

  collect({ name, slot, size }) {
    const item = this.#instances[slot].exports[name];
    return [size ? Buffer.from(item.buffer.slice(0, size)) : collect(item)];
  }

  invoke({ name, slot, values }) {
    const target = this.#instances[slot].exports[name];
    if (!this.#bridges.has(target)) this.#bridges.set(target, bridge(target));
    const { call, results } = this.#bridges.get(target);
    return resultsOf(results, call(...values.flatMap(argumentsOf)));
  }
}

/** The outcome of each command: its `ending`, and its `results` or a `message`. */
export function runOnV8(commands) {
  const store = new Store();
  return commands.map((command) => {
    try {
      return { ending: 'return', results: store[command.verb](command) };
    } catch (error) {
      return failureOf(error);
    }
  });
}
