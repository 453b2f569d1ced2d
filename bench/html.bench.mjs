// How large and how quick the pages for yosys are, and what deep stacks cost in memory. Each
// figure is a ratio to its budget.
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser, openFile } from '../tests/support/browser.mjs';
import { command, corpusFolder, run, scratch } from '../tests/support/harness.mjs';
import { saved } from '../tests/support/modules.mjs';
import { framePoint, htmlOf, settled } from '../tests/support/html.mjs';
import { costOf, median, roundCount, workloads } from './measure.mjs';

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
 * @param {Record<string, (page: Page) => Promise<number>>} actions By their names.
 * @returns {AsyncGenerator<Row>}
 */
async function* pageRows(what, file, actions) {
  const megabytes = fs.statSync(file).size / 1e6;
  const detail = `${megabytes.toFixed(1)} MB`;
  yield { what: `Page for ${what} / 10 MB`, ratio: megabytes / 10, atMost: 1, detail };
  const browser = await launchBrowser();
  /** @type {number[]} */
  const loads = [];
  const responses = Object.entries(actions).map(([name, act]) => ({
    name,
    act,
    times: /** @type {number[]} */ ([]),
  }));
  for (let round = 0; round < roundCount(5); round++) {
    const { page } = await openFile(browser, file);
    await settled(page);
    loads.push(await page.evaluate("performance.getEntriesByName('usable')[0].startTime"));
    for (const { act, times } of responses) times.push(await act(page));
    await page.close();
  }
  await browser.close();
  yield timeRow(`Opening the page for ${what}`, loads, 1000);
  for (const { name, times } of responses)
    yield timeRow(`${name} in the page for ${what}`, times, 100);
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

/** @param {Page} page */
async function search(page) {
  await page.focus('#search');
  return responseTime(page, 'keydown', () => page.keyboard.press('e'));
}

/** Each descent takes a path of its own, so nearly every frame of every sample is a new stack. */
const descents = `(module
  (func $descend (param $depth i32) (param $seed i32) (local $spins i32)
    (if (i32.eqz (local.get $depth)) (then
      (loop $spin (br_if $spin (i32.ne (i32.const 1000000)
        (local.tee $spins (i32.add (local.get $spins) (i32.const 1))))))
      (return)))
    (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
    (local.set $seed (i32.rotl (i32.mul (local.get $seed) (i32.const 0x9e3779b1)) (i32.const 7)))
    (if (i32.and (local.get $seed) (i32.const 1))
      (then (call $descend (local.get $depth) (local.get $seed)))
      (else (call $descend (local.get $depth) (local.get $seed)))))
  (func (export "_start") (local $round i32)
    (loop $next
      (call $descend (i32.const 4000) (local.tee $round (i32.add (local.get $round) (i32.const 1))))
      (br_if $next (i32.ne (local.get $round) (i32.const 2000))))))`;

/** @returns {Generator<Row>} */
function* memoryRows() {
  const folder = scratch();
  const profile = path.join(folder, 'deep.prof');
  run(command, ['run', '-q', '-o', profile, saved(descents)]);
  for (const format of ['text', 'html', 'pprof', 'firefox']) {
    const argv = [command, 'report', profile, '--format', format, '-o', path.join(folder, 'out')];
    const { bytes } = costOf({ argv });
    const what = `Memory for deep stacks as ${format} / their recording`;
    const detail = `${(bytes / 1e6).toFixed(0)} MB`;
    yield { what, ratio: bytes / fs.statSync(profile).size, atMost: 100, detail };
  }
}

/** @returns {AsyncGenerator<Row>} */
export default async function* () {
  yield* memoryRows();
  yield* pageRows('yosys, sampled', yosysPage(), { Zooming: zoom, Searching: search });
  yield* pageRows('yosys, counted', yosysPage('--count', 'blocks'), {
    Sorting: sort,
    Searching: search,
  });
}
