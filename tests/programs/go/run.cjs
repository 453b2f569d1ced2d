// run.cjs WASM_EXEC_JS MODULE [ARG...]: runs a module built for js. Go 1.18's own script for this
// fails on Node 20.
const fs = require('node:fs');

const [glue, file, ...args] = process.argv.slice(2);
Object.assign(globalThis, { require, fs });
require(glue);
const go = Object.assign(new globalThis.Go(), { argv: [file, ...args], exit: process.exit });
WebAssembly.instantiate(fs.readFileSync(file), go.importObject).then(({ instance }) =>
  go.run(instance),
);
