// `--count heap`: frees of blocks that are older than the run, beside those that are surely bad.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { needEmscripten } from '../support/emscripten.mjs';
import { compile, needTool, reportOf, run } from '../support/harness.mjs';
import { countHeapIn } from '../support/heap/builds.mjs';
import { byStack, heapOf, leak, needHosts, withAllocator } from '../support/heap/modules.mjs';
import { saved } from '../support/modules.mjs';
import { needRust } from '../support/rust.mjs';

const totalsOf = (profile, ...options) =>
  Object.fromEntries(reportOf(profile, ...options).metrics.map(({ name, total }) => [name, total]));

function freesOf(profile, ...options) {
  return {
    bad: byStack(profile, 'bad-frees', ...options),
    unmatched: byStack(profile, 'unmatched-frees', ...options),
  };
}

/** The module as it is once `prepare` has run. */
function snapshotOf(evaluator, module) {
  run(evaluator, [module, '-g', '--all-features', '--ctors=prepare', '-o', `${module}.snapshot`]);
  return `${module}.snapshot`;
}

const inC = (allocator) => `${allocator}
  void *volatile early[3], *volatile kept;
  __attribute__((export_name("prepare"))) void prepare(void) {
    for (int i = 0; i < 3; i++) early[i] = take(1000);
  }
  void _start(void) { give(early[1]); kept = take(5); give(early[0]); give(early[2]); }`;

const allocators = {
  "libc's": ['#include <stdlib.h>\n#define take malloc\n#define give free'],
  'one over a static array': [
    `static char pool[8000]; static int used; static void *volatile last;
    __attribute__((noinline)) void *take(int size) { used += size; return pool + used - size; }
    __attribute__((noinline)) void give(void *block) { last = block; }`,
    '--allocator=take(size)',
    '--allocator=give(ptr)',
  ],
};

for (const [name, [allocator, ...options]] of Object.entries(allocators)) {
  test(`freeing a snapshot's block is no bad free, with ${name}`, (t) => {
    const evaluator = needTool(t, 'binaryen/wasm-ctor-eval');
    if (!evaluator) return;
    const linkFlags = ['-nostartfiles', '-Wl,--initial-memory=1048576'];
    const module = compile(saved(inC(allocator), 'app.c'), { linkFlags });
    const before = heapOf(module, ...options);
    const after = heapOf(snapshotOf(evaluator, module), ...options);
    const figures = ({ live, 'bad-frees': bad, 'unmatched-frees': rest }) => [live, bad, rest];
    assert.deepEqual(figures(totalsOf(before)), [5, 0, undefined]);
    assert.deepEqual(figures(totalsOf(after)), [5, 0, 3]);
    assert.equal(reportOf(before).warnings, undefined);
    assert.match(reportOf(after).warnings[0], /nobody saw allocated.* unless .* heap in use/);
  });
}

test("nor with Emscripten's emmalloc, after -sEVAL_CTORS", (t) => {
  const [emcc, node] = [needEmscripten(t), needTool(t, 'node/node')];
  if (!emcc || !node) return;
  const source = saved(
    `#include <stdlib.h>
    void *volatile early, *volatile kept;
    __attribute__((constructor)) void prepare(void) { early = malloc(1000); }
    int main(void) { free(early); kept = malloc(5); }`,
    'app.c',
  );
  const cwd = path.dirname(source);
  const flags = ['-O1', '--profiling-funcs', '-sEVAL_CTORS', '-sMALLOC=emmalloc'];
  emcc(cwd, ...flags, source, '-o', 'app.js');
  countHeapIn(node, cwd, 'app.js');
  const totals = totalsOf(path.join(cwd, 'wasmscope.prof'));
  assert.deepEqual([totals.allocated, totals['bad-frees'], totals['unmatched-frees']], [5, 0, 1]);
});

test("nor with Rust's, in a memory that the host has restored", (t) => {
  const [hosts, rust] = [needHosts(t), needRust(t)];
  if (!hosts || !rust) return;
  const source = saved(
    `use std::hint::black_box;
    static mut EARLY: Vec<u8> = Vec::new();
    #[no_mangle] pub unsafe fn prepare() { EARLY = black_box(vec![1; 1000]); }
    #[no_mangle] pub unsafe fn _start() { drop(black_box((&raw mut EARLY).replace(Vec::new()))); }`,
    'app.rs',
  );
  const cwd = path.dirname(source);
  const flags = ['--crate-type=cdylib', '-O', '-Cstrip=debuginfo'];
  run(rust.rustc, ['--target=wasm32-unknown-unknown', ...flags, source], { cwd, env: rust.env });
  const script = `const [first, second] = [start(), start()];
    first.prepare();
    second.memory.grow(first.memory.grow(0) - second.memory.grow(0));
    new Uint8Array(second.memory.buffer).set(new Uint8Array(first.memory.buffer));
    second._start(); keep(second);`;
  const totals = totalsOf(...hosts.collected(path.join(cwd, 'app.wasm'), script));
  assert.deepEqual([totals['bad-frees'], totals['unmatched-frees']], [0, 1]);
});

const frees = (address) => `(call $free (i32.const ${address}))`;
// The allocator would give a freed address out next.
const forget = '(global.set $spare (i32.const 0))';

test('a free is bad where no older block can be', () => {
  const profile = heapOf(
    withAllocator(`(memory 1) (global $__stack_pointer (mut i32) (i32.const 800))
      (func $old ${frees(400)} ${frees(699)} ${frees(800)} ${frees(1050)} ${frees(65_535)})
      (func $old_again ${frees(400)})
      (func $stack ${frees(700)} ${frees(799)})
      (func $inside ${frees(1041)} ${frees(1049)})
      (func $beyond (drop (memory.grow (i32.const 1))) ${frees(65_536)})
      (func $much_later ${frees(1056)})
      (func $main (export "_start")
        (global.set $__stack_pointer (i32.const 700))
        ${leak(10)} ${leak(10)} ${frees(1056)} ${forget} ${leak(10)}
        (call $old) (call $old_again) (call $stack) (call $inside) (call $beyond) (call $much_later))`),
  );
  assert.deepEqual(freesOf(profile), {
    bad: {
      'main;old_again': 1,
      'main;stack': 2,
      'main;inside': 2,
      'main;beyond': 1,
      'main;much_later': 1,
    },
    unmatched: { 'main;old': 5 },
  });
  const inexact = reportOf(profile).metrics.filter(({ accuracy }) => accuracy !== 'exact');
  assert.deepEqual(
    inexact.map(({ name }) => name),
    ['bad-frees'],
  );
});

test('a double free is still known after very many older blocks', () => {
  const profile = heapOf(
    withAllocator(`(memory 100)
      (func $old (local $p i32) (local.set $p (i32.const 6000000))
        (loop
          (call $free (local.get $p)) ${forget} ${leak(8)}
          (br_if 0 (i32.gt_u (local.tee $p (i32.sub (local.get $p) (i32.const 4))) (i32.const 5200000)))))
      (func $twice ${frees(1040)} ${frees(1040)} ${frees(5_600_000)})
      (func $main (export "_start") (call $old) (call $twice))`),
  );
  assert.deepEqual(freesOf(profile), {
    bad: { 'main;twice': 2 },
    unmatched: { 'main;old': 200_000 },
  });
});

test('an instance may take over the heap of an imported memory', (t) => {
  const hosts = needHosts(t);
  if (!hosts) return;
  const module = translate(
    'assemble',
    saved(`(module (import "env" "memory" (memory 1))
      (func $malloc (export "malloc") (param i32) (result i32)
        (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (local.get 0)))
        (i32.load (i32.const 0)))
      (func $free (export "free") (param i32))
      (func $drop (export "drop") (param i32) (call $free (local.get 0))))`),
  );
  const script = `const env = { memory: new WebAssembly.Memory({ initial: 9 }) };
    const first = start({ env });
    const blocks = [first.malloc(200_000), first.malloc(200_000)];
    const second = start({ env });
    second.malloc(8); second.drop(blocks[0]); second.drop(blocks[0]); second.free(blocks[1]);
    keep(second);`;
  const totals = totalsOf(hosts.recorded(module, script));
  assert.deepEqual([totals['bad-frees'], totals['unmatched-frees']], [1, 2]);
  assert.deepEqual(freesOf(...hosts.collected(module, script)), {
    bad: { drop: 1 },
    unmatched: { drop: 1, '[outside caller]': 1 },
  });
});
