// `--count heap`: the books of blocks, on hand-written modules.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { assertFails } from '../support/counted.mjs';
import { attempt, command, reportOf, run } from '../support/harness.mjs';
import {
  byStack,
  heapOf,
  isExact,
  leak,
  needHosts,
  withAllocator,
} from '../support/heap/modules.mjs';
import { saved } from '../support/modules.mjs';
import { counted } from '../support/stacks/report.mjs';
import { seeded } from '../support/symbols.mjs';

const totalsOf = (profile, ...options) =>
  Object.fromEntries(reportOf(profile, ...options).metrics.map(({ name, total }) => [name, total]));
const main = (body) => `(func $main (export "_start") (local $p i32) (local $i i32) ${body})`;
const times = (count, body) => `(local.set $i (i32.const ${count}))
  (loop ${body} (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))`;

test('nested entry points count once, and each way to resize is a free and an allocation', () => {
  const resize = (size) => `(call $realloc (local.get $p) (i32.const ${size}))`;
  const profile = heapOf(
    withAllocator(`(memory 1)
      (func $posix_memalign (param i32 i32 i32) (result i32)
        (if (i32.eqz (local.get 1)) (then (return (i32.const 22))))
        (i32.store (local.get 0) (call $malloc (i32.add (local.get 1) (local.get 2))))
        (i32.const 0))
      (func $zeroed (drop (call $calloc (i32.const 3) (i32.const 7))))
      (func $aligned
        (drop (call $posix_memalign (i32.const 8) (i32.const 64) (i32.const 100)))
        (drop (call $posix_memalign (i32.const 8) (i32.const 0) (i32.const 999))))
      (func $first (param $p i32) (result i32) ${resize(5)})
      (func $in_place (param $p i32) (result i32) ${resize(9)})
      (func $moved (param $p i32) (result i32) ${resize(400)})
      (func $failed (param $p i32) (drop ${resize(2 ** 30)}) ${leak(2 ** 30)})
      (func $emptied (local $p i32) (local.set $p (call $malloc (i32.const 50))) (drop ${resize(0)}))
      ${main(`(call $zeroed) (call $aligned) (call $free (i32.const 0))
        (call $failed (call $moved (call $in_place (call $first (i32.const 0))))) (call $emptied)`)}`),
  );
  const kept = { 'main;zeroed': 21, 'main;aligned': 100, 'main;moved': 400 };
  const gone = { 'main;first': 5, 'main;in_place': 9, 'main;emptied': 50 };
  assert.deepEqual(byStack(profile, 'allocated'), { ...kept, ...gone });
  assert.deepEqual(byStack(profile, 'live'), kept);
  assert.deepEqual(byStack(profile, 'peak'), { ...kept, 'main;emptied': 50 });
  const { allocations, 'bad-frees': bad } = totalsOf(profile);
  assert.deepEqual([allocations, bad], [6, 0]);
});

test('random blocks have the live bytes and the peak of a model, however the table grows', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const names = ['a', 'b', 'c', 'd', 'e'];
  // The host chooses each address: packed, a page apart, or anywhere.
  const module = translate(
    'assemble',
    saved(`(module (global $at (mut i32) (i32.const 0))
      (func $malloc (param i32) (result i32) (global.get $at))
      (func $free (export "free") (param i32))
      ${names
        .map(
          (name) => `(func $${name} (export "${name}") (param i32 i32)
        (global.set $at (local.get 0)) (drop (call $malloc (local.get 1))))`,
        )
        .join('')})`),
  );
  const random = seeded(5);
  const [steps, blocks, taken] = [[], [], new Set()];
  const live = Object.fromEntries(names.map((name) => [name, 0]));
  let [total, highest, peak] = [0, 0, {}];
  for (let step = 0; step < 60_000; step++) {
    if (blocks.length > 0 && random(100) < (step < 40_000 ? 30 : 80)) {
      const place = random(blocks.length);
      const [name, address, size] = blocks[place];
      blocks[place] = blocks.at(-1);
      blocks.pop();
      taken.delete(address);
      [live[name], total] = [live[name] - size, total - size];
      steps.push(['free', address]);
      continue;
    }
    const address = 1 + random(2 ** 15) * [1, 4096, 2 ** 17][random(3)];
    if (taken.has(address)) continue;
    const block = [names[random(names.length)], address, random(1000)];
    taken.add(address);
    blocks.push(block);
    steps.push(block);
    [live[block[0]], total] = [live[block[0]] + block[2], total + block[2]];
    if (total > highest) [highest, peak] = [total, { ...live }];
  }
  const script = `const exports = start();
    for (const [name, ...args] of ${JSON.stringify(steps)}) exports[name](...args);
    keep(exports);`;
  const [data, ...options] = hosts.collected(module, script);
  assert.deepEqual(byStack(data, 'live', ...options), live);
  assert.deepEqual(byStack(data, 'peak', ...options), peak);
  assert.equal(totalsOf(data, ...options)['bad-frees'], 0);
});

test('a double free and a free of no block have their stacks, even if the allocator traps', () => {
  const module =
    withAllocator(`(func $twice (param i32) (call $free (local.get 0)) (call $free (local.get 0)))
    (func $__libc_free (param i32) unreachable)
    (func $wild (call $__libc_free (i32.const 77)))
    ${main(`(call $twice (call $malloc (i32.const 8))) (call $wild)`)}`);
  const { status, profile } = counted('heap', [module]);
  assert.equal(status, 134);
  assert.deepEqual(byStack(profile, 'bad-frees'), { 'main;twice': 1, 'main;wild': 1 });
  assert.deepEqual(byStack(profile, 'live'), {});
});

test('growth goes to the allocation that needed it, and stops at the limit of the run', () => {
  const module = translate(
    'assemble',
    saved(`(module (memory 1) (memory $other i64 0)
      (func $more (param i32) (result i32) (memory.grow (i32.shr_u (local.get 0) (i32.const 16))))
      (func $malloc (param i32) (result i32) (local $page i32)
        (if (i32.lt_s (local.tee $page (call $more (local.get 0))) (i32.const 0)) (then unreachable))
        (i32.shl (local.get $page) (i32.const 16)))
      (func $direct (drop (memory.grow $other (i64.const 2))) (drop (memory.grow (i32.const -1))))
      (func $hoard (loop ${leak(3 << 16)} (br 0)))
      ${main('(call $direct) (call $hoard)')})`),
  );
  const limit = ['-W', `max-memory-size=${12 << 16}`];
  assert.equal(attempt(command, ['run', '--rate=0', ...limit, module]).status, 134);
  const { status, profile } = counted('heap', [...limit, module]);
  assert.equal(status, 134);
  assert.deepEqual(byStack(profile, 'grown'), { 'main;direct': 2 << 16, 'main;hoard': 9 << 16 });
  assert.deepEqual(byStack(profile, 'live'), { 'main;hoard': 9 << 16 });
  assert.equal(isExact(profile), true);
});

test('a reservation that would let the counters move is refused', () => {
  const { status, stderr } = counted('heap', ['-O', 'memory-reservation=0', withAllocator('')]);
  assert.equal(status, 2);
  assert.match(stderr, /memory-reservation of at least 4 GiB/);
});

test('addresses and sizes can have 64 bits', () => {
  const module = saved(`(module (memory i64 1)
    (func $malloc (param i64) (result i64) (i64.shl (local.get 0) (i64.const 4)))
    (func $free (param i64))
    (func $kept (drop (call $malloc (i64.const ${2 ** 33}))))
    ${main(`(call $kept) (call $free (call $malloc (i64.const ${2 ** 34})))`)})`);
  const profile = heapOf(module);
  assert.deepEqual(byStack(profile, 'live'), { 'main;kept': 2 ** 33 });
  assert.deepEqual(byStack(profile, 'peak'), { 'main;kept': 2 ** 33, main: 2 ** 34 });
});

test('the counters of a long run are no larger than those of a short one', () => {
  const sizes = [3000, 3_000_000].map((count) => {
    const module = withAllocator(main(times(count, '(call $free (call $malloc (local.get $i)))')));
    const data = saved('', 'heap.counts');
    const profile = heapOf(module, '--instrument-file', data);
    assert.deepEqual(totalsOf(data, '--module', module), totalsOf(profile));
    assert.equal(totalsOf(profile).allocated, (count * (count + 1)) / 2);
    return fs.statSync(data).size;
  });
  assert.equal(sizes[0], sizes[1]);
});

test('the series holds the peak, and ends with what is live', () => {
  const module = withAllocator(`(memory 2)
    ${main(`${times(3001, '(call $free (call $malloc (i32.const 1)))')}
      (call $free (call $malloc (i32.const 500))) (drop (memory.grow (i32.const 1)))
      ${times(2000, '(call $free (call $malloc (i32.const 2)))')} ${leak(7)}`)}`);
  const [{ points }] = reportOf(heapOf(module)).series;
  assert.deepEqual(points[0], [8, 1, 2 << 16]);
  assert.deepEqual(
    points.filter(([, live]) => live > 7),
    [[3008, 500, 3 << 16]],
  );
  assert.deepEqual(points.at(-1), [5003, 7, 3 << 16]);
});

test('between marks, each stack has what it allocated and what it gained', (t) => {
  const module = withAllocator(`(memory 1) (data (i32.const 0) "ab")
    (func $marker (param i32 i32) (if (i32.eq (local.get 1) (i32.const 0xd15c09e7)) (then unreachable)))
    (func $early (result i32) (call $malloc (i32.const 1000)))
    (func $leaks ${leak(30)} (call $free (call $malloc (i32.const 5))))
    ${main(`(local.set $p (call $early)) (call $leaks) (call $marker (i32.const 0) (i32.const 1))
      ${times(2, '(call $leaks)')} (call $free (local.get $p))
      (call $marker (i32.const 1) (i32.const 1)) (call $leaks)`)}`);
  const hosts = needHosts(t);
  for (const profile of [
    heapOf(module),
    hosts?.recorded(module, 'start()._start()') ?? [],
  ].flat()) {
    assert.deepEqual(byStack(profile, 'allocated', '--between', 'a..b'), { 'main;leaks': 70 });
    assert.deepEqual(byStack(profile, 'live', '--between', 'a..b'), { 'main;leaks': 60 });
    assert.deepEqual(byStack(profile, 'live', '--between', '..a'), {
      'main;early': 1000,
      'main;leaks': 30,
    });
    assert.deepEqual(byStack(profile, 'live'), { 'main;leaks': 120 });
  }
});

const arenas = withAllocator(`(global $used (mut i32) (i32.const 0))
  (func $take (param $arena i32) (param $size i32) (result i32) ${leak(4096)}
    (i32.add (local.get $arena) (global.get $used))
    (global.set $used (i32.add (global.get $used) (local.get $size))))
  (func $give_back (param f32 i32))
  (func $reset (param i32) (global.set $used (i32.const 0)))
  (func $lasting (drop (call $take (i32.const 9000) (i32.const 3))))
  (func $passing (drop (call $take (i32.const 64) (i32.const 1)))
    (call $give_back (f32.const 0) (call $take (i32.const 64) (i32.const 2))))
  ${main(`(call $lasting) ${times(3, `(call $passing) (call $passing) (call $reset (i32.const 64))`)}`)}`);
const described = (...texts) => texts.flatMap((text) => ['--allocator', text]);

test('--allocator describes arenas, which release only their own blocks', () => {
  const profile = heapOf(
    arenas,
    ...described('take(arena, size)', 'give_back(_,ptr)', 'reset(arena)'),
  );
  assert.deepEqual(byStack(profile, 'allocated'), { 'main;lasting': 3, 'main;passing': 18 });
  assert.deepEqual(byStack(profile, 'live'), { 'main;lasting': 3 });
  assert.deepEqual(byStack(profile, 'peak'), { 'main;lasting': 3, 'main;passing': 4 });
  assert.equal(isExact(profile), true);
});

test('a description that misses a way to free is not called exact', () => {
  const profile = heapOf(arenas, ...described('take(_,size)'));
  assert.equal(isExact(profile), false);
  assert.match(
    reportOf(profile).warnings.join(),
    /gave out the address of a block that was still live/,
  );
});

test('a wrong description is refused with its cause', () => {
  const args = (text, kind = 'heap') => [
    'instrument',
    '--count',
    kind,
    '--allocator',
    text,
    arenas,
    '-o',
    '-',
  ];
  for (const [text, cause, kind] of [
    ['take', /name and its parameters/],
    ['take(size,size)', /same role/],
    ['take(_,bytes)', /must be size, count/],
    ['take(_ size)', /commas/],
    ['take(count)', /need a size/],
    ['take(_,size)', /needs --count heap/, 'calls'],
  ]) {
    const { status, stderr } = attempt(command, args(text, kind));
    assert.equal(status, 2, stderr);
    assert.match(stderr, cause);
  }
  assertFails(args('lost(size)'), 'defines no function of that name', 'noinline');
  assertFails(args('take(size)'), 'another number of parameters');
  assertFails(args('give_back(ptr,_)'), 'takes no integer');
  assertFails(args('reset(size)'), 'does not return one integer');
  assertFails(args('reset(arena)'), 'is there and allocates');
});

test('WasmGC has allocations by site and type, and no bytes', () => {
  const profile = heapOf(
    saved(`(module (type $point (struct (field i32))) (type (array (mut i8)))
      (func $points (drop (struct.new $point (i32.const 1))) (drop (struct.new_default $point)))
      ${main(`${times(3, '(call $points)')} (drop (array.new_default 1 (i32.const 9)))`)})`),
  );
  assert.deepEqual(totalsOf(profile), { allocations: 7 });
  assert.deepEqual(byStack(profile, 'allocations'), {
    'main;points;struct $point': 6,
    'main;array type[1]': 1,
  });
});

test('a preloaded module needs no allocator, but some module does', () => {
  const library = saved('(module (func (export "f")))');
  const user = withAllocator(main(`(call $f) ${leak(4)}`), '(import "lib" "f" (func $f))');
  assert.deepEqual(byStack(heapOf(user, '--preload', `lib=${library}`), 'live'), { main: 4 });
  const output = ['-o', saved('', 'none.prof')];
  assertFails(
    ['run', '--count=heap', ...output, '--preload', `lib=${library}`, library],
    'no allocator was found',
  );
});

test('counters with a stack that cannot be are refused', () => {
  const module = withAllocator(main(leak(4)));
  const data = saved('', 'heap.counts');
  heapOf(module, '--instrument-file', data);
  const [version, record] = [60, 16_832];
  for (const [offset, value, cause] of [
    [version, 2, 'only a newer wasmscope'],
    [record, record, 'comes before its caller'],
    [record + 4, 1 << 20, 'outside the code'],
    [record + 32, 5, 'freed more than it allocated'],
  ]) {
    const damaged = fs.readFileSync(data);
    damaged.writeUInt32LE(value, offset);
    assertFails(['report', saved(damaged, 'bad.counts'), '--module', module], cause);
  }
  const merged = saved('', 'all.prof');
  run(command, ['merge', data, data, '--module', module, '-o', merged]);
  assert.deepEqual([byStack(merged, 'live'), byStack(merged, 'peak')], [{ main: 8 }, { main: 4 }]);
});
