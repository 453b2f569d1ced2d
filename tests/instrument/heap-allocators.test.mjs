// `--count heap`: finding the allocator of real builds, or refusing them.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { assertFails } from '../support/counted.mjs';
import { command, compile, needTool, reportOf, root, run } from '../support/harness.mjs';
import { byStack, heapOf } from '../support/heap/modules.mjs';
import { saved } from '../support/modules.mjs';
import { needRust } from '../support/rust.mjs';

/** One metric of the functions whose names end as these do, with their callees. */
function inclusive(profile, metric, names, ...options) {
  const { functions } = reportOf(profile, '--metric', metric, ...options);
  const of = (name) => functions.find((row) => new RegExp(`(^|\\W)${name}$`).test(row.name));
  return names.map((name) => of(name)?.inclusive ?? 0);
}

const refused = (module, ...parts) =>
  assertFails(['instrument', '--count=heap', module, '-o', `${module}.out`], ...parts);

const inC = saved(
  `#include <stdlib.h>
  void *volatile kept;
  volatile int count = 100;
  __attribute__((noinline)) void zeroed(void) { kept = calloc(count, 3); }
  __attribute__((noinline)) void grows(void) {
    void *block = malloc(count);
    for (int i = 1; i <= count; i++) kept = block = realloc(block, 8 * i);
  }
  int main(void) { zeroed(); grows(); free(kept); kept = malloc(count); free(kept); }`,
  'app.c',
);

test('after wasm-opt, the inner layer counts, unless realloc is gone', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const module = compile(inC);
  const optimized = (name, ...kept) => {
    const flags = [...kept, 'zeroed', 'grows'].map((each) => `--no-inline=${each}`);
    run(optimizer, [module, '-g', '--strip-dwarf', ...flags, '-O3', '-o', `${module}.${name}`]);
    return `${module}.${name}`;
  };
  refused(optimized('all'), 'a part of the allocator was inlined into grows', 'without wasm-opt');
  const profile = heapOf(optimized('most', 'realloc'));
  assert.deepEqual(inclusive(profile, 'allocated', ['zeroed', 'grows']), [300, 40_500]);
  assert.deepEqual(inclusive(profile, 'live', ['zeroed', 'grows']), [300, 0]);
});

test('a stripped module needs the build that has its names', () => {
  const [named, stripped] = [[], ['-Wl,-s']].map((linkFlags) => compile(inC, { linkFlags }));
  refused(stripped, 'no allocator was found', '-g', '--module');
  assert.deepEqual(inclusive(heapOf(stripped, '--module', named), 'live', ['zeroed']), [300]);

  const [copy, cwd] = [`${stripped}.out`, path.dirname(stripped)];
  run(command, [
    'instrument',
    '--count=heap',
    '--module',
    named,
    '--dump-at-exit=data',
    stripped,
    '-o',
    copy,
  ]);
  run(command, ['run', '--rate=0', '--dir=.', copy], { cwd });
  assert.deepEqual(inclusive(path.join(cwd, 'data'), 'live', ['zeroed'], '--module', named), [300]);

  const linkFlags = [
    '-Wl,-s,--export=malloc,--export=free',
    '-mexec-model=reactor',
    '-Wl,--export=grows',
  ];
  refused(compile(inC, { linkFlags }), 'has no name but is a part of the allocator', '-g');
});

test("a program's own functions may have mimalloc's names", () => {
  const source = saved(
    `#include <stdlib.h>
    struct matrix { int *cells; } *volatile kept;
    volatile int side = 10;
    __attribute__((noinline)) struct matrix *mi_new(int n) {
      kept = malloc(sizeof *kept);
      kept->cells = calloc(n * n, sizeof(int));
      return kept;
    }
    __attribute__((noinline)) void mi_free(struct matrix *m) { free(m->cells); free(m); }
    int main(void) { mi_free(mi_new(side)); mi_new(side); }`,
    'app.c',
  );
  const profile = heapOf(compile(source));
  assert.deepEqual(inclusive(profile, 'allocated', ['mi_new']), [808]);
  assert.deepEqual(inclusive(profile, 'live', ['mi_new']), [404]);
});

test('and names that only some libcs use, for a vector or a doubly linked list', () => {
  const source = saved(
    `void *malloc(unsigned long), *calloc(unsigned long, unsigned long), free(void *);
    struct node { int *cells; struct node *next; } *volatile kept;
    volatile int count = 10;
    __attribute__((noinline)) struct node *valloc(int n) {
      struct node *node = malloc(sizeof *node);
      *node = (struct node){calloc(n, sizeof(int)), kept};
      return kept = node;
    }
    __attribute__((noinline)) void dlfree(struct node *list) {
      for (struct node *next; list; list = next) { next = list->next; free(list->cells); free(list); }
    }
    int main(void) { valloc(count); dlfree(valloc(count)); kept = 0; valloc(count); }`,
    'app.c',
  );
  const profile = heapOf(compile(source, { flags: ['-O2', '-g', '-fno-builtin'] }));
  assert.deepEqual(inclusive(profile, 'allocated', ['valloc']), [144]);
  assert.deepEqual(inclusive(profile, 'live', ['valloc']), [48]);
});

test('with mimalloc, what the handler of new frees and allocates counts', () => {
  const moduleWith = (operator, inner) => `(module (memory 1) (table funcref (elem $handler))
    (global $next (mut i32) (i32.const 1024)) (global $reserve (mut i32) (i32.const 0))
    (func $_mi_page_malloc (result i32)
      (global.set $next (i32.add (global.get $next) (i32.const 16)))
      (global.get $next))
    (func $mi_malloc (param i32) (result i32) (call $_mi_page_malloc))
    (func $mi_free (param i32))
    (func $${inner} (call_indirect (i32.const 0)))
    (func $${operator} (param i32) (result i32)
      (call $${inner})
      (drop (memory.grow (i32.const 1)))
      (call $mi_malloc (local.get 0)))
    (func $handler (call $mi_free (global.get $reserve)) (drop (call $mi_malloc (i32.const 77))))
    (func $main (export "_start")
      (global.set $reserve (call $mi_malloc (i32.const 5000)))
      (drop (call $${operator} (i32.const 9)))))`;
  const [own, ofLibrary] = [
    moduleWith('mi_new', 'mi_try_new_handler'),
    moduleWith('_Znwm', 'operator_new_impl'),
  ];
  for (const text of [own, ofLibrary]) {
    const profile = heapOf(translate('assemble', saved(text)));
    assert.deepEqual(byStack(profile, 'live'), { main: 9, 'main;handler': 77 });
    assert.deepEqual(byStack(profile, 'grown'), { main: 65_536 });
  }
});

const inRust = `use std::hint::black_box;
  #[repr(align(128))] struct Aligned(#[allow(dead_code)] [u8; 128]);
  #[inline(never)] fn holds() {
    std::mem::forget(black_box(vec![0u8; black_box(300)]));
    std::mem::forget(black_box(Box::new(Aligned([1; 128]))));
  }
  #[inline(never)] fn grows() {
    let mut items: Vec<u8> = Vec::new();
    for size in 1..=black_box(100) { items.reserve_exact(8 * size); }
    black_box(items);
  }
  fn main() { holds(); grows(); }`;

const bumpAllocator = `struct Bump;
  static mut NEXT: usize = 0;
  unsafe impl std::alloc::GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
      if NEXT == 0 { NEXT = core::arch::wasm32::memory_grow(0, 4) << 16; }
      let start = NEXT.next_multiple_of(layout.align());
      NEXT = start + layout.size();
      start as *mut u8
    }
    unsafe fn dealloc(&self, block: *mut u8, _: std::alloc::Layout) { black_box(block); }
  }
  #[global_allocator] static ALLOCATOR: Bump = Bump;`;

function rustBuild(rust, text, target, ...flags) {
  const source = saved(text, 'app.rs');
  const cwd = path.dirname(source);
  run(rust.rustc, [`--target=wasm32-${target}`, '-O', ...flags, source], { cwd, env: rust.env });
  return path.join(cwd, 'app.wasm');
}

function assertRustBooks(profile, ...options) {
  assert.deepEqual(inclusive(profile, 'allocated', ['holds', 'grows'], ...options), [428, 40_400]);
  assert.deepEqual(inclusive(profile, 'live', ['holds', 'grows'], ...options), [428, 0]);
}

test('Rust without libc is exact, with and without LTO', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  for (const lto of ['off', 'fat']) {
    const text = `${inRust} #[no_mangle] pub fn _start() { main() }`;
    assertRustBooks(
      heapOf(rustBuild(rust, text, 'unknown-unknown', '--crate-type=cdylib', `-Clto=${lto}`)),
    );
  }
});

test('a Rust export called `free` may drop a whole value', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const text = `use std::hint::black_box;
    #[no_mangle] #[inline(never)] pub extern "C" fn free(rows: Box<Vec<Vec<u8>>>) { drop(rows) }
    #[no_mangle] pub fn _start() {
      let drops = black_box(free as extern "C" fn(_));
      drops(black_box(Box::new(vec![vec![1u8; 100], vec![2; 100]])))
    }`;
  const module = rustBuild(rust, text, 'unknown-unknown', '--crate-type=cdylib');
  const { metrics } = reportOf(heapOf(module));
  const totalOf = (metric) => metrics.find(({ name }) => name === metric).total;
  assert.deepEqual(['allocated', 'live', 'bad-frees'].map(totalOf), [236, 0, 0]);
});

test("Rust's global allocator is refused where it was inlined", (t) => {
  const rust = needRust(t);
  if (!rust) return;
  refused(
    rustBuild(rust, inRust + bumpAllocator, 'wasip1', '-Clto=fat'),
    'was inlined',
    'crate of its own',
  );
  const crate = ['--crate-type=rlib', '--crate-name=bump'];
  const library = rustBuild(rust, `use std::hint::black_box; ${bumpAllocator}`, 'wasip1', ...crate);
  const text = `extern crate bump; ${inRust}`;
  assertRustBooks(heapOf(rustBuild(rust, text, 'wasip1', '-L', path.dirname(library))));
});

test('a global allocator over a static array is not mistaken for libc, which is there too', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const overArray = bumpAllocator
    .replace('core::arch::wasm32::memory_grow(0, 4) << 16', '&raw mut ARRAY as usize')
    .replace('black_box(block);', 'let _ = block;');
  const text = `${inRust} ${overArray} static mut ARRAY: [u8; 1 << 18] = [0; 1 << 18];`;
  for (const lto of ['off', 'fat']) {
    const flags = [`-Clto=${lto}`, '-Clink-arg=--export=malloc', '-Clink-arg=--export=free'];
    refused(rustBuild(rust, text, 'wasip1', ...flags), 'was inlined', 'crate of its own');
  }
});

test('a component counts under `run`, and by itself', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const component = rustBuild(rust, inRust, 'wasip2');
  assertRustBooks(heapOf(component));
  const [copy, cwd] = [`${component}.out`, path.dirname(component)];
  run(command, ['instrument', '--count=heap', '--dump-at-exit=data', component, '-o', copy]);
  run(command, ['run', '--rate=0', '--dir=.', copy], { cwd });
  assertRustBooks(path.join(cwd, 'data'), '--module', component);
});

const metricsOf = (profile) => reportOf(profile).metrics.map(({ name }) => name);

test('Go has allocations alone, with the callers of a goroutine that was resumed', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const source = saved(
    `package main
    import "runtime"
    var kept []byte
    //go:noinline
    func makes(size int) { runtime.Gosched(); kept = make([]byte, size) }
    //go:noinline
    func deep(depth int) {
      var filler [100]int
      makes(1000 + filler[depth%100])
      if depth > 1 { deep(depth - 1) }
    }
    func main() { deep(200) }`,
    'main.go',
  );
  const [cwd, env] = [path.dirname(source), { ...process.env, GOOS: 'wasip1', GOARCH: 'wasm' }];
  run(go, ['build', '-o', 'app.wasm', 'main.go'], { cwd, env });
  const profile = heapOf(path.join(cwd, 'app.wasm'));
  assert.deepEqual(metricsOf(profile), ['allocated', 'allocations', 'grown']);
  const own = Object.entries(byStack(profile, 'allocated')).filter(([names]) =>
    /main\.makes$/.test(names),
  );
  assert.equal(
    own.reduce((sum, [, bytes]) => sum + bytes, 0),
    200_000,
  );
  const { lines } = reportOf(profile);
  const { self } = lines.find(({ file, line }) => file.endsWith('/main.go') && line === 5);
  assert.equal(self, 200_000);
  for (const [names] of own)
    assert.match(names, /^runtime\.main;(main\.main;)?(main\.deep;)+main\.makes$/);
});

test('AssemblyScript has allocations alone', () => {
  const source = saved(
    `class Point { x: i32; y: f64; }
    function points(): void { for (let i = 0; i < 5000; i++) new Point(); }
    function raw(): void { heap.free(heap.alloc(100)); }
    export function _start(): void { points(); raw(); }`,
    'app.ts',
  );
  const compiler = path.join(root, 'node_modules/assemblyscript/bin/asc.js');
  const cwd = path.dirname(source);
  run(process.execPath, [compiler, 'app.ts', '--debug', '--use', 'abort=', '-o', 'app.wasm'], {
    cwd,
  });
  const profile = heapOf(path.join(cwd, 'app.wasm'));
  assert.deepEqual(metricsOf(profile), ['allocated', 'allocations', 'grown']);
  assert.deepEqual(inclusive(profile, 'allocated', ['points', 'raw']), [80_000, 100]);
});
