// What counting costs a running program, on Wasmtime and on V8. Wasmtime's compiling is left out: a
// first run of each module caches its code. WORKLOADS, ENGINES and KINDS in the environment name
// fewer.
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

/** @type {Record<string, {count: string, atMost: number, isGuided?: boolean}>} */
const kinds = {
  calls: { count: 'calls', atMost: 1.05 },
  coverage: { count: 'coverage', atMost: 1.07 },
  blocks: { count: 'blocks', atMost: 1.15 },
  guided: { count: 'blocks', atMost: 1.1, isGuided: true },
  stacks: { count: 'stacks', atMost: 1.5 },
};

// esbuild overflows the default stack.
const stack = ['-W', 'max-wasm-stack=8000000'];
const wasmtime = [command, 'run', '-q', '--rate', '0', ...stack, '--dir', '.::/'];
const node = [findTool('node/node') ?? 'node', path.join(root, 'tests/corpus/run-wasi.mjs')];
const engines = { Wasmtime: wasmtime, V8: node };

/** @type {<T>(table: Record<string, T>, names?: string) => [string, T][]} */
const chosen = (table, names) =>
  Object.entries(table).filter(([name]) => names?.split(',').includes(name) ?? true);

/** @type {(engine: string, count: string, name: string) => string} As the docs advise. */
function storageOf(engine, count, name) {
  if (count === 'calls') return 'globals';
  if (count === 'stacks') return 'memory';
  return engine === 'Wasmtime' || fs.statSync(corpus(name)).size > 10e6 ? 'memory' : 'globals';
}

/** @type {(argv: string[], name: string, module: string) => import('./measure.mjs').Job} */
function jobOf(argv, name, module) {
  const [[, { args, input }]] = chosen(workloads, name);
  return { argv: [...argv, module, ...args], input, cwd: corpusFolder };
}

/** @type {Record<string, string>} */
const guides = {};

/** @type {(name: string) => string} The best that a guide can be: the measured workload itself. */
function guideOf(name) {
  if (guides[name]) return guides[name];
  guides[name] = path.join(scratch(), 'guide.prof');
  const record = [command, 'record', '-q', '--count', 'blocks', '-o', guides[name], '--'];
  costOf(jobOf([...record, ...node], name, corpus(name)));
  return guides[name];
}

/** @type {(engine: string, kind: string, name: string) => string} It keeps the file's name. */
function copyOf(engine, kind, name) {
  const { count, isGuided } = kinds[kind];
  const copy = path.join(scratch(), `${name}.wasm`);
  const flags = ['-q', '--count', count, '--storage', storageOf(engine, count, name)];
  if (isGuided) flags.push('--guide', guideOf(name));
  run(command, ['instrument', ...flags, corpus(name), '-o', copy]);
  return copy;
}

/** @type {(kind: string) => string} */
const labelOf = (kind) =>
  kinds[kind].isGuided ? `${kinds[kind].count} guided by a run of the same input` : kind;

/**
 * Unlike a time, this is free of noise. It leaves out the one increment that counts each call.
 * @param {string} subject
 * @param {string} data A file of collected counters.
 * @returns {import('./measure.mjs').Row}
 */
function increments(subject, data) {
  const { calls, blocks } = countersOf(fs.readFileSync(data));
  return {
    what: `increments of block counters / calls, ${subject}`,
    ratio: sum(blocks) / sum(calls),
    detail: `${sum(blocks)} increments of ${blocks.length} counters`,
  };
}

/**
 * Has Wasmtime compile each module.
 * @param {string} name
 * @param {Record<string, string>} modules By kind.
 */
function* warmUp(name, modules) {
  for (const [kind, module] of Object.entries(modules)) {
    const data = kinds[kind]?.count === 'blocks' && path.join(scratch(), 'data');
    costOf(jobOf(data ? [...wasmtime, '--instrument-file', data] : wasmtime, name, module));
    if (data) yield increments(`${labelOf(kind)}, ${name}`, data);
  }
}

/** @returns {AsyncGenerator<import('./measure.mjs').Row>} */
export default async function* () {
  const wanted = chosen(kinds, process.env.KINDS).map(([kind]) => kind);
  for (const [engine, argv] of chosen(engines, process.env.ENGINES)) {
    /** @type {Record<string, Record<string, number[]>>} By method, and then by kind. */
    const ratios = {};
    for (const [name] of chosen(workloads, process.env.WORKLOADS)) {
      /** @type {Record<string, string>} */
      const modules = { original: corpus(name) };
      for (const kind of wanted) modules[kind] = copyOf(engine, kind, name);
      if (argv === wasmtime) yield* warmUp(name, modules);
      const jobs = Object.fromEntries(
        Object.entries(modules).map(([kind, module]) => [kind, jobOf(argv, name, module)]),
      );
      const methods = { [engine]: race(jobs, { rounds: 5, warmUp: false }).time };
      // V8 compiles on other threads as it runs, so its CPU time is not its run time.
      if (argv === wasmtime) methods[`${engine}, on one core`] = await raceOnOneCore(jobs, 3);
      for (const [method, compare] of Object.entries(methods)) {
        for (const kind of wanted) {
          const time = compare(kind, 'original');
          ((ratios[method] ??= {})[kind] ??= []).push(time.ratio);
          const storage = storageOf(engine, kinds[kind].count, name);
          const what = `counting ${labelOf(kind)} in ${storage} / original, ${name} on ${method}`;
          yield { what, ...time };
        }
      }
    }
    for (const [method, byKind] of Object.entries(ratios)) {
      for (const [kind, values] of Object.entries(byKind)) {
        const what = `counting ${labelOf(kind)} / original, geometric mean on ${method}`;
        yield { what, ratio: geometricMean(values), atMost: kinds[kind].atMost };
      }
    }
  }
}
