// --count coverage in every host and view: what ran is what --count blocks says, and no view has a
// count.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { buildWordLengths } from '../support/components.mjs';
import { assertFails, buildModule, dataOf, instrumented } from '../support/counted.mjs';
import { attempt, command, compile, reportOf, root, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { readTracefile } from '../support/lcov.mjs';
import { saved } from '../support/modules.mjs';
import { folderOf, nodes, underNode } from '../support/node.mjs';

const fresh = () => path.join(scratch(), 'out.prof');
const view = (...args) => run(command, args).stdout;
const lcovOf = (profile, ...options) => view('report', '--format', 'lcov', profile, ...options);
/** A tracefile of counts as one of coverage would be. */
const flattened = (lcov) =>
  lcov.replace(/^(DA:\d+,|BRDA:\d+,\d+,\d+,|FNDA:)[1-9]\d*/gm, (_, start) => `${start}1`);

function counted(kind, args, { status = 0, profile = fresh() } = {}) {
  const result = attempt(command, ['run', '--count', kind, '-o', profile, ...args]);
  assert.equal(result.status, status, result.stderr);
  return profile;
}

const app = buildModule();
const work = (from, to) => ['--invoke', 'work', app, String(from), String(to)];
const functionsIn = (profile, ...options) =>
  readTracefile(lcovOf(profile, ...options))['app.c'].functions;

test('an optimised program with inlined copies has the tracefile of its block counts', () => {
  const module = compile('symbols.cpp', { flags: ['-O2', '-g', '-fno-exceptions'] });
  const [coverage, blocks] = ['coverage', 'blocks'].map((kind) =>
    counted(kind, [module], { status: 1 }),
  );
  assert.equal(lcovOf(coverage), flattened(lcovOf(blocks)));
  assert.notEqual(lcovOf(coverage), lcovOf(blocks));
  const [ours, truth] = [coverage, blocks].map((profile) => reportOf(profile));
  assert.deepEqual([ours.coverage, ours.exact], [truth.coverage, true]);
});

test('so has a component, after a return, an exit and a panic', (t) => {
  const component = buildWordLengths(t, 'wasip2');
  if (!component) return;
  for (const [ending, status] of Object.entries({ return: 0, exit: 1, panic: 134 })) {
    const [coverage, blocks] = ['coverage', 'blocks'].map((kind) =>
      counted(kind, [component, ending], { status }),
    );
    // The standard library's hash tables have random keys.
    const own = (lcov) => readTracefile(lcov)['word-lengths.rs'];
    assert.deepEqual(own(lcovOf(coverage)), own(flattened(lcovOf(blocks))), ending);
    assert.equal(reportOf(coverage).exact, true, ending);
  }
});

test('JSON says whether code ran, and has no count or order', () => {
  const report = reportOf(counted('coverage', work(0, 1)));
  assert.deepEqual([report.counted, report.metric, report.exact], ['coverage', 'covered', true]);
  assert.deepEqual(Object.fromEntries(report.functions.map(({ name, ran }) => [name, ran])), {
    work: true,
    even: true,
    odd: false,
    never: false,
  });
  const lines = Object.fromEntries(report.lines.map(({ line, ran }) => [line, ran]));
  assert.deepEqual([lines[3], lines[4], lines[5], lines[7]], [false, true, false, true]);
  const arms = report.branches.map((branch) => [branch.line, branch.taken, branch.not_taken]);
  assert.deepEqual(arms, [
    [7, true, true],
    [8, true, false],
  ]);
  assert.doesNotMatch(JSON.stringify(report), /"(count|calls|first_call)"/);
});

test('text says whether code ran, and has no count or share of time', () => {
  const profile = counted('coverage', work(0, 1000));
  const texts = [
    ['report'],
    ['report', '--by', 'line'],
    ['report', '--by', 'file'],
    ['annotate', '--function', 'work'],
    ['annotate', '--view', 'wasm'],
  ].map((args) => view(...args, profile));
  for (const text of texts) {
    assert.match(text, /^Functions: 3 of 4 ran/m);
    assert.match(text, /says what ran, but not how often/);
    assert.doesNotMatch(text, /\b(self|count|calls|executed)\b/i);
  }
  assert.match(texts[1], /^ +\d+ +yes +app\.c:9 +work +else even/m);
  assert.match(texts[3], /^ +yes +8 +if \(i & 1\) odd/m);
  assert.match(texts[4], /^ +yes +0x\w+ +br_if \d +;; both ways$/m);
  assert.match(view('annotate', '--function', 'never', profile), /^ +never +5 +EXPORT\(never\)/m);
  assert.match(view('report', '--never-ran', profile), /never ran\n +\d+ +never +app\.c:5\n/);
});

test('what needs counts is refused, with the kind that has them', () => {
  const profile = counted('coverage', work(0, 3));
  assertFails(['report', '--sort', 'calls', profile], '--count calls', 'says only what ran');
  assertFails(['report', '--sort', 'order', profile], 'ranks of first calls');
  assertFails(['diff', profile, counted('blocks', work(0, 3))], 'cannot be compared');
  const marked = counted('coverage', [path.join(root, 'tests/programs/marks/region.wat')]);
  const [{ name }] = reportOf(marked).marks;
  assertFails(['report', '--between', `${name}..`, marked], 'only what ran at all');
});

test('runs join by --append, by merge and as counters files, and never add up', () => {
  const [even, odd] = [work(0, 1), work(1, 2)];
  const appended = fresh();
  for (const args of [even, odd, even])
    counted('coverage', ['--append', ...args], { profile: appended });
  const counting = instrumented(app, 'coverage');
  const files = [0, 1, 0].map((from) =>
    saved(
      dataOf(counting, (exports) => exports.work(from, from + 1)),
      'counts',
    ),
  );
  const [merged, collected] = [fresh(), fresh()];
  run(command, [
    'merge',
    ...[even, odd, even].map((args) => counted('coverage', args)),
    '-o',
    merged,
  ]);
  run(command, ['merge', '--module', app, ...files, counted('coverage', even), '-o', collected]);
  const both = counted('coverage', work(0, 2));
  assert.deepEqual(functionsIn(both), { odd: 1, even: 1, never: 0, work: 1 });
  for (const profile of [appended, merged, collected]) {
    assert.equal(lcovOf(profile), lcovOf(both));
    assert.equal(reportOf(profile).total, reportOf(both).total);
  }
});

test('runs that counted blocks do not hide those of coverage', () => {
  const profile = counted('blocks', work(0, 1));
  counted('coverage', ['--append', ...work(1, 2)], { profile });
  assertFails(['report', '--format', 'lcov', profile], 'record all in one way');
  assert.match(view('report', profile), /told from the runs with --count blocks/);
});

test('the gate and a diff go by what ran', () => {
  const [part, more] = [work(0, 1), work(0, 500)].map((args) => counted('coverage', args));
  const { ran, total } = reportOf(more).coverage.lines;
  const gate = ['report', '--fail-under', String(Math.floor((100 * ran) / total))];
  assert.deepEqual(
    [part, more].map((file) => attempt(command, [...gate, file]).status),
    [1, 0],
  );
  const { functions } = JSON.parse(view('diff', '--format', 'json', part, more));
  assert.deepEqual(functions.map(({ name }) => name).sort(), ['odd', 'work']);
  assert.match(view('diff', part, more), /covered instructions/);
});

test('a trap makes it inexact, under run and where the host hides it', () => {
  const text = `(module (memory 1) (func $first) (func $late)
    (func (export "_start") (call $first) (drop (i32.load (i32.const -1))) (call $late)))`;
  const profile = counted('coverage', [saved(text)], { status: 134 });
  const { exact, functions } = reportOf(profile);
  const ran = Object.fromEntries(functions.map(({ name, ran }) => [name, ran]));
  assert.deepEqual([exact, ran.first, ran.late], [false, true, false]);
  assert.match(view('report', profile), /Inexact: .*\s.*may be missed/);
});

test('after a trap, no view says "never" of code that may have run', () => {
  const module = compile(
    saved(
      `__attribute__((export_name("idle"))) int idle(int n) { return n + 1; }
int work(int n) { return n > 5 ? 1 : 2; }
int divide(int a, int b) { return a / b; }
int main(int c, char **v) {
  work(1000);
  if (c) divide(1, c - 1);
}`,
      'app.c',
    ),
    { flags: ['-O0', '-g'] },
  );
  const [coverage, blocks] = ['coverage', 'blocks'].map((kind) =>
    counted(kind, [module], { status: 134 }),
  );
  const annotated = (profile, name) =>
    view('annotate', profile, '--function', name).split('\n== ')[1];
  for (const options of [[], ['--never-ran'], ['--by=line'], ['--by=file']]) {
    assert.doesNotMatch(view('report', coverage, ...options), /never/);
  }
  assert.match(view('report', coverage, '--never-ran'), /function that may not have run/);
  assert.match(view('size', module, coverage, '--never-ran'), /at most[^]*may not have run/);
  assert.doesNotMatch(annotated(coverage, 'idle'), /never/);
  for (const profile of [coverage, blocks]) {
    for (const name of ['main', 'divide', 'work']) {
      assert.doesNotMatch(annotated(profile, name), /never|always/);
    }
    assert.match(annotated(profile, 'divide'), /not seen/);
    assert.match(view('report', profile), /^Lines: .* not seen\nBranches: .* not seen$/m);
  }

  // Calls are exact, and so is what was never called.
  assert.match(view('report', blocks, '--never-ran'), /^Functions: .* never$[^]*that never ran/m);
  assert.match(annotated(blocks, 'idle'), /never ran[^]* never /);
  const said = (profile) =>
    run(command, ['report', profile, '--format=wasm-split', '-o', fresh()]).stderr;
  assert.match(said(coverage), /functions that ran may be missing.*--count order/);
  assert.equal(said(blocks), '');
});

test('under Node, workers and instances join, and a caught trap makes it inexact', () => {
  const script = `const { Worker, isMainThread } = require('node:worker_threads');
    const module_ = new WebAssembly.Module(require('node:fs').readFileSync(${JSON.stringify(app)}));
    const { work } = new WebAssembly.Instance(module_).exports;
    if (isMainThread) new Worker(__filename);
    isMainThread ? work(0, 1) : work(1, 2);
    if (process.argv[2]) try { new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
      '0061736d0100000001040160000003020100070501016600000a0a010800410141006d1a0b', 'hex'))).exports.f();
    } catch {}`;
  for (const node of nodes) {
    const cwd = folderOf({ 'main.cjs': script });
    const whole = underNode(cwd, ['--count', 'coverage', 'main.cjs'], node);
    assert.equal(whole.status, 0, whole.stderr);
    assert.equal(lcovOf(whole.recording), lcovOf(counted('coverage', work(0, 2))));
    assert.equal(whole.report().exact, true);
    assert.equal(
      underNode(cwd, ['--count', 'coverage', 'main.cjs', 'trap'], node).report().exact,
      false,
    );
  }
});

test('--dump-at-exit writes what run would record', () => {
  const module = compile('symbols.c');
  const cwd = scratch();
  const flags = ['-q', '--count', 'coverage', '--dump-at-exit', '/data'];
  run(command, ['instrument', ...flags, module, '-o', 'symbols.wasm'], { cwd });
  run(command, ['run', '-q', '--rate', '0', '--dir', '.::/', 'symbols.wasm'], { cwd });
  const dumped = lcovOf(path.join(cwd, 'data'), '--module', module);
  const own = (lcov) => readTracefile(lcov)['symbols.c'];
  assert.deepEqual(own(dumped), own(lcovOf(counted('coverage', [module]))));
  assert.ok(fs.statSync(path.join(cwd, 'data')).size < 2000);
});

test('a dump of one thread is not taken for the whole program', () => {
  const text = `(module (import "wasi" "thread-spawn" (func (param i32) (result i32)))
    (memory (export "memory") 1) (func (export "_start")) (func (export "wasi_thread_start")))`;
  const [module, cwd] = [saved(assembled(text), 'app.wasm'), scratch()];
  const flags = ['-q', '--count', 'coverage', '--dump-at-exit', '/data'];
  run(command, ['instrument', ...flags, module, '-o', 'copy.wasm'], { cwd });
  run(command, ['run', '--rate=0', '-Wunknown-imports-trap', '--dir=.::/', 'copy.wasm'], { cwd });
  const { exact, notes } = reportOf(path.join(cwd, 'data'), '--module', module);
  assert.equal(exact, false);
  assert.match(notes.join(), /only the counts of the one that ended it/);
});

test('beside coverage, --sort calls says how to see the calls', () => {
  const both = fresh();
  view('merge', counted('coverage', work(0, 1)), counted('calls', work(0, 9)), '-o', both);
  assertFails(
    ['report', '--sort=calls', both],
    'also has runs with --count coverage',
    '--metric calls',
  );
  assertFails(['report', '--sort=order', both], 'has runs with --count coverage');
  const calls = reportOf(both, '--metric=calls').functions.map(({ self }) => self);
  assert.deepEqual(calls.slice(0, 3), [5, 4, 1]);
});
