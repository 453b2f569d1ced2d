// The instrument command and the public API: counts, the calling convention and refusals.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { collect, countersOf } from '../support/collect.mjs';
import { attempt, command, driver, needTool, root, run } from '../support/harness.mjs';
import {
  assembled,
  instrumented,
  kinds,
  moduleOf,
  moduleOfFunctions,
  section,
  tryToInstrument,
} from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';

const instantiate = (bytes, imports) =>
  new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;
const countsOf = (exports) => countersOf(collect(exports.__query_instruments));

const small = assembled(`(module
  (import "host" "visit" (func $visit))
  (func $never)
  (func $leaf (export "leaf"))
  (func $early)
  (func (export "main") (call $leaf) (call $visit) (call $leaf) (unreachable))
  (start $early))`);
const idleHost = { host: { visit() {} } };

for (const name of fs.readdirSync(path.join(root, 'tests/cases'))) {
  if (!name.endsWith('.wat')) continue;
  test(`${name} gives its stated status and calls in each kind`, (t) => {
    const node = needTool(t, 'node/node');
    if (!node) return;
    const text = fs.readFileSync(path.join(root, 'tests/cases', name), 'utf8');
    const status = Number(/expect: exit=(\d+)/.exec(text)[1]);
    const stated = /calls: (.*)/.exec(text)[1].split(' ');
    const calls = stated.map((pair) => Number(pair.split('=')[1]));
    const original = assembled(text);
    const files = kinds.map((kind) => instrumented(original, kind).file);
    const runner = path.join(root, 'tests/support/run-counting.mjs');
    const [order, ...counted] = JSON.parse(run(node, [runner, '_start', ...files]).stdout);
    assert.equal(order.status, status);
    assert.deepEqual(order.firstCalls.map(Boolean), calls.map(Boolean));
    assert.deepEqual(
      order.firstCalls.filter(Boolean).sort((a, b) => a - b),
      calls.filter(Boolean).map((_, i) => i + 1),
    );
    for (const result of counted) {
      assert.deepEqual(result, { status, calls, firstCalls: order.firstCalls });
    }
  });
}

test('counts can be had before any call, within an import and after a trap', () => {
  for (const kind of ['calls', 'blocks']) {
    let during;
    const visit = () => (during = countsOf(exports));
    const exports = instantiate(instrumented(small, kind).bytes, { host: { visit } });
    assert.deepEqual(countsOf(exports).calls, [0, 0, 1, 0]);
    assert.throws(exports.main, WebAssembly.RuntimeError);
    assert.deepEqual(during.calls, [0, 1, 1, 1]);
    const after = countsOf(exports);
    assert.deepEqual(
      [after.calls, after.firstCalls],
      [
        [0, 2, 1, 1],
        [0, 3, 1, 2],
      ],
    );
    assert.deepEqual([after.kind, after.imported, after.flags], [kinds.indexOf(kind) + 1, 1, 0]);
    assert.deepEqual(countsOf(exports), after);
  }
});

test('the query gives every word, and 0 past the end, on each side of its fan-out', () => {
  for (const count of [1, 110, 111, 112, 16_366, 16_367, 16_368]) {
    const exports = instantiate(instrumented(moduleOfFunctions(count, Buffer.of()), 'order').bytes);
    exports.f();
    const query = exports.__query_instruments;
    const data = Buffer.from(collect(query));
    assert.equal(query(0) & 255n, 1n);
    assert.deepEqual(countersOf(data).firstCalls, [...Array(count - 1).fill(0), 1]);
    assert.equal(data.toString('latin1', data.length - 25, data.length - 21), 'done');
    for (const index of [Math.ceil(data.length / 8) + 1, 2 ** 21, 2 ** 31 - 1, -1]) {
      assert.equal(query(index), 0n);
    }
  }
});

test('a count passes 32 bits', (t) => {
  const wasm2wat = needTool(t, 'wabt/wasm2wat');
  if (!wasm2wat) return;
  // Four billion calls take too long, so the counter is given a head start.
  const { file } = instrumented(moduleOfFunctions(1, Buffer.of()), 'calls');
  const text = run(wasm2wat, [file]).stdout;
  const exports = instantiate(
    assembled(text.replace(/(global \(;2;\).*const) 0/, '$1 0xffffffff')),
  );
  exports.f();
  assert.deepEqual(countsOf(exports).calls, [2 ** 32]);
});

test('the guest sees the same imports, memory and table, and only MVP features are added', (t) => {
  const validate = needTool(t, 'wabt/wasm-validate');
  if (!validate) return;
  const original = assembled(`(module
    (import "host" "memory" (memory 1 1)) (table (export "table") 2 2 funcref)
    (func (export "f") (param i32) (if (local.get 0) (then (i32.store8 (i32.const 0) (i32.const 7))))))`);
  const features = ['mutable-globals', 'saturating-float-to-int', 'sign-extension', 'simd'];
  features.push('multi-value', 'bulk-memory', 'reference-types');
  for (const kind of kinds) {
    const { bytes, file, notices } = instrumented(original, kind);
    assert.deepEqual(notices, []);
    run(validate, [...features.map((feature) => `--disable-${feature}`), file]);
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 1 });
    const exports = instantiate(bytes, { host: { memory } });
    exports.f(1);
    countsOf(exports);
    assert.deepEqual(Object.keys(exports), ['table', 'f', '__query_instruments']);
    assert.deepEqual([exports.table.length, exports.f.name], [2, '0']);
    assert.ok(new Uint8Array(memory.buffer).every((byte, at) => byte === (at ? 0 : 7)));
  }
});

test('a shared memory gets a notice and a flag', () => {
  const { bytes, notices } = instrumented(
    assembled('(module (memory 1 1 shared) (func))'),
    'calls',
  );
  assert.match(notices.join(), /each thread's instance counts for itself/);
  assert.equal(countsOf(instantiate(bytes)).flags, 1);
});

test("the guest's own __query_instruments stays, and the rename is stated", () => {
  const original = assembled(`(module (func (export "__query_instruments")
    (export "__query_instruments_1") (param i32) (result i64) (i64.const 77)))`);
  const { bytes, notices } = instrumented(original, 'calls');
  assert.match(notices.join(), /behind the export __query_instruments_2$/);
  const exports = instantiate(bytes);
  assert.equal(exports.__query_instruments(0), 77n);
  assert.deepEqual(countersOf(collect(exports.__query_instruments_2)).calls, [1]);
});

test("a host's memory holds valid data from before the start function on", () => {
  const input = saved(small, 'app.wasm');
  const told = JSON.parse(run(driver('rewrite_for_host'), [input, `${input}.out`]).stdout);
  const exports = instantiate(fs.readFileSync(`${input}.out`), idleHost);
  const data = new Uint8Array(exports[told.memory].buffer, 0, told.size);
  assert.deepEqual(countersOf(data).calls, [0, 0, 0, 0]);
  exports[told.start]();
  assert.throws(exports.main);
  const portable = instantiate(instrumented(small, 'calls').bytes, idleHost);
  assert.throws(portable.main);
  assert.deepEqual(data, collect(portable.__query_instruments));
  assert.deepEqual(data, collect(exports.__query_instruments));
  assert.equal(exports.__query_instruments(-1), 0n);
});

test("a host's memory follows a 64-bit one, with a data count section", (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const original = assembled(`(module (memory i64 1) (data $text "a")
    (func (export "f") (memory.init $text (i64.const 0) (i32.const 0) (i32.const 1))))`);
  const input = saved(original, 'app.wasm');
  run(driver('rewrite_for_host'), [input, input]);
  const { stdout } = run(node, [path.join(root, 'tests/support/run-counting.mjs'), 'f', input]);
  assert.deepEqual(JSON.parse(stdout), [{ status: 0, firstCalls: [1], calls: [1] }]);
});

test('bad input gets one line that names the file, and leaves no output', () => {
  const refusals = [
    [Buffer.of(), /the file is empty/],
    [small.subarray(0, -3), /offset 0x\w+: the file is cut off/],
    [moduleOf(section(0, 'linking', 2)), /relocatable object/],
    [instrumented(small, 'order').bytes, /instrumented already/],
    [moduleOfFunctions(2, Buffer.of(1, 0xff)), /function 0.*offset 0x20: unknown opcode/],
  ];
  for (const [bytes, cause] of refusals) {
    for (const kind of kinds) {
      const { status, stderr, file } = tryToInstrument(bytes, kind);
      assert.equal(status, 1);
      assert.match(stderr, /^wasmscope: \S+app\.wasm: [^\n]+\n$/);
      assert.match(stderr, cause);
      assert.deepEqual(fs.readdirSync(path.dirname(file)), []);
    }
  }
});

test('-o may name the input, which a failure leaves as it was', () => {
  const file = saved(small, 'app.wasm');
  const { stderr, stdout } = run(command, ['instrument', file, '-o', file]);
  assert.match(stderr + stdout, /\nwasmscope: wrote \S+, which counts blocks;.* \S+\.orig'\n$/);
  const expected = instrumented(small, 'blocks').bytes;
  assert.deepEqual(fs.readFileSync(file), expected);
  assert.equal(attempt(command, ['instrument', file, '-o', file]).status, 1);
  assert.deepEqual(fs.readFileSync(file), expected);
  assert.deepEqual(fs.readdirSync(path.dirname(file)), ['app.wasm', 'app.wasm.orig']);
});

test('it works in a pipe, -q is silent, and a wrong command line gives 2', () => {
  const piped = spawnSync(command, ['instrument', '-q', '-', '-o', '-'], { input: small });
  assert.deepEqual(piped.stdout, instrumented(small, 'blocks').bytes);
  assert.equal(String(piped.stderr), '');
  for (const words of [['a.wasm'], ['-o', 'b'], ['--count', 'lines', 'a.wasm', '-o', 'b']]) {
    assert.equal(attempt(command, ['instrument', ...words]).status, 2);
  }
});

test('the public header alone does what the command does', () => {
  const call = (input, ...words) => spawnSync(driver('public_instrument'), words, { input });
  const blocks = instrumented(small, 'blocks').bytes;
  assert.deepEqual(call(small).stdout, blocks);
  assert.deepEqual(call(small, '0').stdout, blocks);
  assert.deepEqual(call(small, '0', 'later', '0').stdout, blocks);
  for (const [i, kind] of kinds.entries()) {
    assert.deepEqual(call(small, `${i + 1}`).stdout, instrumented(small, kind).bytes);
  }
  assert.deepEqual(call(small, '6').stdout, instrumented(small, 'coverage').bytes);
  const inMemory = instrumented(small, 'blocks', '--storage=memory').bytes;
  assert.notDeepEqual(inMemory, blocks);
  assert.deepEqual(call(small, '0', '2').stdout, inMemory);
  const withDwarf = Buffer.concat([small, section(0, '.debug_line')]);
  assert.match(String(call(withDwarf, '1').stderr), /^notice: .*DWARF/);
  const failures = [
    [call(blocks, '1'), /instrumented already/],
    [call(small, '9'), /unknown kind/],
    [call(small, '1', '3'), /unknown storage/],
    [call(small, '1', '0', '0'), /is not its sizeof/],
    [call(small, '1', 'later', '5'), /this version of the library lacks/],
  ];
  for (const [{ status, stderr }, cause] of failures) {
    assert.equal(status, 1);
    assert.match(String(stderr), /^error: [^\n]+\n$/);
    assert.match(String(stderr), cause);
  }
});
