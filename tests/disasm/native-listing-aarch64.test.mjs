// The AArch64 listing, on code that Cranelift made: LLVM must assemble it to the same bytes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { translate } from '../support/binary.mjs';
import { architecture, corpus, needTool, root, run } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { isData, listImage, moduleWithIsland } from '../support/native.mjs';

// Numbers without a # are addresses.
const address = /(?<= )-?0x\w+$/;
const targetOf = ({ text }) => parseInt(address.exec(text)?.[0], 16);

function assemble(functions) {
  const relative = (line) =>
    line.text[0] === '.'
      ? line.text
      : line.text.replace(address, `#${targetOf(line) - line.offset}`);
  const source = saved(functions.flatMap(({ lines }) => lines.map(relative)).join('\n'));
  run('llvm-mc', [
    '-triple=aarch64',
    '-mattr=+v8.6a',
    '-filetype=obj',
    source,
    '-o',
    `${source}.o`,
  ]);
  run('llvm-objcopy', ['-O', 'binary', '-j', '.text', `${source}.o`, source]);
  return fs.readFileSync(source);
}

/** Instructions must be just what control can reach, and constants what is read. */
function checkFlow(lines) {
  const at = new Map(lines.map((line) => [line.offset, line]));
  const reached = new Set([0]);
  lines.forEach((line, i) => {
    const entry = /^\.long (\w+)/.exec(line.text);
    const target = entry ? Number(entry[1]) : isData(line) ? NaN : targetOf(line);
    if (/^ldr/.test(line.text) && at.has(target)) assert.match(at.get(target).text, /^\.byte/);
    else if (/^(b|cb|tb|\.long)/.test(line.text) && at.has(target)) reached.add(target);
    if (!isData(line) && !/^(b |br |ret|udf)/.test(line.text)) reached.add(line.offset + 4);
    if (entry && !isData(lines[i - 1])) checkTableLength(lines, i);
  });
  lines.forEach((line, i) => {
    if (isData(line)) assert.ok(!reached.has(line.offset), line.text);
    // Only an exception's landing pad is not jumped to, and that follows code or a table.
    else if (lines[i - 1]?.text.startsWith('.byte')) assert.ok(reached.has(line.offset), line.text);
  });
}

function checkTableLength(lines, first) {
  const last = (pattern) => lines.findLast(({ text }, i) => i < first && pattern.test(text)).text;
  const bound = last(/^cmp /).split(', ')[1];
  const number =
    bound[0] === '#' ? bound : last(new RegExp(`^movz? [wx]${bound.slice(1)}, `)).split(', ')[1];
  const length = lines.slice(first).findIndex(({ text }) => !text.startsWith('.long'));
  assert.equal(length, Number(number.slice(1)));
}

function check(t, image) {
  const objdump = needTool(t, 'llvm-objdump') && needTool(t, 'objdump');
  if (!objdump) return;
  const functions = listImage(objdump, 'aarch64', image);
  assert.ok(assemble(functions).equals(Buffer.concat(functions.map(({ code }) => code))));
  for (const { lines } of functions) checkFlow(lines);
  const all = functions.flatMap(({ lines }) => lines);
  const count = (pattern) => all.filter(({ text }) => pattern.test(text)).length;
  const counts = [count(/^\w/), count(/^\.long/), count(/^\.byte/), count(/^\.inst/)];
  assert.ok(counts[0] > 1000 * counts[3] && counts[1] > 0);
  t.diagnostic(`instructions, table entries, lines of constants, unknown: ${counts.join(', ')}`);
  return all;
}

function checkIsland(t, image) {
  const lines = check(t, image);
  if (!lines) return;
  const island = lines.findIndex(({ text }) => text.startsWith('.byte 0xc0, 0x03, 0x5f, 0xd6'));
  const end = lines.findIndex(({ offset }, i) => i > island && offset === 0);
  const isFollowed = island >= 0 && lines.slice(island, end).some(({ text }) => text === 'ret');
  assert.ok(isFollowed, 'the island is not in mid-function');
}

test('jump tables and islands are data, and the rest assembles to the same code', (t) => {
  const packed = fs.readFileSync(path.join(root, 'tests/fixtures/aarch64/image.gz'));
  checkIsland(t, saved(gunzipSync(packed)));
});

if (architecture === 'arm64') {
  test('so it is with the code that Cranelift makes here', (t) =>
    checkIsland(t, translate('compile', moduleWithIsland())));

  test('the machine code of sqljs assembles to itself', (t) => {
    check(t, translate('compile', corpus('sqljs')));
  });
}
