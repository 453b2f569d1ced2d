// Made-up traces, for what Chrome writes only now and then.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertFails, column } from '../support/counted.mjs';
import { command, reportOf, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';

/** The events of a profile that has `count` samples in the function `name`, one each millisecond. */
function profileOf(name, count, { id = name, pid = 1, tid = 1, startTime = 0, source } = {}) {
  const nodes = [
    { id: 1, callFrame: { functionName: '(root)' } },
    { id: 2, parent: 1, callFrame: { functionName: name } },
  ];
  const data = {
    cpuProfile: { nodes, samples: Array(count).fill(2) },
    timeDeltas: Array(count).fill(1000),
  };
  return [
    {
      name: 'Profile',
      ph: 'P',
      id,
      pid,
      tid,
      ts: startTime,
      args: { data: { startTime, source } },
    },
    { name: 'ProfileChunk', ph: 'P', id, pid, tid: 99, ts: startTime + 1, args: { data } },
  ];
}

const fileOf = (text) => saved(text, 'trace.json');
const traceOf = (...events) => fileOf(JSON.stringify({ traceEvents: events.flat() }));
const selfOf = (file, ...options) => column(reportOf(file, ...options), 'self');
const events = JSON.stringify(profileOf('work', 3));

test('a trace may be a bare array, open at its end, or follow long metadata', () => {
  const metadata = JSON.stringify({ sourceMaps: [{ sources: [], mappings: '"]}'.repeat(9999) }] });
  for (const text of [
    events,
    events.slice(0, -1),
    `\ufeff ${events.slice(0, -1)},\r\n`,
    `{"metadata": ${metadata},\n"traceEvents": ${events}}\n`,
    `{"meta": {}, "payload": {"traceEvents": ${events}}}`,
  ]) {
    assert.deepEqual(selfOf(fileOf(text)), { work: 3 });
  }
});

test('numbers and strings that no JSON library takes cost nothing', () => {
  const odd = '{"name":"\\udc00\xff","args":{"\\u0000":[18446744073709552000,1e999,NaN]}}';
  const text = `[${odd},${events.slice(1)}`
    .replace('"nodes"', '"trace_ids":{"0":18446744073709551615},"nodes"')
    .replace('"functionName":"work"', '"functionName":"\\\\ud800\\ud800\\ud83d\\ude00\\u0000\xff"');
  assert.deepEqual(selfOf(fileOf(Buffer.from(text, 'latin1'))), {
    '\\ud800\ufffd\u{1f600}\ufffd\ufffd': 3,
  });
});

test('a trace that is cut off inside an event, or is not JSON, is refused', () => {
  const whole = `{"traceEvents":${events}}`;
  for (const size of [5, 15, 16, 40, whole.length - 2, whole.length - 1]) {
    assertFails(
      ['report', fileOf(whole.slice(0, size))],
      `cut off at offset 0x${size.toString(16)}`,
    );
  }
  assertFails(['report', fileOf(events.slice(0, -9))], 'cut off');
  assertFails(['report', fileOf(whole + whole)], 'something follows the end');
  assertFails(['report', fileOf(whole.replace('[2,2', '[2 2'))], 'not valid JSON');
  assertFails(['report', fileOf('[{"a":1}]')], 'JSON of another kind');
  assertFails(['report', traceOf({ name: 'RunTask', ph: 'X' })], 'JavaScript samples on');
});

test('pieces are joined in the order of their times', () => {
  const [start, piece] = profileOf('early', 2);
  const nodes = [{ id: 3, parent: 1, callFrame: { functionName: 'late' } }];
  const data = { cpuProfile: { nodes, samples: [3] }, timeDeltas: [1000] };
  const file = traceOf({ ...piece, ts: 3000, tid: 1, args: { data } }, piece, start);
  assert.deepEqual(selfOf(file, '--between', '2500us..'), { late: 1 });
});

test("of a thread's profiles, those count that do not overlap", () => {
  const file = traceOf(
    profileOf('inner', 5, { startTime: 2000 }),
    profileOf('outer', 10),
    profileOf('later', 4, { startTime: 20_000 }),
    profileOf('worker', 7, { tid: 2 }),
    profileOf('frame', 6, { pid: 2, id: 'outer' }),
  );
  const { threads, notes } = reportOf(file);
  assert.deepEqual(selfOf(file), { outer: 10, later: 4, worker: 7, frame: 6 });
  assert.deepEqual(
    threads.map(({ process_id, thread_id, self }) => `${process_id}/${thread_id}: ${self}`),
    ['1/1: 14', '1/2: 7', '2/1: 6'],
  );
  assert.match(notes.join(), /Its 5 samples are left out/);
});

test("the trace's own profiler is preferred, then the inspector's", () => {
  const [page, inspector, own] = ['SelfProfiling', 'Inspector', 'Internal'].map((source, i) =>
    profileOf(source, 9 - i, { source }),
  );
  assert.deepEqual(selfOf(traceOf(page, inspector, own)), { Internal: 7 });
  assert.deepEqual(selfOf(traceOf(page, inspector)), { Inspector: 8 });
  const older = {
    ...inspector[1],
    args: { data: { ...inspector[1].args.data, source: 'Inspector' } },
  };
  assert.match(reportOf(traceOf(older, own)).notes.join(), /^Another profiler.* Its 8 samples/);
});

test('a profile whose start was overwritten is a gap', () => {
  const [, lost] = profileOf('lost', 5);
  const file = traceOf(lost, profileOf('work', 3));
  assert.deepEqual(selfOf(file), { work: 3 });
  assert.match(reportOf(file).notes.join(), /lost the start of a profile, whose 5 samples/);
  assertFails(['report', traceOf(lost)], 'lost the start');
});

test('a profile may be one event, as the Performance panel saves that of Node', () => {
  const { cpuProfile, timeDeltas } = profileOf('work', 3)[1].args.data;
  const data = { cpuProfile: { ...cpuProfile, timeDeltas, startTime: 5 } };
  assert.deepEqual(selfOf(traceOf({ name: 'CpuProfile', pid: 1, args: { data } })), { work: 3 });
});

test("a wrapper is the engine's, also where it has the place of the function that it calls", () => {
  const module = saved(assembled('(module (func $work (export "work") nop))'), 'm.wasm');
  for (const functionName of ['js-to-wasm::', 'JSToWasmWrapper', 'wasm-to-js:i:']) {
    const place = { url: 'http://localhost/m.wasm', scriptId: 5, lineNumber: 0, columnNumber: 32 };
    const [start, piece] = profileOf('work', 2);
    piece.args.data.cpuProfile.nodes = [
      { id: 1, callFrame: { functionName: '(root)' } },
      { id: 3, parent: 1, callFrame: { ...place, codeType: 'JS', functionName } },
      { id: 2, parent: 3, callFrame: { ...place, codeType: 'wasm', functionName: 'work' } },
    ];
    const report = reportOf(traceOf(start, piece), '--module', module);
    assert.deepEqual(column(report, 'kind'), { [functionName]: 'engine', work: 'guest' });
  }
});

test("the threads of Node's files stay apart in a merge", () => {
  const cwd = scratch();
  const script = `new (require('worker_threads').Worker)('for (let i = 0; i < 1e8; i++);', { eval: true })`;
  const { stdout } = run(process.execPath, ['--cpu-prof', '-p', `${script}; process.pid`], { cwd });
  const files = fs.readdirSync(cwd).map((name) => path.join(cwd, name));
  // On a busy machine, they would seem to have two rates.
  for (const file of files) {
    const json = JSON.parse(fs.readFileSync(file, 'utf8'));
    fs.writeFileSync(file, JSON.stringify({ ...json, timeDeltas: json.timeDeltas.fill(1000) }));
  }
  run(command, ['merge', ...files, '-o', path.join(cwd, 'all.prof')]);
  const { threads } = reportOf(path.join(cwd, 'all.prof'));
  assert.deepEqual(threads.map(({ name, process_id }) => `${process_id} ${name}`).sort(), [
    `${stdout.trim()} main`,
    `${stdout.trim()} worker 1`,
  ]);
});
