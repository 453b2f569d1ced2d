// Merging, printing, reading and writing the profiles of Binaryen's wasm-split.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { attempt, command, reportOf, run } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import {
  assemble,
  fresh,
  hasPeers,
  host,
  instrument,
  ours,
  real,
  smallProgram,
  splitAndHost,
  succeeded,
  withSlots,
} from '../support/split.mjs';

const module = assemble(smallProgram());
const report = (...args) => attempt(command, ['report', ...args]);
const realProfile = (file = module) => host(instrument(real, file), { calls: [['main']] });

function fails(result, message) {
  assert.equal(result.status, 1, result.stderr);
  assert.match(result.stderr, message);
}

test('merging gives the same bytes and advice', (t) => {
  if (!hasPeers(t)) return;
  const inputs = [
    [3, 1, 0, 2, 0],
    [1, 2, 0, 0, 0],
    [0, 0, 0, 1, 2],
    [0, 0, 0, 0, 0],
  ].map((slots) => withSlots(Buffer.from('checksum'), slots));
  for (const options of [[], ['-v'], ['-v', '-q']]) {
    const [actual, expected] = [ours, real].map((tool) => {
      const output = fresh('merged');
      const { stdout } = succeeded(tool(['--merge-profiles', ...inputs, '-o', output, ...options]));
      return { stdout, bytes: fs.readFileSync(output) };
    });
    assert.deepEqual(actual, expected);
    assert.equal(actual.stdout.split('only includes').length - 1, options.length === 1 ? 3 : 0);
  }
});

test('merging names the odd file, and writes nothing', () => {
  const first = withSlots(Buffer.from('checksum'), [1, 0]);
  const output = fresh('merged');
  const cases = [
    [withSlots(Buffer.from('CHECKSUM'), [1, 0]), /different builds/],
    [withSlots(Buffer.from('checksum'), [1]), /has 1 functions and .* has 2/],
    [saved('checksum1'), /not a whole wasm-split profile: it has 9 bytes/],
    [module, /is a module/],
  ];
  for (const [odd, message] of cases) {
    const result = ours(['--merge-profiles', first, first, odd, '-o', output]);
    fails(result, message);
    assert.ok(result.stderr.startsWith(`wasmscope: ${odd}: `));
  }
  assert.ok(!fs.existsSync(output));
});

test('printing gives the same text for odd, repeated and missing names', (t) => {
  if (!hasPeers(t)) return;
  const names = ['d', 'd_5', 'a b', 'd', 'd', 'd_6', '11', 'x\\\\41', 'f(int, [a]{;})', 'Z', 'a!'];
  const odd = assemble(`(module
    (import "wasi_snapshot_preview1" "sched_yield" (func (@name "d") (result i32)))
    ${names.map((name) => `(func (@name "${name}"))`).join(' ')}
    (func) (func) (func (export "main") (call 1) (call 3) (call 4) (call 12)))`);
  const { profile } = realProfile(odd);
  for (const options of [[], ['-u']]) {
    const args = ['--print-profile', profile, odd, ...options];
    const { stdout } = succeeded(ours(args));
    assert.equal(stdout, succeeded(real(args)).stdout);
    assert.ok(stdout.includes(options.length ? '+ a b\n' : '+ a\\20b\n'));
  }
});

test('printed names cannot steer a terminal, and keep their other characters', (t) => {
  if (!hasPeers(t)) return;
  const odd = assemble('(module (func (@name "é\\1b[2J\\n\\00") (export "main")))');
  const { profile } = host(instrument(ours, odd));
  const print = (...options) => ours([`--print-profile=${profile}`, odd, ...options]).stdout;
  assert.ok(print().includes('- \\c3\\a9\\1b\\5b2J\\0a\\00\n'));
  assert.ok(print('-u').includes('- é\\x1b[2J\\n\\00\n'));
});

test('a profile that does not fit its module is refused', (t) => {
  if (!hasPeers(t)) return;
  const { profile, bytes } = realProfile();
  const cases = [
    [profile, instrument(ours, module), /does not match .* not the instrumented module/],
    [withSlots(bytes, [1, 2]), module, /cut off: it has 2 functions, and .* defines 5/],
    [withSlots(bytes, [1, 2, 0, 0, 0, 0]), module, /has extra data/],
  ];
  for (const [file, against, message] of cases) {
    fails(ours([`--print-profile=${file}`, against]), message);
    fails(report('--module', against, file), message);
  }
  fails(report(profile), /wasm-split profile.*--module/);
  fails(report('--from', 'wasm-split', '--module', module, saved('short')), /not a whole/);
});

test('report reads ranks, and writes the same profile back', (t) => {
  if (!hasPeers(t)) return;
  for (const file of [module, saved(smallProgram())]) {
    const { profile, bytes } = realProfile(file);
    const { functions } = reportOf(profile, '--module', file);
    const ran = functions.filter((item) => item.self).sort((a, b) => a.first_call - b.first_call);
    assert.deepEqual(
      ran.map((item) => [item.first_call, item.index, item.name]),
      [
        [1, 5, 'begin'],
        [2, 1, 'main'],
        [3, 4, 'late'],
        [4, 2, 'early'],
      ],
    );
    assert.equal(functions.length, 5);
    const output = fresh('again');
    succeeded(report('--module', file, '--format', 'wasm-split', '-o', output, profile));
    assert.deepEqual(fs.readFileSync(output), bytes);
  }
});

test('report claims no order that a profile lacks', (t) => {
  if (!hasPeers(t)) return;
  const { bytes } = realProfile();
  const read = (slots) => reportOf(withSlots(bytes, slots), '--module', module);
  const hasOrder = ({ functions }) => functions.some((item) => 'first_call' in item);
  const flagged = read([1, 1, 0, 1, 1]);
  assert.equal(flagged.total, 4);
  assert.ok(!hasOrder(flagged));

  const overwritten = read([1, 0x42, 0x43, 0, 1]);
  assert.ok(!hasOrder(overwritten));
  assert.match(JSON.stringify(overwritten), /ranks that no run gives/);
  assert.match(JSON.stringify(read([2, 3, 2, 0, 1])), /as in a merged profile/);
});

test('report accepts the hash of a 32-bit host', () => {
  const file = saved(
    Buffer.from('0061736d010000000105016000017f030201000a0701050041ff7e0b', 'hex'),
    'app.wasm',
  );
  const profile = withSlots(Buffer.from('5634def000000000', 'hex'), [1]);
  assert.equal(reportOf(profile, '--module', file).total, 1);
});

test('Binaryen splits by the profile of a counted run', (t) => {
  if (!hasPeers(t)) return;
  const cases = [
    ['order', module],
    ['blocks', module],
    ['calls', saved(smallProgram())],
  ];
  for (const [kind, file] of cases) {
    const [recording, profile] = [fresh('run.prof'), fresh('profile.data')];
    run(command, ['run', '-q', '--count', kind, '-o', recording, '--invoke', 'main', file]);
    succeeded(report('--format', 'wasm-split', '-o', profile, recording));
    assert.deepEqual(fs.readFileSync(profile), realProfile(file).bytes);
    const split = splitAndHost(file, profile, { calls: [['main'], ['cold']] });
    assert.deepEqual(split.results, [42, 7]);
    assert.ok(split.loadedSecondary);
  }
});

test('--format wasm-split refuses samples, and several modules', () => {
  const [recording, output] = [fresh('run.prof'), fresh('profile.data')];
  const record = (...options) =>
    run(command, ['run', '-q', '-o', recording, ...options, '--invoke', 'main', module]);
  const convert = () => report('--format', 'wasm-split', '-o', output, recording);
  record();
  fails(convert(), /has no counts; record with --count order/);
  record('--count', 'order', '--preload', `other=${assemble('(module (func))')}`);
  fails(convert(), /about one module, and this profile has 2/);
  assert.ok(!fs.existsSync(output));
});
