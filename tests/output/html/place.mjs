// The page keeps the user's place.
import assert from 'node:assert/strict';
import { cellsOf, htmlOf, settled, tableOf } from '../../support/html.mjs';
import { back, chosenName, click, doubleClickFrame, goTo, pageTest, press } from './driving.mjs';
import { scroll, scrollTopOf, search, tipAt } from './driving.mjs';
import { INLINE, START, chainPage, countedC, named, phaseDepth, primesPage } from './profiles.mjs';
import { report, sampledTest } from './profiles.mjs';

const FRAME_HEIGHT = 19;

async function isInView(page, depth) {
  const [top, height] = await page.$eval('#flame', (it) => [it.scrollTop, it.clientHeight]);
  return depth * FRAME_HEIGHT >= top && (depth + 1) * FRAME_HEIGHT <= top + height;
}

sampledTest('Back undoes each step', {}, async (page) => {
  const seen = async () => [
    await chosenName(page),
    await page.inputValue('#search'),
    await page.locator('nav [aria-pressed=true]').allTextContents(),
  ];
  const steps = [
    () => click(page, '.callers >> text=late'),
    () => press(page, '/', 'e', 'a', 'r'),
    () => click(page, '#folded'),
    () => click(page, '#inlined'),
    () => press(page, '1', 'ArrowUp', 'ArrowUp'),
  ];
  const earlier = [];
  for (const step of steps) {
    earlier.unshift(await seen());
    await step();
    assert.notDeepEqual(await seen(), earlier[0]);
  }
  for (const expected of earlier) {
    await back(page);
    assert.deepEqual(await seen(), expected);
  }
});

sampledTest('Back keeps the theme', { hash: '#theme=light' }, async (page) => {
  await press(page, '2', 't');
  await back(page);
  assert.ok(await page.isVisible('#flame'));
  assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
  await page.reload();
  await settled(page);
  assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
});

pageTest('a deep graph scrolls to the match', chainPage, {}, async (page) => {
  assert.ok(await isInView(page, 0));
  await search(page, 'f100');
  assert.ok(await isInView(page, 101));
  await press(page, 'Enter');
  assert.equal(await chosenName(page), 'f100');
});

pageTest("a deep graph scrolls to a link's frame", chainPage, { hash: '#fn=90' }, async (page) => {
  const depth = Number((await chosenName(page)).slice(1)) + 1;
  assert.ok(depth > 80 && (await isInView(page, depth)));
});

sampledTest('a link keeps which frame of a function was chosen', {}, async (page) => {
  await press(page, '1', 'ArrowUp', 'ArrowRight', 'ArrowDown');
  assert.equal(await chosenName(page), 'spin');
  await page.waitForFunction(
    (count) => /frame=([\d.]+)/.exec(location.hash)?.[1].split('.').length === count,
    phaseDepth + 1,
  );
  await page.reload();
  await settled(page);
  await press(page, '1', 'ArrowUp');
  assert.equal(await chosenName(page), 'late');
});

async function zoomToLate(page) {
  const middle = named('early').inclusive + named('late').inclusive / 2;
  await doubleClickFrame(page, phaseDepth, middle / report.total);
  assert.match(await tipAt(page, phaseDepth, 0.01), /^late/);
}

sampledTest('a range that lacks the zoomed frame says so', {}, async (page) => {
  await zoomToLate(page);
  await goTo(page, `${await page.evaluate('location.hash')}&range=0-10`);
  assert.match(await page.innerText('#overview'), /The zoomed frame, late, is not in this range/);
  await click(page, '#range');
  assert.doesNotMatch(await page.innerText('#overview'), /zoomed frame/);
  assert.match(await tipAt(page, phaseDepth, 0.02), /^late/);
});

sampledTest('the zoom outlasts Fold and Inlined', {}, async (page) => {
  await zoomToLate(page);
  for (const key of ['r', 'l', 'r', 'l']) {
    await press(page, key);
    assert.equal(await page.getAttribute('#unzoom', 'title'), 'late');
    assert.ok(await page.isVisible('#unzoom'));
  }
});

pageTest('tabs keep their scroll', chainPage, {}, async (page) => {
  await scroll(page, '#flame', 0, 500);
  await click(page, '#view-functions');
  await click(page, '#table .head >> text=Total');
  await scroll(page, '#table .list', 0, 700);
  const rows = await tableOf(page);
  await click(page, '#view-flame');
  assert.equal(await scrollTopOf(page, '#flame'), 500);
  await click(page, '#view-functions');
  assert.deepEqual([await scrollTopOf(page, '#table .list'), await tableOf(page)], [700, rows]);
});

pageTest('each table keeps its sort and its scroll', primesPage, {}, async (page) => {
  const seen = [];
  for (const [view, column, top] of [
    ['functions', 'Calls', 100],
    ['lines', 'Count', 300],
  ]) {
    await click(page, `#view-${view}`);
    await click(page, `#table .head >> text=${column}`);
    await scroll(page, '#table .list', 0, top);
    seen.push([view, await tableOf(page)]);
  }
  for (const [view, rows] of seen) {
    await click(page, `#view-${view}`);
    assert.deepEqual(await tableOf(page), rows);
  }
});

const copiesPage = () =>
  htmlOf(
    countedC(`volatile unsigned sink;
${INLINE} void add(unsigned n) {
  sink += n;
}
__attribute__((noinline)) void rarely(void) { add(2); }
${START} { for (int i = 0; i < 3; i++) add(1); rarely(); }`),
  );
pageTest(
  'a line in several functions explains its figures',
  copiesPage,
  { hash: '#view=lines&search=app.c:3' },
  async (page) => {
    const [{ Self }] = await tableOf(page);
    await click(page, '#table .list .row');
    const shareInPane = async () => (await cellsOf(page, '.source [aria-selected=true]'))[0][0];
    const first = await shareInPane();
    assert.notEqual(first, Self);
    assert.ok((await page.innerText('#code')).includes(`This line has ${Self} in all its copies`));
    await click(page, '#code-notes button:has-text("rarely")');
    assert.deepEqual(await page.locator('#code-notes button').allTextContents(), [
      `${first} in start`,
      `${await shareInPane()} in rarely`,
    ]);
  },
);
