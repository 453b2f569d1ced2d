// Pulley profiles: real ones against Wasmtime's own viewer, and made-up ones for what goes wrong.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  attempt,
  command,
  driver,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { functionRecord, samplesRecord, splitProfile } from '../support/pulley.mjs';
import { fileOf } from '../support/recording.mjs';

const fixture = (name) => path.join(root, 'tests/fixtures/pulley', name);
const profileOf = (...records) => saved(Buffer.concat(records), 'pulley-1.data');
const unwrapped = (text) => text.replaceAll(/\s+/g, ' ');
const annotate = (...args) => run(command, ['annotate', ...args]).stdout;
const notesOf = (file, ...options) => reportOf(file, ...options).notes.join('\n');
const sharesOf = (file, ...options) =>
  Object.fromEntries(reportOf(file, ...options).functions.map(({ name, self }) => [name, self]));

// Two xadd32, at offsets 0 and 3, and a ret at 6.
const body = '48 410c 48 410c 01';
const first = functionRecord(0x1000, 'first', body);
const second = functionRecord(0x2000, 'second', `00 ${body}`);

function refusal(...args) {
  const { status, stdout, stderr } = attempt(command, args);
  assert.deepEqual([status, stdout], [1, '']);
  return stderr;
}

/** The listings in annotate's output, by function. */
function listingsOf(text) {
  const listings = new Map();
  for (const section of text.split(/^== /m).slice(1)) {
    const lines = [...section.matchAll(/^ *(?:(<?[\d.]+)%)? +\+0x(\w+) {2}(.*)$/gm)];
    listings.set(
      section.split('\n')[0],
      lines.map(([, share, offset, code]) => ({ share, offset: parseInt(offset, 16), code })),
    );
  }
  return listings;
}

function viewerOutput(name) {
  const functions = [];
  for (const line of fs
    .readFileSync(fixture(`${name}.txt`), 'utf8')
    .trimEnd()
    .split('\n')) {
    const [, share, offset, code] = /^\t *(?:([\d.]+)%)? +(\w+): (.*)$/.exec(line) ?? [];
    if (code) {
      functions.at(-1).lines.push({ share: +(share ?? 0), offset: parseInt(offset, 16), code });
    } else {
      functions.push({ share: parseFloat(line), name: line.split('% ')[1], lines: [] });
    }
  }
  return functions;
}

function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance + 1e-4, `${actual} is not ${expected}`);
}

for (const program of ['scalar', 'simd']) {
  test(`shares and instructions of the ${program} program are those of Wasmtime's viewer`, () => {
    const file = fixture(`pulley-${program}.data`);
    const expected = viewerOutput(program);
    const { total, notes } = reportOf(file);
    const shares = sharesOf(file);
    const listings = listingsOf(annotate('--threshold', '0', file));
    assert.equal(notes.length, 1);
    assert.deepEqual([...listings.keys()].sort(), expected.map(({ name }) => name).sort());
    for (const { name, share, lines } of expected) {
      assertNear((100 * shares[name]) / total, share, 0.005);
      assert.equal(listings.get(name).length, lines.length);
      for (const [i, ours] of listings.get(name).entries()) {
        assert.deepEqual([ours.offset, ours.code], [lines[i].offset, lines[i].code]);
        const samples = Math.round((lines[i].share / 100) * shares[name]);
        // One sample is more than the rounding, so this finds any that is misplaced.
        assert.ok(100 / total > 0.1);
        assertNear(Number(ours.share ?? 0), (100 * samples) / total, 0.05);
      }
    }
  });
}

test("every opcode is spelt as by Wasmtime's disassembler", () => {
  const rows = fs.readFileSync(fixture('opcodes.tsv'), 'utf8').trimEnd().split('\n');
  const cases = rows.map((row) => row.split('\t'));
  assert.equal(new Set(cases.map(([, text]) => text.split(' ')[0])).size, 220 + 323);
  let end = 0;
  const input = cases.map(
    ([hex]) => `${(end += hex.length / 2) - hex.length / 2} ${hex.length / 2}\n`,
  );
  const code = saved(Buffer.from(cases.map(([hex]) => hex).join(''), 'hex'), 'code');
  assert.equal(
    run(driver('list_code'), ['pulley', code], { input: input.join('') }).stdout,
    cases.map(([hex, text]) => `0\t${hex.length / 2}\t0\t${text}\n\n`).join(''),
  );
});

// Wasmtime 52 puts push_frame_full before the extended opcode 5.
function renumber(instruction) {
  if (instruction[0] === 0xdc && instruction.readUInt16LE(1) >= 5) {
    instruction.writeUInt16LE(instruction.readUInt16LE(1) + 1, 1);
  }
  return instruction;
}

const listed = (isa, code) =>
  run(driver('list_code'), [isa, saved(code, 'code')], { input: `0 ${code.length}\n` })
    .stdout.trim()
    .split('\n')
    .map((line) => line.split('\t'));

test('every opcode of Wasmtime 52 is spelt as by its disassembler', () => {
  const rows = String(fs.readFileSync(fixture('opcodes-52.tsv')))
    .trimEnd()
    .split('\n');
  const cases = rows.map((row) => row.split('\t'));
  assert.equal(cases.length, 324);
  const code = Buffer.from(cases.map(([hex]) => hex).join(''), 'hex');
  const withoutTarget = (text) => text.replace(/ +\/\/.*/, '');
  assert.deepEqual(
    listed('pulley-52', code).map((line) => withoutTarget(line[3])),
    cases.map(([, text]) => withoutTarget(text)),
  );
});

test("a real profile has the same listing with Wasmtime 52's numbers, also after a merge", () => {
  const original = fixture('pulley-simd.data');
  const { functions, samples } = splitProfile(fs.readFileSync(original));
  for (const record of functions) {
    const code = record.subarray(17 + record.readUInt32LE(9));
    for (const [offset] of listed('pulley', code)) renumber(code.subarray(Number(offset)));
  }
  const file = profileOf(...functions, samplesRecord(samples));
  const merged = path.join(scratch(), 'all.prof');
  run(command, ['merge', file, '-o', merged]);
  const [expected, ...others] = [original, file, merged].map((profile) =>
    listingsOf(annotate('--threshold', '0', profile)),
  );
  assert.deepEqual(others, [expected, expected]);
});

test('code that fits both numberings, and differs between them, is not listed', () => {
  // bswap64 up to Wasmtime 51, and bswap32 since.
  const swap = functionRecord(0x3000, 'swap', 'dc 0600 01 02 01');
  const samples = samplesRecord([0x1000, 0x3000]);
  const text = annotate(profileOf(first, swap, samples));
  assert.deepEqual([listingsOf(text).get('first').length, listingsOf(text).get('swap')], [3, []]);
  assert.match(unwrapped(text), /Wasmtime 52 renumbered.* are not listed: 1\./);
  for (const [code, name] of [
    ['dc 0500 01 02', 'bswap64'],
    ['dc 0500 ff000000 10000000 0000', 'bswap32'],
  ]) {
    const told = annotate(profileOf(swap, functionRecord(0x4000, 'witness', code), samples));
    assert.equal(listingsOf(told).get('swap')[0].code, `${name} x1, x2`);
  }
});

test('a profile claims no callers, rate, lines or ending, and states its assumption', () => {
  const file = profileOf(first, samplesRecord([0x1000, 0x1003, 0x9000]));
  const { functions, run: known } = reportOf(file);
  assert.deepEqual(known, { clock: 'wall' });
  assert.deepEqual(functions[0], {
    module: null,
    index: null,
    name: 'first',
    kind: 'pulley',
    self: 2,
  });
  for (const view of ['report', 'annotate']) {
    const text = unwrapped(run(command, [view, file]).stdout);
    assert.match(text, /assumed to be that of Wasmtime 40 to 52/);
    assert.doesNotMatch(text, /incl\.|callees|stacks|Hz|--rate|finished|source|machine|wasm code/);
  }
});

test('--threshold and --instructions choose what is shown', () => {
  const file = profileOf(first, second, samplesRecord([0x1000, 0x1000, 0x1003, 0x2000]));
  assert.deepEqual([...listingsOf(annotate(file)).keys()], ['first', 'second']);
  assert.deepEqual([...listingsOf(annotate('--threshold', '30', file)).keys()], ['first']);
  const brief = annotate('--instructions', 'false', file);
  assert.match(brief, /== first\n +75\.0% self, 3 samples\n\n== second/);
  assert.doesNotMatch(brief, /xadd32/);
});

test('--threshold 0 lists instructions without samples', () => {
  const file = profileOf(functionRecord(16, 'long', '00'.repeat(100)), samplesRecord([16]));
  const lines = listingsOf(annotate('--threshold', '0', file)).get('long');
  assert.equal(lines.length, 100);
  assert.deepEqual(lines.map(({ share }) => Number(share ?? 0)).filter(Boolean), [100]);
});

test('instructions with equal samples all have the colour of the hottest', () => {
  const colours = (...samples) => {
    const file = profileOf(first, samplesRecord(samples));
    const env = { ...process.env, NO_COLOR: '', TERM: 'xterm' };
    const { stdout } = run('script', ['-qec', '"$TOOL" annotate "$FILE"', '/dev/null'], {
      env: { ...env, TOOL: command, FILE: file },
    });
    const lines = stdout.split('\n').filter((line) => line.includes('xadd32'));
    return lines.map((line) => /\[[\d;]+m/.exec(line)[0]);
  };
  const [hottest, cooler] = colours(...Array(9).fill(0x1000), 0x1003);
  assert.notEqual(hottest, cooler);
  assert.deepEqual(colours(0x1000, 0x1003), [hottest, hottest]);
});

test('samples below, between and past the functions are unknown', () => {
  const file = profileOf(first, second, samplesRecord([0, 0xfff, 0x1006, 0x1007, 2n ** 64n - 1n]));
  assert.deepEqual(sharesOf(file), { '[unknown]': 4, first: 1 });
  assert.match(notesOf(file), /in no function count as \[unknown\]: 4\./);
});

test('a reused address belongs to the new function, once no late sample can be of the old', () => {
  const [batch, replacement] = [samplesRecord([0x1003]), functionRecord(0x1002, 'new', '000000')];
  const file = profileOf(first, batch, replacement, batch, batch, batch, samplesRecord([0x1000]));
  assert.deepEqual(sharesOf(file), { first: 1, new: 2, '[unknown]': 2 });
  assert.match(notesOf(file), /either of two functions with one address count as \[unknown\]: 1\./);
});

test("a component's repeated announcements are one function, with its best name", () => {
  const symbol = functionRecord(0x1000, 'wasm[1]::function[3]::first', body);
  const file = profileOf(symbol, first, symbol, first, samplesRecord([0x1000]));
  assert.deepEqual(sharesOf(file), { first: 1 });
});

test('functions that share a name stay apart, unless their code is the same', () => {
  const others = [functionRecord(0x2000, 'first', '01'), functionRecord(0x3000, 'first', body)];
  const file = profileOf(first, ...others, samplesRecord([0x1000, 0x2000, 0x3000]));
  assert.deepEqual(sharesOf(file), { first: 2, 'first #2': 1 });
});

for (const [what, code, sample, cause] of [
  ['a sample inside an instruction', body, 4, '0x4: a sample inside an instruction'],
  ['a sample inside the last instruction', '48 410c', 2, '0x2: a sample inside an instruction'],
  ['an unknown opcode', '00 dd', 0, '0x1: an unknown opcode'],
  ['an unknown extended opcode', 'dc 4401', 0, '0x0: an unknown opcode'],
  ['a register past 31', '40 20 00000000', 0, '0x0: a register that does not exist'],
  ['an instruction past the end', '00 48 41', 0, '0x2: unexpected end'],
  ['a jump table past the end', '40 01 ffffffff 00', 0, '0x6: unexpected end'],
]) {
  test(`${what} costs only that function's listing`, () => {
    const odd = functionRecord(0x3000, 'odd', code);
    const file = profileOf(first, odd, samplesRecord([0x1000, 0x3000 + sample]));
    assert.deepEqual(sharesOf(file), { first: 1, odd: 1 });
    const text = annotate(file);
    assert.deepEqual([listingsOf(text).get('first').length, listingsOf(text).get('odd')], [3, []]);
    assert.ok(unwrapped(text).includes(`does not fit 1 of 2 functions (odd, offset ${cause})`));
  });
}

test('nothing is listed when most functions do not decode', () => {
  const odd = [1, 2].map((address) => functionRecord(address, `odd${address}`, 'ff'));
  const text = annotate(profileOf(first, ...odd, samplesRecord([0x1000])));
  assert.deepEqual(listingsOf(text).get('first'), []);
  assert.match(unwrapped(text), /another version probably wrote the file/);
});

test('a file cut off anywhere gives its whole samples', () => {
  const start = Buffer.concat([first, samplesRecord([0x1000])]);
  const rest = Buffer.concat([second, samplesRecord([0x2000, 0x2000])]);
  for (let size = 1; size < rest.length; size++) {
    const { total, notes } = reportOf(profileOf(start, rest.subarray(0, size)));
    assert.equal(total, size >= rest.length - 8 ? 2 : 1);
    assert.equal(/ends early.* cut off/.test(notes.join()), size !== second.length);
  }
});

test('a record that makes no sense keeps what came before', () => {
  for (const [record, cause] of [
    [Buffer.of(9, 9), /offset 0x2a, since its kind is unknown/],
    [functionRecord(2n ** 64n - 1n, 'last', body), /offset 0x2a, since a function ends beyond/],
    [Buffer.of(2, 255, 255, 255, 255), /offset 0x2a, since it is cut off/],
    [Buffer.concat([Buffer.of(1), Buffer.alloc(20, 255)]), /offset 0x2a, since it is cut off/],
  ]) {
    const file = profileOf(first, samplesRecord([0x1000]), record);
    assert.deepEqual(sharesOf(file), { first: 1 });
    assert.match(notesOf(file), cause);
  }
});

test('an empty file, no functions and no samples each have their message', () => {
  for (const [records, message] of [
    [[], /pulley-1\.data: the file is empty: Wasmtime/],
    [[samplesRecord([1])], /has no functions: no module was loaded/],
    [[first], /has no samples: the run was too short/],
    [[first, samplesRecord([]), samplesRecord([])], /has no samples: the run was too short/],
    [[first, Buffer.of(2, 1)], /no samples before the record at offset 0x1d, and it is cut off/],
    [
      [Buffer.from('text')],
      /no functions before the record at offset 0x0, and its kind is unknown\n$/,
    ],
  ]) {
    assert.match(refusal('report', profileOf(...records)), message);
  }
});

test('a file that ends before any sample, as after exit or a trap, comes with the remedy', () => {
  for (const file of [profileOf(), profileOf(first, second.subarray(0, 20))]) {
    assert.match(refusal('report', file), /calls exit or traps; a lower PULLEY_SAMPLING_FLUSH_AMT/);
  }
});

test('any name and a pipe work with --from, also for batches longer than one read', () => {
  const input = Buffer.concat([first, samplesRecord(Array(100_001).fill(0x1003)), second]);
  const args = ['report', '--format', 'json', '--from', 'pulley', '-'];
  assert.equal(JSON.parse(run(command, args, { input }).stdout).total, 100_001);
  refusal('report', saved(input, 'other.data'));
});

test('names stay text', () => {
  const name = Buffer.from('a\x1b[2J\n%s\xff', 'latin1');
  const file = profileOf(first, functionRecord(1, name, 'ff'), samplesRecord([1]));
  assert.deepEqual(sharesOf(file), { 'a\x1b[2J\n%s\ufffd': 1 });
  assert.ok(!annotate(file).includes('\x1b'));
});

test('merge adds runs of one build at any addresses, and refuses another build', () => {
  const one = profileOf(first, samplesRecord([0x1000, 0x1003]));
  const moved = profileOf(functionRecord(0x5000, 'first', body), samplesRecord([0x5003, 0x5003]));
  const merged = path.join(scratch(), 'pulley-all.data');
  run(command, ['merge', one, moved, '-o', merged]);
  const shares = listingsOf(annotate(merged))
    .get('first')
    .map(({ share }) => share);
  assert.deepEqual(shares, ['25.0', '75.0', undefined]);
  assert.equal(reportOf(merged).functions[0].inclusive, undefined);
  const other = profileOf(second, samplesRecord([0x2000]));
  assert.match(refusal('merge', one, other, '-o', merged), /another build of Pulley bytecode/);
});

test('--module names the functions of a stripped module, if their numbers fit', (t) => {
  const assembler = needTool(t, 'wabt/wat2wasm');
  if (!assembler) return;
  const unnamed = [1, 2].map((i) => functionRecord(i, `wasm[0]::function[${i}]`, '01'));
  const file = profileOf(...unnamed, samplesRecord([1, 2, 2]));
  const moduleOf = (imports) => {
    const text = saved(`(module ${imports} (func $parse) (func $print))`);
    run(assembler, ['--debug-names', text, '-o', `${text}.wasm`]);
    return `${text}.wasm`;
  };
  assert.deepEqual(sharesOf(file, '--module', moduleOf('(import "a" "b" (func))')), {
    parse: 1,
    print: 2,
  });
  assert.match(refusal('report', '--module', moduleOf(''), file), /is another build/);
});

test('a Pulley profile is not added to a run with stacks', () => {
  const other = saved(
    fileOf([
      { tag: 'wsrc', payload: 'wasmscope\r\n\0' },
      { tag: 'srun', payload: [100, 0] },
    ]),
    'other.prof',
  );
  const files = [profileOf(first, samplesRecord([0x1000])), other];
  for (const order of [files, files.toReversed()]) {
    assert.match(
      refusal('merge', ...order, '-o', `${other}.sum`),
      /'wall' was measured in another way/,
    );
  }
});
