// Files, lines and inline chains, against llvm-symbolizer.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { compile, corpus, needTool, root, run, scratch } from '../support/harness.mjs';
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

const thorough = Boolean(process.env.WASMSCOPE_THOROUGH);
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

/**
 * wasm-opt leaves inlined calls with ranges that run out of their function, often to 4 GiB, and
 * llvm-symbolizer believes them. This copy has them empty, as found by llvm-dwarfdump.
 */
function withoutImpossibleRanges(file) {
  const bytes = fs.readFileSync(file);
  const info = sectionOf(bytes, '.debug_info').offset;
  const ends = new Map(bodiesOf(file).map(({ start, end }) => [start, end]));
  const dump = run('llvm-dwarfdump', ['--debug-info', file]).stdout;
  const entry =
    /^(0x\w+): +DW_TAG_(subprogram|inlined_subroutine)\n(?:.*origin.*\n)?(?:.*low_pc\t\((\w+)\)\n.*high_pc\t\((\w+)\))?/gm;
  let body = { start: 0, end: 0 };
  for (const [, offset, tag, lowText, highText] of dump.matchAll(entry)) {
    if (!lowText) continue;
    const [low, high] = [Number(lowText), Number(highText)];
    if (tag === 'subprogram') body = { start: low, end: ends.get(low) ?? high };
    if (low >= body.start && high <= body.end && low > 0) continue;
    const fields = Buffer.alloc(8);
    fields.writeUInt32LE(low);
    fields.writeUInt32LE(high - low, 4);
    const at = bytes.indexOf(fields, info + Number(offset));
    bytes.fill(0, at, at + fields.length);
  }
  return save(bytes);
}

test('ruby-debug, which wasm-opt has rewritten', () => {
  const file = thorough ? corpus('ruby-debug') : withFirstUnits(corpus('ruby-debug'), 1_500_000);
  const addresses = seededAddresses(file, thorough ? 100_000 : 10_000);
  const { chains, notices } = resolve(file, addresses);
  assert.deepEqual(notices, []);
  const place = ([frame]) => `${frame.file}:${frame.line}`;
  const original = symbolize(file, addresses);
  assert.equal(
    chains.findIndex((chain, i) => place(chain) !== place(original[i])),
    -1,
  );

  // wasm-opt also leaves calls that overlap. Either may be right, and after some of them
  // llvm-symbolizer finds no function at all.
  const named = symbolize(withoutImpossibleRanges(file), addresses)
    .map((chain, i) => [chain, chains[i]])
    .filter(([[frame]]) => frame.name !== '??');
  const different = named.filter(([a, b]) => JSON.stringify(a) !== JSON.stringify(b));
  assert.ok(named.length > addresses.length / 10);
  assert.ok(different.length <= named.length / 1000, `${different.length} of ${named.length}`);
});
