// However a run ends, or fails to begin, no recording is lost.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  architecture,
  attempt,
  command,
  compile,
  corpus,
  reportOf,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { letRun } from '../support/sampling.mjs';

const endless = wasiCommand('(call $say) (loop (call $spin (i32.const 1000000)) (br 0))');
const blocked = wasiCommand(
  '(call $say) (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))',
);

async function signalled(module, signal, milliseconds) {
  const cwd = scratch();
  const child = spawn(command, ['run', module], { cwd });
  let stderr = '';
  child.stderr.on('data', (data) => (stderr += data));
  await once(child.stdout, 'data');
  await letRun(milliseconds);
  child.kill(signal);
  const [, ending] = await once(child, 'close');
  return { ending, stderr, report: reportOf(path.join(cwd, 'wasmscope.prof'), '--clock', 'wall') };
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  test(`${signal} leaves a complete recording and a summary`, async () => {
    const { ending, stderr, report } = await signalled(endless, signal, 300);
    assert.equal(ending, signal);
    assert.match(stderr, /%.*spin/);
    assert.equal(report.run.ending, `interrupted by ${signal}`);
    assert.ok(report.total >= 280, `${report.total}`);
  });
}

test('Ctrl-C ends a guest that waits for input, and the wait is in the profile', async () => {
  const { ending, report } = await signalled(blocked, 'SIGINT', 300);
  assert.equal(ending, 'SIGINT');
  assert.equal(report.functions[0].name, 'fd_read');
});

test('kill -9 loses at most the last second', async () => {
  const { report } = await signalled(endless, 'SIGKILL', 2000);
  assert.equal(report.run.ending, undefined);
  assert.equal(report.functions[0].name, 'spin');
  assert.ok(report.total >= 1000, `${report.total}`);
});

test('a timeout is a trap, and the guest does nothing after it', () => {
  const chatty = wasiCommand('(loop (call $say) (call $spin (i32.const 100000)) (br 0))');
  const cwd = scratch();
  const result = attempt(
    'sh',
    ['-c', '"$@" 2>&1', 'sh', command, 'run', '-W', 'timeout=300ms', chatty],
    { cwd },
  );
  assert.equal(result.status, 134);
  const [before, after] = result.stdout.split('app.wat: timed out');
  assert.match(before, /^ready/);
  // One write may have been under way.
  assert.ok(after.split('ready').length <= 2);
  assert.equal(reportOf(path.join(cwd, 'wasmscope.prof')).run.ending, 'timed out');
});

test('a long compile says so, and Ctrl-C then leaves nothing behind', async () => {
  const cwd = scratch();
  const child = spawn(command, ['run', corpus('yosys')], {
    cwd,
    env: { ...process.env, XDG_CACHE_HOME: scratch() },
  });
  const [message] = await once(child.stderr, 'data');
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'close'), [null, 'SIGINT']);
  assert.match(String(message), /compiling .*yosys.wasm/);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('compiled code is cached', () => {
  const home = scratch();
  run(command, ['run', wasiCommand('')], {
    cwd: scratch(),
    env: { ...process.env, XDG_CACHE_HOME: home },
  });
  assert.notDeepEqual(fs.readdirSync(path.join(home, 'wasmscope/compiled')), []);
});

test('the recording before is kept', () => {
  const cwd = path.dirname(saved('earlier', 'wasmscope.prof'));
  run(command, ['run', wasiCommand('')], { cwd });
  assert.equal(fs.readFileSync(path.join(cwd, 'wasmscope.prof.old'), 'utf8'), 'earlier');
});

test('closed standard streams do not end up in the recording', () => {
  const cwd = scratch();
  run('sh', ['-c', '"$@" <&- >&- 2>&-', 'sh', command, 'run', wasiCommand('(call $say)')], { cwd });
  assert.equal(reportOf(path.join(cwd, 'wasmscope.prof')).run.ending, 'exit status 0');
});

const whole = fs.readFileSync(compile('crash.c'));
const talker = wasiCommand('(call $say)');
for (const [name, args, message] of [
  ['a missing file', ['absent.wasm'], /absent.wasm: .*No such file/],
  ['a directory', [scratch()], /directory/],
  ['an empty file', [saved('', 'empty.wasm')], /empty.wasm: .*empty/],
  ['a file that is not wasm', [saved('<html>', 'page.wasm')], /page.wasm: .*not/],
  ['a cut-off module', [saved(whole.subarray(0, 200), 'cut.wasm')], /cut.wasm: .*offset 0x/],
  [
    'a mistake in a text module',
    [saved('(module\n (func oops))')],
    /app.wat: .* at line 2, column 8/,
  ],
  [
    'an invalid module',
    [saved('(module (func (result i32)))')],
    /app.wat: .*offset.*type mismatch/,
  ],
  ['a missing import', [saved('(module (import "env" "f" (func)))')], /app.wat: .*env::f/],
  [
    'an import of the wrong type',
    [saved('(module (import "wasi_snapshot_preview1" "proc_exit" (func)))')],
    /app.wat: .*proc_exit/,
  ],
  ['a missing directory', ['--dir', 'absent', talker], /absent: .*No such file/],
  ['a twin of another build', ['--module', endless, talker], /another build/],
  [
    'an output in a missing folder',
    ['-o', 'absent/out.prof', talker],
    /absent\/out.prof: .*No such file/,
  ],
  ['an output that is a directory', ['-o', '.', talker], /\.: .*directory/],
  ['a full output', ['-o', '/dev/full', talker], /\/dev\/full: .*No space/],
  ['an output that is the module', ['-o', talker, talker], /would replace it/],
]) {
  test(`${name} gets one line before the guest runs, and costs no recording`, () => {
    const cwd = path.dirname(saved('earlier', 'wasmscope.prof'));
    const result = attempt(command, ['run', ...args], { cwd });
    assert.deepEqual([result.status, result.stdout], [1, '']);
    assert.match(result.stderr, /^wasmscope: .*\n$/);
    assert.match(result.stderr, message);
    assert.deepEqual(fs.readdirSync(cwd), ['wasmscope.prof']);
    assert.equal(fs.readFileSync(path.join(cwd, 'wasmscope.prof'), 'utf8'), 'earlier');
  });
}

test('an output that fills up in mid-run is an error, and the guest still finishes', () => {
  // The limit also binds the file in which Wasmtime keeps data segments: 64 KiB on AArch64.
  const [blocks, spins] = architecture === 'x64' ? [16, 1] : [128, 4];
  const spin = '(call $spin (i32.const 2000000000))';
  const module = wasiCommand(`${spin.repeat(spins)} (call $say)`);
  const cwd = scratch();
  run(command, ['run', '--rate', '0', module]);
  const limit = `ulimit -f ${blocks}; exec "$@"`;
  const result = attempt('sh', ['-c', limit, 'sh', command, 'run', '--rate', '10000', module], {
    cwd,
  });
  assert.deepEqual([result.status, result.stdout], [1, 'ready\n']);
  assert.match(result.stderr, /^wasmscope: wasmscope.prof: .*File too large\n$/);
});

test('samples do not wake the thread that waits for the guest', async (t) => {
  const module = wasiCommand('(call $say) (loop (call $spin (i32.const 100)) (br 0))');
  const child = spawn(command, ['run', '-q', module], { cwd: scratch() });
  t.after(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  const status = `/proc/${child.pid}/task/${child.pid}/status`;
  const sleeps = () => Number(/^voluntary\w+:\s*(\d+)/m.exec(fs.readFileSync(status, 'utf8'))[1]);
  const before = sleeps();
  await sleep(300);
  assert.ok(sleeps() - before < 10);
});
