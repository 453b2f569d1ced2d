// `wasmscope node --count` on programs that make many instances or many modules.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { column } from '../support/counted.mjs';
import { attempt, needTool } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { folderOf, nodes, underNode } from '../support/node.mjs';

const prelude = `const W = WebAssembly, bytes = require('fs').readFileSync('app.wasm');
  const module_ = new W.Module(bytes);`;

const program = (text, body) =>
  folderOf({ 'app.wasm': assembled(text), 'app.cjs': `${prelude}\n${body}` });
const counted = (cwd, node, kind) =>
  underNode(cwd, ['--count', kind, '--', '--expose-gc', 'app.cjs'], node);

const filling = `(module (memory 160)
  (func $step)
  (func $fill (export "fill") (call $step) (call $step)
    (memory.fill (i32.const 0) (i32.const 1) (i32.const 10485760))))`;

// It never yields, and the first instance lives on in one function alone.
const jobs = `const { fill } = new W.Instance(module_).exports;
  const before = process.memoryUsage.rss();
  for (let i = 0; i < 40; i++) {
    new W.Instance(module_).exports.fill();
    gc();
  }
  console.log(Math.round((process.memoryUsage.rss() - before) / 10485760));
  fill();`;

const withEverything = `(module
  (import "env" "base" (global $base i32))
  (import "env" "tally" (global $tally (mut i32)))
  (memory (export "memory") 1 3)
  (global $own (export "own") (mut i32) (global.get $base))
  (global $wide (export "7") (mut i64) (i64.const 9))
  (data (global.get $base) "\\2a")
  (func $bump (export "bump") (result i32)
    (global.set $own (i32.add (global.get $own) (i32.load8_u (global.get $base))))
    (global.set $wide (i64.add (global.get $wide) (i64.const 1)))
    (global.set $tally (i32.add (global.get $tally) (i32.const 1)))
    (i32.store8 (global.get $base) (i32.const 1))
    (memory.grow (i32.const 1))))`;

const inspecting = `const tally = new W.Global({ value: 'i32', mutable: true });
  const imports = { get env() { console.log('read', this === imports); return { base: 5, tally }; } };
  const inContext = require('vm').runInNewContext(
    'const { exports } = new WebAssembly.Instance(module_, imports);' +
    '[exports, exports.memory instanceof WebAssembly.Memory]', { module_, imports });
  console.log(inContext[1], W.Module.imports(module_), W.Module.exports(module_));
  for (const e of [inContext[0], new W.Instance(module_, imports).exports]) {
    console.log(Object.keys(e), e.bump(), e.bump(), e.bump(), e.own.value, e[7].value, tally.value,
      e.memory.buffer.byteLength);
  }
  for (const bad of [undefined, null, 7, {}, { env: { base: 5 } }]) {
    try { new W.Instance(module_, bad); } catch (error) { console.log(String(error)); }
  }`;

// Each is the same module but for the number in its last section.
const generating = (count) => `for (let i = 0; i < ${count}; i++) {
  const numbered = Buffer.concat([bytes, Buffer.of(0, 3, 0, i >> 8, i & 255)]);
  const { f } = new W.Instance(new W.Module(numbered)).exports;
  for (let call = 0; call <= i % 3; call++) f();
}`;

for (const node of nodes) {
  const version = attempt(node, ['--version']).stdout.trim();
  const hasMultipleMemories = parseInt(version.slice(1)) >= 22;
  const kinds = ['calls', 'blocks', ...(hasMultipleMemories ? ['stacks'] : [])];

  test(`${version}: instances are freed, and their counts kept`, () => {
    const cwd = program(filling, jobs);
    for (const kind of ['order', ...kinds]) {
      const result = counted(cwd, node, kind);
      assert.match(result.stdout, /^-?\d\n$/, `memories left of 40, ${kind}\n${result.stderr}`);
      const [key, expected] =
        kind === 'order' ? ['first_call', { fill: 1, step: 2 }] : ['calls', { fill: 41, step: 82 }];
      assert.deepEqual(column(result.report(), key), expected, kind);
    }
  });

  test(`${version}: each instance has its own memory and globals, as without counting`, () => {
    const cwd = program(withEverything, inspecting);
    const plain = attempt(node, ['app.cjs'], { cwd });
    assert.match(plain.stdout, /1 2 -1 49 12n 6 196608\n(.*\n)*LinkError/, plain.stderr);
    for (const kind of kinds) {
      const result = counted(cwd, node, kind);
      assert.equal(result.stdout, plain.stdout, result.stderr);
      assert.deepEqual(column(result.report(), 'calls'), { bump: 6 });
    }
  });

  test(`${version}: a start function that traps is counted`, () => {
    const cwd = program(
      '(module (memory 1) (func $step) (func $start (call $step) unreachable) (start $start))',
      'try { new W.Instance(module_); } catch {} W.instantiate(module_).catch(() => {});',
    );
    for (const kind of kinds) {
      const result = counted(cwd, node, kind);
      assert.deepEqual(column(result.report(), 'calls'), { start: 2, step: 2 }, result.stderr);
      assert.doesNotMatch(result.stderr, /missing/);
    }
  });

  test(`${version}: modules made at run time count apart, with a few notes in all`, () => {
    const cwd = program('(module (memory 1) (func $f (export "f")))', generating(600));
    const result = counted(cwd, node, 'calls');
    const { functions, notes } = result.report();
    const modulesWith = (calls) => functions.filter((entry) => entry.calls === calls).length;
    assert.deepEqual([1, 2, 3].map(modulesWith), [200, 200, 200], result.stderr);
    assert.equal(notes.length, 3);
    assert.match(notes[2], /no source lines.* The same goes for 598 more modules\.$/);
  });
}

test('many modules that cannot be counted get a few notes in all', () => {
  const text = '(module (import "__wasmscope" "g" (func)) (func (export "f")))';
  const body = generating(50).replace('(numbered))', '(numbered), { __wasmscope: { g() {} } })');
  const { status, stderr } = counted(program(text, body), nodes[0], 'calls');
  assert.equal(status, 0, stderr);
  assert.equal(stderr.match(/not counted/g).length, 4);
  assert.match(stderr, /and 47 more ran as they are.*imports from '__wasmscope'/);
});

// With these, a module has more counters than Node 20 can import.
const padding = '(func)'.repeat(50_000);

test('a module with more counters than Node 20 can import counts as it would with fewer', () => {
  const text = `(module (memory 1) (global $left (mut i32) (i32.const 9))
    (table funcref (elem $odd $even)) (func $even) ${padding} (func $odd)
    (func $f (export "f")
      (loop (call_indirect (i32.and (global.get $left) (i32.const 1)))
        (if (i32.eq (global.get $left) (i32.const 99)) (then (call $odd)))
        (global.set $left (i32.sub (global.get $left) (i32.const 1)))
        (br_if 0 (global.get $left)))
      unreachable))`;
  const body = `const e = new W.Instance(module_).exports;
    console.log(Object.keys(e), e.f.name, W.Module.imports(module_));
    try { e.f(); } catch {}`;
  const cwd = program(text, body);
  const plain = attempt(nodes[0], ['app.cjs'], { cwd }).stdout;
  assert.equal(plain, "[ 'f' ] 50002 []\n");
  const small = program(text.replace(padding, ''), body);
  const withoutPlaces = (key, value) => (/offset|index/.test(key) ? undefined : value);
  const figuresOf = ({ functions, branches, exact }) => [
    functions
      .filter(({ name }) => !name.startsWith('func['))
      .map((row) => [row.name, row.first_call, row.calls, row.self]),
    JSON.stringify(branches, withoutPlaces),
    exact,
  ];
  for (const kind of ['order', 'calls', 'blocks', 'coverage']) {
    const result = counted(cwd, nodes[0], kind);
    assert.equal(result.stdout, plain, result.stderr);
    const expected = figuresOf(counted(small, nodes[0], kind).report());
    assert.equal(expected[0].length, 3);
    assert.deepEqual(figuresOf(result.report()), expected, kind);
  }
});

test('the instances of such a module are freed, and a start function that traps is counted', () => {
  const freed = counted(program(filling.replace(/\)$/, `${padding})`), jobs), nodes[0], 'calls');
  assert.match(freed.stdout, /^-?\d\n$/, `memories left of 40\n${freed.stderr}`);
  assert.equal(column(freed.report(), 'calls').step, 82);

  const text = `(module (memory 1) ${padding} (func $start unreachable) (start $start))`;
  const body = 'try { new W.Instance(module_); } catch {} W.instantiate(module_).catch(() => {});';
  const report = counted(program(text, body), nodes[0], 'calls').report();
  assert.deepEqual([column(report, 'calls').start, report.exact], [2, true]);
});

test('the counts of such a module outlast kill -9 and a terminated worker', () => {
  const text = `(module (memory 1) (global (mut i32) (i32.const 1)) ${padding}
    (func $first) (start $first) (func $last (export "f")))`;
  const cwd = program(
    text,
    `const { Worker, isMainThread, parentPort } = require('worker_threads');
    for (let i = 0; i < 2; i++) new W.Instance(module_).exports.f();
    gc();
    if (isMainThread) {
      const worker = new Worker(__filename);
      worker.on('message', () => worker.terminate().then(() => process.kill(process.pid, 'SIGKILL')));
    } else {
      for (parentPort.postMessage(0); ; );
    }`,
  );
  const result = counted(cwd, nodes[0], 'calls');
  assert.equal(result.signal, 'SIGKILL', result.stderr);
  const { first, last } = column(result.report(), 'calls');
  assert.deepEqual([first, last, result.report().exact], [4, 4, true], result.stderr);
  assert.doesNotMatch(result.stderr, /missing/);
});

test("a module whose imports are the engine's builtins needs and shows none", (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const text = `(module
    (import "wasm:js-string" "length" (func $length (param externref) (result i32)))
    (func $f (export "f") (param externref) (result i32) (call $length (local.get 0))))`;
  const body = `const strings = new W.Module(bytes, { builtins: ['js-string'] });
    console.log(W.Module.imports(strings), new W.Instance(strings, {}).exports.f('four'));
    try { console.log(new W.Instance(strings).exports.f('')); } catch (e) { console.log(e.name); }`;
  const cwd = program(text, body);
  const plain = attempt(node, ['app.cjs'], { cwd });
  assert.match(plain.stdout, /^\[\] 4\n/, plain.stderr);
  assert.equal(counted(cwd, node, 'calls').stdout, plain.stdout);
});

for (const node of nodes) {
  test(`${attempt(node, ['--version']).stdout.trim()}: a module runs in the thread of loader hooks`, () => {
    const hooks = `export function initialize(module) {
      if (new WebAssembly.Instance(module).exports.f() !== 7) throw new Error('wrong');
    }`;
    const body = `require('module').register(
      'data:text/javascript,' + encodeURIComponent(${JSON.stringify(hooks)}), { data: module_ });`;
    const cwd = program('(module (func $f (export "f") (result i32) (i32.const 7)))', body);
    const result = counted(cwd, node, 'calls');
    assert.equal(result.status, 0, result.stderr);
    assert.deepEqual(column(result.report(), 'calls'), { f: 1 });
  });
}
