// `wasmscope browse` loses nothing quietly and leaves nothing behind, however threads and runs end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  browse,
  commandLineOf,
  filesIn,
  needChromium,
  pageOf,
  processesOf,
  serve,
  startBrowsing,
} from '../support/browse.mjs';
import { chromiumPath } from '../support/browser.mjs';
import { column } from '../support/counted.mjs';
import { attempt, command, emulated, root, run, scratch } from '../support/harness.mjs';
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

const leftNote =
  'wasmscope: A page was left. Whatever it or its workers ran after its beforeunload listeners is missing.\n';

async function tour(t, steps, options) {
  const files = { ...filesIn(path.join(root, 'tests/programs/browser/tour')), steps };
  for (const name of ['first', 'frame', 'last']) {
    files[`${name}.html`] = `<body><script type="module" src="${name}.js"></script>`;
  }
  const site = await serve(t, { ...files, 'app.wasm': app }, { 'content-security-policy': policy });
  const result = await browse([...options, '-q', `${site.url}first.html`]);
  assert.equal(result.stdout + result.stderr, leftNote);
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
  // The browser may close a window before its last word is through.
  assert.equal(stderr.replace(leftNote, ''), '');
  const self = column(report(), 'self');
  assert.ok(self.atOnce > 0 && self.survivor > 0);
});

const callsIn = (report) =>
  Object.fromEntries(Object.entries(column(report, 'calls')).filter(([, calls]) => calls > 0));
const loading = `const { exports } = (await WebAssembly.instantiateStreaming(fetch('app.wasm'))).instance;`;
const inWorker = `const heard = (worker) => new Promise((resolve) => (worker.onmessage = resolve));
  const start = (name) => new Worker(name, { type: 'module' });`;

test('what a frame or a worker runs as it ends is counted', async (t) => {
  if (!needChromium(t)) return;
  const site = folderOf({
    'app.wasm': app,
    'closing.js': `${loading}
      close();
      for (let i = 0; i < 20; i++) await null;
      exports.closed(1);
      postMessage('done');`,
    'frame.html': `<body onpagehide="run('leaving')"><script type="module">${loading}
      window.run = (name) => { exports[name](1); parent.ran.push(name); };
      document.addEventListener('visibilitychange', () => run('removedFrame'));
      onunload = () => run('last');
      parent.postMessage('done');</script>`,
    'index.html': pageOf(`${inWorker}
      window.ran = ['closed'];
      await heard(start('closing.js'));
      const frame = Object.assign(document.createElement('iframe'), { src: 'frame.html' });
      document.body.append(frame);
      await heard(window);
      frame.remove();
      console.log(ran.join());
      console.profileEnd();`),
  });
  const { stdout, stderr, report } = await browse(['--count', 'calls', '-q', site]);
  // Whether there is an unload event depends on the browser's version.
  assert.match(stdout, /^closed,leaving,removedFrame(,last)?\n$/);
  const ran = stdout.trim().split(',');
  assert.deepEqual(callsIn(report()), Object.fromEntries(ran.map((name) => [name, 1])));
  assert.doesNotMatch(stderr, /missing/);
});

test('a page that reloads is counted to its end, but its workers leave a note', async (t) => {
  if (!needChromium(t)) return;
  const reloading = (first) =>
    folderOf({
      'app.wasm': app,
      'worker.js': `${loading} postMessage(exports.survivor(1));`,
      'index.html': pageOf(`${loading} ${inWorker}
        if (sessionStorage.reloaded) console.profileEnd();
        else {
          ${first};
          sessionStorage.reloaded = true;
          onpagehide = () => exports.leaving(1);
          location.reload();
        }`),
    });
  const count = (first) => browse(['--count', 'calls', '-q', reloading(first)]);
  const alone = await count('');
  assert.deepEqual([callsIn(alone.report()), alone.stderr], [{ leaving: 1 }, '']);
  const { report, stderr } = await count(`await heard(start('worker.js'))`);
  assert.deepEqual([callsIn(report()), stderr], [{ leaving: 1, survivor: 1 }, leftNote]);
});

test('an earlier save does not hide that a worker ended unsaved', async (t) => {
  if (!needChromium(t)) return;
  const site = folderOf({
    'app.wasm': app,
    'inner.js': `${loading}
      onmessage = () => postMessage(exports.nested(1));
      navigator.locks.request('alive', () => new Promise(() => postMessage('ready')));`,
    'other.js': `navigator.locks.request('other', () => new Promise(() => postMessage('ready')));`,
    'outer.js': `${inWorker}
      const [inner, other] = [start('inner.js'), start('other.js')];
      await Promise.all([heard(inner), heard(other)]);
      other.terminate();
      await navigator.locks.request('other', () => {});
      inner.postMessage('run');
      await heard(inner);
      postMessage('done');
      close();`,
    'index.html': pageOf(`${inWorker}
      await heard(start('outer.js'));
      await navigator.locks.request('alive', () => {});
      console.profileEnd();`),
  });
  const { stderr } = await browse(['--count', 'calls', '-q', site]);
  assert.match(stderr, /Counts are missing from the worker inner.js, which ended before/);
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
    try {
      if (commandLineOf(id).includes('--type=renderer')) process.kill(Number(id), 'SIGKILL');
    } catch (error) {
      // The first crash may already have ended the whole browser.
      assert.equal(error.code, 'ESRCH');
    }
  }
  const { stderr, recording } = await ended;
  assert.match(stderr, /Counts are missing from the .* and others, which ended before/);
  assert.match(run(command, ['report', recording]).stdout, /Counts are missing/);
});

async function assertKillLeavesNothing({ child, ended, temporary }) {
  assert.ok(processesOf(temporary).length > 3 && fs.readdirSync(temporary).length === 1);
  child.kill('SIGKILL');
  await ended;
  const left = () => [...processesOf(temporary), ...fs.readdirSync(temporary)];
  for (const deadline = Date.now() + 120_000; left().length > 0 && Date.now() < deadline;) {
    await sleep(50);
  }
  assert.deepEqual(left(), []);
}

test('kill -9 leaves no process of the browser, and no profile', async (t) => {
  if (!needChromium(t)) return;
  const browsing = startBrowsing([siteOf(`console.log('ready')`)]);
  await browsing.printed(/ready/);
  await assertKillLeavesNothing(browsing);
});

/** The checkout and the cache may be closed to other users, so the command is copied. */
function asOrdinaryUser(site) {
  if (process.getuid() !== 0) return {};
  const [, library] = /libwasmtime.so => (\S+)/.exec(run('ldd', [command]).stdout);
  const folder = scratch();
  fs.copyFileSync(command, `${folder}/wasmscope`);
  fs.copyFileSync(library, `${folder}/libwasmtime.so`);
  run('chmod', ['-R', 'a+rX', folder, site]);
  fs.chmodSync(path.dirname(folder), 0o755);
  const user = { uid: 65534, gid: 65534 };
  return { words: [`${folder}/wasmscope`], env: { LD_LIBRARY_PATH: folder }, user };
}

test("an ordinary user samples in the browser's sandbox, and leaves nothing", async (t) => {
  if (!needChromium(t)) return;
  if (emulated) return t.skip('the command is a wrapper, which cannot be copied');
  const site = siteOf(`console.log('ready')`);
  const how = asOrdinaryUser(site);
  if (attempt('unshare', ['--user', '--pid', '--net', '--fork', 'true'], how.user).status !== 0) {
    return t.skip('this user cannot make the namespaces that the sandbox needs');
  }
  const { child, printed, ended, temporary } = startBrowsing([site], scratch(), how);
  await printed(/ready/);
  const commandLines = processesOf(temporary).map(commandLineOf).join();
  child.kill('SIGINT');
  const { status, stderr, report } = await ended;
  assert.equal(status, 0, stderr);
  assert.match(commandLines, /--type=renderer/);
  assert.doesNotMatch(commandLines, /--no-sandbox/);
  const self = column(report(), 'self');
  assert.ok(self.atOnce > 0 && self.survivor > 0);

  const killed = startBrowsing([site], scratch(), how);
  await killed.printed(/ready/);
  await assertKillLeavesNothing(killed);
});

test('a browser with a window is recorded until that closes', async (t) => {
  if (!needChromium(t)) return;
  // This platform has real windows, which it shows nowhere.
  const cwd = folderOf({
    browser: `#!/bin/sh\nexec '${chromiumPath}' --ozone-platform=headless "$@"`,
  });
  fs.chmodSync(`${cwd}/browser`, 0o755);
  const how = { browser: ['--browser', './browser'], env: { WAYLAND_DISPLAY: 'none' } };
  const args = ['--count', 'calls', siteOf('setInterval(close, 100)')];
  const { status, stderr, report } = await startBrowsing(args, cwd, how).ended;
  assert.equal(status, 0, stderr);
  assert.deepEqual(callsIn(report()), { atOnce: 1, survivor: 1 });
});

test('under nohup, a hangup does not end the run', async (t) => {
  if (!needChromium(t)) return;
  const how = { words: ['nohup', command] };
  const { child, printed, ended } = startBrowsing([siteOf(`console.log('ready')`)], scratch(), how);
  await printed(/ready/);
  child.kill('SIGHUP');
  child.kill('SIGINT');
  const { status, stderr } = await ended;
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /did not answer/);
});
