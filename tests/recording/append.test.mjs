// --append, and the coverage of several programs in one recording.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import { assertFails, column, source } from '../support/counted.mjs';
import { attempt, command, needTool, reportOf, run, scratch } from '../support/harness.mjs';
import { readTracefile } from '../support/lcov.mjs';
import { wasiCommand } from '../support/modules.mjs';

const library = `static volatile unsigned sink;
void pick(unsigned n) {
  if (n & 1) sink = 1;
  else sink = 2;
}
void only_first(void) { sink = 3; }
void unused(void) { sink = 4; }
`;
const caller = (body) => `void pick(unsigned), only_first(void);
__attribute__((export_name("_start"))) void start(void) { ${body} }
`;

/** Writes the files, and links each program with lib.c. */
function build(cwd, files, ...programs) {
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), text);
  run('clang', ['--target=wasm32', '-O0', '-g', '-c', ...Object.keys(files)], { cwd });
  for (const name of programs) {
    const objects = [`${name}.o`, 'lib.o', '-o', `${name}.wasm`];
    run('clang', ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', ...objects], { cwd });
  }
  return cwd;
}

const built = build(
  scratch(),
  {
    'lib.c': library,
    'app.c': source,
    'first.c': caller('pick(1); only_first();'),
    'second.c': caller('pick(2); pick(4);'),
  },
  ...['app', 'first', 'second'],
);
const app = path.join(built, 'app.wasm');
const fresh = () => path.join(scratch(), 'all.prof');
const counting = (file) => ['--append', '--count=blocks', '-o', file];
const work = (file, rounds) => ['run', '-q', ...counting(file), '--invoke=work', app, '0', rounds];
const append = (file, program, cwd = built) =>
  run(command, ['run', ...counting(file), `${program}.wasm`], { cwd });

test('twenty processes that append at once lose nothing', async () => {
  const file = fresh();
  const rounds = Array.from({ length: 20 }, (_, i) => 2 ** (i + 1));
  await Promise.all(rounds.map((n) => promisify(execFile)(command, work(file, String(n)))));
  const report = reportOf(file);
  const { work: runs, odd, even } = column(report, 'calls');
  assert.deepEqual([runs, odd, even], [20, 2 ** 20 - 1, 2 ** 20 - 1]);
  assert.ok(report.exact);
  assert.deepEqual(fs.readdirSync(path.dirname(file)), ['all.prof']);
});

test('node and record append too, also to what a plain run wrote', () => {
  const file = fresh();
  run(command, work(file, '2').toSpliced(2, 1));
  const script = path.join(scratch(), 'work.cjs');
  fs.writeFileSync(
    script,
    `const compiled = new WebAssembly.Module(require('fs').readFileSync(${JSON.stringify(app)}));
     new WebAssembly.Instance(compiled).exports.work(0, 20);`,
  );
  const { stderr } = run(command, ['node', ...counting(file), script]);
  assert.match(stderr, /added this run to .*all\.prof/);
  run(command, ['record', ...counting(file), '--', process.execPath, script]);
  assert.equal(column(reportOf(file), 'calls').odd, 21);
});

test('a failed append leaves the file as it was', () => {
  const file = fresh();
  run(command, work(file, '2'));
  run(command, work(file, '2'));
  const before = fs.readFileSync(file);
  const limit = `--fsize=${before.length + 200}`;
  const { status, stderr } = attempt('prlimit', [limit, command, ...work(file, '2')]);
  assert.equal(status, 1);
  assert.match(stderr, /all\.prof: cannot append: File too large/);
  assert.deepEqual(fs.readFileSync(file), before);
  assert.equal(column(reportOf(/this run is in (.*)/.exec(stderr)[1]), 'calls').odd, 1);
});

test('a kill in mid-append costs that run alone, and is said', () => {
  const file = fresh();
  run(command, work(file, '2'));
  const whole = fs.readFileSync(file);

  // The appender dies of its first write after the pending part, or of the one that completes it.
  const killer = path.join(scratch(), 'killer.so');
  fs.writeFileSync(
    `${killer}.c`,
    `#include <signal.h>
     #include <stdlib.h>
     #include <sys/syscall.h>
     #include <unistd.h>
     ssize_t sendfile(int to, int from, off_t *offset, size_t size) {
       syscall(SYS_sendfile, to, from, offset, (size_t)atoi(getenv("BYTES")));
       return raise(SIGKILL);
     }
     ssize_t sendfile64(int, int, off_t *, size_t) __attribute__((alias("sendfile")));`,
  );
  run('cc', ['-shared', '-fPIC', `${killer}.c`, '-o', killer]);
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  for (const bytes of [0, whole.length, 300, whole.length - 100]) {
    const env = { ...process.env, ASAN_OPTIONS, LD_PRELOAD: killer, BYTES: String(bytes) };
    assert.equal(attempt(command, work(file, '1000'), { env }).signal, 'SIGKILL');
    assert.equal(column(reportOf(file), 'calls').odd, 1);
  }
  run(command, work(file, '20'));
  const report = reportOf(file);
  assert.equal(column(report, 'calls').odd, 11);
  assert.match(report.notes.join(), /is cut off/);
  assertFails(['report', file, '--fail-under=1', '-o', fresh()], 'needs whole runs');
});

const asideOf = (file) =>
  fs
    .readdirSync(path.dirname(file))
    .filter((name) => /^all\.prof\.unfinished-\d+$/.test(name))
    .map((name) => fs.realpathSync(path.join(path.dirname(file), name)));

/** Resolves once a run that waits for the end of its input is saved beside the file. */
async function waiting(t, file, options) {
  const module = wasiCommand(
    '(drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))',
  );
  const child = spawn(command, ['run', '-q', '--append', '-o', file, ...options, module]);
  t.after(() => child.kill('SIGKILL'));
  const ended = once(child, 'exit');
  while (asideOf(file).length === 0) {
    assert.equal(child.exitCode, null);
    await sleep(20);
  }
  return { end: () => (child.stdin.end(), ended), kill: () => (child.kill('SIGKILL'), ended) };
}

for (const options of [['--count=blocks'], []]) {
  const how = options.length ? 'counted' : 'sampled';

  test(`a ${how} run that is killed is kept aside, and is a gap in the file`, async (t) => {
    const file = fresh();
    run(command, work(file, '2'));
    fs.chmodSync(file, 0o600);
    await (await waiting(t, file, options)).kill();
    run(command, work(file, '20'));
    const [aside, ...others] = asideOf(file);
    assert.deepEqual([others, fs.statSync(aside).mode & 0o777], [[], 0o600]);
    assert.match(reportOf(aside).run.command, /app\.wat$/);
    const report = reportOf(file);
    assert.deepEqual([column(report, 'calls').odd, report.exact], [11, false]);
    assert.ok(report.notes.join().includes(aside));

    const [copy, merged] = [fresh(), fresh()];
    fs.copyFileSync(file, copy);
    assert.match(reportOf(copy).notes.join(), /1 run that began with --append is missing/);
    assertFails(['report', copy, '--fail-under=1', '-o', fresh()], 'needs whole runs');
    run(command, ['merge', copy, '-o', merged]);
    assert.equal(reportOf(merged).exact, false);

    run(command, ['merge', file, aside, '-o', merged]);
    const sum = reportOf(merged, '--metric=instructions');
    assert.doesNotMatch(sum.notes.join(), /--append/);
    assert.match(sum.notes.join(), /is cut off/);
    if (options.length) assert.equal(sum.total, report.total + reportOf(aside).total);

    // It does not haunt a new file of that name.
    fs.rmSync(file);
    run(command, work(file, '2'));
    assert.ok(reportOf(file).exact);
  });

  test(`a slow ${how} run is a gap only until it ends`, async (t) => {
    const file = fresh();
    const slow = await waiting(t, file, options);
    run(command, work(file, '2'));
    assert.equal(reportOf(file, '--metric=instructions').exact, false);
    assert.deepEqual(await slow.end(), [0, null]);
    assert.ok(reportOf(file, '--metric=instructions').exact);
    assert.deepEqual(fs.readdirSync(path.dirname(file)), ['all.prof']);
  });
}

test('a run that records nothing leaves no gap, and no file', () => {
  const file = fresh();
  const idle = (...words) => run(command, ['record', ...counting(file), '--', ...words]);
  idle('true');
  assert.deepEqual(fs.readdirSync(path.dirname(file)), []);
  idle(command, ...work(file, '2'));
  assert.ok(reportOf(file).exact);
  const before = fs.readFileSync(file);
  idle('true');
  assert.deepEqual(fs.readFileSync(file), before);
});

test('what is no recording, or is still being written, is not added to', async () => {
  const file = fresh();
  fs.writeFileSync(file, 'notes');
  assertFails(work(file, '2'), 'not a wasmscope recording');
  assert.equal(fs.readFileSync(file, 'utf8'), 'notes');
  assert.equal(attempt(command, ['run', '--no-sources', ...counting(file), app]).status, 2);

  const busy = fresh();
  const endless = path.join(scratch(), 'endless.wat');
  fs.writeFileSync(endless, '(module (func (export "_start") (loop br 0)))');
  const writer = spawn(command, ['run', '-q', '--count=calls', '-o', busy, endless]);
  const ended = once(writer, 'exit');
  try {
    while (!fs.existsSync(busy) && writer.exitCode === null) await sleep(20);
    writer.kill('SIGSTOP');
    assertFails(work(busy, '2'), 'still writing');
  } finally {
    writer.kill('SIGKILL');
    await ended;
  }
});

test('different programs add up by line, function and branch', (t) => {
  const [first, second, appended, merged] = [fresh(), fresh(), fresh(), fresh()];
  for (const file of [first, appended]) append(file, 'first');
  for (const file of [second, appended]) append(file, 'second');
  run(command, ['merge', first, second, '-o', merged]);
  const own = `--own=${built}`;
  for (const file of [appended, merged]) {
    const { stdout } = run(command, ['report', own, '--format=lcov', file]);
    assert.deepEqual(readTracefile(stdout)['lib.c'], {
      lines: { 2: 3, 3: 3, 4: 2, 5: 3, 6: 1, 7: 0 },
      functions: { pick: 3, only_first: 1, unused: 0 },
      branches: { 3: [[2, 1]] },
    });
    const { functions, branches } = reportOf(file, own, '--never-ran').coverage;
    assert.deepEqual([functions.ran, functions.total, branches.ran, branches.total], [4, 5, 2, 2]);
    const names = reportOf(file, own, '--never-ran').functions.map(({ name }) => name);
    assert.deepEqual(names, ['unused']);
  }

  const info = path.join(scratch(), 'lcov.info');
  run(command, ['report', own, appended, '--fail-under=87.5', '-o', fresh()]);
  const gate = ['report', own, appended, '--fail-under=87.6', '-o', info];
  assertFails(gate, '7 of 8 lines ran (87.5%), less than the 87.6% required');
  if (needTool(t, 'genhtml')) run('genhtml', [info, '-o', scratch()]);
});

test('runs from before and after an edit or a rebuild give no coverage', () => {
  const files = { 'lib.c': library, 'first.c': caller('pick(1);'), 'second.c': caller('pick(2);') };
  const cwd = build(scratch(), files, 'first');
  const [edited, rebuilt, later] = [fresh(), fresh(), fresh()];
  for (const file of [edited, rebuilt]) append(file, 'first', cwd);
  const earlier = fresh();
  fs.copyFileSync(edited, earlier);

  run('clang', ['--target=wasm32', '-O1', '-g', '-c', 'lib.c'], { cwd });
  build(cwd, { 'first.c': files['first.c'] }, 'first');
  append(rebuilt, 'first', cwd);
  build(cwd, { 'lib.c': `\n${library}` }, 'second');
  for (const file of [edited, later]) append(file, 'second', cwd);

  for (const [file, cause] of [
    [edited, 'lib.c was edited'],
    [rebuilt, 'first.wasm was rebuilt'],
  ]) {
    assertFails(['report', '--format=lcov', file], cause);
    assertFails(['report', '--fail-under=1', file, '-o', fresh()], cause);
    assertFails(['merge', file, '-o', fresh()], cause);
    assert.ok(run(command, ['report', file]).stdout.includes(cause));
  }
  assertFails(['merge', earlier, later, '-o', fresh()], 'lib.c was edited');
});
