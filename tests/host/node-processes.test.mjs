// `record` on commands that start many Node processes, and on those that end abruptly.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { column } from '../support/counted.mjs';
import {
  attempt,
  command,
  needTool,
  reportOf,
  root,
  scratch,
  thorough,
} from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { markNames } from '../support/marks.mjs';
import { environmentOf, folderOf, nodes } from '../support/node.mjs';
import { isAllowed, sampler } from '../support/record.mjs';

const app = assembled(`(module (memory 1)
  (func $step)
  (func $work (export "work") (param $n i32)
    (loop (call $step) (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (func $spin (export "spin") (param $n i32)
    (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`);

const loading = `const { work, spin } = new WebAssembly.Instance(
  new WebAssembly.Module(require('fs').readFileSync('app.wasm'))).exports;`;

const appOf = (body, files) =>
  folderOf({ 'app.wasm': app, 'app.cjs': `${loading}\n${body}`, ...files });

function recorded(cwd, args, node, env = {}) {
  const all = { ...environmentOf(node), ...env };
  delete all.NODE_TEST_CONTEXT;
  const result = attempt(command, ['record', ...args], { cwd, env: all });
  return { ...result, report: () => reportOf(path.join(cwd, 'wasmscope.prof')) };
}

const stepsOf = (report) =>
  report.functions.find(({ module, name }) => module === 'app.wasm' && name === 'step').calls;

// Jest stays in one process when it has few workers, or has found the tests quick.
const runners = {
  'node:test': ['node --test', `const { test } = require('node:test');`],
  vitest: ['vitest run --globals', ''],
  jest: ['NODE_OPTIONS=--experimental-vm-modules jest --maxWorkers=2 --no-cache', ''],
};

function projectOf(script, imports) {
  const testOf = (steps) => `${imports} ${loading}
    test('works', () => {
      work(${steps});
      const used = () => parseInt(require('fs').readFileSync('/proc/thread-self/schedstat')) / 1e6;
      for (const end = used() + 200; used() < end; ) spin(1e7);
      require('fs').appendFileSync('processes', process.pid + ' ');
    }, 60000);`;
  const cwd = folderOf({
    'app.wasm': app,
    'package.json': JSON.stringify({ scripts: { test: script } }),
    'a.test.js': testOf(1),
    'b.test.js': testOf(20),
    'c.test.js': testOf(300),
  });
  fs.mkdirSync(path.join(cwd, 'node_modules'));
  fs.symlinkSync(path.join(root, 'node_modules/.bin'), path.join(cwd, 'node_modules/.bin'));
  return cwd;
}

for (const node of nodes) {
  const version = attempt(node, ['--version']).stdout.trim();
  const kinds = ['calls', 'blocks', ...(parseInt(version.slice(1)) >= 22 ? ['stacks'] : [])];

  for (const [name, [script, imports]] of Object.entries(runners)) {
    const npmTest = ['--', 'npm', '--no-update-notifier', 'test'];

    test(`${version}: npm test with ${name} is counted`, () => {
      const cwd = projectOf(script, imports);
      const result = recorded(cwd, ['--count', 'blocks', ...npmTest], node);
      assert.equal(result.status, 0, result.stdout + result.stderr);
      const processes = fs.readFileSync(path.join(cwd, 'processes'), 'utf8').trim().split(' ');
      assert.ok(new Set(processes).size > 1);
      assert.equal(stepsOf(result.report()), 321);
      assert.doesNotMatch(result.stderr, /missing|Inexact/);
    });

    if (!thorough && node !== nodes.at(-1)) continue;

    test(`${version}: npm test with ${name} is sampled`, (t) => {
      if (!['perf', 'ptrace'].map(sampler).some(isAllowed)) return t.skip('no sampling is allowed');
      const result = recorded(projectOf(script, imports), npmTest, node);
      assert.equal(result.status, 0, result.stdout + result.stderr);
      const { functions, run } = result.report();
      const { self } = functions.find((entry) => entry.name === 'spin');
      assert.ok(self + run.lost_samples > 500 && self < 700, result.stderr);
      assert.doesNotMatch(result.stderr, /missing/);
    });
  }

  test(`${version}: counts outlast kill -9, an abort and a crash`, () => {
    for (const [ending, signal] of [
      [`process.kill(process.pid, 'SIGKILL')`, 'SIGKILL'],
      [`process.abort()`, 'SIGABRT'],
      [`process.kill(process.pid, 'SIGBUS')`, 'SIGBUS'],
    ]) {
      for (const kind of signal === 'SIGKILL' ? kinds : ['blocks']) {
        const args = ['--count', kind, 'sh', '-c', 'ulimit -c 0; exec node app.cjs'];
        const result = recorded(appOf(`work(7); ${ending};`), args, node);
        assert.equal(result.signal, signal, result.stderr);
        assert.deepEqual(column(result.report(), 'calls'), { step: 7, work: 1, spin: 0 });
        assert.equal(result.report().exact, kind === 'calls');
      }
    }
  });

  test(`${version}: a busy child dies of SIGTERM, and its counts are kept`, () => {
    const cwd = appOf(`if (process.argv[2]) {
      work(5);
      require('fs').writeSync(1, 'ready');
      for (;;) spin(1e9);
    }
    const child = require('child_process').spawn(process.execPath, [__filename, 'child'], { env: {} });
    child.stdout.on('data', () => child.kill());
    child.on('exit', (_, signal) => { work(1); console.log(signal); });`);
    const result = recorded(cwd, ['--count', 'calls', 'node', 'app.cjs'], node);
    assert.equal(result.stdout, 'SIGTERM\n', result.stderr);
    assert.equal(stepsOf(result.report()), 6);
  });

  test(`${version}: Node's modules are not loaded early, and are followed however they are`, () => {
    const ways = {
      'static.mjs': `import { execFileSync } from 'node:child_process';
        import { Worker } from 'node:worker_threads'; import { performance } from 'node:perf_hooks';`,
      'dynamic.mjs': `const { execFileSync } = await import('child_process');
        const { Worker } = await import('worker_threads');`,
      'common.cjs': `console.log(process.moduleLoadList.filter((name) => /child_|perf_hooks|worker_t/.test(name)));
        const { execFileSync } = require('child_process'), { Worker } = require('worker_threads');`,
    };
    for (const [name, imports] of Object.entries(ways)) {
      const cwd = appOf('work(10);', {
        [name]: `${imports} performance.mark('first');
          execFileSync(process.execPath, ['app.cjs'], { env: {} });
          new Worker('./app.cjs', { env: {} });`,
      });
      const result = recorded(cwd, ['--count', 'calls', 'node', name], node);
      assert.equal(result.stdout, name === 'common.cjs' ? '[]\n' : '', result.stderr);
      assert.equal(stepsOf(result.report()), 20, name);
      assert.deepEqual(markNames(result.report()), ['first'], name);
    }
  });

  test(`${version}: a program that has changed built-in objects can still load Node's modules`, () => {
    const cwd = folderOf({
      'app.wasm': app,
      'app.cjs': `const fs = require('fs'), { set } = Reflect;
        Object.defineProperty(fs, 'promises', { value: Object.freeze({ readFile() {} }) });
        Reflect.set = () => { throw new Error('called'); };
        const { readFile } = require('fs/promises');
        Reflect.set = set;
        Object.prototype.get = () => 'inherited';
        const seen = [process.moduleLoadList.slice.name, fs.readFile.length];
        delete Object.prototype.get;
        console.log(seen.join());
        readFile('app.wasm').then(WebAssembly.instantiate).then((it) => it.instance.exports.work(4));`,
    });
    const result = recorded(cwd, ['--count', 'calls', 'node', 'app.cjs'], node);
    assert.deepEqual([result.status, result.stdout], [0, 'slice,3\n'], result.stderr);
    assert.equal(stepsOf(result.report()), 4);
    assert.match(result.report().modules[0].module, /app\.wasm$/);
  });

  test(`${version}: counters that cannot be shared are saved at the end, or said to be missing`, () => {
    const cwd = appOf(`work(3); if (process.argv[2]) process.kill(process.pid, 'SIGKILL');`);
    const script = 'ulimit -f 100000; exec "$0" record --count calls sh -c "$1"';
    const args = ['-c', script, command, 'node app.cjs; node app.cjs dies; node app.cjs'];
    const { stderr } = attempt('sh', args, { cwd, env: environmentOf(node) });
    assert.match(stderr, /Counts are missing from 1 thread /);
    assert.equal(stepsOf(reportOf(path.join(cwd, 'wasmscope.prof'))), 6);
  });
}

test('a write that fails in Node is named, and never thrown into the program', () => {
  const cwd = appOf('work(1); console.log("done");');
  const script = 'node app.cjs; (ulimit -f 0; node app.cjs) | cat';
  const result = recorded(cwd, ['--count', 'calls', 'sh', '-c', script], nodes[0]);
  assert.deepEqual([result.status, result.stdout], [0, 'done\ndone\n'], result.stderr);
  assert.match(result.stderr, /Counts are missing: Node could not write .*File too large/);
});

test('for another host, --count names instrument', () => {
  const cwd = scratch();
  const result = recorded(cwd, ['--count', 'calls', 'sh', '-c', 'echo ran; exit 3'], nodes[0]);
  assert.deepEqual([result.status, result.stdout, fs.readdirSync(cwd)], [3, 'ran\n', []]);
  assert.match(result.stderr, /no Node process .* 'wasmscope instrument'/);
});

test('a child under the permission model runs, and is named as missing', () => {
  const flag = parseInt(process.versions.node) < 23 ? '--experimental-permission' : '--permission';
  const cwd = appOf(`work(1); require('child_process').execFileSync(
    process.execPath, ['${flag}', '--no-warnings', '-p', '7'], { stdio: 'inherit' });`);
  const result = recorded(cwd, ['--count', 'calls', 'node', 'app.cjs'], nodes[0]);
  assert.deepEqual([result.status, result.stdout], [0, '7\n'], result.stderr);
  assert.match(result.stderr, /permission model/);
});

test('a Node whose NODE_OPTIONS a script overwrote is named as missing', () => {
  const cwd = appOf('work(1); setTimeout(() => {}, 500);');
  const script = 'node app.cjs; NODE_OPTIONS=--no-warnings node app.cjs; env -i "$0" app.cjs';
  const result = recorded(cwd, ['--count', 'calls', 'sh', '-c', script, nodes[0]], nodes[0]);
  assert.match(result.stderr, /2 Node processes ran without wasmscope's addon/);
  assert.deepEqual([stepsOf(result.report()), result.report().exact], [1, false]);
});

test('so is one that is orphaned at once, or short-lived, but not one that runs no program', (t) => {
  if (!isAllowed(sampler('perf'))) return t.skip('the kernel forbids perf');
  const cwd = appOf('work(1);');
  const countedWith = (rest) =>
    recorded(cwd, ['--count', 'calls', 'sh', '-c', `node app.cjs; ${rest}`], nodes[0]);
  const bare = 'env -u NODE_OPTIONS node';
  const result = countedWith(`(${bare} app.cjs &) | cat; ${bare} app.cjs`);
  assert.match(result.stderr, /2 Node processes ran without/);
  assert.equal(result.report().exact, false);
  const whole = countedWith('node --version; node app.cjs');
  assert.deepEqual([stepsOf(whole.report()), whole.report().exact], [2, true], whole.stderr);
});

test('a Node that outlives the command is named, and is a gap if it has loaded wasm', async () => {
  const waiting = `require('fs').writeFileSync('ready', '');
    setInterval(() => require('fs').existsSync('go') && process.exit(), 20);`;
  for (const [head, note, exact] of [
    [loading, /1 Node process outlived the command, so the rest/, false],
    ['', /1 Node process outlived the command without having loaded wasm/, true],
  ]) {
    const cwd = appOf('work(1);', { 'server.cjs': `${head}\n${waiting}` });
    const script = `node server.cjs > /dev/null 2>&1 &
      while [ ! -e ready ]; do sleep 0.05; done; node app.cjs`;
    const args = ['--count', 'calls', 'sh', '-c', script];
    const result = recorded(cwd, args, nodes[0], { TMPDIR: scratch() });
    fs.writeFileSync(path.join(cwd, 'go'), '');
    await setTimeout(100);
    assert.match(result.stderr, note);
    assert.equal(result.report().exact, exact);
  }
});

test('another engine beside Node is named as missing', (t) => {
  const deno = needTool(t, 'deno/deno');
  if (!deno) return;
  const cwd = appOf('work(1);', { 'wait.js': 'setTimeout(() => {}, 500);' });
  const args = ['--count', 'calls', 'sh', '-c', 'node app.cjs; "$0" run wait.js', deno];
  const result = recorded(cwd, args, nodes[0], { DENO_DIR: scratch(), DENO_NO_UPDATE_CHECK: '1' });
  assert.match(result.stderr, /ran Deno, and any wasm there is missing.*'wasmscope instrument'/);
  assert.deepEqual([stepsOf(result.report()), result.report().exact], [1, false]);
});

test('but not one that only starts a script of package.json', (t) => {
  const deno = needTool(t, 'deno/deno');
  if (!deno) return;
  const scripts = { test: `${nodes[0]} app.cjs` };
  const cwd = appOf('work(1);', { 'package.json': JSON.stringify({ scripts }) });
  const env = { DENO_DIR: scratch(), DENO_NO_UPDATE_CHECK: '1' };
  const result = recorded(cwd, ['--count', 'calls', deno, 'task', 'test'], nodes[0], env);
  assert.deepEqual([stepsOf(result.report()), result.report().exact], [1, true], result.stderr);
});

test('a process that outlives the command can still start Node', async () => {
  const cwd = scratch();
  const later = 'while [ ! -e go ]; do sleep 0.1; done; node -p 7 > part 2>&1; mv part out';
  const args = ['--count', 'calls', 'sh', '-c', `(${later}) > /dev/null 2>&1 &`];
  assert.equal(recorded(cwd, args, nodes[0], { TMPDIR: scratch() }).status, 0);
  fs.writeFileSync(path.join(cwd, 'go'), '');
  while (!fs.existsSync(path.join(cwd, 'out'))) await setTimeout(50);
  assert.equal(fs.readFileSync(path.join(cwd, 'out'), 'utf8'), '7\n');
});
