// The page and the exports carry every metric and thread. Real readers say what they hold.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { buildModule } from '../support/counted.mjs';
import { command, compile, driver, needTool, reportOf } from '../support/harness.mjs';
import { run, scratch, skipOutsideCi } from '../support/harness.mjs';
import { cellsOf, framePoint, htmlOf, settled, tableOf } from '../support/html.mjs';
import { saved } from '../support/modules.mjs';
import * as readers from '../support/readers.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { record } from '../support/sampling.mjs';

function written(name, ...args) {
  const file = path.join(scratch(), name);
  run(command, [...args, '-o', file]);
  return file;
}

// tests/drivers/every_value.c says what this holds.
const tiny = buildModule({ text: '__attribute__((export_name("_start"))) void work(void) {}' });
const bare = path.join(scratch(), 'bare.prof');
run(driver('every_value'), [tiny, bare]);
const threaded = written('threaded.prof', 'merge', '--module', tiny, bare);

const module = compile('two-phases.c');
const [time, blocks] = [[], ['--count', 'blocks']].map((how) => record([...how, module]).profile);
const both = written('both.prof', 'merge', time, blocks);
const report = reportOf(both);
const spin = report.functions.find(({ name }) => name === 'spin');
const grouped = (count) => count.toLocaleString('en-US');

let browser;
after(() => browser?.close());

function pageTest(name, fileOf, hash, body) {
  test(name, async (t) => {
    if (!chromiumPath) return skipOutsideCi(t, 'chromium is not installed');
    browser ??= await launchBrowser();
    const { page, problems } = await openFile(browser, fileOf(), { hash });
    await settled(page);
    await body(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}

pageTest(
  'counted stacks give no column to the lines of another metric',
  () => {
    const stacks = record(['--count', 'stacks', module]).profile;
    return htmlOf(written('stacks.prof', 'merge', time, stacks), '--own');
  },
  '',
  async (page) => {
    const titles = async (key) => {
      await page.keyboard.press(key);
      await settled(page);
      return Object.keys((await tableOf(page))[0]).join();
    };
    assert.match(await titles('2'), /instructions/i);
    assert.doesNotMatch(await titles('3'), /instructions|calls/i);
  },
);

/** The rows of a pane of code, each by the titles of its figures, and with its `text`. */
async function paneOf(page, kind) {
  const [head, ...rows] = await cellsOf(page, `.${kind} .row:not(.gap)`);
  const byTitle = (cells) => cells.slice(0, -2).map((cell, i) => [head[i], cell]);
  return rows.map((cells) => ({ ...Object.fromEntries(byTitle(cells)), text: cells.at(-1) }));
}

async function choose(page, box, choice) {
  await page.selectOption(box, choice);
  await settled(page);
}

/** The cells of the line of a text view that matches. */
const printed = (pattern, ...args) =>
  run(command, args)
    .stdout.split('\n')
    .find((line) => pattern.test(line))
    .trim()
    .split(/ {2,}/);

pageTest(
  'the page sets counts beside time',
  () => htmlOf(both),
  '#view=functions',
  async (page) => {
    const [first] = await tableOf(page);
    assert.deepEqual(
      [first.Samples, first.Instructions, first.Calls, first['Self/call'], first.Function],
      printed(/ spin$/, 'report', both).slice(2),
    );

    await page.click('#view-lines');
    const [line] = await tableOf(page);
    const figures = [line.Instructions, line.Count, line['Self/count']];
    assert.deepEqual(
      [line.Samples, ...figures, line.Line],
      printed(/two-phases\.c:\d/, 'report', both, '--by', 'line').slice(2, 7),
    );
    await page.click('#table .list .row');
    await settled(page);
    const source = (await paneOf(page, 'source')).find(({ text }) => text.trim() === line.Source);
    assert.deepEqual([source.instructions, source.count, source['self/count']], figures);
    assert.ok((await paneOf(page, 'wasm')).some((row) => row.count && row['self/count']));

    // Counts are of whole runs, so a range has none.
    await page.focus('#timeline');
    await page.keyboard.press('Shift+ArrowLeft');
    await settled(page);
    assert.deepEqual(Object.keys((await tableOf(page))[0]), [
      'Self',
      'Samples',
      'Line',
      'Function',
      'Source',
    ]);
    assert.doesNotMatch(await page.textContent('.source .head'), /count|instructions/);
  },
);

const byInstructions = () => htmlOf(both, '--metric', 'instructions');
pageTest('the page starts with --metric, and switches', byInstructions, '', async (page) => {
  const { total } = reportOf(blocks);
  assert.ok((await page.textContent('#facts')).startsWith(`${grouped(total)} instructions`));
  const [first] = await tableOf(page);
  assert.deepEqual([first.Instructions, first.Function], [grouped(spin.instructions), 'spin']);
  assert.equal(first.CPU, printed(/ spin$/, 'report', both, '--metric', 'instructions')[2]);
  assert.equal(await page.locator('#timeline:visible, #view-flame:visible').count(), 0);

  await choose(page, '#metric', 'cpu');
  await page.mouse.move(...(await framePoint(page, 0, 0.5)));
  assert.ok((await page.textContent('#tip')).startsWith(`all${grouped(report.total)} samples`));
  assert.ok(await page.isVisible('#timeline'));
  await page.goBack();
  await page.waitForSelector('#timeline', { state: 'hidden' });
  assert.equal(await page.inputValue('#metric'), 'instructions');
});

const threadedPage = () => htmlOf(threaded);
pageTest('the page shows one thread', threadedPage, '#view=functions', async (page) => {
  const values = async () => {
    const [{ Samples, Sent, Held }] = await tableOf(page);
    return [Samples, Sent, Held];
  };
  assert.deepEqual(await values(), ['3', '120 B', '16 B']);
  await choose(page, '#thread', { label: 'main (7) in host (7): 2 samples' });
  assert.deepEqual(await values(), ['2', '100 B', '0']);
  await choose(page, '#thread', { label: 'worker (8) in host (7): 1 sample' });
  assert.deepEqual(await values(), ['1', '20 B', '16 B']);
  await choose(page, '#metric', 'wall');
  assert.deepEqual(await values(), ['2', '20 B', '16 B']);
});

pageTest('each body of machine code has only its own samples', threadedPage, '', async (page) => {
  assert.deepEqual(await page.locator('.native .gap').allTextContents(), [
    'x86-64 (quick, 1 of 2): 66.7%',
    'x86-64 (optimised, 2 of 2): 33.3%',
  ]);
  assert.deepEqual(
    (await paneOf(page, 'native')).map(({ self, sent, text }) => [self, sent, text.trim()]),
    [
      ['66.7%', '100 B', 'nop'],
      ['', '', 'ret'],
      ['33.3%', '20 B', 'ret'],
    ],
  );
  assert.match(await page.textContent('#notes'), /Lines are approximate/);
  assert.match(await page.textContent('.wasm .head'), /Approximate/);
  await choose(page, '#metric', 'sent');
  assert.doesNotMatch(await page.textContent('#notes'), /Lines are approximate/);
});

test('pprof has a sample type for each metric, and the chosen one is its default', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const pprof = (file, ...options) => run(go, ['tool', 'pprof', ...options, file]).stdout;
  const typesOf = (...args) =>
    /^Samples:\n(.*)/m.exec(pprof(written('a.pprof', 'report', ...args), '-raw'))[1];
  assert.equal(
    typesOf(threaded),
    'samples/count cpu/nanoseconds[dflt] wall/nanoseconds sent/bytes held/bytes',
  );
  assert.equal(
    typesOf(both, '--metric', 'calls'),
    'calls/count[dflt] cpu/nanoseconds wall/nanoseconds instructions/count',
  );

  const file = written('both.pprof', 'report', both);
  for (const metric of ['instructions', 'calls']) {
    const alone = written('alone.pprof', 'report', blocks, '--metric', metric);
    assert.deepEqual(
      readers.readPprof(go, file, `-sample_index=${metric}`, '-lines'),
      readers.readPprof(go, alone, '-lines'),
    );
  }
  assert.equal(readers.readPprof(go, file).total, report.total);
});

test('pprof has threads as labels', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const file = written('a.pprof', 'report', threaded);
  const filters = ['thread=main', 'thread=worker', 'tid=8', 'process=host', 'pid=7'];
  assert.deepEqual(
    filters.map((filter) => readers.readPprof(go, file, `-tagfocus=${filter}`).self.get('work')),
    [2, 1, 1, 3, 3],
  );
});

test('the Firefox Profiler has a track for each metric of each thread, and marks', async (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  if (!fs.existsSync(readers.profilerCli)) return skipOutsideCi(t, 'profiler-cli is not installed');
  const tracks = [
    ['main', 2],
    ['worker', 1],
    ['main (wall)', 2],
    ['worker (wall)', 2],
    ['main (sent)', 100],
    ['worker (sent)', 20],
    ['worker (held)', 16],
  ];
  const [{ threads, processCount }, markers, ...functions] = await readers.askFirefox(
    node,
    written('a.firefox.json', 'report', threaded),
    ['thread', 'list', '--sort', 'index'],
    ['thread', 'markers', '--thread', 't-1', '--list'],
    ...tracks.map((_, i) => ['thread', 'functions', '--thread', `t-${i}`]),
  );
  const selfOf = ({ functions }) => functions.find(({ name }) => name === 'work').selfSamples;
  assert.deepEqual(
    threads.map(({ name }, i) => [name, selfOf(functions[i])]),
    tracks,
  );
  assert.deepEqual(
    [processCount, threads[1].processName, threads[1].pid, threads[1].tid],
    [1, 'host', '7', 8],
  );
  assert.deepEqual(
    threads.map(({ markerCount }) => markerCount),
    [0, 1, 0, 0, 0, 0, 0],
  );
  assert.match(JSON.stringify(markers), /"warm"/);
});

test('speedscope has a profile for each thread', async (t) => {
  if (!chromiumPath || !fs.existsSync(readers.speedscope)) {
    return skipOutsideCi(t, 'chromium or speedscope is not installed');
  }
  browser ??= await launchBrowser();
  const { profiles } = await readers.readSpeedscope(
    browser,
    written('a.speedscope.json', 'report', threaded),
  );
  assert.deepEqual(
    profiles.map(({ name, total, self }) => [name, total, self.get('work')]),
    [
      ['main (7) in host (7)', 2e6, 2e6],
      ['worker (8) in host (7)', 1e6, 1e6],
    ],
  );
});

const odd = { name: '<b>"a\nb\x1b', unit: 'x y\nfn=(1) </script>' };

/** The metric `sent`, with that name and unit. */
function oddlyNamed() {
  const sized = (...texts) => texts.map((text) => String.fromCharCode(text.length) + text).join('');
  const rename = (payload) =>
    payload.toString('latin1').replace(sized('sent', 'bytes'), sized(odd.name, odd.unit));
  const chunks = chunksOf(fs.readFileSync(threaded)).map((chunk) =>
    chunk.tag === 'metr'
      ? { ...chunk, payload: Buffer.from(rename(chunk.payload), 'latin1') }
      : chunk,
  );
  return [saved(fileOf(chunks), 'odd.prof'), '--metric', odd.name];
}

test("a metric's name and unit stay text in exports", (t) => {
  const exported = (name) => written(name, 'report', ...oddlyNamed());
  const parsed = (name) => JSON.parse(fs.readFileSync(exported(name), 'utf8'));
  assert.equal(parsed('a.firefox.json').threads[0].name, `main (${odd.name})`);
  assert.ok(parsed('a.speedscope.json').profiles[0].name.endsWith(`(${odd.name})`));
  const callgrind = exported('a.callgrind');
  assert.match(
    fs.readFileSync(callgrind, 'utf8'),
    /^desc: Metric: <b>"a\\nb\\x1b\npositions: line\nevents: x_y_fn__1____script_\n/m,
  );
  const annotate = needTool(t, 'callgrind_annotate');
  if (annotate) assert.equal(readers.readCallgrind(annotate, callgrind).total, 120);
});

const oddPage = () => htmlOf(...oddlyNamed());
pageTest(
  "a metric's name and unit stay text in the page",
  oddPage,
  '#view=functions',
  async (page) => {
    const shown = '<b>"a\\nb\\u001b';
    assert.equal((await tableOf(page))[0][shown], '120');
    assert.equal(await page.textContent('#metric option'), shown);
    assert.equal(await page.textContent('#details dd.dim'), '120 x y\\nfn=(1) </script>');
    assert.equal(await page.locator('b, script:not([type])').count(), 0);
  },
);
