// Makes HTML reports, and reads them as a user sees them.
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { command, run, scratch } from './harness.mjs';

/**
 * Writes a profile's page, and gives its path.
 * @param {string} profile
 * @param {string[]} options
 */
export function htmlOf(profile, ...options) {
  const file = path.join(scratch(), 'report.html');
  run(command, ['report', ...options, profile, '-o', file]);
  return file;
}

/**
 * All the data that a page embeds, as JSON text.
 * @param {string} file
 */
export function embeddedIn(file) {
  const blocks = fs.readFileSync(file, 'utf8').matchAll(/octet-stream" id="[^"]*">([^<]*)/g);
  return [...blocks].map(([, text]) => zlib.inflateSync(Buffer.from(text, 'base64'))).join('\n');
}

/** @param {import('playwright-core').Page} page */
export async function settled(page) {
  await page.waitForSelector('body[aria-busy=false]:not(:has([aria-busy=true]))');
}

/**
 * A share as the text views print it: an exact half goes to the even digit.
 * @type {(value: number, total: number) => string}
 */
export function shareOf(value, total) {
  const percent = (value * 100) / total;
  if (percent > 0 && percent < 0.05) return '<0.1%';
  if (percent >= 99.95 && value < total) return '>99.9%';
  return `${(percent % 1 === 0.25 ? percent - 0.01 : percent).toFixed(1)}%`;
}

/**
 * The cells of the rows that match a selector, once the page has settled.
 * @param {import('playwright-core').Page} page
 * @param {string} selector
 */
export async function cellsOf(page, selector) {
  await settled(page);
  return page.$$eval(selector, (rows) =>
    rows.map((row) => [...row.children].map((cell) => String(cell.textContent))),
  );
}

/**
 * The table's rows that are in view, each by its columns' titles.
 * @param {import('playwright-core').Page} page
 */
export async function tableOf(page) {
  const [head, ...rows] = await cellsOf(page, '#table .row');
  const titles = head.map((title) => title.replace(/ [↑↓]$/, ''));
  return rows.map((cells) => Object.fromEntries(cells.map((cell, i) => [titles[i], cell])));
}

/**
 * Where a frame of the flame graph is, for Playwright's mouse.
 * @param {import('playwright-core').Page} page
 * @param {number} depth
 * @param {number} across A fraction of the width.
 * @returns {Promise<[number, number]>}
 */
export async function framePoint(page, depth, across) {
  const { x = 0, y = 0, width = 0 } = (await page.locator('#flame-canvas').boundingBox()) ?? {};
  const scrolled = await page.$eval('#flame', (flame) => flame.scrollTop);
  return [x + across * width, y + (depth + 0.5) * 19 - scrolled];
}
