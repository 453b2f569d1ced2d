// Optimised random programs keep books of their own heap, which every metric must match.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { needEmscripten } from '../support/emscripten.mjs';
import { needTool, run, thorough } from '../support/harness.mjs';
import { clang, countHeap, project } from '../support/heap/builds.mjs';
import { countHeapIn, reportIn, runWasi, totalsOf } from '../support/heap/builds.mjs';
import { randomProgram } from '../support/heap/programs.mjs';
import { needRust } from '../support/rust.mjs';

const METRICS = ['allocated', 'allocations', 'live', 'peak', 'grown'];
const linkFlags = [`-Wl,--max-memory=${2 ** 30}`];

/** Rows of [key, values by metric], added up by key. */
function sums(rows) {
  const result = {};
  for (const [key, values] of rows) {
    if (!key || values.every((value) => !value)) continue;
    result[key] = values.map((value, i) => value + (result[key]?.[i] ?? 0));
  }
  return result;
}

const valuesOf = (report, row) =>
  METRICS.map((name) => (name === report.metric ? row.self : row[name]));

function assertMatches(cwd, stdout, owners, options) {
  const books = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number))
    .map(([line, ...values]) => [line, values]);
  METRICS.forEach((name, i) => {
    assert.ok(books.filter(([, values]) => values[i]).length > (name === 'grown' ? 0 : 5), name);
  });
  const report = reportIn(cwd, ...options);
  const nameOf = (row) => /\bpart\d+/.exec(row.name)?.[0];
  assert.deepEqual(
    sums(report.functions.map((row) => [nameOf(row), valuesOf(report, row)])),
    sums(books.map(([line, values]) => [owners[line], values])),
  );
  const steps = report.lines.filter(({ file, line }) => /\bapp\.\w+$/.test(file) && owners[line]);
  assert.deepEqual(sums(steps.map((row) => [row.line, valuesOf(report, row)])), sums(books));
  assert.equal(totalsOf(report)['bad-frees'], 0);
  assert.deepEqual(new Set(report.metrics.map(({ accuracy }) => accuracy)), new Set(['exact']));
}

/** `build` makes app.wasm of the source. Libraries allocate for C++ and Rust, so they need --own. */
function check(t, extension, firstSeed, build) {
  const node = needTool(t, 'node/node');
  if (!node) return;
  for (let seed = firstSeed; seed < firstSeed + (thorough ? 10 : 1); seed++) {
    const cwd = project();
    const { text, owners } = randomProgram(extension, seed);
    fs.writeFileSync(path.join(cwd, `app.${extension}`), text);
    build(cwd, `app.${extension}`);
    const options = extension === 'c' ? [] : ['--own'];
    const { stdout } = countHeap(cwd, '-q', 'app.wasm');
    assertMatches(cwd, stdout, owners, options);
    assert.equal(countHeapIn(node, cwd, runWasi, 'app.wasm').stdout, stdout);
    assertMatches(cwd, stdout, owners, options);
  }
}

test('C with wasi-libc', (t) => {
  check(t, 'c', 100, (cwd, source) => clang(cwd, source, { linkFlags }));
  check(t, 'c', 200, (cwd, source) =>
    clang(cwd, source, { flags: ['-O3', '-g', '-flto'], linkFlags }),
  );
});

['dlmalloc', 'emmalloc', 'mimalloc'].forEach((allocator, i) => {
  test(`C with Emscripten's ${allocator}`, (t) => {
    const emcc = needEmscripten(t);
    if (!emcc) return;
    const settings = ['PURE_WASI', 'ALLOW_MEMORY_GROWTH', 'INITIAL_HEAP=0', `MALLOC=${allocator}`];
    const flags = settings.map((setting) => `-s${setting}`);
    check(t, 'c', 300 + 100 * i, (cwd, source) => emcc(cwd, ...flags, source, '-o', 'app.wasm'));
  });
});

test('C++', (t) => check(t, 'cpp', 600, (cwd, source) => clang(cwd, source, { linkFlags })));

['off', 'fat'].forEach((lto, i) => {
  test(`Rust with lto=${lto}`, (t) => {
    const rust = needRust(t);
    if (!rust) return;
    const flags = ['--edition=2021', '--target=wasm32-wasip1', '-O', '-Cdebuginfo=1'];
    check(t, 'rs', 700 + 100 * i, (cwd, source) =>
      run(rust.rustc, [...flags, `-Clto=${lto}`, source], { cwd, env: rust.env }),
    );
  });
});
