// Neither a power cut nor a kill, at any step of replacing a file, loses what cannot be made again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildModule } from '../support/counted.mjs';
import { attempt, command, run, scratch } from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';

// Prints each call that syncs or changes a name, and kills the process before the one in KILL_AT.
const spy = saved(
  `#include <fcntl.h>
   #include <signal.h>
   #include <stdio.h>
   #include <stdlib.h>
   #include <sys/syscall.h>
   #include <unistd.h>
   static void step(const char *what, const char *name) {
     static int count;
     if (++count == atoi(getenv("KILL_AT"))) raise(SIGKILL);
     dprintf(2, "step: %s %s\\n", what, name);
   }
   int fdatasync(int file) { step("sync", ""); return syscall(SYS_fdatasync, file); }
   int unlink(const char *name) { step("unlink", name); return unlinkat(AT_FDCWD, name, 0); }
   int renameat2(int a, const char *from, int b, const char *to, unsigned flags) {
     step("rename", to);
     return syscall(SYS_renameat2, a, from, b, to, flags);
   }
   int rename(const char *from, const char *to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }`,
  'spy.c',
);
run('cc', ['-shared', '-fPIC', spy, '-o', `${spy}.so`]);

function spiedOn(cwd, args, killAt = 0) {
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  const env = { ...process.env, ASAN_OPTIONS, LD_PRELOAD: `${spy}.so`, KILL_AT: String(killAt) };
  return attempt(command, args, { cwd, env });
}

/** The syncs and the new names, in order. */
function stepsOf(cwd, ...args) {
  const { status, stderr } = spiedOn(cwd, args);
  assert.equal(status, 0, stderr);
  const steps = [...stderr.matchAll(/^step: (sync|rename) (.*)$/gm)];
  return steps.map(([, what, name]) => path.basename(name) || what);
}

const program = wasiCommand('');
const profile = path.join(scratch(), 'app.prof');
run(command, ['run', '-q', '--count=calls', '-o', profile, program]);

test('an output waits for the disk only if it replaces a file', () => {
  const cwd = scratch();
  assert.deepEqual(stepsOf(cwd, 'merge', profile, '-o', 'sum'), ['sum']);
  assert.deepEqual(stepsOf(cwd, 'merge', profile, 'sum', '-o', 'sum'), ['sync', 'sum']);
  assert.deepEqual(stepsOf(cwd, 'merge', profile, '-o', 'sum'), ['sum.old', 'sum']);
});

test('instrumenting waits for the disk unless it replaces an instrumented copy', () => {
  const cwd = path.dirname(saved(fs.readFileSync(buildModule()), 'app.wasm'));
  const instrument = (output) => stepsOf(cwd, 'instrument', 'app.wasm', '-o', output);
  fs.copyFileSync(path.join(cwd, 'app.wasm'), path.join(cwd, 'other.wasm'));
  assert.deepEqual(instrument('other.wasm'), ['sync', 'other.wasm']);
  assert.deepEqual(instrument('other.wasm'), ['other.wasm']);
  assert.deepEqual(instrument('app.wasm'), ['sync', 'app.wasm.orig', 'sync', 'app.wasm']);
});

test('a kill at any step keeps the last recording, and never puts an older one before it', () => {
  for (let killAt = 1; ; killAt++) {
    const cwd = path.dirname(saved('last', 'a.prof'));
    fs.writeFileSync(path.join(cwd, 'a.prof.old'), 'older');
    const { signal } = spiedOn(
      cwd,
      ['run', '-q', '--count=calls', '-o', 'a.prof', program],
      killAt,
    );
    const [first, second] = ['a.prof', 'a.prof.old']
      .map((name) => path.join(cwd, name))
      .map((file) => fs.existsSync(file) && fs.readFileSync(file, 'utf8'));
    assert.notEqual(first, 'older');
    assert.ok([first, second].includes('last'));
    if (signal) continue;
    assert.ok(killAt > 3);
    break;
  }
});
