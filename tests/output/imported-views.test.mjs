// The exports and diff on what Wasmtime's Pulley and IREE really wrote.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { attempt, command, reportOf, root, run } from '../support/harness.mjs';
import { metadata, ring, workgroup } from '../support/iree.mjs';
import { saved } from '../support/modules.mjs';
import { functionRecord, samplesRecord } from '../support/pulley.mjs';

const pulley = (name) => path.join(root, `tests/fixtures/pulley/pulley-${name}.data`);
function iree(name) {
  const bytes = fs.readFileSync(path.join(root, `tests/fixtures/iree/${name}.bin.gz`));
  return saved(zlib.gunzipSync(bytes), `${name}.bin`);
}

const numbers = (text, pattern) => text.match(pattern).map(Number);
const sorted = (weights) => weights.filter(Boolean).sort((a, b) => a - b);

// Each gives the weights of the functions.
const readers = {
  folded: (text) => numbers(text, /\d+$/gm),
  callgrind: (text) => numbers(text, /(?<=^0 )\d+$/gm),
  // The tracks of other metrics have the metric's name in their ids.
  firefox: (text) =>
    JSON.parse(text)
      .threads.filter(({ tid }) => Number.isInteger(tid))
      .flatMap(({ samples }) => samples.weight),
  speedscope(text) {
    const [{ events }] = JSON.parse(text).profiles;
    return events.flatMap(({ type, at }, i) => (type === 'C' ? [at - events[i - 1].at] : []));
  },
};

for (const file of [pulley('scalar'), pulley('simd'), iree('two-modules'), iree('wrapped')]) {
  test(`the exports of ${path.basename(file)} have the report's figures`, () => {
    const expected = sorted(reportOf(file).functions.map(({ self }) => self));
    for (const [format, read] of Object.entries(readers)) {
      const { stdout } = run(command, ['report', '--format', format, file]);
      assert.deepEqual(sorted(read(stdout)), expected, format);
    }
  });
}

test("diff has the reports' totals, and refuses to mix the two kinds", () => {
  for (const files of [
    [pulley('scalar'), pulley('simd')],
    [iree('workgroups'), iree('two-modules')],
  ]) {
    const { stdout } = run(command, ['diff', ...files]);
    assert.deepEqual(
      numbers(stdout, /(?<=^(Old|New): )\d+/gm),
      files.map((file) => reportOf(file).total),
    );
  }
  const mixed = attempt(command, ['diff', pulley('simd'), iree('workgroups')]);
  assert.deepEqual([mixed.status, mixed.stdout], [1, '']);
  assert.match(mixed.stderr, /in samples and .* in workgroups/);
});

test("diff matches two IREE builds' functions by name, not by number", () => {
  const fileOf = (names, sites) => {
    const records = sites.map((site) => workgroup(site));
    return saved(Buffer.concat([metadata(names), ring(1024, records)]), 'iree.bin');
  };
  const old = fileOf(['add', 'matmul'], [0, 1, 1, 1]);
  const grown = fileOf(['pad', 'add', 'matmul'], [0, 1, 2, 2, 2]);
  const { functions } = JSON.parse(run(command, ['diff', '--format', 'json', old, grown]).stdout);
  assert.deepEqual(
    functions.map(({ name, change }) => [name, change]),
    [['pad', 1]],
  );
});

test("diff takes Pulley's numbers for names only within one build", () => {
  // Each body is some instructions that do nothing, and a return.
  const fileOf = (lengths, sampled) => {
    const functions = lengths.map((length, i) =>
      functionRecord(16 * i, `wasm[0]::function[${i}]`, `${'00'.repeat(length)}01`),
    );
    const samples = samplesRecord(sampled.map((i) => 16 * i));
    return saved(Buffer.concat([...functions, samples]), 'pulley-1.data');
  };
  const changes = (...files) =>
    JSON.parse(run(command, ['diff', '--format', 'json', ...files]).stdout).functions.map(
      ({ name, change }) => [name, change],
    );
  const old = fileOf([1, 2], [0, 1, 1, 1]);
  assert.deepEqual(changes(old, fileOf([3, 1, 2], [0, 1, 2, 2, 2])), [['[unnamed functions]', 1]]);
  assert.deepEqual(changes(old, fileOf([1, 2], [1, 1, 1])), [['wasm[0]::function[0]', -1]]);
});

test('a wrapped ring cannot pass the gate by what it lost', () => {
  const [whole, wrapped] = [iree('accesses'), iree('wrapped-accesses')];
  run(command, ['diff', whole, whole, '--fail-above', '0']);
  assert.match(run(command, ['diff', whole, wrapped]).stdout, /ring of module0 wrapped/);
  for (const files of [
    [whole, wrapped],
    [wrapped, whole],
  ]) {
    const gated = attempt(command, ['diff', ...files, '--fail-above', '1000']);
    assert.deepEqual([gated.status, gated.stdout], [1, '']);
    assert.match(gated.stderr, /wrapped-accesses\.bin: --fail-above needs the whole run/);
  }
});

test('nor can a cut-off file, or a merge of one', () => {
  for (const whole of [pulley('scalar'), iree('workgroups'), iree('two-modules')]) {
    run(command, ['diff', whole, whole, '--fail-above', '0']);
    const cut = saved(fs.readFileSync(whole).subarray(0, -13), path.basename(whole));
    const merged = `${cut}.prof`;
    run(command, ['merge', cut, '-o', merged]);
    for (const file of [cut, merged]) {
      run(command, ['diff', whole, file]);
      const gated = attempt(command, ['diff', whole, file, '--fail-above', '1']);
      assert.deepEqual([gated.status, gated.stdout], [1, '']);
      assert.ok(gated.stderr.includes(`${file}: --fail-above needs the whole run`), gated.stderr);
    }
  }
});
