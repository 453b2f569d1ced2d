// What sampling costs, and how recording and reporting scale.
import path from 'node:path';
import { command, corpus, corpusFolder, driver, run, scratch } from '../tests/support/harness.mjs';
import { wasiCommand } from '../tests/support/modules.mjs';
import { race, workloads } from './measure.mjs';

const folder = scratch();
const recording = path.join(folder, 'run.prof');

/** @returns {Generator<import('./measure.mjs').Row>} */
function* overhead() {
  const where = { cwd: corpusFolder, input: workloads.sqlite.input };
  const sampled = [command, 'run', '-o', recording];
  const empty = driver('engine_empty_signal');
  const runs = race(
    {
      plain: { argv: [command, 'run', '--rate', '0', 'sqlite.wasm'], ...where },
      whole: { argv: [...sampled, 'sqlite.wasm'], ...where },
      quiet: { argv: [...sampled, '-q', 'sqlite.wasm'], ...where },
      empty: { argv: [empty, '1000', 'sqlite.wasm'], ...where },
    },
    { rounds: 15 },
  );
  yield {
    what: 'SQLite sampled at 1 kHz, with recording and summary / `--rate 0`',
    ...runs.time('whole', 'plain'),
    atMost: 1.08,
  };
  yield {
    what: 'SQLite under an empty signal handler at 1 kHz / `--rate 0`',
    ...runs.time('empty', 'plain'),
  };
  yield {
    what: 'SQLite sampled at 1 kHz, with recording / under an empty handler',
    ...runs.time('quiet', 'empty'),
    atMost: 1.01,
  };
}

/** @returns {Generator<import('./measure.mjs').Row>} */
function* scaling() {
  const endless = wasiCommand('(loop (call $spin (i32.const 100)) (br 0))');
  /** @type {(seconds: number) => import('./measure.mjs').Job} */
  const recordFor = (seconds) => ({
    argv: [
      command,
      'run',
      '-q',
      '-o',
      recording,
      '--rate',
      '10000',
      '-W',
      `timeout=${seconds}`,
      endless,
    ],
    status: 134,
  });
  const runs = race({ long: recordFor(20), short: recordFor(2) }, { rounds: 1, warmUp: false });
  yield {
    what: 'Memory of a 20 s run at 10 kHz / of a 2 s run',
    ...runs.memory('long', 'short'),
    atMost: 1.05,
  };

  /** @type {(samples: number) => import('./measure.mjs').Job} */
  const reportOn = (samples) => {
    const file = path.join(folder, `${samples}.prof`);
    run(driver('synthesize'), [corpus('sqlite'), String(samples), file]);
    return { argv: [command, 'report', file] };
  };
  const reports = race({ ten: reportOn(1e7), one: reportOn(1e6) }, { rounds: 5 });
  yield {
    what: 'Report of ten million samples / of one million',
    ...reports.time('ten', 'one'),
    atMost: 10,
  };
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  yield* overhead();
  yield* scaling();
}
