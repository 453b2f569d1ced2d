// Real Chromium, driven by Playwright. Launch it once for each test file.
import { pathToFileURL } from 'node:url';
import { findTool } from './harness.mjs';

/** The browser's path: CHROMIUM in the environment, or else chromium on the path. */
export const chromiumPath = process.env.CHROMIUM ?? findTool('chromium');

/** @param {string[]} [args] More of Chromium's options. */
export async function launchBrowser(args = []) {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: chromiumPath,
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', ...args],
  });
}

/**
 * Opens a file in a page of its own. `problems` collects console errors and warnings, uncaught
 * errors, dialogs and every request for something else.
 * @param {import('playwright-core').Browser} browser
 * @param {string} file
 * @param {{hash?: string} & import('playwright-core').BrowserContextOptions} [options]
 */
export async function openFile(browser, file, { hash = '', ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) problems.push(message.text());
  });
  page.on('pageerror', (error) => problems.push(String(error.stack)));
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('request', (request) => {
    if (request.url().split('#')[0] !== url) problems.push(`request: ${request.url()}`);
  });
  await page.goto(url + hash);
  return { page, problems };
}
