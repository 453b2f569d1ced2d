// The WebAssembly specification's tests, with every module instrumented in each kind and storage.
// tests/support/spec runs them on V8, and on Wasmtime what V8 cannot run. With
// WASMSCOPE_THOROUGH=1, Wasmtime runs all that it can.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { needTool, root, run, needSuite } from '../support/harness.mjs';
import { countKinds } from '../support/kinds.mjs';

/** What holds, uninstrumented, on at least one engine. Malformed text is not counted. */
const covered = {
  module: 2414,
  register: 83,
  invoke: 416,
  assert_return: 53021,
  assert_trap: 5036,
  assert_exhaustion: 15,
  assert_exception: 41,
  assert_unlinkable: 261,
  assert_malformed: 828,
  assert_invalid: 2839,
};

/** What holds on neither. These call a second table or memory invalid, which it no longer is. */
const excused = [
  ...[309, 313, 317, 404, 408, 412].map((line) => `proposals/threads/imports.wast:${line}`),
  ...[14, 15].map((line) => `proposals/threads/memory.wast:${line}`),
];

function checkVariant(t, { kind, refused, failures, madeValid, instances }) {
  t.diagnostic(`refused: ${JSON.stringify(refused)}; counted: ${JSON.stringify(instances)}`);
  assert.equal(
    failures.length,
    0,
    [`${failures.length} failures`, ...failures.slice(0, 20)].join('\n'),
  );
  assert.deepEqual(madeValid, {});
  assert.equal(instances.V8.solved, 2384);
  if (kind === 'coverage') {
    assert.ok(instances.V8.covering > 1000 && instances.Wasmtime.covering > 0);
  } else {
    assert.equal(instances.V8.ran, 1407);
    assert.ok(instances.Wasmtime.ran > 0);
  }
}

test('the specification holds for instrumented modules', async (t) => {
  const folder = needSuite(t, 'spec');
  if (!folder) return;
  const node = needTool(t, 'node/node');
  if (!node || !needTool(t, 'wabt/wat2wasm')) return;
  const main = path.join(root, 'tests/support/spec/main.mjs');
  const summary = JSON.parse(
    run(node, ['--experimental-wasm-type-reflection', main, folder]).stdout,
  );

  await t.test('every assertion about behaviour holds uninstrumented on some engine', (t) => {
    t.diagnostic(`${summary.scripts} scripts: ${JSON.stringify(summary.covered)}`);
    t.diagnostic(`by engine: ${JSON.stringify(summary.engines)}`);
    assert.deepEqual(Object.keys(summary.excused), excused);
    assert.deepEqual(summary.covered, covered);
    assert.equal(summary.variants.length, countKinds.length * 2 - 1);
  });
  for (const variant of summary.variants) {
    const storage = variant.forHost ? "in the host's memory" : 'for any engine';
    await t.test(`${variant.kind}, ${storage}`, (t) => checkVariant(t, variant));
  }
});
