// What instrumenting does to a module's sections, to invalid modules and at engines' limits.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { collect, countersOf } from '../support/collect.mjs';
import { attempt, driver, needTool, root, run } from '../support/harness.mjs';
import {
  assembled,
  encode,
  instrumented,
  moduleOf,
  moduleOfFunctions,
  number,
  repeated,
  section,
  tryToInstrument,
} from '../support/instrument.mjs';
import { countKinds } from '../support/kinds.mjs';
import { saved } from '../support/modules.mjs';

const limit = 1_000_000;
const nothing = Buffer.of();
const memory = section(5, 1, 0, 0);
const globals = (count) => section(6, number(count), repeated(count, 0x7f, 0, 0x41, 0, 0x0b));

/** Each section's id, or a custom section's name. */
function outline(bytes) {
  let at = 8;
  const next = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next());
  const names = [];
  while (at < bytes.length) {
    const id = next();
    const end = next() + at;
    names.push(id || bytes.toString('utf8', at + 1, at + 1 + bytes[at]));
    at = end;
  }
  return names;
}

function custom(bytes, name) {
  const payloads = WebAssembly.Module.customSections(new WebAssembly.Module(bytes), name);
  return payloads.map((payload) => Buffer.from(payload));
}

test('missing sections are created after dylink.0, around tags and before names', () => {
  const marker = 'wasmscope.instrumented';
  const tags = [section(1, 1, 0x60, 0, 0), section(13, 1, 0, 0), section(12, 0), section(11, 0)];
  const expectations = [
    [[], [1, 3, 6, 7, 10, marker]],
    [
      [section(0, 'dylink.0'), section(0, 'name')],
      ['dylink.0', 1, 3, 6, 7, 10, 'name', marker],
    ],
    [tags, [1, 3, 13, 6, 7, 12, 10, 11, marker]],
  ];
  for (const [sections, expected] of expectations) {
    const { bytes } = instrumented(moduleOf(...sections), 'blocks');
    assert.deepEqual(outline(bytes), expected);
    assert.ok(WebAssembly.validate(bytes));
  }
});

test('a look-alike type in a recursion group is not taken for the query', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const original = assembled(`(module
    (rec (type (func (param i32) (result i64))) (type (struct)) (type (array i8)))
    (func (export "f")))`);
  const runner = path.join(root, 'tests/support/run-counting.mjs');
  const { stdout } = run(node, [runner, 'f', instrumented(original, 'calls').file]);
  assert.deepEqual(JSON.parse(stdout), [{ status: 0, firstCalls: [1], calls: [1] }]);
});

test('names and unknown sections survive, and one notice lists what held code offsets', () => {
  const stale = ['.debug_info', '.debug_line', 'sourceMappingURL', 'external_debug_info'];
  stale.push('metadata.code.branch_hint', 'metadata.code.trace_inst');
  const kept = ['producers', 'target_features', 'sourceMappingURL2', '', 'twice', 'twice'];
  const functionNames = section(1, 1, 0, 'main');
  const typeNames = section(4, 1, 0, 'nullary');
  const original = encode(
    moduleOfFunctions(1, encode(2, 0x40, 0x0b)),
    section(0, 'name', functionNames, section(3, 1, 0, 1, 0, 'label'), typeNames),
    ...[...stale, ...kept].map((name) => section(0, name, 0xff, 0)),
  );
  const { bytes, notices } = instrumented(original, 'order');
  assert.deepEqual(outline(bytes).slice(5, -1), ['name', ...kept]);
  for (const name of kept) assert.deepEqual(custom(bytes, name), custom(original, name));
  assert.deepEqual(custom(bytes, 'name'), [encode(functionNames, typeNames)]);
  assert.equal(notices.length, 1);
  assert.match(
    notices[0],
    /DWARF, .*external DWARF, .*source map, unknown or damaged code metadata.*labels/,
  );
});

// Each is invalid only for an index that the instrumenter's additions would define.
const undefinedUses = {
  global: [
    '(func (drop (global.get 0)))',
    '(global i32 (i32.const 0)) (func (global.set 1 (i64.const 9)))',
  ],
  function: [
    '(func (drop (call 1 (i32.const 0))))',
    '(func (result i64) (return_call 1 (i32.const 0)))',
    '(func (drop (ref.func 1)))',
    '(global funcref (ref.func 0))',
    '(table 1 funcref (ref.func 0))',
    '(table 1 funcref) (elem (i32.const 0) 0)',
    '(elem funcref (ref.func 0))',
  ],
  type: [
    '(table 1 funcref) (func (drop (call_indirect (type 1) (i32.const 0) (i32.const 0))))',
    '(func i32.const 0 block (type 1) unreachable end drop)',
    '(func (local (ref null 1)))',
    '(func (drop (ref.null 1)))',
    '(func unreachable call_ref 1 drop)',
    '(func unreachable select (result (ref null 1)) drop)',
    '(func unreachable br_on_cast 0 funcref (ref 1) drop)',
    '(import "a" "b" (global (ref null 0)))',
    '(import "a" "b" (table 0 (ref null 0)))',
    '(global (ref null 0) (ref.null nofunc))',
    '(elem (ref null 0))',
  ],
  memory: [
    '(func (drop (i32.load (i32.const 0))))',
    '(func (drop (memory.size)))',
    '(memory 1) (func (i64.store 1 (i32.const 96) (i64.const 0)))',
    '(memory 1) (func unreachable memory.copy 0 1)',
    '(memory 1) (func unreachable v128.load8_lane 1 0 drop)',
    '(data (i32.const 0) "x")',
  ],
  local: ['(func (param i32) (local i64) (drop (local.get 2)))'],
  'data segment': ['(memory 1) (data "x") (func (data.drop 1))'],
};

for (const [space, modules] of Object.entries(undefinedUses)) {
  test(`a module that uses an undefined ${space} is refused`, () => {
    for (const fields of modules) {
      // The padding keeps the code away from the file's end, where everything is decoded in full.
      const original = encode(assembled(`(module ${fields})`), section(0, 'some padding'));
      const { status, stderr } = tryToInstrument(original, 'order');
      assert.equal(status, 1, fields);
      assert.match(stderr, new RegExp(`offset 0x\\w+: no ${space} has this index`), fields);
    }
  });
}

test('the last valid index passes and the next is found, padded or not, in any body', () => {
  const padded = (index) => encode((index % 128) | 128, (index >> 7) | 128, 128, 128, 0);
  // Immediates that look like a call, then code that is enough for several threads.
  const lookAlikes = encode(0x43, 0x10, 0xff, 0xff, 0x7f, 0x1a, 0x42, 0x90, 0x10, 0x1a);
  for (const spell of [number, padded]) {
    for (const count of [1, 128, 300]) {
      const filler = repeated(count === 300 ? 800 : 2, lookAlikes);
      const calling = (index) =>
        moduleOfFunctions(count, encode(filler, 0x10, spell(index), filler));
      const valid = calling(count - 1);
      assert.equal(tryToInstrument(valid, 'order').status, 0);
      const call = encode(0x1a, 0x10, spell(count - 1));
      const wrong = encode(0x1a, 0x10, spell(count));
      assert.match(tryToInstrument(calling(count), 'order').stderr, /function 0, .*no function/);
      if (wrong.length > call.length) continue;
      wrong.copy(valid, valid.lastIndexOf(call));
      assert.match(tryToInstrument(valid, 'order').stderr, new RegExp(`function ${count - 1}, `));
    }
  }
});

test("a start function of the wrong type is not lost in a host's module", () => {
  const input = saved(assembled('(module (func (param i32)) (start 0))'), 'app.wasm');
  assert.match(attempt(driver('rewrite_for_host'), [input, input]).stderr, /start function has/);
});

function callsOfLast({ bytes }) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes));
  exports.f();
  exports.f();
  const { firstCalls, calls } = countersOf(collect(exports.__query_instruments));
  return { firstCalls, calls };
}

test('past the limit on globals, counters move to a place that loads', (t) => {
  // Three functions need seven globals.
  const expected = { firstCalls: [0, 0, 1], calls: [0, 0, 2] };
  const withRoom = (room, ...others) => {
    const features = section(0, 'target_features', 2, 0x2b, 'sign-ext', 0x2d, 'simd128');
    const original = moduleOfFunctions(3, nothing, ...others, globals(limit - room));
    return instrumented(encode(original, features), 'calls');
  };
  const fitting = withRoom(7, memory);
  assert.deepEqual([fitting.notices, callsOfLast(fitting)], [[], expected]);

  const paired = withRoom(4, memory);
  assert.match(paired.notices.join(), /6 counters.*must support SIMD/);
  assert.deepEqual(callsOfLast(paired), expected);
  assert.ok(paired.bytes.includes(encode(2, 0x2b, 'sign-ext', 0x2b, 'simd128')));

  const inOnlyMemory = withRoom(6);
  assert.match(inOnlyMemory.notices.join(), /a memory of their own$/);
  assert.deepEqual(callsOfLast(inOnlyMemory), expected);

  const inSecondMemory = withRoom(3, memory);
  assert.match(inSecondMemory.notices.join(), /must support multiple memories/);
  assert.ok(inSecondMemory.bytes.includes(encode(0x2d, 'simd128', 0x2b, 'multimemory')));
  const node = needTool(t, 'node/node');
  if (!node) return;
  const runner = path.join(root, 'tests/support/run-counting.mjs');
  const [{ calls }] = JSON.parse(run(node, [runner, 'f', inSecondMemory.file]).stdout);
  assert.deepEqual(calls, [0, 0, 1]);
});

test('--storage puts the counters where it says, or fails', () => {
  const expected = { firstCalls: [0, 0, 1], calls: [0, 0, 2] };
  const inMemory = instrumented(moduleOfFunctions(3, nothing), 'calls', '--storage=memory');
  assert.deepEqual(outline(inMemory.bytes).filter(Number.isInteger), [1, 3, 5, 7, 10, 11]);
  assert.deepEqual([inMemory.notices, callsOfLast(inMemory)], [[], expected]);

  const withRoom = (room) => moduleOfFunctions(3, nothing, globals(limit - room));
  const paired = instrumented(withRoom(4), 'calls', '--storage=globals');
  assert.ok(!outline(paired.bytes).includes(5));
  assert.match(paired.notices.join(), /must support SIMD/);
  assert.deepEqual(callsOfLast(paired), expected);
  const { stderr } = tryToInstrument(withRoom(3), 'calls', '--storage=globals');
  assert.match(stderr, /6 counters in globals .*--storage memory/);
});

test('a module with no room for more data segments can count in a memory', () => {
  for (const count of [99_999, 100_000]) {
    const original = moduleOf(
      section(1, 1, 0x60, 0, 0),
      section(3, 2, 0, 0),
      section(7, 1, 'f', 0, 1),
      section(8, 0),
      section(10, 2, repeated(2, 2, 0, 0x0b)),
      section(11, number(count), repeated(count, 1, 0)),
    );
    const portable = instrumented(original, 'calls', '--storage=memory');
    assert.deepEqual(callsOfLast(portable), { firstCalls: [1, 2], calls: [1, 2] });

    const file = saved(original, 'app.wasm');
    const told = JSON.parse(run(driver('rewrite_for_host'), [file, file]).stdout);
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file)));
    const data = new Uint8Array(exports[told.memory].buffer, 0, told.size);
    assert.deepEqual(countersOf(data).calls, [0, 0]);
    exports[told.start]();
    assert.deepEqual(countersOf(data).calls, [1, 0]);
  }
});

test('a function with very many counters gets a notice, unless the storage was chosen', () => {
  const notices = (ifs, ...flags) => {
    const original = moduleOfFunctions(2, repeated(ifs, 0x41, 0, 4, 0x40, 1, 0x0b), memory);
    return instrumented(original, 'blocks', ...flags).notices.join();
  };
  assert.match(notices(1000), /has 1001 counters .*Wasmtime.*--storage memory/);
  assert.equal(notices(998), '');
  assert.equal(notices(1000, '--storage=globals'), '');
  assert.equal(notices(1000, '--storage=memory'), '');
});

test('very many counters go in a memory, if the engine needs nothing new for that', () => {
  const hasMemory = (functions, ifs, ...flags) => {
    const original = moduleOfFunctions(functions, repeated(ifs, 0x41, 0, 4, 0x40, 1, 0x0b));
    const { bytes, notices } = instrumented(original, 'blocks', ...flags);
    assert.deepEqual([notices, WebAssembly.validate(bytes)], [[], true]);
    return outline(bytes).includes(5);
  };
  assert.deepEqual(
    [hasMemory(2, 998), hasMemory(2, 1000), hasMemory(500, 500)],
    [false, true, true],
  );
  assert.equal(hasMemory(2, 1000, '--storage=globals'), false);
});

test('a function or a module that would pass a limit is named', () => {
  const largest = moduleOfFunctions(1, repeated(7_654_321 - 2, 1));
  assert.ok(WebAssembly.validate(largest));
  assert.match(tryToInstrument(largest, 'order').stderr, /function 0 would grow from 7654321 to/);
  const manyTypes = moduleOf(section(1, number(limit), repeated(limit, 0x60, 0, 0)));
  assert.match(tryToInstrument(manyTypes, 'order').stderr, /would have 1000001 types/);
  const entries = Array.from({ length: limit }, (_, i) => `\x06${`${i}`.padStart(6)}\x02\0`);
  const manyExports = moduleOf(memory, section(7, number(limit), Buffer.from(entries.join(''))));
  assert.match(tryToInstrument(manyExports, 'order').stderr, /would have 1000001 exports/);
});

test('a copy handles exceptions with the instructions of its original, and no others', (t) => {
  const wasm2wat = needTool(t, 'wabt/wasm2wat');
  if (!wasm2wat) return;
  const handling = (file) =>
    run(wasm2wat, ['--enable-all', file]).stdout.match(/\b(try|catch|delegate|rethrow|throw)\w*/g);
  for (const body of [
    'try try call 0 delegate 0 catch 0 rethrow 0 catch_all end',
    'block (result exnref) try_table (catch_all_ref 0) call 0 end return end throw_ref',
  ]) {
    const original = assembled(`(module (import "host" "f" (func)) (tag) (func ${body}))`);
    const expected = handling(saved(original, 'app.wasm'));
    assert.ok(expected.length >= 3);
    for (const kind of countKinds) {
      assert.deepEqual(handling(instrumented(original, kind).file), expected, kind);
    }
  }
});
