// The shell blocks of docs/symbols.md, run on the programs of tests/programs/recipes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  command,
  needTool,
  reportOf,
  root,
  run,
  scratch,
  skipOutsideCi,
} from '../support/harness.mjs';
import { isAllowed, sampler } from '../support/record.mjs';

const manual = fs.readFileSync(path.join(root, 'docs/symbols.md'), 'utf8');
const recipes = [...manual.matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text);
const packageTools = path.join(root, 'node_modules/.bin');

/** Runs the recipe that holds `words` in a copy of a folder, with `tools` first on the path. */
function follow(words, folder, ...tools) {
  const cwd = scratch();
  fs.cpSync(path.join(root, 'tests/programs/recipes', folder), cwd, { recursive: true });
  const PATH = [...[command, ...tools].map(path.dirname), process.env.PATH].join(':');
  const recipe = recipes.find((text) => text.includes(words));
  // The first build on a machine compiles Emscripten's libraries.
  const options = { cwd, env: { ...process.env, PATH }, timeout: 900_000 };
  const { stderr } = run('sh', ['-ec', recipe], options);
  return { cwd, stderr, report: reportOf(path.join(cwd, 'wasmscope.prof')) };
}

/** The summary must lead to the marked line, with its text. */
function assertHot({ stderr, report }, name, source) {
  assert.equal(report.functions[0].name, name);
  const lines = fs.readFileSync(path.join(root, 'tests/programs/recipes', source), 'utf8');
  const line = lines.split('\n').findIndex((text) => text.endsWith('// hot')) + 1;
  const place = `${path.basename(source)}:${line}`;
  assert.equal(`${path.basename(report.lines[0].file)}:${report.lines[0].line}`, place);
  assert.match(stderr, new RegExp(`% +\\d+ +${place} .*// hot\n`));
  assert.deepEqual(report.notes, []);
}

test('C and C++, also with wasm-opt on the path', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  assertHot(follow('-c app.c\n', 'c', optimizer), 'heavy', 'c/app.c');
  const name = 'Mixer<9u>::heavy(unsigned int, unsigned int)';
  assertHot(follow('-c app.cpp', 'c', optimizer), name, 'c/app.cpp');
});

test('Emscripten', (t) => {
  if (!['perf', 'ptrace'].map(sampler).some(isAllowed))
    return t.skip('the kernel forbids sampling');
  const tools = ['emscripten/emcc', 'binaryen/wasm-opt'].map((name) => needTool(t, name));
  if (!tools.every(Boolean)) return;
  process.env.EM_BINARYEN_ROOT = path.join(tools[1], '../..');
  const { report } = follow('emcc', 'c', tools[0]);
  assert.equal(report.functions[0].name, 'heavy');
  assert.equal(path.basename(report.lines[0].file), 'app.c');
});

test('Rust', (t) => {
  const cargo = needTool(t, 'rust/cargo');
  if (cargo) assertHot(follow('cargo', 'rust', cargo), 'app::heavy', 'rust/lib.rs');
});

test('wasm-bindgen', (t) => {
  if (!['perf', 'ptrace'].map(sampler).some(isAllowed))
    return t.skip('the kernel forbids sampling');
  const tools = ['rustup/cargo', 'wasm-bindgen/wasm-bindgen'].map((name) => needTool(t, name));
  if (!tools.every(Boolean)) return;
  const { cwd, report } = follow('wasm-bindgen', 'bindgen', ...tools);
  assert.equal(report.functions[0].name, 'app::heavy');
  // V8's lines are approximate, so any line of the loop will do.
  const [{ file, line }] = reportOf(path.join(cwd, 'wasmscope.prof'), '--own').lines;
  assert.ok(path.basename(file) === 'lib.rs' && (line === 13 || line === 14), `${file}:${line}`);
});

test('Go', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  if (!run(go, ['tool', 'dist', 'list']).stdout.includes('wasip1/wasm')) {
    return skipOutsideCi(t, 'this Go is older than its WASI port');
  }
  const { cwd, report } = follow('GOOS', 'go');
  assert.equal(report.functions[0].name, 'main.(*mixer).heavy');
  assert.equal(path.basename(report.lines[0].file), 'main.go');
  const raw = reportOf(path.join(cwd, 'wasmscope.prof'), '--no-demangle');
  assert.equal(raw.functions[0].name, 'main.__mixer_.heavy');
});

test('AssemblyScript, whose source text is also in its map', () => {
  const result = follow('asc ', 'assemblyscript', path.join(packageTools, 'asc'));
  assertHot(result, 'app/main', 'assemblyscript/app.ts');
  assert.equal(result.report.lines[0].file, fs.realpathSync(path.join(result.cwd, 'app.ts')));
  fs.rmSync(result.report.lines[0].file);

  const wasmscope = (...args) => run(command, args, { cwd: result.cwd }).stdout;
  wasmscope('instrument', 'app.wasm', '-o', 'counting.wasm');
  wasmscope('run', '--rate=0', '--instrument-file=counts', '--invoke=main', 'counting.wasm');
  assert.match(wasmscope('annotate', 'counts', '--module', 'app.wasm'), /\/\/ hot/);
  wasmscope('run', '--no-sources', '--invoke=main', 'app.wasm');
  wasmscope('merge', '--no-sources', '--module', 'app.wasm', 'counts', '-o', 'merged.prof');
  for (const name of ['wasmscope.prof', 'merged.prof']) {
    assert.ok(!fs.readFileSync(path.join(result.cwd, name)).includes('// hot'), name);
  }
});
