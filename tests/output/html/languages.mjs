// Profiles of Rust, of Go, of the heap and of many threads have the figures of the JSON report.
import assert from 'node:assert/strict';
import path from 'node:path';
import { buildWordLengths } from '../../support/components.mjs';
import { buildModule } from '../../support/counted.mjs';
import { buildGo } from '../../support/go.mjs';
import { command, compile, reportOf, run } from '../../support/harness.mjs';
import { htmlOf, tableOf } from '../../support/html.mjs';
import { environmentOf, folderOf } from '../../support/node.mjs';
import { record } from '../../support/sampling.mjs';
import { byColumn, chosenName, chosenRow, click, numberOf, once, pageTest } from './driving.mjs';
import { press, search, wholeTable } from './driving.mjs';
import { named } from './profiles.mjs';

/** The tables add up, and a search for a function leads to one of its lines. */
async function assertLeadsToLine(page, profile, name, column) {
  const { functions, total } = reportOf(profile);
  const sumOf = (rows) => rows.reduce((sum, row) => sum + numberOf(row[column]), 0);
  await press(page, '2');
  const rows = await wholeTable(page);
  assert.equal(sumOf(rows), total);
  assert.equal(
    numberOf(byColumn(rows, 'Function', column).get(name)),
    named(name, { functions }).self,
  );
  await press(page, '3');
  assert.match(await search(page, '/./'), /: 100\.0% matched$/);
  await search(page, name);
  const lines = await tableOf(page);
  const index = lines.findIndex((row) => row.Function === name && row.Line !== '[no line]');
  await click(page, `#table .list .row >> nth=${index}`);
  const [line, text] = await chosenRow(page, 'source');
  assert.deepEqual([line, text.trim()], [lines[index].Line.split(':')[1], lines[index].Source]);
  assert.ok(await page.locator('.wasm .linked').count());
}

const rust = once((t) => {
  const module = buildWordLengths(t, 'wasip1');
  return module && record(['--count', 'blocks', module]).profile;
});
pageTest(
  'Rust, counted',
  (t) => rust(t) && htmlOf(rust(t)),
  {},
  async (page) => {
    await assertLeadsToLine(page, rust(), 'word_lengths::fibonacci', 'Instructions');
    await search(page, 'word-lengths.rs');
    await press(page, 'Enter', 'w', 'u');
    assert.ok((await wholeTable(page)).some(({ Source }) => Source.startsWith('Some("spin")')));
  },
);

const go = once((t) => {
  const app = buildGo(t);
  return app && record(['-C', 'compiler=winch', app.module, 'split', '100']).profile;
});
pageTest(
  'Go, sampled',
  (t) => go(t) && htmlOf(go(t)),
  {},
  async (page) => {
    const counts = reportOf(go());
    const { inclusive } = named('main.threeQuarters', counts);
    const matched = parseFloat(await search(page, 'threeQuarters'));
    assert.ok(Math.abs(matched - (100 * inclusive) / counts.total) < 0.051);
    await press(page, 'Enter');
    assert.equal(await chosenName(page), 'main.threeQuarters');
    await press(page, 'Escape');
    await assertLeadsToLine(page, go(), 'main.spin', 'Samples');
  },
);

const heap = once(() => record(['--count', 'heap', compile('heap/keeper.c')]).profile);
pageTest(
  'the heap',
  () => htmlOf(heap()),
  {},
  async (page) => {
    assert.match(await page.textContent('#series-legend'), /live 502 MiB/);
    assert.equal(await chosenName(page), 'keep');
    assert.match((await chosenRow(page, 'source'))[1], /\/\/ keeps$/);
    await page.selectOption('#metric', 'allocated');
    await press(page, '3');
    const rows = (await tableOf(page)).map((row) => [
      row.Allocated,
      row.Allocations,
      row.Source.split('// ')[1],
    ]);
    assert.deepEqual(rows, [
      ['1.46 GiB', '500', 'churns'],
      ['500 MiB', '500', 'keeps'],
    ]);
  },
);

const WORKERS = 24;
const workers = `const { Worker, workerData } = require('node:worker_threads');
if (workerData) {
  const module = new WebAssembly.Module(require('node:fs').readFileSync(process.env.APP));
  new WebAssembly.Instance(module).exports.work(0, 1e6 * workerData);
} else {
  for (let i = 1; i <= ${WORKERS}; i++) new Worker(__filename, { workerData: 8 + i });
}`;
const threads = once(() => {
  const cwd = folderOf({ 'app.cjs': workers });
  const env = { ...environmentOf(process.execPath), APP: buildModule() };
  run(command, ['node', 'app.cjs'], { cwd, env });
  return path.join(cwd, 'wasmscope.prof');
});
pageTest(
  'many threads',
  () => htmlOf(threads()),
  { hash: '#view=functions' },
  async (page) => {
    const totals = reportOf(threads())
      .threads.map(({ self }) => self)
      .filter(Boolean)
      .sort((a, b) => b - a);
    assert.ok(totals.length >= WORKERS / 2, `${totals.length} threads`);
    const [, ...labels] = await page.locator('#thread option').allTextContents();
    assert.deepEqual(
      labels.map((label) => numberOf(/([\d,]+) samples?$/.exec(label)[1])),
      totals,
    );
    for (const index of [1, totals.length >> 1, totals.length]) {
      await page.selectOption('#thread', { index });
      const sum = (await wholeTable(page)).reduce((sum, row) => sum + numberOf(row.Samples), 0);
      assert.equal(sum, totals[index - 1]);
    }
  },
);
