// The views of real counted runs, against gcc's gcov and lcov's genhtml.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import {
  attempt,
  command,
  compile,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';

const source = path.join(root, 'tests/programs/covered.c');
const unoptimised = compile(source, { flags: ['-O0', '-g'] });

function counted(module, kind = 'blocks', options = {}) {
  const profile = path.join(scratch(), 'counts.prof');
  run(command, ['run', '-q', '--count', kind, '-o', profile, module], options);
  return profile;
}

/** The records of each file of a profile's tracefile. */
function tracefileOf(profile) {
  const files = new Map();
  let file;
  for (const line of run(command, ['report', '--format', 'lcov', profile]).stdout.split('\n')) {
    const [, key, value] = /^(\w*):?(.*)$/.exec(line);
    const fields = value.split(',');
    if (key === 'SF') {
      files.set(value, (file = { lines: new Map(), starts: {}, calls: {}, branches: [] }));
    }
    if (key === 'FN') file.starts[fields[1]] = Number(fields[0]);
    if (key === 'DA') file.lines.set(Number(fields[0]), Number(fields[1]));
    if (key === 'FNDA') file.calls[fields[1]] = Number(fields[0]);
    if (key === 'BRDA') file.branches.push({ line: Number(fields[0]), taken: fields[3] });
  }
  return files;
}

function nativeCoverage(gcc, gcov) {
  const cwd = scratch();
  run(gcc, ['-O0', '--coverage', '-c', source], { cwd });
  run(gcc, ['--coverage', 'covered.o', '-o', 'covered'], { cwd });
  run(path.join(cwd, 'covered'), [], { cwd });
  const { files } = JSON.parse(run(gcov, ['-b', '-j', '-t', 'covered.o'], { cwd }).stdout);
  return files.find(({ file }) => file.endsWith('covered.c'));
}

const ofProgram = (files) => [...files].find(([name]) => name.endsWith('covered.c'))[1];

test('line, function and branch counts equal those of gcov', (t) => {
  const [gcc, gcov] = [needTool(t, 'gcc'), needTool(t, 'gcov')];
  if (!gcc || !gcov) return;
  const theirs = nativeCoverage(gcc, gcov);
  const ours = ofProgram(tracefileOf(counted(unoptimised)));
  assert.deepEqual(
    ours.calls,
    Object.fromEntries(theirs.functions.map((each) => [each.name, each.execution_count])),
  );

  // The two compilers differ on whether labels and closing braces have code.
  const text = fs.readFileSync(source, 'utf8').split('\n');
  const isStatement = ([line]) => !/^\s*(case \d+:|default:|}|} else {)$/.test(text[line - 1]);
  const expected = theirs.lines.map((line) => [line.line_number, line.count]).filter(isStatement);
  assert.ok(expected.length > 35);
  assert.deepEqual([...ours.lines].filter(isStatement), expected);

  const sorted = (counts) => counts.sort((a, b) => a - b);
  const conditions = theirs.lines.filter((line) =>
    /(if|for|while) \(/.test(text[line.line_number - 1]),
  );
  assert.equal(conditions.length, 7);
  for (const { line_number: line, branches } of conditions) {
    assert.deepEqual(
      sorted(ours.branches.filter((arm) => arm.line === line).map((arm) => Number(arm.taken))),
      sorted(branches.map((arm) => arm.count)),
      `line ${line}`,
    );
  }
});

test('a function that was inlined everywhere still has coverage', () => {
  const profile = counted(compile(source));
  assert.ok(!reportOf(profile).functions.some(({ name }) => name === 'collatz_steps'));
  assert.ok(ofProgram(tracefileOf(profile)).calls.collatz_steps > 0);
});

test('a function starts at its lowest line, also if its code starts further down', () => {
  const text = `int never(void) { return 1; }
#line 30
int main(void) {
#line 20
  return 0;
}`;
  const profile = counted(compile(saved(text, 'covered.c'), { flags: ['-O0', '-g'] }));
  assert.equal(ofProgram(tracefileOf(profile)).starts.main, 20);
});

/** The tracefile of a program's own file, what was said of it, and the report's branches. */
function ownCoverage(text, flags) {
  const file = saved(text, 'covered.c');
  const profile = counted(compile(file, { flags }));
  const own = `--own=${path.dirname(file)}`;
  const { stdout, stderr } = run(command, ['report', own, '--format=lcov', profile]);
  return { stdout, stderr, branches: reportOf(profile, own).coverage.branches };
}

test("an inlined function's calls are a lower bound, whatever became of the loops", () => {
  const { stdout, stderr } = ownCoverage(
    `volatile int sink;
static void bump(int i) { sink = i; }
static void fill(int n) { while (sink < n) sink++; }
__attribute__((noinline)) void kept(void) { sink = 0; }
int main(int c, char **v) {
  for (int i = 0; i < 1000 * c; i++) bump(i);
  for (int i = 0; i < 7 * c; i++) kept();
  fill(500);
  bump(c);
}`,
    ['-O2', '-g'],
  );
  assert.deepEqual(stdout.match(/^FNDA:\d+,(bump|fill|kept)$/gm), [
    'FNDA:2,bump',
    'FNDA:1,fill',
    'FNDA:7,kept',
  ]);
  assert.match(stderr, /calls of inlined functions are lower bounds/);
});

test('a branch behind a call that did not return stays in the totals', (t) => {
  const { stdout, stderr, branches } = ownCoverage(
    `#include <stdlib.h>
int quit(int c) { if (c) exit(0); return c; }
int main(int c, char **v) {
  if (quit(c))
    return 1;
  return 2;
}`,
    ['-O0', '-g'],
  );
  assert.deepEqual(branches, { ran: 1, total: 4 });
  assert.match(stdout, /^BRDA:5,0,0,-\nBRDA:5,0,1,-\nBRF:4\nBRH:1\n[^]*^DA:4,1\nDA:5,0$/m);
  assert.match(stderr, /2 branches .* nearby lines.*covered\.c:4, on line 5/);
  const genhtml = needTool(t, 'genhtml');
  if (!genhtml) return;
  const html = run(genhtml, ['--branch-coverage', '-o', scratch(), saved(stdout, 'own.info')]);
  assert.match(html.stdout, /1 of 4 branches/);
});

test('it does so too where every line ran', () => {
  const { stdout, stderr } = ownCoverage(
    `#include <stdlib.h>
int quit(void) { exit(0); }
int main(void) { if (quit()) return 1; return 2; }`,
    ['-O0', '-g'],
  );
  assert.match(stdout, /^BRDA:3,0,0,-\nBRDA:3,0,1,-\nBRF:2\nBRH:0$/m);
  assert.match(stderr, /--ignore-errors inconsistent/);
});

test("genhtml accepts SQLite's coverage, and every view agrees with it", (t) => {
  const [lcov, genhtml] = [needTool(t, 'lcov'), needTool(t, 'genhtml')];
  if (!lcov || !genhtml) return;
  const profile = counted(corpus('sqlite'), 'blocks', { input: 'select 1 + 1;\n' });
  const folder = scratch();
  const [all, own] = ['all.info', 'own.info'].map((name) => path.join(folder, name));
  run(command, [
    'report',
    '--format',
    'lcov',
    '--remap-path',
    `=${corpusFolder}`,
    '-o',
    all,
    profile,
  ]);

  const isOld = /version 1\./.test(run(lcov, ['--version']).stdout);
  const branches = isOld ? ['--rc', 'lcov_branch_coverage=1'] : ['--branch-coverage'];
  const { stdout, stderr } = run(lcov, [...branches, '--extract', all, '*/sqlite*.c', '-o', own]);
  const html = run(genhtml, ['--branch-coverage', '-o', path.join(folder, 'html'), own]);
  // lcov 2 always says that it guesses where functions end.
  assert.doesNotMatch(stdout + stderr + html.stderr, /WARNING(?!.*derive function end)|ERROR/);
  const report = reportOf(profile);
  const ratios = report.files
    .filter(({ file }) => /sqlite[^/]*\.c$/.test(file))
    .map(({ coverage }) => coverage.lines);
  const sum = (key) => ratios.reduce((total, ratio) => total + ratio[key], 0);
  assert.ok(sum('ran') > 1000 && sum('total') > 30_000);
  assert.ok(html.stdout.includes(`(${sum('ran')} of ${sum('total')} lines)`), html.stdout);

  const files = tracefileOf(profile);
  for (const [name, { lines, branches: arms }] of files) {
    // What lcov 2 demands: a line with branches ran exactly if one of them was reached.
    const reached = new Set(arms.filter(({ taken }) => taken !== '-').map(({ line }) => line));
    for (const { line } of arms)
      assert.equal(reached.has(line), lines.get(line) > 0, `${name}:${line}`);
  }
  for (const { file, line, count } of report.lines.filter((entry) => 'count' in entry)) {
    const { lines } = files.get(file);
    lines.set(line, lines.get(line) - count);
  }
  for (const { lines } of files.values())
    assert.ok([...lines.values()].every((rest) => rest === 0));

  const listing = run(command, ['annotate', '--function', 'sqlite3VdbeExec', profile]).stdout;
  assert.match(listing, /instructions, of which [\d,]+ never ran/);
  assert.ok(listing.split('\n').length < 450);
  assert.match(listing, /wasm code, folded under \d+% for length/);
  const asked = ['annotate', '--function', 'sqlite3VdbeExec', '--threshold', '0.5', profile];
  assert.ok(run(command, asked).stdout.length > 1.5 * listing.length);
});

test('annotate gives the ratio of each kind of branch', () => {
  const module = saved(`(module (func $main (export "_start") (local $n i32)
    (loop
      (if (i32.and (local.get $n) (i32.const 3)) (then nop))
      (if (i32.const 0) (then unreachable))
      (block (drop (br_on_null 0 (ref.null func))))
      (block (block (br_table 0 0 1 (local.get $n))))
      (br_if 0 (i32.ne (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 8))))))`);
  const { stdout } = run(command, ['annotate', '--threshold', '0', counted(module)]);
  assert.deepEqual(stdout.match(/(?<=;; ).*/g), [
    'then 75.0% (6)',
    'always else',
    'always taken',
    'label 1 taken 75.0% (6)',
    'label 0 taken 25.0% (2)',
    'taken 87.5% (7)',
  ]);
  assert.match(stdout, /never +0x\w+ +unreachable/);
});

test('coverage without lines fails and leaves no file', () => {
  const output = path.join(scratch(), 'coverage.info');
  const profile = counted(saved('(module (func (export "_start") nop))'));
  const { status, stderr } = attempt(command, [
    'report',
    '--format',
    'lcov',
    '-o',
    output,
    profile,
  ]);
  assert.equal(status, 1);
  assert.match(stderr, /lcov needs source lines/);
  assert.ok(!fs.existsSync(output));
});

test('each kind lists what never ran and the order of what did', () => {
  for (const kind of ['order', 'calls', 'blocks']) {
    const profile = counted(unoptimised, kind);
    const names = (...options) => reportOf(profile, ...options).functions.map(({ name }) => name);
    const own = ['fibonacci', 'classify', 'collatz_steps', 'finish', 'never_called'];
    assert.deepEqual(
      names('--sort', 'order').filter((name) => own.includes(name)),
      own,
    );
    assert.deepEqual(
      names('--never-ran').filter((name) => own.includes(name)),
      ['never_called'],
    );
  }
});

test('options that cannot apply are refused', () => {
  const profile = counted(unoptimised, 'calls');
  for (const [status, message, ...args] of [
    [1, /--clock needs samples/, 'report', '--clock', 'wall'],
    [1, /--tree needs stacks/, 'report', '--tree'],
    [1, /annotate needs a profile made with --count blocks/, 'annotate'],
    [2, /--limit cannot go with --format lcov/, 'report', '--format', 'lcov', '--limit', '3'],
    [2, /--sort cannot go with --never-ran/, 'report', '--never-ran', '--sort', 'calls'],
    [2, /cannot go with --by file/, 'report', '--never-ran', '--by', 'file'],
  ]) {
    const result = attempt(command, [...args, profile]);
    assert.equal(result.status, status);
    assert.match(result.stderr, message);
  }
});
