// Sampled stacks of Go programs, against Go's own stack traces and against known shares.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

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
import { needCommand } from '../support/wasmtime-hosts.mjs';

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

test('run: a known split, by inclusive share and by the line of each call', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const stacks = sourceStacksOf(record(['--rate', '4000', app.module, 'split', '500']).profile);
  assertShare(totalWith(stacks, 'main.threeQuarters'), totalWith(stacks, 'main.quarter'));
  const onLine = (label) => (frame) => frame.name === 'main.split' && frame.line === lineOf(label);
  assertShare(totalWith(stacks, onLine('long call')), totalWith(stacks, onLine('short call')));
  assert.ok(totalWith(stacks, 'main.split') > 0.95 * totalWith(stacks, 'main.spin'));
});

test('run: a known split between the lines of two loops', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const report = reportOf(record(['--rate', '4000', app.module, 'loops', '800']).profile);
  const on = (label) =>
    report.lines.find(({ file, line }) => file.endsWith('main.go') && line === lineOf(label)).self;
  assertShare(on('long loop'), on('short loop'));
  assert.match(report.notes.join(), /gives lines only to calls and branches/);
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

test("record: callers are those of Go's stack traces in Wasmtime's command", (t) => {
  const [app, wasmtime, way] = [buildGo(t), needCommand(t), usualWay(t)];
  if (!app || !wasmtime || !way) return;
  assertTraces(recordWith(way, ['-q', '--', wasmtime, app.module, 'traces', '400']));
});

for (const [tool, os, nodeTool] of [
  ['go', 'wasip1', undefined],
  ['go', 'js', 'node/node'],
  ['old-go/go', 'js', undefined],
]) {
  test(`record: and in ${nodeTool ? 'the newest ' : ''}Node, from ${tool} for ${os}`, (t) => {
    const [app, way] = [buildGo(t, { tool, os }), usualWay(t)];
    const node = nodeTool ? needTool(t, nodeTool) : process.execPath;
    if (!app || !way || !node) return;
    assertTraces(recordWith(way, ['-q', '--', node, ...app.inNode, 'traces', '400']));
  });
}

test('record: a known split, where only ptrace is allowed', (t) => {
  const app = buildGo(t, { os: 'js' });
  if (!app || !usualWay(t)) return;
  const args = ['-q', '--', process.execPath, ...app.inNode, 'split', '800'];
  const { profile } = recordWith(sampler('ptrace'), args);
  const stacks = sourceStacksOf(profile);
  // A busy machine leaves ptrace few looks. The note's figure is two standard errors.
  const notes = reportOf(profile).notes.join();
  const points = Math.max(9, 2 * Number(notes.match(/off by (\d+) points/)?.[1] ?? 0));
  const shares = ['main.threeQuarters', 'main.quarter'].map((name) => totalWith(stacks, name));
  assertShare(shares[0], shares[1], points / 100);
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
  assert.deepEqual([...new Set(spinning.map((line) => line.split(';')[0]))], ['[incomplete]']);
});

test('record: a callback runs under the Go code that called JavaScript, or alone', (t) => {
  const [app, way] = [buildGo(t, { os: 'js', file: 'callbacks.go' }), usualWay(t)];
  if (!app || !way) return;
  const { profile } = recordWith(way, ['-q', '--', process.execPath, ...app.inNode]);
  const kept = /^(main\.|runtime\.(goexit|handleEvent)$)/;
  const paths = sourceStacksOf(profile)
    .filter(({ frames }) => frames.at(-1).name === 'main.spin' && frames[0].name !== '[incomplete]')
    .map(({ frames }) => frames.flatMap(({ name }) => (kept.test(name) ? [name] : [])).join(' '));
  assert.deepEqual([...new Set(paths)].sort(), [
    'runtime.goexit main.main runtime.handleEvent main.nested main.spin',
    'runtime.goexit runtime.handleEvent main.timed main.spin',
  ]);
});

test('record: several instances and threads, in a child that keeps its exit status', (t) => {
  const [app, way] = [
    buildGo(t, { file: 'library.go', flags: ['-buildmode=c-shared'] }),
    usualWay(t),
  ];
  if (!app || !way) return;
  const script = path.join(root, 'tests/programs/go/instances.cjs');
  const child = ['sh', '-c', '"$@"; exit $(($? + 1))', 'sh', process.execPath, script, app.module];
  const { profile } = recordWith(way, ['-q', '--', ...child], { status: 8 });
  const callers = sourceStacksOf(profile)
    .filter(({ frames }) => frames.at(-1).name === 'main.spin' && frames[0].name !== '[incomplete]')
    .map(({ frames }) =>
      frames
        .slice(-3)
        .map(({ name }) => name)
        .join(' '),
    );
  assert.deepEqual([...new Set(callers)], ['work main.exported main.spin']);
});
