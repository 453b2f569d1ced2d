// Reports of the counters files that instrumented modules give.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { translate } from '../support/binary.mjs';
import {
  assertFails,
  buildModule,
  column,
  dataOf,
  hostPart,
  instrumented,
  source,
} from '../support/counted.mjs';
import {
  attempt,
  command,
  needTool,
  reportOf,
  root,
  run,
  scratch,
  thorough,
} from '../support/harness.mjs';
import { customSection, save, seeded, withoutSections } from '../support/symbols.mjs';

const kinds = ['order', 'calls', 'blocks'];
const app = buildModule();
const counting = Object.fromEntries(kinds.map((kind) => [kind, instrumented(app, kind)]));
const data = (kind, from = 0, to = 5) => dataOf(counting[kind], ({ work }) => work(from, to));
const saveData = (parts) => save(parts, 'app.counts');
const report = (parts, module = app) => reportOf(saveData(parts), '--module', module);
const assemble = (text) => translate('assemble', save(text, 'app.wat'));
const field = { placement: 52 + 8, slots: 52 + 44 };

function assertRefused(parts, modules, ...expected) {
  const file = saveData(parts);
  const options = modules.flatMap((module) => ['--module', module]);
  assertFails(['report', ...options, file], file, ...expected);
}

for (const name of fs.readdirSync(path.join(root, 'tests/cases'))) {
  test(`${name} gives its stated counts in each kind`, (t) => {
    const file = path.join(root, 'tests/cases', name);
    const stated = (key) =>
      new RegExp(`^;; ${key}(.*)`, 'm').exec(fs.readFileSync(file, 'utf8'))[1];
    const isWabt = stated('assemble: ') === 'wat2wasm';
    const assembler = needTool(t, isWabt ? 'wabt/wat2wasm' : 'binaryen/wasm-as');
    const node = needTool(t, 'node/node');
    if (!assembler || !node) return;
    const [module, out] = ['case.wasm', 'case.counts'].map((end) => path.join(scratch(), end));
    const flags = isWabt
      ? ['--debug-names', '--enable-tail-call', '--enable-exceptions']
      : [
          '-g',
          '--enable-gc',
          '--enable-reference-types',
          '--enable-bulk-memory',
          '--enable-extended-const',
        ];
    run(assembler, [...flags, file, '-o', module]);
    const calls = stated('calls: ')
      .split(' ')
      .map((pair) => pair.split('='))
      .map(([key, count]) => [decodeURIComponent(key), Number(count)]);
    const script = path.join(root, 'tests/support/run-collecting.mjs');
    for (const kind of kinds) {
      const { status } = attempt(node, [script, instrumented(module, kind), out]);
      assert.equal(status, Number(stated('expect: exit=')));
      const result = reportOf(out, '--module', module, '--no-demangle');
      const expected = calls.map(([key, n]) => [key, kind === 'order' ? Math.min(n, 1) : n]);
      const got = column(result, kind === 'order' ? 'self' : 'calls');
      assert.deepEqual(got, Object.fromEntries(expected), kind);
      assert.equal(result.exact, true);
    }
  });
}

test('each kind has its unit, and every function', () => {
  const [order, calls, blocks] = kinds.map((kind) => report(data(kind)));
  assert.deepEqual([order.unit, order.total], ['functions', 3]);
  assert.deepEqual([calls.unit, calls.total], ['calls', 6]);
  assert.equal(blocks.unit, 'instructions');
  assert.deepEqual(column(calls, 'self'), { work: 1, even: 3, odd: 2, never: 0 });
  assert.deepEqual(column(blocks, 'calls'), column(calls, 'self'));
  for (const { functions, notes } of [order, calls, blocks]) {
    const ran = functions.filter((entry) => entry.first_call);
    const ranks = Object.fromEntries(ran.map((entry) => [entry.name, entry.first_call]));
    assert.deepEqual(ranks, { work: 1, even: 2, odd: 3 });
    assert.deepEqual(notes, []);
  }
  const onLine = (line) => blocks.lines.find((entry) => entry.line === line).self;
  assert.equal(onLine(3), column(blocks, 'self').odd);
  assert.equal(
    blocks.lines.reduce((sum, entry) => sum + entry.self, 0),
    blocks.total,
  );
});

test('instructions are counted without the markers of structure', () => {
  const module = assemble(`(module (func $spin (export "spin") (param i32)
    (block (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
    (if (local.get 0) (then unreachable) (else nop))))`);
  const bytes = dataOf(instrumented(module, 'blocks'), ({ spin }) => spin(1000));
  assert.equal(report(bytes, module).total, 5 * 1000 + 3);
});

test('joined instances add up, with the smallest rank of each function', () => {
  const parts = [data('blocks', 0, 1), data('blocks', 1, 3)];
  const [first, second, both] = [...parts, parts].map((bytes) => report(bytes));
  assert.equal(both.total, first.total + second.total);
  assert.deepEqual(column(both, 'calls'), { work: 2, even: 2, odd: 1, never: 0 });
  assert.deepEqual([column(both, 'first_call').even, column(both, 'first_call').odd], [2, 2]);
  assert.equal(report(Array(20_000).fill(parts[1])).total, 20_000 * second.total);
});

test('data can come through a pipe, and --from names its format', () => {
  const args = ['report', '--format', 'json', '--from', 'wasmscope', '--module', app, '-'];
  assert.equal(JSON.parse(run(command, args, { input: data('calls') }).stdout).total, 6);
  assert.equal(attempt(command, ['report', '--from', 'gprof']).status, 2);
});

test('the unstripped module gives names and lines to the counters of a stripped module', () => {
  const bare = withoutSections(fs.readFileSync(app), /^(name|\.debug)/);
  const moved = save([
    bare.subarray(0, 8),
    customSection('pad', Buffer.alloc(3)),
    bare.subarray(8),
  ]);
  const bytes = dataOf(instrumented(moved, 'blocks'), ({ work }) => work(0, 5));
  const expected = report(data('blocks'));
  const both = reportOf(saveData(bytes), '--module', app, '--module', moved);
  assert.deepEqual(both.lines, expected.lines);
  assertRefused(bytes, [app], app, 'the very file');
  const calls = dataOf(instrumented(moved, 'calls'), ({ work }) => work(0, 5));
  assert.deepEqual(report(calls).lines, report(data('calls')).lines);
  assert.equal(report(bytes, moved).total, expected.total);
});

test('a missing, wrong or instrumented module is an error', () => {
  const other = buildModule({ text: source.replace('77', '78') });
  for (const kind of kinds) {
    assertRefused(data(kind), [], '--module');
    assertRefused(data(kind), [other], other, 'another build');
    assertRefused(data(kind), [counting[kind]], counting[kind], 'is instrumented');
  }
  assertRefused(data('calls'), [app, other], other, 'another build');
});

test('counters of two kinds in one file stay apart', () => {
  const { metrics } = report([data('calls'), data('blocks'), data('calls')]);
  assert.deepEqual(
    metrics.map(({ name, total }) => [name, total]),
    [
      ['instructions', report(data('blocks')).total],
      ['calls', 6],
      ['calls:calls', 12],
    ],
  );
});

test('an empty file, another placement and overflow are errors', () => {
  assertRefused('', [app], /empty.*no module had counts/);
  const newer = data('blocks');
  newer.writeUInt32LE(99, field.placement);
  assertRefused(newer, [app], /version 99/);
  const huge = data('calls');
  huge.writeBigUInt64LE(2n ** 62n, field.slots + 4 * 8);
  assert.equal(column(report(huge), 'calls').odd, 2 ** 62);
  assertRefused([huge, huge], [app], '2^63');
  const many = data('blocks');
  many.writeBigUInt64LE(2n ** 62n, field.slots + 9 * 8);
  assertRefused(many, [app], '2^63');
});

test('opaque bytes are noted, whatever they hold', () => {
  const inner = data('order');
  const opaque = hostPart('opaq', [4, ...Buffer.from('hand'), 100, ...inner.subarray(0, 100)]);
  const result = report([opaque, data('calls'), opaque]);
  assert.equal(result.total, 6);
  assert.match(result.notes.join('\n'), /^hand gave bytes[^\n]*$/);
  assertRefused(opaque, [], /no counts.* hand /);
});

test('a trap makes blocks inexact, but not calls', () => {
  assert.equal(report([data('blocks'), hostPart('trap')]).exact, false);
  assert.equal(report([data('calls'), hostPart('trap')]).exact, true);
});

test('a shared memory gets a note with the number of instances', () => {
  const module = assemble('(module (memory 1 1 shared) (func (export "f")))');
  const bytes = dataOf(instrumented(module, 'calls'), ({ f }) => f());
  assert.match(report([bytes, bytes, bytes], module).notes.join(), /holds 3 instances/);
});

test('data that is cut off never passes for whole, also when more is joined to it', () => {
  const whole = data('calls');
  const step = thorough ? 1 : 7;
  const endSize = 25;
  const sizes = [32, 52].map((lost) => whole.length - endSize - lost);
  for (let size = 1; size < whole.length; size += step) sizes.push(size);
  for (const size of sizes) {
    const expected = size < whole.length - endSize ? 6 : 12;
    for (const parts of [
      [whole, whole.subarray(0, size)],
      [whole.subarray(0, size), whole],
    ]) {
      const args = ['report', '--format', 'json', '--module', app, saveData(parts)];
      const { status, stdout, stderr } = attempt(command, args);
      if (status !== 0) {
        assert.match(stderr, /^wasmscope: \S+app.counts: [^\n]+\n$/);
        assert.notEqual(parts[0], whole, stderr);
        continue;
      }
      assert.equal(JSON.parse(stdout).total, expected, `${size} bytes`);
      assert.match(JSON.parse(stdout).notes.join(), /cut off/);
    }
  }
});

test('seeded damage gives a report or one line', () => {
  const random = seeded(3);
  const whole = data('blocks');
  const statuses = new Set();
  for (let round = 0; round < (thorough ? 2000 : 60); round++) {
    const damaged = Buffer.from(whole);
    damaged[random(whole.length)] = [0, 1, 0x7f, 0xff, random(256)][random(5)];
    const view = round % 2 ? ['annotate'] : ['report', '--format', 'json'];
    const { status, stdout, stderr } = attempt(command, [
      ...view,
      '--module',
      app,
      saveData(damaged),
    ]);
    statuses.add(status);
    if (status !== 0) assert.match(stderr, /^wasmscope: [^\n]+\n$/);
    assert.doesNotMatch(stdout, /": -\d/);
  }
  assert.deepEqual([...statuses].sort(), [0, 1]);
});

test('a source file that was edited after the build is not shown without a word', () => {
  const module = buildModule();
  const data = save(
    dataOf(instrumented(module, 'blocks'), ({ work }) => work(0, 5)),
    'counts',
  );
  const annotate = () => run(command, ['annotate', data, '--module', module]).stderr;
  assert.equal(annotate(), '');
  const later = Date.now() / 1000 + 60;
  fs.utimesSync(path.join(path.dirname(module), 'app.c'), later, later);
  assert.match(annotate(), /^wasmscope: \S*app.c is newer than the module.*\n$/);
});
