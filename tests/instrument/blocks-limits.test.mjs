// Block placement at the edges: huge, malformed and invalid bodies, and what must never change.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { moduleOfBodies, translate } from '../support/binary.mjs';
import { instrument, solve } from '../support/blocks/solve.mjs';
import { collect, countersOf } from '../support/collect.mjs';
import { attempt, command, corpus, driver, run } from '../support/harness.mjs';
import { uleb } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const moduleOf = (body) => saved(moduleOfBodies([hex(body)]));
const number = (value) => Buffer.from(uleb(value)).toString('hex');
const isValid = (file) => WebAssembly.validate(fs.readFileSync(file));

function refusal(body) {
  const module = moduleOf(body);
  const result = attempt(command, ['instrument', module, '-o', `${module}.out`]);
  assert.equal(result.status, 1);
  return result.stderr;
}

function instantiate(module, imports) {
  const counting = new WebAssembly.Module(fs.readFileSync(instrument(module)));
  return new WebAssembly.Instance(counting, imports).exports;
}

// Two tables with the same two targets: only a counter on an arm tells their arms apart.
const crossedTables = '0240 0240 4100 0440 4100 0e010102 0b 4100 0e010001 0b 01 0b';

test('100,000 nested loops and ifs stay valid', () => {
  const body = `00 ${'0340 4100 0440'.repeat(50_000)} ${'4100 0d01 0b 0b'.repeat(50_000)} 0b`;
  assert.ok(isValid(instrument(moduleOf(body))));
});

test('two tables of 65,520 targets, which all need counters, stay valid', () => {
  const labels = Array.from({ length: 65_520 }, (_, i) => number(65_520 - i)).join('');
  const table = `4100 0e ${number(65_519)} ${labels}`;
  const body = `00 ${'0240'.repeat(65_520)} 4100 0440 ${table} 05 ${table} 0b ${'0b'.repeat(65_521)}`;
  assert.ok(isValid(instrument(moduleOf(body))));
});

test('a function with all the locals that engines allow is refused only if it needs another', () => {
  const locals = (count) => `01 ${number(count)} 7f`;
  assert.ok(isValid(instrument(moduleOf(`${locals(49_999)} ${crossedTables} 0b`))));
  assert.ok(isValid(instrument(moduleOf(`${locals(50_000)} 0240 0240 4100 0e010001 0b 0b 0b`))));
  assert.match(refusal(`${locals(50_000)} ${crossedTables} 0b`), /function 0, .*one more local/);
});

test('a malformed body is refused with its function and offset', () => {
  const causes = {
    '00 05 0b': '0x17: else without if',
    '00 0240 19 0b 0b': '0x19: catch without try',
    '00 0240 1800 0b': '0x19: delegate without try',
    '00 0c01 0b': '0x17: unknown label',
    '00 0e010005 0b': '0x17: unknown label',
    '00 1f40010201 0b 0b': '0x17: unknown label',
    '00 0240 0b': '0x1a: unexpected end',
    '00 0b 01': "0x18: code after the function's end",
    '00 27 0101010101010101 0b': '0x17: unknown opcode',
    '00 1001 0b': '0x17: .*function',
    '00 110000 0b': '0x17: .*table',
    '00 0205 0b 0b': '0x17: .*type',
    [`00 2000 1a ${crossedTables} 0b`]: '0x17: no local has this index',
  };
  for (const [body, cause] of Object.entries(causes)) {
    assert.match(refusal(body), new RegExp(`function 0, offset ${cause}`));
  }
});

test('only a call that may not return costs a counter', () => {
  const countersFor = (code, fields = '') => {
    const text = `(module (import "host" "f" (func $host)) (table 2 funcref) ${fields}
      (elem (i32.const 0) $quiet $other) (func $quiet) (func $other (param i32) call $host)
      (func ${code} nop))`;
    const exports = instantiate(translate('assemble', saved(text)), { host: { f() {} } });
    return countersOf(collect(exports.__query_instruments)).blocks.length;
  };
  const none = countersFor('');
  assert.equal(countersFor('call $quiet i32.const 0 call_indirect'), none);
  assert.equal(countersFor('call $failing', '(func $failing unreachable)'), none + 2);
  assert.equal(countersFor('call $failing unreachable', '(func $failing unreachable)'), none + 1);
  assert.equal(countersFor('i32.const 0 call $other'), none + 1);
  assert.equal(countersFor('i32.const 0 call_indirect', '(export "t" (table 0))'), none + 1);
});

test('the usual path through a Go function passes one counter, and its jumps are exact', () => {
  const jumpIf = (condition, value, label) =>
    `(if ${condition} (then (local.set 0 (i32.const ${value})) (br ${label})))`;
  const never = (label) => jumpIf('(i32.eqz (local.get 1))', 3, label);
  const text = `(module (global (mut i32) (i32.const 1))
    (func (export "f") (param i32) (local i32) (local.set 1 (global.get 0))
      block loop $top block block block block (br_table 0 1 2 3 (local.get 0))
      end ${never('$top')} end ${never('$top')} end ${never('$top')} return
      end nop end end)
    (func (export "fail") (global.set 0 (i32.const 0))))`;
  const module = translate('assemble', saved(text));
  const exports = instantiate(module);
  for (let i = 0; i < 100; i++) exports.f(0);
  const increments = countersOf(collect(exports.__query_instruments)).blocks;
  assert.deepEqual(increments.filter(Boolean), [100]);
  exports.fail();
  exports.f(1);
  const [{ branches }] = solve(module, saved(collect(exports.__query_instruments)));
  assert.deepEqual(
    branches.map(([, , count]) => count),
    [100, 1, 0, 1, 0, 100, 1, 100, 0, 100],
  );
});

const failing = saved(`(module
  (func $panic (unreachable))
  (func $check (export "check") (param $bad i32) (result i32)
    (if (result i32) (local.get $bad) (then (call $panic) (i32.const 0)) (else (i32.const 1)))
    (i32.mul (i32.const 3)))
  (func $divide (export "divide") (param $by i32) (result i32)
    (if (result i32) (i32.eqz (local.get $by))
      (then (i32.div_u (i32.const 1) (local.get $by))) (else (i32.const 1)))
    (i32.mul (i32.const 3)))
  (func $deep (export "deep") (call $deep))
  (table 1 funcref)
  (func $null (export "null") (call_indirect (i32.const 0))))`);

/** The counts of each function's blocks, after the host has caught 100 traps. */
function afterTraps(name, argument) {
  const module = translate('assemble', failing);
  const exports = instantiate(module);
  for (let i = 0; i < 100; i++) assert.throws(() => exports[name](argument));
  const solved = solve(module, saved(collect(exports.__query_instruments)));
  const counts = solved.map(({ blocks }) => blocks.map(([, , count]) => count));
  return { counts, hasTrapped: solved[0].hasTrapped };
}

test('`unreachable` leaves its callers exact', () => {
  const { counts, hasTrapped } = afterTraps('check', 1);
  assert.deepEqual([counts[0], counts[1], hasTrapped], [[100], [100, 100, 0, 0, 0], false]);
});

test('any other trap shows in the counters, and marks nothing after it as run', () => {
  const { counts, hasTrapped } = afterTraps('divide', 0);
  assert.deepEqual([counts[2].slice(1), hasTrapped], [[0, 0, 0], true]);
  assert.ok(afterTraps('deep').hasTrapped);
  assert.ok(afterTraps('null').hasTrapped);
});

test('a loop that a trap ends was entered', () => {
  const text = `(module (memory 1) (func (export "f") (local i32) nop
    (loop (i32.load (local.tee 0 (i32.add (local.get 0) (i32.const 4096)))) (br 0))))`;
  const module = translate('assemble', saved(text));
  const exports = instantiate(module);
  assert.throws(exports.f, WebAssembly.RuntimeError);
  const [{ blocks }] = solve(module, saved(collect(exports.__query_instruments)));
  assert.deepEqual(
    blocks.map(([, , count]) => count),
    [1, 15],
  );
});

test('counters that no run gives are flagged, and give no count below zero', () => {
  const solved = solve(corpus('sqljs'), '2');
  assert.ok(solved[0].hasTrapped);
  const counts = solved.flatMap(({ blocks, branches }) => [...blocks, ...branches]);
  assert.ok(counts.every(([, , count]) => count < 2 ** 32));
});

// A counters file holds no placement. If this fails, old data has lost its meaning: a new placement
// needs a new version.
const digests = {
  1: {
    sqljs: 'b8cf30baa2e44635',
    cfr: '2a45ebaa03d0a5d8',
    'esbuild-js': '0b952936c8662f42',
    pyodide: 'c83920a5b8847ec4',
  },
  2: {
    sqljs: '01f2aa967e8d3ac8',
    cfr: 'fdecbb8ec1f22f0c',
    'esbuild-js': '66206aa05a246f2e',
    pyodide: '12220ce65d554efc',
  },
};
for (const [version, expected] of Object.entries(digests)) {
  test(`placement version ${version} gives each counter the meaning that it had`, () => {
    for (const [name, digest] of Object.entries(expected)) {
      const { stdout } = run(driver('solve_blocks'), [corpus(name), version]);
      assert.equal(createHash('sha256').update(stdout).digest('hex').slice(0, 16), digest, name);
    }
  });
}

test('both placements give the same blocks, so that their counts add up', () => {
  const [before, now] = ['1', '2'].map((version) =>
    solve(corpus('pyodide'), version).map(({ blocks }) => blocks.map(([offset]) => offset).join()),
  );
  assert.deepEqual(now, before);
});
