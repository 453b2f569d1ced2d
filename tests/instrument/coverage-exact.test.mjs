// What --count coverage says ran, against a counter in every block.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { pathToFileURL } from 'node:url';
import { moduleOfBodies, translate } from '../support/binary.mjs';
import { randomProgram } from '../support/blocks/programs.mjs';
import { countsAt, solve } from '../support/blocks/solve.mjs';
import { collect } from '../support/collect.mjs';
import { buildGo } from '../support/go.mjs';
import {
  attempt,
  command,
  corpus,
  corpusFolder,
  needTool,
  root,
  run,
  thorough,
} from '../support/harness.mjs';
import { uleb } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';

const seedCount = thorough ? 420 : 20;
const programsOf = (flavor) =>
  Array.from({ length: seedCount }, (_, i) =>
    translate('assemble', saved(randomProgram(i + 1, flavor))),
  );

function instrument(module, storage = 'auto') {
  const flags = ['-q', '--count', 'coverage', '--storage', storage];
  run(command, ['instrument', ...flags, module, '-o', `${module}.counting`]);
  return `${module}.counting`;
}

/** For each function at each snapshot: [ours, truth] for its entry, instructions and branches. */
function* runBoth(node, kind, modules) {
  modules.forEach((module, i) => instrument(module, i % 2 ? 'globals' : 'memory'));
  run(node, [path.join(root, 'tests/support/blocks/run.mjs'), kind, ...modules]);
  for (const [i, module] of modules.entries()) {
    for (let snapshot = 0; fs.existsSync(`${module}.${snapshot}.json`); snapshot++) {
      const expected = JSON.parse(fs.readFileSync(`${module}.${snapshot}.json`, 'utf8'));
      for (const [index, ours] of solve(module, `${module}.${snapshot}.data`).entries()) {
        const { calls, instructions, branches, faultCount } = expected[index];
        const where = `module ${i}, snapshot ${snapshot}, body ${index}`;
        assert.equal(ours.branches.length, branches.length, where);
        const offsets = instructions.map(([offset]) => offset);
        const pairs = [
          [ours.calls, calls],
          ...countsAt(ours.blocks, offsets).map((ran, at) => [ran, instructions[at][1]]),
          ...ours.branches.map(([, , ran], at) => [ran, branches[at][2]]),
        ];
        yield { pairs, faultCount, hasTrapped: ours.hasTrapped, where };
      }
    }
  }
}

function assertExact(functions, least) {
  let [ran, never] = [0, 0];
  for (const { pairs, hasTrapped, where } of functions) {
    const wrong = pairs.filter(([ours, truth]) => ours !== Math.sign(truth));
    assert.deepEqual({ wrong, hasTrapped }, { wrong: [], hasTrapped: false }, where);
    for (const [ours] of pairs) ours ? ran++ : never++;
  }
  assert.ok(ran >= least && never >= least, `${ran} ran, and ${never} never`);
}

for (const flavor of ['try_table', 'legacy']) {
  test(`random programs with ${flavor} exceptions, exits, unreachable and tail calls are exact`, (t) => {
    const node = needTool(t, 'node/node');
    if (node) assertExact(runBoth(node, 'random', programsOf(flavor)), 500 * seedCount);
  });
}

test('a trap that the host hides is noticed, and marks nothing as run that did not', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  let [missed, found] = [0, 0];
  for (const { pairs, faultCount, hasTrapped, where } of runBoth(
    node,
    'random',
    programsOf('traps'),
  )) {
    assert.equal(hasTrapped, faultCount > 0, where);
    for (const [ours, truth] of pairs) {
      assert.ok(faultCount ? ours <= Math.sign(truth) : ours === Math.sign(truth), where);
      if (faultCount && truth) ours ? found++ : missed++;
    }
  }
  assert.ok(missed > seedCount && found > 5 * missed, `${missed} missed, ${found} found`);
});

test('SQLite is exact', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const module = saved(fs.readFileSync(corpus('sqlite')), 'sqlite.wasm');
  const work = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'), 'utf8');
  fs.writeFileSync(`${module}.input`, work.replaceAll(/\b(2|28|14)0000\b/g, '$100'));
  assertExact(runBoth(node, 'wasi', [module]), 50_000);
});

test('Go is exact, with its jumps and resumed goroutines', (t) => {
  const [node, go] = [needTool(t, 'node/node'), buildGo(t)];
  if (!node || !go) return;
  const module = saved(fs.readFileSync(go.module), 'go.wasm');
  assertExact(runBoth(node, 'go', [module]), 50_000);
});

/** Whether each block ran, after `use` has had the export of a function that takes an i32. */
function blocksAfter(body, use) {
  const text = `(module (memory 1) (func (export "f") (param i32) (result i32) ${body}))`;
  const module = translate('assemble', saved(text));
  const counting = new WebAssembly.Module(fs.readFileSync(instrument(module)));
  const { exports } = new WebAssembly.Instance(counting);
  use(exports.f);
  const [solved] = solve(module, saved(collect(exports.__query_instruments), 'data'));
  const ran = (items) => items.map((item) => item[2]);
  return { blocks: ran(solved.blocks), arms: ran(solved.branches), trapped: solved.hasTrapped };
}

test('code after a join is taken to have run only if it cannot trap', () => {
  const after = (code) => `local.get 0 if nop end ${code}`;
  for (const code of [
    'i32.const 1 i32.const 0 i32.div_u',
    'i64.const 1 i64.const 0 i64.rem_s i32.wrap_i64',
    'f32.const nan i32.trunc_f32_s',
    'f64.const nan i64.trunc_f64_u i32.wrap_i64',
    'i32.const -1 i32.load',
    'local.get 0 call 0',
  ]) {
    const solved = blocksAfter(after(code), (f) => assert.throws(() => f(1)));
    assert.deepEqual(solved, { blocks: [1, 1, 0], arms: [1, 0], trapped: true }, code);
  }
  const solved = blocksAfter(after('i32.const 1 i32.const 0 i32.add'), (f) => f(0));
  assert.deepEqual(solved, { blocks: [1, 0, 1], arms: [0, 1], trapped: false });
});

test('a branch with values stays taken, however often it is not taken afterwards', () => {
  const body = 'i32.const 5 local.get 0 br_if 0 drop i32.const 6';
  const armsAfter = (...conditions) =>
    blocksAfter(body, (f) => conditions.forEach((c) => assert.equal(f(c), c ? 5 : 6))).arms;
  assert.deepEqual(armsAfter(0, 0), [0, 1]);
  assert.deepEqual(armsAfter(1, 1), [1, 0]);
  assert.deepEqual(armsAfter(1, ...Array(300).fill(0)), [1, 1]);
  assert.deepEqual(armsAfter(0, ...Array(256).fill(1)), [1, 1]);
});

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

// A program can be killed at any instruction, and must not seem to have taken the branch.
test('a br_if with values is not counted before it is known to be taken', () => {
  const takingBack = hex('42 7f 7c'); // i64.const -1, i64.add
  const body = `(result i32) i32.const 5 i32.const 0 br_if 0 drop i32.const 6`;
  for (const kind of ['coverage', 'blocks']) {
    const takesBack = (localCount) => {
      const text = `(module (func ${body.replace(')', `) (local ${'i32 '.repeat(localCount)})`)}))`;
      const module = translate('assemble', saved(text));
      run(command, ['instrument', '-q', '--count', kind, module, '-o', `${module}.counting`]);
      const copy = fs.readFileSync(`${module}.counting`);
      assert.ok(WebAssembly.validate(copy));
      return copy.includes(takingBack);
    };
    // The last has no local to spare.
    assert.deepEqual([1, 49_999, 50_000].map(takesBack), [false, false, true], kind);
  }
});

test('a program that is stopped while a branch is undecided has not taken it', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const script = `import fs from 'node:fs';
    import { collect } from '${pathToFileURL(path.join(root, 'tests/support/collect.mjs'))}';
    const { exports } = (await WebAssembly.instantiate(fs.readFileSync(0))).instance;
    try { exports.f(); } catch { fs.writeFileSync(process.argv[1], collect(exports.__query_instruments)); }`;
  const [takingBack, stop] = [hex('42 7f 7c'), hex('00 01 01')];
  const locals = `(local ${'i32 '.repeat(50_000)})`;
  // Neither of the two branches is taken. They share a label, so one of them needs a probe.
  const bodies = [
    (branch = 'ref.func 0 br_on_null 0 drop') => `block ${branch} ${branch} return end`,
    (branch = 'ref.null func br_on_non_null 0') =>
      `block (result (ref func)) ${branch} ${branch} return end drop`,
    (branch = 'i32.const 5 i32.const 0 br_if 0 drop') =>
      `${locals} block (result i32) ${branch} ${branch} return end drop`,
  ];
  for (const kind of ['coverage', 'blocks']) {
    for (const [i, body] of bodies.entries()) {
      const text = `(module (func (export "f") ${body()} i32.const 1 drop))`;
      const module = translate('assemble', saved(text));
      run(command, ['instrument', '-q', '--count', kind, module, '-o', `${module}.counting`]);
      const copy = fs.readFileSync(`${module}.counting`);
      stop.copy(copy, copy.indexOf(takingBack));
      run(node, ['--input-type=module', '-e', script, `${module}.data`], { input: copy });
      const [solved] = solve(module, `${module}.data`);
      const taken = solved.branches.filter(([, arm]) => arm === 0).map(([, , count]) => count);
      const after = solved.blocks.at(-1)[2];
      assert.deepEqual([taken, after, solved.hasTrapped], [[0, 0], 0, true], `${kind} ${i}`);
    }
  }
});

test('100,000 nested loops and ifs stay valid', () => {
  const body = `00 ${'0340 4100 0440'.repeat(50_000)} ${'4100 0d01 0b 0b'.repeat(50_000)} 0b`;
  assert.ok(WebAssembly.validate(fs.readFileSync(instrument(saved(moduleOfBodies([hex(body)]))))));
});

test('a function with all the locals that engines allow is refused only if it needs another', () => {
  const locals = `01 ${Buffer.from(uleb(50_000)).toString('hex')} 7f`;
  const moduleOf = (code) => saved(moduleOfBodies([hex(`${locals} ${code} 0b`)]));
  assert.ok(WebAssembly.validate(fs.readFileSync(instrument(moduleOf('4100 0440 01 0b')))));
  const crossed = moduleOf('0240 0240 4100 0440 4100 0e010102 0b 4100 0e010001 0b 01 0b');
  const { status, stderr } = attempt(command, [
    ...['instrument', '--count', 'coverage', crossed, '-o', `${crossed}.out`],
  ]);
  assert.equal(status, 1);
  assert.match(stderr, /function 0.*one more local than engines allow/);
});

test('flags that share a global, past a million of them, stay apart', () => {
  const filler = hex(`00 ${'4100 0d00'.repeat(1000)} 0b`);
  const last = hex('00 4100 0d00 4100 0d00 4101 0d00 4100 0d00 0b');
  const bytes = moduleOfBodies([...Array(1000).fill(filler), last]);
  // A start section, before that of the code.
  const at = bytes.indexOf(Buffer.alloc(1001)) + 1001;
  const module = saved(
    Buffer.concat([bytes.subarray(0, at), hex('08 02 e807'), bytes.subarray(at)]),
  );
  const flags = ['--count', 'coverage', '--storage', 'globals', '-o', `${module}.counting`];
  assert.match(run(command, ['instrument', module, ...flags]).stderr, /some hold two/);
  const counting = new WebAssembly.Module(fs.readFileSync(`${module}.counting`));
  const { exports } = new WebAssembly.Instance(counting);
  // The file's last words: the function's five flags, and then the end chunk.
  const wordCount = Math.ceil(Number(exports.__query_instruments(0) >> 8n) / 8);
  const words = [8, 7, 6, 5, 4].map((back) => exports.__query_instruments(wordCount - back));
  assert.deepEqual(words, [0n, 0n, 1n, 0n, 0n]);
});
