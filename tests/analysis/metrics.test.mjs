// Views show whatever metrics a recording declares, alone or side by side.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { attempt, command, compile, corpus, corpusFolder, driver } from '../support/harness.mjs';
import { needTool, reportOf, root, run, scratch, skipOutsideCi } from '../support/harness.mjs';
import { htmlOf, settled, tableOf } from '../support/html.mjs';
import { record } from '../support/sampling.mjs';

const view = (...args) => run(command, args).stdout;
const named = (report, name) => report.functions.find((row) => row.name === name);
const merged = (...profiles) => {
  const file = path.join(scratch(), 'all.prof');
  run(command, ['merge', ...profiles, '-o', file]);
  return file;
};

const module = compile('sparks.c');
const counted = record(['--count', 'blocks', module]).profile;
const counts = reportOf(counted);

/** Each is [thread, function, value], which stands at the function's branch. Merging adds the names. */
function madeUp(...values) {
  const file = path.join(scratch(), 'sparks.prof');
  const fields = values.flatMap(([thread, name, value]) => {
    const { index } = named(counts, name);
    const { offset } = counts.branches.find((branch) => branch.index === index);
    return [thread, named(counts, '_start').index, index, offset, value];
  });
  run(driver('made_up_metric'), [module, file, ...fields.map(String)]);
  run(command, ['merge', '--module', module, file, '-o', file]);
  return file;
}

const sparks = madeUp(['left', 'grind', 500], ['right', 'grind', 250], ['right', 'sieve', 250]);

test('a made-up metric is in the tables, the tree and annotate', () => {
  const report = reportOf(sparks);
  assert.deepEqual([report.metric, report.unit, report.total], ['sparks', 'joules', 1000]);
  assert.deepEqual(
    report.metrics.map(({ name, unit, total }) => [name, unit, total]),
    [['sparks', 'joules', 1000]],
  );
  assert.match(
    view('report', sparks),
    /^1,000 joules[^]* sparks +function\n +75.0% +75.0% +750 +grind\n/,
  );
  assert.match(view('report', sparks, '--by', 'line'), /250 +sparks.c:9 +sieve +if \(n > 2\)/);
  assert.match(view('report', sparks, '--tree'), /100.0% +_start\n +75.0% +75.0% +\| grind\n/);
  assert.match(
    view('annotate', sparks),
    /75.0% +sparks.c:5 +if \(n > 1\).*\n.*\n +75.0% +0x\w+ +br_if/,
  );
});

test('threads have a row each, and are compared by name', () => {
  assert.deepEqual(
    reportOf(sparks).threads.map((row) => [row.process, row.name, row.self]),
    [
      ['mill', 'left', 500],
      ['mill', 'right', 500],
    ],
  );
  assert.match(
    view('report', sparks, '--by', 'thread'),
    /thread +process\n +50.0% +500 +left +mill\n/,
  );
  const later = madeUp(['right', 'grind', 700], ['left', 'grind', 500]);
  const { threads } = JSON.parse(view('diff', sparks, later, '--by', 'thread', '--format', 'json'));
  assert.deepEqual(
    threads.map((row) => [row.name, row.old, row.new]),
    [['right', 500, 700]],
  );
  assert.match(view('diff', sparks, later, '--by', 'thread'), /\+200 .* right \[mill\]/);
});

test('a made-up metric is compared, and gates', () => {
  const later = madeUp(['left', 'grind', 750], ['left', 'sieve', 300]);
  const { status, stdout, stderr } = attempt(command, ['diff', sparks, later, '--fail-above', '4']);
  assert.equal(status, 1);
  assert.match(stdout, /Change: \+50 joules \(\+5.00%\)/);
  assert.match(stderr, /sieve grew most, by 50 joules/);
  const beside = [merged(counted, sparks), merged(counted, later)];
  assert.match(view('diff', ...beside, '--metric', 'instructions'), /No function changed/);
  assert.match(view('diff', ...beside, '--metric', 'sparks'), /\+50 joules/);
});

test('a made-up metric is in the page', async (t) => {
  if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const { page } = await openFile(browser, htmlOf(sparks), { hash: '#view=functions' });
  await settled(page);
  const [first] = await tableOf(page);
  assert.match(JSON.stringify(first), /grind/);
  assert.match(JSON.stringify(first), /750/);
  assert.match(await page.textContent('body'), /1,000 joules/);
});

test('a made-up metric is in pprof', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const file = path.join(scratch(), 'sparks.pprof');
  run(command, ['report', merged(counted, sparks), '-o', file]);
  const { stdout } = run(go, ['tool', 'pprof', '-top', '-sample_index=sparks', file]);
  assert.match(stdout, /750\S* +75.00% .* grind/);
});

test('the header and a diff say how many runs were added up', () => {
  const twice = merged(counted, counted);
  assert.match(view('report', twice), / calls; 2 runs; /);
  assert.match(view('diff', twice, counted), /different numbers of runs \(old: 2; new: 1\)/);
});

test('an unknown metric is refused with those that there are', () => {
  const { status, stderr } = attempt(command, ['report', counted, '--metric', 'cpu']);
  assert.equal(status, 1);
  assert.match(stderr, /run.prof: it has no metric 'cpu', only instructions, calls/);
});

test("SQLite's samples and block counts merge, and each keeps its figures", () => {
  const options = { input: fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql')) };
  const time = record([corpus('sqlite')], options).profile;
  const blocks = record(['--count', 'blocks', corpus('sqlite')], options).profile;
  const both = merged(time, blocks);
  const selves = ({ total, functions, lines }) => [
    total,
    ...[functions, lines].map((rows) => rows.filter((row) => row.self).map((row) => row.self)),
  ];
  const report = reportOf(both, '--metric', 'cpu');
  assert.deepEqual(selves(report), selves(reportOf(time)));
  assert.deepEqual(selves(reportOf(both, '--metric', 'instructions')), selves(reportOf(blocks)));

  const close = (actual, expected) =>
    assert.ok(Math.abs(actual / expected - 1) < 1e-9, `${actual}`);
  const hottest = named(report, 'sqlite3VdbeExec');
  const own = named(reportOf(blocks, '--limit', '5'), 'sqlite3VdbeExec');
  assert.deepEqual([hottest.instructions, hottest.calls], [own.self, own.calls]);
  close(hottest.ns_per_call, (hottest.self * 1e6) / own.calls);
  const [line] = report.lines;
  close(line.ns_per_count, (line.self * 1e6) / line.count);
  // More runs of one kind do not make a call slower.
  const twice = reportOf(merged(both, time), '--limit', '5');
  close(named(twice, 'sqlite3VdbeExec').ns_per_call, hottest.ns_per_call);

  assert.match(view('report', both), /samples +instructions +calls +self\/call +function\n/);
  const annotated = view('annotate', both, '--function', 'sqlite3VdbeExec', '--view', 'source');
  assert.match(annotated, /self callees +instructions +count +self\/count +hot lines\n/);
  assert.match(annotated, /^ +[\d.]+% +(\S+% +)?[\d,]+ +[\d,]+ +[\d.]+ [num]s +sqlite3.c:\d+/m);
});

test('no view names a producer', () => {
  for (const folder of ['src/analysis', 'src/output'].map((name) => path.join(root, name))) {
    for (const file of fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => /\.[ch]$/.test(name))) {
      const text = fs.readFileSync(path.join(folder, file), 'utf8');
      assert.doesNotMatch(text, /IREE|Pulley|PULLEY|V8|iree|WS_COUNT_(?!OF|BELOW)|--count/, file);
    }
  }
});
