// Replays the seeds and the kept inputs through the fuzz targets.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { writeSeeds } from '../fuzz/seeds.mjs';
import { build, root, run, scratch } from '../support/harness.mjs';

const folder = path.join(root, 'tests/fuzz');

/** What each input in kept/ must give. Each of them once broke its target. */
const keptOutcomes = {
  recording: {
    'module-without-dispatches': /^accepted$/,
  },
};

/** What the target says of each file, by name. */
function replay(target, files) {
  const lines = run(path.join(build, 'tests/fuzz', target), files).stdout.split('\n');
  return Object.fromEntries(files.map((file, i) => [path.basename(file), lines[i]]));
}

for (const source of fs.readdirSync(path.join(folder, 'targets'))) {
  const target = path.parse(source).name;
  test(`${target}: every seed is accepted`, () => {
    const outcomes = Object.entries(replay(target, writeSeeds(target, scratch())));
    assert.ok(outcomes.length > 0);
    assert.deepEqual(
      outcomes.filter(([, outcome]) => outcome !== 'accepted'),
      [],
    );
  });
}

for (const target of fs.readdirSync(path.join(folder, 'kept'))) {
  test(`${target}: every kept input has its outcome`, () => {
    const kept = path.join(folder, 'kept', target);
    const files = fs.readdirSync(kept).map((name) => path.join(kept, name));
    const [outcomes, expected] = [replay(target, files), keptOutcomes[target]];
    assert.deepEqual(Object.keys(outcomes).sort(), Object.keys(expected).sort());
    for (const name in expected) assert.match(outcomes[name], expected[name], name);
  });
}
