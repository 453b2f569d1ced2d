// What sampling costs, and how recording and reporting scale.
import path from 'node:path';
import {
  command,
  corpus,
  corpusFolder,
  driver,
  reportOf,
  run,
  scratch,
} from '../tests/support/harness.mjs';
import { wasiCommand } from '../tests/support/modules.mjs';
import {
  compareRounds,
  costOf,
  onOneCore,
  race,
  raceOnOneCore,
  roundCount,
  workloads,
} from './measure.mjs';

const folder = scratch();
const recording = path.join(folder, 'run.prof');

const onSqlite = { cwd: corpusFolder, input: workloads.sqlite.input };

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
async function* handler() {
  /** @type {(rate: number) => import('./measure.mjs').Job} */
  const empty = (rate) => ({
    argv: [driver('engine_empty_signal'), `${rate}`, 'sqlite.wasm'],
    ...onSqlite,
  });
  const sampled = { argv: [command, 'run', '-q', '-o', recording, 'sqlite.wasm'], ...onSqlite };
  for (const job of [empty(0), sampled]) costOf(job);
  /** @type {number[][]} */
  const rounds = [];
  while (rounds.length < roundCount(7)) {
    const [plain, signalled] = await onOneCore([empty(0), empty(1000), sampled]);
    rounds.push([Number(plain), Number(signalled), reportOf(recording).run.cpu_ns]);
  }
  const [plain, signalled, recorded] = [0, 1, 2].map((side) =>
    rounds.map((round) => round[side] / 1e9),
  );
  yield {
    what: "CPU time of SQLite's thread: empty signal handler at 1 kHz / no signal",
    ...compareRounds(signalled, plain),
  };
  yield {
    what: "CPU time of SQLite's thread: sampled at 1 kHz / empty handler",
    ...compareRounds(recorded, signalled),
    atMost: 1.01,
  };
}

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
async function* wholeProcess() {
  const jobs = {
    plain: { argv: [command, 'run', '--rate', '0', 'sqlite.wasm'], ...onSqlite },
    sampled: { argv: [command, 'run', '-o', recording, 'sqlite.wasm'], ...onSqlite },
  };
  const what = 'Whole SQLite process: sampled, recorded and summarised / `--rate 0`';
  yield {
    what,
    ...race(jobs, { rounds: 11, warmUp: false }).time('sampled', 'plain'),
    atMost: 1.08,
  };
  const cpu = await raceOnOneCore(jobs, 5);
  yield { what: `${what}, on one core`, ...cpu('sampled', 'plain'), atMost: 1.08 };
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
  // Compiling takes more memory than recording, so the code is cached first.
  costOf(recordFor(1));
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

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
export default async function* () {
  yield* handler();
  yield* wholeProcess();
  yield* scaling();
}
