// Reading all units at once, on threads, gives what reading one function after another gives.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { compile, corpus, driver, run } from '../support/harness.mjs';
import { save, sectionOf, seeded } from '../support/symbols.mjs';

/** Gives the common answers, and whether the units could be read at once. */
function assertSame(file) {
  const [whole, singly] = ['whole', 'singly'].map((way) => run(driver('read_dwarf'), [way, file]));
  const answers = ({ stdout }) => stdout.slice(stdout.indexOf('\n'));
  assert.equal(answers(whole), answers(singly));
  assert.equal(whole.stderr, singly.stderr);
  return { isWhole: whole.stdout.startsWith('whole\n'), text: answers(whole) };
}

test('SQLite, with the functions that its linker dropped', () => {
  const { isWhole, text } = assertSame(corpus('sqlite'));
  assert.ok(isWhole);
  assert.match(text, /^sqlite3VdbeExec \d{4,} /m);
  assert.match(text, /^dropped sqlite3_/m);
});

test('ruby-debug, of hundreds of units in C and Rust', () => {
  assert.ok(assertSame(corpus('ruby-debug')).isWhole);
});

for (const version of [4, 5]) {
  test(`C++ with DWARF ${version}, whole and damaged`, () => {
    const file = compile('symbols.cpp', {
      flags: ['-O2', `-gdwarf-${version}`, '-fno-exceptions'],
    });
    assert.ok(assertSame(file).isWhole);
    const random = seeded(version);
    const ways = new Set();
    for (let round = 0; round < 30; round++) {
      const bytes = fs.readFileSync(file);
      const { offset, end } = sectionOf(bytes, round % 3 ? '.debug_info' : '.debug_abbrev');
      const payload = bytes.subarray(offset, end);
      for (let i = 0; i <= round % 8; i++)
        payload[random(payload.length)] = random(4) && random(256);
      ways.add(assertSame(save([bytes])).isWhole);
    }
    assert.equal(ways.size, 2);
  });
}
