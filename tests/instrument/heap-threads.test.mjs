// `--count heap`: threads that share a heap.
import assert from 'node:assert/strict';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { assertFails } from '../support/counted.mjs';
import { reportOf } from '../support/harness.mjs';
import { byStack, isExact, needHosts } from '../support/heap/modules.mjs';
import { saved } from '../support/modules.mjs';

// The host says which address `malloc` gives. `swap` trades blocks with any other thread.
const module = translate(
  'assemble',
  saved(`(module (import "env" "memory" (memory 1 1 shared))
    (global $at (export "at") (mut i32) (i32.const 0))
    (func $malloc (param i32) (result i32) (global.get $at))
    (func $realloc (param i32 i32) (result i32) (i32.const 0))
    (func $free (param i32))
    (func $drop (export "drop") (call $free (global.get $at)))
    (func $fails (export "fails") (drop (call $realloc (global.get $at) (i32.const 9))))
    (func $small (export "small") (drop (call $malloc (i32.const 10))))
    (func $large (export "large") (drop (call $malloc (i32.const 500))))
    (func $swap (export "swap") (local $left i32) (local.set $left (i32.const 20000))
      (loop
        (global.set $at (i32.add (i32.const 4096) (i32.atomic.rmw.add (i32.const 0) (i32.const 8))))
        (call $free (i32.atomic.rmw.xchg (i32.const 8) (call $malloc (i32.const 3))))
        (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))))`),
);

const inThreads = (main, worker) => `
  const memory = threads.workerData ?? new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const exports = start({ env: { memory } });
  const call = (name, address) => ((exports.at.value = address), exports[name]());
  const spawn = () => new Promise((done) =>
    new threads.Worker(new URL(import.meta.url), { workerData: memory }).on('exit', done));
  if (threads.isMainThread) { ${main} } else { ${worker} }
  keep(exports);`;

const metricsOf = (report) => report.metrics.map(({ name }) => name);

test('a block that another thread frees is no leak, however the threads interleave', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const script = inThreads(
    `call('small', 16); call('large', 32); call('fails', 32);
    await Promise.all([spawn(), spawn(), exports.swap()]); call('drop', 16);`,
    'exports.swap();',
  );
  const profile = hosts.recorded(module, script);
  const [data, ...options] = hosts.collected(module, script);
  for (const [source, ...rest] of [[profile], [data, ...options]]) {
    assert.deepEqual(byStack(source, 'live', ...rest), { large: 500, swap: 3 });
    assert.deepEqual(byStack(source, 'allocations', ...rest), { small: 1, large: 1, swap: 60_000 });
  }
  const { swap, ...others } = byStack(profile, 'peak');
  assert.deepEqual(others, { small: 10, large: 500 });
  assert.ok(swap >= 6 && swap <= 12, `${swap}`);
  assert.deepEqual(byStack(profile, 'bad-frees'), {});
  assert.deepEqual(metricsOf(reportOf(data, ...options)), [
    'live',
    'allocated',
    'allocations',
    'grown',
  ]);
});

test('threads count together on a Node without multiple memories too', (t) => {
  const script = inThreads(
    `call('large', 32); await Promise.all([spawn(), exports.swap()]); call('drop', 48);
    call('fails', 16); call('drop', 16); call('drop', 16);`,
    'exports.swap();',
  );
  const profile = needHosts(t, process.execPath).recorded(module, script);
  assert.deepEqual(byStack(profile, 'live'), { large: 500, swap: 3 });
  assert.deepEqual(byStack(profile, 'allocations'), { large: 1, swap: 40_000 });
  // 48 is inside a block. 16 may be one that the memory had, and a failed realloc does not free it.
  assert.deepEqual(byStack(profile, 'unmatched-frees'), { drop: 1, fails: 1 });
  assert.deepEqual(byStack(profile, 'bad-frees'), { drop: 2 });
});

test('one thread cannot dump the heap of all', () => {
  const command =
    saved(`(module (import "env" "memory" (memory 1 1 shared)) (export "memory" (memory 0))
    (func $malloc (param i32) (result i32) (i32.const 8))
    (func (export "_start") (drop (call $malloc (i32.const 1)))))`);
  assertFails(['instrument', '--count=heap', '--dump-at-exit=x', command, '-o', '-'], 'one thread');
});

test('threads that count apart do not guess which of them had an address last', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const script = inThreads(
    `call('small', 16); await spawn();`,
    `call('drop', 16); call('large', 16);`,
  );
  assert.deepEqual(byStack(hosts.recorded(module, script), 'live'), { large: 500 });
  const [data, ...options] = hosts.collected(module, script);
  assert.deepEqual(byStack(data, 'live', ...options), { '[one of several threads]': 10 });
  assert.deepEqual(byStack(data, 'allocated', ...options), { small: 10, large: 500 });
  assert.equal(isExact(data, ...options), false);
});
