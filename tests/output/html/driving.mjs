// Runs a test in each browser, and uses the page as a user does.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromiumPath, firefoxPath, launchBrowser, launchFirefox } from '../../support/browser.mjs';
import { problemsOf } from '../../support/browser.mjs';
import { skipOutsideCi } from '../../support/harness.mjs';
import { cellsOf, framePoint, settled } from '../../support/html.mjs';

const engines = [
  {
    name: 'Chromium',
    path: chromiumPath,
    launch: () => launchBrowser([], { hasScrollbars: true }),
  },
  { name: 'Firefox', path: firefoxPath, launch: launchFirefox },
];
after(() => Promise.all(engines.map(({ browser }) => browser?.close())));

/** A new tab costs more than most tests, so each browser has one. */
async function open(engine, file, { hash = '', width = 1440, height = 900 }) {
  engine.browser ??= await engine.launch();
  if (!engine.page) {
    engine.page = await engine.browser.newPage();
    engine.page.setDefaultTimeout(120_000);
    engine.problems = problemsOf(engine.page, () => engine.url);
  }
  const { page, problems } = engine;
  if (page.viewportSize()?.width !== width || page.viewportSize()?.height !== height) {
    await page.setViewportSize({ width, height });
  }
  // With another query, it is another document.
  engine.url = `${pathToFileURL(file).href}?${(engine.loads = (engine.loads ?? 0) + 1)}`;
  problems.length = 0;
  await page.goto(engine.url + hash);
  // Firefox can answer before it has resized the page.
  await page.waitForFunction(
    ([width, height]) => innerWidth === width && innerHeight === height,
    [width, height],
  );
  await drawn(page);
  return page;
}

/**
 * A test of one page, which must stay free of errors and requests.
 * @param {(t: import('node:test').TestContext) => string | undefined} fileOf Undefined if it skipped.
 */
export function pageTest(name, fileOf, options, body) {
  let file;
  for (const engine of engines) {
    test(`${engine.name}: ${name}`, async (t) => {
      if (!engine.path) return skipOutsideCi(t, `${engine.name} is not installed`);
      if (!(file ??= fileOf(t))) return;
      await body(await open(engine, file, options));
      assert.deepEqual(engine.problems, []);
    });
  }
}

/** Calls `make` at most once. */
export function once(make) {
  let made;
  return (t) => (made ??= make(t));
}

/** Waits until scrolling and resizing have been drawn too. */
export async function drawn(page) {
  await settled(page);
  await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

async function navigate(page, hash) {
  await page.evaluate(
    (hash) =>
      new Promise((done) => {
        addEventListener('hashchange', () => done(), { once: true });
        if (hash) location.hash = hash;
        else history.back();
      }),
    hash,
  );
  await drawn(page);
}

export const back = (page) => navigate(page, '');
export const goTo = (page, hash) => navigate(page, hash);

export async function click(page, selector) {
  await page.click(selector);
  await drawn(page);
}

/** Playwright's two clicks make no double click in Firefox. */
export async function doubleClickFrame(page, depth, across) {
  const [clientX, clientY] = await framePoint(page, depth, across);
  await page.mouse.click(clientX, clientY);
  await page.$eval(
    '#flame-canvas',
    (canvas, at) => canvas.dispatchEvent(new MouseEvent('dblclick', at)),
    { clientX, clientY },
  );
  await drawn(page);
}

export async function search(page, text) {
  await page.fill('#search', text);
  await drawn(page);
  return page.textContent('#matched');
}

export async function scroll(page, selector, left, top) {
  await page.$eval(selector, (box, [left, top]) => box.scrollTo(left, top), [left, top]);
  await drawn(page);
}

export const scrollTopOf = (page, selector) => page.$eval(selector, (box) => box.scrollTop);

/** As `tableOf`, with the rows that are out of view too. */
export async function wholeTable(page) {
  await settled(page);
  return page.$eval('#table', (table) => {
    const texts = (row) => [...row.children].map((cell) => cell.textContent);
    const titles = texts(table.querySelector('.head')).map((title) => title.replace(/ [↑↓]$/, ''));
    const list = table.querySelector('.list');
    const scrollTo = (top) => ((list.scrollTop = top), list.dispatchEvent(new Event('scroll')));
    const [rows, start] = [[], list.scrollTop];
    for (let top = 0; top < list.scrollHeight; top += list.clientHeight) {
      scrollTo(top);
      const first = Math.floor(list.scrollTop / 20);
      list.querySelectorAll('.row').forEach((row, i) => (rows[first + i] = texts(row)));
    }
    scrollTo(start);
    return rows.map((cells) => Object.fromEntries(cells.map((cell, i) => [titles[i], cell])));
  });
}

/** The line's number and text, or the instruction's offset and text. */
export const chosenRow = async (page, pane) =>
  (await cellsOf(page, `.${pane} [aria-selected=true]`))[0]?.slice(-2);

export const numberOf = (text) => Number(text.replaceAll(',', ''));

export const chosenName = (page) => page.textContent('#details h2');
export const figuresShown = (page) => page.locator('#details dd.dim').allTextContents();
export const byColumn = (rows, key, value) => new Map(rows.map((row) => [row[key], row[value]]));

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
  await drawn(page);
}

export async function tipAt(page, depth, across) {
  await page.mouse.move(...(await framePoint(page, depth, across)));
  return page.textContent('#tip');
}

export const pixelAt = (page, depth, across) =>
  page.$eval(
    '#flame-canvas',
    (canvas, [y, x]) => {
      const copy = new OffscreenCanvas(1, 1).getContext('2d');
      copy.drawImage(canvas, -Math.floor(x * canvas.width), -(y * 19 + 9));
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    [depth, across],
  );
