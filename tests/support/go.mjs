// Programs built by Go, and their stacks with inlined calls and lines.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { driver, needTool, root, run, scratch, skipOutsideCi } from './harness.mjs';

const programs = path.join(root, 'tests/programs/go');

/** @type {Map<string, {module: string, inNode: string[]}>} */
const built = new Map();

/**
 * Builds a file of tests/programs/go, and gives the module and Node's arguments for running it.
 * Without the tool the test is skipped, and the caller returns.
 * @param {import('node:test').TestContext} t
 * @param {{tool?: string, os?: 'wasip1' | 'js', file?: string, flags?: string[]}} [options]
 */
export function buildGo(t, { tool = 'go', os = 'wasip1', file = 'main.go', flags = [] } = {}) {
  const go = needTool(t, tool);
  if (!go) return undefined;
  const key = [tool, os, file, ...flags].join();
  if (built.has(key)) return built.get(key);
  const env = { ...process.env, GOROOT: '', GOOS: os, GOARCH: 'wasm', CGO_ENABLED: '0' };
  if (!run(go, ['tool', 'dist', 'list'], { env }).stdout.includes(`${os}/wasm`)) {
    return void skipOutsideCi(t, 'this Go is older than its WASI port');
  }
  const module = path.join(scratch(), 'app.wasm');
  run(go, ['build', ...flags, '-o', module, path.join(programs, file)], { env, cwd: scratch() });
  const home = run(go, ['env', 'GOROOT'], { env }).stdout.trim();
  const glue = ['lib', 'misc']
    .map((folder) => path.join(home, folder, 'wasm/wasm_exec.js'))
    .find((script) => fs.existsSync(script));
  const runner =
    os === 'js'
      ? [path.join(programs, 'run.cjs'), glue]
      : [path.join(root, 'tests/corpus/run-wasi.mjs')];
  built.set(key, { module, inNode: [...runner, module] });
  return built.get(key);
}

/** @param {string} label The comment that ends a line of main.go. */
export function lineOf(label) {
  const source = fs.readFileSync(path.join(programs, 'main.go'), 'utf8').split('\n');
  const line = source.findIndex((text) => text.endsWith(`// ${label}`)) + 1;
  assert.ok(line > 0, label);
  return line;
}

/**
 * Every stack that has a value, from the outermost frame in, with a frame for each inlined call.
 * @param {string} profile
 * @returns {{value: number, frames: {name: string, file?: string, line?: number}[]}[]}
 */
export function sourceStacksOf(profile) {
  const { functions, frames, nodes } = JSON.parse(run(driver('dump_profile'), [profile]).stdout);
  const chains = frames.map(({ function: id, chain }) =>
    chain.length
      ? chain.map(({ function: name, file, line }) => ({ name, file, line }))
      : [{ name: functions[id].name }],
  );
  return nodes
    .filter(({ value }) => value)
    .map((leaf) => {
      const stack = [];
      for (let node = leaf; node; node = nodes[node.parent]) stack.push(...chains[node.frame]);
      return { value: leaf.value, frames: stack.reverse() };
    });
}

/**
 * The total of the stacks that have such a frame.
 * @param {ReturnType<typeof sourceStacksOf>} stacks
 * @param {string | ((frame: {name: string, file?: string, line?: number}) => boolean)} wanted
 */
export function totalWith(stacks, wanted) {
  const matches = typeof wanted === 'string' ? ({ name }) => name === wanted : wanted;
  return stacks.reduce((sum, { value, frames }) => sum + (frames.some(matches) ? value : 0), 0);
}

/** Go 1.18 leaves these out of its traces. */
const hiddenByGo = ['runtime.deferCallSave', 'runtime.runOpenDeferFrame'];

/**
 * The callers of main.here, as main.go prints them, in the stacks that are not marked incomplete.
 * @param {ReturnType<typeof sourceStacksOf>} stacks
 */
export function tracesIn(stacks) {
  const traces = new Set();
  for (const { frames } of stacks) {
    const names = frames.map(({ name }) => name);
    if (names.slice(-2).join() !== 'main.here,main.spin' || names[0] === '[incomplete]') continue;
    const callers = frames.slice(names.indexOf('runtime.goexit') + 1, names.indexOf('main.here'));
    const texts = callers
      .reverse()
      .filter(({ name }) => !hiddenByGo.includes(name))
      .map(({ name, file, line }) => `${name} ${file}:${line};`);
    traces.add(names.includes('runtime.goexit') ? texts.join('') : names.join());
  }
  return [...traces].sort();
}

/** @param {string} output Of main.go. */
export function printedTraces(output) {
  const traces = output.split('\n').filter((line) => line.includes('runtime.goexit '));
  assert.equal(traces.length, 7, output);
  // Nothing has really been called from there.
  return traces.map((trace) => trace.replace(/runtime\.goexit .*/, '')).sort();
}
