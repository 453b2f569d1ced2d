// node --experimental-wasm-type-reflection load-module.mjs MODULE
// Compiles a module, instantiates it with imports that do nothing, and collects its counts if it
// has any. Prints the last stage that it reached, and on a second line what stopped it.
import fs from 'node:fs';
import { collect } from './collect.mjs';

const zeroOf = (type) =>
  type === 'i64' ? 0n : /^[if]\d/.test(type) ? 0 : type === 'funcref' ? null : '';

const stubs = {
  function: (type) => () => zeroOf(type.results[0]),
  global: (type) => new WebAssembly.Global(type, zeroOf(type.value)),
  memory: ({ minimum, ...rest }) => new WebAssembly.Memory({ initial: minimum, ...rest }),
  table: ({ minimum, ...rest }) => new WebAssembly.Table({ initial: minimum, ...rest }),
  // Reflection gives no type for a tag. That of C++ exceptions holds a pointer.
  tag: () => new WebAssembly.Tag({ parameters: ['i32'] }),
};

function importsFor(module) {
  const imports = {};
  for (const { module: owner, name, kind, type } of WebAssembly.Module.imports(module)) {
    (imports[owner] ??= {})[name] = stubs[kind](type);
  }
  return imports;
}

function* stages(bytes) {
  const module = new WebAssembly.Module(bytes, { builtins: ['js-string'] });
  yield 'compiled';
  const { exports } = new WebAssembly.Instance(module, importsFor(module));
  yield 'instantiated';
  const query = exports.__query_instruments;
  if (query && collect(query).length > 0) yield 'collected';
}

let [reached, obstacle] = ['read', ''];
try {
  for (const stage of stages(fs.readFileSync(process.argv[2]))) reached = stage;
} catch (error) {
  obstacle = String(error);
}
console.log(`${reached}\n${obstacle}`);
