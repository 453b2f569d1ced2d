// node run-collecting.mjs MODULE OUT [ARG...]
// Runs an instrumented WASI command however it ends, saves what it hands over, and exits as it does.
import fs from 'node:fs';
import { WASI } from 'node:wasi';
import { collect } from './collect.mjs';

const [file, out, ...args] = process.argv.slice(2);
const wasi = new WASI({ version: 'preview1', args: ['app', ...args], preopens: { '/': '.' } });
const module = new WebAssembly.Module(fs.readFileSync(file));
const { exports } = new WebAssembly.Instance(module, wasi.getImportObject());
const memory = exports.memory ?? new WebAssembly.Memory({ initial: 0 });
try {
  process.exitCode = wasi.start({ exports: { _start: exports._start, memory } });
} finally {
  fs.writeFileSync(out, collect(exports.__query_instruments));
}
