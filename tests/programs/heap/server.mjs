// server.mjs COLLECTOR: keeps one instance of counting.wasm, and collects from it twice.
import fs from 'node:fs';
import { WASI } from 'node:wasi';

const { collect } = await import(process.argv[2]);
const wasi = new WASI({ version: 'preview1' });
const module = new WebAssembly.Module(fs.readFileSync('counting.wasm'));
const instance = new WebAssembly.Instance(module, wasi.getImportObject());
wasi.initialize(instance);
for (const [name, requests] of Object.entries({ early: 100, late: 1000 })) {
  instance.exports.serve(requests);
  fs.writeFileSync(name, collect(instance));
}
