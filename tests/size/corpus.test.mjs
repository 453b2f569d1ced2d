// Sizes of the corpus's modules, against the file system and wasm-objdump.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { corpus, corpusFolder, needTool, run } from '../support/harness.mjs';
import { bodySizesOf, dumpedBodySizes, named, sizeOf } from '../support/sizes.mjs';

const names = fs
  .readdirSync(corpusFolder)
  .filter((file) => file.endsWith('.wasm'))
  .map((file) => file.replace('.wasm', ''));
const unknownToWabt = ['arcjet', 'cfr'];

test('the corpus is there', () => assert.ok(names.includes('ffmpeg')));

for (const name of names) {
  test(`${name} adds up to its file, with wasm-objdump's functions`, (t) => {
    const report = sizeOf(corpus(name));
    assert.equal(report.total, fs.statSync(corpus(name)).size);
    assert.equal(report.unit, 'bytes');
    const objdump = !unknownToWabt.includes(name) && needTool(t, 'wabt/wasm-objdump');
    if (objdump) assert.deepEqual(bodySizesOf(report), dumpedBodySizes(objdump, corpus(name)));
  });
}

test('a section reaches from the end of the one before to its own', (t) => {
  const objdump = needTool(t, 'wabt/wasm-objdump');
  if (!objdump) return;
  const { stdout } = run(objdump, ['-h', corpus('sqlite')]);
  const { sections } = sizeOf(corpus('sqlite'));
  let start = named(sections, 'header').self;
  for (const [, kind, end, custom] of stdout.matchAll(
    /(\w+) start=\w+ end=(\w+) \S+ (?:"(.*)")?/g,
  )) {
    const name = custom ?? kind.toLowerCase().replace('elem', 'element');
    assert.equal(named(sections, name).self, Number(end) - start, name);
    start = Number(end);
  }
  assert.equal(start, fs.statSync(corpus('sqlite')).size);
});
