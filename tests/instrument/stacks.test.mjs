// `--count stacks`: endings, limits, stored data and views.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { assertFails, dataOf, instrumented } from '../support/counted.mjs';
import { attempt, command, needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import * as rewriting from '../support/instrument.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { byPath, counted, stacksOf, totalsOf } from '../support/stacks/report.mjs';

// It has no memory, so its counting copy loads on any Node.
const small = saved(`(module
  (import "host" "event" (func $event))
  (func $leaf nop)
  (func $middle (call $leaf) (call $leaf))
  (func $down (param i32) (if (local.get 0) (then (call $up (local.get 0)))))
  (func $up (param i32) (call $down (i32.sub (local.get 0) (i32.const 1))))
  (func $one (export "one") (call $middle) (call $leaf))
  (func $two (export "two") (call $event) (call $down (i32.const 3))))`);
const smallCounting = instrumented(small, 'stacks');
const smallData = (use, event = () => {}) => dataOf(smallCounting, use, { host: { event } });
const stacksIn = (data) => stacksOf(saved(data, 'data'), '--module', small);
const oneAndTwo = smallData(({ one, two }) => [one(), two()]);

for (const name of fs.readdirSync(path.join(root, 'tests/cases'))) {
  test(`${name} has the totals of its blocks`, () => {
    const [stacks, blocks] = ['stacks', 'blocks'].map((kind) =>
      reportOf(counted(kind, [path.join(root, 'tests/cases', name)]).profile),
    );
    assert.deepEqual(totalsOf(stacks), totalsOf(blocks));
    assert.equal(stacks.exact, true);
  });
}

test('each stack has its calls and instructions, and only repeated calls are folded', () => {
  const { stacks, unit, counted: kind } = stacksIn(oneAndTwo);
  assert.deepEqual([unit, kind], ['instructions', 'stacks']);
  assert.deepEqual(stacks, {
    one: { calls: 1, self: 2, recursive: false },
    'one;middle': { calls: 1, self: 2, recursive: false },
    'one;middle;leaf': { calls: 2, self: 2, recursive: false },
    'one;leaf': { calls: 1, self: 1, recursive: false },
    two: { calls: 1, self: 3, recursive: false },
    'two;down': { calls: 1, self: 4, recursive: false },
    'two;down;up': { calls: 1, self: 4, recursive: false },
    'two;down;up;down': { calls: 3, self: 10, recursive: true },
    'two;down;up;down;up': { calls: 2, self: 8, recursive: false },
  });
});

test('a tail call takes the place of its caller, in constant stack', () => {
  const module = saved(`(module
    (func $even (param i32) (br_if 0 (i32.eqz (local.get 0)))
      (return_call $odd (i32.sub (local.get 0) (i32.const 1))))
    (func $odd (param i32) (return_call $even (i32.sub (local.get 0) (i32.const 1))))
    (func $main (export "_start") (call $even (i32.const 20000000))))`);
  assert.deepEqual(byPath(stacksOf(counted('stacks', [module]).profile), 'calls'), {
    main: 1,
    'main;even': 10000001,
    'main;odd': 10000000,
  });
});

test('a call that follows an exception from an import gets a marker in a host that says nothing', () => {
  const data = smallData(
    ({ one, two }) => [one(), assert.throws(two), one()],
    () => assert.fail(),
  );
  const report = stacksIn(data);
  const calls = byPath(report, 'calls');
  assert.deepEqual([calls.one, calls['[unknown caller];one'], calls['two;one']], [1, 1, undefined]);
  assert.match(report.notes.join(), /Calls under \[unknown caller\] came from outside/);
});

/** The calls by stack of a script under `node`, which finds the module's bytes in `bytes`. */
function callsUnderNode(t, text, script) {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const module = translate('assemble', saved(text));
  const head = `import fs from 'node:fs'; const bytes = fs.readFileSync('${module}');`;
  const env = { ...process.env, PATH: `${path.dirname(node)}:${process.env.PATH}` };
  const profile = `${module}.prof`;
  const args = ['-q', '--count', 'stacks', '-o', profile, saved(head + script, 'host.mjs')];
  run(command, ['node', ...args], { env });
  return byPath(stacksOf(profile), 'calls');
}

test('under `node`, calls made while another is suspended are not under it', (t) => {
  const calls = callsUnderNode(
    t,
    `(module (import "host" "wait" (func $wait)) (func $leaf nop)
      (func $inner (call $wait) (call $leaf))
      (func $slow (export "slow") (call $inner))
      (func $back (export "back") nop)
      (func $quick (export "quick") (call $leaf)))`,
    `const wait = new WebAssembly.Suspending(async () => { exports.back(); await null; });
    const { exports } = (await WebAssembly.instantiate(bytes, { host: { wait } })).instance;
    const slow = WebAssembly.promising(exports.slow);
    const both = [slow(), exports.quick(), slow(), exports.quick()];
    await Promise.all(both);
    exports.quick();`,
  );
  if (!calls) return;
  assert.deepEqual(calls, {
    ...{ slow: 2, 'slow;inner': 2, 'slow;inner;back': 2, 'slow;inner;leaf': 2 },
    ...{ quick: 3, 'quick;leaf': 3 },
  });
});

test('under `node`, calls after a trap in an exported table are at the top', (t) => {
  const calls = callsUnderNode(
    t,
    `(module (table (export "table") 3 funcref) (elem (i32.const 1) $fault $leaf)
      (func $fault (drop (i32.div_u (i32.const 1) (i32.const 0))))
      (func $leaf (export "leaf") nop)
      (func $pick (export "pick") (param i32) (call_indirect (local.get 0))))`,
    `const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes));
    for (const slot of [2, 1, 2, 0, 2]) try { exports.pick(slot); } catch { exports.leaf(); }`,
  );
  if (!calls) return;
  assert.deepEqual(calls, { pick: 5, 'pick;leaf': 3, 'pick;fault': 1, leaf: 2 });
});

test('a trap keeps the stacks, and is flagged', () => {
  const body = '(call $spin (i32.const 1000)) (call $forever)';
  const { status, profile } = counted('stacks', [wasiCommand(body)]);
  const { stacks, exact } = stacksOf(profile);
  assert.deepEqual([status, exact], [134, false]);
  assert.deepEqual(stacks['main;spin'], { calls: 1, self: 5000, recursive: false });
  assert.ok(stacks['main;forever'].recursive && stacks['main;forever'].calls > 1000);
});

test('a timeout keeps the instructions of a loop that never ends', () => {
  const module = wasiCommand('(call $say) (loop (br 0))');
  const { status, profile } = counted('stacks', ['-W', 'timeout=300ms', module]);
  const { stacks, exact } = stacksOf(profile);
  assert.deepEqual([status, exact, stacks['main;say'].calls], [134, false, 1]);
  assert.ok(stacks.main.self > 1000);
});

test('Ctrl-C keeps the stacks, also in the instrument file', async () => {
  const cwd = scratch();
  const module = wasiCommand('(call $spin (i32.const 1)) (call $say) (loop (br 0))');
  const options = ['--count', 'stacks', '--instrument-file', 'data'];
  const child = spawn(command, ['run', ...options, module], { cwd });
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'close'), [null, 'SIGINT']);
  for (const file of ['wasmscope.prof', 'data']) {
    const report = stacksOf(path.join(cwd, file), '--module', module);
    assert.deepEqual(byPath(report, 'calls'), { main: 1, 'main;spin': 1, 'main;say': 1 });
  }
  assert.ok(fs.statSync(path.join(cwd, 'data')).size < 1000);
});

test('stacks past the limit go under a marker, and lose no call and no instruction', () => {
  const depth = 20;
  const levels = Array.from({ length: depth }, (_, level) => {
    const body = level + 1 < depth ? `(call $a${level + 1}) (call $b${level + 1})` : 'nop';
    return `(func $a${level} ${body}) (func $b${level} ${body})`;
  });
  const module = saved(`(module ${levels.join(' ')} (func (export "_start") call $a0 call $b0))`);
  const report = reportOf(counted('stacks', [module]).profile);
  assert.deepEqual(totalsOf(report), totalsOf(reportOf(counted('blocks', [module]).profile)));
  const marker = report.functions.find(({ kind }) => kind === 'marker');
  assert.equal(marker.name, '[too many stacks]');
  // The last level runs one instruction in a call, and the others two.
  const lostCalls = 2 ** (depth + 1) - 1 - 1500000;
  assert.ok(Math.abs(marker.inclusive - 1.5 * lostCalls) < 3 * depth, `${marker.inclusive}`);
  assert.match(report.notes.join(), /reached the limit of 1500000 stacks/);
});

test('call sites give way before the stacks of functions do', () => {
  const depth = 22;
  const levels = Array.from({ length: depth }, (_, level) => {
    return `(func $f${level} ${level + 1 < depth ? `call $f${level + 1} `.repeat(2) : 'nop'})`;
  });
  const module = saved(`(module ${levels.join(' ')} (func (export "_start") call $f0))`);
  const { tree, notes } = stacksOf(counted('stacks', [module]).profile);
  assert.deepEqual(
    tree.slice(1).map(({ depth, name, calls }) => [depth, name, calls]),
    levels.map((_, level) => [level + 1, `f${level}`, 2 ** level]),
  );
  assert.match(notes.join(), /over 500000 stacks that differ in the places of their calls/);
});

test('instances add up stack by stack, whatever their order, and a merge stands alone', () => {
  const other = smallData(({ one, two }) => [two(), one(), one()]);
  const expected = stacksIn(smallData(({ one, two }) => [one(), one(), one(), two(), two()]));
  assert.deepEqual(stacksIn(Buffer.concat([oneAndTwo, other])).stacks, expected.stacks);
  const merged = path.join(scratch(), 'all.prof');
  run(command, ['merge', '--module', small, saved(oneAndTwo, 'a'), '-o', merged]);
  run(command, ['merge', '--module', small, merged, saved(other, 'b'), '-o', merged]);
  assert.deepEqual(stacksOf(merged).stacks, expected.stacks);

  const blocks = dataOf(instrumented(small, 'blocks'), () => {}, { host: { event() {} } });
  const treeOf = (...options) => reportOf(merged, '--tree', ...options).tree;
  const tree = treeOf();
  run(command, ['merge', '--module', small, merged, saved(blocks, 'c'), '-o', merged]);
  assert.deepEqual(treeOf('--metric', 'instructions:stacks'), tree);
});

test('the export gives only what is used, and 0 past that', () => {
  smallData(({ one, __query_instruments: query }) => {
    const before = query(0) >> 8n;
    one();
    assert.deepEqual([before, query(0) >> 8n], [96n + 7n * 8n + 25n, before + 5n * 32n]);
    const words = Math.ceil(Number(query(0) >> 8n) / 8);
    for (const index of [words + 1, 2 ** 29 + 1, -1]) assert.equal(query(index), 0n);
  });
});

test('damaged data gives one line, or a report', () => {
  const firstRecord = 96 + 7 * 8;
  const damaged = (offset, value) => {
    const data = Buffer.from(oneAndTwo);
    data.writeUInt32LE(value, offset);
    return ['report', '--tree', '--module', small, saved(data, 'data')];
  };
  assertFails(damaged(firstRecord, 3), 'before its parent', '0x98');
  assertFails(damaged(firstRecord + 32 + 4, 6), 'does not define', '0xb8');
  assertFails(damaged(firstRecord + 20, 2 ** 31), '2^63');
  assertFails(damaged(76, 2 ** 32 - 1), 'do not fit');
  assert.match(run(command, damaged(firstRecord + 28, 2 ** 31)).stdout, /Inexact/);

  const merged = path.join(scratch(), 'all.prof');
  run(command, ['merge', '--module', small, saved(oneAndTwo, 'a'), '-o', merged]);
  const chunks = chunksOf(fs.readFileSync(merged));
  const counts = chunks.find(({ tag }) => tag === 'cnts');
  const whole = Buffer.from(counts.payload);
  let refused = 0;
  for (let offset = whole.length - 7 * 6 - 1; offset < whole.length; offset++) {
    counts.payload = Buffer.from(whole).fill(offset % 2 ? 0x7f : 0xff, offset, offset + 1);
    const { status, stderr } = attempt(command, ['report', '--tree', saved(fileOf(chunks), 'f')]);
    assert.match(
      `${status} ${stderr}`,
      /^(0 |1 wasmscope: [^\n]*(offset 0x|a call lies outside)[^\n]*\n)$/,
    );
    refused += status;
  }
  assert.ok(refused >= 14);
});

test('views show calls and callers, and say what needs blocks', () => {
  const args = ['--module', small, saved(oneAndTwo, 'data')];
  const text = (...options) => run(command, ['report', ...options, ...args]).stdout;
  assert.match(text(), /36 instructions executed in 13 calls/);
  assert.match(text(), /38\.9% +72\.2% +14 +4 +5 +down\n/);
  assert.match(text('--tree'), /incl\. +calls +call tree\n[^]* 3 {2}[| ]+down \[recursive\]\n/);
  assert.match(text('--function', 'leaf'), /callers\n.* 2 +middle\n.* 1 +one\n/);
  assert.match(text('--function', 'down'), /callers\n.* 26 +two\n.* 18 +up\n/);
  assertFails(['report', '--format', 'lcov', ...args], '--count blocks');
  const annotation = run(command, ['annotate', '--function', 'two', ...args]).stdout;
  assert.match(annotation, /72\.2% .* call \$down\n[^]*--count blocks finds theirs/);
});

test('a second memory is announced, and what cannot be counted is refused', () => {
  const noticesOf = (text) => rewriting.instrumented(rewriting.assembled(text), 'stacks').notices;
  assert.match(noticesOf('(module (memory 1))').join(), /second memory.*Node 22/);
  assert.deepEqual(noticesOf('(module)'), []);
  const crowded = saved(`(module (func (local ${'i32 '.repeat(50000)})))`);
  const output = ['--count', 'stacks', '-o', path.join(scratch(), 'out')];
  assertFails(['instrument', crowded, ...output], 'function 0', 'locals');
  assertFails(['instrument', '--storage', 'globals', small, ...output], 'need a memory');
});
