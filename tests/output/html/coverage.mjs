// What never ran is listed and marked.
import assert from 'node:assert/strict';
import path from 'node:path';
import { buildModule } from '../../support/counted.mjs';
import { attempt, command, compile, run, scratch } from '../../support/harness.mjs';
import { cellsOf, htmlOf, settled, tableOf } from '../../support/html.mjs';
import { saved } from '../../support/modules.mjs';
import { record } from '../../support/sampling.mjs';
import { byColumn, chosenName, chosenRow, click, drawn, once, pageTest } from './driving.mjs';
import { press, wholeTable } from './driving.mjs';
import { INLINE, START, countedC } from './profiles.mjs';

const text = `volatile unsigned sink;
${INLINE} void helper(void) {
  sink += 2;
}
${INLINE} void spare(void) {
  sink += 3;
}
__attribute__((noinline, export_name("idle"))) void idle(void) {
  helper();
  spare();
}
${START} {
  helper();
  if (sink == 9)
    sink = 4;
  for (unsigned i = 0; i < 3; i++) sink++;
}`;
const profile = once(() => countedC(text));
const file = once(() => htmlOf(profile()));

pageTest(
  'the lines that never ran are those of lcov',
  file,
  { hash: '#view=lines' },
  async (page) => {
    const tracefile = run(command, ['report', profile(), '--format', 'lcov']).stdout;
    const expected = [...tracefile.matchAll(/^DA:(\d+),0$/gm)].map(([, line]) => `app.c:${line}`);
    assert.ok(expected.includes('app.c:15') && !expected.includes('app.c:3'));
    const listed = (await wholeTable(page)).filter((row) => row.Count === 'never');
    assert.deepEqual(
      listed.map((row) => row.Line),
      expected,
    );
    await click(page, '#coverage >> text=Lines');
    assert.deepEqual(await wholeTable(page), listed);
    await click(page, '#table .row >> text=app.c:15');
    assert.deepEqual(await chosenRow(page, 'source'), ['15', '    sink = 4;']);
  },
);

pageTest(
  'inlined functions that never ran are listed',
  file,
  { hash: '#inlined=1' },
  async (page) => {
    assert.equal(
      byColumn(await tableOf(page), 'Function', 'Calls').get('spare [inlined]'),
      'never',
    );
    await press(page, 'u');
    assert.deepEqual(
      (await tableOf(page)).map((row) => row.Function),
      ['idle', 'spare [inlined]'],
    );
    await click(page, '#table .row >> text=spare');
    assert.deepEqual(await chosenRow(page, 'source'), ['6', '  sink += 3;']);
    await page.reload();
    await settled(page);
    assert.equal(await chosenName(page), 'spare [inlined]');
  },
);

function trapped(kind) {
  const text = `__attribute__((export_name("idle"))) int idle(int n) { return n + 1; }
int divide(int a, int b) {
  return a / b;
}
int main(int c, char **v) { return divide(1, c - 1); }`;
  const module = compile(saved(text, 'app.c'), { flags: ['-O0', '-g'] });
  const recording = path.join(scratch(), 'trap.prof');
  assert.equal(attempt(command, ['run', '--count', kind, '-o', recording, module]).status, 134);
  return htmlOf(recording);
}

for (const [kind, column, word] of [
  ['coverage', 'Ran', 'not seen'],
  ['blocks', 'Calls', 'never'],
]) {
  pageTest(
    `after a trap, a page of ${kind} says "never" only of what is known`,
    once(() => trapped(kind)),
    { hash: '#view=functions&search=idle' },
    async (page) => {
      assert.equal(byColumn(await tableOf(page), 'Function', column).get('idle'), word);
      await click(page, '#coverage >> text=Lines');
      await click(page, '#table .row >> text=app.c:3');
      const shown = await page.innerText('body');
      assert.match(shown, /not seen/);
      assert.doesNotMatch(shown, /never/i);
    },
  );
}

/** The colour at the right edge of the source's strip, beside the row with this text. */
const stripBeside = (page, text) =>
  page.$eval(
    '.source',
    (pane, text) => {
      const rows = [...pane.querySelectorAll('.list .row')];
      const strip = pane.querySelector('canvas');
      const y = rows.findIndex((row) => row.textContent.includes(text)) * 20 + 10;
      const copy = new OffscreenCanvas(1, 1).getContext('2d');
      copy.drawImage(strip, 1 - strip.width, -y);
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    text,
  );

pageTest('the strip marks what never ran', file, { hash: '#wide=1' }, async (page) => {
  await drawn(page);
  assert.deepEqual(await stripBeside(page, 'sink = 4'), [0xb0, 0x23, 0x1a, 255]);
  assert.deepEqual(await stripBeside(page, 'sink == 9'), [0xe0, 0xa8, 0, 255]);
  assert.equal((await stripBeside(page, 'sink++'))[3], 0);
});

pageTest('a branch that went one way is marked on its line', file, {}, async (page) => {
  const marked = await cellsOf(page, '.source .partial');
  assert.deepEqual(
    marked.map((cells) => cells.slice(-3)),
    [['1 of 2', '14', '  if (sink == 9)']],
  );
  await press(page, 'g');
  assert.equal((await chosenRow(page, 'source'))[0], '14');
  await click(page, '#coverage >> text=Branches');
  const [{ Line, Branches }, second] = await tableOf(page);
  assert.deepEqual([Line, Branches, second.Branches], ['app.c:14', '1 of 2', '']);
});

pageTest('a function that never ran opens on its own first line', file, {}, async (page) => {
  await click(page, '#table .row >> text=idle');
  assert.deepEqual(await chosenRow(page, 'source'), ['9', '  helper();']);
});

const coveredPage = () => htmlOf(record(['--count', 'coverage', buildModule({ text })]).profile);
pageTest('what only ran has no counts, and no shares', coveredPage, {}, async (page) => {
  const functions = await tableOf(page);
  assert.deepEqual(Object.keys(functions[0]), [
    'Covered',
    'Ran',
    'Code run',
    'Bytes',
    'Function',
    'Where',
  ]);
  assert.deepEqual(
    [...byColumn(functions, 'Function', 'Ran')],
    [
      ['start', 'yes'],
      ['idle', 'never'],
    ],
  );
  const panes = await page.innerText('#panes');
  assert.doesNotMatch(panes, /%|self|count/);
  const ran = new Map(
    (await cellsOf(page, '.source .row')).map((cells) => [cells.at(-2), cells[0]]),
  );
  assert.deepEqual(
    ['3', '15', '16'].map((line) => ran.get(line)),
    ['yes', 'never', 'yes'],
  );
  await click(page, '.source .row:has-text("sink == 9")');
  assert.match(await page.innerText('.wasm'), /;; (always|never) taken/);
  await press(page, 'l', 'u');
  assert.deepEqual(
    (await tableOf(page)).map((row) => row.Function),
    ['idle', 'spare [inlined]'],
  );
  await press(page, '3');
  assert.equal(byColumn(await tableOf(page), 'Line', 'Ran').get('app.c:15'), 'never');
});

const sharing = `volatile unsigned sink;
${INLINE} void odd(void) {
#line 0
  if (sink == 9)
#line 20
    sink = 4;
}
${START} { sink = 1; odd(); }`;
for (const kind of ['blocks', 'coverage']) {
  const fileOf = () => htmlOf(record(['--count', kind, buildModule({ text: sharing })]).profile);
  const options = { hash: '#inlined=1&never=1' };
  pageTest(`${kind}: a figure beside "never" is explained`, fileOf, options, async (page) => {
    await click(page, '#table .row >> text=odd');
    assert.match(
      await page.textContent('#details dl'),
      /(never|Calls0)Only code without a line ran/,
    );
  });
}
