// The line of the user's own that causes a library's work, in real toolchains' code.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { dataOf, instrumented } from '../support/counted.mjs';
import { needEmscripten } from '../support/emscripten.mjs';
import { attempt, command, compile, needTool, reportOf } from '../support/harness.mjs';
import { root, run, scratch } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { needRust } from '../support/rust.mjs';
import { record } from '../support/sampling.mjs';

const view = (...args) => run(command, args).stdout;
const sourceOf = (name) => path.join(root, 'tests/programs/own', name);
const lineOf = (name, text) =>
  fs
    .readFileSync(sourceOf(name), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

/** Runs a command sampled and with counted stacks. Both summaries must soon name the line. */
function assertLeadsTo(place, verb, argv) {
  for (const options of [[], ['--count', 'stacks']]) {
    const profile = path.join(scratch(), 'run.prof');
    const { stderr } = run(command, [verb, ...options, '-o', profile, ...argv], { cwd: root });
    const rows = stderr.split('\n').filter((row) => /^ +<?[\d.]+%/.test(row));
    assert.ok(rows.slice(0, 3).join().includes(`${place} `), stderr);
  }
}

test('the summary of a Rust program leads with its quadratic search', (t) => {
  const rustc = needRust(t)?.rustc;
  if (!rustc) return;
  const module = path.join(scratch(), 'search.wasm');
  run(rustc, ['--target=wasm32-wasip1', '-O', '-g', sourceOf('search.rs'), '-o', module]);
  assertLeadsTo(`search.rs:${lineOf('search.rs', 'contains')}`, 'run', [module]);
  // Much of its code has no line, or is a closure that is inlined into a library's function.
  const { profile } = record(['--count', 'blocks', module]);
  const folded = view('report', profile, '--own', '--format', 'folded');
  assert.doesNotMatch(folded, /\b(core|alloc|std)::/);
});

test('so does that of an Emscripten library under Node', (t) => {
  const [compile, node] = [needEmscripten(t, 'em++'), needTool(t, 'node/node')];
  if (!compile || !node) return;
  const library = path.join(scratch(), 'search.cjs');
  const object = path.join(scratch(), 'search.o');
  compile('.', '-c', sourceOf('search.cpp'), '-o', object);
  // Linking at -O2 would run wasm-opt, which can die of the DWARF in conda-forge's libc++, whose
  // paths are patched when it is installed.
  const flags = ['-O1', '-sMODULARIZE', '-sEXPORTED_FUNCTIONS=_search'];
  compile('.', ...flags, object, '-o', library);
  const script = `require(${JSON.stringify(library)})().then((it) => it._search(8000))`;
  const place = `search.cpp:${lineOf('search.cpp', 'std::find')}`;
  assertLeadsTo(place, 'record', ['--', node, '-e', script]);
});

const module = compile('own/calls.c', { linkFlags: ['-mexec-model=reactor'] });
const counted = (kind, job) => record(['--count', kind, '--invoke', job, module]).profile;
const stacks = counted('stacks', 'two_lines');
const [few, many] = ['// few', '// many'].map((text) => lineOf('calls.c', text));
const named = (rows, name) => rows.find((row) => row.name === name);

test('counted stacks divide a function among the lines that call it', () => {
  const whole = reportOf(stacks);
  const cost = named(whole.functions, 'spin').self;
  const at = ({ lines }, line) =>
    lines.find((row) => row.line === line && /calls\.c/.test(row.file));
  const own = reportOf(stacks, '--own');
  assert.deepEqual([at(own, few).self, at(own, many).self], [cost / 4, (cost / 4) * 3]);
  assert.deepEqual([at(whole, many).self, at(whole, many).inclusive], [0, (cost / 4) * 3]);
  assert.equal(whole.metrics[0].resolution, 'call');
  assert.match(
    view('report', stacks, '--by', 'line'),
    /calls\.c:\d+ .*many[^]*few[^]*--count blocks/,
  );
  assert.match(view('annotate', stacks, '--function', 'two_lines'), /7\d\.\d% .* many/);
  assert.match(
    view('report', stacks, '--format', 'callgrind'),
    new RegExp(`calls=3 \\d+\n${many} ${(cost / 4) * 3}\n`),
  );
});

test('an inlined caller has the cost of its calls, and the report says what it lacks', () => {
  const cost = named(reportOf(stacks).functions, 'spin').self;
  assert.equal(named(reportOf(stacks).inlined, 'thrice').inclusive, (cost / 4) * 3);
  assert.equal(reportOf(stacks, '--focus', 'thrice').total, (cost / 4) * 3);
  assert.match(view('report', stacks, '--focus', 'thrice'), /only in the calls that it makes/);
  assert.match(attempt(command, ['diff', stacks, stacks, '--by', 'line']).stderr, /needs --own/);
  run(command, ['diff', stacks, stacks, '--by', 'line', '--own']);
});

test('a recursion through a library is charged to no line that it may not have come from', () => {
  const { lines, functions, notes } = reportOf(counted('stacks', 'alternates'), '--own');
  // `even` and `odd` call the library as often, with the same work.
  const cost = named(reportOf(counted('stacks', 'alternates')).functions, 'spin').self;
  for (const name of ['even', 'odd']) assert.ok(named(functions, name).self < cost / 4);
  for (const { self } of lines) assert.ok(self < cost / 4);
  assert.ok(named(functions, '[library code]').self > cost / 2);
  assert.match(notes.join(), /recursion runs through both/);
});

test('--focus says how much lies under callers that were not seen', () => {
  const original = saved(`(module
    (import "host" "back" (func $back))
    (func $inner (export "inner") nop nop nop)
    (func $outer (export "outer") call $back))`);
  let inner;
  const data = dataOf(
    instrumented(original, 'stacks'),
    (exports) => {
      inner = exports.inner;
      exports.outer();
    },
    { host: { back: () => inner() } },
  );
  assert.match(
    view('report', saved(data, 'data'), '--module', original, '--focus', 'outer'),
    /1 of 4 instructions\. Incomplete stacks with 3 more may hold it/,
  );
});

test('the summary of blocks says what finds the callers of a library', () => {
  const profile = path.join(scratch(), 'blocks.prof');
  const args = ['run', '--count', 'blocks', '-o', profile, '--invoke', 'two_lines', module];
  assert.match(run(command, args, { cwd: root }).stderr, /--count stacks finds your lines/);
});
