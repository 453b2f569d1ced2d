// What counting costs a running program, on Wasmtime and on V8. Compiling is left out: Wasmtime's
// code is cached by a first run. WORKLOADS in the environment names fewer of them.
import fs from 'node:fs';
import path from 'node:path';
import { countersOf } from '../tests/support/collect.mjs';
import {
  command,
  corpus,
  corpusFolder,
  findTool,
  root,
  run,
  scratch,
} from '../tests/support/harness.mjs';
import { costOf, geometricMean, race, workloads } from './measure.mjs';

const targets = { calls: 1.05, blocks: 1.25 };
const wasmtime = [command, 'run', '-q', '--rate', '0', '--dir', '.::/'];
const engines = {
  Wasmtime: wasmtime,
  V8: [findTool('node/node') ?? 'node', path.join(root, 'tests/corpus/run-wasi.mjs')],
};

/**
 * The original and a counting copy of each kind, all of one file name.
 * @param {string} name
 */
function variantsOf(name) {
  /** @type {Record<string, string>} */
  const variants = { original: corpus(name) };
  for (const kind of Object.keys(targets)) {
    variants[kind] = path.join(scratch(), `${name}.wasm`);
    run(command, ['instrument', '-q', '--count', kind, corpus(name), '-o', variants[kind]]);
  }
  return variants;
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  /** @type {Record<string, number[]>} */
  const ratios = {};
  for (const [name, { args, input }] of Object.entries(workloads)) {
    if (process.env.WORKLOADS?.split(',').includes(name) === false) continue;
    const variants = variantsOf(name);
    /** @type {(engine: string[], module: string) => import('./measure.mjs').Job} */
    const job = (engine, module) => ({
      argv: [...engine, module, ...args],
      input,
      cwd: corpusFolder,
    });

    for (const [engine, argv] of Object.entries(engines)) {
      const jobs = Object.entries(variants).map(([kind, module]) => [kind, job(argv, module)]);
      const results = race(Object.fromEntries(jobs), { rounds: 5, warmUp: argv === wasmtime });
      for (const kind of Object.keys(targets)) {
        const time = results.time(kind, 'original');
        (ratios[`${kind} on ${engine}`] ??= []).push(time.ratio);
        yield { what: `counting ${kind} / original, ${name} on ${engine}`, ...time };
      }
    }

    // Unlike a time, this is free of noise.
    const data = path.join(scratch(), 'data');
    costOf(job([...wasmtime, '--instrument-file', data], variants.blocks));
    const { calls, blocks } = countersOf(fs.readFileSync(data));
    yield {
      what: `increments of block counters / calls, ${name}`,
      ratio: sum(blocks) / sum(calls),
      detail: `${sum(blocks)} increments of ${blocks.length} counters`,
    };
  }
  for (const [kind, atMost] of Object.entries(targets)) {
    for (const engine of Object.keys(engines)) {
      const ratio = geometricMean(ratios[`${kind} on ${engine}`]);
      yield { what: `counting ${kind} / original, geometric mean on ${engine}`, ratio, atMost };
    }
  }
}
