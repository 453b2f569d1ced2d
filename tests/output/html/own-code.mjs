// The switch to the user's own code.
import assert from 'node:assert/strict';
import { compile, reportOf } from '../../support/harness.mjs';
import { htmlOf, shareOf, tableOf } from '../../support/html.mjs';
import { record } from '../../support/sampling.mjs';
import { pageTest, press, wholeTable } from './driving.mjs';
import { grouped } from './profiles.mjs';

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
    const title = unit[0].toUpperCase() + unit.slice(1);
    await press(page, '3');
    const withValue = (row) => row.Self && row.Line !== '[no line]';
    const shown = (await wholeTable(page)).filter(withValue).map((row) => [row.Line, row[title]]);
    const expected = lines.filter(({ self }) => self);
    assert.deepEqual(
      shown.sort(),
      expected.map(({ line, self }) => [`search.cpp:${line}`, grouped(self)]).sort(),
    );
    await press(page, '2');
    const rows = await tableOf(page);
    assert.ok(rows.filter((row) => row.Self).length <= functions.length + inlined.length);
    const { self, inclusive } = inlined.find(({ name }) => name.startsWith('count_distinct'));
    const row = rows.find((row) => row.Function.startsWith('count_distinct'));
    assert.equal(row[title], grouped(self));
    if (row.Total) assert.equal(row.Total, shareOf(inclusive, total));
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
