// The views of a heap: leaks in a program that never ends, several runs, bad frees, and the page.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { command, needTool, root, run, skipOutsideCi } from '../support/harness.mjs';
import { clang, countHeap, placeOf, placeOfRow, project } from '../support/heap/builds.mjs';
import { reportIn, totalsOf, wasmscope } from '../support/heap/builds.mjs';
import { settled, tableOf } from '../support/html.mjs';

const cwd = project();
clang(cwd, 'server.c', { linkFlags: ['-mexec-model=reactor'] });
const at = (word) => placeOf('server.c', word);
const must = (...args) => run(command, args, { cwd }).stdout;
const FIXED = 4 * 2 ** 20 + 8 * 10_000;
const SESSION = 24;

function served(requests) {
  const file = `${requests}.prof`;
  countHeap(cwd, '-q', '-o', file, '--invoke', 'serve', 'app.wasm', `${requests}`);
  return file;
}
const [few, many] = [served(100), served(5000)];

test('two collections of a running instance, compared, show only the leak', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  must('instrument', '--count', 'heap', 'app.wasm', '-o', 'counting.wasm');
  run(node, ['server.mjs', path.join(root, 'js/wasmscope.js')], { cwd });
  const diff = [
    'diff',
    'early',
    'late',
    '--module=app.wasm',
    '--metric=live',
    '--own',
    '--by=line',
  ];
  const { lines, total } = JSON.parse(must(...diff, '--format=json'));
  assert.equal(total.change, 1000 * SESSION);
  assert.deepEqual(
    lines.map((line) => [placeOfRow(line.in_new), line.change]),
    [[at('leaks'), 1000 * SESSION]],
  );
  assert.match(must(...diff), /^Change: \+23\.4 KiB live \(\+0\.56%\)$/m);
});

test('between two marks of a run that is interrupted, live is what grew', async () => {
  const args = ['run', '-q', '--count=heap', '-o', 'marks.prof', '--invoke=forever', 'app.wasm'];
  const child = spawn(command, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  await once(child, 'close');
  const part = ['marks.prof', '--own', '--between', 'warm..later'];
  const report = reportIn(cwd, ...part);
  assert.equal(report.metric, 'live');
  // The cache's blocks now come from another call of serve, which is no growth of their line.
  assert.deepEqual(
    report.lines.filter(({ self }) => self).map((row) => [placeOfRow(row), row.self]),
    [[at('leaks'), 1000 * SESSION]],
  );
  assert.match(report.warnings.join(), /lost 5000 bytes, so 'live' changed by \+19000 in all/);
  const { peak, allocations } = totalsOf(report);
  assert.deepEqual([peak, allocations], [undefined, 2000]);
  assert.match(wasmscope(cwd, 'report', ...part, '--metric=peak').stderr, /cannot divide.*'peak'/);
  const before = reportIn(cwd, 'marks.prof', '--between', '..warm');
  assert.equal(before.total, FIXED + 100 * SESSION + 5000);
});

test('of several runs the highest peak stands, and the rest adds up', () => {
  must('merge', few, many, few, '-o', 'merged.prof');
  const joined = Buffer.concat(
    [few, many, few].map((file) => fs.readFileSync(path.join(cwd, file))),
  );
  fs.writeFileSync(path.join(cwd, 'joined.prof'), joined);
  for (const file of ['merged.prof', 'joined.prof']) {
    const report = reportIn(cwd, file);
    const { peak, live } = totalsOf(report);
    assert.deepEqual([peak, live], [FIXED + 5000 * SESSION, 3 * FIXED + 5200 * SESSION]);
    assert.equal(report.series.length, 3);
    assert.match(must('report', file), /Of 3 runs or instances, 'peak' is the highest/);
  }
  assert.equal(wasmscope(cwd, 'diff', many, 'merged.prof', '--fail-above=0').status, 0);
  assert.match(must('diff', many, 'merged.prof', '--metric=live'), /\(old: 1; new: 3\)/);
});

test('the peaks of different programs add up only within a run, and then to a bound', (t) => {
  for (const size of [1000, 2000, 2500]) {
    const text = `#include <stdlib.h>
      __attribute__((export_name("go"))) void go(void) { void *volatile p = malloc(${size}); free(p); }`;
    fs.writeFileSync(path.join(cwd, `${size}.c`), text);
    const flags = ['--target=wasm32-wasi', '-O2', '-g'];
    run('clang', [...flags, '-c', `${size}.c`], { cwd });
    run(
      'clang',
      ['--target=wasm32-wasi', '-mexec-model=reactor', `${size}.o`, '-o', `${size}.wasm`],
      { cwd },
    );
  }
  const append = (size) => countHeap(cwd, '--append', '-o', 'all.prof', '--invoke=go', size);
  /** The peak is the same after a merge. */
  const assertPeak = (total, accuracy, modules) => {
    must('merge', 'all.prof', '-o', `flat-${total}.prof`);
    for (const file of ['all.prof', `flat-${total}.prof`]) {
      const report = reportIn(cwd, file);
      assert.deepEqual([report.total, report.metrics[0].accuracy], [total, accuracy]);
      const holders = report.modules.filter(({ self }) => self).map(({ self }) => self);
      assert.deepEqual(holders, modules);
      assert.equal(/^at most .* peak/m.test(must('report', file)), accuracy === 'bounded');
      assert.equal('warnings' in report, accuracy === 'bounded');
    }
  };
  append('2000.wasm');
  append('1000.wasm');
  assertPeak(2000, 'exact', [2000]);
  assert.equal(totalsOf(reportIn(cwd, 'all.prof')).allocated, 3000);

  const node = needTool(t, 'node/node');
  if (!node) return;
  const script = `for (const file of ['1000.wasm', '2000.wasm'])
    new WebAssembly.Instance(new WebAssembly.Module(require('fs').readFileSync(file))).exports.go();`;
  must('record', '--count=heap', '--append', '-o', 'all.prof', '--', node, '-e', script);
  append('2500.wasm');
  assertPeak(3000, 'bounded', [2000, 1000]);
});

test('the gate takes every metric, and fails for a leak where there was none', () => {
  const gate = (...args) => wasmscope(cwd, 'diff', ...args);
  for (const metric of ['peak', 'live', 'allocated', 'allocations', 'grown']) {
    assert.equal(gate(few, many, '--metric', metric, '--fail-above=1').status, 1, metric);
    assert.equal(gate(many, few, '--metric', metric, '--fail-above=1').status, 0, metric);
  }
  assert.equal(gate(few, many, '--fail-above=2.8').status, 0);
  assert.match(gate(few, many, '--fail-above=2.7').stderr, /\+2\.75%.* grew most, by 115 KiB peak/);

  countHeap(cwd, '-q', '-o', 'idle.prof', '--invoke=idle', 'app.wasm');
  assert.equal(gate('idle.prof', 'idle.prof', '--metric=live', '--fail-above=0').status, 0);
  for (const format of ['text', 'markdown', 'json']) {
    const failed = gate('idle.prof', few, '--metric=live', '--fail-above=50', '--format', format);
    assert.equal(failed.status, 1);
    assert.match(failed.stderr, /changed by \+4\.08 MiB, more than the 50% allowed; serve grew/);
  }
});

test('the exports hold the bytes of the chosen metric', () => {
  const { total } = reportIn(cwd, many, '--metric=allocated');
  const exported = (format) => must('report', many, '--metric=allocated', '--format', format);
  const sum = (values) => values.reduce((all, value) => all + Number(value), 0);
  assert.equal(total, 4 * 2 ** 20 + 5000 * (10_000 + SESSION));
  assert.equal(sum(exported('folded').match(/\d+$/gm)), total);
  assert.match(exported('callgrind'), new RegExp(`^totals: ${total}$`, 'm'));
  const [{ unit, endValue }] = JSON.parse(exported('speedscope')).profiles;
  assert.deepEqual([unit, endValue], ['bytes', total]);
  const [{ samples }] = JSON.parse(exported('firefox')).threads;
  assert.deepEqual([samples.weightType, sum(samples.weight)], ['bytes', total]);
});

test('a double free is shown with its stack', () => {
  const { stderr } = wasmscope(cwd, 'run', '--count=heap', '--invoke=blunder', 'app.wasm');
  const stack = `bad-frees: 1 of 1\n  in close_session at ${at('twice')} .*\n  in blunder at ${at('closes')}\n`;
  assert.match(stderr, new RegExp(stack));
  assert.match(must('report', '--metric=bad-frees'), new RegExp(stack));
  assert.match(must('report'), /1 mistake: see --metric bad-frees/);
});

test('the page draws the live bytes and the memory of each run', async (t) => {
  if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
  must('merge', few, many, '-o', 'both.prof');
  must('report', 'both.prof', '-o', 'both.html');
  const memoryOf = (file) => (reportIn(cwd, file).series[0].points.at(-1)[2] / 2 ** 20).toFixed(2);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const { page, problems } = await openFile(browser, path.join(cwd, 'both.html'));
  await settled(page);
  const legend = () => page.locator('#series-legend > *').allTextContents();
  const memory = `memory ${memoryOf(many)} MiB`;
  assert.deepEqual(await legend(), ['Highest in 10,001 allocations:', 'live 4.19 MiB', memory]);

  // The share of a column of pixels that the live bytes fill.
  const filledAt = (across) =>
    page.$eval(
      '#series-canvas',
      (canvas, across) => {
        const height = canvas.height - 16;
        const copy = new globalThis.OffscreenCanvas(1, height).getContext('2d');
        copy.drawImage(canvas, -Math.floor(across * canvas.width), 0);
        const { data } = copy.getImageData(0, 0, 1, height);
        return data.filter((value, i) => i % 4 === 3 && value && data[i - 3] > 200).length / height;
      },
      across,
    );
  assert.ok((await filledAt(0.95)) > (await filledAt(0.05)) && (await filledAt(0.05)) > 0.8);

  await page.focus('#series-canvas');
  await page.keyboard.press('End');
  assert.deepEqual(await legend(), ['At 10,001 allocations:', 'live 4.19 MiB', memory]);
  await page.hover('#series-canvas');
  assert.match((await legend()).join(), /^At [45],\d+ allocations:,live 4\.1[34] MiB/);
  await page.selectOption('#series-choice', '1');
  assert.deepEqual((await legend()).slice(0, 2), ['Highest in 201 allocations:', 'live 4.08 MiB']);

  await page.click('#view-functions');
  const [{ Function: name, Peak, Live, Allocations }] = await tableOf(page);
  assert.deepEqual([name, Peak, Live, Allocations], ['serve', '4.08 MiB', '8.15 MiB', '5,102']);
  assert.deepEqual(problems, []);
});
