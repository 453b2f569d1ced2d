// What a search finds, and what it says of that.
import assert from 'node:assert/strict';
import { reportOf } from '../../support/harness.mjs';
import { shareOf } from '../../support/html.mjs';
import { chosenRow, pageTest, press, search, wholeTable } from './driving.mjs';
import { countedPage, primes, primesPage, sampledTest, stacksPage } from './profiles.mjs';

pageTest(
  'a search of lines says their share',
  primesPage,
  { hash: '#view=lines' },
  async (page) => {
    const { lines, total } = reportOf(primes());
    const sum = lines.reduce((sum, it) => sum + (it.file?.endsWith('primes.c') ? it.self : 0), 0);
    assert.ok((await search(page, 'primes.c')).endsWith(`${shareOf(sum, total)} matched`));
    assert.match(await search(page, '/./'), /: 100\.0% matched$/);
  },
);

pageTest('a search finds files, marks and source text', countedPage, {}, async (page) => {
  const found = async (text, column) => {
    await search(page, text);
    return (await wholeTable(page)).map((row) => row[column]).sort();
  };
  const own = ['early', 'late', 'main', 'spin', 'unused'];
  assert.deepEqual(
    (await found('two-phases.c', 'Function'))
      .map((name) => name.replace(/.*main.*/, 'main'))
      .sort(),
    own,
  );
  await press(page, 'Escape', 'l');
  assert.ok((await found('[inlined]', 'Function')).includes('mix [inlined]'));
  await press(page, 'Escape', '3');
  assert.deepEqual(await found('spin(40000000)', 'Line'), ['two-phases.c:24']);
  assert.ok((await found('programs/two', 'Line')).length > 10);
});

sampledTest('a search of the graph finds marks', { hash: '#inlined=1' }, async (page) => {
  assert.match(await search(page, 'mix'), /^[1-9][\d.]*% matched$/);
  assert.equal(await search(page, 'mix [inlined]'), await search(page, 'mix'));
});

pageTest('a search that fails says why', stacksPage, {}, async (page) => {
  assert.match(await search(page, '/(spin/'), /^Bad expression: unterminated/);
  assert.equal(await page.getAttribute('#search', 'aria-invalid'), 'true');
  assert.equal(await search(page, 'ear.*y'), 'No match; write an expression as /…/');
  assert.equal(await search(page, 'nothing'), 'No match');
  assert.equal(await page.getAttribute('#search', 'aria-invalid'), 'false');
});

pageTest(
  'a search of the code leads to its lines',
  countedPage,
  { hash: '#wide=1' },
  async (page) => {
    await search(page, '/state( =|;)/');
    assert.match(await page.textContent('.source .head'), /\d found/);
    await press(page, 'Enter');
    assert.match((await chosenRow(page, 'source'))[1], /state( =|;)/);
    const first = await chosenRow(page, 'source');
    await press(page, 'f');
    assert.notDeepEqual(await chosenRow(page, 'source'), first);
  },
);
