// Every sampled stack must be one that the program can really have.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { corpus, corpusFolder, emulated, reportOf, root, thorough } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { record, stacksOf } from '../support/sampling.mjs';

const shapes = path.join(root, 'tests/programs/stack-shapes.wat');
const randomGet = `(import "wasi_snapshot_preview1" "random_get"
  (func $random_get (param i32 i32) (result i32)))`;
const spin = (name) => `(func $${name} (local $n i32) (local.set $n (i32.const 30000000))
  (loop $again (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))`;

const enginesOwn =
  /^(\[incomplete\] )?wasmtime$|(^| )(table initialization|instantiation( ref_func)?)$/;

/**
 * Samples a run fast. Each stack, as names with spaces between, must match one of `expected`, and
 * each of those must be seen. Only the engine's own time and a few marked failures may be beside.
 */
function assertStacks(args, expected, options) {
  const { profile } = record(['--rate', '10000', ...args], options);
  const patterns = expected.map((text) => new RegExp(`^(?:${text})$`));
  const unseen = new Set(patterns);
  let incomplete = 0;
  let total = 0;
  for (const { value, frames } of stacksOf(profile)) {
    const stack = frames.map((frame) => frame.name).join(' ');
    total += value;
    if (stack === '[incomplete] wasmtime') incomplete += value;
    if (enginesOwn.test(stack)) continue;
    const matches = patterns.filter((pattern) => pattern.test(stack));
    assert.ok(matches.length > 0, `an impossible stack: ${stack}`);
    for (const pattern of matches) unseen.delete(pattern);
  }
  assert.deepEqual([...unseen], []);
  // Wasmtime handles a trap on another stack, which takes milliseconds after an overflow.
  const trapTicks = emulated ? 1000 : 100;
  const allowed = (options?.status ? trapTicks : 5) + total / 100;
  assert.ok(incomplete <= allowed, `${incomplete} of ${total} are incomplete`);
}

const invoke = (name, ...args) => ['--invoke', name, shapes, ...args.map(String)];

// qemu delivers a signal only between the blocks that it translates, so never within a prologue.
// Blocks of one instruction mend that, and are far slower. Version 8.1 renamed the setting.
const oneByOne = { ...process.env, QEMU_SINGLESTEP: '1', QEMU_ONE_INSN_PER_TB: '1' };
function assertStacksEverywhere(name, rounds, expected, module = shapes) {
  const args = ['--invoke', name, module, String(emulated ? rounds / 100 : rounds)];
  assertStacks(args, expected, emulated ? { env: oneByOne } : {});
}

test('prologues and epilogues lose no caller', () => {
  assertStacksEverywhere('calls', 4e7, ['calls( middle)?', 'calls middle inner']);
});

test('tail calls that move their frames lose no caller', () => {
  assertStacksEverywhere('tail_calls', 3e7, [
    'tail_calls( launch( narrow)?)?',
    'tail_calls launch wide',
    'tail_calls launch widest',
  ]);
});

test('nor do those that move them by more than an immediate can say', () => {
  const module = saved(`(module
    (func $narrow (param i32)
      (if (local.get 0) (then (return_call $wide (local.get 0) ${'(v128.const i64x2 0 0)'.repeat(300)}))))
    (func $wide (param i32 ${'v128 '.repeat(300)})
      (return_call $narrow (i32.sub (local.get 0) (i32.const 1))))
    (func $launch (param i32) (call $narrow (local.get 0)))
    (func $main (export "main") (param i32) (call $launch (local.get 0))))`);
  assertStacksEverywhere('main', 2e6, ['main( launch( narrow)?)?', 'main launch wide'], module);
});

test('exceptions lose no caller', () => {
  assertStacksEverywhere('exceptions', 6e5, [
    'exceptions( passer( thrower)?)?( garbage collection)?',
    'exceptions passer thrower throw',
  ]);
});

test('host calls and helpers stand under the function that called them, and under no other', () => {
  assertStacks(invoke('host', 15000), [
    'host( copier| filler| grower| asker| spin)?',
    'host copier memory.copy',
    'host filler memory.fill',
    'host grower memory.grow',
    'host asker random_get',
  ]);
});

// The entry trampoline takes one of the 4096 places at the outer end.
for (const [depth, middle] of [
  [8188, '( descend){8189}'],
  [8189, '( descend){4093} \\[truncated\\]( descend){4096}'],
  [2_000_000, '( descend){4093} \\[truncated\\]( descend){4096}'],
]) {
  test(`recursion ${depth} deep keeps both ends`, () => {
    assertStacks(
      ['-W', 'max-wasm-stack=200000000', ...invoke('deep', depth, 5e7)],
      [
        `deep first_path(${middle}) spin`,
        `deep second_path(${middle}) spin`,
        'deep( first_path| second_path)?( descend| \\[truncated\\])*( spin)?',
      ],
    );
  });
}

test('a stack overflow is sampled to its end', () => {
  const deep = 'overflow( endless){4094} \\[truncated\\]( endless){4096} (endless|spin)';
  assertStacks(invoke('overflow'), ['overflow( endless)*( spin)?', deep], { status: 134 });
});

test('a start function is sampled', () => {
  const module = saved(`(module ${spin('early')} (start $early))`);
  assertStacks([module], ['instantiation early']);
});

test('stacks cross the host into a preloaded command, and go straight into a reactor', () => {
  const library = (name, extra) => `(module ${randomGet} (memory (export "memory") 64) ${extra}
    ${spin(`${name}_spin`)}
    (func $${name} (export "work")
      (call $${name}_spin) (drop (call $random_get (i32.const 0) (i32.const 4000000)))))`;
  const first = saved(
    library('command', `${spin('early')} (start $early) (func (export "_start"))`),
  );
  const second = saved(library('reactor', ''));
  const main = saved(`(module (import "a" "work" (func $a)) (import "b" "work" (func $b))
    (func $caller (call $a) (call $b)) (func $main (export "_start") (call $caller)))`);
  assertStacks(
    ['--preload', `a=${first}`, '--preload', `b=${second}`, main],
    [
      'main( caller( reactor| a.work( command| wasmtime)?)?)?|main caller a.work instantiation early',
      'main caller a.work instantiation early',
      'main caller a.work command command_spin',
      'main caller a.work command random_get',
      'main caller reactor reactor_spin',
      'main caller reactor random_get',
    ],
  );
});

const indirect =
  '(call_indirect (param i32 i32) (result i32) (local.get 0) (local.get 1) (i32.const 0))';
for (const [how, elements, call, name] of [
  ['through a table', '$random_get $other_type', indirect, 'random_get'],
  ['through a table of expressions', '(ref.func $random_get)', indirect, 'random_get'],
  ['beside a look-alike', '$random_get $same_type', indirect, 'unknown import'],
  [
    'by a tail call',
    '$same_type',
    '(return_call $random_get (local.get 0) (local.get 1))',
    'random_get',
  ],
]) {
  test(`an import called ${how} is named "${name}"`, () => {
    const module = saved(`(module
      (import "wasi_snapshot_preview1" "args_get" (func $same_type (param i32 i32) (result i32)))
      (import "wasi_snapshot_preview1" "sched_yield" (func $other_type (result i32)))
      ${randomGet} (memory (export "memory") 64) (table funcref (elem ${elements}))
      (func $caller (param i32 i32) (result i32) ${call})
      (func $main (export "_start") (drop (call $caller (i32.const 0) (i32.const 4000000)))))`);
    const callers = call === indirect ? 'main caller' : 'main';
    assertStacks([module], [`${callers} ${name}`, `main( caller)?|${callers} ${name}`]);
  });
}

/** Whether the instruction at the caller's offset is a call that can have reached the callee. */
function canReach(bytes, imports, caller, callee) {
  const opcode = bytes[caller.offset];
  if (opcode === 0x11) return true;
  if (opcode === 0x40) return callee.name === 'memory.grow';
  if (opcode === 0xfc)
    return callee.name === { 10: 'memory.copy', 11: 'memory.fill' }[bytes[caller.offset + 1]];
  let target = 0;
  for (let i = 0, more = true; more; i++) {
    const byte = bytes[caller.offset + 1 + i];
    target += (byte & 0x7f) * 128 ** i;
    more = byte >= 0x80;
  }
  return opcode === 0x10 && (target === callee.index || imports[target]?.name === callee.name);
}

const workloads = [
  { name: 'sqlite', args: [], input: 'sqlite-work.sql' },
  { name: 'esbuild', args: ['--minify'], input: 'esbuild.input.js', slow: true },
  { name: 'yosys', args: ['-s', 'yosys-work.ys'], slow: true },
];
for (const { name, args, input, slow } of workloads) {
  if (slow && !thorough) continue;
  test(`99% of the stacks of ${name} are whole, and every call in them is real`, (t) => {
    const { profile } = record(
      ['--rate', '2000', '--dir', '.', '-W', 'max-wasm-stack=8000000', corpus(name), ...args],
      {
        cwd: corpusFolder,
        input: input && fs.readFileSync(path.join(corpusFolder, input)),
      },
    );
    const { total, run } = reportOf(profile);
    assert.ok(total > 500 && run.incomplete_samples < total / 100);

    const bytes = fs.readFileSync(corpus(name));
    const imports = WebAssembly.Module.imports(new WebAssembly.Module(bytes));
    const roots = new Set();
    let calls = 0;
    for (const { frames } of stacksOf(profile)) {
      if (frames[0].index !== null) roots.add(frames[0].index);
      for (let i = 1; i < frames.length; i++) {
        const [caller, callee] = [frames[i - 1], frames[i]];
        if (caller.index === null || callee.name === '[truncated]') continue;
        assert.ok(canReach(bytes, imports, caller, callee), JSON.stringify([caller, callee]));
        calls++;
      }
    }
    assert.equal(roots.size, 1);
    t.diagnostic(`${run.incomplete_samples} of ${total} incomplete; ${calls} calls checked`);
  });
}
