// --guide makes counting cheaper and changes no count. blocks-exact.test.mjs has the outside truths.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { countersOf } from '../support/collect.mjs';
import { dataOf } from '../support/counted.mjs';
import { attempt, command, reportOf, run, scratch } from '../support/harness.mjs';
import { buildPhases, rowOf } from '../support/marks.mjs';
import { saved } from '../support/modules.mjs';
import { folderOf, nodes, underNode } from '../support/node.mjs';
import { record } from '../support/sampling.mjs';

// The usual guess takes the then-branch of $step for the rare one. $descend always returns.
const text = `(module (memory 1)
  (func $step (param i32) (result i32)
    (if (i32.and (local.get 0) (i32.const 63)) (then (i32.store (i32.const 0) (local.get 0))))
    (i32.div_u (i32.const 1) (i32.add (local.get 0) (i32.const 1))))
  (func $descend (param $depth i32) (param $divisor i32) (result i32)
    (if (result i32) (local.get $depth)
      (then (i32.add (call $descend (i32.sub (local.get $depth) (i32.const 1)) (local.get $divisor))
                     (i32.const 1)))
      (else (i32.div_u (i32.const 1) (local.get $divisor)))))
  (func (export "work") (param $left i32)
    (loop
      (drop (call $step (local.get $left)))
      (drop (call $descend (i32.const 2) (i32.const 1)))
      (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))
  (func (export "fail") (drop (call $descend (i32.const 50) (i32.const 0)))))`;
const module = translate('assemble', saved(text));
const work = (rounds) => ['--invoke', 'work', module, `${rounds}`];
const guide = record(['--count', 'blocks', ...work(5000)]).profile;

function instrumented(...options) {
  const copy = path.join(scratch(), 'counting.wasm');
  run(command, ['instrument', '-q', ...options, module, '-o', copy]);
  return copy;
}

/** Every count of a profile. */
function countsOf(profile, ...options) {
  const { exact, total, functions, branches } = reportOf(profile, ...options);
  const rows = functions.map(({ name, calls, self }) => [name, calls, self]);
  return { exact, total, rows, branches };
}

const countsIn = (data) => countsOf(saved(data, 'data'), '--module', module);
const sum = (values) => values.reduce((total, value) => total + value, 0);

for (const storage of ['globals', 'memory']) {
  test(`a guided copy with counters in ${storage} is read without its guide`, () => {
    const ownGuide = saved(fs.readFileSync(guide), 'guide.prof');
    const [plain, guided] = [[], ['--guide', ownGuide]].map((options) => {
      const data = path.join(scratch(), 'data');
      const copy = instrumented('--storage', storage, ...options);
      run(command, ['run', '--rate=0', '--instrument-file', data, '--invoke', 'work', copy, '777']);
      return fs.readFileSync(data);
    });
    fs.rmSync(ownGuide);
    assert.deepEqual(countsIn(guided), countsIn(plain));
    assert.ok(sum(countersOf(guided).blocks) < 0.8 * sum(countersOf(plain).blocks));
    assert.equal(countsIn(Buffer.concat([guided, plain, guided])).total, 3 * countsIn(plain).total);
  });
}

for (const kind of ['blocks', 'stacks']) {
  test(`run --count ${kind} has the same counts with a guide`, () => {
    const plain = record(['--count', kind, ...work(777)]);
    const guided = record(['--count', kind, '--guide', guide, ...work(777)]);
    assert.doesNotMatch(guided.stderr, /not used/);
    assert.deepEqual(countsOf(guided.profile), countsOf(plain.profile));
  });
}

test('node takes a guide, which may be the recording that it replaces', () => {
  const script = `const bytes = require('fs').readFileSync('app.wasm');
    new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.work(5000);`;
  for (const node of nodes) {
    const folder = folderOf({ 'app.wasm': fs.readFileSync(module), 'main.cjs': script });
    const plain = countsOf(underNode(folder, ['--count=blocks', 'main.cjs'], node).recording);
    const guided = underNode(
      folder,
      ['--count=blocks', '--guide=wasmscope.prof', 'main.cjs'],
      node,
    );
    assert.equal(guided.status, 0, guided.stderr);
    assert.doesNotMatch(guided.stderr, /not used/);
    assert.deepEqual(countsOf(guided.recording), plain);
  }
});

test('the parts between marks are the same with a guide', () => {
  const job = ['--invoke', 'whole', buildPhases(), '1000', '3'];
  const plain = record(['--count', 'blocks', ...job]).profile;
  const guided = record(['--count', 'blocks', '--guide', plain, ...job]).profile;
  for (const part of ['a..b', '..ready']) {
    assert.deepEqual(countsOf(guided, '--between', part), countsOf(plain, '--between', part));
  }
});

test('a trap deep in a hot recursion adds to no count', () => {
  const use = (exports) => {
    exports.work(100);
    assert.throws(exports.fail, WebAssembly.RuntimeError);
  };
  const [plain, guided] = [[], ['--guide', guide]].map((it) =>
    countsIn(dataOf(instrumented(...it), use)),
  );
  assert.equal(guided.exact, false);
  const descend = ({ rows }) => rows.find(([name]) => name === 'descend');
  assert.deepEqual(descend(guided), descend(plain));
});

// With the guide, the nops follow from the calls of $step. Exporting the marker changes whether
// control is in the module at a mark.
for (const exported of ['', '(export "marker")']) {
  const marked = translate(
    'assemble',
    saved(`(module (memory 1) (data (i32.const 0) "abc")
      (func $marker ${exported} (param i32 i32)
        (if (i32.eq (local.get 1) (i32.const 0xd15c09e7)) (then unreachable)))
      (func $step (param i32)
        (drop (i32.div_u (i32.const 1) (local.get 0)))
        (if (i32.const 1) (then nop nop)))
      (func (export "main") (param $divisor i32) (local $round i32)
        (loop
          (call $marker (i32.const 0) (i32.const 1))
          (call $step (i32.const 1))
          (call $marker (i32.const 1) (i32.const 1))
          (br_if 0 (i32.ne (local.tee $round (i32.add (local.get $round) (i32.const 1)))
                           (i32.const 1000))))
        (call $marker (i32.const 2) (i32.const 1))
        (call $step (local.get $divisor)))
      (func (export "once") (param i32) (call $step (local.get 0))))`),
  );
  const stepIn = (profile, part) => {
    const { calls, self } = rowOf(reportOf(profile, '--between', part), 'step');
    return { calls, self };
  };
  const where = exported ? 'an exported marker' : 'an inner marker';

  test(`a trap adds to no part between the marks of ${where}, and takes from no other`, () => {
    const job = (divisor) => ['--invoke', 'main', marked, divisor];
    const own = record(['--count', 'blocks', ...job('1')]).profile;
    const { profile } = record(['--count', 'blocks', '--guide', own, ...job('0')], { status: 134 });
    assert.deepEqual(stepIn(profile, 'c..'), { calls: 1, self: 0 });
    assert.deepEqual(stepIn(profile, 'a..b'), { calls: 1000, self: 8000 });

    const script = `const bytes = require('fs').readFileSync('app.wasm');
      const { main, once } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
      main(1);
      console.time('failing'); try { once(0); } catch {} console.timeEnd('failing');
      console.time('sound'); once(1); console.timeEnd('sound');
      main(1);`;
    const folder = folderOf({ 'app.wasm': fs.readFileSync(marked), 'main.cjs': script });
    const { recording } = underNode(folder, ['--count=blocks', `--guide=${own}`, 'main.cjs']);
    assert.deepEqual(stepIn(recording, 'failing'), { calls: 1, self: 0 });
    assert.deepEqual(stepIn(recording, 'sound'), { calls: 1, self: 8 });
    assert.deepEqual(stepIn(recording, 'a..b'), { calls: 2000, self: 16000 });
  });
}

test('a guide of another build changes nothing, and that is said', () => {
  const other = translate('assemble', saved(text.replace('63', '31')));
  const stale = record(['--count', 'blocks', '--invoke', 'work', other, '5000']).profile;
  const copy = path.join(scratch(), 'counting.wasm');
  const message = /was not used as a guide: it has the block counts of another build/;
  assert.match(run(command, ['instrument', '--guide', stale, module, '-o', copy]).stderr, message);
  assert.deepEqual(fs.readFileSync(copy), fs.readFileSync(instrumented()));
  assert.match(record(['--count', 'blocks', '--guide', stale, ...work(1)]).stderr, message);
});

test('what cannot be a guide is refused', () => {
  const calls = record(['--count', 'calls', ...work(1)]).profile;
  const output = path.join(scratch(), 'counting.wasm');
  for (const [options, status, message] of [
    [['--guide', calls, '-o', output], 1, /a guide needs block counts/],
    [['--guide', module, '-o', output], 1, /a WebAssembly module, not a recording/],
    [['--guide', guide, '-o', guide], 1, /it is an input/],
    [['--guide', guide, '--count', 'calls', '-o', output], 2, /--guide needs --count blocks or/],
  ]) {
    const result = attempt(command, ['instrument', module, ...options]);
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, message);
  }
  assert.ok(!fs.existsSync(output));
});

test('damage to the choices in a counters file is refused or gives some counts', () => {
  const data = dataOf(instrumented('--guide', guide), (exports) => exports.work(9));
  const { choices } = countersOf(data);
  let refusalCount = 0;
  for (let at = 96; at < 104 + choices.length; at++) {
    const damaged = Buffer.from(data);
    damaged[at] ^= at % 2 ? 0x41 : 0x02;
    const { status, stderr } = attempt(command, [
      'report',
      saved(damaged, 'data'),
      '--module',
      module,
    ]);
    assert.ok(status === 0 || status === 1, stderr);
    refusalCount += status;
  }
  assert.ok(refusalCount > choices.length / 2);
});
