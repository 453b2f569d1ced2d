// Builds the programs of tests/programs/heap in a project of their own, and counts their heaps.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { attempt, command, root, run, scratch } from '../harness.mjs';

export const runWasi = path.join(root, 'tests/corpus/run-wasi.mjs');

/** A folder that holds all the programs, so that their lines are the user's own. */
export function project() {
  const cwd = scratch();
  fs.cpSync(path.join(root, 'tests/programs/heap'), cwd, { recursive: true });
  return cwd;
}

/** Makes app.wasm for WASI. */
export function clang(cwd, source, { flags = ['-O2', '-g'], linkFlags = [] } = {}) {
  const isC = source.endsWith('.c');
  const [program, ...language] = isC ? ['clang'] : ['clang++', '-std=c++17', '-fno-exceptions'];
  const target = '--target=wasm32-wasi';
  const includes = `-I${path.join(root, 'include')}`;
  run(program, [target, includes, ...language, ...flags, '-c', source, '-o', 'app.o'], { cwd });
  run(program, [target, 'app.o', ...linkFlags, '-o', 'app.wasm'], { cwd });
}

/** Runs a command of wasmscope, whatever comes of it. */
export const wasmscope = (cwd, ...args) => attempt(command, args, { cwd });

/** Counts a heap on Wasmtime, which must succeed. */
export const countHeap = (cwd, ...args) => run(command, ['run', '--count=heap', ...args], { cwd });

/** The same in a Node that has multiple memories. It leaves no earlier recording to be mistaken. */
export function countHeapIn(node, cwd, ...args) {
  fs.rmSync(path.join(cwd, 'wasmscope.prof'), { force: true });
  return run(command, ['record', '--count=heap', '--', node, ...args], { cwd });
}

/** The JSON report, of wasmscope.prof unless an option names another. */
export const reportIn = (cwd, ...options) =>
  JSON.parse(run(command, ['report', '--format', 'json', ...options], { cwd }).stdout);

/** A report's totals, by metric. */
export const totalsOf = ({ metrics }) =>
  Object.fromEntries(metrics.map(({ name, total }) => [name, total]));

/** "file:line" of the one line of a program that ends with the comment `// word`. */
export function placeOf(source, word) {
  const lines = fs.readFileSync(path.join(root, 'tests/programs/heap', source), 'utf8').split('\n');
  const found = lines.flatMap((text, i) => (text.endsWith(`// ${word}`) ? [i + 1] : []));
  assert.equal(found.length, 1, word);
  return `${path.basename(source)}:${found[0]}`;
}

/** The same of a row of a report. */
export const placeOfRow = ({ file, line }) => `${path.basename(file)}:${line}`;

/** The first row of the summary's table that follows `title`. */
export function firstRowAfter(summary, title) {
  const row = new RegExp(`^${title}.*\\n+.*self.*\\n(.*)`, 'm').exec(summary)?.[1];
  assert.ok(row, summary);
  return row;
}
