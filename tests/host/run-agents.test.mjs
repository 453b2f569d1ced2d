// `run --agent`, read back by the real perf and samply.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  canUsePerf,
  filesNamedIn,
  readDump,
  takeMap,
  touchesNewMemory,
} from '../support/agents.mjs';
import {
  command,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  run,
  scratch,
} from '../support/harness.mjs';
import { wasiCommand } from '../support/modules.mjs';
import { readRecording } from '../support/recording.mjs';

const sampling = ['-q', '-N', '-k', 'mono', '-e', 'cpu-clock:u', '-F', '3989'];
const perf = (cwd, args, options) =>
  run('perf', ['--buildid-dir', path.join(cwd, 'ids'), ...args], { cwd, ...options });

// Samples by function, in one module.
function perfCounts(cwd, file, module) {
  const { stdout } = perf(cwd, ['report', '-i', file, '--stdio', '-F', 'sample,sym']);
  const rows = [...stdout.matchAll(/^ *(\d+) +\[\.\] (.+?)::(.+?) *$/gm)];
  return new Map(rows.filter((row) => row[2] === module).map((row) => [row[3], Number(row[1])]));
}

function assertSharesAgree(...both) {
  const [theirs, ours] = both.map(
    (counts) => new Map([...counts].filter(([name]) => name !== touchesNewMemory)),
  );
  const share = (counts) => {
    const total = [...counts.values()].reduce((a, b) => a + b, 0);
    assert.ok(total > 500, `only ${total} samples`);
    return (key) => (100 * (counts.get(key) ?? 0)) / total;
  };
  const [a, b] = [share(theirs), share(ours)];
  for (const key of [...theirs.keys(), ...ours.keys()]) {
    assert.ok(Math.abs(a(key) - b(key)) < 3, `${key}: ${a(key)}% in perf, ${b(key)}% in ours`);
  }
}

function sumBy(rows) {
  const sums = new Map();
  for (const [key, value] of rows) sums.set(key, (sums.get(key) ?? 0) + value);
  return sums;
}

// Signals by function. For all the ticks that a stall holds up, perf takes one sample.
function ourCounts(profile, report) {
  const names = new Map(report.functions.map(({ index, name }) => [index, name]));
  const { samples, frames, functions } = readRecording(fs.readFileSync(profile));
  const indices = samples
    .filter(({ running }) => running > 0)
    .map(({ stack }) => functions[frames[stack.at(-1)].function].index);
  return sumBy(indices.filter(Number.isInteger).map((index) => [names.get(index), 1]));
}

function sampleWithBoth() {
  const cwd = scratch();
  const guest = [command, 'run', '--rate', '3000', '--agent', 'perfmap,jitdump', corpus('sqlite')];
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const { map, dump } = filesNamedIn(
    perf(cwd, ['record', ...sampling, ...guest], { input }).stderr,
  );
  const profile = path.join(cwd, 'wasmscope.prof');
  const report = reportOf(profile);
  return { cwd, map, dump, report, ours: ourCounts(profile, report) };
}

test('perf and samply on SQLite, beside our own sampler in the same run', async (t) => {
  if (!canUsePerf(t)) return;
  const { cwd, map, dump, report, ours } = sampleWithBoth();
  const checkSamply = (t) => {
    const samply = needTool(t, 'samply/samply');
    if (!samply) return;
    run(samply, ['import', 'perf.data', '--save-only', '-o', 'samply.json'], { cwd });
    return fs.readFileSync(path.join(cwd, 'samply.json'), 'utf8');
  };

  await t.test('names and shares through the map', () => {
    assertSharesAgree(perfCounts(cwd, 'perf.data', 'sqlite.wasm'), ours);
  });
  await t.test('samply through the map', (t) => {
    fs.renameSync(dump, `${dump}.aside`);
    t.after(() => fs.renameSync(`${dump}.aside`, dump));
    const text = checkSamply(t);
    if (text) assert.match(text, /"sqlite\.wasm::sqlite3VdbeExec"/);
  });
  takeMap(map);
  await t.test('samply through the dump', (t) => {
    const text = checkSamply(t);
    if (text) assert.match(text, /"sqlite\.wasm::sqlite3VdbeExec"/);
  });
  perf(cwd, ['inject', '--jit', '-i', 'perf.data', '-o', 'jit.data']);
  await t.test('names and shares through the dump', () => {
    assertSharesAgree(perfCounts(cwd, 'jit.data', 'sqlite.wasm'), ours);
  });

  const load = readDump(dump).find(({ name }) => name === 'sqlite.wasm::sqlite3BtreeIndexMoveto');
  const object = dump.replace(/jit-(\d+)\.dump$/, `jitted-$1-${load.index}.so`);
  await t.test('source lines', () => {
    const addresses = load.lines.slice(0, -1).flatMap(({ offset, line }, i) => {
      const last = load.lines[i + 1].offset - 1;
      return line ? [offset, last].map((at) => [at, line]) : [];
    });
    const input = addresses.map(([at]) => at.toString(16)).join('\n');
    const found = run('addr2line', ['-j', '.text', '-e', object], { input }).stdout;
    assert.ok(addresses.length > 100);
    assert.deepEqual(
      found.match(/(?<=:)\d+/g).map(Number),
      addresses.map(([, line]) => line),
    );

    const script = ['script', '-i', 'jit.data', '--dsos', object, '-F', 'ip,srcline'];
    const lines = perf(cwd, script).stdout.match(/(?<=sqlite3\.c:)\d+/g);
    const [hottest] = [...sumBy(lines.map((line) => [Number(line), 1]))].sort(
      (a, b) => b[1] - a[1],
    );
    const ourHottest = report.lines
      .filter((line) => line.function === 'sqlite3BtreeIndexMoveto')
      .sort((a, b) => b.self - a.self);
    assert.ok(ourHottest.slice(0, 2).some(({ line }) => line === hottest[0]));
  });
  await t.test('perf annotate shows instructions and source text', (t) => {
    if (/ 6\.12\./.test(perf(cwd, ['--version']).stdout)) {
      return t.skip("perf 6.12's annotate crashes on JIT code, also on Wasmtime's own dumps");
    }
    const { stdout } = perf(cwd, ['annotate', '-i', 'jit.data', '--stdio', '-s', load.name]);
    assert.match(stdout, /^ +[1-9]\d*\.\d\d : +[\da-f]+: +\w+/m);
    assert.match(stdout, /pCell = findCellPastPtr\(pPage, idx\);/);
  });
});

test("perf reads the map with Wasmtime's cache cold and warm", (t) => {
  if (!canUsePerf(t)) return;
  const module = wasiCommand('(call $spin (i32.const 100000000))');
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  for (const state of ['cold', 'warm']) {
    assert.equal(fs.readdirSync(env.XDG_CACHE_HOME).length > 0, state === 'warm');
    const cwd = scratch();
    const guest = [command, 'run', '--rate', '0', '--agent', 'perfmap', module];
    const { stderr } = perf(cwd, ['record', ...sampling, ...guest], { env });
    assert.ok(perfCounts(cwd, 'perf.data', 'app.wat').get('spin') > 10, state);
    takeMap(filesNamedIn(stderr).map);
  }
});
