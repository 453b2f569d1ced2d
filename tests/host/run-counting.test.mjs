// `run --count` and `run --instrument-file`.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  attempt,
  command,
  compile,
  corpusFolder,
  emulated,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved, wasiCommand, wasiPrelude } from '../support/modules.mjs';
import { chunksOf } from '../support/recording.mjs';
import { record } from '../support/sampling.mjs';

const callsOf = (report) =>
  Object.fromEntries(report.functions.map(({ name, calls }) => [name, calls]));

function counted(kind, ...args) {
  const cwd = scratch();
  const result = attempt(command, ['run', '-q', '--count', kind, ...args], { cwd });
  return { ...result, report: reportOf(path.join(cwd, 'wasmscope.prof')) };
}

function handedOver(args, options) {
  const file = saved('stale', 'data');
  const result = attempt(
    command,
    ['run', '--rate', '0', `--instrument_file=${file}`, ...args],
    options,
  );
  return { ...result, file, bytes: fs.readFileSync(file) };
}

function instrumented(module, kind = 'blocks') {
  const output = path.join(scratch(), 'counting.wasm');
  run(command, ['instrument', '--count', kind, module, '-o', output]);
  return output;
}

for (const name of fs.readdirSync(path.join(root, 'tests/cases'))) {
  test(`${name} gives its stated status and calls, in one step and in three`, () => {
    const file = path.join(root, 'tests/cases', name);
    const text = fs.readFileSync(file, 'utf8');
    const status = Number(/expect: exit=(\d+)/.exec(text)[1]);
    const calls = [.../calls: (.*)/.exec(text)[1].matchAll(/=(\d+)(?= |$)/g)].map((match) =>
      Number(match[1]),
    );
    const byIndex = (report) => report.functions.toSorted((a, b) => a.index - b.index);
    for (const kind of ['calls', 'blocks', 'stacks']) {
      const direct = counted(kind, file);
      const collected = handedOver([instrumented(file, kind)]);
      assert.deepEqual([direct.status, collected.status], [status, status]);
      assert.deepEqual(
        byIndex(direct.report).map((entry) => entry.calls),
        calls,
      );
      assert.deepEqual(
        reportOf(collected.file, '--module', file).functions,
        direct.report.functions,
      );
    }
    const order = counted('order', file);
    assert.equal(order.status, status);
    assert.deepEqual(
      byIndex(order.report).map((entry) => entry.first_call > 0),
      calls.map((count) => count > 0),
    );
  });
}

test('a trap in the start function keeps the counts', () => {
  const module = saved(
    '(module (func $a) (func $start (call $a) (call $a) unreachable) (start $start) (func $main (export "_start")))',
  );
  const { status, stderr, report } = counted('blocks', module);
  assert.equal(status, 134);
  assert.match(stderr, /in start\n/);
  assert.deepEqual(callsOf(report), { a: 2, start: 1, main: 0 });
  assert.match(handedOver([instrumented(module)]).stderr, /no instance to ask/);
});

test('blocks are flagged after every ending in the middle of one, and after no other', () => {
  const moduleThat = (ending) =>
    saved(`(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
      (type $array (array i64)) (tag $tag) (memory (export "memory") 1)
      (func (export "_start") ${ending} nop))`);
  const caller = saved(
    '(module (import "command" "_start" (func $f)) (func (export "_start") (call $f)))',
  );
  const limit = ['-W', 'max-memory-size=1000000'];
  for (const [ending, exact] of [
    ['(drop (array.new_default $array (i32.const 1000000)))', false],
    ['(drop (i32.load (i32.const -1)))', false],
    ['(throw $tag)', true],
    ['(call $exit (i32.const 3))', true],
    ['(call $exit (i32.const 255))', true],
  ]) {
    const module = moduleThat(ending);
    assert.equal(counted('blocks', ...limit, module).report.exact, exact, ending);
    const preloaded = counted('blocks', ...limit, '--preload', `command=${module}`, caller);
    assert.equal(preloaded.report.exact, exact, `preloaded ${ending}`);
    const { file } = handedOver([...limit, instrumented(module)]);
    assert.equal(reportOf(file, '--module', module).exact, exact, `collected ${ending}`);
  }
});

test('a run says each thing once, and gives only advice that can be followed', () => {
  const module = saved('(module (func $f (export "_start") call $f))', 'app.wat');
  const said = (...args) => attempt(command, ['run', ...args], { cwd: scratch() }).stderr;
  const blocks = said('--count', 'blocks', module);
  assert.equal(blocks.match(/calls are exact/gi).length, 1);
  assert.match(blocks, /wasmscope annotate/);
  assert.doesNotMatch(blocks, /with -g/);
  assert.doesNotMatch(said('--count', 'calls', module), /wasmscope annotate/);
  assert.match(said(instrumented(module)), /samples include the probes/);
});

test('a timeout keeps the counts', () => {
  const { status, report } = counted(
    'blocks',
    '-W',
    emulated ? 'timeout=3s' : 'timeout=200ms',
    wasiCommand('(call $say) (loop (call $spin (i32.const 9)) (br 0))'),
  );
  assert.equal(status, 134);
  const { say, spin, main } = callsOf(report);
  assert.deepEqual([say, main, spin > 1000], [1, 1, true]);
  assert.equal(report.exact, false);
});

test('Ctrl-C keeps the counts, also in the instrument file', async () => {
  const cwd = scratch();
  const module = wasiCommand('(call $spin (i32.const 1)) (call $say) (loop (br 0))');
  const child = spawn(command, ['run', '--count', 'calls', '--instrument-file', 'data', module], {
    cwd,
  });
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'close'), [null, 'SIGINT']);
  const wanted = { say: 1, forever: 0, spin: 1, main: 1 };
  assert.deepEqual(callsOf(reportOf(path.join(cwd, 'wasmscope.prof'))), wanted);
  assert.deepEqual(callsOf(reportOf(path.join(cwd, 'data'), '--module', module)), wanted);
});

test('each call of a preloaded command gets a new instance, and all are counted', () => {
  const library = saved(
    `(module ${wasiPrelude} (global $calls (mut i32) (i32.const 0))
    (func $unused (export "_start"))
    (func $next (export "next") (result i32)
      (global.set $calls (i32.add (global.get $calls) (i32.const 1))) (global.get $calls))
    (func $leave (export "leave") (param i32) (call $exit (local.get 0))))`,
    'library.wat',
  );
  const main = saved(`(module (import "lib" "next" (func $next (result i32)))
    (import "lib" "leave" (func $leave (param i32)))
    (func $main (export "_start") (call $leave (i32.add (call $next) (i32.add (call $next) (call $next))))))`);
  const { status, report } = counted('blocks', '--preload', `lib=${library}`, main);
  assert.equal(status, 3);
  const { next, leave, unused, main: mainCalls } = callsOf(report);
  assert.deepEqual([next, leave, unused, mainCalls], [3, 1, 0, 1]);

  const { file } = handedOver(['--preload', `lib=${instrumented(library)}`, instrumented(main)]);
  assert.deepEqual(callsOf(reportOf(file, '--module', library, '--module', main)), callsOf(report));
});

test('an invalid module is refused at its own offset', () => {
  const module = saved('(module (func (export "_start") (drop (global.get 0))))');
  const refusal = (...options) =>
    attempt(command, ['run', ...options, module], { cwd: scratch() }).stderr;
  const [, offset] = /offset (\d+)/.exec(refusal());
  assert.match(
    refusal('--count', 'calls'),
    new RegExp(`unknown global.*offset 0x${Number(offset).toString(16)}`),
  );
});

test('options that counting would upset are refused', () => {
  for (const options of [
    ['--rate', '100'],
    ['-W', 'fuel=100'],
    ['-W', 'multi-memory=n'],
  ]) {
    assert.equal(attempt(command, ['run', '--count', 'calls', ...options, 'app.wasm']).status, 2);
  }
});

test('two counted runs of SQLite print the usual output and count the same', () => {
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const totals = [0, 1].map(() => {
    const recording = path.join(scratch(), 'sqlite.prof');
    const result = run(command, ['run', '--count', 'blocks', '-o', recording, 'sqlite.wasm'], {
      cwd: corpusFolder,
      input,
    });
    assert.match(createHash('sha256').update(result.stdout).digest('hex'), /^427c548e49750975/);
    assert.match(result.stderr, /%.*sqlite3VdbeExec/);
    return reportOf(recording).total;
  });
  assert.equal(totals[0], totals[1]);
});

test('the instrument file is left empty, never stale', () => {
  const nothing = handedOver([wasiCommand('')]);
  assert.deepEqual([nothing.status, nothing.bytes.length], [0, 0]);
  assert.match(nothing.stderr, /is empty/);
  assert.equal(handedOver(['absent.wasm']).bytes.length, 0);
});

test('the instrument file cannot be a module', () => {
  const module = wasiCommand('');
  assert.equal(
    attempt(command, ['run', '--instrument-file', module, module], { cwd: scratch() }).status,
    1,
  );
  assert.notEqual(fs.statSync(module).size, 0);
});

test('counts are handed over after a trap, also for want of fuel', () => {
  const module = wasiCommand('(call $say) (loop (br 0))');
  const { status, file } = handedOver(['-W', 'fuel=10000', instrumented(module)]);
  assert.equal(status, 134);
  assert.equal(callsOf(reportOf(file, '--module', module)).say, 1);
});

test('the example hands over its own memory', () => {
  const flags = ['-O2', `-I${path.join(root, 'include')}`];
  const { bytes } = handedOver([compile(path.join(root, 'examples/histogram.c'), { flags })], {
    input: 'abb',
  });
  const wanted = Buffer.concat([Buffer.from('bytes v1'), Buffer.alloc(256 * 8)]);
  wanted[8 + 8 * 97] = 1;
  wanted[8 + 8 * 98] = 2;
  const opaque = chunksOf(bytes).filter(({ tag }) => tag === 'opaq');
  assert.equal(opaque.length, 1);
  assert.deepEqual(opaque[0].payload.subarray(-wanted.length), wanted);
});

/** A command whose __query_instruments prints, and answers with these words. */
function handWritten(words, name = 'own.wat') {
  const cases = words.map(
    (word, i) => `(if (i32.eq (local.get 0) (i32.const ${i})) (then (return (i64.const ${word}))))`,
  );
  return saved(
    `(module ${wasiPrelude} (func (export "_initialize"))
    (func (export "__query_instruments") (param i32) (result i64) (call $say) ${cases.join(' ')} unreachable))`,
    name,
  );
}

for (const [name, words, message] of [
  ['good ranges', [0x202, 16, 2, 18, 3], undefined],
  ['bytes that look like a chunk', [0x801, 0x1_6372_7377], undefined],
  [
    'a range outside the memory',
    [0x102, 65535, 2],
    /own.wat: __query_instruments: .*outside the memory/,
  ],
  ['a range that wraps', [0x102, 16, -8], /outside the memory/],
  ['too many bytes', [-255], /more than the limit/],
  ['an unknown form', [9], /form 9 is unknown/],
  ['a trap', [], /unreachable/],
]) {
  test(`a module written by hand that gives ${name} spoils neither its neighbours nor the output`, () => {
    const before = saved('(module (func $first (export "_initialize")))', 'before.wat');
    const after = wasiCommand('(call $spin (i32.const 1))');
    const result = handedOver([
      '--preload',
      `a=${instrumented(before)}`,
      '--preload',
      `b=${handWritten(words)}`,
      instrumented(after),
    ]);
    assert.deepEqual([result.status, result.stdout], [message ? 1 : 0, '']);
    assert.match(result.stderr, message ?? /wrote \d+ bytes/);
    const { first, spin } = callsOf(reportOf(result.file, '--module', before, '--module', after));
    assert.deepEqual([first, spin], [1, 1]);
  });
}

test('a module that hands over data of its own can be counted too', () => {
  const module = handWritten([0x102, 16, 5]);
  for (const args of [[instrumented(module)], ['--count', 'calls', module]]) {
    const { bytes, file } = handedOver(args, { cwd: scratch() });
    assert.match(bytes.toString('latin1'), /opaq[^]*ready/);
    assert.equal(callsOf(reportOf(file, '--module', module)).say, 0);
  }
});

test('an uncaught exception keeps the counts and the exit status', () => {
  const module = saved(`(module (tag $tag) (func $thrower (throw $tag)) (func $skipped)
    (func $main (export "_start") (call $thrower) (call $skipped)))`);
  for (const kind of ['calls', 'blocks', 'stacks']) {
    const { status, report } = counted(kind, module);
    assert.deepEqual([status, callsOf(report)], [1, { thrower: 1, skipped: 0, main: 1 }], kind);
  }
});

test('ranges are read from the exported memory, whichever and of whatever kind it is', () => {
  const library = saved('(module (memory (export "memory") 1))', 'library.wat');
  for (const [memory, address] of [
    ['(memory 1) (memory $own (export "other") 1)', 'i32'],
    ['(memory (export "first") 1) (memory $own (export "memory") 1)', 'i32'],
    ['(memory $own (export "memory") i64 1)', 'i64'],
    ['(memory $own (export "memory") 1 1 shared)', 'i32'],
    ['(memory $own (export "memory") (import "lib" "memory") 1)', 'i32'],
  ]) {
    const module = saved(`(module ${memory} (data (memory $own) (${address}.const 5) "there")
      (func (export "_start"))
      (func (export "__query_instruments") (param i32) (result i64)
        (select (i64.const 5) (i64.const 0x102) (local.get 0))))`);
    const options = ['-W', 'shared-memory', '--preload', `lib=${library}`];
    const { bytes, stderr } = handedOver([...options, module]);
    assert.ok(bytes.includes('there'), `${memory}: ${stderr}`);
  }
});

test('functions with one name and index in two modules stay apart', () => {
  const library = saved('(module (func $work (export "work")))', 'library.wat');
  const other = saved('(module (func $work (export "work") nop))', 'other.wat');
  const module = saved(`(module (import "a" "work" (func $a)) (import "b" "work" (func $b))
    (func $main (export "_start") (call $a) (call $b) (call $b)))`);
  const preloads = ['--preload', `a=${library}`, '--preload', `b=${other}`];
  const { profile } = record(['--count', 'calls', ...preloads, module]);
  assert.deepEqual(
    reportOf(profile)
      .functions.map(({ module, index, name, calls }) => [module, index, name, calls])
      .sort(),
    [
      ['app.wat', 2, 'main', 1],
      ['library.wat', 0, 'work', 1],
      ['other.wat', 0, 'work', 2],
    ],
  );
  assert.match(run(command, ['report', profile]).stdout, /work \[other\.wat#0\]/);
});
