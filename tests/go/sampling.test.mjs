// Sampled stacks of Go programs, against Go's own stack traces and against known shares.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { setTimeout } from 'node:timers/promises';

import {
  buildGo,
  lineOf,
  printedTraces,
  sourceStacksOf,
  totalWith,
  tracesIn,
} from '../support/go.mjs';
import {
  command,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { confined, isAllowed, recordWith, sampler } from '../support/record.mjs';
import { record } from '../support/sampling.mjs';
import { buildHost, needCommand } from '../support/wasmtime-hosts.mjs';

function assertShare(long, short, margin = 0.03) {
  assert.ok(long + short > 500, `${long + short} samples`);
  assert.ok(Math.abs(long / (long + short) - 0.75) < margin, `${long} and ${short}`);
}

/** The way that `record` chooses by itself, or nothing if the test is skipped. */
function usualWay(t) {
  if (isAllowed(sampler('ptrace'))) return { name: 'perf', argv: [...confined('none'), 'record'] };
  return void t.skip('the kernel forbids ptrace');
}

function assertTraces({ profile, stderr }) {
  assert.deepEqual(tracesIn(sourceStacksOf(profile)), printedTraces(stderr));
}

const endless = '2000000000';

async function until(condition) {
  for (const end = Date.now() + 300_000; !condition(); await setTimeout(500)) {
    assert.ok(Date.now() < end, `never ${condition}`);
  }
}

/**
 * Records a command that runs until it is told to end. How soon ptrace starts, and how often it can
 * look, depend on the machine's load, so no fixed amount of work is sure to give enough samples.
 */
async function recordUntil(t, { argv }, args, hasEnough, finish = (child) => child.kill()) {
  const profile = path.join(scratch(), 'record.prof');
  const child = spawn(argv[0], [...argv.slice(1), '-q', '-o', profile, '--', ...args], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let [stderr, isRunning] = ['', true];
  child.stderr.on('data', (text) => (stderr += text));
  const closed = once(child, 'close').finally(() => (isRunning = false));
  t.after(() => isRunning && process.kill(-child.pid, 'SIGKILL'));
  await until(() => {
    assert.ok(isRunning, stderr);
    return (
      fs.statSync(profile, { throwIfNoEntry: false })?.size && hasEnough(sourceStacksOf(profile))
    );
  });
  await finish(child, profile);
  const [status, signal] = await closed;
  return { status, signal, stderr, profile };
}

/** Enough to have seen each of the program's traces, and to have had a chance of a wrong one. */
const hasTraces = (stacks) => tracesIn(stacks).length >= 7 && totalWith(stacks, 'main.here') > 700;

test('run: a known split, by inclusive share and by the line of each call', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const stacks = sourceStacksOf(record(['--rate', '4000', app.module, 'split', '1000']).profile);
  assertShare(totalWith(stacks, 'main.threeQuarters'), totalWith(stacks, 'main.quarter'));
  const onLine = (label) => (frame) => frame.name === 'main.split' && frame.line === lineOf(label);
  assertShare(totalWith(stacks, onLine('long call')), totalWith(stacks, onLine('short call')));
  assert.ok(totalWith(stacks, 'main.split') > 0.95 * totalWith(stacks, 'main.spin'));
});

test('run: a known split between the lines of two loops', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const report = reportOf(record(['--rate', '4000', app.module, 'loops', '1000']).profile);
  const on = (label) =>
    report.lines.find(({ file, line }) => file.endsWith('main.go') && line === lineOf(label)).self;
  assertShare(on('long loop'), on('short loop'));
  assert.match(report.notes.join(), /gives lines only to calls and branches/);
  assert.match(JSON.stringify(report), /"resolution":"approximate line"/);
});

test("run: callers and their lines are those of Go's stack traces", (t) => {
  const app = buildGo(t);
  if (app) assertTraces(record(['--rate', '4000', app.module, 'traces', '100']));
});

test('run: the same after wasm-opt, and without a name section', (t) => {
  const [app, wasmOpt] = [buildGo(t), needTool(t, 'binaryen/wasm-opt')];
  if (!app || !wasmOpt) return;
  const smaller = path.join(scratch(), 'smaller.wasm');
  const features = ['bulk-memory', 'nontrapping-float-to-int', 'sign-ext'];
  run(wasmOpt, ['-O1', ...features.map((name) => `--enable-${name}`), app.module, '-o', smaller]);
  assertTraces(record(['-C', 'compiler=winch', '--rate', '4000', smaller, 'traces', '100']));
});

test("run: esbuild's stacks reach the start of their goroutine", () => {
  const input = fs.readFileSync(path.join(corpusFolder, 'esbuild.input.js'));
  const stacks = sourceStacksOf(
    record(
      ['-C', 'compiler=winch', '-W', 'max-wasm-stack=8000000', corpus('esbuild'), '--minify'],
      { input },
    ).profile,
  );
  const startingAt = (...roots) => stacks.filter(({ frames }) => roots.includes(frames[0].name));
  const isOwn = ({ name }) => name.startsWith('github.com/evanw/');
  const [whole, total] = [startingAt('runtime.goexit'), stacks].map((some) =>
    totalWith(some, isOwn),
  );
  assert.ok(total > 100 && whole > 0.97 * total, `${whole} of ${total}`);
  // The bundler starts a goroutine for each file to parse.
  const isParser = ({ name }) => name.endsWith('js_parser.(*parser).parseStmt');
  const parsing = startingAt('runtime.goexit').filter(({ frames }) => frames.some(isParser));
  assert.ok(parsing.length > 0);
  for (const { frames } of parsing) {
    assert.match(frames[1].name, /internal\/bundler\./);
    assert.ok(frames.some(({ name }) => name.endsWith('js_parser.Parse')));
  }
});

test('run: an export of a reactor keeps its callees when they are resumed', (t) => {
  const app = buildGo(t, { file: 'library.go', flags: ['-buildmode=c-shared'] });
  if (!app) return;
  const stacks = sourceStacksOf(record(['--invoke', 'work', app.module, '100']).profile);
  const working = stacks.filter(({ frames }) => frames.at(-1).name === 'main.spin');
  const names = new Set(working.map(({ frames }) => frames.map(({ name }) => name).join(' ')));
  names.delete('[incomplete] main.spin');
  assert.deepEqual([...names], ['work main.exported main.spin']);
});

test("record: callers are those of Go's stack traces in Wasmtime's command", async (t) => {
  const [app, wasmtime, way] = [buildGo(t), needCommand(t), usualWay(t)];
  if (!app || !wasmtime || !way) return;
  assertTraces(await recordUntil(t, way, [wasmtime, app.module, 'traces', endless], hasTraces));
});

for (const [tool, os, nodeTool] of [
  ['go', 'wasip1', undefined],
  ['go', 'js', 'node/node'],
  ['old-go/go', 'js', undefined],
]) {
  test(`record: and in ${nodeTool ? 'the newest ' : ''}Node, from ${tool} for ${os}`, async (t) => {
    const [app, way] = [buildGo(t, { tool, os }), usualWay(t)];
    const node = nodeTool ? needTool(t, nodeTool) : process.execPath;
    if (!app || !way || !node) return;
    assertTraces(await recordUntil(t, way, [node, ...app.inNode, 'traces', endless], hasTraces));
  });
}

test('record: a known split, where only ptrace is allowed', async (t) => {
  const app = buildGo(t, { os: 'js' });
  if (!app || !usualWay(t)) return;
  const args = [process.execPath, ...app.inNode, 'split', endless];
  const sharesIn = (stacks) =>
    ['main.threeQuarters', 'main.quarter'].map((name) => totalWith(stacks, name));
  const hasEnough = (stacks) => totalWith(stacks, 'main.split') > 2500;
  const { profile } = await recordUntil(t, sampler('ptrace'), args, hasEnough);
  const [long, short] = sharesIn(sourceStacksOf(profile));
  // A busy machine leaves ptrace few looks. The note's figure is two standard errors of a share of
  // the whole profile.
  const { notes, total } = reportOf(profile);
  const noted = Number(notes.join().match(/off by (\d+) points/)?.[1] ?? 0);
  assertShare(long, short, Math.max(0.1, 0.025 * noted * Math.sqrt(total / (long + short))));
});

test('record: with perf events alone, resumed functions are marked incomplete', (t) => {
  const [app, way] = [buildGo(t, { os: 'js' }), sampler('perf')];
  if (!app) return;
  if (!isAllowed(way)) return t.skip('the kernel forbids perf events');
  const args = ['-q', '--', process.execPath, ...app.inNode, 'split', '100'];
  const { profile } = recordWith(way, args);
  const spinning = sourceStacksOf(profile).filter(({ frames }) =>
    frames.some(({ name }) => name === 'main.spin'),
  );
  assert.deepEqual([...new Set(spinning.map(({ frames }) => frames[0].name))], ['[incomplete]']);
  assert.match(reportOf(profile).notes.join(), /callers of a Go function that was resumed/);
});

test('record: so are they in an engine that gives only names', (t) => {
  const [app, wasmer, way] = [buildGo(t), needTool(t, 'wasmer/wasmer'), usualWay(t)];
  if (!app || !wasmer || !way) return;
  const args = ['-q', '--', wasmer, 'run', '--profiler', 'perfmap', app.module, 'split', '100'];
  const env = { ...process.env, WASMER_DIR: scratch(), WASMER_CACHE_DIR: scratch() };
  const spinning = sourceStacksOf(recordWith(way, args, { env }).profile).filter(({ frames }) =>
    frames.some(({ name }) => name.includes('main.spin')),
  );
  assert.deepEqual([...new Set(spinning.map(({ frames }) => frames[0].name))], ['[incomplete]']);
});

test("and so in V8's own profile", (t) => {
  const app = buildGo(t, { os: 'js' });
  if (!app) return;
  const cwd = scratch();
  const options = ['--cpu-prof', '--cpu-prof-name=go.cpuprofile'];
  run(process.execPath, [...options, ...app.inNode, 'split', '100'], { cwd });
  const { stdout } = run(command, ['report', '--format', 'folded', 'go.cpuprofile'], { cwd });
  const spinning = stdout.split('\n').filter((line) => line.includes('main.spin'));
  // V8 now and then loses the callers of a function that it stops at its very start or end.
  const sum = (lines) => lines.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  const marked = spinning.filter((line) => line.startsWith('[incomplete];'));
  assert.ok(sum(marked) > sum(spinning) / 2, stdout);
  assert.doesNotMatch(spinning.join(), /wasm_pc_f_loop/);
});

/** The distinct stacks that end in main.spin and have their callers, each as `textOf` gives it. */
function spinningIn(stacks, textOf) {
  const whole = stacks
    .map(({ frames }) => frames.map(({ name }) => name))
    .filter((names) => names.at(-1) === 'main.spin' && names[0] !== '[incomplete]');
  return [...new Set(whole.map(textOf))].sort();
}

test('record: a callback runs under the Go code that called JavaScript, or alone', async (t) => {
  const [app, way] = [buildGo(t, { os: 'js', file: 'callbacks.go' }), usualWay(t)];
  if (!app || !way) return;
  const kept = /^(main\.|runtime\.(goexit|handleEvent)$)/;
  const pathsIn = (stacks) =>
    spinningIn(stacks, (names) => names.filter((name) => kept.test(name)).join(' '));
  const args = [process.execPath, ...app.inNode];
  const { profile } = await recordUntil(t, way, args, (stacks) => pathsIn(stacks).length >= 2);
  assert.deepEqual(pathsIn(sourceStacksOf(profile)), [
    'runtime.goexit main.main runtime.handleEvent main.nested main.spin',
    'runtime.goexit runtime.handleEvent main.timed main.spin',
  ]);
});

test('record: several instances and threads, in a child that keeps its exit status', async (t) => {
  const [app, way] = [
    buildGo(t, { file: 'library.go', flags: ['-buildmode=c-shared'] }),
    usualWay(t),
  ];
  if (!app || !way) return;
  const [script, end] = [
    path.join(root, 'tests/programs/go/instances.cjs'),
    path.join(scratch(), 'end'),
  ];
  const shell = ['sh', '-c', '"$@"; exit $(($? + 1))', 'sh'];
  const args = [...shell, process.execPath, script, app.module, end];
  const hasEnough = (stacks) => totalWith(stacks, 'main.exported') > 300;
  const finish = () => fs.writeFileSync(end, '');
  const { profile, status } = await recordUntil(t, way, args, hasEnough, finish);
  assert.equal(status, 8);
  const callers = spinningIn(sourceStacksOf(profile), (names) => names.slice(-3).join(' '));
  assert.deepEqual(callers, ['work main.exported main.spin']);
});

test('record: a traced job is stopped, continued and ended by signals to its group', async (t) => {
  const [app, way] = [buildGo(t, { os: 'js' }), usualWay(t)];
  if (!app || !way) return;
  const args = [process.execPath, ...app.inNode, 'split', endless];
  const isTraced = (stacks) => totalWith(stacks, 'main.split') > 0;
  const { signal } = await recordUntil(t, way, args, isTraced, async ({ pid }, profile) => {
    process.kill(-pid, 'SIGSTOP');
    await until(() => /\) T/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8')));
    const before = totalWith(sourceStacksOf(profile), 'main.split');
    process.kill(-pid, 'SIGCONT');
    await until(() => totalWith(sourceStacksOf(profile), 'main.split') > before + 500);
    process.kill(-pid, 'SIGINT');
  });
  assert.equal(signal, 'SIGINT');
});

test('record: LeakSanitizer still works in a host that runs Go', (t) => {
  const [app, way] = [buildGo(t), usualWay(t)];
  if (!app || !way) return;
  const host = buildHost('wasi-host.c', '-fsanitize=address');
  const { stdout, stderr, profile } = recordWith(
    way,
    ['-q', '--', host, app.module, 'split', '300'],
    {
      env: { ...process.env, ASAN_OPTIONS: 'detect_leaks=1', LSAN_OPTIONS: '' },
    },
  );
  assert.match(stdout, /checked/, stderr);
  assert.ok(totalWith(sourceStacksOf(profile), 'main.spin') > 0);
});
