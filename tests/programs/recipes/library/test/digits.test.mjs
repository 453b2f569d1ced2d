import assert from 'node:assert/strict';
import load from '../scores.mjs';

const { test } = await import(process.env.VITEST ? 'vitest' : 'node:test');

test('digits', async () => {
  const scores = await load();
  const sum = (text) => scores.ccall('digit_sum', 'number', ['string'], [text]);
  assert.deepEqual(['123', '405', '7x'].map(sum), [6, 9, -1]);
});
