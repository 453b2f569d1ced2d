// --own, --focus and --ignore, and names that can be read.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, command, compile, reportOf, root, run, scratch } from '../support/harness.mjs';
import { record, stacksOf } from '../support/sampling.mjs';

const view = (...args) => run(command, args).stdout;
const sum = (rows, key = 'self') => rows.reduce((total, row) => total + row[key], 0);
const named = (report, name) => report.functions.find((row) => row.name === name);
const source = path.join(root, 'tests/programs/own/search.cpp');
const lineOf = (text) =>
  fs
    .readFileSync(source, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

const module = compile(source, {
  flags: ['-O2', '-g', '-fno-exceptions'],
  linkFlags: ['-Wl,--export=search', '-mexec-model=reactor'],
});
const job = (count) => ['--invoke', 'search', module, String(count)];
const sampled = path.join(scratch(), 'time.prof');
const summary = run(command, ['run', '-o', sampled, ...job(5000)]).stderr;
const stacks = record(['--count', 'stacks', ...job(300)]).profile;
const blocks = record(['--count', 'blocks', ...job(300)]).profile;

/** All the rest of the program takes a few samples, or none. */
const nearlyAll = String.raw`(9\d\.\d|>99\.9|100\.0)%`;

test('the summary leads with the own line that causes the work', () => {
  assert.match(
    summary,
    new RegExp(`own line +function\\n +${nearlyAll} .* search.cpp:${lineOf('std::find')} `),
  );
  assert.match(summary, /memcmp/);
});

test('--own moves values to own lines, and loses none', () => {
  const [whole, own] = [reportOf(sampled), reportOf(sampled, '--own', '--tree')];
  assert.equal(own.total, whole.total);
  assert.equal(sum(own.lines) + sum(own.without_line), own.total);
  assert.deepEqual([...new Set(own.lines.map(({ file }) => file))], [source]);
  // Sorting compares too.
  const searching = reportOf(sampled, '--focus', 'count_distinct');
  assert.ok(own.lines[0].self >= named(searching, 'memcmp').inclusive);
  assert.equal(own.tree[0].name, 'search');
  assert.doesNotMatch(view('report', sampled, '--own', '--format', 'folded'), /memcmp/);
  assert.match(
    view('annotate', sampled, '--own', '--view', 'source'),
    new RegExp(`${nearlyAll} .*std::find`),
  );
});

test('--own on counts keeps the instructions, and only own calls and coverage', () => {
  for (const profile of [stacks, blocks]) {
    const [whole, own] = [reportOf(profile), reportOf(profile, '--own')];
    assert.equal(own.total, whole.total);
    assert.equal(named(own, 'search').calls, 1);
    assert.equal(own.coverage.functions.total, 1);
    assert.equal(named(own, 'memcmp'), undefined);
  }
  const [whole, own] = [reportOf(stacks), reportOf(stacks, '--own')];
  assert.equal(named(own, 'search').self, named(whole, 'search').inclusive);
  // Blocks do not know who called the library, and say so.
  const { functions, notes } = reportOf(blocks, '--own');
  assert.equal(functions[0].name, '[library code]');
  assert.match(notes.join(), /Without stacks/);
  const files = view('report', blocks, '--own', '--format', 'lcov').match(/^SF:.*/gm);
  assert.deepEqual(files, [`SF:${source}`]);
});

test('--own=PATH says which files are own, and vendored ones are not', () => {
  const folder = scratch();
  fs.mkdirSync(path.join(folder, 'vendor'));
  fs.writeFileSync(
    path.join(folder, 'vendor/sum.h'),
    'volatile int sink;\n__attribute__((noinline)) void sum(int n) { while (n--) sink += n; }\n',
  );
  fs.writeFileSync(
    path.join(folder, 'app.c'),
    '#include "vendor/sum.h"\nint main(void) { sum(1000); return sink == 1; }\n',
  );
  const { profile } = record(['--count', 'blocks', compile(path.join(folder, 'app.c'))], {
    cwd: folder,
  });
  const files = (...options) => {
    const { stdout } = run(command, ['report', profile, '--format', 'lcov', ...options], {
      cwd: folder,
    });
    return stdout.match(/^SF:.*/gm).map((line) => path.relative(folder, line.slice(3)));
  };
  assert.deepEqual(files('--own'), ['app.c']);
  assert.deepEqual(files('--own=vendor'), ['vendor/sum.h']);
  assert.deepEqual(files('--own', `--own=${folder}/vendor/`), ['app.c', 'vendor/sum.h']);
  // The recording knows its project, wherever it is opened.
  assert.equal(reportOf(profile, '--own').coverage.functions.total, 1);
  const { status, stderr } = attempt(command, ['report', profile, '--own=/nowhere']);
  assert.equal(status, 1);
  assert.match(stderr, /no source file of the profile is under \/nowhere/);
  assert.equal(attempt(command, ['report', profile, '--own', '--own=/nowhere']).status, 1);
});

test('--focus and --ignore divide the stacks between them', () => {
  const holds = ({ frames }) => frames.some(({ name }) => name === 'memcmp');
  const truth = sum(stacksOf(sampled).filter(holds), 'value');
  assert.equal(reportOf(sampled, '--focus', 'memcmp').total, truth);
  assert.equal(reportOf(sampled, '--ignore', 'memcmp').total, reportOf(sampled).total - truth);
  assert.match(
    view('report', sampled, '--focus', 'memcmp'),
    new RegExp(`Only the stacks that hold "memcmp": ${truth} of`),
  );
  const { profiles } = JSON.parse(
    view('report', sampled, '--focus', 'memcmp', '--format', 'speedscope'),
  );
  assert.equal(sum(profiles, 'endValue'), truth * 1e6);

  const whole = reportOf(stacks);
  const focused = reportOf(stacks, '--focus', 'memcmp');
  assert.equal(focused.total, named(whole, 'memcmp').inclusive);
  assert.equal(named(focused, 'memcmp').calls, named(whole, 'memcmp').calls);
  assert.equal(focused.coverage, undefined);
  const other = record(['--count', 'stacks', ...job(200)]).profile;
  const { total } = JSON.parse(
    view('diff', other, stacks, '--focus', 'memcmp', '--format', 'json'),
  );
  assert.deepEqual(
    [total.old, total.new],
    [named(reportOf(other), 'memcmp').inclusive, focused.total],
  );
});

test('--focus finds an inlined function, and refuses what it cannot know', () => {
  const inlined = reportOf(sampled).inlined.find(({ name }) => name.startsWith('count_distinct'));
  assert.equal(reportOf(sampled, '--focus', 'count_distinct').total, inlined.inclusive);
  assert.match(
    attempt(command, ['report', blocks, '--focus', 'search']).stderr,
    /--focus needs stacks/,
  );
  assert.match(
    attempt(command, ['report', sampled, '--focus', 'absent']).stderr,
    /no function in the profile matches "absent"/,
  );
});

const merged = (...profiles) => {
  const file = path.join(scratch(), 'merged.prof');
  run(command, ['merge', ...profiles, '-o', file]);
  return file;
};
const refusal = (...args) => attempt(command, args).stderr;

test('--own does not take the host for a library', () => {
  const profile = path.join(root, 'tests/fixtures/compat/0.2.0/node.prof');
  const own = reportOf(profile, '--own');
  const outside = named(own, '[outside wasm]');
  assert.deepEqual(
    [outside.kind, outside.self],
    ['host', own.total - named(reportOf(profile), 'start').inclusive],
  );
  assert.equal(named(own, '[library code]'), undefined);
});

test('by file or module, the host and the libraries have a row each', () => {
  const timed = path.join(scratch(), 'node.prof');
  const host = `
    const wasi_snapshot_preview1 = new Proxy({}, { get: () => () => 0 });
    const compiled = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
    new WebAssembly.Instance(compiled, { wasi_snapshot_preview1 }).exports.search(3000);`;
  run(command, ['record', '-q', '-o', timed, '--', process.execPath, '-e', host, module]);
  const both = merged(timed, blocks);
  const { functions, modules } = reportOf(both, '--own');
  for (const kind of ['host', 'library']) {
    const [row, whole] = [functions, modules].map((rows) => rows.find((row) => row.kind === kind));
    assert.deepEqual([whole.self, whole.instructions], [row.self, row.instructions]);
  }
  assert.equal(sum(functions, 'instructions'), reportOf(blocks).total);
  assert.match(view('report', both, '--own', '--by', 'file'), / \[host\]\n[^]* \[library\]\n/);
});

test('coverage has no note on what --own cannot charge', () => {
  assert.doesNotMatch(view('report', blocks, '--own', '--never-ran'), /stacks/);
  assert.match(view('annotate', blocks, '--own'), /Without stacks/);
  assert.match(view('diff', blocks, blocks, '--own'), /Without stacks/);
});

test('counted stacks are not set beside the lines of another metric', () => {
  const own = reportOf(merged(sampled, stacks), '--own');
  assert.equal(named(own, 'search').calls, 1);
  assert.ok(own.lines.length);
  for (const line of own.lines)
    assert.deepEqual([line.calls, line.instructions], [undefined, undefined]);
  assert.match(refusal('diff', blocks, stacks, '--own', '--by', 'line'), /cannot compare/);
});

test('a refusal names the metric that has stacks, or the filter that drops counts', () => {
  const both = merged(blocks, stacks);
  for (const options of [['--tree'], ['--function', 'search'], ['--focus', 'search']]) {
    const [, metric] = refusal('report', both, ...options).match(/try --metric (\S+)/);
    assert.match(view('report', both, ...options, '--metric', metric), /memcmp/);
  }
  assert.match(
    refusal('report', merged(sampled, blocks), '--focus', 'search', '--format', 'lcov'),
    /cannot go with --focus/,
  );
});

test('--tree --function shows that subtree', () => {
  const { tree, function: chosen } = reportOf(stacks, '--tree', '--function', 'search');
  assert.deepEqual(
    tree.filter(({ depth }) => depth === 0).map(({ name }) => name),
    ['search'],
  );
  assert.equal(sum(tree), chosen.inclusive);
  const [leaf, ...rest] = reportOf(stacks, '--tree', '--function', 'memcmp').tree;
  assert.deepEqual([leaf.self, rest], [named(reportOf(stacks), 'memcmp').self, []]);
});

test('text tells instances apart by their types, and JSON keeps names whole', () => {
  const text = view('report', blocks, '--inlined', '--limit', '0');
  const rows = text
    .split('\n')
    .filter((row) => /^ +\S+%/.test(row))
    .map((row) => row.replace(/^ +\S+ +\S+ +/, ''));
  assert.match(text, /sort<\.\.>\(\.\.\) \[with Point\]/);
  assert.match(text, /sort<\.\.>\(\.\.\) \[with basic_string\]/);
  assert.equal(new Set(rows).size, rows.length);
  assert.ok(Math.max(...rows.map((row) => row.length)) < 140);
  assert.ok(reportOf(blocks).functions.some(({ name }) => name.length > 300));
  assert.ok(reportOf(stacks, '--focus', 'sort<..Point*>(..)').total > 0);
});
