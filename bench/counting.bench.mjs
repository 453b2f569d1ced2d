// What counting costs a running program, on Wasmtime and on V8. Wasmtime's compiling is left out: a
// first run of each module caches its code. WORKLOADS and ENGINES in the environment name fewer.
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
import { costOf, geometricMean, race, raceOnOneCore, sum, workloads } from './measure.mjs';

const targets = { calls: 1.05, blocks: 1.35, stacks: 1.7 };
// esbuild overflows the default stack.
const stack = ['-W', 'max-wasm-stack=8000000'];
const wasmtime = [command, 'run', '-q', '--rate', '0', ...stack, '--dir', '.::/'];
/** @type {Record<string, {argv: string[], storage: Record<string, string>}>} As the docs advise. */
const engines = {
  Wasmtime: { argv: wasmtime, storage: { calls: 'globals', blocks: 'memory', stacks: 'memory' } },
  V8: {
    argv: [findTool('node/node') ?? 'node', path.join(root, 'tests/corpus/run-wasi.mjs')],
    storage: { calls: 'globals', blocks: 'globals', stacks: 'memory' },
  },
};

/** @type {<T>(table: Record<string, T>, names?: string) => [string, T][]} */
const chosen = (table, names) =>
  Object.entries(table).filter(([name]) => names?.split(',').includes(name) ?? true);

/**
 * The original and a counting copy of each kind, all of one file name.
 * @param {string} name
 * @param {Record<string, string>} storage For each kind.
 */
function variantsOf(name, storage) {
  /** @type {Record<string, string>} */
  const variants = { original: corpus(name) };
  for (const kind of Object.keys(targets)) {
    variants[kind] = path.join(scratch(), `${name}.wasm`);
    const flags = ['-q', '--count', kind, '--storage', storage[kind]];
    run(command, ['instrument', ...flags, corpus(name), '-o', variants[kind]]);
  }
  return variants;
}

/**
 * Unlike a time, this is free of noise.
 * @param {string} name
 * @param {string} data A file of collected counters.
 * @returns {import('./measure.mjs').Row}
 */
function increments(name, data) {
  const { calls, blocks } = countersOf(fs.readFileSync(data));
  return {
    what: `increments of block counters / calls, ${name}`,
    ratio: sum(blocks) / sum(calls),
    detail: `${sum(blocks)} increments of ${blocks.length} counters`,
  };
}

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
export default async function* () {
  for (const [engine, { argv, storage }] of chosen(engines, process.env.ENGINES)) {
    /** @type {Record<string, number[]>} */
    const ratios = {};
    /** @type {typeof ratios} */
    const cpuRatios = {};
    /** @type {(kind: string, subject: string) => string} */
    const title = (kind, subject) =>
      `counting ${kind} in ${storage[kind]} / original, ${subject} on ${engine}`;

    for (const [name, { args, input }] of chosen(workloads, process.env.WORKLOADS)) {
      const variants = variantsOf(name, storage);
      /** @type {(kind: string, ...flags: string[]) => import('./measure.mjs').Job} */
      const job = (kind, ...flags) => ({
        argv: [...argv, ...flags, variants[kind], ...args],
        input,
        cwd: corpusFolder,
      });
      if (argv === wasmtime) {
        const data = path.join(scratch(), 'data');
        costOf(job('original'));
        costOf(job('calls'));
        costOf(job('stacks'));
        costOf(job('blocks', '--instrument-file', data));
        yield increments(name, data);
      }
      const jobs = Object.fromEntries(Object.keys(variants).map((kind) => [kind, job(kind)]));
      const results = race(jobs, { rounds: 5, warmUp: false });
      for (const kind of Object.keys(targets)) {
        const time = results.time(kind, 'original');
        (ratios[kind] ??= []).push(time.ratio);
        yield { what: title(kind, name), ...time };
      }
      // V8 compiles on other threads as it runs, so its CPU time is not its run time.
      if (argv !== wasmtime) continue;
      const cpu = await raceOnOneCore(jobs, 3);
      for (const kind of Object.keys(targets)) {
        const time = cpu(kind, 'original');
        (cpuRatios[kind] ??= []).push(time.ratio);
        yield { what: `${title(kind, name)}, on one core`, ...time };
      }
    }
    for (const [kind, atMost] of Object.entries(targets)) {
      const what = title(kind, 'geometric mean');
      yield { what, ratio: geometricMean(ratios[kind]), atMost };
      if (!cpuRatios[kind]) continue;
      yield { what: `${what}, on one core`, ratio: geometricMean(cpuRatios[kind]), atMost };
    }
  }
}
