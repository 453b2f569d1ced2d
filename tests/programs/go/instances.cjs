// instances.cjs MODULE END: calls three instances of library.go in turn, on each of two threads,
// until the file END exists.
const fs = require('node:fs');
const { WASI } = require('node:wasi');
const { Worker, isMainThread } = require('node:worker_threads');

if (isMainThread) new Worker(__filename, { argv: process.argv.slice(2) });
const compiled = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const instances = [0, 1, 2].map(() => {
  const wasi = new WASI({ version: 'preview1' });
  const instance = new WebAssembly.Instance(compiled, wasi.getImportObject());
  wasi.initialize(instance);
  return instance;
});
for (let i = 0; !fs.existsSync(process.argv[3]); i++) instances[i % 3].exports.work(1);
if (isMainThread) process.exitCode = 7;
