// The opcode table, the decoder and the wasm listing, against wabt and Wasmtime's assembler.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import * as binary from '../support/binary.mjs';
import {
  corpus,
  driver,
  needSuite,
  needTool,
  root,
  run,
  skipOutsideCi,
  thorough,
} from '../support/harness.mjs';
import { uleb } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';

const seed = Number(process.env.WASMSCOPE_SEED ?? 7);
const emptyBody = Buffer.of(0, 0x0b);

const table = ['opcodes.def', 'opcodes_vector.def']
  .flatMap((file) => fs.readFileSync(path.join(root, 'src/wasm', file), 'utf8').split('\n'))
  .filter((line) => line.startsWith('X('))
  .map((line) => line.replaceAll('"', '').split(', '))
  .map(([, space, code, text, immediate]) => ({ space, code: Number(code), text, immediate }));

/** Calls `check` with modules that each keep a part of the bodies, and adds up what it returns. */
function checkSamples(name, check) {
  const sections = binary.sectionsOf(fs.readFileSync(corpus(name)));
  const bodies = binary.bodiesOf(sections);
  const size = bodies.reduce((sum, body) => sum + body.length, 0);
  const parts = size < 1e6 ? 1 : Math.ceil(size / (thorough ? 1e6 : 6e4));
  let total = 0;
  for (const part of thorough ? Array(parts).keys() : [seed % parts]) {
    const kept = bodies.map((body, i) => (i % parts === part ? body : emptyBody));
    const file = saved(binary.withBodies(sections, kept));
    const isStub = (i) => kept[i] === emptyBody;
    total += check(file, isStub);
    fs.rmSync(file);
  }
  assert.ok(total > 1000);
  return total;
}

const instructionsOf = (lines) => lines.filter(({ text }) => !text.startsWith('(local'));

function naturalAlignment(mnemonic) {
  if (/\dx\d+_[su]$/.test(mnemonic)) return 8;
  if (mnemonic.endsWith('notify')) return 4;
  return (/(?:load|store|rmw|wait)(\d+)/.exec(mnemonic) ?? /(\d+)/.exec(mnemonic))[1] / 8;
}

function parseFloatText(text) {
  const hex = /^(-?)0x(\w)\.?(\w*)p(.*)/.exec(text);
  if (!hex) return /nan|inf/.test(text) ? text : Number(text);
  const [, sign, whole, fraction, exponent] = hex;
  const digits = parseInt(whole + fraction, 16) / 16 ** fraction.length;
  return (sign ? -digits : digits) * 2 ** Number(exponent);
}

/** wasm-objdump's own notation, in the standard's. */
function standardText(text) {
  const [mnemonic, ...words] = text.split(' ');
  if (/\.(load|store)|\.atomic\./.test(mnemonic)) {
    const [log2, offset, ...lane] = words;
    const align = 2 ** log2 === naturalAlignment(mnemonic) ? [] : [`align=${2 ** log2}`];
    return [mnemonic, ...(offset === '0' ? [] : [`offset=${offset}`]), ...align, ...lane].join(' ');
  }
  switch (mnemonic) {
    case 'i32.const':
      return `i32.const ${words[0] | 0}`;
    case 'i64.const':
      return `i64.const ${BigInt.asIntN(64, BigInt(words[0]))}`;
    case 'v128.const':
      return `v128.const i32x4 ${words.join(' ')}`;
    case 'i8x16.shuffle': {
      const lanes = words.flatMap((word) => [0, 8, 16, 24].map((shift) => (word >>> shift) & 255));
      return `i8x16.shuffle ${lanes.join(' ')}`;
    }
    case 'block':
    case 'loop':
    case 'if':
    case 'try':
    case 'select':
      return text.replace(/ (\w+)$/, ' (result $1)').replace(/type\[(\d+)\]/, '(type $1)');
    case 'memory.init':
      return text.replace(/ 0$/, '');
    case 'call_indirect':
      return text.replace(' 0 (', ' (');
    default:
      return /^(memory|atomic)\./.test(mnemonic) ? text.replace(/( 0)+$/, '') : text;
  }
}

function agrees(ours, theirs) {
  if (ours === theirs) return true;
  if (!/^f\d\d\.const/.test(ours)) return ours === standardText(theirs);
  const [[mnemonic, value], [theirMnemonic, theirValue]] = [ours.split(' '), theirs.split(' ')];
  const parsed = parseFloatText(value);
  const rounded = mnemonic === 'f32.const' && parsed !== value ? Math.fround(parsed) : parsed;
  return mnemonic === theirMnemonic && Object.is(rounded, parseFloatText(theirValue));
}

function compareLocals(functions, dump) {
  const ours = functions.flat().flatMap(({ text }) => {
    const group = /^\(local (.*)\)(?: ;; (\d+))?/.exec(text);
    const types = group?.[1].split(' ');
    return group ? [`${group[2] ?? types.length} ${types[0]}`] : [];
  });
  const groups = [...dump.matchAll(/\| local\[(\d+)(?:\.\.(\d+))?\] type=(\w+)/g)];
  const theirs = groups.map(([, first, last = first, type]) => `${last - first + 1} ${type}`);
  assert.deepEqual(ours, theirs);
}

function compareWithWabt(objdump, file, isStub) {
  const dump = run('sh', ['-c', '"$0" -d "$1" | tr -s " "', objdump, file]).stdout;
  const theirs = dump.matchAll(/^ (\w+):[^|\n]*\| (?!local\[)(\S.*)/gm);
  const functions = binary.listCode('wasm', file);
  compareLocals(functions, dump);
  let count = 0;
  functions.forEach((lines, i) => {
    for (const { offset, text } of instructionsOf(lines)) {
      const [, theirOffset, theirText] = theirs.next().value;
      if (
        offset !== parseInt(theirOffset, 16) ||
        !agrees(text, theirText.replace(/ <.*>| $/g, ''))
      ) {
        assert.fail(`${offset.toString(16)} ${text} is not ${theirOffset} ${theirText}`);
      }
      if (!isStub(i)) count++;
    }
  });
  assert.ok(theirs.next().done);
  return count;
}

/**
 * Assembles the listing with a nop after each instruction. That must give the module's own bytes,
 * with a nop wherever the listing says that an instruction ends.
 */
function roundTrip(file, isStub = () => false) {
  const bytes = fs.readFileSync(file);
  const functions = binary.listCode('wasm', file).filter((_, i) => !isStub(i));
  const spelled = (text) =>
    text.replace(/^(.*) ;; (\d+) times/, (_, group, count) => group.repeat(count));
  const source = functions.map((lines) => {
    const locals = lines.filter(({ text }) => text.startsWith('(local'));
    const code = lines.slice(locals.length, -1).map(({ text }) => `${text} nop`);
    return `(func ${locals.map(({ text }) => spelled(text)).join(' ')}\n${code.join('\n')})`;
  });
  const assembled = binary.translate('assemble', saved(`(module ${source.join('\n')})`));
  const bodies = binary.bodiesOf(binary.sectionsOf(fs.readFileSync(assembled)));
  assert.equal(bodies.length, functions.length);
  let count = 0;
  functions.forEach((lines, i) => {
    // Locals are left out, because an assembler groups them in its own way.
    const instructions = instructionsOf(lines);
    let at = bodies[i].length + 1 - instructions.reduce((sum, { size }) => sum + size + 1, 0);
    for (const { offset, size, text } of instructions) {
      if (at < 0 || bodies[i].compare(bytes, offset, offset + size, at, at + size) !== 0) {
        assert.fail(`function ${i}, offset ${offset}: ${text} assembles to other bytes`);
      }
      at += size + 1;
    }
    count += instructions.length;
  });
  return count;
}

function hasAssembler(t) {
  if (fs.existsSync(driver('engine_translate'))) return true;
  skipOutsideCi(t, 'this build has no engine');
  return false;
}

const heapTypes = '69 6a 6b 6c 6d 6e 6f 70 71 72 73 74'.split(' ');
const indexedHeapTypes = ['00', '3f', 'c000', 'ffffffff0f'];
const valueTypes = [
  ...['7b', '7c', '7d', '7e', '7f', ...heapTypes],
  ...indexedHeapTypes.map((heap) => `63${heap}`),
  ...[...heapTypes, ...indexedHeapTypes].map((heap) => `64${heap}`),
];
const indices = ['00', '05', '8001', 'ffffffff0f'];
const pairs = ['0000', '0003', '0400', '81018202'];
const memargs = ['0000', '0100', '0208', '038001', '0400', '420700', `00${'ff'.repeat(9)}01`];

let state = seed;
const randomByte = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 24;
const randomHex = (size) => Buffer.from(Array.from({ length: size }, randomByte)).toString('hex');
const floats = (size, edges) => [
  ...edges.split(' ').map((bits) =>
    Buffer.from(bits.padEnd(size * 2, '0'), 'hex')
      .reverse()
      .toString('hex'),
  ),
  ...Array.from({ length: 2000 }, () => randomHex(size)),
];

// Encodings to try for each kind of immediate.
const samples = {
  NONE: [''],
  ORDERING: ['00'],
  INDEX: indices,
  LABEL: indices,
  FUNCTION: indices,
  MEMORY: indices,
  INDICES: pairs,
  INDIRECT: pairs,
  SEGMENT: pairs,
  COPY: pairs,
  BLOCK: ['40', '00', 'c000', ...valueTypes],
  TRY_TABLE: ['4000', '7f01000102', '0504000102018101030204038501'],
  LABELS: ['0000', '030180010203'],
  TYPES: ['00', '027f7e', ...valueTypes.map((type) => `01${type}`)],
  HEAP_TYPE: [...heapTypes, ...indexedHeapTypes],
  REF: [...heapTypes, ...indexedHeapTypes],
  REF_NULL: [...heapTypes, ...indexedHeapTypes],
  CAST: ['00016e6c', '01026e05', '0203c0006b', '0380010102'],
  MEMARG: memargs,
  MEMARG_LANE: memargs.map((memarg) => `${memarg}01`),
  LANE: ['00', '0f', '80'],
  I32: ['00', '3f', '40', '7f', 'c000', 'bf7f', '808040', 'ffffffff07', '8080808078'],
  I64: ['00', '7f', 'bf7f', '8080808010', `${'ff'.repeat(9)}00`, `${'80'.repeat(9)}7f`],
  F32: floats(4, '00 80 7f80 ff80 7fc0 ffc0 7f800001 ffa0 00000001 7f7fffff 3dcccccd'),
  F64: floats(
    8,
    '00 80 7ff0 fff0 7ff8 fff8 fff4 7ff0000000000001 0000000000000001 7fefffffffffffff',
  ),
  V128: [randomHex(16)],
  SHUFFLE: ['000102031f1e1d1c08090a0b10111213'],
};

// What an instruction needs before and after it, to be well nested.
const surroundings = {
  ...Object.fromEntries(['block', 'loop', 'if', 'try', 'try_table'].map((x) => [x, ['', '0b']])),
  else: ['0440', '0b'],
  catch: ['0640', '0b'],
  catch_all: ['0640', '0b'],
  delegate: ['0640', ''],
  end: ['0240', ''],
};

test('every opcode, with each form of its immediate, assembles back to its bytes', (t) => {
  if (!hasAssembler(t)) return;
  const prefixes = { GC: 0xfb, MISC: 0xfc, VECTOR: 0xfd, ATOMIC: 0xfe };
  const bodies = table.map(({ space, code, text, immediate }) => {
    const opcode = space === 'CORE' ? [code] : [prefixes[space], ...uleb(code)];
    const [before, after] = surroundings[text] ?? ['', ''];
    const use = (sample) => before + Buffer.from(opcode).toString('hex') + sample + after;
    return Buffer.from(`00${samples[immediate].map(use).join('')}0b`, 'hex');
  });
  const count = roundTrip(saved(binary.moduleOfBodies(bodies)));
  assert.ok(count > 2 * table.length);
  t.diagnostic(`${table.length} opcodes, ${count} instructions`);
});

test('the table has every instruction that the specification tests use', (t) => {
  const folder = needSuite(t, 'spec');
  if (!folder) return;
  const used = new Set();
  for (const file of fs.readdirSync(folder, { recursive: true })) {
    if (!file.endsWith('.wast') || file === 'annotations.wast') continue;
    const script = fs.readFileSync(path.join(folder, file), 'latin1');
    const code = script.replace(/"(?:[^"\\\n]|\\.)*"|;;.*|\(;[^]*?;\)/g, '');
    for (const [word] of code.matchAll(/(?<=[( ])[a-z]\w*\.[a-z][\w.]*/g)) used.add(word);
  }
  assert.ok(used.size > 500);
  for (const { text } of table) used.delete(text);
  // These are patterns for results, not instructions.
  assert.deepEqual([...used].sort(), ['ref.array', 'ref.extern', 'ref.host', 'ref.struct']);
});

const readByWabt =
  'sqljs sqlite pyodide esbuild-js swc esbuild yosys ffmpeg duckdb-coi duckdb-eh ruby-debug';
for (const name of readByWabt.split(' ')) {
  test(`${name} is listed as wasm-objdump lists it`, (t) => {
    const objdump = needTool(t, 'wabt/wasm-objdump');
    if (!objdump) return;
    const count = checkSamples(name, (file, isStub) => compareWithWabt(objdump, file, isStub));
    t.diagnostic(`${count} instructions`);
  });
}

test('the listing of cfr, which uses GC, assembles back to its bytes', (t) => {
  if (hasAssembler(t)) t.diagnostic(`${checkSamples('cfr', roundTrip)} instructions`);
});
