// The tables: their layout, their sums and their order.
import assert from 'node:assert/strict';
import { command, reportOf, run } from '../../support/harness.mjs';
import { htmlOf, tableOf } from '../../support/html.mjs';
import { byColumn, chosenRow, click, numberOf, once, pageTest, scroll } from './driving.mjs';
import { wholeTable } from './driving.mjs';
import { countedPage, diffPage, primes, primesPage, stacksOfSizes } from './profiles.mjs';
import { stacksPage } from './profiles.mjs';

const boxesOf = (page, selector) =>
  page.$$eval(selector, (cells) => cells.map((cell) => cell.getBoundingClientRect().toJSON()));
const leftsOf = async (page, selector) =>
  (await boxesOf(page, selector)).map(({ left }) => Math.round(left));

const narrowTable = { hash: '#view=functions', width: 700 };

pageTest('names stay in view in a narrow table', stacksPage, narrowTable, async (page) => {
  const [table] = await boxesOf(page, '#table');
  for (const left of [0, 1000]) {
    await scroll(page, '#table .list', left, 0);
    const [name] = await boxesOf(page, '#table .list .name');
    assert.ok(name.left >= table.left && name.right <= table.right && name.width > 150);
  }
});

pageTest('headings follow a table sideways', stacksPage, narrowTable, async (page) => {
  const before = await leftsOf(page, '#table .window > :first-child > *');
  await scroll(page, '#table .list', 60, 0);
  const after = await leftsOf(page, '#table .window > :first-child > *');
  assert.equal(after[0], before[0] - 60);
  assert.deepEqual(await leftsOf(page, '#table .head > *'), after);
  await scroll(page, '#table .list', 1000, 0);
  assert.deepEqual(
    await leftsOf(page, '#table .head > *'),
    await leftsOf(page, '#table .window > :first-child > *'),
  );
});

pageTest('headings follow a pane sideways', countedPage, { width: 960 }, async (page) => {
  await scroll(page, '.source .list', 40, 0);
  const figures = await leftsOf(page, '.source [aria-selected=true] > .figure:not(.label)');
  assert.equal(figures[0], -40);
  assert.deepEqual(await leftsOf(page, '.source .head > .figure'), figures);
});

pageTest('lines add up to the total', primesPage, { hash: '#view=lines' }, async (page) => {
  const rows = await wholeTable(page);
  const sum = rows.reduce((sum, row) => sum + numberOf(row.Instructions), 0);
  assert.equal(sum, reportOf(primes()).total);
  const text = run(command, ['report', primes(), '--by', 'line']).stdout;
  const cells = text
    .split('\n')
    .find((line) => line.includes('[no line]'))
    .trim()
    .split(/ +/);
  const row = rows.find(({ Line }) => Line === '[no line]');
  assert.equal(row.Self, cells[0]);
  assert.ok(cells.join(' ').endsWith(row.Function));
  assert.ok(cells.includes(row.Instructions));
});

const atNoLine = { hash: '#view=lines&search=no line' };
pageTest('[no line] leads to its instructions', primesPage, atNoLine, async (page) => {
  await click(page, '#table .list .row');
  assert.ok(await chosenRow(page, 'wasm'));
  assert.equal(await chosenRow(page, 'source'), undefined);
});

pageTest(
  'lines sort by number',
  primesPage,
  { hash: '#view=lines&search=primes.c' },
  async (page) => {
    await click(page, '#table .head >> text=Line');
    const lines = (await wholeTable(page)).map(({ Line }) => Number(Line.split(':')[1]));
    assert.ok(lines.some((line) => line < 10) && lines.some((line) => line > 10));
    assert.deepEqual(
      lines,
      lines.toSorted((a, b) => a - b),
    );
  },
);

const tied = once(() => stacksOfSizes({ small: 2, large: 28 }));
pageTest(
  'ties round as in the text',
  () => htmlOf(tied()),
  { hash: '#view=functions' },
  async (page) => {
    assert.match(run(command, ['report', tied()]).stdout, /^ +6\.2% .* small$/m);
    assert.equal(byColumn(await tableOf(page), 'Function', 'Self').get('small'), '6.2%');
  },
);

const tiedPair = once(() => [32, 34].map((size) => stacksOfSizes({ work: size })));
pageTest(
  'tied changes round as in the text',
  () => diffPage(...tiedPair()),
  { hash: '#view=functions' },
  async (page) => {
    assert.match(run(command, ['diff', ...tiedPair()]).stdout, / \+6\.2% +work$/m);
    assert.equal((await tableOf(page))[0]['Self change'], '+2 (+6.2%)');
  },
);
