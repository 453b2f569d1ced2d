// A recording is safe from other runs, from slips, from kill -9 and from a damaged cache.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, command, reportOf, run, scratch } from '../support/harness.mjs';
import { saved, wasiCommand, wasiPrelude } from '../support/modules.mjs';

const READ = '(drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))';
const named = (name, body) =>
  saved(`(module ${wasiPrelude} (func (export "_start") ${body}))`, name);
const quick = named('quick.wat', '');
const filesIn = (cwd) => fs.readdirSync(cwd).sort();
const commandOf = (cwd, file) => path.basename(reportOf(path.join(cwd, file)).run.command);

async function until(condition) {
  for (let i = 0; !condition(); i++) {
    assert.ok(i < 3000, `never: ${condition}`);
    await sleep(10);
  }
}

/** Resolves once the run has put a file of its own in the folder. */
async function started(t, cwd, args) {
  const before = filesIn(cwd).length;
  const child = spawn(command, ['run', ...args], { cwd });
  t.after(() => child.kill('SIGKILL'));
  let stderr = '';
  child.stderr.on('data', (data) => (stderr += data));
  const closed = once(child, 'close').then(() => stderr);
  await until(() => filesIn(cwd).filter((name) => name[0] !== '.').length > before);
  return {
    end: () => (child.stdin.end(), closed),
    kill: () => (child.kill('SIGKILL'), closed),
  };
}

for (const mode of [[], ['--count', 'blocks']]) {
  const how = mode.length ? 'counted' : 'sampled';
  test(`a slow ${how} run keeps its recording and its summary beside quick ones`, async (t) => {
    const cwd = scratch();
    const slow = await started(t, cwd, [...mode, named('slow.wat', READ)]);
    for (let i = 0; i < 3; i++) run(command, ['run', '-q', quick], { cwd });
    const summary = await slow.end();
    assert.match(summary, /slow.wat/);
    assert.doesNotMatch(summary, /quick.wat/);
    assert.deepEqual(filesIn(cwd), ['wasmscope.prof', 'wasmscope.prof.old']);
    assert.equal(commandOf(cwd, 'wasmscope.prof'), 'slow.wat');
    assert.equal(commandOf(cwd, 'wasmscope.prof.old'), 'quick.wat');
  });

  test(`a ${how} run that is killed beside others leaves a file in plain sight`, async (t) => {
    const cwd = scratch();
    const slow = await started(t, cwd, [...mode, named('slow.wat', READ)]);
    for (let i = 0; i < 3; i++) run(command, ['run', '-q', quick], { cwd });
    await sleep(1200);
    await slow.kill();
    const [last, old, unfinished, ...rest] = filesIn(cwd);
    assert.deepEqual([last, old, rest], ['wasmscope.prof', 'wasmscope.prof.old', []]);
    assert.match(unfinished, /^wasmscope.prof.unfinished-\d+$/);
    assert.equal(commandOf(cwd, unfinished), 'slow.wat');
    assert.equal(commandOf(cwd, last), 'quick.wat');
  });

  test(`a ${how} recording that is deleted in mid-run comes back whole`, async (t) => {
    const cwd = scratch();
    const slow = await started(t, cwd, [...mode, named('slow.wat', READ)]);
    fs.rmSync(path.join(cwd, 'wasmscope.prof'));
    await slow.end();
    assert.deepEqual(filesIn(cwd), ['wasmscope.prof']);
    assert.equal(reportOf(path.join(cwd, 'wasmscope.prof')).run.ending, 'exit status 0');
  });
}

test('runs that end together each summarise themselves, and leave two files', async () => {
  const cwd = scratch();
  const runs = Array.from({ length: 8 }, async (_, i) => {
    const child = spawn(command, ['run', named(`app${i}.wat`, '')], { cwd });
    let stderr = '';
    child.stderr.on('data', (data) => (stderr += data));
    assert.deepEqual(await once(child, 'close'), [0, null], stderr);
    assert.deepEqual([...new Set(stderr.match(/app\d.wat/g))], [`app${i}.wat`]);
  });
  await Promise.all(runs);
  assert.deepEqual(filesIn(cwd), ['wasmscope.prof', 'wasmscope.prof.old']);
});

test('a recording that cannot take its name is kept under another', () => {
  const cwd = path.dirname(saved('earlier', 'wasmscope.prof'));
  fs.mkdirSync(path.join(cwd, 'wasmscope.prof.old'));
  const { status, stderr } = attempt(command, ['run', '--count', 'calls', quick], { cwd });
  assert.equal(status, 1);
  assert.equal(commandOf(cwd, /the new one is .*\/(.*)\n$/.exec(stderr)[1]), 'quick.wat');
  assert.equal(fs.readFileSync(path.join(cwd, 'wasmscope.prof'), 'utf8'), 'earlier');
});

const library = saved('(module (func (export "f")))');
for (const [name, args] of [
  ['a library without --invoke', ['run', library]],
  ['a counted library without --invoke', ['run', '--count', 'blocks', library]],
  ['a reactor without --invoke', ['run', saved('(module (func (export "_initialize")))')]],
  ['a module that cannot be instantiated', ['run', '-W', 'max-memory-size=1', quick]],
  ['a mistyped script', ['node', 'typo.js']],
  ['a script without wasm', ['node', saved('', 'empty.js')]],
]) {
  test(`${name} leaves the earlier recording alone`, () => {
    const cwd = path.dirname(saved('earlier', 'wasmscope.prof'));
    assert.match(attempt(command, args, { cwd }).stderr, /wasmscope.prof was not written/);
    assert.deepEqual(filesIn(cwd), ['wasmscope.prof']);
    assert.equal(fs.readFileSync(path.join(cwd, 'wasmscope.prof'), 'utf8'), 'earlier');
  });
}

test('slips do not cost the last instrument file', () => {
  const file = saved('earlier', 'counts');
  for (let i = 0; i < 2; i++) attempt(command, ['run', '--instrument-file', file, 'typo.wasm']);
  assert.equal(fs.readFileSync(file, 'utf8'), '');
  assert.equal(fs.readFileSync(`${file}.old`, 'utf8'), 'earlier');
});

test('a run that is stopped leaves no stale instrument file, and names the earlier one', () => {
  const file = saved('earlier', 'counts');
  const endless = named('endless.wat', '(loop (br 0))');
  const options = ['-q', '--rate=0', '-W', 'timeout=10ms', '--instrument-file', file];
  assert.match(attempt(command, ['run', ...options, endless]).stderr, /kept as .*counts\.old\n/);
  assert.equal(fs.readFileSync(file, 'utf8'), '');
  assert.equal(fs.readFileSync(`${file}.old`, 'utf8'), 'earlier');
});

test("an instrument file keeps an overlapping run's", async (t) => {
  const cwd = scratch();
  const options = ['--count=calls', '-o', '/dev/null', '--instrument-file', 'counts'];
  const slow = await started(t, cwd, [...options, named('slow.wat', READ)]);
  run(command, ['run', ...options, quick], { cwd });
  const between = fs.readFileSync(path.join(cwd, 'counts'));
  await slow.end();
  assert.deepEqual(fs.readFileSync(path.join(cwd, 'counts.old')), between);
});

// $first and $last are called in turn, and their counters lie far apart.
const inTurn = `(module
  (func $first) ${'(func)'.repeat(3000)} (func $last)
  (func $main (export "_start") (loop (call $first) (call $last) (br 0))))`;

for (const kind of ['calls', 'blocks', 'stacks']) {
  test(`kill -9 keeps counts of ${kind}, all of one instant, in a file that does not grow`, async (t) => {
    const cwd = scratch();
    const file = path.join(cwd, 'wasmscope.prof');
    const guest = await started(t, cwd, ['--count', kind, saved(inTurn)]);
    const early = saved(fs.readFileSync(file), 'early.prof');
    await until(() => !fs.readFileSync(file).equals(fs.readFileSync(early)));
    await guest.kill();
    assert.equal(fs.statSync(file).size, fs.statSync(early).size);
    assert.ok(reportOf(file).total > reportOf(early).total);
    for (const report of [reportOf(early), reportOf(file)]) {
      const calls = Object.fromEntries(report.functions.map((row) => [row.name, row.calls]));
      assert.ok(calls.last > 0 && [0, 1].includes(calls.first - calls.last), JSON.stringify(calls));
      assert.equal(calls.main, 1);
      assert.equal(report.exact, false);
      assert.match(report.notes.join(), /cut off/);
    }
  });
}

test('the counts of a killed run need their module until they are merged', async (t) => {
  const cwd = scratch();
  const module = saved(inTurn);
  await (await started(t, cwd, ['--count', 'blocks', module])).kill();
  const file = path.join(cwd, 'wasmscope.prof');
  const { total } = reportOf(file);
  run(command, ['merge', file, '-o', 'merged.prof'], { cwd });
  const gate = attempt(command, ['diff', file, file, '--fail-above', '1']);
  assert.match(gate.stderr, /needs the whole run/);
  fs.writeFileSync(module, '(module)');
  assert.match(attempt(command, ['report', file]).stderr, /app.wat, which has changed.*--module/);
  assert.equal(reportOf(file, '--module', saved(inTurn)).total, total);
  const merged = reportOf(path.join(cwd, 'merged.prof'));
  assert.deepEqual([merged.total, merged.exact], [total, false]);
});

test('a damaged cache is compiled again', () => {
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  const args = ['run', '--rate', '0', wasiCommand('(call $say)')];
  run(command, args, { env });
  const folder = path.join(env.XDG_CACHE_HOME, 'wasmscope/compiled');
  const entry = path.join(folder, filesIn(folder)[0]);
  const whole = fs.readFileSync(entry);
  const { ino } = fs.statSync(entry);
  run(command, args, { env });
  assert.equal(fs.statSync(entry).ino, ino, 'a whole entry is used');
  for (let part = 0; part < 8; part++) {
    const at = Math.floor((whole.length * part) / 8);
    for (const damaged of [whole.subarray(0, at), Buffer.from(whole).fill(0xcc, at, at + 64)]) {
      fs.writeFileSync(entry, damaged);
      const result = attempt(command, args, { env });
      assert.deepEqual([result.status, result.stdout], [0, 'ready\n']);
      assert.match(result.stderr, /^wasmscope: memory at the end: .*\n$/);
      assert.ok(fs.readFileSync(entry).equals(whole));
    }
  }
});

test('the cache drops what was used longest ago', () => {
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  const folder = path.join(env.XDG_CACHE_HOME, 'wasmscope/compiled');
  fs.mkdirSync(folder, { recursive: true });
  for (let i = 0; i <= 1000; i++) {
    fs.writeFileSync(path.join(folder, `entry${i}`), '');
    fs.utimesSync(path.join(folder, `entry${i}`), i, i);
  }
  run(command, ['run', '--rate', '0', quick], { env });
  const left = filesIn(folder);
  assert.deepEqual([left.includes('entry0'), left.includes('entry1')], [false, true]);
});
