// report and annotate, on recordings of real runs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import {
  attempt,
  command,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';

const sum = (values) => values.reduce((a, b) => a + b, 0);
const selfOf = (rows) => sum(rows.map((row) => row.self));
const view = (...args) => run(command, args).stdout;

function once(make) {
  let value;
  return () => (value ??= make());
}

const sqlite = once(() => {
  const profile = path.join(scratch(), 'sqlite.prof');
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const { stderr } = run(command, ['run', '-o', profile, corpus('sqlite')], {
    input,
    cwd: corpusFolder,
  });
  return { profile, summary: stderr, json: reportOf(profile, '--tree') };
});

// The functions of odd-names.wat, each made to run long enough to be sampled, and one more.
const odd = once(() => {
  const source = fs.readFileSync(path.join(root, 'tests/cases/odd-names.wat'), 'utf8');
  const names = [...source.match(/^;; calls: (.*)/m)[1].matchAll(/(\S+)=\d+/g)]
    .map((match) => decodeURIComponent(match[1]))
    .filter((name) => name !== '_start')
    .concat('\x1b[2J\u202eclear');
  const ids = names.map((name) => `$"${Buffer.from(name).toString('hex').replace(/../g, '\\$&')}"`);
  const loop = `(local $i i32) (loop $again (br_if $again (i32.lt_u
    (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 60000000))))`;
  const module = path.join(scratch(), 'odd.wat');
  fs.writeFileSync(
    module,
    `(module ${ids.map((id) => `(func ${id} ${loop})`).join('\n')}
       (func (export "_start") ${ids.map((id) => `(call ${id})`).join(' ')}))`,
  );
  const profile = `${module}.prof`;
  return { names, profile, summary: run(command, ['run', '-o', profile, module]).stderr };
});

/** The first column of the lines must add up to the value, within what rounding can do. */
function assertSharesAddUp(lines, value, total) {
  const shares = lines
    .map((line) => parseFloat(line.slice(0, 8).replace('<0.1', '0')))
    .filter((share) => share >= 0);
  assert.ok(shares.length > 0);
  const error = Math.abs(sum(shares) - (100 * value) / total);
  assert.ok(error <= 0.0501 * shares.length, `${error} points off over ${shares.length} rows`);
}

test('every list of the JSON report adds up to the total', () => {
  const { json } = sqlite();
  assert.equal(json.unit, 'samples');
  assert.equal(json.total, json.run.running_samples);
  for (const list of [json.functions, json.modules, json.tree])
    assert.equal(selfOf(list), json.total);
  for (const list of [json.lines, json.files]) {
    assert.equal(selfOf(list) + selfOf(json.without_line), json.total);
  }
  for (const row of json.functions) {
    assert.equal(row.index === null, row.kind !== 'guest');
    assert.ok(row.self <= row.inclusive && row.inclusive <= json.total);
  }
  assert.ok(json.lines.every((row) => row.file && row.line > 0 && row.function));
  assert.ok(json.inlined.find((row) => row.name === 'vdbeSorterMerge').self > 0);
});

test('every text table adds up to the total', () => {
  const { profile, json, summary } = sqlite();
  const counted = (text) =>
    sum(
      [...text.matchAll(/^[ <>\d.%]{16} +([\d,]+) {2}\S/gm)].map((match) =>
        Number(match[1].replaceAll(',', '')),
      ),
    );
  for (const option of ['--by=function', '--by=line', '--by=file', '--by=module', '--inlined']) {
    assert.equal(counted(view('report', profile, option)), json.total, option);
  }
  assert.equal(counted(summary), 2 * json.total);
  assertSharesAddUp(
    view('report', profile, '--tree').split('call tree')[1].split('\n'),
    json.total,
    json.total,
  );
});

test('callers and callees account for the time of a function', () => {
  const json = reportOf(sqlite().profile, '--function', 'vdbeSorterSort');
  const inclusiveOf = (rows) => sum(rows.map((row) => row.inclusive));
  assert.equal(inclusiveOf(json.callers), json.function.inclusive);
  assert.equal(inclusiveOf(json.callees), json.function.inclusive - json.function.self);
});

test('annotate shows the hot lines and inlined functions inside sqlite3VdbeExec', () => {
  const { profile, json } = sqlite();
  const text = view('annotate', profile);
  assert.ok(text.split('\n').length < 600);
  const body = text.split('\n== ').find((part) => part.startsWith('sqlite3VdbeExec\n'));
  const source = fs.readFileSync(path.join(corpusFolder, 'sqlite3.c'), 'utf8').split('\n');
  const dispatch = json.lines.find((row) => row.function === 'sqlite3VdbeExec');
  const row = body.split('\n').find((line) => line.includes(`  sqlite3.c:${dispatch.line}  `));
  assert.ok(row.endsWith(source[dispatch.line - 1].trim()), row);
  assertSharesAddUp([row], dispatch.self, json.total);
  assert.match(body, /inlined functions\n.*% +\w+ (seen )?at /);
  assert.match(
    body,
    /sqlite3VdbeSorterRewind, inlined at sqlite3.c:\d+\n.*% +\| .*vdbeSorterSort\(.*\n.*% +0x\w+ +call \$vdbeSorterSort\n/,
  );
  assert.match(body, /\.\.\. [\d,]+ instructions/);
});

test('each level of annotate adds up to the function, folded or not', () => {
  const { profile, json } = sqlite();
  const { self } = json.functions.find((row) => row.name === 'sqlite3VdbeExec');
  for (const [level, title] of [
    ['source', /callees {2}\S*sqlite3\.c\n/],
    ['wasm', /wasm code\n/],
    ['native', /machine code\n/],
  ]) {
    for (const threshold of ['0', '5']) {
      const text = view(
        'annotate',
        profile,
        '--function=sqlite3VdbeExec',
        `--view=${level}`,
        `--threshold=${threshold}`,
      );
      assertSharesAddUp(text.slice(text.search(title)).split('\n'), self, json.total);
    }
  }
  assert.equal(
    view('annotate', profile, '--instructions=false'),
    view('annotate', profile, '--view=source'),
  );
});

test('odd names are exact in JSON and stay text everywhere else', () => {
  const { names, profile, summary } = odd();
  const json = reportOf(profile);
  for (const [index, name] of names.entries()) {
    assert.equal(json.functions.find((row) => row.index === index).name, name);
  }
  assert.ok(!('lines' in json));
  const texts = [
    ['report'],
    ['report', '--tree'],
    ['report', '--by=line'],
    ['annotate', '--threshold=0'],
  ].map((args) => view(...args, profile));
  for (const text of texts) {
    for (const name of [
      'two\\nlines\\r\\tend',
      '%s%d{0}',
      'größe_関数_🦀',
      '\\x1b[2J\\u202eclear',
    ]) {
      assert.ok(text.includes(name), name);
    }
  }
  for (const text of [...texts, summary, view('annotate', profile, '--function=_start')]) {
    assert.doesNotMatch(text.replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
  }
  assert.equal(reportOf(profile, '--function', names[1]).function.index, 1);
});

test('without lines, annotate shows wasm and says so', () => {
  const text = view('annotate', odd().profile, '--view=source', '--function=RC4');
  assert.match(text, /0x\w+ +br_if 0/);
  assert.deepEqual(text.match(/^Note: .*lines.*/gm), [
    'Note: odd.wat is in the text format, which has no source lines.',
  ]);
});

test('a summary has no row for functions that only call', () => {
  const module = path.join(scratch(), 'caller.wat');
  fs.writeFileSync(
    module,
    `(module (func (export "_start") (call $spin))
       (func $spin (local $i i32) (loop $again (br_if $again (i32.lt_u
         (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 100000000))))))`,
  );
  const { stderr } = run(command, ['run', '-o', `${module}.prof`, module]);
  assert.match(stderr, /% +\d+ +spin\n/);
  assert.doesNotMatch(stderr, /^ +0 +\.\.\. \d+ more/m);
});

test('a terminal gets colour and lines that fit, unless NO_COLOR is set', (t) => {
  const script = needTool(t, 'script');
  if (!script) return;
  const onTerminal = (args, env) =>
    run(script, ['-qec', `stty cols 80; "$VIEWER" ${args} "$PROFILE"`, '/dev/null'], {
      env: {
        ...process.env,
        SHELL: '/bin/sh',
        TERM: 'xterm',
        NO_COLOR: '',
        VIEWER: command,
        PROFILE: sqlite().profile,
        ...env,
      },
    }).stdout;
  // Each reaches from the hottest row down to ones with very few samples.
  const views = [
    'annotate',
    'annotate --view source',
    'report --by line --limit 0',
    'report --tree --threshold 0',
  ];
  for (const args of views) {
    const coloured = onTerminal(args);
    assert.ok(coloured.includes('\x1b[1;38;5;196m') && coloured.includes('\x1b[38;5;34m'), args);
    const plain = onTerminal(args, { NO_COLOR: '1' });
    assert.equal(coloured.replace(/\p{Cc}\[[\d;]*m/gu, '').replace(/ +\r/g, '\r'), plain);
    assert.deepEqual(
      plain.split('\r\n').filter((line) => line.length > 80),
      [],
    );
  }
  assert.ok(!onTerminal('report', { TERM: 'dumb' }).includes('\x1b'));
});

test('-o writes the same text, and a failure loses nothing', () => {
  const { profile } = odd();
  const recording = fs.readFileSync(profile);
  const output = path.join(scratch(), 'out.txt');
  for (const name of ['report', 'annotate']) {
    assert.equal(view(name, profile, '-o', output), '');
    for (const [args, message] of [
      [['--function', 'absent', '-o', output], /no function .* "absent"/],
      [['-o', profile], /would replace it/],
      [['-o', '/dev/full'], /\/dev\/full: cannot write/],
    ]) {
      const result = attempt(command, [name, profile, ...args]);
      assert.equal(result.status, 1);
      assert.match(result.stderr, message);
    }
    assert.equal(fs.readFileSync(output, 'utf8'), view(name, profile));
  }
  assert.deepEqual(fs.readFileSync(profile), recording);
});

test('a wrong command line exits with 2', () => {
  for (const args of [
    ['report', '--by=lines'],
    ['report', '--by=line', '--tree'],
    ['report', '--format=xml'],
    ['annotate', '--view=source,asm'],
    ['annotate', '--threshold=101'],
    ['annotate', '--instructions=maybe'],
  ]) {
    assert.equal(attempt(command, [...args, odd().profile]).status, 2, args.join(' '));
  }
});
