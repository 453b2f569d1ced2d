// Runs the cmocka programs, so that all tests share one summary.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, build, root, scratch } from '../support/harness.mjs';

for (const file of fs.readdirSync(path.join(root, 'tests'), { recursive: true })) {
  if (!file.endsWith('_test.c')) continue;
  const { name } = path.parse(file);
  test(`unit: ${name}`, () => {
    const result = attempt(path.join(build, 'tests/unit', name), [], { cwd: scratch() });
    assert.equal(result.status, 0, result.stdout + result.stderr);
  });
}
