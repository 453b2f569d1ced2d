import assert from 'node:assert/strict';
import load from '../scores.mjs';

const { test } = await import(process.env.VITEST ? 'vitest' : 'node:test');

test('grades', async () => {
  const scores = await load();
  assert.deepEqual([scores._grade(10), scores._grade(60)], [4, 6]);
});
