// The exports carry every metric and thread. Real readers say what they hold.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { chromiumPath, launchBrowser } from '../support/browser.mjs';
import { odd, oddlyNamed, threaded, written } from '../support/every-value.mjs';
import { compile, needTool, reportOf, run, skipOutsideCi } from '../support/harness.mjs';
import * as readers from '../support/readers.mjs';
import { record } from '../support/sampling.mjs';

const module = compile('two-phases.c');
const [time, blocks] = [[], ['--count', 'blocks']].map((how) => record([...how, module]).profile);
const both = written('both.prof', 'merge', time, blocks);
const report = reportOf(both);

test('pprof has a sample type for each metric, and the chosen one is its default', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const pprof = (file, ...options) => run(go, ['tool', 'pprof', ...options, file]).stdout;
  const typesOf = (...args) =>
    /^Samples:\n(.*)/m.exec(pprof(written('a.pprof', 'report', ...args), '-raw'))[1];
  assert.equal(
    typesOf(threaded),
    'samples/count cpu/nanoseconds[dflt] wall/nanoseconds sent/bytes held/bytes',
  );
  assert.equal(
    typesOf(both, '--metric', 'calls'),
    'calls/count[dflt] cpu/nanoseconds wall/nanoseconds instructions/count',
  );

  const file = written('both.pprof', 'report', both);
  for (const metric of ['instructions', 'calls']) {
    const alone = written('alone.pprof', 'report', blocks, '--metric', metric);
    assert.deepEqual(
      readers.readPprof(go, file, `-sample_index=${metric}`, '-lines'),
      readers.readPprof(go, alone, '-lines'),
    );
  }
  assert.equal(readers.readPprof(go, file).total, report.total);
});

test('pprof has threads as labels', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const file = written('a.pprof', 'report', threaded);
  const filters = ['thread=main', 'thread=worker', 'tid=8', 'process=host', 'pid=7'];
  assert.deepEqual(
    filters.map((filter) => readers.readPprof(go, file, `-tagfocus=${filter}`).self.get('work')),
    [2, 1, 1, 3, 3],
  );
});

test('the Firefox Profiler has a track for each metric of each thread, and marks', async (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  if (!fs.existsSync(readers.profilerCli)) return skipOutsideCi(t, 'profiler-cli is not installed');
  const tracks = [
    ['main', 2],
    ['worker', 1],
    ['main (wall)', 2],
    ['worker (wall)', 2],
    ['main (sent)', 100],
    ['worker (sent)', 20],
    ['worker (held)', 16],
  ];
  const [{ threads, processCount }, markers, ...functions] = await readers.askFirefox(
    node,
    written('a.firefox.json', 'report', threaded),
    ['thread', 'list', '--sort', 'index'],
    ['thread', 'markers', '--thread', 't-1', '--list'],
    ...tracks.map((_, i) => ['thread', 'functions', '--thread', `t-${i}`]),
  );
  const selfOf = ({ functions }) => functions.find(({ name }) => name === 'work').selfSamples;
  assert.deepEqual(
    threads.map(({ name }, i) => [name, selfOf(functions[i])]),
    tracks,
  );
  assert.deepEqual(
    [processCount, threads[1].processName, threads[1].pid, threads[1].tid],
    [1, 'host', '7', 8],
  );
  assert.deepEqual(
    threads.map(({ markerCount }) => markerCount),
    [0, 1, 0, 0, 0, 0, 0],
  );
  assert.match(JSON.stringify(markers), /"warm"/);
});

test('speedscope has a profile for each thread', async (t) => {
  if (!chromiumPath || !fs.existsSync(readers.speedscope)) {
    return skipOutsideCi(t, 'chromium or speedscope is not installed');
  }
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const { profiles } = await readers.readSpeedscope(
    browser,
    written('a.speedscope.json', 'report', threaded),
  );
  assert.deepEqual(
    profiles.map(({ name, total, self }) => [name, total, self.get('work')]),
    [
      ['main (7) in host (7)', 2e6, 2e6],
      ['worker (8) in host (7)', 1e6, 1e6],
    ],
  );
});

test("a metric's name and unit stay text in exports", (t) => {
  const exported = (name) => written(name, 'report', ...oddlyNamed());
  const parsed = (name) => JSON.parse(fs.readFileSync(exported(name), 'utf8'));
  assert.equal(parsed('a.firefox.json').threads[0].name, `main (${odd.name})`);
  assert.ok(parsed('a.speedscope.json').profiles[0].name.endsWith(`(${odd.name})`));
  const callgrind = exported('a.callgrind');
  assert.match(
    fs.readFileSync(callgrind, 'utf8'),
    /^desc: Metric: <b>"a\\nb\\x1b\npositions: line\nevents: x_y_fn__1____script_\n/m,
  );
  const annotate = needTool(t, 'callgrind_annotate');
  if (annotate) assert.equal(readers.readCallgrind(annotate, callgrind).total, 120);
});
