// Deno, Bun and Wasmer under `record`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import { nativeProgram, preloadable, recordWith, testEachSampler } from '../support/record.mjs';
import { stacksOf } from '../support/sampling.mjs';
import { assertLoopsHaveLines, buildGuest, needCommand } from '../support/wasmtime-hosts.mjs';

const script = path.join(root, 'tests/programs/record/start.mjs');

const engines = {
  deno: { args: ['run', '-A', script], callers: /caller run heavy$/ },
  // It interprets `run`.
  bun: { args: [script], callers: /^(run )?heavy$/ },
  wasmer: { args: ['run', '--profiler', 'perfmap'], callers: /^run heavy$/ },
};

function assemble(t, ...flags) {
  const assembler = needTool(t, 'wabt/wat2wasm');
  const module = path.join(scratch(), 'quarters.wasm');
  const source = path.join(root, 'tests/programs/record/quarters.wat');
  if (assembler) run(assembler, [...flags, source, '-o', module]);
  return assembler && module;
}

/** Records an engine from a shell, and checks that it leaves no file. */
function recordEngine(way, argv, env = {}) {
  const [cwd, home] = [scratch(), scratch()];
  const result = recordWith(way, ['sh', '-c', 'echo $$; exec "$@"', '-', ...argv], {
    cwd,
    env: { ...process.env, HOME: home, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', ...env },
  });
  const [pid, ...output] = result.stdout.split('\n');
  assert.equal(output.join(''), '');
  assert.deepEqual(fs.readdirSync(cwd), []);
  const own = new RegExp(`^(perf|jit)-(\\d+-)?${pid}\\.`);
  assert.deepEqual(
    ['/tmp', '/dev/shm'].flatMap((folder) => fs.readdirSync(folder)).filter((n) => own.test(n)),
    [],
  );
  return result;
}

for (const [name, { args, callers }] of Object.entries(engines)) {
  testEachSampler(`${name} gives functions and their callers`, (way, t) => {
    const engine = needTool(t, `${name}/${name}`);
    const module = engine && assemble(t, '--debug-names');
    if (!module) return;
    const { profile, stderr } = recordEngine(way, [engine, ...args, module]);
    const { functions, total } = reportOf(profile);
    const [light, heavy] = ['light', 'heavy'].map((n) => functions.find((f) => f.name === n).self);
    assert.ok(light + heavy > 0.5 * total, stderr);
    assert.ok(Math.abs(heavy / (light + heavy) - 0.75) < 0.06, stderr);
    const stacks = stacksOf(profile).filter(({ frames }) => frames.at(-1).name === 'heavy');
    const right = stacks.filter(({ frames }) => callers.test(frames.map((f) => f.name).join(' ')));
    assert.ok(right.reduce((sum, { value }) => sum + value, 0) > 0.98 * heavy);
  });
}

testEachSampler('functions without names stay apart', (way, t) => {
  const module = assemble(t);
  const hottest = {
    deno: 'wasm-function[1]',
    bun: 'wasm-function[1]',
    wasmer: 'unnamed function 2',
  };
  for (const [name, { args }] of Object.entries(engines)) {
    const engine = module && needTool(t, `${name}/${name}`);
    if (!engine) return;
    const { functions } = reportOf(recordEngine(way, [engine, ...args, module]).profile);
    assert.equal(functions.toSorted((a, b) => b.self - a.self)[0].name, hottest[name]);
  }
});

testEachSampler('a slow disk costs Bun no name', (way, t) => {
  const bun = needTool(t, 'bun/bun');
  const module = bun && assemble(t, '--debug-names');
  if (!module) return;
  const library = preloadable('slow-disk');
  const { bavail, bsize } = fs.statfsSync('/dev/shm');
  const isUsable =
    bavail * bsize > 2 ** 29 &&
    !/ \/dev\/shm \S+ \S*noexec/.test(fs.readFileSync('/proc/mounts', 'utf8'));
  const argv = [
    'env',
    `LD_PRELOAD=${library}`,
    bun,
    script,
    module,
    ...(isUsable ? ['at-once'] : []),
  ];
  const { profile } = recordEngine(way, argv);
  assert.equal(reportOf(profile).functions.toSorted((a, b) => b.self - a.self)[0].name, 'heavy');
});

testEachSampler("a late reader does not give an engine's list to the shell before it", (way, t) => {
  const module = assemble(t, '--debug-names');
  const env = {
    ...process.env,
    LD_PRELOAD: preloadable('late-reader'),
    ASAN_OPTIONS: 'verify_asan_link_order=0',
  };
  const shell = 'unset LD_PRELOAD; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; exec "$@"';
  for (const name of ['bun/bun', 'node/node']) {
    const engine = module && needTool(t, name);
    if (!engine) return;
    const { profile } = recordWith(way, ['sh', '-c', shell, '-', engine, script, module], { env });
    assert.ok(
      reportOf(profile).functions.some(({ name, self }) => name === 'heavy' && self > 0),
      name,
    );
  }
});

testEachSampler("Wasmer's flag is named where it is missing", (way, t) => {
  const wasmer = needTool(t, 'wasmer/wasmer');
  const module = wasmer && assemble(t);
  if (!module) return;
  const { stderr, profile } = recordEngine(way, [wasmer, 'run', module]);
  assert.match(stderr, /Give it --profiler perfmap/);
  assert.ok(!fs.existsSync(profile));
});

testEachSampler('a Bun that would crash if it listed its code runs as it does alone', (way, t) => {
  const bun = needTool(t, 'old-bun/bun');
  const module = bun && assemble(t);
  if (!module) return;
  assert.match(recordEngine(way, [bun, script, module]).stderr, /Bun did not list its code/);
});

testEachSampler("the user's own flags for Deno still hold", (way, t) => {
  const deno = needTool(t, 'deno/deno');
  if (!deno) return;
  recordEngine(way, [deno, 'eval', 'gc()'], { DENO_V8_FLAGS: '--expose-gc' });
});

testEachSampler(
  'code that is listed long after it ran gets its name, and other code none',
  (way, t) => {
    if (process.arch !== 'x64') return t.skip('its code is for x86-64');
    const program = path.join(scratch(), 'deno');
    fs.copyFileSync(nativeProgram('late'), program);
    const stacks = stacksOf(recordEngine(way, [program]).profile);
    for (const expected of ['caller late', 'caller [unknown code]']) {
      const found = stacks.filter(({ frames }) => frames.map((f) => f.name).join(' ') === expected);
      assert.ok(Math.abs(found.reduce((sum, { value }) => sum + value, 0) - 300) < 60, expected);
    }
  },
);

testEachSampler('an engine that names only functions costs another none of its lines', (way, t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const script = '"$0" spin 0.1 > /dev/null; "$1" run -C cache=n --invoke spin "$2" 200';
  const programs = [nativeProgram('shapes'), wasmtime, buildGuest('loops.c')];
  const report = reportOf(
    recordWith(way, ['--rate', '2000', 'sh', '-c', script, ...programs]).profile,
  );
  assertLoopsHaveLines(report);
  assert.ok(report.functions.find(({ name }) => name === 'first').self > 100);
});

testEachSampler('an engine that ends before its first sample leaves no file either', (way) => {
  recordEngine(way, [nativeProgram('shapes'), 'nothing']);
});

testEachSampler('an argument that is named bun is not run', (way) => {
  const bun = path.join(scratch(), 'bun');
  fs.writeFileSync(bun, '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
  assert.equal(recordWith(way, ['true', bun]).status, 0);
  assert.ok(!fs.existsSync(`${bun}.ran`));
});
