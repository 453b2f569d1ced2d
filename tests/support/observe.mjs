// observe.mjs MODULE...
// Calls each export of each module, and prints a line of JSON for it with all that a host can see:
// results, traps, exceptions, calls of imports, globals and memories. It needs WebAssembly 3.0.
import crypto from 'node:crypto';
import fs from 'node:fs';

const added = ['__query_instruments', '__wasmscope_callers', '__write_profile', 'profile-memory'];

function show(value) {
  if (Array.isArray(value)) return value.map(show).join();
  if (Object.is(value, -0)) return '-0';
  return value === Object(value) ? typeof value : String(value);
}

function outcomeOf(action) {
  try {
    return `gives ${show(action())}`;
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return `traps: ${error.message}`;
    return `throws ${error?.constructor?.name}`;
  }
}

function stateOf(exported) {
  if (exported instanceof WebAssembly.Global) return outcomeOf(() => exported.value);
  if (exported instanceof WebAssembly.Table) return `${exported.length} elements`;
  if (!(exported instanceof WebAssembly.Memory)) return '';
  return crypto.createHash('sha1').update(new Uint8Array(exported.buffer)).digest('hex');
}

function observe(module) {
  const events = [];
  const imports = {};
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    const note = (...values) => {
      events.push(`${name}(${show(values)})`);
      if (name === 'throw' || name === 'exit' || events.length % 7 === 0) throw new Error('host');
      return name === 'table-get' ? null : undefined;
    };
    (imports[from] ??= {})[name] = kind === 'function' ? note : null;
  }
  let exports = {};
  events.push(outcomeOf(() => void ({ exports } = new WebAssembly.Instance(module, imports))));
  const entries = Object.entries(exports).filter(([name]) => !added.includes(name));
  for (const round of [0, 1, 2]) {
    for (const [name, call] of entries.filter(([, value]) => typeof value === 'function')) {
      events.push(`${name} ${outcomeOf(() => call(...Array(call.length).fill(`${round}`)))}`);
    }
    events.push(entries.map(([, value]) => stateOf(value)).join(''));
  }
  return events;
}

for (const file of process.argv.slice(2)) {
  const bytes = fs.readFileSync(file);
  const events = WebAssembly.validate(bytes) ? observe(new WebAssembly.Module(bytes)) : ['invalid'];
  console.log(JSON.stringify(events));
}
