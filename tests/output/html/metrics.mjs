// The page carries every metric and thread.
import assert from 'node:assert/strict';
import { oddlyNamed, threaded, written } from '../../support/every-value.mjs';
import { command, reportOf, run } from '../../support/harness.mjs';
import { cellsOf, framePoint, htmlOf, settled, tableOf } from '../../support/html.mjs';
import { back, click, once, pageTest } from './driving.mjs';
import { counted, grouped, named, sampled, stacks } from './profiles.mjs';

const [time, blocks] = [sampled, counted];
const both = written('both.prof', 'merge', time, blocks);
const report = reportOf(both);
const spin = named('spin', report);
const bothPage = once(() => htmlOf(both));

pageTest(
  'counted stacks give no column to the lines of another metric',
  () => {
    return htmlOf(written('stacks.prof', 'merge', time, stacks), '--own');
  },
  {},
  async (page) => {
    const titles = async (key) => {
      await page.keyboard.press(key);
      await settled(page);
      return Object.keys((await tableOf(page))[0]).join();
    };
    assert.match(await titles('2'), /instructions/i);
    assert.doesNotMatch(await titles('3'), /instructions|calls/i);
  },
);

/** The rows of a pane of code, each by the titles of its figures, and with its `text`. */
async function paneOf(page, kind) {
  const [head, ...rows] = await cellsOf(page, `.${kind} .row:not(.gap)`);
  const byTitle = (cells) => cells.slice(0, -2).map((cell, i) => [head[i], cell]);
  return rows.map((cells) => ({ ...Object.fromEntries(byTitle(cells)), text: cells.at(-1) }));
}

async function choose(page, box, choice) {
  await page.selectOption(box, choice);
  await settled(page);
}

/** The cells of the line of a text view that matches. */
const printed = (pattern, ...args) =>
  run(command, args)
    .stdout.split('\n')
    .find((line) => pattern.test(line))
    .trim()
    .split(/ {2,}/);

pageTest(
  'the page sets counts beside time',
  bothPage,
  { hash: '#view=functions' },
  async (page) => {
    const [first] = await tableOf(page);
    assert.deepEqual(
      [first.Samples, first.Instructions, first.Calls, first['Self/call'], first.Function],
      printed(/ spin$/, 'report', both).slice(2),
    );

    await click(page, '#view-lines');
    const [line] = await tableOf(page);
    const figures = [line.Instructions, line.Count, line['Self/count']];
    assert.deepEqual(
      [line.Samples, ...figures, line.Line],
      printed(/two-phases\.c:\d/, 'report', both, '--by', 'line').slice(2, 7),
    );
    await click(page, '#table .list .row');
    const source = (await paneOf(page, 'source')).find(({ text }) => text.trim() === line.Source);
    assert.deepEqual([source.instructions, source.count, source['self/count']], figures);
    assert.ok((await paneOf(page, 'wasm')).some((row) => row.count && row['self/count']));

    // Counts are of whole runs, so a range has none.
    await page.focus('#timeline');
    await page.keyboard.press('Shift+ArrowLeft');
    await settled(page);
    assert.deepEqual(Object.keys((await tableOf(page))[0]), [
      'Self',
      'Samples',
      'Line',
      'Function',
      'Source',
    ]);
    assert.doesNotMatch(await page.textContent('.source .head'), /count|instructions/);
  },
);

pageTest('beside time, a meter still lists its branches', bothPage, {}, async (page) => {
  await click(page, '#coverage >> text=Branches');
  assert.match((await tableOf(page))[0].Branches, /^\d+ of \d+$/);
});

const byInstructions = () => htmlOf(both, '--metric', 'instructions');
pageTest('the page starts with --metric, and switches', byInstructions, {}, async (page) => {
  const { total } = reportOf(blocks);
  assert.ok((await page.textContent('#facts')).startsWith(`${grouped(total)} instructions`));
  const [first] = await tableOf(page);
  assert.deepEqual([first.Instructions, first.Function], [grouped(spin.instructions), 'spin']);
  assert.equal(first.CPU, printed(/ spin$/, 'report', both, '--metric', 'instructions')[2]);
  assert.equal(await page.locator('#timeline:visible, #view-flame:visible').count(), 0);

  await choose(page, '#metric', 'cpu');
  await page.mouse.move(...(await framePoint(page, 0, 0.5)));
  assert.ok((await page.textContent('#tip')).startsWith(`all${grouped(report.total)} samples`));
  assert.ok(await page.isVisible('#timeline'));
  await back(page);
  await page.waitForSelector('#timeline', { state: 'hidden' });
  assert.equal(await page.inputValue('#metric'), 'instructions');
});

const threadedPage = () => htmlOf(threaded);
pageTest('the page shows one thread', threadedPage, { hash: '#view=functions' }, async (page) => {
  const values = async () => {
    const [{ Samples, Sent, Held }] = await tableOf(page);
    return [Samples, Sent, Held];
  };
  assert.deepEqual(await values(), ['3', '120 B', '16 B']);
  await choose(page, '#thread', { label: 'main (7) in host (7): 2 samples' });
  assert.deepEqual(await values(), ['2', '100 B', '0']);
  await choose(page, '#thread', { label: 'worker (8) in host (7): 1 sample' });
  assert.deepEqual(await values(), ['1', '20 B', '16 B']);
  await choose(page, '#metric', 'wall');
  assert.deepEqual(await values(), ['2', '20 B', '16 B']);
});

pageTest('each body of machine code has only its own samples', threadedPage, {}, async (page) => {
  assert.deepEqual(await page.locator('.native .gap').allTextContents(), [
    'x86-64 (quick, 1 of 2): 66.7%',
    'x86-64 (optimised, 2 of 2): 33.3%',
  ]);
  assert.deepEqual(
    (await paneOf(page, 'native')).map(({ self, sent, text }) => [self, sent, text.trim()]),
    [
      ['66.7%', '100 B', 'nop'],
      ['', '', 'ret'],
      ['33.3%', '20 B', 'ret'],
    ],
  );
  assert.match(await page.textContent('#notes'), /Lines are approximate/);
  assert.match(await page.textContent('.wasm .head'), /Approximate/);
  await choose(page, '#metric', 'sent');
  assert.doesNotMatch(await page.textContent('#notes'), /Lines are approximate/);
});

const oddPage = () => htmlOf(...oddlyNamed());
pageTest(
  "a metric's name and unit stay text in the page",
  oddPage,
  { hash: '#view=functions' },
  async (page) => {
    const shown = '<b>"a\\nb\\u001b';
    assert.equal((await tableOf(page))[0][shown], '120');
    assert.equal(await page.textContent('#metric option'), shown);
    assert.equal(await page.textContent('#details dd.dim'), '120 x y\\nfn=(1) </script>');
    assert.equal(await page.locator('b, script:not([type])').count(), 0);
  },
);
