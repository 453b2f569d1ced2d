// How large and how quick the pages for yosys are. Each figure is a ratio to its budget.
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser, openFile } from '../tests/support/browser.mjs';
import { command, corpusFolder, run, scratch } from '../tests/support/harness.mjs';
import { framePoint, htmlOf, settled } from '../tests/support/html.mjs';
import { median, roundCount, workloads } from './measure.mjs';

/**
 * @typedef {import('playwright-core').Page} Page
 * @typedef {import('./measure.mjs').Row} Row
 */

/** @param {string[]} options */
function yosysPage(...options) {
  const profile = path.join(scratch(), 'yosys.prof');
  const guest = ['--dir', '.', 'yosys.wasm', ...workloads.yosys.args];
  run(command, ['run', '-q', '-o', profile, ...options, ...guest], { cwd: corpusFolder });
  return htmlOf(profile);
}

/** @type {(what: string, times: number[], budget: number) => Row} */
function timeRow(what, times, budget) {
  const [ratio, detail] = [median(times) / budget, `${median(times).toFixed(0)} ms`];
  return { what: `${what} / ${budget} ms`, ratio, atMost: 1, detail };
}

/**
 * Milliseconds from an event until the next frame has been drawn.
 * @type {(page: Page, event: string, act: () => Promise<void>) => Promise<number>}
 */
async function responseTime(page, event, act) {
  await page.evaluate(`void (globalThis.response = new Promise((resolve) => {
    const start = (begin) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - begin)));
    addEventListener('${event}', () => start(performance.now()), { capture: true, once: true });
  }))`);
  await act();
  return page.evaluate('globalThis.response');
}

/**
 * @param {string} what
 * @param {string} file
 * @param {[name: string, (page: Page) => Promise<number>]} action
 * @returns {AsyncGenerator<Row>}
 */
async function* pageRows(what, file, [name, act]) {
  const megabytes = fs.statSync(file).size / 1e6;
  const detail = `${megabytes.toFixed(1)} MB`;
  yield { what: `Page for ${what} / 10 MB`, ratio: megabytes / 10, atMost: 1, detail };
  const browser = await launchBrowser();
  const [loads, responses] = /** @type {number[][]} */ ([[], []]);
  for (let round = 0; round < roundCount(5); round++) {
    const { page } = await openFile(browser, file);
    await settled(page);
    loads.push(await page.evaluate("performance.getEntriesByName('usable')[0].startTime"));
    responses.push(await act(page));
    await page.close();
  }
  await browser.close();
  yield timeRow(`Opening the page for ${what}`, loads, 1000);
  yield timeRow(`${name} in the page for ${what}`, responses, 100);
}

/** @param {Page} page */
async function zoom(page) {
  const point = await framePoint(page, 4, 0.05);
  await page.mouse.click(...point);
  await settled(page);
  return responseTime(page, 'keydown', () => page.keyboard.press('Enter'));
}

/** @param {Page} page */
const sort = (page) => responseTime(page, 'click', () => page.click('#table .head >> text=Calls'));

/** @returns {AsyncGenerator<Row>} */
export default async function* () {
  yield* pageRows('yosys, sampled', yosysPage(), ['Zooming', zoom]);
  yield* pageRows('yosys, counted', yosysPage('--count', 'blocks'), ['Sorting', sort]);
}
