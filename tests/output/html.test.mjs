// The HTML report in real Chromium. Its figures are compared with the JSON report's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import zlib from 'node:zlib';
import { chromiumPath, launchBrowser, openFile } from '../support/browser.mjs';
import { buildModule, dataOf, instrumented } from '../support/counted.mjs';
import { attempt, command, compile, reportOf } from '../support/harness.mjs';
import { root, run, skipOutsideCi } from '../support/harness.mjs';
import { cellsOf, embeddedIn, framePoint, htmlOf, settled, tableOf } from '../support/html.mjs';
import { saved } from '../support/modules.mjs';
import { record, stacksOf } from '../support/sampling.mjs';

const browser = chromiumPath && (await launchBrowser());
after(() => browser?.close());

const module = compile('two-phases.c');
const sampled = record([module]).profile;
const sampledPage = htmlOf(sampled);
const report = reportOf(sampled);
const named = (name, { functions } = report) => functions.find((entry) => entry.name === name);
const grouped = (count) => count.toLocaleString('en-US');
const share = (value) => `${(100 * (value / report.total)).toFixed(1)}%`;
const numberIn = (text) => Number(/[\d,]+(?= samples)/.exec(text)[0].replaceAll(',', ''));
const trap = '// </script><script>alert(1)</script>';
const phaseDepth = stacksOf(sampled)
  .map(({ frames }) => frames.findIndex(({ name }) => name === 'early') + 1)
  .find(Boolean);

/** A test of one page, which must stay free of errors and requests. */
function pageTest(name, fileOf, options, body) {
  test(name, async (t) => {
    if (!browser) return skipOutsideCi(t, 'chromium is not installed');
    const { page, problems } = await openFile(browser, fileOf(), options);
    await settled(page);
    await body(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}
const sampledTest = (name, options, body) => pageTest(name, () => sampledPage, options, body);

const chosenName = (page) => page.textContent('#details h2');
const figuresShown = (page) => page.locator('#details dd.dim').allTextContents();
const byColumn = (rows, key, value) => new Map(rows.map((row) => [row[key], row[value]]));

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

async function tipAt(page, depth, across) {
  await page.mouse.move(...(await framePoint(page, depth, across)));
  return page.textContent('#tip');
}

const pixelAt = (page, depth, across) =>
  page.$eval(
    '#flame-canvas',
    (canvas, [y, x]) => {
      const copy = new globalThis.OffscreenCanvas(1, 1).getContext('2d');
      copy.drawImage(canvas, -Math.floor(x * canvas.width), -(y * 19 + 9));
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    [depth, across],
  );

sampledTest('the flame graph zooms, inverts and is searched', {}, async (page) => {
  assert.equal(numberIn(await page.textContent('#facts')), report.total);
  assert.equal(numberIn(await tipAt(page, 0, 0.5)), report.total);
  const late = named('late').inclusive;
  const overLate = (named('early').inclusive + late / 2) / report.total;
  assert.match(await tipAt(page, phaseDepth, 0.01), /^early/);
  assert.ok((await tipAt(page, phaseDepth, overLate)).startsWith(`late${grouped(late)} samples`));

  const before = await pixelAt(page, phaseDepth, overLate);
  await page.fill('#search', '/^LATE$/');
  assert.equal(await page.textContent('#matched'), `${share(late)} matched`);
  assert.notDeepEqual(await pixelAt(page, phaseDepth, overLate), before);
  assert.deepEqual(await pixelAt(page, phaseDepth, 0.2), await pixelAt(page, 0, 0.2));

  await page.mouse.dblclick(...(await framePoint(page, phaseDepth, overLate)));
  assert.match(await tipAt(page, phaseDepth, 0.01), /^late/);
  await page.goBack();
  await page.waitForSelector('#unzoom', { state: 'hidden' });
  assert.match(await tipAt(page, phaseDepth, 0.02), /^early/);

  await page.click('#inverted');
  assert.ok((await tipAt(page, 1, 0.1)).startsWith(`spin${grouped(named('spin').self)} samples`));
  assert.match(await tipAt(page, 2, 0.1), /^early/);
});

sampledTest('the tables give the figures of the JSON report', {}, async (page) => {
  const selves = (entries, key) => new Map(entries.map((it) => [key(it), grouped(it.self)]));
  const label = ({ name, kind }) =>
    ['guest', 'marker'].includes(kind) ? name : `${name} [${kind}]`;
  await page.click('#view-functions');
  assert.deepEqual(
    byColumn(await tableOf(page), 'Function', 'Samples'),
    selves(report.functions, label),
  );
  await page.click('#table .head >> text=Function');
  const names = (await tableOf(page)).map((row) => row.Function);
  assert.deepEqual(names, report.functions.map(label).sort());
  await page.click('#table .head >> text=Function');
  assert.deepEqual(
    (await tableOf(page)).map((row) => row.Function),
    names.toReversed(),
  );

  const { callers } = reportOf(sampled, '--function', 'spin');
  assert.deepEqual(
    await cellsOf(page, '.callers .row'),
    callers.map(({ name, inclusive }) => [share(inclusive), name]),
  );
  await page.click('.callers >> text=late');
  const { self, inclusive } = named('late');
  assert.deepEqual((await figuresShown(page)).map(numberIn), [self, inclusive]);
  assert.equal((await cellsOf(page, '.callees .row'))[0][1], 'spin');

  await page.click('#inlined');
  const inlined = reportOf(sampled, '--inlined').inlined.find(({ name }) => name === 'mix');
  assert.equal(
    byColumn(await tableOf(page), 'Function', 'Samples').get('mix [inlined]'),
    grouped(inlined.self),
  );
  await page.click('#view-lines');
  const lines = report.lines.filter(({ self }) => self);
  assert.deepEqual(
    byColumn(await tableOf(page), 'Line', 'Samples'),
    selves(lines, ({ file, line }) => `${path.basename(file)}:${line}`),
  );
});

sampledTest('every figure follows the range', { hash: '#view=functions' }, async (page) => {
  const { x, y, width } = await page.locator('#timeline').boundingBox();
  const samplesBetween = async (from, to) => {
    await page.mouse.move(x + from, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + to, y + 30);
    await page.mouse.up();
    return numberIn(await page.textContent('#range'));
  };
  const second = await samplesBetween(width / 4, width + 50);
  const first = await samplesBetween(width / 4, -50);
  assert.ok(first > 0 && second > 0);
  assert.equal(first + second, report.total);
  const rows = await tableOf(page);
  assert.equal(
    rows.reduce((sum, row) => sum + numberIn(`${row.Samples} samples`), 0),
    first,
  );
  const own = numberIn((await figuresShown(page))[0]);
  assert.equal(grouped(own), rows[0].Samples);
  await page.setViewportSize({ width: 1000, height: 4000 });
  await page.waitForSelector('.native .row:has-text("0000")');
  const heat = await page.$$eval('.native .heat', (cells) => cells.map((cell) => cell.title));
  assert.equal(
    heat.reduce((sum, title) => sum + numberIn(`${title} samples`), 0),
    own,
  );
  await page.setViewportSize({ width: 1000, height: 800 });
  await page.click('#view-flame');
  assert.equal(numberIn(await tipAt(page, 0, 0.5)), first);
  await page.click('#range');
  assert.equal(numberIn(await tipAt(page, 0, 0.4)), report.total);
});

sampledTest('a click leads from a frame to its line, wasm and native code', {}, async (page) => {
  await page.mouse.click(...(await framePoint(page, phaseDepth, 0.1)));
  await settled(page);
  assert.equal(await chosenName(page), 'early');
  const linked = async (pane) => (await cellsOf(page, `.${pane} .linked`)).map((row) => row[3]);
  assert.deepEqual(await linked('source'), ['  spin(120000000);']);
  assert.match((await linked('wasm')).join('\n'), /^call .*spin/m);
  await page.click('.wasm .row:has-text("call ")');
  assert.deepEqual(await linked('source'), ['  spin(120000000);']);
  assert.match((await linked('native')).join('\n'), /^(call|\.inst) /m);

  await page.mouse.click(...(await framePoint(page, phaseDepth + 1, 0.1)));
  await settled(page);
  await page.click('.source .row:has-text("0x9e3779b97f4a7c15U")');
  const [[self, , , text]] = await cellsOf(page, '.source [aria-selected=true]');
  assert.ok(text.endsWith(trap), text);
  assert.equal(self, share(report.lines.find((line) => line.function === 'mix').self));
  assert.ok((await linked('wasm')).includes('i64.mul'));
});

sampledTest('keys do it all, and the URL restores it', { colorScheme: 'dark' }, async (page) => {
  const background = () =>
    page.$eval('body', (body) => globalThis.getComputedStyle(body).background);
  const dark = await background();
  await press(page, '1', ...Array(phaseDepth).fill('ArrowDown'), 'ArrowRight', 'Enter', 't');
  assert.equal(await chosenName(page), 'late');
  assert.notEqual(await background(), dark);
  await page.focus('#timeline');
  await press(page, 'Shift+ArrowLeft', 'ArrowRight', '/', 's', 'p', 'Enter');
  await page.focus('.wasm .list');
  await press(page, 'Home', 'ArrowDown');
  const seen = async () => [
    await background(),
    await page.inputValue('#search'),
    await page.locator('#range, #matched, #details, [aria-selected=true]').allTextContents(),
    await tipAt(page, phaseDepth, 0.02),
  ];
  const before = await seen();
  assert.equal(before[1], 'sp');
  assert.match(before[3], /^late/);
  const at = `at=w${parseInt((await cellsOf(page, '.wasm [aria-selected=true]'))[0][2], 16)}`;
  await page.waitForURL(({ hash }) => hash.includes(at));
  await page.reload();
  await settled(page);
  await page.mouse.move(0, 0);
  assert.deepEqual(await seen(), before);
  await press(page, 'Escape', 'Escape', 'Escape', '2', 'Home', 'ArrowDown');
  assert.equal(await page.locator('.chip:visible').count(), 0);
  assert.equal(await chosenName(page), (await tableOf(page))[1].Function);

  await page.goto(`${page.url().split('#')[0]}#fn=9999&zoom=x.-1&range=9-2&view=z&search=/(/&at=q`);
  await page.waitForSelector('#flame');
  assert.equal(await chosenName(page), 'spin');
});

const counted = record(['--count', 'blocks', module]).profile;
pageTest(
  'counts show coverage',
  () => htmlOf(counted),
  { hash: '#search=/^(spin|unused)$/' },
  async (page) => {
    const counts = reportOf(counted);
    const coverage = await page.textContent('#coverage');
    for (const { ran, total } of Object.values(counts.coverage)) {
      assert.ok(coverage.includes(`(${grouped(ran)} of ${grouped(total)})`), coverage);
    }
    assert.deepEqual(
      (await tableOf(page)).map((row) => [row.Function, row.Instructions, row.Calls]),
      [
        ['spin', grouped(named('spin', counts).self), '2'],
        ['unused', '0', 'never'],
      ],
    );
    const line = counts.lines.find((entry) => entry.function === 'mix');
    const row = page.locator('.source .row', { hasText: trap });
    assert.equal(await row.locator('.count').textContent(), grouped(line.count));
    assert.equal(await row.locator('.heat').getAttribute('title'), grouped(line.self));
    await page.click('#table .row >> text=unused');
    await settled(page);
    assert.match(await page.textContent('.source .unreached:has-text("state = 7")'), /never/);
    assert.equal(await page.locator('#timeline:visible, #view-flame:visible').count(), 0);
  },
);

const recursive = `(module
  (func $dive (param $depth i32) (local $i i32)
    (if (local.get $depth) (then (call $dive (i32.sub (local.get $depth) (i32.const 1))) (return)))
    (loop $again (br_if $again
      (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 200000000)))))
  (func (export "_start") (call $dive (i32.const 60))))`;
const deep = record([saved(recursive)]).profile;
pageTest(
  'recursion counts once, scrolls and folds',
  () => htmlOf(deep),
  {},
  async (page) => {
    const { self, inclusive } = named('dive', reportOf(deep));
    assert.deepEqual((await figuresShown(page)).map(numberIn), [self, inclusive]);
    await page.$eval('#flame', (flame) => flame.scrollTo(0, 50 * 19));
    await page.evaluate('new Promise(requestAnimationFrame)');
    assert.match(await tipAt(page, 55, 0.2), /^dive/);
    await page.click('#folded');
    assert.match(
      await tipAt(page, 2, 0.2),
      new RegExp(`^dive${grouped(inclusive)} samples.* self`),
    );
  },
);

const stacks = record(['--count', 'stacks', module]).profile;
pageTest(
  'counted stacks have a flame graph, and claim no lines',
  () => htmlOf(stacks),
  {},
  async (page) => {
    const counts = reportOf(stacks);
    assert.ok((await tipAt(page, 0, 0.5)).startsWith(`all${grouped(counts.total)} instructions`));
    const { inclusive } = named('early', counts);
    assert.ok((await tipAt(page, phaseDepth, 0.1)).startsWith(`early${grouped(inclusive)} `));
    assert.equal(await page.locator('#view-lines:visible, .heat:not(:empty)').count(), 0);
  },
);

function hugeCounts() {
  const app = buildModule();
  const data = dataOf(instrumented(app, 'calls'), ({ work }) => work(0, 5));
  const callsOfOdd = 52 + 44 + 4 * 8;
  data.writeBigUInt64LE(2n ** 62n + 1n, callsOfOdd);
  return htmlOf(saved(data, 'app.counts'), '--module', app);
}
pageTest('64-bit counts stay exact', hugeCounts, {}, async (page) => {
  assert.equal((await tableOf(page))[0].Calls, grouped(2n ** 62n + 1n));
});

const oddNames = path.join(root, 'tests/cases/odd-names.wat');
const oddPage = () => htmlOf(record(['--count', 'blocks', oddNames], { status: 45 }).profile);
pageTest('odd names stay text', oddPage, {}, async (page) => {
  const calls = /^;; calls: (.*)/m.exec(fs.readFileSync(oddNames, 'utf8'))[1];
  const expected = [...calls.matchAll(/(\S+)=(\d+)/g)].map(([, name, count]) => [
    decodeURIComponent(name).replace('\n', '\\n').replace('\r', '\\u000d'),
    count,
  ]);
  assert.deepEqual(byColumn(await tableOf(page), 'Function', 'Calls'), new Map(expected));
  await page.fill('#search', '</script>');
  await page.click('#table .list .row');
  assert.equal(await chosenName(page), '</script><script>x()</script>&amp;');
  assert.equal(await page.locator('script:not([type])').count(), 0);
});

const pulley = path.join(root, 'tests/fixtures/pulley/pulley-scalar.data');
pageTest(
  'a Pulley profile shows its bytecode',
  () => htmlOf(pulley),
  {},
  async (page) => {
    const [{ name, self }] = reportOf(pulley).functions;
    const [row] = await tableOf(page);
    assert.deepEqual([row.Function, row.Samples], [name, grouped(self)]);
    assert.deepEqual(await page.locator('.pane h3').allTextContents(), ['Pulley']);
    assert.match(await page.textContent('.pane [aria-selected=true] .heat'), /%/);
  },
);

const ireeFixture = path.join(root, 'tests/fixtures/iree/workgroups.bin.gz');
const iree = saved(zlib.gunzipSync(fs.readFileSync(ireeFixture)), 'iree.bin');
pageTest(
  'an IREE profile shows its workgroups',
  () => htmlOf(iree),
  {},
  async (page) => {
    const counts = (await tableOf(page)).map((row) => row.Workgroups);
    assert.deepEqual(
      counts,
      reportOf(iree).functions.map(({ self }) => grouped(self)),
    );
  },
);

const emptyPage = () =>
  htmlOf(record(['--rate', '1', saved('(module (func (export "_start")))')]).profile);
pageTest('a profile without samples says why', emptyPage, {}, async (page) => {
  assert.match(await page.textContent('#notes'), /No samples/);
});

const diffPage = (...args) =>
  saved(attempt(command, ['diff', '--format', 'html', ...args]).stdout, 'diff.html');
const diffJson = (...args) =>
  JSON.parse(run(command, ['diff', '--format', 'json', ...args]).stdout);

/** Each function runs this many instructions. */
function stacksOfSizes(sizes) {
  const define = ([name, size]) => `(func $${name} ${'(drop (i32.const 0))'.repeat(size / 2)})`;
  const calls = Object.keys(sizes).map((name) => `(call $${name})`);
  const text = `(module ${Object.entries(sizes).map(define).join(' ')} (func $main (export "_start") ${calls.join(' ')}))`;
  return record(['--count', 'stacks', saved(text)]).profile;
}

const stacksDiff = () =>
  diffPage(
    stacksOfSizes({ grew: 200, gone: 300 }),
    stacksOfSizes({ grew: 700 }),
    '--fail-above',
    '1',
  );
pageTest('a comparison shows what grew and what is gone', stacksDiff, {}, async (page) => {
  assert.equal(await page.textContent('#facts'), '502 → 701 instructions+199 (+39.64%)');
  assert.equal(await page.textContent('.caution'), 'The change is more than the 1% allowed.');
  assert.equal(await tipAt(page, 2, 0.5), 'grew200 → 700 instructions: +500 (+250.0%)');
  const [red, , blue] = await pixelAt(page, 2, 0.5);
  assert.ok(red > blue);
  await page.click('#old');
  assert.match(await tipAt(page, 2, 0.6), /^gone \(removed\)300 → 0/);
  const gone = await pixelAt(page, 2, 0.6);
  assert.ok(gone[0] < gone[2]);
  await page.click('#view-functions');
  assert.deepEqual(
    (await tableOf(page)).map((row) => [row.Function, row['Self change'], row['Of total']]),
    [
      ['grew', '+500 (+250.0%)', '+99.60%'],
      ['gone (removed)', '-300 (-100.0%)', '-59.76%'],
      ['main', '-1 (-50.0%)', '-0.20%'],
    ],
  );
});

const withInlined = (rounds) => `volatile unsigned sink;
static inline __attribute__((always_inline)) void add(unsigned n) {
  sink += n; ${trap}
}
__attribute__((export_name("_start"))) void start(void) {
  for (unsigned i = 0; i < ${rounds}; i++) add(i);
}`;
const countedPair = () =>
  [100, 200].map(
    (rounds) => record(['--count', 'blocks', buildModule({ text: withInlined(rounds) })]).profile,
  );

test('--no-sources leaves source text out of a comparison', () => {
  const pair = countedPair();
  assert.ok(embeddedIn(diffPage(...pair)).includes(trap));
  const without = embeddedIn(diffPage('--no-sources', ...pair));
  assert.match(without, /"place"/);
  assert.doesNotMatch(without, /alert|unsigned/);
});

test("a comparison's lines are those of the JSON", async (t) => {
  if (!browser) return skipOutsideCi(t, 'chromium is not installed');
  const pair = countedPair();
  const { lines } = diffJson('--by', 'line', ...pair);
  assert.ok(lines.some((line) => line.function === 'add' && line.source.endsWith(trap)));
  const { page, problems } = await openFile(browser, diffPage(...pair), { hash: '#view=lines' });
  await settled(page);
  assert.deepEqual(
    (await tableOf(page)).map((row) => [row.Function.split(' ')[0], row.Old, row.New, row.Source]),
    lines.map((line) => [line.function, grouped(line.old), grouped(line.new), line.source ?? '']),
  );
  assert.deepEqual(problems, []);
});

const inlinedTwice = `volatile unsigned sink;
static inline __attribute__((always_inline)) void add(unsigned n) { sink += n; }
__attribute__((noinline)) void other(void) { add(2); }
__attribute__((export_name("_start"))) void start(void) { add(1); other(); }`;
const twicePage = () =>
  htmlOf(record(['--count', 'blocks', buildModule({ text: inlinedTwice })]).profile);
pageTest(
  'the details say which copy of an inlined function is shown',
  twicePage,
  {},
  async (page) => {
    const names = (await tableOf(page)).map((row) => row.Function);
    const hosts = [];
    for (const host of names.keys()) {
      await page.evaluate(
        (hash) =>
          new Promise(
            (done) => ((globalThis.onhashchange = () => done()), (globalThis.location.hash = hash)),
          ),
        `#fn=${names.length}&host=${host}`,
      );
      hosts.push(/shown in (\w+)/.exec(await page.textContent('#details > .dim'))[1]);
    }
    assert.deepEqual(hosts.sort(), names.sort());
  },
);

const repeated = (times) =>
  saved(Buffer.concat(Array(times).fill(fs.readFileSync(sampled))), 'a.prof');
const sampledPair = [repeated(40), repeated(41)];
pageTest(
  'a change within noise is marked, and has no colour',
  () => diffPage(...sampledPair),
  {},
  async (page) => {
    const { total, functions } = diffJson(...sampledPair);
    assert.equal((await page.textContent('#facts')).includes('~'), total.within_noise);
    assert.equal((await tipAt(page, 0, 0.5)).endsWith('within noise'), total.within_noise);
    const [red, , blue] = await pixelAt(page, 0, 0.5);
    assert.equal(red > blue + 15, !total.within_noise);
    await page.click('#view-functions');
    const changes = byColumn(await tableOf(page), 'Function', 'Self change');
    for (const { name, kind, within_noise } of functions) {
      if (kind === 'guest') assert.equal(changes.get(name).startsWith('~'), within_noise);
    }
  },
);

test('--no-demangle reaches the calls in listings', () => {
  const text = '(module (func $_ZN3app4workEi nop) (func (export "_start") (call 0)))';
  const { profile } = record(['--count', 'blocks', saved(text)]);
  assert.match(embeddedIn(htmlOf(profile)), /call \S*app::work/);
  assert.doesNotMatch(embeddedIn(htmlOf(profile, '--no-demangle')), /app::work/);
});

test('--no-sources leaves source text out, and only pages take it', () => {
  assert.ok(embeddedIn(sampledPage).includes(trap));
  assert.doesNotMatch(embeddedIn(htmlOf(sampled, '--no-sources')), /alert|NOINLINE|uint32_t/);
  assert.equal(attempt(command, ['report', '--no-sources', sampled]).status, 2);
});

test('the policy allows nothing but the one script and style', () => {
  const policy = /Content-Security-Policy" content="([^"]*)/.exec(fs.readFileSync(sampledPage))[1];
  assert.match(policy, /^default-src 'none';.* script-src 'sha256-\S+'; style-src 'sha256-\S+'$/);
});

const searchModule = compile('own/search.cpp', {
  flags: ['-O2', '-g', '-fno-exceptions'],
  linkFlags: ['-Wl,--export=search', '-mexec-model=reactor'],
});

for (const options of [[], ['--count', 'stacks'], ['--count', 'blocks']]) {
  const size = options.length ? '300' : '4000';
  const { profile } = record([...options, '--invoke', 'search', searchModule, size]);
  const title = `own code has the figures of --own, for ${options[1] ?? 'samples'}`;

  async function assertOwnFigures(page) {
    const { functions, inlined, lines, total, unit } = reportOf(profile, '--own');
    const shareOf = (value) => `${(100 * (value / total)).toFixed(1)}%`;
    const title = unit[0].toUpperCase() + unit.slice(1);
    await press(page, '3');
    const shown = (await tableOf(page)).map((row) => [row.Line, row[title]]);
    const expected = lines.filter(({ self }) => self);
    assert.deepEqual(
      shown.sort(),
      expected.map(({ line, self }) => [`search.cpp:${line}`, grouped(self)]).sort(),
    );
    await press(page, '2');
    const rows = await tableOf(page);
    assert.ok(rows.length <= functions.length + inlined.length);
    const { self, inclusive } = inlined.find(({ name }) => name.startsWith('count_distinct'));
    const row = rows.find((row) => row.Function.startsWith('count_distinct'));
    assert.equal(row[title], grouped(self));
    if (row.Total) assert.equal(row.Total, shareOf(inclusive));
  }

  pageTest(
    `the switch to ${title}`,
    () => htmlOf(profile),
    {},
    async (page) => {
      await press(page, '2');
      const before = await tableOf(page);
      assert.match(before[0].Function, /memcmp/);
      await press(page, 'w');
      await assertOwnFigures(page);
      await press(page, 'w');
      assert.deepEqual(await tableOf(page), before);
    },
  );

  pageTest(
    `a page of only ${title}`,
    () => htmlOf(profile, '--own'),
    {},
    async (page) => {
      assert.ok(await page.isHidden('#own'));
      assert.doesNotMatch(await page.textContent('#notes'), /leaves out the code/);
      await assertOwnFigures(page);
    },
  );
}
