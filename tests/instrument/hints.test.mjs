// Branch hints and other code metadata in instrumented modules, as wabt reads them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { command, driver, needTool, run } from '../support/harness.mjs';
import { instrumented, moduleOfFunctions, section } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';
import { seeded } from '../support/symbols.mjs';

const flags = ['--enable-all'];

// Each branch follows a constant of its own, by which it is found again. wasm2wat shows only one
// kind of metadata for each module.
function program(seed, hintedKind) {
  const pick = seeded(seed);
  const expected = [];
  let next = 100_001; // Odd, unlike the constants that stand for call sites.
  const marked = (kind, value, instruction) => {
    const hinted = pick(4) > 0 && kind === hintedKind;
    next += 2;
    if (hinted) expected.push(`${next} ${kind} ${value}`);
    const hint = hinted ? `(@metadata.code.${kind} "\\0${value}")` : '';
    return `i32.const ${next} ${hint} ${instruction}`;
  };
  const branch = (instruction) => marked('branch_hint', pick(2), instruction);
  const statement = (depth) =>
    [
      () => branch(`br_if ${pick(depth + 1)}`),
      () => `${marked('instr_freq', pick(8), 'call $use')}`,
      () => `${marked('trace_inst', pick(8), 'i32.load')} drop`,
      () => `block (result i32) i32.const 1 ${branch('br_if 0')} end drop`,
      () => `block local.get 0 br_table 0 ${pick(depth + 2)} end`,
      () => `${branch('if')} ${statements(depth + 1)} end`,
      () => `${branch('if')} ${statements(depth + 1)} else ${statements(depth + 1)} end`,
      () => `loop ${statements(depth + 1)} ${branch('br_if 0')} end`,
    ][pick(depth < 3 ? 8 : 5)]();
  const statements = (depth) => Array.from({ length: 3 }, () => statement(depth)).join('\n');
  const functions = Array.from({ length: 12 }, () => `(func (param i32) ${statements(0)})`);
  const text = `(module (import "host" "tick" (func)) (memory (export "memory") 1)
    (func $use (param i32)) (func (export "_start")) ${functions.join('\n')})`;
  return { text, expected };
}

const instructionsOf = {
  branch_hint: /^(if|br_if)$/,
  instr_freq: /^call$/,
  trace_inst: /^i32\.load$/,
};

function hintsOf(wasm2wat, file) {
  const text = run(wasm2wat, [...flags, file]).stdout;
  const found = [];
  let mark;
  const pattern = /i32\.const (1\d{4}[13579])\b|\(@metadata\.code\.(\w+) "\\0(\d)"\)\s+([\w.]+)/g;
  for (const [, constant, kind, value, instruction] of text.matchAll(pattern)) {
    mark = constant ?? mark;
    if (!kind) continue;
    assert.match(instruction, instructionsOf[kind]);
    found.push(`${mark} ${kind} ${value}`);
  }
  return found;
}

test('each hint stays with its instruction, in every kind of copy', (t) => {
  const [wat2wasm, wasm2wat] = ['wat2wasm', 'wasm2wat'].map((name) => needTool(t, `wabt/${name}`));
  if (!wat2wasm || !wasm2wat) return;
  for (const [seed, kind] of Object.keys(instructionsOf).entries()) {
    const { text, expected } = program(seed, kind);
    assert.ok(expected.length > 20);
    const [original, copy] = [saved('', 'app.wasm'), saved('', 'copy.wasm')];
    run(wat2wasm, [...flags, saved(text), '-o', original]);
    assert.deepEqual(hintsOf(wasm2wat, original), expected);
    for (const args of [
      ...['order', 'calls', 'coverage', 'blocks', 'stacks'].flatMap((count) => [
        ['instrument', '--count', count],
        ['instrument', '--count', count, '--dump-at-exit', '/out/c'],
      ]),
      ['instrument', '--storage', 'memory'],
      ['wasm-split', '--instrument'],
      ['wasm-split', '--instrument', '--in-secondary-memory'],
    ]) {
      assert.doesNotMatch(run(command, [...args, original, '-o', copy]).stderr, /lacks/);
      assert.deepEqual(hintsOf(wasm2wat, copy), expected, args.join(' '));
    }
    run(driver('rewrite_for_host'), [original, copy, 'globals']);
    assert.deepEqual(hintsOf(wasm2wat, copy), expected, 'imported globals');
  }
});

test("a module without hints gets one for the rare `if` of each function's entry", (t) => {
  const [wat2wasm, wasm2wat] = ['wat2wasm', 'wasm2wat'].map((name) => needTool(t, `wabt/${name}`));
  if (!wat2wasm || !wasm2wat) return;
  const [original, copy] = [saved('', 'app.wasm'), saved('', 'copy.wasm')];
  run(wat2wasm, [...flags, saved(program(1, 'none').text), '-o', original]);
  for (const count of ['order', 'calls', 'blocks', 'stacks']) {
    for (const more of [[], ['--dump-at-exit', '/out/c']]) {
      run(command, ['instrument', '--count', count, ...more, original, '-o', copy]);
      const text = run(wasm2wat, [...flags, copy]).stdout;
      const hinted = [
        ...text.matchAll(/(\S+)\s+\(@metadata\.code\.branch_hint "(.*?)"\)\s+(\w+)/g),
      ];
      const expected = `${count === 'stacks' ? 'i64.ne' : 'i64.eqz'},\\00,if`;
      assert.deepEqual(
        hinted.map((match) => match.slice(1).join()),
        Array(14).fill(expected),
      );
    }
  }
});

test('a global keeps its name and its uses when the counters are imported before it', (t) => {
  const [wat2wasm, wasm2wat] = ['wat2wasm', 'wasm2wat'].map((name) => needTool(t, `wabt/${name}`));
  if (!wat2wasm || !wasm2wat) return;
  const file = saved('', 'app.wasm');
  const text = `(module (import "host" "base" (global $base i32)) (memory 1)
    (global $own (export "own") (mut i32) (global.get $base))
    (func (if (global.get $own) (then (global.set $own (global.get $base))))))`;
  run(wat2wasm, ['--debug-names', saved(text), '-o', file]);
  run(driver('rewrite_for_host'), [file, file, 'globals']);
  const listing = run(wasm2wat, [file]).stdout.replace(/\s+/g, ' ');
  assert.match(listing, /\(import "__wasmscope" "0" \(global \(;1;\)/);
  assert.match(listing, /global.get \$own if .*global.get \$base global.set \$own/);
  assert.match(listing, /\(global \$own \(mut i32\) \(global.get \$base\)\)/);
  assert.match(listing, /\(export "own" \(global \$own\)\)/);
});

test('call targets and whole functions are renumbered', (t) => {
  const [wat2wasm, wasm2wat] = ['wat2wasm', 'wasm2wat'].map((name) => needTool(t, `wabt/${name}`));
  if (!wat2wasm || !wasm2wat) return;
  const original = saved('', 'app.wasm');
  const text = `(module (import "host" "tick" (func)) (table 1 funcref)
    (func (export "_start") i32.const 0 (@metadata.code.call_targets "\\00\\02\\01\\03") call_indirect))`;
  run(wat2wasm, [...flags, saved(text), '-o', original]);
  const priority = 'metadata.code.compilation_priority';
  const bytes = Buffer.concat([fs.readFileSync(original), section(0, priority, 1, 1, 1, 0, 1, 9)]);
  const copy = instrumented(bytes, 'calls', '--dump-at-exit', '/out/c');
  const module = new WebAssembly.Module(copy.bytes);
  const moved = WebAssembly.Module.imports(module).length;
  const targets = `"\\00\\02\\${moved.toString(16).padStart(2, '0')}\\03") call_indirect`;
  const listing = run(wasm2wat, [...flags, '--ignore-custom-section-errors', copy.file]).stdout;
  assert.ok(listing.replace(/\s+/g, ' ').includes(targets));
  const [payload] = WebAssembly.Module.customSections(module, priority);
  assert.deepEqual([...new Uint8Array(payload)], [1, moved, 1, 0, 1, 9]);
});

test('metadata that is unknown, or points outside the code, is dropped with a notice', () => {
  for (const [kind, ...payload] of [
    ['unheard_of', 1, 0, 1, 1, 1, 0],
    ['branch_hint', 1, 1, 1, 1, 1, 0],
    ['branch_hint', 1, 0, 1, 99, 1, 0],
    ['branch_hint', 1, 0, 2, 2, 1, 0, 1, 1, 0],
  ]) {
    const metadata = section(0, `metadata.code.${kind}`, ...payload);
    const original = Buffer.concat([moduleOfFunctions(1, Buffer.of(1, 1)), metadata]);
    const { bytes, notices } = instrumented(original, 'calls');
    assert.ok(!bytes.includes(`metadata.code.${kind}`));
    assert.match(notices[0], /lacks unknown or damaged code metadata/);
  }
});
