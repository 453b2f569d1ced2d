// Wasmtime's own command under `record`, and what `run` does where its library would differ.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { attempt, command, compile, reportOf, scratch } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { isAllowed, recordWith, sampler, testEachSampler } from '../support/record.mjs';
import { record } from '../support/sampling.mjs';
import {
  assertLoopsHaveLines,
  buildGuest,
  componentOf,
  needCommand,
  needPeer,
  samplesOnLine,
  samplesUnder,
  sum,
} from '../support/wasmtime-hosts.mjs';

const loops = buildGuest('loops.c');
const anyWay = [sampler('perf'), sampler('ptrace')].find(isAllowed);
const rate = ['--rate', '2000'];
const withoutCache = ['-C', 'cache=n'];

testEachSampler('a function of a component that `run --invoke` calls has lines', async (way, t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const component = await componentOf(loops, {
    witSource: 'package test:loops; world loops { export spin: func(millions: u32); }',
  });
  const args = [...rate, wasmtime, 'run', ...withoutCache, '--invoke', 'spin(200)', component];
  const report = reportOf(recordWith(way, args).profile);
  t.diagnostic(`${assertLoopsHaveLines(report)}`);
  assert.ok(report.run.incomplete_samples < report.total / 10);
});

testEachSampler('the requests that `serve` handles have lines, after Ctrl-C', async (way, t) => {
  const [wasmtime, witPath] = [needCommand(t), needPeer(t, 'wasi-http/wit')];
  if (!wasmtime || !witPath) return;
  const component = await componentOf(buildGuest('loops.c', ['-DSERVE']), {
    witPath,
    world: 'wasi:http/proxy@0.2.0',
  });
  const profile = path.join(scratch(), 'serve.prof');
  const serve = [wasmtime, 'serve', ...withoutCache, '--addr', '127.0.0.1:0', component];
  const child = spawn(way.argv[0], [...way.argv.slice(1), '-o', profile, ...rate, ...serve]);
  const closed = once(child, 'close');
  let said = '';
  try {
    const address = await new Promise((resolve, reject) => {
      child.stderr.on('data', (text) => {
        said += text;
        const [url] = said.match(/http:\/\/127\.0\.0\.1:\d+\//) ?? [];
        if (url) resolve(url);
      });
      closed.then(() => reject(new Error(said)));
    });
    const get = async () => (await fetch(address, { headers: { connection: 'close' } })).status;
    assert.deepEqual(await Promise.all(Array.from({ length: 3 }, get)), Array(3).fill(200));
  } finally {
    child.kill('SIGINT');
  }
  assert.deepEqual(await closed, [0, null]);
  assert.match(said, /wasmscope: wrote /);
  const report = reportOf(profile);
  t.diagnostic(`${assertLoopsHaveLines(report)}`);
  assert.ok(samplesUnder(report, 'handle') >= 0.99 * samplesUnder(report, 'loops'));
});

testEachSampler('the threads of wasi-threads have their shares', (way, t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const memory = '-Wl,--shared-memory,--import-memory,--max-memory=1048576';
  const module = buildGuest('loops.c', ['-DTHREADS', '-matomics'], [memory]);
  const features = ['-W', 'threads,shared-memory', '-S', 'threads'];
  const args = [...rate, wasmtime, 'run', ...withoutCache, ...features, module];
  const report = reportOf(recordWith(way, args).profile);
  assertLoopsHaveLines(report);
  const share = samplesUnder(report, 'thread_start') / samplesUnder(report, 'loops');
  t.diagnostic(`the spawned threads have ${share}`);
  assert.ok(Math.abs(share - 0.75) < 0.05);
});

for (const [what, options, check] of [
  [
    'Winch',
    ['-C', 'compiler=winch'],
    (report) => assert.ok(samplesOnLine(report, 'loops.c', 'rest') > 200),
  ],
  [
    'no address map',
    ['-D', 'address-map=n'],
    (report, said) => {
      assert.ok(samplesUnder(report, 'loops') > 200 && !report.lines);
      assert.match(said, /without an address map/);
    },
  ],
  [
    'inlining',
    ['-C', 'inlining=y'],
    (report, said) => {
      const withLine = sum((report.lines ?? []).filter((row) => row.line).map((row) => row.self));
      assert.ok(samplesUnder(report, 'spin') > 200 && withLine < 5);
      assert.match(said, /inline calls/);
    },
  ],
]) {
  test(`a host with ${what} has no wrong lines`, (t) => {
    if (!anyWay) return t.skip('the kernel forbids sampling');
    const wasmtime = needCommand(t);
    if (!wasmtime) return;
    const guest = ['--invoke', 'spin', loops, '200'];
    const { profile, stderr } = recordWith(anyWay, [
      ...rate,
      wasmtime,
      'run',
      ...withoutCache,
      ...options,
      ...guest,
    ]);
    check(reportOf(profile), stderr);
  });
}

const cycles = saved(`(module
  (rec (type $node (struct (field (mut (ref null $node))) (field (ref null $data))))
       (type $data (array (mut i64))))
  (func $churn (export "churn") (param $n i32) (result i32) (local $x (ref null $node))
    (loop $again
      (local.set $x (struct.new $node (ref.null $node) (array.new_default $data (i32.const 8192))))
      (struct.set $node 0 (local.get $x) (local.get $x))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.const 7)))`);

function runWithPath(folder, ...args) {
  const cwd = scratch();
  const result = attempt(command, ['run', ...args], { cwd, env: { ...process.env, PATH: folder } });
  return { ...result, profile: path.join(cwd, 'wasmscope.prof') };
}

test('`run` samples a module with garbage in cycles on the installed Wasmtime', (t) => {
  if (!anyWay) return t.skip('the kernel forbids sampling');
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const args = ['-W', 'max-memory-size=100000000', '--invoke', 'churn', cycles, '40000'];
  const { status, stdout, stderr, profile } = runWithPath(
    path.dirname(wasmtime),
    '--env=key=secret',
    ...args,
  );
  assert.deepEqual([status, stdout], [0, '7\n'], stderr);
  assert.match(stderr, /uses garbage collection, so it runs on .*wasmtime/);
  const churn = reportOf(profile).functions.find((row) => row.name === 'churn');
  assert.ok(churn.module && churn.inclusive > 0);
  assert.match(reportOf(profile).run.command, / --env key=\*\*\* /);
});

test('without one it refuses to sample, says how to go on, and still counts', () => {
  const args = ['--invoke', 'churn', cycles, '10'];
  const refused = runWithPath(scratch(), ...args);
  assert.deepEqual([refused.status, refused.stdout], [1, '']);
  assert.match(refused.stderr, /^wasmscope: .*garbage collection.*wasmscope record.*--count.*\n$/);
  assert.ok(!fs.existsSync(refused.profile));
  for (const options of [
    ['--count', 'calls'],
    ['--rate', '0'],
  ]) {
    const { status, stdout } = runWithPath(scratch(), ...options, ...args);
    assert.deepEqual([status, stdout], [0, '7\n']);
  }
});

test('with files, a sleep in `run` is no longer for being sampled', () => {
  const args = ['--rate', '10000', '--dir', '.', compile('work-and-sleep.c'), '6', '1', '200000'];
  const slept = record(args, { cwd: scratch() })
    .stdout.match(/^sleep (.*)/m)[1]
    .split(' ');
  // On a busy machine, some of them end late.
  const shortest = Math.min(...slept);
  assert.ok(shortest >= 2e8 && shortest < 2.1e8, `${slept}`);
});

test("`run` writes files on the guest's own thread", () => {
  const source = `#include <fcntl.h>
    #include <stdio.h>
    #include <unistd.h>
    int main(void) {
      int file = open("out", O_WRONLY | O_CREAT, 0644);
      for (int i = 0; i < 1000; i++) write(file, "x", 1);
      char text[512] = "";
      read(open("/proc/thread-self/io", O_RDONLY), text, sizeof text - 1);
      fputs(text, stdout);
    }`;
  const module = compile(saved(source, 'writes.c'));
  const cwd = scratch();
  const { stdout } = record(['--dir', '.', '--dir', '/proc', module], { cwd });
  assert.equal(fs.statSync(path.join(cwd, 'out')).size, 1000);
  assert.ok(stdout.match(/syscw: (\d+)/)[1] >= 1000, stdout);
});
