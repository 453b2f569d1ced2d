// Counts, coverage and symbols of Go programs, whose source says what they must be.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { buildGo, lineOf, printedTraces, sourceStacksOf, tracesIn } from '../support/go.mjs';
import { attempt, command, reportOf, run, scratch } from '../support/harness.mjs';
import { readTracefile } from '../support/lcov.mjs';
import { record } from '../support/sampling.mjs';

const goroutines = 30;
const expectedCalls = {
  'runtime.main': 1,
  'main.main': 1,
  'main.consume': goroutines,
  'main.descend': 501 * goroutines,
  'main.classify': 1000,
  'main.leaf': 250,
};

function assertCalls(profile, expected) {
  const report = reportOf(profile);
  const calls = Object.fromEntries(report.functions.map(({ name, calls }) => [name, calls]));
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((f) => [f, calls[f]])), expected);
  assert.ok(report.exact);
}

const runs = new Map();

/** Tests share equal runs. Winch compiles several times as fast. */
function count(args) {
  const key = args.join();
  if (!runs.has(key)) runs.set(key, record(['-C', 'compiler=winch', '--count', ...args]));
  return runs.get(key);
}

function countInNode(kind, { inNode }, ...args) {
  const profile = path.join(scratch(), 'node.prof');
  const options = ['-q', '--count', kind, '-o', profile, '--'];
  return { ...run(command, ['record', ...options, process.execPath, ...inNode, ...args]), profile };
}

for (const kind of ['calls', 'blocks', 'stacks']) {
  test(`${kind}: neither a resumption nor a larger stack is a call`, (t) => {
    const app = buildGo(t);
    if (!app) return;
    const { profile } = count([kind, app.module, 'counts', `${goroutines}`]);
    assertCalls(profile, expectedCalls);
  });

  test(`${kind}: nor in a reactor, all of whose functions the host might call`, (t) => {
    const app = buildGo(t, { file: 'library.go', flags: ['-buildmode=c-shared'] });
    if (!app) return;
    const { profile } = count([kind, '--invoke', 'work', app.module, '7']);
    assertCalls(profile, { work: 1, 'main.exported': 1, 'main.spin': 7 });
  });
}

test('with a guide, entries that are no calls are still exact', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const job = [app.module, 'counts', `${goroutines}`];
  const plain = count(['blocks', ...job]).profile;
  const guided = count(['blocks', '--guide', plain, ...job]).profile;
  assertCalls(guided, expectedCalls);
  const selfOf = (profile) =>
    reportOf(profile).functions.find((it) => it.name === 'main.classify').self;
  assert.equal(selfOf(guided), selfOf(plain));
});

test('Go 1.18 has the same calls, in Node', (t) => {
  const app = buildGo(t, { tool: 'old-go/go', os: 'js' });
  if (app)
    assertCalls(countInNode('blocks', app, 'counts', `${goroutines}`).profile, expectedCalls);
});

test("counted stacks and their lines are those of Go's stack traces", (t) => {
  const app = buildGo(t);
  if (!app) return;
  const { profile, stderr } = count(['stacks', app.module, 'traces', '2']);
  const stacks = sourceStacksOf(profile);
  // Counts fold recursion.
  const comparable = (traces) => traces.filter((trace) => !trace.includes('main.recursive'));
  const goroutineStacks = stacks.filter(({ frames }) => frames[0].name === 'runtime.goexit');
  assert.deepEqual(comparable(tracesIn(goroutineStacks)), comparable(printedTraces(stderr)));
  const roots = new Set(stacks.map(({ frames }) => frames[0].name));
  assert.deepEqual([...roots].sort(), ['_rt0_wasm_wasip1', 'runtime.goexit']);
});

test('counted stacks give a known split exactly', (t) => {
  const app = buildGo(t);
  if (!app) return;
  const { functions } = reportOf(count(['stacks', app.module, 'split', '3']).profile);
  const [long, short] = ['main.threeQuarters', 'main.quarter'].map(
    (wanted) => functions.find(({ name }) => name === wanted).inclusive,
  );
  assert.ok(Math.abs(long / (long + short) - 0.75) < 0.002, `${long} and ${short}`);
});

test("coverage has the source's lines and branches, and none of the runtime's checks", (t) => {
  const app = buildGo(t);
  if (!app) return;
  const { profile } = count(['blocks', app.module, 'counts', `${goroutines}`]);
  const text = run(command, ['report', '--format', 'lcov', profile]).stdout;
  const own = text.split('end_of_record').find((part) => part.includes('programs/go/main.go'));
  const { lines, branches, functions } = readTracefile(own)['main.go'];
  const counts = { tested: 1000, 'every fourth': 250, 'never true': 750, never: 0 };
  Object.assign(counts, { 'each number': 1000, 'each send': 1000 });
  for (const label in counts) assert.equal(lines[lineOf(label)], counts[label], label);
  assert.equal(lines[lineOf('tested') - 1], 1000);
  const armsOn = (label) => branches[lineOf(label)]?.flat().sort((a, b) => a - b);
  assert.deepEqual(armsOn('tested'), [250, 750]);
  assert.deepEqual(armsOn('never true'), [0, 750]);
  assert.equal(armsOn('each number'), undefined);
  assert.equal(branches[lineOf('tested') - 1], undefined);
  assert.equal(functions['main.traces'], 0);
  assert.match(run(command, ['report', profile]).stdout, /Lines are approximate/);
});

test('symbolize gives the lines of a trap in a stripped build', (t) => {
  const app = buildGo(t, { flags: ['-ldflags=-s'] });
  if (!app) return;
  const { stderr } = attempt(process.execPath, [...app.inNode, 'crash', '0']);
  assert.doesNotMatch(stderr, /main\.crash/);
  const { stdout } = run(command, ['symbolize', '--module', app.module], { input: stderr });
  assert.match(stdout, new RegExp(`main\\.crash \\(.*main\\.go:${lineOf('trap')}\\)`));
});
