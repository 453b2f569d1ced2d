// Atomics with an ordering, and the other flags beside an alignment.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { bodiesOf, listCode, sectionsOf } from '../support/binary.mjs';
import { command, run } from '../support/harness.mjs';
import {
  instrumented,
  moduleOfFunctions,
  section,
  tryToInstrument,
} from '../support/instrument.mjs';
import { countKinds } from '../support/kinds.mjs';
import { saved } from '../support/modules.mjs';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const moduleWith = (code) => moduleOfFunctions(1, hex(code), section(5, 2, 3, 1, 1, 3, 1, 1));

// Binaryen 132's encoding, and the same with each memory's index one higher. The offsets are the
// opcodes of `end`, `block` and `if`, which a misread would take for code.
const atomics = [
  ['i32.atomic.load acqrel offset=11', 'fe10 12 01 0b', 'fe10 52 01 01 0b'],
  ['i32.atomic.store 1 acqrel offset=2', 'fe17 52 01 01 02', 'fe17 52 02 01 02'],
  ['i64.atomic.rmw.add acqrel offset=4', 'fe1f 13 11 04', 'fe1f 53 01 11 04'],
  ['i32.atomic.rmw8.cmpxchg_u relaxed', 'fe4a 10 22 00', 'fe4a 50 01 22 00'],
  ['i32.atomic.load offset=11', 'fe10 12 00 0b', 'fe10 42 01 0b'],
  ['atomic.fence acqrel', 'fe03 01', 'fe03 01'],
];
const column = (index) => atomics.map((row) => row[index]);
const module = moduleWith(column(1).join(''));
const holds = (bytes, code) => Buffer.from(bodiesOf(sectionsOf(bytes))[0]).includes(hex(code));

test('an ordering is listed', () => {
  const [lines] = listCode('wasm', saved(module));
  assert.deepEqual(
    lines.slice(1).map(({ text }) => text),
    [...column(0), 'end'],
  );
});

test('an ordering survives counting, and the renumbering of memories', () => {
  for (const kind of countKinds) {
    const { bytes } = instrumented(module, kind);
    for (const code of column(1)) assert.ok(holds(bytes, code), kind);
  }
  const copy = saved('');
  run(command, ['wasm-split', '--instrument', '--in-secondary-memory', saved(module), '-o', copy]);
  assert.ok(holds(fs.readFileSync(copy), column(2).join('')));
});

test('flags that cannot be read are refused by name', () => {
  for (const [code, cause] of [
    ['28 12 01 00', /ordering on an access that is not atomic/],
    ['28 22 00 00', /multibyte array access/],
    ['fd00 24 00 00', /multibyte array access/],
    ['28 8201 00', /unknown kind of memarg/],
    ['fe10 12 03 00', /unknown memory ordering/],
    ['fe10 12 11 00', /unknown memory ordering/],
    ['fe1e 12 01 00', /unknown memory ordering/],
    ['fe03 03', /unknown memory ordering/],
  ]) {
    for (const kind of ['calls', 'blocks']) {
      const { status, stderr } = tryToInstrument(moduleWith(code + '01'.repeat(16)), kind);
      assert.equal(status, 1);
      assert.match(stderr, cause);
    }
  }
});
