// What counting a heap costs, as whole commands: rewriting, the run, and writing the recording with
// its lines. Beside it, what heaptrack costs the same programs as native code.
// WORKLOADS in the environment names fewer of sqlite, churn, trees and memory.
import fs from 'node:fs';
import path from 'node:path';
import {
  build,
  command,
  compile,
  corpus,
  corpusFolder,
  findTool,
  reportOf,
  root,
  run,
  scratch,
} from '../tests/support/harness.mjs';
import { costOf, race, workloads } from './measure.mjs';

/** @typedef {import('./measure.mjs').Job} Job */

const node = findTool('node/node') ?? process.execPath;
const runWasi = path.join(root, 'tests/corpus/run-wasi.mjs');
const recording = path.join(scratch(), 'heap.prof');
const counting = ['-q', '--count', 'heap', '-o', recording];

/** @type {Record<string, {plain: string[], counted: string[]}>} */
const engines = {
  Wasmtime: {
    plain: [command, 'run', '-q', '--rate', '0'],
    counted: [command, 'run', ...counting],
  },
  V8: { plain: [node, runWasi], counted: [command, 'record', ...counting, '--', node, runWasi] },
};

/** As the corpus builds it. That takes a minute, so it is kept. */
function nativeSqlite() {
  const program = path.join(build, 'native-sqlite');
  const flags = ['-DSQLITE_THREADSAFE=0', '-DSQLITE_OMIT_LOAD_EXTENSION', '-DSQLITE_TEMP_STORE=3'];
  const sources = ['sqlite3.c', 'sqlite-main.c'];
  if (!fs.existsSync(program)) {
    run('clang', ['-O2', '-g', ...flags, ...sources, '-o', program], { cwd: corpusFolder });
  }
  return program;
}

/** @param {string} name Of a file of tests/programs/heap. */
function cppProgram(name) {
  const source = path.join(root, 'tests/programs/heap', name);
  const native = () => {
    const program = path.join(scratch(), 'native');
    run('clang++', ['-O2', '-g', source, '-o', program]);
    return program;
  };
  return { module: compile(source, { flags: ['-O2', '-g', '-fno-exceptions'] }), native };
}

function countedAllocations() {
  return reportOf(recording, '--metric', 'allocations').total;
}

/**
 * @param {string} name
 * @param {{module: string, native: () => string, args: string[], input?: string}} program
 * @returns {Generator<import('./measure.mjs').Row>}
 */
function* timesOf(name, { module, native, args, input }) {
  const cwd = scratch();
  /** @type {(...argv: string[]) => Job} */
  const job = (...argv) => ({ argv: [...argv, ...args], input, cwd });
  /** @type {(counted: Job, plain: Job) => {ratio: number, detail: string}} */
  const compare = (counted, plain) =>
    race({ counted, plain }, { rounds: 5 }).time('counted', 'plain');
  for (const [engine, { plain, counted }] of Object.entries(engines)) {
    const { ratio, detail } = compare(job(...counted, module), job(...plain, module));
    const what = `--count heap / plain, ${name} on ${engine}`;
    yield { what, ratio, atMost: 1.5, detail: `${detail}; ${countedAllocations()} allocations` };
  }
  const heaptrack = findTool('heaptrack');
  if (!heaptrack) return console.error('heaptrack is not installed');
  const program = native();
  const tracked = job(heaptrack, '-o', path.join(cwd, 'tracked'), program);
  yield { what: `heaptrack / plain, native ${name}`, ...compare(tracked, job(program)) };
}

/**
 * @param {string} churn
 * @returns {Generator<import('./measure.mjs').Row>}
 */
function* memoryOf(churn) {
  for (const [engine, { counted }] of Object.entries(engines)) {
    costOf({ argv: [...counted, churn], cwd: scratch() }); // Compiling would take more.
    const [short, long] = ['89', '890'].map((rounds) => {
      const { bytes } = costOf({ argv: [...counted, churn, rounds], cwd: scratch() });
      return { bytes, text: `${(bytes / 1e6).toFixed(1)} MB for ${countedAllocations()}` };
    });
    yield {
      what: `peak memory, 100 / 10 million allocations, on ${engine}`,
      ratio: long.bytes / short.bytes,
      atMost: 1.05,
      detail: `${long.text}, ${short.text}`,
    };
  }
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const churn = cppProgram('churn.cpp');
  const parts = {
    sqlite: timesOf('SQLite', {
      module: corpus('sqlite'),
      native: nativeSqlite,
      ...workloads.sqlite,
    }),
    churn: timesOf('C++', { ...churn, args: ['30'] }),
    trees: timesOf('C++ that only allocates', { ...cppProgram('trees.cpp'), args: [] }),
    memory: memoryOf(churn.module),
  };
  for (const [name, rows] of Object.entries(parts)) {
    if (process.env.WORKLOADS?.split(',').includes(name) ?? true) yield* rows;
  }
}
