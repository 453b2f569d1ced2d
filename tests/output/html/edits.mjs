// A comparison leads to the line that was edited.
import assert from 'node:assert/strict';
import { buildModule } from '../../support/counted.mjs';
import { command, run } from '../../support/harness.mjs';
import { cellsOf, tableOf } from '../../support/html.mjs';
import { record } from '../../support/sampling.mjs';
import { chosenName, click, once, pageTest, search } from './driving.mjs';
import { INLINE, START, diffPage, module, sampled } from './profiles.mjs';
import { steadyProfile } from './steady.mjs';

const lead = 'sink = (sink ^ 0x12345678u) + (sink >> 3) + (sink << 5) + (sink >> 7) + (sink << 11)';
const program = (rounds, { top = '', end = 'n', more = '' } = {}) => `${top}volatile unsigned sink;
${INLINE} void add(unsigned n) {
  ${lead} + ${end};
}
__attribute__((noinline)) void blamed(void) {
  for (unsigned i = 0; i < ${rounds}; i++)
    add(i);${more}
  sink = 1;
}
__attribute__((noinline)) void other(void) { add(1); }
${START} { other(); blamed(); }
`;
const edit = { top: '// Every line moves.\n', end: 'n * n * 77' };
const pairOf = (rounds, changes, ...options) =>
  [{}, changes].map(
    (it) => record([...options, buildModule({ text: program(rounds, it) })]).profile,
  );
const countedPair = once(() => pairOf(100, edit, '--count', 'blocks'));
const editedPage = once(() => diffPage(...countedPair()));
const editsOf = (page) =>
  page
    .locator('#edits li')
    .evaluateAll((items) =>
      items.map((item) =>
        [...item.querySelectorAll('.place > :first-child, del, ins')].map((it) => it.textContent),
      ),
    );

pageTest(
  'the words that differ are in view',
  editedPage,
  { hash: '#view=lines', width: 1280 },
  async (page) => {
    const cells = await page.$$eval('#table .list .code', (cells) =>
      cells.map((cell) => ({ text: cell.textContent, isCut: cell.scrollWidth > cell.clientWidth })),
    );
    assert.deepEqual(
      cells.slice(0, 2).map(({ text, isCut }) => [text.split('11) ')[1], isCut]),
      [
        ['+ n * n * 77;', false],
        ['+ n;', false],
      ],
    );
  },
);

pageTest(
  'a search finds the lines inlined into a function',
  editedPage,
  { hash: '#view=lines' },
  async (page) => {
    for (const host of ['blamed', 'other']) {
      await search(page, host);
      const names = (await tableOf(page)).map((row) => row.Function.split(' ')[0]);
      assert.deepEqual(names.slice(0, 2), ['add', 'add']);
    }
  },
);

pageTest('the blamed function leads to the edited line', editedPage, {}, async (page) => {
  assert.equal(await chosenName(page), 'blamed');
  assert.match(await page.textContent('#details'), /app\.c:4 \(edited\)/);
  await click(page, '#details .lines .row');
  assert.match(
    (await cellsOf(page, '#table [aria-selected=true]'))[0].join(),
    /app\.c:4,add \(edited: new\)/,
  );
});

pageTest(
  'changed lines keep their numbers when narrow',
  editedPage,
  { width: 700 },
  async (page) => {
    const areCut = await page.$$eval('#details .lines .row > *', (all) =>
      all.map((it) => it.scrollWidth > it.clientWidth),
    );
    assert.deepEqual(new Set(areCut), new Set([false]));
  },
);

const tiedPage = () =>
  diffPage(...pairOf(100, { ...edit, end: 'n /* same */' }, '--count', 'blocks'));
pageTest('an edit of code comes before one of a comment', tiedPage, {}, async (page) => {
  assert.deepEqual(
    (await editsOf(page)).map(([place]) => place),
    ['app.c:4', 'app.c:1 added'],
  );
});

const ofSamples = () => diffPage(...pairOf(20_000_000, edit));
pageTest('a comparison of samples says that the text changed', ofSamples, {}, async (page) => {
  assert.deepEqual(await editsOf(page), [
    ['app.c:4', '', ' * n * 77'],
    ['app.c:1 added', '// Every line moves.'],
  ]);
});

const addedPage = () =>
  diffPage(...pairOf(100, { more: '\n  sink = 2;\n  sink = 3;' }, '--count', 'stacks'));
pageTest(
  'lines that were added are listed, even without their figures',
  addedPage,
  {},
  async (page) => {
    assert.deepEqual(await editsOf(page), [
      ['app.c:8 added', 'sink = 2;'],
      ['app.c:9 added', 'sink = 3;'],
    ]);
  },
);

const rates = once(() => [sampled, steadyProfile(module, { rate: 500, early: 110, late: 40 })]);
pageTest(
  'different rates are compared as time',
  () => diffPage(...rates()),
  { hash: '#view=functions&search=/^spin$/' },
  async (page) => {
    const text = run(command, ['diff', ...rates(), '--limit', '0']).stdout;
    const [row] = await tableOf(page);
    assert.deepEqual([row.Old, row.New], ['320 ms', '300 ms']);
    assert.match(text, / 320 ms +300 ms .* spin/);
    assert.match(await page.textContent('#facts'), /^320 ms → 300 ms~ -20(\.0)? ms /);
    assert.ok(await page.isHidden('#edits'));
  },
);
