// The page of each kind of profile.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { test } from 'node:test';
import { buildModule, dataOf, instrumented } from '../../support/counted.mjs';
import { written } from '../../support/every-value.mjs';
import { attempt, command, reportOf, root } from '../../support/harness.mjs';
import { cellsOf, embeddedIn, htmlOf, tableOf } from '../../support/html.mjs';
import { saved } from '../../support/modules.mjs';
import { record } from '../../support/sampling.mjs';
import { byColumn, chosenName, figuresShown, goTo, numberOf, pageTest, press } from './driving.mjs';
import { click, scroll, search, tipAt, wholeTable } from './driving.mjs';
import { counted, countedPage, grouped, module, named, numberIn, phaseDepth } from './profiles.mjs';
import { sampled, sampledPage, stacks, stacksPage, trap } from './profiles.mjs';

pageTest(
  'counts show coverage',
  countedPage,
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
    await click(page, '#table .row >> text=unused');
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
    await scroll(page, '#flame', 0, 50 * 19);
    assert.match(await tipAt(page, 55, 0.2), /^dive/);
    await click(page, '#folded');
    assert.match(
      await tipAt(page, 2, 0.2),
      new RegExp(`^dive${grouped(inclusive)} samples.* self`),
    );
  },
);

pageTest('counted stacks have a flame graph, and claim no lines', stacksPage, {}, async (page) => {
  const counts = reportOf(stacks);
  assert.ok((await tipAt(page, 0, 0.5)).startsWith(`all${grouped(counts.total)} instructions`));
  const { inclusive } = named('early', counts);
  assert.ok((await tipAt(page, phaseDepth, 0.1)).startsWith(`early${grouped(inclusive)} `));
  assert.equal(await page.locator('#view-lines:visible, .heat:not(:empty)').count(), 0);
  assert.deepEqual(await page.locator('.pane .head .dim').allTextContents(), [
    'Only calls are measured here',
    'Only calls are measured here',
  ]);
});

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
  await search(page, '</script>');
  await click(page, '#table .list .row');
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
      await goTo(page, `#fn=${names.length}&host=${host}`);
      hosts.push(/shown in (\w+)/.exec(await page.textContent('#details > .dim'))[1]);
    }
    assert.deepEqual(hosts.sort(), names.sort());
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

const sizePage = () => written('size.html', 'size', module);
pageTest("a module's bytes add up, and lie on their instructions", sizePage, {}, async (page) => {
  const sum = (rows) => rows.reduce((sum, row) => sum + numberOf(row.Size), 0);
  const rows = await wholeTable(page);
  assert.equal(sum(rows), fs.statSync(module).size);
  await press(page, '3');
  assert.equal(sum(await wholeTable(page)), fs.statSync(module).size);
  await press(page, '2', '/', ...'unused', 'Enter');
  const [, ...code] = await cellsOf(page, '.wasm .row');
  const offsets = code.map(([, label]) => parseInt(label, 16));
  assert.deepEqual(
    code.slice(0, -1).map(([bytes]) => Number(bytes)),
    offsets.slice(1).map((offset, i) => offset - offsets[i]),
  );
});
