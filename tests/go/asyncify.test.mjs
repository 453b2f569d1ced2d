// Asyncify suspends code as Go does, but enters all of its frames again.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { sourceStacksOf } from '../support/go.mjs';
import { needEmscripten } from '../support/emscripten.mjs';
import { command, needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import { recordWith, testEachSampler } from '../support/record.mjs';

let script;

function buildSleeper(t) {
  const emcc = needEmscripten(t);
  if (!emcc) return undefined;
  if (script) return script;
  const output = path.join(scratch(), 'sleeper.cjs');
  const source = path.join(root, 'tests/programs/node/sleeper.c');
  emcc(root, '-O1', '-sASYNCIFY', source, '-o', output);
  return (script = output);
}

for (const kind of ['calls', 'blocks', 'stacks']) {
  test(`${kind}: a rewind is no call`, (t) => {
    if (!buildSleeper(t)) return;
    // Stacks need a second memory.
    const node = needTool(t, 'node/node');
    if (!node) return;
    const profile = path.join(scratch(), 'counts.prof');
    run(command, ['record', '-q', '--count', kind, '-o', profile, '--', node, script]);
    const report = reportOf(profile);
    const calls = (wanted) => report.functions.find(({ name }) => name === wanted).calls;
    assert.deepEqual(['main', 'nap', 'spin', 'asyncify_stop_rewind'].map(calls), [1, 50, 50, 50]);
    assert.ok(report.exact);
  });
}

testEachSampler('after a rewind, the callers of the export are marked as missing', (way, t) => {
  if (!buildSleeper(t)) return;
  const { profile } = recordWith(way, ['-q', '--', process.execPath, script]);
  const stacks = sourceStacksOf(profile)
    .map(({ frames }) => frames.map(({ name }) => name))
    .filter((names) => names.includes('spin'));
  assert.ok(stacks.length > 0);
  for (const names of stacks) assert.equal(names[0], '[incomplete]', names.join());
  assert.ok(stacks.some((names) => names.includes('main') && names.includes('nap')));
});
