// `--count heap`: the stacks of blocks, wherever control comes from and however it leaves.
import assert from 'node:assert/strict';
import test from 'node:test';
import { reportOf } from '../support/harness.mjs';
import {
  byStack,
  heapOf,
  isExact,
  leak,
  needHosts,
  withAllocator,
} from '../support/heap/modules.mjs';

const less = (local) => `(i32.sub (local.get ${local}) (i32.const 1))`;
const withoutScript = (stacks) => {
  const result = {};
  for (const [names, value] of Object.entries(stacks)) {
    const key = names.replace(/[^;]* \(host\.mjs:\d+\);/g, '');
    result[key] = (result[key] ?? 0) + value;
  }
  return result;
};

test('exceptions, indirect calls and tail calls leave no frame behind', () => {
  const module = withAllocator(`(tag $oops) (table funcref (elem $thrower))
    (func $thrower ${leak(1)} (throw $oops))
    (func $middle (call_indirect (i32.const 0)))
    (func $last (result i32) (return_call $malloc (i32.const 4)))
    (func $spin (param i32) (result i32)
      (if (local.get 0) (then (return_call $spin ${less(0)}))) (return_call $last))
    (func $main (export "_start")
      (block (try_table (catch $oops 0) (call $middle))) ${leak(2)}
      (drop (call $spin (i32.const 5000000))))`);
  assert.deepEqual(byStack(heapOf(module), 'live'), {
    'main;middle;thrower': 1,
    main: 2,
    'main;last': 4,
  });
});

test('recursion takes few stacks, and loses no function', () => {
  const module = withAllocator(`
    (func $odd (param i32) (call $tree (local.get 0)))
    (func $tree (param i32) ${leak(1)}
      (if (local.get 0) (then (call $tree ${less(0)}) (call $odd ${less(0)}))))
    (func $main (export "_start") (call $tree (i32.const 16)))`);
  const profile = heapOf(module);
  assert.ok(Object.keys(byStack(profile, 'live')).length < 20);
  const { functions } = reportOf(profile);
  const inclusive = Object.fromEntries(functions.map((row) => [row.name, row.inclusive]));
  assert.deepEqual(inclusive, { main: 2 ** 17 - 1, tree: 2 ** 17 - 1, odd: 2 ** 17 - 1 - 17 });
});

test('past the limit of stacks, a block keeps its own function', () => {
  const levels = Array.from(
    { length: 20 },
    (_, i) => `(func $f${i} (call $f${i + 1}) (call $f${i + 1}))`,
  );
  const profile = heapOf(
    withAllocator(`${levels.join('')} (func $f20 (call $free (call $malloc (i32.const 1))))
      (func $late ${leak(5)}) (func $main (export "_start") (call $f0) (call $late))`),
  );
  const { functions, notes } = reportOf(profile, '--metric', 'allocated');
  const row = (name) => functions.find((each) => each.name === name);
  assert.deepEqual([row('f20').self, row('late').self], [2 ** 20, 5]);
  assert.equal(row('main').inclusive + row('[too many stacks]').inclusive, 2 ** 20 + 5);
  assert.match(notes.join(), /reached its limit of stacks/);
});

const visited = withAllocator(
  `(table (export "table") 3 funcref) (elem (i32.const 1) $slotted $fault)
  (func $fault unreachable)
  (func $slotted ${leak(1000)})
  (func $through (export "through") (param i32) (call_indirect (local.get 0)))
  (func $deep (call $event) ${leak(1)})
  (func $outer (export "outer") (call $deep) ${leak(10)})
  (func $catcher (export "catcher") (block (try_table (catch_all 0) (call $deep))) ${leak(10_000)})
  (func $inner (export "inner") ${leak(100)})`,
  '(import "host" "event" (func $event))',
);
const startWith = (event) => `let event = ${event};
  const exports = start({ host: { event: () => event() } });`;

test('a callback is under its caller if the host tells, and else under a marker', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const script = `${startWith('() => [exports.inner(), exports.inner()]')}
    exports.outer(); exports.inner(); keep(exports);`;
  const others = { 'outer;deep': 1, outer: 10, inner: 100 };
  const told = { ...others, 'outer;deep;inner': 200 };
  const live = (source) => byStack(source[0], 'live', ...source.slice(1));
  assert.deepEqual(byStack(hosts.recorded(visited, script), 'live'), told);
  assert.deepEqual(live(hosts.collected(visited, `scope.watchInstances(); ${script}`)), told);
  assert.deepEqual(live(hosts.collected(visited, script)), {
    ...others,
    '[unknown caller];inner': 200,
  });
});

test('a call after a failure that the host caught is not under the failed one', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const traps = `${startWith('() => { throw new Error(); }')}
    for (const slot of [0, 2, 9]) {
      assert.throws(() => exports.through(slot));
      exports.table.get(1)();
    }
    exports.through(1);
    exports.catcher();
    exports.inner();`;
  const throws = `${traps}
    for (let i = 0; i < 5000; i++) assert.throws(() => exports.outer());
    exports.inner();
    keep(exports);`;
  const expected = { slotted: 3000, 'through;slotted': 1000, catcher: 10_000, inner: 200 };
  assert.deepEqual(withoutScript(byStack(hosts.recorded(visited, throws), 'live')), expected);
  const [data, ...options] = hosts.collected(visited, throws);
  assert.deepEqual(byStack(data, 'live', ...options), {
    ...expected,
    inner: 100,
    '[unknown caller];inner': 100,
  });
});

test('calls that are suspended never take the frames of others', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const script = `const event = new WebAssembly.Suspending(async () => {});
    const exports = start({ host: { event } });
    const [outer, catcher] = [exports.outer, exports.catcher].map((f) => WebAssembly.promising(f));
    await outer();
    await Promise.all([outer(), exports.inner(), catcher()]);
    exports.inner();`;
  assert.deepEqual(byStack(hosts.recorded(visited, script), 'live'), {
    ...{ 'outer;deep': 1, outer: 10, inner: 200 },
    ...{
      '[unknown caller];deep': 2,
      '[unknown caller];outer': 10,
      '[unknown caller];catcher': 10_000,
    },
  });
});

test('under Node, a block has the JavaScript that asked for it, and so has a bad free', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const module = withAllocator(
    '(func $make (export "make") (param i32) (result i32) (call $malloc (local.get 0)))',
  );
  const script = `const exports = start();
    function direct() { return exports.malloc(3); }
    function indirect() { exports.make(40); }
    function twice(block) { exports.free(block); exports.free(block); }
    Error.stackTraceLimit = 0;
    direct(); indirect(); twice(direct()); keep(exports);`;
  const profile = hosts.recorded(module, script);
  const top = '(anonymous) (host.mjs:13)';
  assert.deepEqual(byStack(profile, 'live'), {
    [`${top};direct (host.mjs:9)`]: 3,
    [`${top};indirect (host.mjs:10);make`]: 40,
  });
  assert.deepEqual(byStack(profile, 'bad-frees'), { [`${top};twice (host.mjs:11)`]: 1 });
  const [data, ...options] = hosts.collected(module, script);
  assert.deepEqual(byStack(data, 'live', ...options), { '[outside caller]': 3, make: 40 });
});

test('under Node, each instance has a heap of its own', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const module = withAllocator(`(memory 1) (func $one (export "one") ${leak(7)})`);
  const profile = hosts.recorded(
    module,
    'start().one(); const last = start(); last.one(); last.one();',
  );
  assert.deepEqual(
    [byStack(profile, 'live'), byStack(profile, 'peak')],
    [{ one: 21 }, { one: 14 }],
  );
  assert.equal(isExact(profile), true);
});
