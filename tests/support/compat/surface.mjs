// All that users can depend on, a line for each fact. Run as a script, it appends the new ones to
// the baseline.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import * as collector from '../../../js/wasmscope.js';
import { exportNamesOf } from '../binary.mjs';
import { build, command, driver, reportOf, root, run, scratch } from '../harness.mjs';
import { countKinds } from '../kinds.mjs';
import { saved } from '../modules.mjs';
import { compatFolder, fullSets, keysOf, profilesOf } from './fixtures.mjs';
import { declarationsOf, symbolsOf } from './headers.mjs';

const baselineFile = path.join(compatFolder, 'surface.txt');
const linesOf = (text) => text.split('\n').filter(Boolean);
const labelled = (label, facts) => facts.map((fact) => `${label} ${fact}`);

function commandLine() {
  const settings = ['-W', '-O', '-C', '-S'].flatMap((group) =>
    run(command, ['run', group, 'help']).stdout.match(/-[A-Z] [\w-]+/g),
  );
  return [...linesOf(run(driver('list_options'), []).stdout), ...labelled('run', settings)];
}

function jsonKeys(set) {
  const sampled = path.join(set, 'sampled.prof');
  const reports = [
    ...profilesOf(set).map(({ file, options }) => reportOf(file, ...options)),
    reportOf(sampled, '--function', 'descend'),
  ];
  const packed = fs.readFileSync(path.join(root, 'tests/fixtures/iree/accesses.bin.gz'));
  const iree = saved(gunzipSync(packed));
  const diff = (...args) => JSON.parse(run(command, ['diff', '--format=json', ...args]).stdout);
  const twice = saved(Buffer.concat([sampled, sampled].map((file) => fs.readFileSync(file))));
  const sized = ['app.wasm', 'blocks.prof'].map((name) => path.join(set, name));
  const diffs = [
    diff(sampled, path.join(set, 'node.prof')),
    diff('--by=line', sampled, twice),
    diff('--by=thread', sampled, path.join(set, 'node.prof')),
    diff(
      '--by=line',
      '--fail-above=1',
      path.join(set, 'merged.prof'),
      path.join(set, 'blocks.prof'),
    ),
  ];
  return [
    ...labelled(
      'report',
      // The metrics that tests/drivers/every_value.c makes up are no promise.
      reports.flatMap((report) => keysOf(report)).filter((key) => !/\.(sent|held)$/.test(key)),
    ),
    ...labelled(
      'size',
      keysOf(JSON.parse(run(command, ['size', '--format=json', ...sized]).stdout)),
    ),
    ...labelled('report --records', keysOf(reportOf(iree, '--records'))),
    ...labelled(
      'diff',
      diffs.flatMap((changes) => keysOf(changes)),
    ),
  ];
}

function addedExports(set) {
  const copy = path.join(scratch(), 'copy.wasm');
  const exportsOf = (file) => exportNamesOf(fs.readFileSync(file));
  const original = path.join(set, 'app.wasm');
  const own = exportsOf(original);
  return [
    ...countKinds.map((kind) => `instrument --count=${kind}`),
    'instrument --storage=memory',
    'instrument --dump-at-exit=PATH',
    'wasm-split --instrument',
  ].flatMap((words) => {
    run(command, [...words.split(' '), original, '-o', copy]);
    return labelled(
      words,
      exportsOf(copy).filter((name) => !own.includes(name)),
    );
  });
}

export function currentSurface() {
  const symbols = (name) => labelled(name, symbolsOf(path.join(build, name)));
  const facts = [
    ...labelled('c:', declarationsOf(path.join(root, 'include'))),
    ...labelled(
      'symbol:',
      ['libwasmscope-agent.so.1', 'libwasmscope-instrument.so.1'].flatMap(symbols),
    ),
    ...labelled('js:', Object.keys(collector)),
    ...labelled('command:', commandLine()),
    ...labelled('json:', fullSets.flatMap(jsonKeys)),
    ...labelled('export:', addedExports(fullSets[0])),
  ];
  return [...new Set(facts)].sort();
}

export function baseline() {
  return linesOf(fs.readFileSync(baselineFile, 'utf8'));
}

/** The facts of `these` that `those` lack. */
export function lacking(these, those) {
  return these.filter((fact) => !those.includes(fact));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const added = lacking(currentSurface(), baseline())
    .map((fact) => `${fact}\n`)
    .join('');
  fs.appendFileSync(baselineFile, added);
  process.stdout.write(added);
}
