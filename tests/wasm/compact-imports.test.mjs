// Imports that share the name of their module, or their type too.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { chromiumPath, launchBrowser } from '../support/browser.mjs';
import { assertFails } from '../support/counted.mjs';
import { command, reportOf, root, run, scratch, skipOutsideCi } from '../support/harness.mjs';
import { encode, moduleOf, section } from '../support/instrument.mjs';
import { countKinds } from '../support/kinds.mjs';
import { sized } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';

const [ofModule, ofType] = [0x7f, 0x7e];
const types = section(1, 2, 0x60, 0, 1, 0x7f, 0x60, 0, 0);
const table = encode(1, 0x70, 0, 1);
const [call, add] = [0x10, 0x6a];

// Functions 0 to 3 and globals 0 to 2 are imported. `sum` adds them all, and calls `leaf` twice.
const sum = encode(0, call, 0, call, 1, add, call, 2, add, call, 3, add, call, 5, call, 5);
const app = moduleOf(
  types,
  section(
    2,
    6,
    encode('env', '', ofType, 0, 0, 2, 'a', 'b'),
    encode('unused', '', ofType, 0, 1, 0),
    encode('unused', '', ofModule, 0),
    encode('env', '', ofModule, 3, 'c', 0, 0, 'x', 3, 0x7f, 0, 'table', table),
    encode('env', '', 0, 0),
    encode('env', '', ofType, 3, 0x7f, 0, 2, 'y', 'z'),
  ),
  section(3, 2, 0, 1),
  section(7, 1, 'sum', 0, 4),
  section(10, 2, sized(encode(sum, 0x23, 0, add, 0x23, 1, add, 0x23, 2, add, 0x0b)), 2, 0, 0x0b),
);
const file = saved(app, 'app.wasm');
const output = () => path.join(scratch(), 'copy.wasm');

function copyOf(...args) {
  const copy = output();
  run(command, [...args, file, '-o', copy]);
  return [...fs.readFileSync(copy)];
}

/** In the page: what `sum` gives, and the counters file if the module has one. */
async function runInPage(bytes) {
  const env = { a: () => 1, b: () => 2, c: () => 4, '': () => 8, x: 16, y: 32, z: 64 };
  env.table = new WebAssembly.Table({ element: 'anyfunc', initial: 5 });
  env['profile-data'] = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const { instance } = await WebAssembly.instantiate(new Uint8Array(bytes), { env });
  const result = instance.exports.sum();
  const counts = instance.exports.__query_instruments ? globalThis.wasmscope.collect(instance) : [];
  return { result, counts: [...counts] };
}

test('the copies of a module with compact imports run in Chromium, and count', async (t) => {
  if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
  const browser = await launchBrowser(['--js-flags=--wasm-compact-imports']);
  t.after(() => browser.close());
  const page = await browser.newPage();
  const collector = fs.readFileSync(path.join(root, 'js/wasmscope.js'), 'utf8');
  await page.evaluate(
    async (url) => {
      globalThis.wasmscope = await import(url);
    },
    `data:text/javascript,${encodeURIComponent(collector)}`,
  );
  assert.equal((await page.evaluate(runInPage, [...app])).result, 127);
  for (const options of [['--in-secondary-memory'], ['--initial-table=5']]) {
    const copy = copyOf('wasm-split', '--instrument', ...options);
    assert.equal((await page.evaluate(runInPage, copy)).result, 127);
  }
  for (const kind of countKinds) {
    const { result, counts } = await page.evaluate(
      runInPage,
      copyOf('instrument', '--count', kind),
    );
    const { functions } = reportOf(saved(Buffer.from(counts)), '--module', file);
    const key = { order: 'first_call', coverage: 'ran' }[kind] ?? 'calls';
    const expected = kind === 'coverage' ? { 4: true, 5: true } : { 4: 1, 5: 2 };
    const rows = functions
      .filter((row) => row.kind === 'guest')
      .map((row) => [row.index, row[key]]);
    assert.deepEqual([result, Object.fromEntries(rows)], [127, expected], kind);
  }
});

test('malformed groups are refused', () => {
  for (const [cause, ...entry] of [
    ['unknown kind of import', 'named', ofModule, 0],
    ['unknown kind of import', '', 0xff, 0, 0],
    ['unknown kind of import', '', ofModule, 1, '', ofModule, 0],
    ['unknown kind of import', '', ofType, ofType, 0],
    ['no function type has this index', '', ofType, 0, 2, 0],
    ['import section', '', ofType, 0, 0, 2, 'a'],
    ['import section', '', ofModule, 0xff, 0xff, 0xff, 0xff, 0x0f],
  ]) {
    const module = saved(moduleOf(types, section(2, 1, 'env', ...entry)), 'app.wasm');
    assertFails(['instrument', module, '-o', output()], cause);
  }
});

test('--initial-table does not resize tables that share a type with the first', () => {
  const imports = section(2, 1, 'env', '', ofType, table, 2, 'a', 'b');
  const args = ['wasm-split', '--instrument', '--initial-table=5', '-o', output()];
  assertFails([...args, saved(moduleOf(imports), 'app.wasm')], 'every table of a compact import');
});
