// The collector of js/, in Node and in real Chromium.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { after, test } from 'node:test';
import { collect, save } from '../../js/wasmscope.js';
import { chromiumPath, launchBrowser } from '../support/browser.mjs';
import { column, instrumented } from '../support/counted.mjs';
import { command, reportOf, root, run, scratch, skipOutsideCi } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';
import { folderOf, underNode } from '../support/node.mjs';

const types = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/** Files that are served in place of the project's, by path. */
const replaced = new Map();
const server = http.createServer((request, response) => {
  const { pathname } = new URL(request.url, 'http://127.0.0.1');
  fs.readFile(replaced.get(pathname) ?? path.join(root, pathname), (error, contents) => {
    response.writeHead(error ? 404 : 200, { 'content-type': types[path.extname(pathname)] ?? '' });
    response.end(contents);
  });
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const browser = chromiumPath && (await launchBrowser());
after(async () => {
  await browser?.close();
  server.close();
});

async function open(pathname) {
  const page = await browser.newPage();
  page.setDefaultTimeout(200_000);
  await page.goto(`http://127.0.0.1:${server.address().port}${pathname}`);
  return page;
}

async function downloaded(page, action) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()]);
  const file = path.join(scratch(), download.suggestedFilename());
  await download.saveAs(file);
  return file;
}

const instanceOf = (bytes) => new WebAssembly.Instance(new WebAssembly.Module(bytes));

test('collect takes instances or exports, and refuses what does not count', () => {
  const bytes = assembled('(module (func $own (export "__query_instruments")))');
  const module = saved(bytes, 'app.wasm');
  const counting = fs.readFileSync(instrumented(module, 'calls'));
  const [first, second] = [instanceOf(counting), instanceOf(counting)];
  for (const instance of [first, first, second]) instance.exports.__query_instruments();
  const file = saved(collect(first, first, second.exports), 'app.counts');
  assert.deepEqual(column(reportOf(file, '--module', module), 'calls'), { own: 3 });
  assert.throws(() => collect(instanceOf(assembled('(module)'))), /wasmscope instrument/);
  assert.throws(() => save(collect()), /nothing was collected/);
});

test('npm packs the collector alone', () => {
  const { stdout } = run('npm', ['pack', '--dry-run', '--json'], { cwd: path.join(root, 'js') });
  const files = JSON.parse(stdout)[0].files.map((file) => file.path);
  assert.deepEqual(files.sort(), ['package.json', 'wasmscope.js']);
});

test('the example gives the same blocks on Wasmtime, Node and Chromium', async (t) => {
  if (!browser) return skipOutsideCi(t, 'chromium is not installed');
  const text = path.join(root, 'examples/browser/primes.wat');
  replaced.set('/examples/browser/counting.wasm', instrumented(text, 'blocks'));
  const page = await open('/examples/browser/index.html');
  const counts = await downloaded(page, () => page.click('button'));
  assert.match(await page.textContent('output'), /1229 primes/);
  assert.equal(column(reportOf(counts, '--module', text), 'calls').is_prime, 9998);

  const cwd = folderOf({
    'primes.wasm': assembled(fs.readFileSync(text, 'utf8')),
    'app.cjs': `WebAssembly.instantiate(require('fs').readFileSync('primes.wasm')).then(
      ({ instance: { exports } }) => exports.countPrimes(2, 5000) + exports.countPrimes(5000, 1e4))`,
  });
  const halves = [
    ['2', '5000'],
    ['5000', '10000'],
  ].map((range) => {
    const file = path.join(scratch(), 'half.prof');
    const options = ['--count', 'blocks', '-o', file, '--invoke', 'countPrimes'];
    run(command, ['run', ...options, 'primes.wasm', ...range], { cwd });
    return fs.readFileSync(file);
  });
  const listingOf = (profile) => {
    const args = ['annotate', '--threshold', '0', '--module', 'primes.wasm', profile];
    const { stdout } = run(command, args, { cwd });
    return stdout.slice(stdout.indexOf('Self is a share')).replace(/^Note: .*\n/gm, '');
  };
  const inChromium = listingOf(counts);
  assert.match(inChromium, /9,998[^]*i32.rem_u/);
  assert.equal(listingOf(saved(Buffer.concat(halves), 'all.prof')), inChromium);
  assert.equal(listingOf(underNode(cwd, ['--count', 'blocks', 'app.cjs']).recording), inChromium);
});

test('the example says so when its worker or its Save fails', async (t) => {
  if (!browser) return skipOutsideCi(t, 'chromium is not installed');
  const text = path.join(root, 'examples/browser/primes.wat');
  const says = (page, words) => page.locator('output', { hasText: words }).waitFor();
  // A module that does not count leaves nothing to save.
  replaced.set('/examples/browser/counting.wasm', saved(assembled(fs.readFileSync(text, 'utf8'))));
  const page = await open('/examples/browser/index.html');
  await page.click('button');
  await says(page, 'The counts were not saved: RangeError: nothing was collected');

  t.after(() => replaced.clear());
  replaced.set('/examples/browser/worker.js', path.join(root, 'no such file'));
  await page.reload();
  await says(page, 'The worker did not load');

  replaced.delete('/examples/browser/worker.js');
  const glue = 'export const countPrimes = async (from) => (from > 2 ? null.primes : 0)';
  replaced.set('/examples/browser/glue.js', saved(glue));
  await page.reload();
  await says(page, 'The worker failed: TypeError');
});

test('sql.js is counted in Chromium, behind its glue', async (t) => {
  if (!browser) return skipOutsideCi(t, 'chromium is not installed');
  const folder = '/node_modules/sql.js/dist';
  const module = path.join(root, folder, 'sql-wasm.wasm');
  replaced.set(`${folder}/sql-wasm.wasm`, instrumented(module, 'blocks'));
  replaced.set('/sql.html', saved(`<script src="${folder}/sql-wasm.js"></script>`));
  const page = await open('/sql.html');
  const script = `(async () => {
    const { collect, save, watchInstances } = await import('/js/wasmscope.js');
    const instances = watchInstances();
    const SQL = await initSqlJs({ locateFile: (name) => '${folder}/' + name });
    const database = new SQL.Database();
    for (let i = 0; i < 1237; i++) database.exec('select 1');
    save(collect(...instances));
  })()`;
  const report = reportOf(await downloaded(page, () => page.evaluate(script)), '--module', module);
  const calls = report.functions.map((entry) => entry.calls);
  assert.ok(calls.includes(1237) && calls.includes(0));
  assert.equal(report.unit, 'instructions');
});

test('the package exports only its documented functions', async () => {
  const names = Object.keys(await import('../../js/wasmscope.js'));
  assert.deepEqual(names, ['collect', 'join', 'save', 'watchCallers', 'watchInstances']);
});
