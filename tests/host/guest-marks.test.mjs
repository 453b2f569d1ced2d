// Marks that a guest sets through wasmscope/guest.h, under `run`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { command, needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import { buildPhases, countsOf, markNames, refusalOf, rowOf } from '../support/marks.mjs';
import { folderOf } from '../support/node.mjs';
import { needRust } from '../support/rust.mjs';
import { record } from '../support/sampling.mjs';

const module = buildPhases();
const job = (name, size, rounds, file = module) => ['--invoke', name, file, `${size}`, `${rounds}`];
const counted = (kind, ...rest) => record(['--count', kind, ...job(...rest)]).profile;
const between = (profile, part, ...options) => reportOf(profile, '--between', part, ...options);
const region = ['work', 'step'];

test('a module that marks has no new import, and runs without wasmscope', () => {
  const compiled = new WebAssembly.Module(fs.readFileSync(module));
  assert.deepEqual(WebAssembly.Module.imports(compiled), []);
  new WebAssembly.Instance(compiled).exports.whole(10, 2);
});

for (const kind of ['calls', 'blocks', 'stacks']) {
  test(`a marked region has the ${kind} of a run of that region alone`, () => {
    const profile = counted(kind, 'whole', 1000, 3);
    const part = between(profile, 'a..b');
    assert.deepEqual(
      countsOf(part, region),
      countsOf(reportOf(counted(kind, 'alone', 1000, 3)), region),
    );
    assert.deepEqual([rowOf(part, 'step').calls, rowOf(part, 'rest').self], [3000, 0]);
    assert.equal(part.exact, true);
    assert.equal(
      between(profile, '..ready').total + between(profile, 'ready..').total,
      reportOf(profile).total,
    );

    const merged = path.join(scratch(), 'merged.prof');
    run(command, ['merge', counted(kind, 'alone', 5, 1), profile, profile, '-o', merged]);
    run(command, ['merge', counted(kind, 'whole', 1000, 1), merged, '-o', `${merged}.2`]);
    const sum = between(`${merged}.2`, 'a..b');
    assert.deepEqual(
      countsOf(sum, region),
      countsOf(reportOf(counted(kind, 'alone', 1000, 7)), region),
    );
    assert.match(sum.warnings[0], /7 times, in 3 of 4 runs/);
    assert.equal(rowOf(between(`${merged}.2`, '..ready'), 'step').calls, 3 * 2000);
    assert.equal(rowOf(between(`${merged}.2`, 'ready..'), 'step').calls, 7 * 1500);
  });
}

test('functions that are under way at a mark get exactly their instructions', () => {
  const text = `(module (memory 1) (data (i32.const 0) "ab")
    (func $marker (param i32 i32)
      (if (i32.eq (local.get 1) (i32.const 0xd15c09e7)) (then unreachable)))
    (func $inner (param i32) nop (call $marker (local.get 0) (i32.const 1)) nop nop)
    (func $outer (export "_start") (local i32)
      nop nop nop
      (loop
        (call $inner (i32.const 0)) nop nop nop nop nop (call $inner (i32.const 1))
        (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 4))))))`;
  const file = path.join(folderOf({ 'app.wat': text }), 'app.wat');
  for (const kind of ['blocks', 'stacks']) {
    const { profile } = record(['--count', kind, file]);
    const own = (part) =>
      ['outer', 'inner'].map((name) => rowOf(between(profile, part), name).self);
    assert.deepEqual(own('..a'), [3 + 2, 4]);
    assert.deepEqual(own('a..b'), [4 * (5 + 2), 4 * (2 + 4)]);
    assert.deepEqual(own('b..a'), [3 * (7 + 2), 3 * (2 + 4)]);
  }
});

test('what counts cannot tell is refused', () => {
  const profile = counted('blocks', 'whole', 10, 1);
  assert.match(refusalOf(profile, '1ms..'), /counts are known only at marks/);
  assert.match(refusalOf(profile, 'a..b', '--sort', 'order'), /order/);
  assert.match(refusalOf(counted('order', 'whole', 10, 1), 'a..b'), /count all calls instead/);
});

test('a region that a trap cut short is left out, and the header says so', () => {
  const { profile } = record(['--count', 'blocks', ...job('crash', 100, 0)], { status: 134 });
  const part = between(profile, 'a..b');
  assert.equal(rowOf(part, 'step').calls, 100);
  assert.match(part.warnings.join(), /1 more that never ended/);
});

test('past the limit of marks the gap shows, and the recording stays small', () => {
  const profile = counted('blocks', 'whole', 2, 60_000);
  const part = between(profile, 'a..b', '--limit', '50');
  assert.equal(rowOf(part, 'work').calls, 49_999);
  assert.equal(part.exact, false);
  assert.match(part.warnings.join(), /Incomplete/);
  const later = between(profile, 'ready..', '--limit', '50');
  assert.deepEqual([rowOf(later, 'work').calls, later.exact], [60_000, true]);
  assert.ok(fs.statSync(profile).size < 150 * 100_000);
});

test('samples divide at the marks, and keep their lines', () => {
  const { profile } = record(job('whole', 10_000_000, 2));
  assert.deepEqual(markNames(reportOf(profile)), ['ready', 'a', 'b', 'a', 'b']);
  const shown = (part) =>
    ['warm_up', 'work', 'rest'].filter((name) => rowOf(between(profile, part), name).inclusive);
  assert.deepEqual(['..ready', 'ready..', 'a..b'].map(shown), [
    ['warm_up'],
    ['work', 'rest'],
    ['work'],
  ]);
  const source = fs.readFileSync(path.join(root, 'tests/programs/marks/phases.c'), 'utf8');
  const first = source.split('\n').findIndex((line) => line.includes('void step')) + 1;
  const lines = reportOf(profile).lines.filter((row) => row.function === 'step');
  assert.ok(lines.length > 1 && lines.every(({ line }) => line >= first && line <= first + 6));
});

test('a trap is reported at the offsets of the original module', () => {
  const [plain, sampled] = [['--rate', '0'], []].map(
    (options) => record([...options, ...job('crash', 10, 0)], { status: 134 }).stderr,
  );
  assert.match(plain, /phases\.c:\d+/);
  assert.equal(sampled, plain);
});

test('where the marks cannot be seen, the profile and the refusal say so', () => {
  const { profile } = record(['-W', 'fuel=1000000', ...job('whole', 10, 1)]);
  assert.match(reportOf(profile).notes.join(), /marks that phases.wasm sets itself were not seen/);
  assert.match(refusalOf(profile, 'a..b'), /it has no marks/);
});

test('the marks of a start function are counted, or else said to be missing', () => {
  const text = fs.readFileSync(path.join(root, 'tests/programs/marks/region.wat'), 'utf8');
  const folder = folderOf({
    'late.wat': text,
    'early.wat': text.replace('(memory 1)', '(memory 1) (start $main)'),
  });
  const reportOn = (name, ...options) =>
    reportOf(record([...options, path.join(folder, name)]).profile);
  const missing = /Marks set in a start function were not seen/;
  assert.match(reportOn('early.wat').notes.join(), missing);
  assert.doesNotMatch(reportOn('late.wat').notes.join(), missing);
  const whole = reportOn('early.wat', '--count', 'calls');
  assert.doesNotMatch(whole.notes.join(), missing);
  assert.equal(whole.marks.length, 12);
});

test('marks survive no optimisation, and wasm-opt', (t) => {
  const plain = buildPhases('-O0');
  assert.equal(rowOf(between(counted('calls', 'whole', 9, 2, plain), 'a..b'), 'step').calls, 18);
  const wasmOpt = needTool(t, 'binaryen/wasm-opt');
  if (!wasmOpt) return;
  run(wasmOpt, ['-O4', '--strip-debug', module, '-o', plain]);
  assert.deepEqual(markNames(reportOf(counted('blocks', 'whole', 9, 1, plain))), [
    'ready',
    'a',
    'b',
  ]);
});

test('Rust sets marks with the function that the manual gives', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const source = path.join(root, 'tests/programs/marks/mark.rs');
  const manual = fs.readFileSync(path.join(root, 'docs/reading-profiles.md'), 'utf8');
  assert.ok(fs.readFileSync(source, 'utf8').startsWith(manual.match(/```rust\n([^]*?)```/)[1]));
  const file = path.join(scratch(), 'mark.wasm');
  for (const level of ['0', '3']) {
    run(rust.rustc, ['--target', 'wasm32-wasip1', '-C', `opt-level=${level}`, source, '-o', file]);
    const part = between(record(['--count', 'calls', file]).profile, 'ready..');
    assert.equal(rowOf(part, 'mark::step').calls, 7);
  }
});
