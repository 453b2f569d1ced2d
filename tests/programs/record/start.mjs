// start.mjs MODULE [at-once]: calls its _start, in any JavaScript runtime.
import fs from 'node:fs';
import process from 'node:process';

const module = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const { exports } = new WebAssembly.Instance(module);

function caller() {
  exports._start();
}

caller();

// Where no folder in memory will do, Bun lists its code at the pace of the disk, and in order.
function isListed(dump) {
  return fs.readFileSync(dump).includes('JSC-Baseline: isListed');
}

if (process.versions.bun && process.env.BUN_JSC_jitDumpDirectory === '/tmp' && !process.argv[3]) {
  const files = fs.readdirSync('/proc/self/fd').map((number) => `/proc/self/fd/${number}`);
  const dump = files.find((file) => fs.existsSync(file) && fs.readlinkSync(file).includes('/jit-'));
  while (!isListed(dump)) globalThis.Bun.sleepSync(5);
}
