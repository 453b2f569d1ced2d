// node run-counting.mjs ENTRY MODULE...
// Calls an export of each instrumented module, and prints how it ended and what it counted. It is a
// program of its own so that it can run in a newer Node than the tests do.
import fs from 'node:fs';
import { collect, countersOf } from './collect.mjs';

const [entry, ...files] = process.argv.slice(2);
const exit = (status) => {
  throw { status };
};

const results = files.map((file) => {
  const module = new WebAssembly.Module(fs.readFileSync(file));
  const { exports } = new WebAssembly.Instance(module, {
    wasi_snapshot_preview1: { proc_exit: exit },
  });
  let status = 0;
  try {
    exports[entry]();
  } catch (thrown) {
    status = thrown.status ?? String(thrown);
  }
  const { firstCalls, calls } = countersOf(collect(exports.__query_instruments));
  return { status, firstCalls, calls };
});
console.log(JSON.stringify(results));
