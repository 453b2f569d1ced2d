// Files, lines and inline chains, against llvm-symbolizer.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { compile, corpus, needTool, root, run, scratch, thorough } from '../support/harness.mjs';
import {
  bodiesOf,
  customSection,
  everyAddress,
  namesOf,
  resolve,
  save,
  sectionOf,
  seededAddresses,
  symbolize,
  withoutSections,
} from '../support/symbols.mjs';

const program = (name) => path.join(root, 'tests/programs', name);

/** Demands equal answers, among them a chain of `depth` frames or more. */
function assertAgreement(file, depth, addresses = everyAddress(file), oracleFile = file) {
  const { chains, notices } = resolve(file, addresses);
  assert.deepEqual(notices, []);
  const expected = symbolize(oracleFile, addresses);
  assert.equal(chains.length, addresses.length);
  addresses.forEach((address, i) => {
    if (JSON.stringify(chains[i]) === JSON.stringify(expected[i])) return;
    assert.deepEqual(chains[i], expected[i], `at address 0x${address.toString(16)}`);
  });
  assert.ok(chains.some((chain) => chain.length >= depth));
  return chains;
}

function freestanding(target, flags) {
  const stem = path.join(scratch(), 'app');
  run('clang', [`--target=${target}`, ...flags, '-c', program('symbols.c'), '-o', `${stem}.o`]);
  const linkFlags = ['-nostdlib', '-Wl,--no-entry,--export=main'];
  run('clang', [`--target=${target}`, ...linkFlags, `${stem}.o`, '-o', `${stem}.wasm`]);
  return `${stem}.wasm`;
}

for (const version of [4, 5]) {
  const flags = ['-O2', `-gdwarf-${version}`];

  test(`C with DWARF ${version}, beside a library with DWARF 4`, () => {
    const chains = assertAgreement(compile('symbols.c', { flags }), 4);
    assert.ok(chains.some(([frame]) => frame.line === 0 && frame.file === program('symbols.c')));
  });

  test(`C++ with DWARF ${version}`, () => {
    assertAgreement(compile('symbols.cpp', { flags: [...flags, '-fno-exceptions'] }), 6);
  });

  test(`wasm64 with DWARF ${version}`, () => {
    assertAgreement(freestanding('wasm64', flags), 4);
  });

  test(`Rust with DWARF ${version}`, (t) => {
    const rustc = needTool(t, 'rust/rustc');
    if (!rustc) return;
    const file = path.join(scratch(), 'app.wasm');
    run(rustc, [
      ...['--target=wasm32-unknown-unknown', '--crate-type=cdylib', '-O', '-g'],
      ...[`-Cdwarf-version=${version}`, program('symbols.rs'), '-o', file],
    ]);
    assertAgreement(file, 6);
    const { names } = namesOf(file);
    assert.ok(names.includes('<alloc::vec::Vec<T> as symbols::Score>::score'), names.join('\n'));
    assert.deepEqual(
      names.filter((name) => /^_[RZ]|\$|::h[0-9a-f]{16}/.test(name)),
      [],
    );
  });
}

test('removed code that an older linker marked with 0 takes no lines from live code', () => {
  const file = freestanding('wasm32', ['-O2', '-gdwarf-4']);
  const bytes = fs.readFileSync(file);
  const setAddress = Buffer.from('000502ffffffff', 'hex');
  const at = bytes.indexOf(setAddress, sectionOf(bytes, '.debug_line').offset);
  assert.ok(at > 0);
  bytes.writeUInt32LE(0, at + 3);
  assertAgreement(save(bytes), 4, everyAddress(file), file);
});

test('a function whose rows start after its locals has its opening line there', () => {
  const file = freestanding('wasm32', ['-O2', '-gdwarf-4']);
  const body = bodiesOf(file)[namesOf(file).names.indexOf('rounds')];
  const bytes = fs.readFileSync(file);
  // Clang 19 leaves the gap by itself. With clang 14, the rows are moved on by two bytes.
  const setAddress = Buffer.from('00050200000000', 'hex');
  setAddress.writeUInt32LE(body.start, 3);
  const at = bytes.indexOf(setAddress, sectionOf(bytes, '.debug_line').offset);
  if (at >= 0) bytes.writeUInt32LE(body.start + 2, at + 3);
  const gapped = save(bytes);
  assert.match(run('llvm-symbolizer', [`--obj=${gapped}`, `${body.start}`]).stdout, /\n\?\?:0:0/);
  assert.deepEqual(resolve(gapped, [body.start]), {
    chains: [[{ name: 'rounds', file: program('symbols.c'), line: 23 }]],
    notices: [],
  });
});

test('SQLite', () => {
  const file = corpus('sqlite');
  assertAgreement(file, 5, thorough ? everyAddress(file) : seededAddresses(file, 5000));
});

/** A copy whose .debug_info ends with the unit that crosses `size` bytes. */
function withFirstUnits(file, size) {
  const bytes = fs.readFileSync(file);
  const { offset, end } = sectionOf(bytes, '.debug_info');
  let cut = offset;
  while (cut < Math.min(offset + size, end)) cut += 4 + bytes.readUInt32LE(cut);
  const info = customSection('.debug_info', bytes.subarray(offset, cut));
  return save([withoutSections(bytes, /^\.debug_info$/), info]);
}

/** Each inlined call's place in .debug_info, function body and ranges, by llvm-dwarfdump. */
function inlinedCalls(file) {
  const ends = new Map(bodiesOf(file).map(({ start, end }) => [start, end]));
  const dump = run('llvm-dwarfdump', ['--debug-info', file]).stdout;
  const entries = /^(0x\w+): +DW_TAG_(subprogram|inlined_subroutine)\n((?:.+\n)*)/gm;
  const calls = [];
  let body;
  for (const [, offset, tag, text] of dump.matchAll(entries)) {
    const pairs = text.matchAll(/low_pc\t\((\w+)\)\n.*high_pc\t\((\w+)\)|\[(0x\w+), (0x\w+)\)/g);
    const ranges = [...pairs].map((pair) => pair.slice(1).filter(Boolean).map(Number));
    if (tag !== 'subprogram') {
      calls.push({ offset: Number(offset), body, ranges });
    } else if (ranges.length) {
      body = { start: ranges[0][0], end: ends.get(ranges[0][0]) ?? 0 };
    }
  }
  return calls;
}

const isInside = ([low, high], { start, end }) => start <= low && high <= end;

/** A copy in which calls that run out of their function, often to 4 GiB, are empty. */
function withoutImpossibleRanges(file, calls) {
  const bytes = fs.readFileSync(file);
  const info = sectionOf(bytes, '.debug_info').offset;
  for (const { offset, body, ranges } of calls) {
    if (ranges.length !== 1 || isInside(ranges[0], body)) continue;
    const fields = Buffer.alloc(8);
    fields.writeUInt32LE(ranges[0][0]);
    fields.writeUInt32LE(ranges[0][1] - ranges[0][0], 4);
    const entry = bytes.subarray(info + offset, info + offset + 24);
    const at = entry.indexOf(fields);
    if (at >= 0) entry.fill(0, at, at + fields.length);
  }
  return save(bytes);
}

/** Whether the function at `address` has a call that ends before it starts, or that does not nest. */
function hasTangledCalls(calls, address) {
  const ranges = calls
    .filter(({ body }) => body.start <= address && address < body.end)
    .flatMap(({ body, ranges }) => ranges.filter((range) => isInside(range, body)));
  return ranges.some(
    ([low, high], i) =>
      high < low ||
      ranges.slice(0, i).some(([a, b]) => low < b && a < high && (low < a || b < high)),
  );
}

// llvm-symbolizer believes the impossible ranges that wasm-opt leaves, and loses its way among
// tangled ones. Lines must agree everywhere, and chains wherever the DWARF makes sense.
test('ruby-debug, which wasm-opt has rewritten', () => {
  const file = thorough ? corpus('ruby-debug') : withFirstUnits(corpus('ruby-debug'), 1_500_000);
  const addresses = seededAddresses(file, thorough ? 100_000 : 10_000);
  const { chains, notices } = resolve(file, addresses);
  assert.deepEqual(notices, []);
  const place = ([frame]) => `${frame.file}:${frame.line}`;
  const original = symbolize(file, addresses);
  // llvm-symbolizer misses an assembly unit whose .debug_aranges wasm-opt left stale, and takes the
  // two start-up functions for removed code, which wasm-opt puts at address 0.
  const startUpEnd = bodiesOf(file)[1].end;
  const compared = (i) =>
    addresses[i] >= startUpEnd && !chains[i][0].file.endsWith('/setjmp_core.S');
  assert.equal(
    addresses.find((_, i) => compared(i) && place(chains[i]) !== place(original[i])),
    undefined,
  );

  const calls = inlinedCalls(file);
  const repaired = symbolize(withoutImpossibleRanges(file, calls), addresses);
  const different = addresses.filter(
    (_, i) => compared(i) && !isDeepStrictEqual(chains[i], repaired[i]),
  );
  assert.equal(
    different.find((address) => !hasTangledCalls(calls, address)),
    undefined,
  );
  assert.ok(different.length < addresses.length / 30, `${different.length} differ`);
  assert.ok(chains.filter((chain) => chain.length > 1).length > addresses.length / 100);
});

test('each mark of removed code is skipped in a range list, and a base address is not', () => {
  const file = freestanding('wasm32', ['-O2', '-gdwarf-4']);
  const bytes = fs.readFileSync(file);
  const { offset, end } = sectionOf(bytes, '.debug_ranges');
  const pairs = Array.from({ length: (end - offset) / 8 }, (_, i) => offset + 8 * i);
  // The unit's list comes last, and starts with the function that the linker dropped.
  const dropped = pairs.findLast((at) => bytes.readUInt32LE(at) === 0xfffffffe);
  assert.ok(bytes.readUInt32LE(dropped + 8) > 1);
  const expected = resolve(file);
  const withFirstEntry = (low, high, base = 0) => {
    const copy = Buffer.from(bytes);
    copy.writeUInt32LE(low, dropped);
    copy.writeUInt32LE(high, dropped + 4);
    for (let at = dropped + 8; copy.readUInt32LE(at); at += 4) {
      copy.writeUInt32LE(copy.readUInt32LE(at) - base, at);
    }
    return resolve(save(copy));
  };
  assert.deepEqual(withFirstEntry(0, 1), expected);
  assert.deepEqual(withFirstEntry(0xfffffffe, 0xffffffff), expected);
  assert.deepEqual(withFirstEntry(0xffffffff, 1, 1), expected);
});
