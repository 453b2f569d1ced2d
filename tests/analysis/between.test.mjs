// --between on a timeline, in a made-up trace whose truth is known and in one of Chromium's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { command, reportOf, run, scratch, skipOutsideCi } from '../support/harness.mjs';
import { buildPhases, markNames, refusalOf, rowOf } from '../support/marks.mjs';
import { record } from '../support/sampling.mjs';

const view = (...args) => run(command, args).stdout;
const fresh = (name) => path.join(scratch(), name);

/** Each thread has a sample at each of the milliseconds 1 to 100, and marks as "NAME@MILLISECOND". */
function traceOf(...threads) {
  const traceEvents = threads.flatMap((marks, tid) => {
    const nodes = [
      { id: 1, callFrame: { functionName: '(root)' } },
      { id: 2, parent: 1, callFrame: { functionName: `thread${tid}` } },
    ];
    const cpuProfile = { nodes, samples: Array(100).fill(2) };
    const data = { cpuProfile, timeDeltas: Array(100).fill(1000) };
    return [
      { name: 'Profile', id: `${tid}`, pid: 1, tid, args: { data: { startTime: 0 } } },
      { name: 'ProfileChunk', id: `${tid}`, pid: 1, tid: 99, args: { data } },
      ...marks.map((mark) => {
        const [name, time] = mark.split('@');
        return { name, cat: 'blink.user_timing', ph: 'I', pid: 1, tid, ts: 1000 * time };
      }),
    ];
  });
  const file = fresh('trace.json');
  fs.writeFileSync(file, JSON.stringify({ traceEvents }));
  return file;
}

const totals = (profile, parts) =>
  Object.fromEntries(
    Object.keys(parts).map((part) => [part, reportOf(profile, '--between', part).total]),
  );
const expectTotals = (profile, parts) => assert.deepEqual(totals(profile, parts), parts);
const loop = traceOf(['ready@11', 'a@20', 'a@22', 'b@25', 'b@30', 'a@40', 'b@47', 'a@90']);

test('times and marks bound a part, and a region that repeats is the union', () => {
  expectTotals(loop, {
    '20ms..50ms': 30,
    '0.091s..': 10,
    '..5000us': 4,
    'ready..': 90,
    '..ready': 10,
    '..b': 24,
    'a..b': 5 + 7,
    'b..a': 15 + 43,
    'a..a': 70,
    'ready..21ms': 10,
  });
  assert.match(
    view('report', loop, '--between', 'a..b').replace(/\s+/g, ' '),
    /Only from "a" to "b", 2 times: 12 of 100 samples\. Left out: 1 more that never ended/,
  );
});

test('a name may hold dots or look like a time, and a timer needs only its name', () => {
  const profile = traceOf(['0..9@10', '5ms@30', 'job@50', 'job:end@58', 'wait...@70']);
  expectTotals(profile, { '0..9..5ms': 20, '5ms..': 71, '5.0ms..': 96, job: 8, 'wait.....': 31 });
});

test('a thread is divided by its own marks, or else by those of the others', () => {
  const profile = traceOf(['a@10', 'b@20', 'go@60'], ['a@15', 'b@40'], ['stop@65']);
  const each = (part) =>
    [0, 1, 2].map((i) => rowOf(reportOf(profile, '--between', part), `thread${i}`).self);
  assert.deepEqual(each('a..b'), [10, 25, 30]);
  assert.deepEqual(each('go..stop'), [5, 5, 5]);
});

test('in joined runs, an open end is that of each run', () => {
  const [once, twice] = [fresh('once.prof'), fresh('twice.prof')];
  run(command, ['merge', loop, traceOf([]), loop, '-o', once]);
  fs.writeFileSync(twice, Buffer.concat([fs.readFileSync(once), fs.readFileSync(once)]));
  expectTotals(twice, { 'ready..': 4 * 90, '..ready': 4 * 10, 'a..b': 4 * 12 });
});

test('every view shows the part', () => {
  const part = ['--between', 'a..b'];
  assert.equal(view('report', loop, ...part, '--format', 'folded').match(/ (\d+)\n$/)[1], '12');
  const { threads } = JSON.parse(view('report', loop, ...part, '--format', 'firefox'));
  assert.equal(threads[0].samples.length, 12);
  assert.equal(reportOf(loop, ...part, '--focus', 'thread0').total, 12);
  const other = traceOf(['a@10', 'b@34']);
  const diff = view('diff', loop, other, ...part);
  assert.match(diff, /12\b.*\b24\b/);
  assert.match(diff, /Only from "a" to "b"/);
});

test('a part that is not there is refused, with the marks that are', () => {
  assert.match(refusalOf(loop, 'redy..'), /"redy" is neither.*marks are "ready", "a", "b"\n/);
  assert.match(refusalOf(loop, '2..3'), /"2" is neither a mark nor a time/);
  assert.match(refusalOf(loop, 'ready'), /neither FROM\.\.TO nor a timer/);
  assert.match(refusalOf(loop, '5s..2s'), /ends before it starts/);
  assert.match(refusalOf(loop, '5s..'), /starts after the end/);
  assert.match(refusalOf(loop, 'b..ready'), /no such part/);
});

const module = buildPhases('-DHOST_MARKS');

test('a metric that cannot be divided is left out, or refused if it is the chosen one', () => {
  const job = ['-W', 'unknown-imports-trap', '--invoke', 'alone', module];
  const parts = [
    record([...job, '20000000', '1']),
    record(['--count', 'blocks', ...job, '9', '1']),
  ];
  const both = fresh('both.prof');
  run(command, ['merge', ...parts.map(({ profile }) => profile), '-o', both]);
  const report = reportOf(both, '--between', '1ms..');
  assert.deepEqual(
    report.metrics.map(({ name }) => name),
    ['cpu', 'wall'],
  );
  assert.equal(report.coverage, undefined);
  assert.match(report.notes.join(), /'instructions' is left out/);
  assert.match(view('annotate', both, '--between', '1ms..'), /Only from 1ms to the end/);
  assert.match(refusalOf(both, '1ms..', '--metric', 'calls'), /cannot divide the metric 'calls'/);
});

test('a run without the part does not lower the time per call', () => {
  const marked = buildPhases();
  const job = (name) => ['--invoke', name, marked, '10000000', '2'];
  const [timed, counted, unmarked] = [
    job('whole'),
    ['--count', 'blocks', ...job('whole')],
    job('alone'),
  ].map((options) => record(options).profile);
  const timeEach = (...profiles) => {
    const all = fresh('all.prof');
    run(command, ['merge', ...profiles, '-o', all]);
    return rowOf(reportOf(all, '--between', 'ready..'), 'step').ns_per_call;
  };
  assert.ok(timeEach(timed, counted) > 0);
  assert.equal(timeEach(timed, unmarked, counted), timeEach(timed, counted));
});

test("Chromium's traces give marks, and the page draws them", async (t) => {
  if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  const trace = fresh('trace.json');
  const categories = ['blink.console', 'blink.user_timing', 'disabled-by-default-v8.cpu_profiler'];
  await browser.startTracing(page, { path: trace, categories });
  await page.evaluate(
    (bytes) => {
      const compiled = new WebAssembly.Module(Uint8Array.from(bytes));
      const app = new WebAssembly.Instance(compiled, { host: { mark() {} } }).exports;
      const pause = () => {
        for (const start = Date.now(); Date.now() < start + 20;);
      };
      app.whole(2e7, 0);
      pause();
      performance.mark('ready');
      console.time('job');
      app.alone(4e7, 1);
      pause();
      console.timeEnd('job');
      app.whole(2e7, 0);
    },
    [...fs.readFileSync(module)],
  );
  await browser.stopTracing();
  assert.deepEqual(markNames(reportOf(trace)), ['ready', 'job', 'job:end']);
  const shown = (part) =>
    ['whole', 'alone'].filter((name) => rowOf(reportOf(trace, '--between', part), name).inclusive);
  assert.deepEqual(['..ready', 'job', 'job:end..'].map(shown), [['whole'], ['alone'], ['whole']]);

  const html = fresh('page.html');
  run(command, ['report', loop, '--between', 'ready..', '-o', html]);
  const opened = await openFile(browser, html);
  await opened.page.addInitScript(() => {
    const { prototype } = globalThis.CanvasRenderingContext2D;
    const { fillText } = prototype;
    prototype.fillText = function (text, ...rest) {
      globalThis.drewMark ||= text === 'ready';
      fillText.call(this, text, ...rest);
    };
  });
  await opened.page.reload();
  await opened.page.waitForFunction(() => globalThis.drewMark);
  assert.deepEqual(opened.problems, []);
});
