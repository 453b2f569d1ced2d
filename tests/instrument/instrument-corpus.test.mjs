// Real modules, instrumented in each kind, on V8. WASMSCOPE_THOROUGH=1 gives the large ones every
// kind too, compiles every function ahead of its first call, and also tries the Node that runs this.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import {
  command,
  corpus,
  corpusFolder,
  needTool,
  root,
  run,
  sanitized,
  scratch,
  skipOutsideCi,
  thorough,
} from '../support/harness.mjs';
import { countKinds } from '../support/kinds.mjs';

const smallModules = ['sqljs', 'sqlite', 'cfr', 'pyodide'];
const largeModules = [
  'esbuild-js',
  'swc',
  'esbuild',
  'yosys',
  'ffmpeg',
  'duckdb-coi',
  'duckdb-eh',
  'ruby-debug',
];

const digest = (output) => createHash('sha256').update(output).digest('hex').slice(0, 16);
const workloads = {
  sqlite: { input: 'sqlite-work.sql', args: [], summarize: digest, expected: '427c548e49750975' },
  esbuild: {
    input: 'esbuild.input.js',
    args: ['--minify'],
    summarize: digest,
    expected: 'afc303232a3a4a4c',
  },
  yosys: {
    args: ['-s', 'yosys-work.ys'],
    summarize: (output) => /Logfile hash: (\w+)/.exec(output)?.[1],
    expected: 'a1f770034d',
  },
};

function isPresent(t, name) {
  if (!fs.existsSync(corpus(name))) skipOutsideCi(t, `the corpus lacks ${name}`);
  return fs.existsSync(corpus(name));
}

function stageReached(node, file) {
  const flags = ['--experimental-wasm-type-reflection'];
  if (thorough) flags.push('--no-wasm-lazy-compilation');
  return run(node, [
    ...flags,
    path.join(root, 'tests/support/load-module.mjs'),
    file,
  ]).stdout.trim();
}

/** Through files, because Node's WASI gives a guest short reads and writes on a pipe. */
function checkWorkload(node, file, { input, args, summarize, expected }) {
  const output = path.join(scratch(), 'output');
  const inputPath = input ? path.join(corpusFolder, input) : os.devNull;
  const descriptors = [fs.openSync(inputPath), fs.openSync(output, 'w')];
  const runner = path.join(root, 'tests/corpus/run-wasi.mjs');
  run(node, [runner, file, ...args], { cwd: corpusFolder, stdio: [...descriptors, 'pipe'] });
  descriptors.forEach((descriptor) => fs.closeSync(descriptor));
  assert.equal(summarize(fs.readFileSync(output, 'utf8')), expected);
}

function checkModule(node, name, kind, file) {
  assert.equal(stageReached(node, file), 'collected');
  const isLarge = largeModules.includes(name);
  if (name in workloads && (thorough || !isLarge || kind === 'blocks')) {
    checkWorkload(node, file, workloads[name]);
  }
  if (thorough && stageReached(process.execPath, corpus(name)) === 'instantiated') {
    assert.equal(stageReached(process.execPath, file), 'collected', `on Node ${process.version}`);
  }
}

for (const name of [...smallModules, ...largeModules]) {
  for (const kind of countKinds) {
    if (['calls', 'coverage'].includes(kind) && largeModules.includes(name) && !thorough) continue;
    test(`${name} loads and works with --count ${kind}`, (t) => {
      const node = needTool(t, 'node/node');
      if (!node || !isPresent(t, name)) return;
      const file = path.join(scratch(), `${name}.wasm`);
      t.after(() => fs.rmSync(file, { force: true }));
      run(command, ['instrument', '--count', kind, corpus(name), '-o', file]);
      // Sanitizers watch the instrumenter. The plain build gives V8 the same bytes.
      if (!sanitized || smallModules.includes(name)) checkModule(node, name, kind, file);
    });
  }
}
