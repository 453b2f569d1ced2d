// diff, on real builds of programs whose differences are known.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { assertFails, buildModule, dataOf, instrumented } from '../support/counted.mjs';
import {
  attempt,
  command,
  compile,
  needTool,
  reportOf,
  root,
  run,
  scratch,
  skipOutsideCi,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { record } from '../support/sampling.mjs';

const counted = (module, ...options) => record(['--count', 'blocks', ...options, module]).profile;
const diff = (...args) => attempt(command, ['diff', ...args]);
const textOf = (...args) => run(command, ['diff', ...args]).stdout;
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

/** Also checks what holds for every diff. */
function diffOf(...args) {
  const result = JSON.parse(textOf('--format', 'json', ...args));
  for (const rows of [result.functions, result.lines].filter(Boolean)) {
    assert.equal(sum(rows, 'change'), result.total.change);
    const sizes = rows.map((row) => Math.abs(row.change));
    assert.deepEqual(
      sizes,
      sizes.toSorted((a, b) => b - a),
    );
  }
  return result;
}

/** A module of functions that each count to a number, given as [name or null, rounds]. */
function counting(functions, file = 'app.wat') {
  const hex = (name) => Buffer.from(name).toString('hex').replace(/../g, '\\$&');
  const define = ([name, rounds], i) =>
    `(func ${name === null ? '' : `$f${i} (@name "${hex(name)}")`} (local i32) (loop (br_if 0
      (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const ${rounds})))))`;
  const calls = functions.map((_, i) => `(call ${i})`).join(' ');
  return saved(
    `(module ${functions.map(define).join('\n')} (func (export "_start") ${calls}))`,
    file,
  );
}

const perRound = 7;
const roundsOf = ({ functions }) =>
  functions
    .filter(({ name }) => name !== '_start')
    .map(({ name, change, presence }) => [name, change / perRound, presence]);

const program = ({ before = '', rounds = 1000, extra = '' } = {}) => `${before}
volatile unsigned sink;
__attribute__((noinline)) void scan(void) {
  for (unsigned i = 0; i < 1000; i++) {
    sink += i;
  }
}
__attribute__((noinline)) void parse(void) {
  unsigned rounds = ${rounds};
  for (unsigned i = 0; i < 1000; i++) {
    sink ^= 1;
  }
  ${extra}
  for (unsigned j = 0; j < rounds; j++) {
    sink ^= 1;
  }
}
__attribute__((export_name("_start"))) void start(void) {
  scan();
  parse();
}
`;
const unused = '__attribute__((export_name("other"))) int other(void) {\n  return 1;\n}\n\n';
const modules = {
  base: buildModule({ text: program() }),
  moved: buildModule({ text: program({ before: unused }), name: 'app-2.wasm' }),
  slower: buildModule({ text: program({ before: unused, rounds: 1060 }) }),
};
const [base, moved, slower] = Object.values(modules).map((module) => counted(module));

test('a run that crashed or was cut off does not pass the gate', () => {
  const crashed = record(
    ['--count', 'blocks', saved('(module (func (export "_start") unreachable))')],
    { status: 134 },
  ).profile;
  const bytes = fs.readFileSync(base);
  const cut = saved(bytes.subarray(0, -20), 'cut.prof');
  const merged = path.join(scratch(), 'merged.prof');
  run(command, ['merge', cut, '-o', merged]);
  for (const [profile, message] of [
    [crashed, /needs runs that ended alike .*exit status 0.*unreachable/],
    [cut, /cut.prof: --fail-above needs the whole run/],
    [merged, /merged.prof: --fail-above needs the whole run/],
    [saved(bytes.subarray(0, 60), 'cut.prof'), /cut.prof: it is cut off before any sample/],
  ]) {
    const { status, stderr } = diff(base, profile, '--fail-above', '1');
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  const divides = `(module (func (export "_start") (call $divide))
    (func $divide (loop (call $idle)) (drop (i32.div_u (i32.const 1) (i32.const 0))))
    (func $idle (if (i32.const 1) (then (drop (i32.const 2))))))`;
  const withinBlock = record(['--count', 'blocks', saved(divides)], { status: 134 }).profile;
  assert.match(textOf(base, withinBlock), /Inexact: a trap/);
});

test('2% more work fails --fail-above 1 and names the function', () => {
  const growth = reportOf(slower).total / reportOf(base).total - 1;
  assert.ok(growth > 0.019 && growth < 0.021, `${growth}`);
  const { status, stdout, stderr } = diff(base, slower, '--fail-above', '1');
  assert.equal(status, 1);
  assert.match(
    stderr,
    /^wasmscope: the total changed by \+[12]\.\d\d%, .* 1% allowed; parse grew most/,
  );
  assert.match(stdout, /\+[12]\.\d\d% +[\d,]+ +[\d,]+ +\+3\.0% {2}parse\n$/);
  assert.equal(diff(base, slower, '--fail-above', '3%').status, 0);
  assert.equal(diff(slower, base, '--fail-above', '0').status, 0);
  assert.match(diff(base, slower, '--by', 'line', '--fail-above', '1').stderr, /parse grew most/);
});

test('a build that does the same passes, although its indices, lines and file name differ', () => {
  const indexOf = (profile) => reportOf(profile).functions.find((f) => f.name === 'parse').index;
  assert.notEqual(indexOf(base), indexOf(moved));
  for (const other of [counted(modules.base), moved]) {
    const { passed, functions, lines, notes } = diffOf(
      base,
      other,
      '--fail-above',
      '0',
      '--by',
      'line',
    );
    assert.deepEqual(
      { passed, functions, lines, notes },
      { passed: true, functions: [], lines: [], notes: [] },
    );
  }
  assert.match(textOf(base, moved), /Change: 0 instructions \(0\.00%\)\n\nNo function changed/);
});

test('growth of exactly the limit passes', () => {
  const [old, more] = [1000, 1003].map((count) => {
    const wat = `(module (func $f) (func $main (export "_start") ${'(call $f)'.repeat(count - 1)}))`;
    return record(['--count', 'calls', saved(wat)]).profile;
  });
  assert.equal(diff(old, more, '--fail-above', '0.3').status, 0);
  assert.equal(diff(old, more, '--fail-above', '0.2999').status, 1);
});

test("the manual's CI recipe runs", () => {
  const recipe = fs
    .readFileSync(path.join(root, 'docs/diff.md'), 'utf8')
    .match(/## In CI.*?```sh\n(.*?)```/s)[1];
  for (const [head, status, verdict] of [
    [modules.slower, 1, /more than the 1% allowed\.\*\* `parse` grew most/],
    [modules.moved, 0, /within the 1% allowed/],
  ]) {
    const cwd = scratch();
    fs.cpSync(modules.base, path.join(cwd, 'base/app.wasm'));
    fs.cpSync(head, path.join(cwd, 'head/app.wasm'));
    fs.writeFileSync(path.join(cwd, 'input.txt'), '');
    const env = { ...process.env, PATH: `${path.dirname(command)}:${process.env.PATH}` };
    assert.equal(attempt('sh', ['-c', recipe], { cwd, env }).status, status);
    assert.match(fs.readFileSync(path.join(cwd, 'diff.md'), 'utf8'), verdict);
  }
});

test('moved lines are followed, and equal lines are told apart by their neighbours', () => {
  const { lines } = diffOf(base, slower, '--by', 'line');
  const place = (source) => lines.filter((line) => line.source === source);
  const [body, ...others] = place('sink ^= 1;');
  assert.deepEqual(
    [body.in_old.line, body.in_new.line, body.presence, others],
    [15, 19, 'both', []],
  );
  assert.equal(body.new / body.old, 1.06);
  assert.equal(place('unsigned rounds = 1000;')[0].presence, 'removed');
  assert.equal(place('unsigned rounds = 1060;')[0].presence, 'added');
  assert.ok(lines.every((line) => line.function === 'parse'));
  assert.match(textOf(base, slower, '--by', 'line'), /\+6\.0% {2}app\.c:19 +parse {2}sink \^= 1;/);
});

test('equal lines whose neighbours changed are summed', () => {
  const text = program({ before: unused, rounds: 1060, extra: 'sink = 0;' });
  const { lines } = diffOf(base, counted(buildModule({ text })), '--by', 'line');
  const body = lines.find((line) => line.source === 'sink ^= 1;');
  assert.deepEqual([body.in_old.members, body.in_new.members, body.new / body.old], [2, 2, 1.03]);
});

test('without recorded text, lines go by number and a note says so', () => {
  const { lines, notes } = diffOf(counted(modules.base, '--no-sources'), moved, '--by', 'line');
  assert.match(notes.join(), /lacks the source text, as for .*app\.c, lines are matched by number/);
  assert.ok(lines.every(({ in_old, in_new }) => !in_old || !in_new || in_old.line === in_new.line));
});

test('collected data takes a module for each side', () => {
  const [old, more] = [modules.base, modules.slower].map((module) =>
    saved(
      dataOf(instrumented(module, 'blocks'), (exports) => exports._start()),
      'counts.data',
    ),
  );
  const both = ['--old-module', modules.base, '--new-module', modules.slower];
  assert.deepEqual(diffOf(old, more, ...both).functions, diffOf(base, slower).functions);
  assert.equal(diff(more, old, ...both).status, 1);
});

test('Rust hashes are ignored, and instances that cannot be told apart are summed', () => {
  const rust = (name, digit) => `_ZN3app${name.length}${name}17h${digit}123456789abcdefE`;
  const old = counting([
    [rust('run', 1), 100],
    [rust('map', 2), 10],
    [rust('map', 3), 20],
    [rust('map', 4), 31],
    ['gone', 7],
  ]);
  const next = counting(
    [
      ['fresh', 3],
      [rust('map', 5), 31],
      [rust('map', 6), 25],
      [rust('map', 7), 15],
      [rust('run', 8), 60],
    ],
    'other.wat',
  );
  const found = diffOf(counted(old), counted(next));
  assert.deepEqual(roundsOf(found), [
    ['app::run', -40, 'both'],
    ['app::map', 10, 'both'],
    ['gone', -7, 'removed'],
    ['fresh', 3, 'added'],
  ]);
  assert.deepEqual(found.functions[0].in_new, { module: 'other.wat', index: 4, members: 1 });
  assert.match(
    textOf(counted(old), counted(next)),
    /app::map \(sum of 2 old and 2 new\)\n.*gone \(removed\)/,
  );
});

test('unnamed functions are matched by their code, never by their index', () => {
  const old = counted(
    counting([
      [null, 1000],
      [null, 10],
      ['named', 2],
    ]),
  );
  const next = counted(
    counting([
      [null, 15],
      [null, 1000],
      ['renamed', 3],
    ]),
  );
  const found = diffOf(old, next);
  assert.deepEqual(roundsOf(found), [
    ['[unnamed functions]', 5, 'unmatched'],
    ['renamed', 3, 'only_new'],
    ['named', -2, 'only_old'],
  ]);
  assert.equal(found.functions[0].old, 10 * perRound);
  assert.match(found.notes.join(), /The others \(1 old, 1 new\) are compared as one/);
});

test("V8's made-up names are not matched either", () => {
  const [old, next] = [
    [2, 3, 3],
    [2, 2, 2, 3],
  ].map((samples) => {
    const node = (id, functionName, url = 'wasm://wasm/0123abcd') => ({
      id,
      callFrame: { functionName, url, scriptId: '7', lineNumber: 0, columnNumber: 40 * id },
    });
    const nodes = [
      { ...node(1, '(root)', ''), children: [2, 3] },
      node(2, 'wasm-function[0]'),
      node(3, 'wasm-function[1]'),
    ];
    const times = {
      startTime: 0,
      endTime: 1000 * (samples.length + 1),
      timeDeltas: samples.map(() => 1000),
    };
    return saved(JSON.stringify({ nodes, samples, ...times }), 'a.cpuprofile');
  });
  const found = diffOf(old, next).functions.map(({ name, presence }) => [name, presence]);
  assert.deepEqual(found, [['[unnamed functions]', 'unmatched']]);
});

test('counted stacks compare with counted blocks', () => {
  const { profile } = record(['--count', 'stacks', modules.slower]);
  assert.deepEqual(diffOf(base, profile).functions, diffOf(base, slower).functions);
});

test('a stripped build is matched with its named twin', () => {
  const [named, stripped] = ['work', null].map((name) => counted(counting([[name, 9]])));
  const twice = saved(
    Buffer.concat([stripped, stripped].map((file) => fs.readFileSync(file))),
    'a.prof',
  );
  assert.deepEqual(roundsOf(diffOf(named, twice)), [['work', 9, 'both']]);
});

test('sampled changes are tested against noise, and different rates compared as time', () => {
  const module = compile('exported.c');
  const [slow, fast] = ['1000', '4000'].map((rate) => record(['--rate', rate, module]).profile);
  const many = saved(Buffer.concat(Array(4).fill(fs.readFileSync(slow))), 'a.prof');
  const again = record([module]).profile;
  for (const { total, functions } of [diffOf(slow, again), diffOf(slow, many)]) {
    for (const row of [total, ...functions]) {
      assert.equal(row.within_noise, Math.abs(row.change) <= 3 * Math.sqrt(row.old + row.new));
    }
  }
  assert.equal(diffOf(slow, many).total.within_noise, false);
  assert.match(textOf(slow, slow), /within noise\n.*leaves out the machine's own drift/s);
  const { unit, total, notes } = diffOf(slow, fast);
  assert.deepEqual(
    [unit, total.old, total.new],
    ['nanoseconds', reportOf(slow).total * 1e6, reportOf(fast).total * 250e3],
  );
  assert.match(notes.join(), /rates differ \(1000 and 4000 Hz\)/);
  assertFails(['diff', base, slow], 'is in instructions and', 'in samples');
  assertFails(
    ['diff', slow, path.join(root, 'tests/fixtures/pulley/pulley-simd.data')],
    'no known length of time',
  );
});

test('Pulley and IREE profiles are compared by name', () => {
  const fixture = (name) => path.join(root, 'tests/fixtures', name);
  const iree = (name) =>
    saved(gunzipSync(fs.readFileSync(fixture(`iree/${name}.bin.gz`))), 'a.bin');
  for (const pair of [
    ['scalar', 'simd'].map((name) => fixture(`pulley/pulley-${name}.data`)),
    [iree('workgroups'), iree('two-modules')],
  ]) {
    const [old, next] = pair.map((file) => reportOf(file));
    const { total, functions } = diffOf(...pair);
    assert.deepEqual([total.old, total.new], [old.total, next.total]);
    const assertChange = (name) => {
      const named = (rows) => rows.filter((row) => row.name === name);
      const wanted = sum(named(next.functions), 'self') - sum(named(old.functions), 'self');
      assert.equal(sum(named(functions), 'change'), wanted);
    };
    for (const { name } of [...old.functions, ...next.functions]) assertChange(name);
    assert.deepEqual(diffOf(pair[0], pair[0]).functions, []);
    for (const format of ['text', 'markdown', 'html']) textOf('--format', format, ...pair);
    assertFails(
      ['diff', '--by', 'line', ...pair],
      /--by line (needs source|looks inside|does not apply)/,
    );
  }
});

test('what would mislead or destroy is refused', () => {
  const empty = counted(saved('(module (func (export "_start")))'));
  assertFails(['diff', base, empty, '--fail-above', '1'], empty, 'no instructions to compare');
  assertFails(['diff', base, slower, '-o', slower], 'it is an input');
  assertFails(['diff', base, path.join(scratch(), 'absent.prof')], 'absent.prof');
  assert.equal(diff(base).status, 2);
  assert.equal(diff(base, slower, '--fail-above', 'much').status, 2);
  const trapping = saved(
    '(module (func $main (export "_start") (drop (i32.const 1)) unreachable))',
  );
  const trapped = record(['--count', 'blocks', trapping], { status: 134 }).profile;
  assert.match(textOf(base, trapped), /The runs ended differently/);
});

const oddNames = [
  ...fs
    .readFileSync(path.join(root, 'tests/cases/odd-names.wat'), 'utf8')
    .match(/^;; calls: (.*)/m)[1]
    .matchAll(/(\S+)=\d+/g),
]
  .map((match) => decodeURIComponent(match[1]))
  .filter((name) => name !== '_start')
  .concat('a || b', '`x``', '**[a](b)** @someone', 'a\\|b', '\x1b[2J');
const oddPair = () =>
  [1, 2].map((times) => counted(counting(oddNames.map((name, i) => [name, times * (99 - i)]))));
const escapes = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\x1b': '\\x1b' };
const printable = (name) => [...name].map((character) => escapes[character] ?? character).join('');

test('names stay text in JSON, in the terminal and in Markdown', (t) => {
  const pair = oddPair();
  assert.deepEqual(
    diffOf(...pair).functions.map((row) => row.name),
    oddNames,
  );
  const rows = textOf(...pair)
    .split('\n')
    .filter((line) => line.includes('+100.0%'));
  assert.deepEqual(
    rows.map((row) => row.split('+100.0%  ')[1]),
    oddNames.map(printable),
  );
  const cmark = needTool(t, 'cmark-gfm');
  if (!cmark) return;
  const input = textOf('--format', 'markdown', ...pair);
  const html = run(cmark, ['--unsafe', '-e', 'table', '-e', 'autolink'], { input }).stdout;
  const entities = { amp: '&', lt: '<', gt: '>', quot: '"' };
  assert.deepEqual(
    [...html.matchAll(/<td><code>([^<]*)<\/code><\/td>/g)].map(([, code]) =>
      code.replace(/&(\w+);/g, (_, key) => entities[key]),
    ),
    oddNames.map((name) => printable(name).replace('\\|', '\\x5c|')),
  );
  assert.doesNotMatch(html, /<(script|a|strong)\b/);
});

test('the page shows the change, with names as text', async (t) => {
  if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  for (const [pair, name] of [
    [[base, slower], 'parse'],
    [oddPair(), oddNames[3]],
  ]) {
    const file = path.join(scratch(), 'diff.html');
    textOf(...pair, '-o', file);
    const { page, problems } = await openFile(browser, file);
    await page.getByText(name).first().waitFor({ state: 'attached' });
    assert.match(await page.locator('#help').textContent(), /old widths[^]*~ marks/);
    assert.deepEqual(problems, []);
  }
  const file = path.join(scratch(), 'diff.html');
  textOf(base, slower, '-o', file);
  const viewport = { width: 1100, height: 600 };
  const { page } = await openFile(browser, file, { hash: '#view=lines', viewport });
  const { width } = await page.locator('#table .code').first().boundingBox();
  assert.ok(width > 200, `the source text has ${width} pixels`);
});
