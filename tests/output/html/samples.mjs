// The views of a sampled profile, whose figures are those of the JSON report.
import assert from 'node:assert/strict';
import path from 'node:path';
import { reportOf } from '../../support/harness.mjs';
import { cellsOf, framePoint, settled } from '../../support/html.mjs';
import { back, byColumn, chosenName, doubleClickFrame, figuresShown, goTo } from './driving.mjs';
import { click, drawn, pixelAt, press, search, tipAt, wholeTable } from './driving.mjs';
import { grouped, named, numberIn, phaseDepth, report, sampled, sampledTest } from './profiles.mjs';
import { share, trap } from './profiles.mjs';

sampledTest('the flame graph zooms, inverts and is searched', {}, async (page) => {
  assert.equal(numberIn(await page.textContent('#facts')), report.total);
  assert.equal(numberIn(await tipAt(page, 0, 0.5)), report.total);
  const late = named('late').inclusive;
  const overLate = (named('early').inclusive + late / 2) / report.total;
  assert.match(await tipAt(page, phaseDepth, 0.01), /^early/);
  assert.ok((await tipAt(page, phaseDepth, overLate)).startsWith(`late${grouped(late)} samples`));

  const before = await pixelAt(page, phaseDepth, overLate);
  assert.equal(await search(page, '/^LATE$/'), `${share(late)} matched`);
  assert.notDeepEqual(await pixelAt(page, phaseDepth, overLate), before);
  assert.deepEqual(await pixelAt(page, phaseDepth, 0.2), await pixelAt(page, 0, 0.2));

  await doubleClickFrame(page, phaseDepth, overLate);
  assert.match(await tipAt(page, phaseDepth, 0.01), /^late/);
  await back(page);
  await page.waitForSelector('#unzoom', { state: 'hidden' });
  assert.match(await tipAt(page, phaseDepth, 0.02), /^early/);

  await click(page, '#inverted');
  assert.ok((await tipAt(page, 1, 0.1)).startsWith(`spin${grouped(named('spin').self)} samples`));
  assert.match(await tipAt(page, 2, 0.1), /^early/);
});

sampledTest('the tables give the figures of the JSON report', {}, async (page) => {
  const selves = (entries, key) => new Map(entries.map((it) => [key(it), grouped(it.self)]));
  const label = ({ name, kind }) =>
    ['guest', 'marker'].includes(kind) ? name : `${name} [${kind}]`;
  await click(page, '#view-functions');
  assert.deepEqual(
    byColumn(await wholeTable(page), 'Function', 'Samples'),
    selves(report.functions, label),
  );
  await click(page, '#table .head >> text=Function');
  const names = (await wholeTable(page)).map((row) => row.Function);
  assert.deepEqual(names, report.functions.map(label).sort());
  await click(page, '#table .head >> text=Function');
  assert.deepEqual(
    (await wholeTable(page)).map((row) => row.Function),
    names.toReversed(),
  );

  const { callers } = reportOf(sampled, '--function', 'spin');
  assert.deepEqual(
    await cellsOf(page, '.callers .row'),
    callers.map(({ name, inclusive }) => [share(inclusive), name]),
  );
  await click(page, '.callers >> text=late');
  const { self, inclusive } = named('late');
  assert.deepEqual((await figuresShown(page)).map(numberIn), [self, inclusive]);
  assert.equal((await cellsOf(page, '.callees .row'))[0][1], 'spin');

  await click(page, '#inlined');
  const inlined = reportOf(sampled, '--inlined').inlined.find(({ name }) => name === 'mix');
  assert.equal(
    byColumn(await wholeTable(page), 'Function', 'Samples').get('mix [inlined]'),
    grouped(inlined.self),
  );
  await click(page, '#view-lines');
  const lines = report.lines.filter(({ self, line }) => self && line);
  assert.deepEqual(
    byColumn(
      (await wholeTable(page)).filter((row) => row.Line !== '[no line]'),
      'Line',
      'Samples',
    ),
    selves(lines, ({ file, line }) => `${path.basename(file)}:${line}`),
  );
});

sampledTest('every figure follows the range', { hash: '#view=functions' }, async (page) => {
  const { x, y, width } = await page.locator('#timeline').boundingBox();
  const samplesBetween = async (from, to) => {
    await page.mouse.move(x + from, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + to, y + 30);
    await page.mouse.up();
    await drawn(page);
    return numberIn(await page.textContent('#range'));
  };
  const second = await samplesBetween(width / 4, width - 1);
  const first = await samplesBetween(width / 4, 0);
  assert.ok(first > 0 && second > 0);
  assert.equal(first + second, report.total);
  const rows = await wholeTable(page);
  assert.equal(
    rows.reduce((sum, row) => sum + numberIn(`${row.Samples} samples`), 0),
    first,
  );
  const own = numberIn((await figuresShown(page))[0]);
  assert.equal(grouped(own), rows[0].Samples);
  await page.setViewportSize({ width: 1000, height: 4000 });
  await page.waitForFunction(() => innerHeight === 4000);
  await drawn(page);
  const heat = await page.$$eval('.native .heat', (cells) => cells.map((cell) => cell.title));
  assert.equal(
    heat.reduce((sum, title) => sum + numberIn(`${title} samples`), 0),
    own,
  );
  await page.setViewportSize({ width: 1000, height: 800 });
  await page.waitForFunction(() => innerHeight === 800);
  await click(page, '#view-flame');
  assert.equal(numberIn(await tipAt(page, 0, 0.5)), first);
  await click(page, '#range');
  assert.equal(numberIn(await tipAt(page, 0, 0.4)), report.total);
});

sampledTest('a click leads from a frame to its line, wasm and native code', {}, async (page) => {
  await page.mouse.click(...(await framePoint(page, phaseDepth, 0.1)));
  await settled(page);
  assert.equal(await chosenName(page), 'early');
  const linked = async (pane) => (await cellsOf(page, `.${pane} .linked`)).map((row) => row[3]);
  assert.deepEqual(await linked('source'), ['  spin(120000000);']);
  assert.match((await linked('wasm')).join('\n'), /^call .*spin/m);
  await click(page, '.wasm .row:has-text("call ")');
  assert.deepEqual(await linked('source'), ['  spin(120000000);']);
  assert.match((await linked('native')).join('\n'), /^(call|\.inst) /m);

  await page.mouse.click(...(await framePoint(page, phaseDepth + 1, 0.1)));
  await settled(page);
  await click(page, '.source .row:has-text("0x9e3779b97f4a7c15U")');
  const [[self, , , text]] = await cellsOf(page, '.source [aria-selected=true]');
  assert.ok(text.endsWith(trap), text);
  assert.equal(self, share(report.lines.find((line) => line.function === 'mix').self));
  assert.ok((await linked('wasm')).includes('i64.mul'));
});

sampledTest('keys do it all, and the URL restores it', { hash: '#theme=dark' }, async (page) => {
  const background = () =>
    page.$eval('body', (body) => globalThis.getComputedStyle(body).background);
  const dark = await background();
  await press(
    page,
    '1',
    'Home',
    ...Array(phaseDepth).fill('ArrowDown'),
    'ArrowRight',
    'Enter',
    't',
  );
  assert.equal(await chosenName(page), 'late');
  assert.notEqual(await background(), dark);
  await page.focus('#timeline');
  await press(page, 'Shift+ArrowLeft', 'ArrowRight', '/', 's', 'p', 'Enter');
  await page.focus('.wasm .list');
  await press(page, 'Home', 'ArrowDown');
  const seen = async () => [
    await background(),
    await page.inputValue('#search'),
    await page.locator('#range, #matched, #details, [aria-selected=true]').allTextContents(),
    await tipAt(page, phaseDepth, 0.02),
  ];
  const before = await seen();
  assert.equal(before[1], 'sp');
  assert.match(before[3], /^late/);
  const at = `at=w${parseInt((await cellsOf(page, '.wasm [aria-selected=true]'))[0][2], 16)}`;
  await page.waitForFunction((at) => location.hash.includes(at), at);
  await page.reload();
  await settled(page);
  await page.mouse.move(0, 0);
  assert.deepEqual(await seen(), before);
  await press(page, 'Escape', 'Escape', 'Escape', '2', 'Home', 'ArrowDown');
  assert.equal(await page.locator('.chip:visible').count(), 0);
  assert.equal(await chosenName(page), (await wholeTable(page))[1].Function);

  await goTo(page, '#fn=9999&zoom=x.-1&frame=7.&range=9-2&view=z&search=/(/&at=q');
  await page.waitForSelector('#flame');
  assert.equal(await chosenName(page), 'spin');
});
