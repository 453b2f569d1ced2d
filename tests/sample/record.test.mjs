// What `record` sees of threads, children and stacks, in programs whose CPU times are known.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { attempt, command, emulated, reportOf, run, scratch } from '../support/harness.mjs';
import { confined, nativeProgram, recordWith, testEachSampler } from '../support/record.mjs';
import { stacksOf } from '../support/sampling.mjs';

/** The stacks that end in `leaf`, as text, with their samples. */
function stacksTo(leaf, way, ...args) {
  const { profile } = recordWith(way, [nativeProgram('shapes'), ...args]);
  const totals = new Map();
  for (const { frames, value } of stacksOf(profile)) {
    if (frames.at(-1).name !== leaf) continue;
    const text = frames.map((frame) => frame.name).join(' ');
    totals.set(text, (totals.get(text) ?? 0) + value);
  }
  assert.ok([...totals.values()].reduce((a, b) => a + b, 0) > 100, `few samples in ${leaf}`);
  return [...totals.keys()];
}

testEachSampler('threads and children count by their CPU time, and idle ones not at all', (way) => {
  // With perf events, each switch between threads can move a sample from one to the other.
  const rate = way.name === 'perf' ? 5000 : 1000;
  const { profile, stderr } = recordWith(way, [`--rate=${rate}`, nativeProgram('shapes'), 'split']);
  const report = reportOf(profile);
  const self = (name) => report.functions.find((f) => f.name === name).self;
  const inGuest = self('first') + self('second') + self('third');
  assert.ok(inGuest > 0.9 * report.total, stderr);
  assert.ok(Math.abs(report.total / rate - 1.6) < 0.16, stderr);
  for (const [name, share] of Object.entries({ first: 50, second: 25, third: 25 })) {
    assert.ok(Math.abs((100 * self(name)) / inGuest - share) < 2, stderr);
  }
  const busy = report.threads.filter((thread) => thread.self > rate / 10);
  const [main, sleeper, child] = [
    busy[0],
    busy.find(({ name }) => name === 'sleeper'),
    busy.find((thread) => thread.process_id !== busy[0].process_id),
  ];
  assert.equal(busy.length, 3);
  assert.deepEqual([main.process, main.thread_id], ['wasmer-shapes', main.process_id]);
  assert.equal(sleeper.process_id, main.process_id);
  for (const [thread, name] of [
    [main, 'first'],
    [sleeper, 'second'],
    [child, 'third'],
  ]) {
    assert.ok(thread.self >= self(name) && thread.self < 1.2 * self(name), stderr);
  }
  assert.match(stderr, /Left out: 0\.\d+ s of CPU time, in processes that ran no wasm/);
});

testEachSampler('waiting is not sampled, so there is no wall time to show', (way) => {
  const { profile } = recordWith(way, [nativeProgram('shapes'), 'spin', '0.05']);
  const merged = path.join(scratch(), 'merged.prof');
  run(command, ['merge', '-o', merged, profile, profile]);
  for (const file of [profile, merged]) {
    const { metrics } = reportOf(file, '--clock', 'cpu');
    assert.deepEqual(
      metrics.map(({ name, resolution }) => [name, resolution]),
      [['cpu', 'function']],
    );
    assert.match(attempt(command, ['report', '--clock', 'wall', file]).stderr, /has only CPU time/);
  }
});

testEachSampler('the summary divides the time between wasm and its host', (way) => {
  const { stderr } = recordWith(way, [nativeProgram('shapes'), 'mixed']);
  const shares =
    /^(\S+)% in wasm, (\S+)% in its host \((?:at least )?(\S+)% in calls from wasm/m.exec(stderr);
  for (const [i, share] of [50, 50, 20].entries()) {
    assert.ok(Math.abs(shares?.[i + 1] - share) < 5, stderr);
  }
});

testEachSampler('the summary has all of its run, wherever the recording goes', ({ argv }) => {
  const cwd = scratch();
  const spin = [nativeProgram('shapes'), 'spin', '0.3'];
  const summaryOf = (...options) =>
    run(argv[0], [...argv.slice(1), ...options, ...spin], { cwd }).stderr;
  const samplesIn = (text) => Number(/([\d,]+) samples/.exec(text)?.[1].replaceAll(',', ''));
  const totalOf = (name) => reportOf(path.join(cwd, name)).total;
  const first = samplesIn(summaryOf('-o', 'run.prof'));
  assert.equal(first, totalOf('run.prof'));
  const second = samplesIn(summaryOf('-o', 'run.prof', '--append'));
  assert.equal(first + second, totalOf('run.prof'));

  // These cannot be read back, and must not be waited for.
  assert.doesNotMatch(summaryOf('-o', '/dev/null'), /% in wasm/);
  const piped = '"$@" 3>&1 > /dev/null | cat > piped.prof';
  run('sh', ['-c', piped, 'sh', ...argv, '-o', '/dev/fd/3', ...spin], { cwd });
  assert.ok(totalOf('piped.prof') > 0);
});

for (const [shape, title] of [
  ['host', 'stacks pass through host code without frame pointers'],
  ['fiber', 'a fiber has a whole stack'],
]) {
  testEachSampler(title, (way) => {
    assert.deepEqual(stacksTo('host_leaf', way, shape), ['outer inner host_import host_leaf']);
  });
}

testEachSampler("stacks pass through a signal's handler", (way) => {
  assert.deepEqual(stacksTo('host_leaf', way, 'signal'), ['raising inner host_import host_leaf']);
});

testEachSampler('a stack of 300 frames is whole', (way) => {
  assert.deepEqual(stacksTo('first', way, 'deep', '300'), [`${'descend '.repeat(300)}first`]);
});

testEachSampler('a stack of 20,000 frames says that it is truncated', (way) => {
  const stacks = stacksTo('first', way, 'deep', '20000');
  for (const stack of stacks)
    assert.match(stack, /^(descend )*\[truncated\] (descend ){300,}first$/);
});

testEachSampler('time in the kernel is counted, under its caller or as a gap', (way) => {
  const { profile, stderr } = recordWith(way, [nativeProgram('shapes'), 'kernel']);
  const report = reportOf(profile);
  const inclusive = (name) => report.functions.find((f) => f.name === name)?.inclusive ?? 0;
  assert.ok(inclusive('reading') + inclusive('[kernel]') > 750, stderr);
  if (way.name === 'ptrace') assert.ok(inclusive('reading') > 0.95 * report.total, stderr);
  if (inclusive('[kernel]')) assert.match(stderr, /\[kernel\] has no callers/);
});

testEachSampler('a command without wasm leaves the last recording alone', ({ argv }) => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'wasmscope.prof'), 'earlier');
  const { status, stderr } = attempt(argv[0], [...argv.slice(1), 'true'], { cwd });
  assert.equal(status, 0);
  assert.match(stderr, /no WebAssembly was seen to run, so wasmscope.prof was not written/);
  assert.deepEqual(fs.readdirSync(cwd), ['wasmscope.prof']);
  assert.equal(fs.readFileSync(path.join(cwd, 'wasmscope.prof'), 'utf8'), 'earlier');
});

test('where ptrace is denied too, one line says why, and nothing runs', { skip: emulated }, () => {
  const cwd = scratch();
  // The check for leaks needs ptrace.
  const env = { ...process.env, ASAN_OPTIONS: 'detect_leaks=0' };
  const [program, ...args] = confined('perf,ptrace');
  const { status, stderr } = attempt(program, [...args, 'record', 'touch', 'ran'], { cwd, env });
  assert.equal(status, 1);
  assert.match(stderr, /^wasmscope: [^\n]*perf events: Operation not permitted; ptrace: [^\n]*\n$/);
  assert.match(stderr, /node --cpu-prof/);
  assert.deepEqual(fs.readdirSync(cwd), []);
});
