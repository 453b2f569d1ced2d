// Shares of time against the guest's own clock, and the number of samples against the rate.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import {
  architecture,
  command,
  compile,
  driver,
  emulated,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { letRun, record, untilBusyFor } from '../support/sampling.mjs';

const shapes = path.join(root, 'tests/programs/stack-shapes.wat');
const sleeper = compile('work-and-sleep.c');

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const selfOf = (rows, name) => sum(rows.filter((row) => row.name === name).map((row) => row.self));

function assertNear(actual, expected, tolerance, what) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what}: ${actual}, not ${expected}`);
}

/** The guest's lines of a name and the nanoseconds of each round. */
function timesOf(output) {
  const lines = output.trim().split('\n');
  return Object.fromEntries(
    lines.map((line) => line.split(' ')).map(([name, ...times]) => [name, times.map(Number)]),
  );
}

test('each share by function and by line is within 3 points of the known split', (t) => {
  const module = compile('known-split.c', { flags: ['-O2', '-g', '-mbulk-memory'] });
  const source = fs.readFileSync(path.join(root, 'tests/programs/known-split.c'), 'utf8');
  const { stdout, profile } = record(['--rate', '4000', module]);

  /** Checks the phases in `weights`, as shares of `total` samples. */
  function assertShares(report, weights, total) {
    const whole = sum(Object.values(weights));
    let worst = 0;
    const check = (what, samples, ...phases) => {
      if (!(phases[0] in weights)) return;
      const expected = (100 * sum(phases.map((phase) => weights[phase]))) / whole;
      assertNear((100 * samples) / total, expected, 3, `${what}, ${report.run.clock} clock`);
      worst = Math.max(worst, Math.abs((100 * samples) / total - expected));
    };
    check('a loop', selfOf(report.functions, 'plain'), 'plain');
    check('three loops', selfOf(report.functions, 'three_loops'), 'first', 'second', 'inlined');
    check('an inlined function', selfOf(report.inlined, 'inlined'), 'inlined');
    check('a leaf without a loop', selfOf(report.functions, 'leaf'), 'leaf');
    check('a WASI call', selfOf(report.functions, 'random_get'), 'host');
    check('an engine helper', selfOf(report.functions, 'memory.fill'), 'fill');
    for (const phase of ['plain', 'first', 'second', 'inlined', 'leaf']) {
      const line = source.split('\n').findIndex((text) => text.endsWith(`// ${phase}`)) + 1;
      const rows = report.lines.filter((row) => row.line === line && /known-split/.test(row.file));
      check(`line ${line}`, sum(rows.map((row) => row.self)), phase);
    }
    t.diagnostic(`${report.run.clock}: off by at most ${worst.toFixed(2)} points`);
  }

  const wall = reportOf(profile, '--clock', 'wall');
  const measured = Object.entries(timesOf(stdout)).map(([phase, times]) => [phase, sum(times)]);
  assertShares(wall, Object.fromEntries(measured), wall.total);

  if (emulated) return t.diagnostic('under qemu, equal work does not take equal time');
  // The guest has no CPU clock, but it does the same work in known amounts.
  const cpu = reportOf(profile);
  const host = selfOf(cpu.functions, 'random_get');
  const steps = { plain: 6, first: 2, second: 7, inlined: 4, leaf: 256 / 50 };
  assertShares(cpu, steps, cpu.total - host - selfOf(cpu.functions, 'memory.fill'));
  const { inclusive } = cpu.functions.find((row) => row.name === 'ask_much');
  assertNear(inclusive, 0.75 * host, 0.03 * cpu.total, 'three quarters of the host time');
});

test('a slow instruction is charged itself, and so is one that faults', (t) => {
  if (architecture !== 'x64') return t.skip('only x86-64 steps back');
  const { profile } = record(['--rate', '4000', compile('slow-instructions.c')]);
  const { functions, inlined } = reportOf(profile);
  // The next instruction waits for the quotient, and takes up to half.
  assert.ok(selfOf(inlined, 'quotient') > 0.3 * selfOf(functions, 'divide'));
  const view = ['annotate', profile, '--view', 'native', '--function', 'touch_pages'];
  const rows = [...run(command, view).stdout.matchAll(/([\d.]+)% +\+0x\w+ +(.*)/g)];
  assert.match(rows.toSorted((a, b) => b[1] - a[1])[0][2], /^mov dword ptr \[/);
});

for (const rate of [100, 1000, 10000]) {
  test(`${rate} Hz is delivered, and agrees with both clocks`, () => {
    const { profile } = record(['--rate', `${rate}`, '--invoke', 'calls', shapes, '60000000']);
    const { run: figures } = reportOf(profile);
    const due = (nanoseconds) => (nanoseconds * rate) / 1e9;
    const { running_samples: running, waiting_samples: waiting, lost_samples: lost } = figures;
    assertNear(running + waiting + lost, due(figures.wall_ns), 3 + due(2e7), 'all ticks');
    assertNear(running, due(figures.cpu_ns), 10 + 0.04 * running, 'running ticks');
    assert.ok(lost <= due(2e7), `${lost} lost`);
  });
}

test('bursts shorter than a tick are not charged to the sleeps between them', (t) => {
  const { stdout, profile } = record([sleeper, '800', '300000', '100']);
  const { work, sleep } = timesOf(stdout);
  const cpu = reportOf(profile);
  const wall = reportOf(profile, '--clock', 'wall');
  // The quickest rounds are those that kept the processor.
  const worked = (work.toSorted((a, b) => a - b)[work.length / 4] * work.length) / 1e6;
  t.diagnostic(`worked ${worked} ms, ${selfOf(cpu.functions, 'work')} of ${cpu.total} samples`);
  assertNear(selfOf(cpu.functions, 'work'), worked, 0.25 * worked, 'running in work');
  assert.ok(selfOf(cpu.functions, 'poll_oneoff') < 0.25 * worked);
  const slept = sum(sleep) / 1e6;
  assertNear(selfOf(wall.functions, 'poll_oneoff'), slept, 0.08 * wall.total, 'waiting in sleep');
});

test('a sleep lasts as long as it should, and what its signals cost is not in the profile', (t) => {
  const { stdout, profile } = record(['--rate', '5000', sleeper, '1', '1', '600000']);
  const slept = timesOf(stdout).sleep[0];
  assert.ok(slept >= 6e8);
  const waited = selfOf(reportOf(profile, '--clock', 'wall').functions, 'poll_oneoff');
  assertNear(waited, slept / 2e5, 0.03 * waited, 'waiting');
  if (emulated) return t.diagnostic("qemu's own work on a signal counts as running");
  assert.ok(selfOf(reportOf(profile).functions, 'poll_oneoff') < 0.02 * waited);
});

test('slow input and output pass unchanged, and count as waiting', async () => {
  const profile = path.join(scratch(), 'run.prof');
  const module = compile('copy-input.c');
  const child = spawn(command, ['run', '-q', '--rate', '10000', '-o', profile, module]);
  const closed = once(child, 'close');
  const input = Buffer.from(Array.from({ length: 1 << 20 }, (_, i) => i % 251));
  child.stdin.write(input.subarray(0, 1));
  await once(child.stdout, 'readable');
  await letRun(200);
  child.stdin.end(input.subarray(1));
  await letRun(400);
  const output = [];
  for await (const piece of child.stdout) output.push(piece);
  assert.deepEqual(await closed, [0, null]);
  assert.ok(Buffer.concat(output).equals(input));
  const { functions, run: figures } = reportOf(profile, '--clock', 'wall');
  assert.ok(selfOf(functions, 'fd_read') > 1000 && selfOf(functions, 'fd_write') > 500);
  assert.ok(figures.waiting_samples > 2 * figures.running_samples);
});

test('samples that an output is too slow for are counted as lost', async (t) => {
  // Every stack is deep and new, so both the pipe and the ring fill at once.
  const module = saved(`(module (global $seed (mut i32) (i32.const 1))
    (func $descend (param $depth i32)
      (if (i32.eqz (local.tee $depth (i32.sub (local.get $depth) (i32.const 1)))) (then return))
      (global.set $seed (i32.add (i32.mul (global.get $seed) (i32.const 69069)) (i32.const 1)))
      (if (i32.lt_s (global.get $seed) (i32.const 0))
        (then (call $descend (local.get $depth))) (else (call $descend (local.get $depth)))))
    (func (export "_start") (loop $again (call $descend (i32.const 15000)) (br $again))))`);
  const pipe = path.join(scratch(), 'pipe');
  run('mkfifo', [pipe]);
  const args = ['run', '-q', '--rate', '400', '-o', pipe, module];
  const child = spawn(command, args, { stdio: 'ignore' });
  t.after(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const reader = await fs.promises.open(pipe);
  await untilBusyFor(child, 2);
  child.kill('SIGINT');
  const profile = saved(await reader.readFile(), 'run.prof');
  await reader.close();
  assert.deepEqual(await closed, [null, 'SIGINT']);
  const { run: figures } = reportOf(profile);
  const recorded = figures.running_samples + figures.waiting_samples;
  assert.ok(figures.lost_samples > 50, `${figures.lost_samples} lost`);
  assertNear(recorded + figures.lost_samples, figures.wall_ns / 2.5e6, 15, 'all ticks');
});

test('the baseline for benchmarks runs a command under the same timer', () => {
  const { stdout } = run(driver('engine_empty_signal'), ['10000', sleeper, '1', '1', '20000']);
  assert.ok(timesOf(stdout).sleep[0] >= 2e7);
});

test("compiling is start-up, and no part of the guest's time or samples", () => {
  const functions = Array.from({ length: 2000 }, (_, i) => `(func (export "f${i}"))`);
  const module = saved(`(module ${functions.join(' ')} (func (export "_start")))`);
  const { profile } = record([module], { env: { ...process.env, XDG_CACHE_HOME: scratch() } });
  const { run: figures, total } = reportOf(profile);
  assert.ok(figures.cpu_ns < figures.start_up_ns / 2, JSON.stringify(figures));
  assert.ok(total < figures.start_up_ns / 2e6);
});
