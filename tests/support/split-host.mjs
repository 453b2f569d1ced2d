// A host for modules that are instrumented or split for wasm-split. Its one argument is a job in
// JSON, which split.mjs describes, and it writes what it saw to the job's `answer` file.
import fs from 'node:fs';
import { WASI } from 'node:wasi';

const job = JSON.parse(process.argv[2]);
const load = (file) => new WebAssembly.Module(fs.readFileSync(file));
const module = load(job.module);
const wasi = new WASI({ version: 'preview1', args: ['app'], returnOnExit: true });
const answer = {
  imports: WebAssembly.Module.imports(module).map((item) => `${item.module}.${item.name}`),
  exports: WebAssembly.Module.exports(module).map((item) => item.name),
};

const imports = { ...wasi.getImportObject() };
const memories = {};
for (const [fullName, limits] of Object.entries(job.memories ?? {})) {
  const [namespace, name] = fullName.split('.');
  memories[fullName] = new WebAssembly.Memory(limits);
  imports[namespace] = { ...imports[namespace], [name]: memories[fullName] };
}

function loadSecondary(_, slot) {
  return (...args) => {
    if (!answer.loadedSecondary) {
      new WebAssembly.Instance(load(job.secondary), { ...imports, primary: exports });
    }
    answer.loadedSecondary = true;
    const table = Object.values(exports).find((item) => item instanceof WebAssembly.Table);
    return table.get(+slot)(...args);
  };
}
imports.placeholder = new Proxy({}, { get: loadSecondary });

const instance = new WebAssembly.Instance(module, imports);
const { exports } = instance;
if (exports._start) answer.status = wasi.start(instance);
answer.results = (job.calls ?? []).map(([name, ...args]) => exports[name](...args) ?? null);

// A second instance stands for another thread.
const other = job.otherCalls && new WebAssembly.Instance(module, imports).exports;
for (const [name, ...args] of job.otherCalls ?? []) other[name](...args);

const write = exports[job.writer ?? '__write_profile'];
if (write) {
  const memory =
    memories[job.memory] ?? exports[job.memory] ?? exports.memory ?? exports['profile-memory'];
  const start = job.address ?? 4099;
  const address = job.is64Bit ? BigInt(start) : start;
  const snapshot = () => Buffer.from(new Uint8Array(memory.buffer));
  const before = snapshot();
  answer.size = write(address, 0);
  answer.sizes = [write(address, answer.size - 1)];
  answer.wroteEarly = !before.equals(snapshot());
  answer.sizes.push(write(address, answer.size), write(address, -1));
  const after = snapshot();
  fs.writeFileSync(job.profile, after.subarray(start, start + answer.size));
  before.copy(after, start, start, start + answer.size);
  answer.wroteOutside = !before.equals(after);
  answer.memorySize = after.length;
}
fs.writeFileSync(job.answer, JSON.stringify(answer));
