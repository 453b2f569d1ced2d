// run.mjs random|wasi|go MODULE...
// Runs MODULE.counting and the reference's copy of MODULE alike, on a Node that has WebAssembly 3.0.
// For each moment N at which a run could have ended it writes MODULE.N.data, which is collected
// data, and MODULE.N.json, the reference's counts. A WASI command reads MODULE.input.
import fs from 'node:fs';
import { WASI } from 'node:wasi';
import { collect } from '../collect.mjs';
import { instrumentSimply } from './reference.mjs';

// Imports a function () -> i32, and exports it again: as a value that a table can hold.
const wrapper = new WebAssembly.Module(
  Buffer.from(
    '0061736d010000000105016000017f020701016101620000070501016200 00'.replace(' ', ''),
    'hex',
  ),
);

let faultCount;

function runRandom(module, note) {
  let events = 0;
  const event = () => {
    // What an exit in the middle of these calls would leave.
    if (++events === 9) note(exports);
    if (events % 7 === 0) throw new Error('from the host');
  };
  const exit = () => {
    throw new Error('exit');
  };
  const foreign = new WebAssembly.Instance(wrapper, { a: { b: event } }).exports.b;
  const { exports } = new WebAssembly.Instance(module, { host: { event, exit, foreign } });
  exports.table?.set(1, foreign);
  for (let round = 0; round < 30; round++) {
    try {
      exports._start();
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError && error.message !== 'unreachable') {
        faultCount++;
        note(exports);
      }
    }
  }
  note(exports);
}

function runCommand(module, note, file) {
  const [stdin, stdout] = [fs.openSync(`${file}.input`), fs.openSync('/dev/null', 'w')];
  const wasi = new WASI({ version: 'preview1', args: ['guest'], stdin, stdout });
  const instance = new WebAssembly.Instance(module, wasi.getImportObject());
  process.exitCode ||= wasi.start(instance);
  note(instance.exports);
}

/** The counts of tests/programs/go/main.go, with a clock and random numbers that every run has. */
function runGo(module, note) {
  const [stdout, stderr] = [0, 0].map(() => fs.openSync('/dev/null', 'w'));
  const wasi = new WASI({ version: 'preview1', args: ['guest', 'counts', '50'], stdout, stderr });
  let now = 0n;
  const imports = {
    ...wasi.wasiImport,
    random_get: () => 0,
    clock_time_get(_clock, _precision, address) {
      new DataView(instance.exports.memory.buffer).setBigUint64(address, (now += 1000n), true);
      return 0;
    },
  };
  const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: imports });
  process.exitCode ||= wasi.start(instance);
  note(instance.exports);
}

const runners = { random: runRandom, wasi: runCommand, go: runGo };
const [kind, ...files] = process.argv.slice(2);
for (const file of files) {
  const runAndSave = (bytes, extension, contents) => {
    let moment = 0;
    faultCount = 0;
    const note = (exports) =>
      fs.writeFileSync(`${file}.${moment++}.${extension}`, contents(exports));
    runners[kind](new WebAssembly.Module(bytes), note, file);
  };
  const { bytes, read } = instrumentSimply(fs.readFileSync(file));
  runAndSave(bytes, 'json', (exports) =>
    JSON.stringify(read(exports.reference).map((counts) => ({ ...counts, faultCount }))),
  );
  runAndSave(fs.readFileSync(`${file}.counting`), 'data', (e) => collect(e.__query_instruments));
}
