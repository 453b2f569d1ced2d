// Counted stacks against an interpreter, a counter in every block, and `--count blocks`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { translate } from '../support/binary.mjs';
import { randomProgram } from '../support/blocks/programs.mjs';
import {
  command,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  thorough,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { expectedStacks } from '../support/stacks/model.mjs';
import { moduleText, randomGraph } from '../support/stacks/programs.mjs';
import { byPath, counted, stacksOf, totalsOf } from '../support/stacks/report.mjs';

const seedCount = thorough ? 140 : 7;
const seeds = Array.from({ length: seedCount }, (_, i) => i + 1);

function instrument(module, extension) {
  run(command, ['instrument', '-q', '--count', 'stacks', module, '-o', `${module}.${extension}`]);
}

/** Our stacks and the model's, for each seed. */
function runGraphs(node, flavor) {
  const graphs = seeds.map((seed) => randomGraph(seed, flavor));
  const modules = graphs.map((graph) => saved(moduleText(graph)));
  for (const module of modules) instrument(module, 'stacks');
  run(node, [path.join(root, 'tests/support/stacks/run.mjs'), JSON.stringify(flavor), ...modules]);
  const pairs = modules.map((module, i) => ({
    ours: stacksOf(`${module}.data`, '--module', module),
    truth: { stacks: expectedStacks(graphs[i]) },
  }));
  const stackCount = pairs.flatMap(({ truth }) => Object.keys(truth.stacks)).length;
  assert.ok(stackCount > 40 * seedCount, `only ${stackCount} stacks`);
  return pairs;
}

for (const handlers of ['try_table', 'legacy']) {
  for (const isOpen of [false, true]) {
    const host = isOpen ? 'behind tables, references and tail calls' : 'that catches';
    test(`random call graphs with ${handlers} exceptions and a host ${host} are exact`, (t) => {
      const node = needTool(t, 'node/node');
      if (!node) return;
      for (const [i, { ours, truth }] of runGraphs(node, { handlers, isOpen }).entries()) {
        assert.deepEqual(ours.stacks, truth.stacks, `seed ${seeds[i]}`);
        assert.equal(ours.exact, true);
      }
    });
  }

  test(`random control flow with ${handlers} exceptions gives each function's instructions`, (t) => {
    const node = needTool(t, 'node/node');
    if (!node) return;
    const modules = seeds.map((seed) =>
      translate('assemble', saved(randomProgram(seed, handlers))),
    );
    for (const module of modules) instrument(module, 'counting');
    run(node, [path.join(root, 'tests/support/blocks/run.mjs'), 'random', ...modules]);
    for (const module of modules) {
      assert.ok(fs.existsSync(`${module}.0.json`));
      for (let moment = 0; fs.existsSync(`${module}.${moment}.json`); moment++) {
        const truth = JSON.parse(fs.readFileSync(`${module}.${moment}.json`, 'utf8'));
        const ours = totalsOf(reportOf(`${module}.${moment}.data`, '--module', module));
        const sum = (instructions) => instructions.reduce((total, [, count]) => total + count, 0);
        assert.deepEqual(
          ours.map(({ calls, self }) => [calls, self]),
          truth.map(({ calls, instructions }) => [calls, sum(instructions)]),
        );
      }
    }
  });
}

test('calls stay on their stacks when the host carries on after traps', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  for (const [i, { ours, truth }] of runGraphs(node, {
    handlers: 'try_table',
    hasTraps: true,
  }).entries()) {
    assert.deepEqual(byPath(ours, 'calls'), byPath(truth, 'calls'), `seed ${seeds[i]}`);
  }
});

test('SQLite gives the same stacks twice, and the totals of its blocks', () => {
  const work = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'), 'utf8');
  const input = work.replaceAll(/\b(2|28|14)0000\b/g, '$100');
  const [first, second, blocks] = ['stacks', 'stacks', 'blocks'].map((kind) => {
    const { status, stdout, profile } = counted(kind, [corpus('sqlite')], { input });
    assert.equal(status, 0);
    return { ...(kind === 'stacks' ? stacksOf(profile) : reportOf(profile)), run: stdout };
  });
  assert.deepEqual(first, second);
  assert.ok(first.tree.length > 1000);
  assert.deepEqual([first.total, first.run], [blocks.total, blocks.run]);
  assert.deepEqual(totalsOf(first), totalsOf(blocks));
});
