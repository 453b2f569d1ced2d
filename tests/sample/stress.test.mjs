// At the highest rate, a guest does just what it does unsampled, and every tick is accounted for.
// This takes seconds; with WASMSCOPE_THOROUGH=1, a quarter of an hour.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';

import { command, reportOf, root, run, scratch, thorough } from '../support/harness.mjs';

const size = thorough
  ? { seconds: 600, blockedSeconds: 20, closedPipes: 50, shortRuns: 1000 }
  : { seconds: 1, blockedSeconds: 0.2, closedPipes: 1, shortRuns: 12 };

const rate = 10000;
// The rarest of the stacks that must be seen gets a few samples in each pass.
const LEAST_PASSES = 12;
const guest = path.join(root, 'tests/programs/stress.wat');
const profile = path.join(scratch(), 'run.prof');
const everyByte = Buffer.from(Array.from({ length: 256 }, (_, i) => i));
const lineSize = 17;

let lastLifetime; // Of a process, in seconds.

/** Runs the guest while `talk` works its pipes. A run that hangs is killed, which fails. */
async function play(rate, args, talk = () => {}) {
  const start = performance.now();
  const child = spawn(command, ['run', '-q', '--rate', `${rate}`, '-o', profile, ...args, guest], {
    timeout: 1000 * (size.seconds + 120),
    killSignal: 'SIGKILL',
  });
  const result = { stdout: '', stderr: '' };
  for (const name in result) child[name].on('data', (data) => (result[name] += data));
  child.stdin.on('error', () => {}); // The guest may end before its input does.
  const closed = once(child, 'close');
  const ask = async (bytes) => {
    const wanted = result.stdout.length + lineSize * bytes.length;
    child.stdin.write(bytes);
    while (result.stdout.length < wanted) await once(child.stdout, 'data');
  };
  await Promise.race([talk(ask, child), closed]);
  child.stdin.end();
  const [status, signal] = await closed;
  lastLifetime = (performance.now() - start) / 1000;
  assert.equal(signal, null, result.stderr);
  return { ...result, status };
}

/**
 * Checks the last recording's ticks, and adds its figures to `sums`. The timer starts before the
 * guest and stops after it, by however long the scheduler takes. The last few ticks are not owed.
 */
function checkTicks(sums = {}) {
  const { run: figures, functions } = reportOf(profile);
  const { running_samples: running, waiting_samples: waiting, lost_samples: lost } = figures;
  const due = Math.round((figures.wall_ns * rate) / 1e9);
  const ticks = running + waiting + lost;
  assert.ok(figures.ending);
  assert.ok(ticks >= due - 8, `${running} + ${waiting} + ${lost} ticks, of ${due}`);
  assert.ok(ticks <= lastLifetime * rate, `${ticks} ticks in ${lastLifetime} s`);
  const incomplete = functions.find(({ name }) => name === '[incomplete]')?.inclusive ?? 0;
  const counts = { runs: 1, due, running, waiting, lost, incomplete };
  for (const key in counts) sums[key] = (sums[key] ?? 0) + counts[key];
  return sums;
}

test('recursion, exceptions, tail calls, memory growth and host calls, all at once', async (t) => {
  const plain = await play(0, [], (ask) => ask(everyByte));
  assert.deepEqual([plain.status, new Set(plain.stdout.match(/.+/g)).size], [0, 256]);
  let passes = 0;
  const sampled = await play(rate, [], async (ask) => {
    const end = performance.now() + 1000 * size.seconds;
    while (passes < LEAST_PASSES || performance.now() < end) {
      await ask(everyByte);
      passes++;
    }
  });
  assert.deepEqual([sampled.status, sampled.stderr], [plain.status, plain.stderr]);
  assert.ok(sampled.stdout === plain.stdout.repeat(passes), 'the output differs');
  const sums = checkTicks();
  t.diagnostic(JSON.stringify({ rounds: 256 * passes, bytes: fs.statSync(profile).size, ...sums }));
  assert.ok(sums.incomplete <= 5 + sums.running / 100);
  const seen = reportOf(profile, '--clock', 'wall').functions.map(({ name }) => name);
  for (const name of ['[truncated]', 'throw', 'wide', 'memory.copy', 'random_get', 'fd_read']) {
    assert.ok(seen.includes(name), name);
  }
});

test('input that blocks arrives whole', async (t) => {
  const slowly = (seconds) => async (ask) => {
    for (const byte of 'slow') {
      await ask(byte);
      await delay(250 * seconds);
    }
  };
  const plain = await play(0, [], slowly(0));
  assert.deepEqual(await play(rate, [], slowly(size.blockedSeconds)), plain);
  const sums = checkTicks();
  t.diagnostic(JSON.stringify(sums));
  assert.ok(sums.waiting + sums.lost > 0.8 * rate * size.blockedSeconds);
});

test('a guest whose output is closed gets the same error', async (t) => {
  const hangUp = async (ask, child) => {
    await ask('open');
    await once(child.stdout.destroy(), 'close');
    child.stdin.write('closed');
  };
  const plain = await play(0, [], hangUp);
  assert.notEqual(plain.status, 0);
  const sums = {};
  for (let i = 0; i < size.closedPipes; i++) {
    assert.deepEqual(await play(rate, [], hangUp), plain);
    checkTicks(sums);
  }
  t.diagnostic(JSON.stringify(sums));
});

test('a recording whose pipe is closed is an error, and the guest still finishes', async () => {
  const pipe = path.join(scratch(), 'pipe');
  run('mkfifo', [pipe]);
  const plain = await play(0, [], (ask) => ask('openclosed'));
  for (let i = 0; i < size.closedPipes; i++) {
    const reader = fs.openSync(pipe, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const { status, stdout, stderr } = await play(rate, ['-o', pipe], async (ask) => {
      await ask('open');
      fs.closeSync(reader);
      await delay(20 * i);
      await ask('closed');
    });
    assert.deepEqual([status, stdout], [1, plain.stdout]);
    assert.match(stderr, /^wasmscope: .*pipe: .*Broken pipe\n$/);
  }
});

test('short runs end in every way as they do unsampled', async (t) => {
  const endings = [
    [0, []],
    [7, ['--invoke', 'exit']],
    [134, ['--invoke', 'fault']],
    [1, ['--invoke', 'uncaught']],
    [134, ['--invoke', 'overflow']],
    [134, ['--invoke', 'endless', '-W', 'timeout=5ms']],
  ];
  const sums = {};
  for (const [status, args] of endings) {
    const plain = await play(0, args);
    assert.equal(plain.status, status, plain.stderr);
    for (let i = 0; i < size.shortRuns / endings.length; i++) {
      assert.deepEqual(await play(rate, args), plain);
      checkTicks(sums);
    }
  }
  t.diagnostic(JSON.stringify(sums));
});
