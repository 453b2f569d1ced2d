// Real Chromium and Firefox, driven by Playwright. Launch each once for a test file.
import { pathToFileURL } from 'node:url';
import { findTool, scratch } from './harness.mjs';

const LAUNCH_TIMEOUT = 300_000;

/** The browser's path: CHROMIUM in the environment, or else chromium on the path. */
export const chromiumPath = process.env.CHROMIUM ?? findTool('chromium');

/** @param {string[]} [args] More of Chromium's options. */
export async function launchBrowser(args = [], { hasScrollbars = false } = {}) {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: chromiumPath,
    timeout: LAUNCH_TIMEOUT,
    ignoreDefaultArgs: hasScrollbars ? ['--hide-scrollbars'] : [],
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', ...args],
  });
}

/** FIREFOX in the environment, or else one on the path. */
export const firefoxPath = process.env.FIREFOX ?? findTool('firefox-esr') ?? findTool('firefox');

/** Through WebDriver BiDi, which needs no patched build. */
export async function launchFirefox() {
  const { firefox } = await import('playwright-core');
  // It writes to its home, and refuses root if a folder that it is given is another user's.
  const kept = Object.entries(process.env).filter(([name]) => !/^(XDG_|XAUTHORITY$)/.test(name));
  const env = { ...Object.fromEntries(kept), HOME: scratch() };
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath: firefoxPath,
    env,
    timeout: LAUNCH_TIMEOUT,
  });
}

/**
 * Collects a page's console errors and warnings, uncaught errors, dialogs and every request for
 * something else.
 * @param {import('playwright-core').Page} page
 * @param {() => string} urlOf What the page may load.
 */
export function problemsOf(page, urlOf) {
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
    const url = request.url().split('#')[0];
    if (url !== urlOf() && !url.startsWith('data:')) problems.push(`request: ${request.url()}`);
  });
  return problems;
}

/**
 * Opens a file in a page of its own. `problems` is as above.
 * @param {import('playwright-core').Browser} browser
 * @param {string} file
 * @param {{hash?: string} & import('playwright-core').BrowserContextOptions} [options]
 */
export async function openFile(browser, file, { hash = '', ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(120_000);
  const url = pathToFileURL(file).href;
  const problems = problemsOf(page, () => url);
  await page.goto(url + hash);
  return { page, problems };
}
