// The page that compares two profiles.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { buildModule } from '../../support/counted.mjs';
import { command, run } from '../../support/harness.mjs';
import { embeddedIn, tableOf } from '../../support/html.mjs';
import { saved } from '../../support/modules.mjs';
import { record } from '../../support/sampling.mjs';
import { byColumn, click, pageTest, pixelAt, tipAt } from './driving.mjs';
import { diffPage, grouped, sampled, stacksOfSizes, trap } from './profiles.mjs';

const diffJson = (...args) =>
  JSON.parse(run(command, ['diff', '--format', 'json', ...args]).stdout);

const stacksDiff = () =>
  diffPage(
    stacksOfSizes({ grew: 200, gone: 300 }),
    stacksOfSizes({ grew: 700 }),
    '--fail-above',
    '1',
  );
pageTest('a comparison shows what grew and what is gone', stacksDiff, {}, async (page) => {
  assert.equal(await page.textContent('#facts'), '502 → 701 instructions+199 (+39.64%)');
  assert.equal(await page.textContent('.caution'), 'The change is more than the 1% allowed.');
  assert.equal(await tipAt(page, 2, 0.5), 'grew200 → 700 instructions: +500 (+250.0%)');
  const [red, , blue] = await pixelAt(page, 2, 0.5);
  assert.ok(red > blue);
  await click(page, '#old');
  assert.match(await tipAt(page, 2, 0.6), /^gone \(removed\)300 → 0/);
  const gone = await pixelAt(page, 2, 0.6);
  assert.ok(gone[0] < gone[2]);
  await click(page, '#view-functions');
  assert.deepEqual(
    (await tableOf(page)).map((row) => [row.Function, row['Self change'], row['Of total']]),
    [
      ['grew', '+500 (+250.0%)', '+99.60%'],
      ['gone (removed)', '-300 (-100.0%)', '-59.76%'],
      ['main', '-1 (-50.0%)', '-0.20%'],
    ],
  );
});

const withInlined = (rounds) => `volatile unsigned sink;
static inline __attribute__((always_inline)) void add(unsigned n) {
  sink += n; ${trap}
}
__attribute__((export_name("_start"))) void start(void) {
  for (unsigned i = 0; i < ${rounds}; i++) add(i);
}`;
const countedPair = () =>
  [100, 200].map(
    (rounds) => record(['--count', 'blocks', buildModule({ text: withInlined(rounds) })]).profile,
  );

test('--no-sources leaves source text out of a comparison', () => {
  assert.ok(embeddedIn(diffPage(...pair)).includes(trap));
  const without = embeddedIn(diffPage('--no-sources', ...pair));
  assert.match(without, /"place"/);
  assert.doesNotMatch(without, /alert|unsigned/);
});

const pair = countedPair();
pageTest(
  "a comparison's lines are those of the JSON",
  () => diffPage(...pair),
  { hash: '#view=lines' },
  async (page) => {
    const { lines } = diffJson('--by', 'line', ...pair);
    assert.ok(lines.some((line) => line.function === 'add' && line.source.endsWith(trap)));
    const rows = await tableOf(page);
    assert.deepEqual(
      rows.map((row) => [row.Function.split(' ')[0], row.Old, row.New]),
      lines.map((line) => [line.function, grouped(line.old), grouped(line.new)]),
    );
    assert.deepEqual(
      await page.$$eval('#table .list .row > :last-child', (cells) =>
        cells.map((cell) => cell.title),
      ),
      lines.map((line) => line.source ?? ''),
    );
  },
);

const repeated = (times) =>
  saved(Buffer.concat(Array(times).fill(fs.readFileSync(sampled))), 'a.prof');
const sampledPair = [repeated(40), repeated(41)];
pageTest(
  'a change within noise is marked, and has no colour',
  () => diffPage(...sampledPair),
  {},
  async (page) => {
    const { total, functions } = diffJson(...sampledPair);
    assert.equal((await page.textContent('#facts')).includes('~'), total.within_noise);
    assert.equal((await tipAt(page, 0, 0.5)).endsWith('within noise'), total.within_noise);
    const [red, , blue] = await pixelAt(page, 0, 0.5);
    assert.equal(red > blue + 15, !total.within_noise);
    await click(page, '#view-functions');
    const changes = byColumn(await tableOf(page), 'Function', 'Self change');
    for (const { name, kind, within_noise } of functions) {
      if (kind === 'guest') assert.equal(changes.get(name).startsWith('~'), within_noise);
    }
  },
);
