// Every run says how large the guest's memory was in the end.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, command } from '../support/harness.mjs';
import { folderOf } from '../support/node.mjs';

const ways = [[], ['--rate=0'], ['--count=calls'], ['--count=stacks']];

function sizeAfter(text, ...options) {
  const cwd = folderOf({ 'app.wat': text });
  const { stderr } = attempt(command, ['run', ...options, 'app.wat'], { cwd });
  return /^wasmscope: memory at the end: (.*)$/m.exec(stderr)?.[1];
}

const growing = (memories, rest = '') =>
  `(module ${memories} (func (export "_start") (drop (memory.grow (i32.const 19))) ${rest}))`;
const TWENTY_PAGES = '1.25 MiB (1,310,720 bytes)';

test("it is the guest's alone, whether that exports it or not", () => {
  for (const options of ways) {
    assert.equal(sizeAfter(growing('(memory (export "memory") 1)'), ...options), TWENTY_PAGES);
    assert.equal(sizeAfter(growing('(memory 1)'), ...options), TWENTY_PAGES);
    assert.equal(sizeAfter(growing('(memory 1 1)'), ...options), '64.0 KiB (65,536 bytes)');
    assert.equal(sizeAfter('(module (func (export "_start")))', ...options), undefined);
  }
});

test('each memory counts once', () => {
  const twice = '(memory (export "a") (export "b") 1)';
  assert.equal(sizeAfter(growing(twice)), TWENTY_PAGES);
  for (const other of ['(memory 12)', '(memory (export "c") 12)']) {
    assert.equal(sizeAfter(growing(twice + other)), '2.00 MiB (2,097,152 bytes) in 2 memories');
  }
});

test('also after a trap or a timeout, but not with --quiet', () => {
  const memory = '(memory (export "memory") 1)';
  assert.equal(sizeAfter(growing(memory, 'unreachable')), TWENTY_PAGES);
  assert.equal(sizeAfter(growing(memory, '(loop br 0)'), '-W', 'timeout=2s'), TWENTY_PAGES);
  assert.equal(sizeAfter(growing(memory), '-q'), undefined);
});

test('also in a component', () => {
  const component = `(component
    (core module $m (memory 1)
      (func (export "run") (result i32) (drop (memory.grow (i32.const 19))) (i32.const 0)))
    (core instance $i (instantiate $m))
    (func $run (result (result)) (canon lift (core func $i "run")))
    (instance $cli (export "run" (func $run)))
    (export "wasi:cli/run@0.2.0" (instance $cli)))`;
  for (const options of ways) assert.equal(sizeAfter(component, ...options), TWENTY_PAGES);
});
