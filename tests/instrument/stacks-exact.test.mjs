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
  driver,
  needTool,
  reportOf,
  root,
  run,
  thorough,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { expectedStacks } from '../support/stacks/model.mjs';
import { moduleText, randomGraph } from '../support/stacks/programs.mjs';
import { counted, stacksOf, totalsOf } from '../support/stacks/report.mjs';

const seedCount = thorough ? 140 : 7;
const seeds = Array.from({ length: seedCount }, (_, i) => i + 1);

function instrument(module, extension) {
  run(command, ['instrument', '-q', '--count', 'stacks', module, '-o', `${module}.${extension}`]);
}

/** Calls and instructions by whole stack, with nothing folded that the profile has apart. */
function foldedOf(...args) {
  const lines = run(command, ['report', '--format', 'folded', ...args]).stdout.trimEnd();
  const entries = lines.split('\n').map((line) => /^(.*) (\d+)$/.exec(line));
  return Object.fromEntries(entries.map(([, stack, self]) => [stack, { self: Number(self) }]));
}

/** The same, with each caller's site as the model has it. */
function sitedStacksOf(profile, ...options) {
  const { stdout } = run(driver('dump_profile'), [...options, profile]);
  const { functions, frames, nodes } = JSON.parse(stdout);
  // In the hex of a body, all that programs.mjs writes from the end of a guard to a call.
  const beforeCall = /2400044041..(41..|d2..)?(?=1[0-5])/g;
  const names = frames.map(({ function: id, offset }) => {
    const { name, code, offset: start } = functions[id];
    if (offset === null) return name;
    const sites = [...code.matchAll(beforeCall)].map((it) => start + (it.index + it[0].length) / 2);
    return `${name}@${sites.indexOf(offset)}`;
  });
  const paths = [];
  for (const { parent, frame } of nodes) {
    paths.push(parent === null ? names[frame] : `${paths[parent]};${names[frame]}`);
  }
  const entries = nodes.map(({ value }, id) => [paths[id], { self: value }]);
  return Object.fromEntries(entries.filter(([, { self }]) => self));
}

function assertSites(args, graph, where) {
  const truth = expectedStacks(graph, { withSites: true });
  assert.deepEqual(bySetOfCalls(sitedStacksOf(...args)), bySetOfCalls(truth), where);
}

/** Adds up instructions by each stack's last function and by the set of calls that it holds. */
function bySetOfCalls(stacks) {
  const sums = {};
  for (const [stack, { self }] of Object.entries(stacks)) {
    const names = stack.split(';');
    const made = names.map((name, i) => `${names[i - 1]}>${name.split('@')[0]}`);
    const calls = new Set([...made, ...made.map((call) => call.replace(/@-?\d+/, ''))]);
    const key = `${names.at(-1)} ${[...calls].sort()}`;
    sums[key] = (sums[key] ?? 0) + self;
  }
  return sums;
}

/** The sum of `key` over the stacks that `holds` accepts. */
function sumOf(stacks, key, holds) {
  const entries = Object.entries(stacks).filter(([stack]) => holds(`;${stack};`));
  return entries.reduce((sum, [, counts]) => sum + counts[key], 0);
}

function assertFigures(args, truth, where) {
  assert.deepEqual(bySetOfCalls(foldedOf(...args)), bySetOfCalls(truth), where);
  const { functions, exact, callers, callees } = reportOf(...args, '--function', 'f1');
  assert.equal(exact, true, where);
  const holding = (names) => sumOf(truth, 'self', (stack) => stack.includes(`;${names};`));
  for (const { name, calls, inclusive } of functions) {
    const expected = sumOf(truth, 'calls', (stack) => stack.endsWith(`;${name};`));
    assert.deepEqual([calls, inclusive], [expected, holding(name)], `${where}, ${name}`);
  }
  for (const { name } of functions) {
    const valueIn = (rows) => rows.find((row) => row.name === name)?.inclusive ?? 0;
    assert.equal(valueIn(callers), holding(`${name};f1`), `${where}, caller ${name}`);
    assert.equal(valueIn(callees), holding(`f1;${name}`), `${where}, callee ${name}`);
  }
}

const host = path.join(root, 'tests/support/stacks/run.mjs');

function* graphsOf(flavor) {
  let stackCount = 0;
  for (const seed of seeds) {
    const graph = randomGraph(seed, flavor);
    const module = translate('assemble', saved(moduleText(graph)));
    instrument(module, 'stacks');
    stackCount += Object.keys(expectedStacks(graph)).length;
    yield { graph, module, args: [`${module}.stacks.data`, '--module', module], seed };
  }
  assert.ok(stackCount > 100 * seedCount, `only ${stackCount} stacks`);
}

for (const handlers of ['try_table', 'legacy']) {
  for (const isOpen of [false, true]) {
    const way = isOpen ? 'behind tables, references and tail calls' : 'called directly';
    const title = `random call graphs with ${handlers} exceptions and a host ${way}`;

    test(`${title} give the figures of whole stacks`, (t) => {
      const node = needTool(t, 'node/node');
      if (!node) return;
      for (const { graph, module, args, seed } of graphsOf({ handlers, isOpen })) {
        run(node, [host, 'watching', `${module}.stacks`]);
        assertFigures(args, expectedStacks(graph), `seed ${seed}`);
        assertSites(args, graph, `seed ${seed}`);
      }
    });

    test(`${title} get no invented caller if the host says nothing`, (t) => {
      const node = needTool(t, 'node/node');
      if (!node) return;
      for (const { graph, module, args, seed } of graphsOf({ handlers, isOpen })) {
        run(node, [host, 'plain', `${module}.stacks`]);
        const [ours, truth] = [foldedOf(...args), expectedStacks(graph)];
        const calls = new Set(Object.keys(ours).flatMap((stack) => stack.match(/\w+;\w+/g) ?? []));
        for (const call of [...calls, ...graph.functions.map((_, i) => `f${i}`)]) {
          const holding = (stacks) => sumOf(stacks, 'self', (stack) => stack.includes(`;${call};`));
          assert.ok(holding(ours) <= holding(truth), `seed ${seed}, ${call}`);
        }
        const whole = Object.entries(ours).filter(([stack]) => !stack.includes('[unknown caller]'));
        const true_ = bySetOfCalls(truth);
        for (const [key, self] of Object.entries(bySetOfCalls(Object.fromEntries(whole)))) {
          assert.ok(self <= true_[key], `seed ${seed}, ${key}`);
        }
        const sited = Object.entries(sitedStacksOf(...args));
        const trueSites = bySetOfCalls(expectedStacks(graph, { withSites: true }));
        const known = sited.filter(([stack]) => !stack.includes('[unknown caller]'));
        for (const [key, self] of Object.entries(bySetOfCalls(Object.fromEntries(known)))) {
          assert.ok(self <= trueSites[key], `seed ${seed}, ${key}`);
        }
        const all = () => true;
        assert.equal(sumOf(ours, 'self', all), sumOf(truth, 'self', all));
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
      for (let snapshot = 0; fs.existsSync(`${module}.${snapshot}.json`); snapshot++) {
        const truth = JSON.parse(fs.readFileSync(`${module}.${snapshot}.json`, 'utf8'));
        const ours = totalsOf(reportOf(`${module}.${snapshot}.data`, '--module', module));
        const sum = (instructions) => instructions.reduce((total, [, count]) => total + count, 0);
        assert.deepEqual(
          ours.map(({ calls, self }) => [calls, self]),
          truth.map(({ calls, instructions }) => [calls, sum(instructions)]),
        );
      }
    }
  });
}

test('random call graphs give the figures of whole stacks under `node`', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const env = { ...process.env, PATH: `${path.dirname(node)}:${process.env.PATH}` };
  for (const { graph, module, seed } of graphsOf({ handlers: 'try_table', isOpen: true })) {
    const profile = `${module}.prof`;
    run(command, ['node', '-q', '--count', 'stacks', '-o', profile, host, 'plain', module], {
      env,
    });
    assertFigures([profile], expectedStacks(graph), `seed ${seed}`);
    assertSites([profile], graph, `seed ${seed}`);
  }
});

test('a trap that the host hides is noticed, and adds no instructions', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const modules = seeds.map((seed) => translate('assemble', saved(randomProgram(seed, 'traps'))));
  for (const module of modules) instrument(module, 'counting');
  run(node, [path.join(root, 'tests/support/blocks/run.mjs'), 'random', ...modules]);
  let trapCount = 0;
  for (const module of modules) {
    for (
      let snapshot = 0;
      snapshot < 3 && fs.existsSync(`${module}.${snapshot}.json`);
      snapshot++
    ) {
      const truth = JSON.parse(fs.readFileSync(`${module}.${snapshot}.json`, 'utf8'));
      const report = reportOf(`${module}.${snapshot}.data`, '--module', module);
      assert.equal(report.exact, truth[0].faultCount === 0);
      trapCount += truth[0].faultCount;
      for (const [i, { calls, self }] of totalsOf(report).entries()) {
        assert.equal(calls, truth[i].calls);
        assert.ok(self <= truth[i].instructions.reduce((total, [, count]) => total + count, 0));
      }
    }
  }
  assert.ok(trapCount > seedCount);
});

test('SQLite gives the same stacks with a guide, and the totals of its blocks', () => {
  const work = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'), 'utf8');
  const input = work.replaceAll(/\b(2|28|14)0000\b/g, '$100');
  let guide;
  const [blocks, first, second] = ['blocks', 'stacks', 'stacks'].map((kind, i) => {
    const options = i === 2 ? ['--guide', guide] : [];
    const { status, stdout, profile } = counted(kind, [...options, corpus('sqlite')], { input });
    assert.equal(status, 0);
    guide ??= profile;
    return { ...(kind === 'stacks' ? stacksOf(profile) : reportOf(profile)), run: stdout };
  });
  assert.deepEqual(first, second);
  assert.ok(first.tree.length > 1000);
  assert.deepEqual([first.total, first.run], [blocks.total, blocks.run]);
  assert.deepEqual(totalsOf(first), totalsOf(blocks));
});
