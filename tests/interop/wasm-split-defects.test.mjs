// Cases in which Binaryen 121 crashes, or makes a wrong module or profile.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { moduleOfBodies } from '../support/binary.mjs';
import { command, run } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import {
  assemble,
  flagMemory,
  fresh,
  hasPeers,
  host,
  instrument,
  ours,
  real,
  refuses,
  smallProgram,
  succeeded,
} from '../support/split.mjs';

const calls = [['main']];
const ranks = [2, 4, 0, 3, 1];
const flags = [1, 1, 0, 1, 1];
const program = (memory) => assemble(smallProgram(memory));
const manyFunctions = (count) => saved(moduleOfBodies(Array(count).fill(Buffer.of(0, 0x0b))));

function withNotices(module, ...options) {
  const output = fresh('out.wasm');
  return { output, ...succeeded(ours(['--instrument', module, '-o', output, ...options])) };
}

test('a module that counts already is refused', () => {
  const counting = fresh('counting.wasm');
  run(command, ['instrument', program('(memory 1)'), '-o', counting]);
  refuses(counting, [], /instrumented already/);
});

test('--in-memory refuses to overwrite data', () => {
  const withData = (address) => program(`(memory 1) (data (offset ${address}) "ABC")`);
  const remedy = /data at address 4, as it takes the first 5 bytes; use --in-secondary-memory/;
  refuses(withData('(i32.const 4)'), ['--in-memory'], remedy);
  refuses(withData('(i32.sub (i32.const 100) (i32.const 96))'), ['--in-memory'], remedy);
  assert.equal(withNotices(withData('(i32.const 5)'), '--in-memory').stderr, '');

  const copiedAtStart = (address) =>
    assemble(`(module (memory 1 1 shared) (data $d "ABC") (global $tls (mut i32) (i32.const 0))
      (func) (func) (func) (func) (start $init)
      (func $init (i32.const ${address}) (global.set $tls (i32.const 77))
        (memory.init $d (i32.const 0) (i32.const 3))))`);
  refuses(copiedAtStart(4), ['--in-memory'], remedy);
  assert.equal(withNotices(copiedAtStart(5), '--in-memory').stderr, '');

  const placed = program(`(import "env" "base" (global i32)) (memory 1) (data (global.get 0) "A")`);
  assert.match(withNotices(placed, '--in-memory').stderr, /out of the first 5 bytes/);
  assert.equal(withNotices(placed, '--in-memory', '-q').stderr, '');
});

test('without a memory, the profile and the flags are kept apart', (t) => {
  if (!hasPeers(t)) return;
  for (const storage of ['--in-memory', '--in-secondary-memory']) {
    const job = { calls, memories: flagMemory, address: 0 };
    assert.deepEqual(host(instrument(ours, program(''), storage), job).slots, flags);
  }
});

test('a 64-bit memory works in both memory modes', (t) => {
  if (!hasPeers(t)) return;
  for (const storage of ['--in-memory', '--in-secondary-memory']) {
    const module = instrument(ours, program('(memory i64 1)'), storage);
    assert.deepEqual(host(module, { calls, memories: flagMemory, is64Bit: true }).slots, flags);
  }
});

test('ranks are right across the parts of a large writer', (t) => {
  if (!hasPeers(t)) return;
  const called = [8192, 0, 4095, 4096, 8191, 8199];
  const main = `(func (export "main") ${called.map((index) => `(call ${index})`).join(' ')})`;
  const module = assemble(`(module ${'(func)'.repeat(8200)} ${main})`);
  const [actual, expected] = [ours, real].map((tool) => host(instrument(tool, module), { calls }));
  assert.deepEqual(actual.bytes, expected.bytes);
  assert.deepEqual(
    called.map((index) => actual.slots[index]),
    [2, 3, 4, 5, 6, 7],
  );
});

test('700,000 functions load in V8', (t) => {
  if (!hasPeers(t)) return;
  const { size, bytes } = host(instrument(ours, manyFunctions(700_000)), { address: 0 });
  assert.equal(size, 2_800_008);
  assert.notEqual(bytes.readBigUInt64LE(0), 0n);
});

test('the names of exports do not get in the way', (t) => {
  if (!hasPeers(t)) return;
  const exporting = (name) => program(`(memory 1) (export "${name}" (func $cold))`);
  assert.deepEqual(host(instrument(ours, exporting('0')), { calls }).slots, ranks);

  const { output, stderr } = withNotices(exporting('profile-memory'));
  assert.match(stderr, /now exported as profile-memory_1/);
  const seen = host(output, { calls: [['main'], ['profile-memory']], memory: 'profile-memory_1' });
  assert.deepEqual(seen.results, [42, 7]);
  assert.deepEqual(seen.slots, [2, 4, 5, 3, 1]);

  refuses(exporting('__write_profile'), [], /--profile-export/);
  refuses(program(''), ['--profile-export=profile-memory'], /--profile-export/);
});

test('the host can reach the profile when only a later memory is exported', (t) => {
  if (!hasPeers(t)) return;
  const { output, stderr } = withNotices(program('(memory 1) (memory (export "later") 1)'));
  assert.match(stderr, /now exported as profile-memory\n/);
  assert.deepEqual(host(output, { calls }).slots, ranks);
});

test('an imported memory keeps its limits', (t) => {
  if (!hasPeers(t)) return;
  const module = program('(import "env" "memory" (memory 0 0))');
  const { output, stderr } = withNotices(module, '--profile-export=unused');
  assert.match(stderr, /takes 28 bytes, more than the imported memory must have/);
  const memories = { 'env.memory': { initial: 0, maximum: 0 } };
  assert.deepEqual(host(output, { calls, memories }).results, [42]);
  refuses(module, ['--in-memory'], /may be smaller; use --in-secondary-memory/);
});

test('standard input has the hash of the file', () => {
  const module = program();
  const output = fresh('out.wasm');
  succeeded(ours(['--instrument', '-', '-o', output], { input: fs.readFileSync(module) }));
  assert.deepEqual(fs.readFileSync(output), fs.readFileSync(instrument(ours, module)));
});

test('sections with code offsets are dropped with a notice', () => {
  const stale = '(@custom "sourceMappingURL" "\\05a.map") (@custom ".debug_line" "")';
  const { output, stderr } = withNotices(program(`${stale} (@custom "mine" "kept")`), '-g');
  assert.match(stderr, /DWARF.*source map/);
  const text = fs.readFileSync(output, 'latin1');
  assert.doesNotMatch(text, /sourceMappingURL|debug_line/);
  assert.match(text, /minekept/);
});
