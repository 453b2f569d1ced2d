// Go's linker writes tens of thousands of data segments, which `run` joins for its engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { scratch } from '../support/harness.mjs';
import { record } from '../support/sampling.mjs';

const memorySize = 16 << 16;

/** Checks that a module with these segments, each an address and bytes, starts as they say. */
function assertMemory(segments, options) {
  const memory = new Uint8Array(memorySize);
  for (const [address, bytes] of segments) memory.set(bytes, address);
  const hash = memory.reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0);
  const texts = segments.map(
    ([address, bytes]) =>
      `(data (i32.const ${address}) "${Buffer.from(bytes).toString('hex').replace(/../g, '\\$&')}")`,
  );
  const module = path.join(scratch(), 'segments.wat');
  fs.writeFileSync(
    module,
    `(module (memory (export "memory") 16) ${texts.join('\n')}
      (func (export "hash") (result i32) (local $at i32) (local $sum i32)
        (loop
          (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 31))
                                   (i32.load8_u (local.get $at))))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br_if 0 (i32.lt_u (local.get $at) (i32.const ${memorySize}))))
        (local.get $sum)))`,
  );
  const { stdout } = record([...options, '-C', 'cache=n', '--invoke', 'hash', module]);
  assert.equal(stdout.trim(), `${hash}`);
}

const many = Array.from({ length: 40_000 }, (_, i) => [
  1000 + 12 * ((i * 7919) % 40_000),
  [1 + (i % 255), i >> 8],
]);

for (const kind of ['calls', 'blocks', 'stacks']) {
  test(`${kind}: a module may have 40,000 data segments`, () => {
    assertMemory(many, ['--count', kind]);
  });
}

test('segments that overlap, lie far apart or are out of order keep their effect', () => {
  const first = [
    [500, [1, 2, 3]],
    [1003, [9, 9, 9]],
  ];
  const last = [
    [1005, [7]],
    [1020, [8]],
    [900_000, []],
    [900_000, [5, 6]],
    [900_001, [4]],
    [900_010, [3]],
  ];
  assertMemory([...first, ...many.slice(1), ...last], []);
});
