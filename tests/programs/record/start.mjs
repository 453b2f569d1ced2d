// start.mjs MODULE: calls its _start, in any JavaScript runtime.
import fs from 'node:fs';
import process from 'node:process';

const module = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const { exports } = new WebAssembly.Instance(module);

function caller() {
  exports._start();
}

caller();
