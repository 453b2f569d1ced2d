// What each way to profile adds to a whole SQLite process, ours beside the peers'.
import path from 'node:path';
import { command, corpus, driver, run, scratch } from '../tests/support/harness.mjs';
import { saved } from '../tests/support/modules.mjs';
import { race, raceOnOneCore, workloads } from './measure.mjs';
import { peer, samplers, unprofiled, withExecutionLog } from './peers.mjs';

const sqlite = corpus('sqlite');

// The cheapest receiver that the log can have: a counter for each place, in another module.
const logCounter = `(module (memory 64) (func (export "log_execution") (param i32)
  (i64.store (local.tee 0 (i32.shl (local.get 0) (i32.const 3)))
    (i64.add (i64.load (local.get 0)) (i64.const 1)))))`;

/** @returns {Record<string, string[]>} */
function counters() {
  const split = path.join(scratch(), 'sqlite.wasm');
  run(peer('binaryen/wasm-split'), ['--instrument', '-all', sqlite, '-o', split]);
  const host = [command, 'run', '-q', '--rate', '0'];
  const log = ['--preload', `env=${saved(logCounter)}`, withExecutionLog(sqlite)];
  return {
    '`wasmscope run --count order`': [command, 'run', '--count', 'order', sqlite],
    '`wasm-split --instrument`, made beforehand': [...host, split],
    '`wasmscope run --count blocks`': [command, 'run', '--count', 'blocks', sqlite],
    "Wasmtime's fuel": [driver('engine_stock'), 'fuel', sqlite],
    '`wasm-opt --log-execution`, made beforehand': [...host, ...log],
  };
}

/**
 * @param {string} engine
 * @param {Record<string, string[]>} commands
 * @returns {AsyncGenerator<import('./measure.mjs').Row>}
 */
async function* beside(engine, commands) {
  const all = Object.entries({ [engine]: unprofiled[engine], ...commands });
  const jobs = all.map(([name, argv]) => [
    name,
    {
      argv: name === engine ? [...argv, sqlite] : argv,
      cwd: scratch(),
      input: workloads.sqlite.input,
    },
  ]);
  const { time } = race(Object.fromEntries(jobs), { rounds: 7 });
  for (const name of Object.keys(commands)) {
    yield { what: `${name} / ${engine} alone, on SQLite`, ...time(name, engine) };
  }
  if (engine !== 'Wasmtime') return;
  const cpu = await raceOnOneCore(Object.fromEntries(jobs), 3);
  for (const name of Object.keys(commands)) {
    yield { what: `${name} / ${engine} alone, on SQLite, on one core`, ...cpu(name, engine) };
  }
}

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
export default async function* () {
  for (const engine of Object.keys(unprofiled)) {
    const sampling = samplers
      .filter((sampler) => sampler.engine === engine)
      .map(({ name, argv }) => [name, [...argv, sqlite]]);
    yield* beside(engine, {
      ...Object.fromEntries(sampling),
      ...(engine === 'Wasmtime' && counters()),
    });
  }
}
