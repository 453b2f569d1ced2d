// Programs whose use of memory is known, as their users would profile them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { needEmscripten } from '../support/emscripten.mjs';
import { corpusFolder, needTool, root, run } from '../support/harness.mjs';
import { clang, countHeap, firstRowAfter } from '../support/heap/builds.mjs';
import { placeOf, placeOfRow, project, reportIn } from '../support/heap/builds.mjs';
import { countHeapIn, totalsOf, wasmscope } from '../support/heap/builds.mjs';
import { needRust } from '../support/rust.mjs';

const MIB = 2 ** 20;
const named = (report, name) => report.functions.find((row) => row.name === name);

/** Both the report and the summary must lead with the line. */
function assertLeak(cwd, summary, place, bytes) {
  const [first] = reportIn(cwd, '--metric', 'live', '--own').lines;
  assert.deepEqual([placeOfRow(first), first.self], [place, bytes]);
  assert.match(firstRowAfter(summary, 'Still held'), new RegExp(` ${place} .*// leaks$`));
}

test('the peak names the function that keeps, and not the one that makes the memory grow', () => {
  const cwd = project();
  clang(cwd, 'keeper.c');
  const { stderr } = countHeap(cwd, 'app.wasm');
  const peak = reportIn(cwd);
  assert.deepEqual([peak.metric, peak.unit], ['peak', 'bytes']);
  assert.deepEqual(
    peak.functions.slice(0, 2).map(({ name, self }) => [name, self]),
    [
      ['keep', 499 * MIB],
      ['churn', 3 * MIB],
    ],
  );
  assert.equal(reportIn(cwd, '--metric', 'grown').functions[0].name, 'churn');
  const row = new RegExp(` 499 MiB +${placeOf('keeper.c', 'keeps')} +keep `);
  assert.match(firstRowAfter(stderr, 'Held at the peak: 502 MiB'), row);
  assert.match(stderr, /^Still held at the end: nothing$/m);
});

test('a block that another thread frees is no leak', (t) => {
  const [emcc, node] = [needEmscripten(t), needTool(t, 'node/node')];
  if (!emcc || !node) return;
  const cwd = project();
  emcc(cwd, '-pthread', '-sPTHREAD_POOL_SIZE=4', '-sEXIT_RUNTIME', 'threads.c', '-o', 'app.js');
  countHeapIn(node, cwd, 'app.js');
  const report = reportIn(cwd);
  const shelves = 5000 * (100 + 101 + 102 + 103);
  const { self: peak, live, allocated, allocations } = named(report, 'fill');
  assert.deepEqual(
    { peak, live, allocated, allocations },
    { peak: shelves, live: 0, allocated: 3 * shelves, allocations: 60_000 },
  );
  assert.equal(named(report, 'leak').live, 4 * 777);
  assert.equal(totalsOf(report)['bad-frees'], 0);
});

test("SQLite's peak is its own high-water mark, and 8 bytes for each block", () => {
  const cwd = project();
  const flags = ['-DSQLITE_THREADSAFE=0', '-DSQLITE_OMIT_LOAD_EXTENSION', '-DSQLITE_TEMP_STORE=3'];
  // Optimising it takes a minute.
  const source = path.join(corpusFolder, 'sqlite3.c');
  run('clang', ['--target=wasm32-wasi', ...flags, '-c', source], { cwd });
  clang(cwd, 'highwater.c', { flags: [`-I${corpusFolder}`], linkFlags: ['sqlite3.o'] });
  const { stdout, stderr } = countHeap(cwd, 'app.wasm');
  const [highwater, mostBlocks] = stdout.split(' ').map(Number);
  const report = reportIn(cwd, '--focus', 'sqlite3MemMalloc', '--focus', 'sqlite3MemRealloc');
  const headers = report.total - highwater;
  assert.ok(highwater > MIB);
  assert.ok(headers > 0 && headers % 8 === 0 && headers <= 8 * mostBlocks, `${headers} ${stdout}`);
  assert.equal(totalsOf(report).live, 0);
  // All of it goes through SQLite's wrappers of malloc, which would say nothing.
  assert.match(firstRowAfter(stderr, 'Held at the peak'), / pcache1FetchStage2$/);
  assert.match(stderr, /charged to their callers, as sqlite3MemMalloc is/);
});

test("an Emscripten library's leak is the first row, and its caller's the second", (t) => {
  const [emcc, node] = [needEmscripten(t), needTool(t, 'node/node')];
  if (!emcc || !node) return;
  const cwd = project();
  const settings = ['DEFAULT_TO_CXX', 'MODULARIZE', 'EXPORTED_FUNCTIONS=_malloc,_free'];
  const flags = [...settings, 'EXPORTED_RUNTIME_METHODS=stringToNewUTF8'].map((s) => `-s${s}`);
  emcc(cwd, ...flags, 'library.cpp', '-o', 'library.js');
  const { stderr } = countHeapIn(node, cwd, 'library.cjs');
  assertLeak(cwd, stderr, placeOf('library.cpp', 'leaks'), 200 * 100 * 4);
  const stacks = wasmscope(cwd, 'report', '--metric', 'live', '--format', 'folded').stdout;
  assert.match(stacks, new RegExp(`copyText \\(.*library\\.cjs:3\\).* ${20 * 2101}$`, 'm'));
  assert.match(stderr, /Still held.*\n+.*\n.*\n.* 41\.0 KiB .*copyText \(.*library\.cjs:3\)/);
});

test("a wasm-bindgen library's leak is the first row", (t) => {
  const [rust, bindgen] = [needRust(t), needTool(t, 'wasm-bindgen/wasm-bindgen')];
  const node = needTool(t, 'node/node');
  if (!rust || !bindgen || !node) return;
  const cwd = path.join(project(), 'bindgen');
  for (const name of ['Cargo.toml', 'Cargo.lock']) {
    fs.copyFileSync(path.join(root, 'tests/programs/recipes/bindgen', name), path.join(cwd, name));
  }
  const target = 'wasm32-unknown-unknown';
  const env = { ...rust.env, CARGO_PROFILE_RELEASE_DEBUG: '1' };
  run(rust.cargo, ['build', '--locked', '--release', '--target', target], { cwd, env });
  const module = `target/${target}/release/app.wasm`;
  run(bindgen, ['--keep-debug', '--target', 'nodejs', '--out-dir', 'pkg', module], { cwd });
  const { stderr } = countHeapIn(node, cwd, 'main.cjs');
  assertLeak(cwd, stderr, placeOf('bindgen/lib.rs', 'leaks'), 200 * 100 * 4);
  assert.equal(totalsOf(reportIn(cwd))['bad-frees'], 0);
});

test('a run that dies out of memory says who held it, with lines or with names alone', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const flags = ['--target=wasm32-wasip1', '-O', `-Clink-arg=--max-memory=${32 * MIB}`];
  const builds = {
    '-Cdebuginfo=1': new RegExp(` ${placeOf('hoard.rs', 'hoards')} `),
    '-Cstrip=debuginfo': / hoard::main$/,
  };
  for (const [flag, row] of Object.entries(builds)) {
    const cwd = project();
    run(rust.rustc, [...flags, flag, 'hoard.rs'], { cwd, env: rust.env });
    const { status, stderr } = wasmscope(cwd, 'run', '--count', 'heap', 'hoard.wasm');
    assert.equal(status, 134);
    assert.match(stderr, /memory allocation of \d+ bytes failed/);
    assert.match(firstRowAfter(stderr, 'Still held'), row);
    const { total, metrics } = reportIn(cwd, '--metric', 'live');
    assert.ok(total > 26 * MIB && total < 32 * MIB, `${total}`);
    assert.equal(metrics[0].accuracy, 'exact');
  }
});
