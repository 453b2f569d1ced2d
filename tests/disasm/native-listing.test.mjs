// The x86-64 listing, against objdump, on code that Cranelift made.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { translate } from '../support/binary.mjs';
import {
  architecture,
  corpus,
  driver,
  needTool,
  run,
  skipOutsideCi,
  thorough,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { isData, listImage, moduleWithData } from '../support/native.mjs';

// objdump knows nothing of data among the code, so it is shown nops in its place.
function disassemble(objdump, code) {
  const options = [
    '-D',
    '-z',
    '-b',
    'binary',
    '-m',
    'i386:x86-64',
    '-Mintel',
    '--no-show-raw-insn',
  ];
  const lines = run(objdump, [...options, saved(code)]).stdout.matchAll(/^ *(\w+):\t(.*)/gm);
  return new Map([...lines].map(([, offset, text]) => [parseInt(offset, 16), text]));
}

const conditions = { z: 'e', nz: 'ne', nb: 'ae', nbe: 'a', nl: 'ge', nle: 'g' };

/** The mnemonic, the registers and the numbers, in one spelling for both tools. */
function essence(text, start) {
  const relative = (address) => BigInt.asIntN(64, BigInt(address)) - BigInt(start);
  const [mnemonic, ...words] = text
    .toLowerCase()
    .replace(/\[rip\+\w+\](.*?) *# (\w+)/, (_, rest, to) => `[rel ${relative(to)}]${rest}`)
    .replace(/^(j\w+|call) +(0x\w+)$/, (_, name, to) => `${name} ${relative(to)}`)
    .replace(/\*1\b|\+0x0\]|\w+ ptr|\bds:|^rex\S*/g, '')
    .match(/-?\w+/g);
  const name = mnemonic
    .replace(/^(j|set|cmov)(\w+)$/, (_, kind, code) => kind + (conditions[code] ?? code))
    .replace('movabs', 'mov');
  const number = (word) => (word[0] === '-' ? -BigInt(word.slice(1)) : BigInt(word));
  return [name, ...words.map((word) => (/^-?\d/.test(word) ? number(word) : word))];
}

function agrees(ours, theirs, start) {
  const [left, right] = [essence(ours, 0), essence(theirs, start)];
  // objdump moves a comparison's predicate from the last operand into the mnemonic.
  if (/^v?p?cmp[a-z]+$/.test(left[0]) && left.length === right.length + 1) {
    left.pop();
    left[0] = right[0].endsWith(left[0].slice(-1)) ? right[0] : left[0];
  }
  const same = (a, b) =>
    a === b || (typeof a === 'bigint' && [8, 16, 32, 64].some((n) => BigInt.asUintN(n, a) === b));
  return left.length === right.length && left.every((word, i) => same(word, right[i]));
}

/** Control must reach only whole instructions, and data must be what is read. */
function checkFlow(lines, size) {
  const at = new Map(lines.map((line) => [line.offset, line]));
  lines.forEach((line, i) => {
    const jump = /^(?:j\w+|\.long) (0x\w+)/.exec(line.text);
    if (jump && jump[1] < size) assert.ok(!isData(at.get(Number(jump[1]))), line.text);
    const read = /^(?!lea).*\[rel (0x\w+)/.exec(line.text);
    if (read) assert.ok(isData(at.get(Number(read[1]))), line.text);
    const before = lines[i - 1];
    if (!before || isData(before) === isData(line)) return;
    if (isData(line)) assert.match(before.text, /^(jmp|ret|ud2)/);
    else assert.match(before.text, /^\.long/);
    if (line.text.startsWith('.long')) checkTableLength(lines, i);
  });
}

function checkTableLength(lines, first) {
  const comparison = lines.findLastIndex(({ text }, i) => i < first && text.startsWith('cmp '));
  const load = `mov ${lines[comparison].text.split(', ')[1]}, `;
  const limit = lines.findLast(({ text }, i) => i < comparison && text.startsWith(load));
  let end = first;
  while (lines[end]?.text.startsWith('.long')) end++;
  assert.equal(end - first, Number(limit.text.slice(load.length)) + 1);
}

function check(t, makeModule) {
  if (architecture !== 'x64') return t.skip('Cranelift makes no x86-64 code here');
  if (!fs.existsSync(driver('engine_translate'))) return skipOutsideCi(t, 'there is no engine');
  const objdump = needTool(t, 'objdump');
  if (!objdump) return;
  const functions = listImage(objdump, 'x86-64', translate('compile', makeModule()));
  const listings = functions.map(({ lines }) => lines);
  const parts = functions.map(({ code, lines }) => {
    for (const { offset, size } of lines.filter(isData)) code.fill(0x90, offset, offset + size);
    return code;
  });
  const theirs = disassemble(objdump, Buffer.concat(parts));
  let start = 0;
  listings.forEach((lines, i) => {
    assert.equal(lines.at(-1).offset + lines.at(-1).size, parts[i].length);
    checkFlow(lines, parts[i].length);
    for (const { offset, text } of lines.filter((line) => !isData(line))) {
      const theirText = theirs.get(start + offset) ?? 'nothing';
      if (!agrees(text, theirText, start)) assert.fail(`${text} is not ${theirText}`);
    }
    start += parts[i].length;
  });
  const count = (pattern) => listings.flat().filter(({ text }) => pattern.test(text)).length;
  const counts = [count(/^\w/), count(/^\.long/), count(/^\.byte/)];
  assert.ok(counts.every((value) => value > 0));
  t.diagnostic(`instructions, table entries, lines of constants: ${counts.join(', ')}`);
}

test('jump tables and constants are data, and the rest is as objdump has it', (t) =>
  check(t, moduleWithData));

for (const name of thorough ? ['sqljs', 'sqlite'] : ['sqljs']) {
  test(`the machine code of ${name} is listed as objdump lists it`, (t) =>
    check(t, () => corpus(name)));
}
