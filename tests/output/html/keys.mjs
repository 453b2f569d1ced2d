// The keys and the mouse.
import assert from 'node:assert/strict';
import { cellsOf, settled } from '../../support/html.mjs';
import { chosenName, chosenRow, click, pageTest, press } from './driving.mjs';
import { countedPage, stacksPage, trap } from './profiles.mjs';

pageTest('arrows start from the chosen frame', stacksPage, {}, async (page) => {
  await click(page, '.callers >> text=late');
  await press(page, '1', 'ArrowDown');
  assert.equal(await chosenName(page), 'spin');
  await press(page, 'ArrowUp');
  assert.equal(await chosenName(page), 'late');
});

pageTest('Tab keeps the marked rows', countedPage, {}, async (page) => {
  await click(page, '.source .row:has-text("0x9e3779b97f4a7c15U")');
  const marked = (await cellsOf(page, '.wasm .linked')).map((cells) => cells.at(-2));
  await press(page, 'Tab', 'ArrowDown');
  assert.ok(marked.includes((await chosenRow(page, 'wasm'))[0]));
  assert.ok((await page.textContent('.source .linked >> nth=0')).includes(trap));
});

pageTest('n and p work after choosing a table', countedPage, {}, async (page) => {
  const hottest = await chosenRow(page, 'source');
  await press(page, '2', 'n');
  assert.notDeepEqual(await chosenRow(page, 'source'), hottest);
  await press(page, 'p');
  assert.deepEqual(await chosenRow(page, 'source'), hottest);
});

pageTest(
  'Escape leaves the search box for the code',
  countedPage,
  { hash: '#wide=1' },
  async (page) => {
    const before = await chosenRow(page, 'source');
    await press(page, '/', 'x', 'Escape', 'ArrowDown');
    assert.equal(await page.inputValue('#search'), '');
    assert.notDeepEqual(await chosenRow(page, 'source'), before);
  },
);

pageTest('a drag selects text, and a click after it chooses', countedPage, {}, async (page) => {
  const before = await chosenRow(page, 'source');
  const row = page.locator('.source .row:has-text("state = x")');
  const { x, y, width } = await row.locator('.text').boundingBox();
  await page.mouse.move(x + 16, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width - 2, y + 10, { steps: 3 });
  await page.mouse.up();
  assert.match(await page.evaluate('String(getSelection())'), /state =/);
  assert.deepEqual(await chosenRow(page, 'source'), before);
  await row.locator('.label').click();
  await settled(page);
  assert.deepEqual(await chosenRow(page, 'source'), ['15', '  state = x;']);
});
