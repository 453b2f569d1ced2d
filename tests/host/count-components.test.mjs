// `run --count` on WASI 0.2 components.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { translate } from '../support/binary.mjs';
import { buildWordLengths, callsOf, commandOf, wrap } from '../support/components.mjs';
import { attempt, command, reportOf, root, scratch } from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { record } from '../support/sampling.mjs';

function count(kind, args, status = 0) {
  const result = record(['--count', kind, ...args], { status });
  return { ...result, report: reportOf(result.profile) };
}

test('a Rust program', async (t) => {
  const [core, component] = ['wasip1', 'wasip2'].map((wasi) => buildWordLengths(t, wasi));
  if (!core || !component) return;
  const own = ({ report }) => callsOf(report, 'word_lengths::');
  const known = {
    'word_lengths::main': 1,
    'word_lengths::fibonacci': 1973,
    'word_lengths::tally': 1,
    'word_lengths::is_long': 700,
  };
  const ownLines = ({ report }) =>
    report.lines
      .filter(({ file }) => file?.endsWith('word-lengths.rs'))
      .map(({ line, count }) => `${line}: ${count}`)
      .sort();

  for (const [ending, status] of Object.entries({ return: 0, exit: 1, panic: 134 })) {
    await t.test(`has the calls and lines of its core build, up to its ${ending}`, () => {
      const [expected, actual] = [core, component].map((file) =>
        count('blocks', [file, ending], status),
      );
      assert.equal(actual.stdout, expected.stdout);
      assert.deepEqual(own(expected), known);
      assert.deepEqual(own(actual), known);
      assert.ok(ownLines(actual).length > 10);
      assert.deepEqual(ownLines(actual), ownLines(expected));
      assert.equal(actual.report.exact, true);
      if (ending === 'panic') assert.match(actual.stderr, /\n.* in word_lengths::main\n/);
    });
  }
  await t.test('has the same total by stacks as by blocks', () => {
    const stacks = count('stacks', [component]);
    assert.deepEqual(own(stacks), known);
    assert.equal(stacks.report.total, count('blocks', [component]).report.total);
  });
  await t.test('passes the exact gate of diff, unless it does more', () => {
    const [first, again, more] = ['same', 'same', 'more'].map(
      (argument) => count('blocks', [component, argument]).profile,
    );
    const gate = (profile) =>
      attempt(command, ['diff', '--fail-above', '0', first, profile]).status;
    assert.equal(gate(again), 0);
    assert.equal(gate(more), 1);
  });
});

test('nested components, callbacks and the preview 1 adapter are counted', async () => {
  const nested = count('calls', [path.join(root, 'tests/programs/nested-components.wat')]);
  assert.deepEqual(callsOf(nested.report), { run: 1, work: 3000000 });
  const { component } = await wrap(translate('assemble', wasiCommand('(call $say) (call $say)')));
  const { stdout, report } = count('calls', [component]);
  assert.equal(stdout, 'ready\nready\n');
  assert.deepEqual([callsOf(report).say, callsOf(report).fd_write], [2, 2]);
});

test('every instance counts, also of equal modules and in a start function that traps', () => {
  const module = (name) => `(core module ${name} (@name "twice") (func $begin) (start $begin))`;
  const before = `${module('$a')} ${module('$b')} (core module (func $unused))
    (core instance (instantiate $a)) (core instance (instantiate $a)) (core instance (instantiate $b))`;
  const failing = commandOf('(i32.const 0)', before, '(func $fail unreachable) (start $fail)');
  assert.deepEqual(callsOf(count('blocks', [failing], 134).report), { begin: 3, fail: 1 });
});

test("the guest's memories keep their data, limits and bounds", () => {
  const check = (condition) => `(if (i32.eqz ${condition}) (then (return (i32.const 1))))`;
  // The second has the maximum that would otherwise mark the counters.
  const fields = `(memory $small 1 2) (memory $marked 1 32768) (memory $wide i64 1)
    (data (memory $small) (i32.const 9) "\\07") (data (memory $wide) (i64.const 9) "\\05")`;
  const body = `${check('(i32.eq (memory.grow $small (i32.const 1)) (i32.const 1))')}
    ${check('(i32.eq (memory.grow $small (i32.const 1)) (i32.const -1))')}
    ${check('(i32.eq (i32.load $small (i32.const 9)) (i32.const 7))')}
    ${check('(i32.eqz (i32.load $small (i32.const 131068)))')}
    ${check('(i32.eqz (i32.load $marked (i32.const 0)))')}
    ${check('(i64.eq (memory.grow $wide (i64.const 65536)) (i64.const 1))')}
    ${check('(i32.eq (i32.load $wide (i64.const 9)) (i32.const 5))')}
    ${check('(i32.eqz (i32.load $wide (i64.const 0x100000000)))')}
    (i32.load $small (i32.const 131069))`;
  const { stderr, report } = count('blocks', [commandOf(body, '', fields)], 134);
  assert.match(stderr, /out of bounds memory access\n.* in run\n/);
  assert.deepEqual([callsOf(report), report.exact], [{ run: 1 }, false]);
});

const endless = () => commandOf('(call $first) (loop (br 0)) (i32.const 0)', '', '(func $first)');

test('a timeout keeps the counts', () => {
  const { report } = count('calls', ['-W', 'timeout=1s', endless()], 134);
  assert.deepEqual([callsOf(report), report.run.ending], [{ run: 1, first: 1 }, 'timed out']);
});

for (const signal of /** @type {const} */ (['SIGINT', 'SIGKILL'])) {
  test(`${signal} keeps the counts`, async (t) => {
    const profile = path.join(scratch(), 'run.prof');
    const child = spawn(command, ['run', '-q', '--count', 'calls', '-o', profile, endless()]);
    t.after(() => child.kill('SIGKILL'));
    const closed = once(child, 'close');
    const isSaved = () => fs.existsSync(profile) && reportOf(profile).total === 2;
    while (child.exitCode === null && !isSaved()) await sleep(100);
    child.kill(signal);
    assert.deepEqual(await closed, [null, signal]);
    assert.deepEqual(callsOf(reportOf(profile)), { run: 1, first: 1 });
  });
}

test('an invalid component has the error that it has without counting', () => {
  const broken = saved('(component (core module (func)) (core instance (instantiate 7)))');
  const [plain, counted] = [[], ['--count', 'calls']].map((options) =>
    attempt(command, ['run', ...options, broken], { cwd: scratch() }),
  );
  assert.match(plain.stderr, /offset/);
  assert.deepEqual(counted, plain);
});
