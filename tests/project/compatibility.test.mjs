// The two promises of docs/reference.md: stored files stay readable, and the surface only grows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { collect } from '../../js/wasmscope.js';
import {
  compatFolder,
  fixtureSets,
  fullSets,
  keysOf,
  profilesOf,
  withOnly,
} from '../support/compat/fixtures.mjs';
import { declarationsOf } from '../support/compat/headers.mjs';
import { baseline, currentSurface, lacking } from '../support/compat/surface.mjs';
import { attempt, command, reportOf, root, run, scratch } from '../support/harness.mjs';
import { countKinds } from '../support/kinds.mjs';
import { chunksOf } from '../support/recording.mjs';

/** A later build may add keys and notes, or reword notes, and a module's path depends on the checkout. */
function assertReport(actual, expected) {
  const keys = new Set(keysOf(expected));
  keys.delete('.modules[].path');
  keys.delete('.notes');
  assert.deepEqual(withOnly(keys, actual), withOnly(keys, expected));
  assert.ok(actual.notes.length >= expected.notes.length, `a note is gone: ${expected.notes}`);
}

for (const set of fixtureSets) {
  const release = path.basename(set);
  const stored = (name) => path.join(set, name);
  const profiles = profilesOf(set);

  for (const { name, file, options, expected } of profiles) {
    test(`${release}/${name} gives the report that it first gave`, () => {
      // 0.1.0 called counts exact although a part was missing.
      const corrections = name === 'cut-off.prof' ? { exact: false } : {};
      assertReport(reportOf(file, ...options), { ...expected, ...corrections });
    });
  }

  if (!fullSets.includes(set)) continue;

  test(`${release}: the counts are those that kept.c must give`, () => {
    const withCalls = profiles.filter(({ name }) => /^(calls|blocks|stacks)\./.test(name));
    assert.equal(withCalls.length, 6);
    for (const { name, file, options } of withCalls) {
      const { functions } = reportOf(file, ...options);
      const calls = Object.fromEntries(functions.map((row) => [row.name, row.calls]));
      assert.deepEqual([calls.descend, calls.spin, calls.never_called], [15, 6, 0], name);
    }
  });

  test(`${release}: recordings still show their source and code`, () => {
    const listing = (name, view) =>
      run(command, ['annotate', '--function=spin', `--view=${view}`, '--threshold=0', stored(name)])
        .stdout;
    for (const name of ['sampled.prof', 'blocks.prof', 'merged.prof']) {
      assert.match(listing(name, 'source'), /state >> 15/);
      assert.match(listing(name, 'wasm'), /i32\.mul/);
    }
    assert.match(listing('sampled.prof', 'native'), /\bimul\b/);
  });

  test(`${release}: instrumented modules still run and hand over the same data`, () => {
    const cwd = scratch();
    const kinds = countKinds.filter((kind) => kind !== 'coverage' || release !== '0.1.0');
    const assertWrote = (name, kind) =>
      assert.deepEqual(
        fs.readFileSync(path.join(cwd, name)),
        fs.readFileSync(stored(`${kind}.counts`)),
      );
    for (const name of [...kinds, 'blocks-in-memory']) {
      run(command, ['run', '--rate=0', '--instrument-file', name, stored(`${name}.wasm`)], { cwd });
      assertWrote(name, name.split('-')[0]);
    }
    run(command, ['run', '--rate=0', '--dir=.', stored('blocks-dumping.wasm')], { cwd });
    assertWrote('dumped.counts', 'blocks');

    const module = new WebAssembly.Module(fs.readFileSync(stored('calls.wasm')));
    const imports = { wasi_snapshot_preview1: { random_get: () => 0 } };
    const instance = new WebAssembly.Instance(module, imports);
    instance.exports._start();
    fs.writeFileSync(path.join(cwd, 'from-js'), collect(instance));
    assertWrote('from-js', 'calls');

    const again = attempt(command, ['instrument', stored('calls.wasm'), '-o', 'twice'], { cwd });
    assert.match(again.stderr, /instrumented already/);
  });
}

test('a stored module that counts its heap still hands over the same data', () => {
  const stored = (name) => path.join(compatFolder, '0.2.0', name);
  const data = path.join(scratch(), 'data');
  run(command, ['run', '--rate=0', '--instrument-file', data, stored('heap-counting.wasm')]);
  assert.deepEqual(fs.readFileSync(data), fs.readFileSync(stored('heap.counts')));
  const totals = reportOf(stored('heap.prof')).metrics.map(({ total }) => total);
  assert.deepEqual(totals, [100_024, 48, 100_048, 5, 2 << 16, 1]);
});

test('samples of whole functions from 0.1.0 claim no lines, also after a merge', () => {
  const stored = path.join(compatFolder, '0.1.0/node.prof');
  const merged = path.join(scratch(), 'merged.prof');
  run(command, ['merge', stored, '-o', merged]);
  for (const file of [stored, merged]) {
    assert.equal(reportOf(file).metrics[0].resolution, 'function');
    assert.match(attempt(command, ['annotate', file]).stderr, /samples are of whole ones/);
  }
});

test('the present version of each type of chunk, and of the placement, is in some fixture', () => {
  const source = (name) => fs.readFileSync(path.join(root, 'src', name), 'utf8');
  const present = [
    ...source('recording/chunk.h').match(/"[a-z]{4}", \d+/g),
    ...source('instrument/placement/tree.h').match(/PLACEMENT_VERSION = \d+/),
    ...source('instrument/counters/heap_file.h').match(/HEAP_FILE_VERSION = \d+/),
  ];
  const stored = fixtureSets
    .flatMap(profilesOf)
    .flatMap(({ file }) => chunksOf(fs.readFileSync(file), { checksums: false }))
    .flatMap(({ tag, version, payload }) => [
      `"${tag}", ${version}`,
      ...(tag === 'cntr'
        ? [`${payload[0] === 5 ? 'HEAP_FILE' : 'PLACEMENT'}_VERSION = ${payload.readUInt32LE(8)}`]
        : []),
    ]);
  assert.deepEqual(lacking(present, stored), [], 'add a set with tests/fixtures/compat/make');
});

test('the public surface only grows', () => {
  const [before, now] = [baseline(), currentSurface()];
  const gone = lacking(before, now).join('\n');
  assert.ok(!gone, `users depend on these, which are gone or changed:\n${gone}`);
  const added = lacking(now, before).join('\n');
  assert.ok(!added, `these are new; 'make surface' promises to keep them:\n${added}`);
});

test('a change to a header is noticed unless it only adds', () => {
  const before = declarationsOf(path.join(root, 'include'));
  const goneAfter = (name, from, to) => {
    const include = scratch();
    fs.cpSync(path.join(root, 'include'), include, { recursive: true });
    const file = path.join(include, 'wasmscope', name);
    const text = fs.readFileSync(file, 'utf8');
    assert.ok(text.includes(from), from);
    fs.writeFileSync(file, text.replace(from, to));
    return lacking(before, declarationsOf(include)).join('\n');
  };
  const lastField = 'const char *const *allocators;';
  assert.equal(goneAfter('instrument.h', lastField, `${lastField} int later;`), '');
  assert.match(goneAfter('instrument.h', lastField, `int early; ${lastField}`), /allocators/);
  assert.match(goneAfter('agent.h', 'char *file;', 'char *file; int column;'), /size of/);
  assert.match(goneAfter('agent.h', 'VTUNE = 4', 'VTUNE = 8'), /WASMSCOPE_AGENT_VTUNE/);
  assert.match(goneAfter('status.h', 'void wasmscope_', 'int wasmscope_'), /status_destroy/);
});
