// `wasmscope browse` loses nothing quietly and leaves nothing behind, however threads and runs end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  browse,
  filesIn,
  needChromium,
  pageOf,
  processesOf,
  serve,
  startBrowsing,
} from '../support/browse.mjs';
import { column } from '../support/counted.mjs';
import { root, run, command } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { folderOf } from '../support/node.mjs';

const ways =
  `streamed compiled fromBytes atOnce outer nested closed terminated terminatedBusy shared
  service inWorklet removedFrame removedFrameWorker otherSite otherSiteWorker popup popupWorker
  reloaded leaving survivor last`.split(/\s+/);

const spinner = (name) => `(func $${name} (export "${name}") (param $n i32) (local $x i32)
  (loop $next
    (local.set $x (i32.add (i32.mul (local.get $x) (local.get $x)) (local.get $n)))
    (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (global.set $sink (local.get $x)))`;
const app = assembled(`(module (global $sink (export "sink") (mut i32) (i32.const 0))
  ${[...ways, 'filler'].map(spinner).join('')})`);

/** It forbids eval, inline scripts and all that the tour does not need. */
const policy = `default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; frame-src *`;

async function tour(t, steps, options) {
  const files = { ...filesIn(path.join(root, 'tests/programs/browser/tour')), steps };
  for (const name of ['first', 'frame', 'last']) {
    files[`${name}.html`] = `<body><script type="module" src="${name}.js"></script>`;
  }
  const site = await serve(t, { ...files, 'app.wasm': app }, { 'content-security-policy': policy });
  const result = await browse([...options, '-q', `${site.url}first.html`]);
  assert.equal(result.stdout + result.stderr, '');
  return result;
}

test('every call counts once, however its module is loaded and its thread ends', async (t) => {
  if (!needChromium(t)) return;
  const { report } = await tour(t, '1000', ['--count', 'calls']);
  const { filler, ...calls } = column(report(), 'calls');
  assert.deepEqual(calls, Object.fromEntries(ways.map((name) => [name, 1])));
  assert.ok(filler > 0);
});

test('every such call is sampled', async (t) => {
  if (!needChromium(t)) return;
  const { report } = await tour(t, '60000000', []);
  const { functions, threads } = report();
  const sampled = functions.filter((entry) => entry.module === 'app.wasm' && entry.self > 0);
  const names = new Set(sampled.map(({ name }) => name));
  assert.deepEqual(
    ways.filter((name) => !names.has(name)),
    [],
  );
  assert.ok(threads.some(({ name }) => name === 'shared_worker worker.js'));
});

const siteOf = (script) =>
  folderOf({
    'app.wasm': app,
    'worker.js': `WebAssembly.instantiateStreaming(fetch('app.wasm')).then(({ instance }) => {
      instance.exports.survivor(6e7);
      postMessage('done');
    })`,
    'index.html': pageOf(`
      const { exports } = (await WebAssembly.instantiateStreaming(fetch('app.wasm'))).instance;
      exports.atOnce(6e7);
      await new Promise((resolve) => (new Worker('worker.js').onmessage = resolve));
      ${script}`),
  });

test('closing the last window ends the run, and keeps its workers', async (t) => {
  if (!needChromium(t)) return;
  const { report, stderr } = await browse(['-q', siteOf('setInterval(close, 100)')]);
  assert.equal(stderr, '');
  const self = column(report(), 'self');
  assert.ok(self.atOnce > 0 && self.survivor > 0);
});

test('Ctrl-C keeps the counts of a thread that never returns', async (t) => {
  if (!needChromium(t)) return;
  const site = siteOf(`console.log('ready'); for (;;) exports.filler(1e9)`);
  const { child, printed, ended } = startBrowsing(['--count', 'blocks', site]);
  await printed(/ready/);
  child.kill('SIGINT');
  const { status, stderr, report } = await ended;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /interrupted/);
  assert.equal(column(report(), 'calls').survivor, 1);
});

test('--duration ends a page that never does, and one without wasm is an error', async (t) => {
  if (!needChromium(t)) return;
  const site = folderOf({ 'index.html': pageOf('for (;;);'), 'wasmscope.prof': 'earlier' });
  const { status, stderr, recording } = await startBrowsing(['--duration', '1', '.'], site).ended;
  assert.equal(status, 1);
  assert.match(stderr, /^wasmscope: no WebAssembly was seen to run, so wasmscope.prof was not/);
  assert.equal(fs.readFileSync(recording, 'utf8'), 'earlier');
});

test('a page that crashes leaves a note in place of its counts', async (t) => {
  if (!needChromium(t)) return;
  const site = siteOf(`console.log('ready')`);
  const { printed, ended, temporary } = startBrowsing(['--count', 'calls', '-q', site]);
  await printed(/ready/);
  for (const id of processesOf(temporary)) {
    const isRenderer = fs.readFileSync(`/proc/${id}/cmdline`, 'latin1').includes('--type=renderer');
    if (isRenderer) process.kill(Number(id), 'SIGKILL');
  }
  const { stderr, recording } = await ended;
  assert.match(stderr, /Counts are missing from the .* and others, which ended before/);
  assert.match(run(command, ['report', recording]).stdout, /Counts are missing/);
});

test('kill -9 leaves no process of the browser, and no profile', async (t) => {
  if (!needChromium(t)) return;
  const { child, printed, ended, temporary } = startBrowsing([siteOf(`console.log('ready')`)]);
  await printed(/ready/);
  assert.ok(processesOf(temporary).length > 3 && fs.readdirSync(temporary).length === 1);
  child.kill('SIGKILL');
  await ended;
  const left = () => [...processesOf(temporary), ...fs.readdirSync(temporary)];
  for (const deadline = Date.now() + 120_000; left().length > 0 && Date.now() < deadline;) {
    await sleep(50);
  }
  assert.deepEqual(left(), []);
});
