// A stack overflow at the entry of a function that the host calls next: its call must not stand
// under the caller that overflowed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { attempt, command, needTool, reportOf, root, run } from '../support/harness.mjs';
import { byStack, isExact, leak, withAllocator } from '../support/heap/modules.mjs';
import { saved } from '../support/modules.mjs';
import { environmentOf } from '../support/node.mjs';
import { byPath, stacksOf } from '../support/stacks/report.mjs';

// In V8's baseline tier, a recursion that calls a function with this frame at each level, and
// nothing from there, can overflow nowhere else.
const largeFrame = `(local ${'i64 '.repeat(2000)})`;

// Once the host has set $retried, $work allocates 1000 bytes, and else 1.
const module = withAllocator(
  `(global $retried (export "retried") (mut i32) (i32.const 0))
  (global $level (mut i32) (i32.const 0))
  (table (export "table") funcref (elem $big $event))
  (func $mark)
  (func $work (if (global.get $retried) (then (call $mark) ${leak(1000)}) (else ${leak(1)})))
  (func $descend (global.set $level (i32.add (global.get $level) (i32.const 1))))
  (func $big (export "big") ${largeFrame}
    (if (i32.or (global.get $retried) (i32.lt_u (global.get $level) (i32.const 9))) (then (call $work))))
  (func $direct (export "direct") (call $descend) (call $big) (call $direct))
  (func $indirect (export "indirect") (call $descend) (call_indirect (i32.const 0)) (call $indirect))
  (func $last (export "last") (call $work))
  (func $leaving (export "leaving") ${largeFrame} (if (global.get $retried) (then (return_call $last))))
  (func $tail (export "tail") (call $leaving) (call $tail))
  (func $turn (if (global.get $retried) (then (call $work) (return)))
    (call $descend) (call $cycle) (call $turn))
  (func $cycle (export "cycle") ${largeFrame}
    (if (i32.or (global.get $retried) (i32.lt_u (global.get $level) (i32.const 5))) (then (call $turn))))
  (func $spiral (export "spiral") (call $cycle))
  (func $outer (export "outer") (call $event) (call $last))
  (func $slotted (export "slotted") (call_indirect (i32.const 1)) (call $last))`,
  '(import "host" "event" (func $event))',
);

/** A function that gives the arguments of a report on what the script did, in each kind of host. */
function hostsOf(t, kind, file = module) {
  const node = needTool(t, 'node/node');
  if (!node) return [];
  const script = (wasm, before, body, after) =>
    saved(
      `import assert from 'node:assert/strict';
      import fs from 'node:fs';
      import * as scope from '${path.join(root, 'js/wasmscope.js')}';
      import v8 from 'node:v8';
      for (const flag of ['tier-up', 'dynamic-tiering']) v8.setFlagsFromString('--no-wasm-' + flag);
      ${before};
      let event;
      const imports = { host: { event: () => event() } };
      const x = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync('${wasm}')), imports).exports;
      const overflow = (outer, inner) =>
        assert.throws(x[outer], ({ stack }) => assert.equal(/at [$]?(\\w+)/.exec(stack)[1], inner, stack) ?? true);
      const retry = (name) => [x.retried.value = 1, x[name]()];
      ${body};
      ${after}`,
      'host.mjs',
    );
  const copy = `${file}.${kind}`;
  if (!fs.existsSync(copy)) run(command, ['instrument', '-q', '--count', kind, file, '-o', copy]);
  const collected = (before) => (body) => {
    const data = saved('', 'counts');
    run(node, [script(copy, before, body, `fs.writeFileSync('${data}', scope.collect(x))`)]);
    return [data, '--module', file];
  };
  const recorded = (body, signal) => {
    const profile = saved('', 'recorded.prof');
    const args = ['-q', '--count', kind, '-o', profile, script(file, '', body, '')];
    const result = attempt(command, ['node', ...args], { env: environmentOf(node) });
    assert.equal(result.signal ?? result.status, signal ?? 0, result.stderr);
    return [profile];
  };
  return [collected(''), collected('scope.watchInstances()'), recorded];
}

/** The stacks of $work once the host has set $retried. */
const retriedStacks = {
  stacks: (args) =>
    Object.keys(byPath(stacksOf(...args), 'calls'))
      .filter((stack) => stack.endsWith(';mark'))
      .map((stack) => stack.replace(/;mark$/, '')),
  heap: ([file, ...options]) =>
    run(command, ['report', file, ...options, '--metric', 'allocated', '--format', 'folded'])
      .stdout.split('\n')
      .map((line) => /^(.*) (\d+)$/.exec(line))
      .filter((found) => found?.[2] >= 1000)
      .map(([, stack]) => stack),
};

const inImport = (outer) =>
  `event = () => [overflow('direct', 'big'), retry('big'), x.retried.value = 0]; x.${outer}()`;
const cases = [
  ['a direct call', `overflow('direct', 'big'); retry('big')`, 'big'],
  ['an indirect call', `overflow('indirect', 'big'); retry('big')`, 'big'],
  ['a tail caller', `overflow('tail', 'leaving'); retry('leaving')`, 'last'],
  ['a recursive call', `overflow('spiral', 'cycle'); retry('cycle')`, 'cycle;turn'],
  ['a call before others', `overflow('direct', 'big'); retry('big'); x.free(0)`, 'big'],
  ['a call within an import', inImport('outer'), 'big'],
  ['a call within an import in a table', inImport('slotted'), 'big'],
];

for (const kind of ['stacks', 'heap']) {
  for (const [title, body, callees] of cases) {
    test(`${kind}: the host's call after the overflow of ${title} has a marker`, (t) => {
      for (const host of hostsOf(t, kind)) {
        const [stack, ...others] = retriedStacks[kind](host(body));
        const [marker, ...known] = stack.split(';');
        assert.deepEqual([marker, others], ['[unknown caller]', []], stack);
        assert.deepEqual(known, `${callees};work`.split(';').slice(-Math.max(2, known.length)));
      }
    });
  }

  test(`${kind}: an overflow costs no callers if the host calls another function next`, (t) => {
    // After any failure, a host that says nothing may still be within an import.
    for (const host of hostsOf(t, kind).slice(1)) {
      const args = host(`overflow('direct', 'big'); retry('last'); x.big(); x.leaving()`);
      assert.deepEqual(retriedStacks[kind](args).sort(), ['big;work', 'last;work']);
      const { functions } = reportOf(...args);
      assert.ok(functions.every((row) => row.kind !== 'marker'));
    }
  });
}

test('heap: a call of the allocator that was taken for its own makes the counts inexact', (t) => {
  const nested = withAllocator(`
    (func $inner (export "inner") (param i32) (result i32) ${largeFrame}
      (global.set $next (i32.add (global.get $next) (i32.const 16))) (global.get $next))
    (func $take (param i32) (result i32) (call $inner (local.get 0)))
    (func $other (export "other") (drop (call $take (i32.const 1))))
    (func $down (export "down") (drop (call $take (i32.const 1))) (call $down))`);
  const node = needTool(t, 'node/node');
  if (!node) return;
  const described = ['--allocator', 'take(size)', '--allocator', 'inner(size)'];
  run(command, [
    'instrument',
    '-q',
    '--count',
    'heap',
    ...described,
    nested,
    '-o',
    `${nested}.heap`,
  ]);
  const [host] = hostsOf(t, 'heap', nested);
  for (const rest of ['', 'x.inner(0)']) {
    assert.equal(isExact(...host(`overflow('down', 'inner'); x.inner(1000); ${rest}`)), false);
  }
  const [data, ...options] = host(`overflow('down', 'inner'); x.other(); x.inner(1000)`);
  assert.equal(isExact(data, ...options), true);
  assert.equal(byStack(data, 'allocated', ...options)['[outside caller]'], 1000);
});

for (const kind of ['stacks', 'heap']) {
  test(`${kind}: a kill hides no such call that others have followed`, (t) => {
    const killed = hostsOf(t, kind)[2];
    if (!killed) return;
    const body = `overflow('direct', 'big'); retry('big'); x.free(0); process.kill(process.pid, 9)`;
    assert.deepEqual(retriedStacks[kind](killed(body, 'SIGKILL')), ['[unknown caller];big;work']);
  });

  // In this loop, about one kill in ten comes between a return and its caller.
  test(`${kind}: a kill in the middle of a return is not taken for one`, (t) => {
    const busy = withAllocator(`(table (export "table") funcref (elem $leaf))
      (func $leaf ${leak(1)} (call $free (global.get $next)))
      (func $turns (export "turns") (param $left i32)
        (loop (call_indirect (i32.const 0))
          (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))`);
    const killed = hostsOf(t, kind, busy)[2];
    if (!killed) return;
    const body = `x.turns(1);
      (await import('node:child_process')).spawn('sh', ['-c', 'sleep 0.05; kill -9 ' + process.pid]);
      for (;;) x.turns(0)`;
    for (let i = 0; i < 10; i++) {
      const { functions } = reportOf(...killed(body, 'SIGKILL'));
      assert.ok(functions.every((row) => row.kind !== 'marker'));
    }
  });
}

test('a call that traps instead of starting costs no count', (t) => {
  const file = withAllocator(`(table (export "table") 1 funcref)
    (func $null (param i32) (if (local.get 0) (then (call_indirect (i32.const 0)))) nop)
    (func $go (export "go") (call $null (i32.const 0)) (call $null (i32.const 1)) nop)`);
  for (const kind of ['blocks', 'stacks']) {
    for (const host of hostsOf(t, kind, file).slice(-1)) {
      const { functions, exact } = reportOf(...host('assert.throws(x.go)'));
      const selfOf = (wanted) => functions.find(({ name }) => name === wanted).self;
      assert.deepEqual([selfOf('go'), selfOf('null'), exact], [4, 3 + 4, true]);
    }
  }
});
