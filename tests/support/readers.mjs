// The real readers of the exports. Each gives {total, self, inclusive}, the last two as maps by name.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openFile } from './browser.mjs';
import { attempt, root, run, scratch } from './harness.mjs';

/** Brendan Gregg's, as Debian ships it in libdevel-nytprof-perl. */
export const flameGraph = '/usr/share/perl5/Devel/NYTProf/flamegraph.pl';
export const speedscope = path.join(root, 'node_modules/speedscope/dist/release/index.html');
export const profilerCli = path.join(root, 'node_modules/.bin/profiler-cli');

const count = (text) => Number(text.replaceAll(',', ''));

/** Adds up [name, value] pairs, without the zeros. */
export function sums(pairs) {
  const found = new Map();
  for (const [name, value] of pairs) if (value) found.set(name, (found.get(name) ?? 0) + value);
  return found;
}

export function readPprof(go, file, ...options) {
  const all = ['-top', '-nodefraction=0', '-nodecount=0', '-sample_index=0'];
  const { stdout, stderr } = run(go, ['tool', 'pprof', ...all, ...options, file]);
  const table = stdout.slice(stdout.indexOf('cum%\n') + 5, -1);
  const rows = table.split(/\n(?= +\d+ +\S+% )/).map((row) => {
    const [, self, inclusive, name] = row.match(/^ *(\d+) +\S+ +\S+ +(\d+) +\S+ {2}(.*)$/s);
    return [name.replace(/ \((partial-)?inline\)$/, ''), Number(self), Number(inclusive)];
  });
  return {
    total: Number(stdout.match(/ of (\d+) total/)[1]),
    self: sums(rows.map(([name, self]) => [name, self])),
    inclusive: sums(rows.map(([name, , inclusive]) => [name, inclusive])),
    stderr,
  };
}

/** It has a row for each file of a function, of which the function's own has the inclusive cost. */
export function readCallgrind(annotate, file) {
  const read = (...options) => {
    const args = ['--auto=no', '--threshold=100', '--show-percs=no', ...options, file];
    const { stdout, stderr } = run(annotate, args, { cwd: scratch() });
    assert.equal(stderr, '');
    const rows = [
      ...stdout.matchAll(/^ *([\d,]+) +[^:\n]+:(.*?)(?: \[(?:\?{3}|[^#\]]*\.\w+|module\d+)\])?$/gm),
    ];
    return { stdout, rows: rows.map(([, value, name]) => [name, count(value)]) };
  };
  const { stdout, rows } = read();
  const inclusive = new Map(read('--inclusive=yes').rows.reverse());
  inclusive.delete('[all]');
  return { total: count(stdout.match(/([\d,]+) +PROGRAM TOTALS/)[1]), self: sums(rows), inclusive };
}

/** It draws a box for each stack, so `inclusive` counts recursion again, and `self` is absent. */
export function readFlameGraph(file) {
  const { stdout, stderr } = run('perl', [flameGraph, '--minwidth=0', file]);
  assert.equal(stderr, '');
  const entities = { amp: '&', lt: '<', gt: '>', quot: '"' };
  const boxes = [...stdout.matchAll(/<title>(.*) \(([\d,]+) samples, [\d.]+%\)<\/title>/g)];
  const inclusive = sums(
    boxes.map(([, name, value]) => [
      name.replace(/&(\w+);/g, (_, key) => entities[key]),
      count(value),
    ]),
  );
  const total = inclusive.get('all');
  inclusive.delete('all');
  return { total, inclusive };
}

/** Loads the file as speedscope's own command does, and adds up what the page then saves. */
export async function readSpeedscope(browser, file) {
  const loader = path.join(scratch(), 'load.js');
  const contents = fs.readFileSync(file).toString('base64');
  fs.writeFileSync(
    loader,
    `speedscope.loadFileFromBase64("${path.basename(file)}", "${contents}")`,
  );
  const { page } = await openFile(browser, speedscope, {
    hash: `#localProfilePath=${loader}`,
    viewport: { width: 700, height: 60 },
  });
  await page.getByText('Left Heavy').waitFor();
  const saving = page.waitForEvent('download');
  await page.getByText('Export').click();
  const saved = JSON.parse(fs.readFileSync(await (await saving).path(), 'utf8'));
  await page.close();
  const profiles = saved.profiles.map((profile) => speedscopeSums(profile, saved.shared.frames));
  return { ...profiles[0], profiles };
}

function speedscopeSums({ name, events, unit, endValue }, frames) {
  const [self, inclusive, stack] = [[], [], []];
  events.forEach(({ type, frame, at }, i) => {
    if (stack.length) self.push([stack.at(-1).name, at - events[i - 1].at]);
    if (type === 'O') stack.push({ name: frames[frame].name, at });
    if (type === 'O') return;
    const left = stack.pop();
    if (!stack.some(({ name }) => name === left.name)) inclusive.push([left.name, at - left.at]);
  });
  return { name, total: endValue, unit, self: sums(self), inclusive: sums(inclusive) };
}

/**
 * Asks the Firefox Profiler's command line, which has the site's loader, and gives the JSON of each
 * answer. It needs a recent Node.
 */
export async function askFirefox(node, file, ...questions) {
  const env = {
    ...process.env,
    PROFILER_CLI_SESSION_DIR: scratch(),
    PROFILER_CLI_NO_SYMBOLICATE: '1',
  };
  const ask = (...args) => attempt(node, [profilerCli, ...args, '--session', 'test'], { env });
  try {
    // It waits only half a second for its daemon, which starts all the same.
    let answer = ask('load', file);
    for (let tries = 0; tries < 40 && (tries === 0 || answer.status !== 0); tries++) {
      await setTimeout(tries * 50);
      answer = ask(...questions[0], '--json');
    }
    const answers = [answer, ...questions.slice(1).map((question) => ask(...question, '--json'))];
    return answers.map(({ status, stdout, stderr }) => {
      assert.equal(status, 0, stdout + stderr);
      return JSON.parse(stdout);
    });
  } finally {
    attempt(node, [profilerCli, 'stop', '--all'], { env });
  }
}

export async function readFirefox(node, file) {
  const [{ functions }] = await askFirefox(node, file, ['thread', 'functions', '--limit', '0']);
  return {
    total: functions.reduce((sum, item) => sum + item.selfSamples, 0),
    self: sums(functions.map((item) => [item.name, item.selfSamples])),
    inclusive: sums(functions.map((item) => [item.name, item.totalSamples])),
  };
}
