// Block and branch counts against two outside truths: a counter in every block, and Wasmtime's fuel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { guideFrom } from '../support/blocks/guides.mjs';
import { randomProgram } from '../support/blocks/programs.mjs';
import { decode, withoutBulkMemory } from '../support/blocks/reference.mjs';
import { countersOf } from '../support/collect.mjs';
import { countsAt, instrument, solve } from '../support/blocks/solve.mjs';
import {
  command,
  corpus,
  corpusFolder,
  driver,
  needTool,
  root,
  run,
  thorough,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';

const seedCount = thorough ? 420 : 21;
const seeds = Array.from({ length: seedCount }, (_, i) => i + 1);
const programOf = (seed, flavor) => translate('assemble', saved(randomProgram(seed, flavor)));

/** SQLite, with the corpus's workload on fewer rows beside it. */
function smallSqlite() {
  const module = saved(fs.readFileSync(corpus('sqlite')), 'sqlite.wasm');
  const work = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'), 'utf8');
  fs.writeFileSync(`${module}.input`, work.replaceAll(/\b(2|28|14)0000\b/g, '$100'));
  return module;
}

/** Yields our counts and the reference's, for each function at each snapshot. */
function* runBoth(node, kind, modules, guides = []) {
  for (const [i, module] of modules.entries()) instrument(module, guides[i]);
  run(node, [path.join(root, 'tests/support/blocks/run.mjs'), kind, ...modules]);
  for (const [i, module] of modules.entries()) {
    for (let snapshot = 0; fs.existsSync(`${module}.${snapshot}.json`); snapshot++) {
      const expected = JSON.parse(fs.readFileSync(`${module}.${snapshot}.json`, 'utf8'));
      for (const [index, ours] of solve(module, `${module}.${snapshot}.data`).entries()) {
        yield {
          ours,
          truth: expected[index],
          where: `module ${i}, snapshot ${snapshot}, body ${index}`,
        };
      }
    }
  }
}

/** The file of the last snapshot. */
function lastData(module) {
  let count = 0;
  while (fs.existsSync(`${module}.${count}.data`)) count++;
  return `${module}.${count - 1}.data`;
}

/** Runs without a guide, and then with one made of that run. Every third is wrong. */
function* runTwice(node, kind, modules) {
  const increments = () => {
    const right = modules.filter((_, i) => i % 3 < 2);
    const counters = right.flatMap(
      (module) => countersOf(fs.readFileSync(lastData(module))).blocks,
    );
    return counters.reduce((sum, count) => sum + count, 0);
  };
  yield* runBoth(node, kind, modules);
  const usual = increments();
  const guides = modules.map((it, i) =>
    guideFrom(it, lastData(it), i % 3 < 2 ? 'longer' : 'wrong'),
  );
  for (const pair of runBoth(node, kind, modules, guides)) {
    yield { ...pair, isGuided: true, where: `${pair.where}, guided` };
  }
  assert.ok(increments() < 0.8 * usual, `${increments()} increments against ${usual}`);
}

/** Gives how far each instruction and branch is above the truth. */
function errorsOf({ ours, truth, where }) {
  assert.equal(ours.calls, truth.calls, where);
  const starts = ours.blocks.map(([offset]) => offset);
  assert.deepEqual([...starts, truth.end], [truth.start, ...ours.blocks.map(([, end]) => end)]);
  const places = ({ branches }) => branches.map(([offset, arm]) => [offset, arm]);
  assert.deepEqual(places(ours), places(truth), where);
  const offsets = truth.instructions.map(([offset]) => offset);
  return [
    ...countsAt(ours.blocks, offsets).map((count, i) => count - truth.instructions[i][1]),
    ...ours.branches.map(([, , count], i) => count - truth.branches[i][2]),
  ];
}

function assertExact(pairs, leastTaken) {
  let taken = 0;
  for (const pair of pairs) {
    assert.deepEqual(errorsOf(pair).filter(Boolean), [], pair.where);
    assert.equal(pair.ours.hasTrapped, false, pair.where);
    taken += pair.truth.branches.filter(([, , count]) => count > 0).length;
  }
  assert.ok(taken >= leastTaken, `only ${taken} arms were taken`);
}

for (const flavor of ['try_table', 'legacy']) {
  test(`random programs with ${flavor} exceptions, exits, unreachable and tail calls are exact`, (t) => {
    const node = needTool(t, 'node/node');
    if (!node) return;
    const modules = seeds.map((seed) => programOf(seed, flavor));
    assertExact(runTwice(node, 'random', modules), 100 * seedCount);
  });
}

test('SQLite is exact', (t) => {
  const node = needTool(t, 'node/node');
  if (node) assertExact(runTwice(node, 'wasi', [smallSqlite()]), 10000);
});

test('a trap that the host hides is noticed, and can only make counts too low', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const modules = seeds.map((seed) => programOf(seed, 'traps'));
  let [tooLow, exact] = [0, 0];
  for (const pair of runTwice(node, 'random', modules)) {
    const { faultCount } = pair.truth;
    assert.equal(pair.ours.hasTrapped, faultCount > 0, pair.where);
    for (const error of errorsOf(pair)) {
      assert.ok(error <= 0 && error >= -faultCount, `${pair.where}: ${error} of ${faultCount}`);
      if (faultCount && !pair.isGuided) error ? tooLow++ : exact++;
    }
  }
  assert.ok(tooLow > 10 * seedCount && exact > 20 * tooLow, `${tooLow} too low, ${exact} exact`);
});

// Wasmtime charges 1 for entering a function and for each operator but these, and 1 for each byte
// of a bulk operation. Here those are all memory.fill, after a constant size.
const free = new Set([0x00, 0x01, 0x02, 0x03, 0x05, 0x0b, 0x0f, 0x1a]);
const memoryFill = 0xfc0b;

function assertFuel(module, input) {
  const data = `${module}.data`;
  const options = ['-q', '--rate', '0', '--argv0', 'guest', '--instrument-file', data];
  run(command, ['run', ...options, instrument(module)], { input, cwd: path.dirname(module) });
  const solved = solve(module, data);
  let fuel = 0;
  for (const [index, { instructions }] of decode(fs.readFileSync(module)).entries()) {
    const offsets = instructions.map(({ offset }) => offset);
    fuel += solved[index].calls;
    for (const [i, count] of countsAt(solved[index].blocks, offsets).entries()) {
      if (!free.has(instructions[i].opcode)) fuel += count;
      if (instructions[i].opcode === memoryFill) fuel += count * instructions[i - 1].first;
    }
  }
  assert.equal(fuel, Number(run(driver('engine_stock'), ['fuel', module], { input }).stderr));
}

test("the counts give Wasmtime's fuel for random programs", () => {
  for (const seed of seeds.slice(0, seedCount / 3)) assertFuel(programOf(seed, 'fuel'));
});

test("the counts give Wasmtime's fuel for SQLite", () => {
  const module = smallSqlite();
  // A newer wasi-libc has bulk operations, whose sizes no count can tell.
  fs.writeFileSync(module, withoutBulkMemory(fs.readFileSync(module)));
  assertFuel(module, fs.readFileSync(`${module}.input`));
});

test('more entries than calls are inexact, where nothing is ever resumed', () => {
  const text = `(module (memory (export "memory") 1)
    (func $leaf (param i32) (if (i32.and (local.get 0) (i32.const 1)) (then (return))))
    (func (export "_start") (local $i i32)
      (loop
        (call $leaf (local.get $i))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br_if 0 (i32.lt_u (local.get $i) (i32.const 7777))))))`;
  const module = translate('assemble', saved(text));
  const [cwd, counting] = [path.dirname(module), `${module}.counting`];
  run(command, ['instrument', '-q', '--dump-at-exit', '/data', module, '-o', counting]);
  run(process.execPath, [path.join(root, 'tests/corpus/run-wasi.mjs'), counting], { cwd });
  const data = fs.readFileSync(path.join(cwd, 'data'));
  assert.equal(solve(module, saved(data, 'data'))[0].hasTrapped, false);
  const calls = Buffer.from(BigUint64Array.of(7777n).buffer);
  data.writeBigUInt64LE(7776n, data.indexOf(calls));
  const [leaf] = solve(module, saved(data, 'data'));
  assert.deepEqual([leaf.calls, leaf.hasTrapped], [7776, true]);
});
