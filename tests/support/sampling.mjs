// Recording a guest, and reading its stacks with no view in between.
import assert from 'node:assert/strict';
import path from 'node:path';

import { attempt, command, driver, run, scratch } from './harness.mjs';

/**
 * Runs `wasmscope run` with `args`, and gives its result and the recording's path.
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions & {status?: number}} [options]
 */
export function record(args, { status = 0, ...options } = {}) {
  const profile = path.join(scratch(), 'run.prof');
  const result = attempt(command, ['run', '-q', '-o', profile, ...args], options);
  assert.equal(result.status, status, result.stderr);
  return { ...result, profile };
}

/**
 * Every stack that has running samples, with its frames from the outermost in.
 * @param {string} profile
 * @returns {{value: number, frames: {name: string, index: number | null, offset: number}[]}[]}
 */
export function stacksOf(profile) {
  const { functions, frames, nodes } = JSON.parse(run(driver('dump_profile'), [profile]).stdout);
  const stacks = [];
  for (const leaf of nodes) {
    if (!leaf.value) continue;
    const stack = [];
    for (let node = leaf; node; node = nodes[node.parent]) {
      const frame = frames[node.frame];
      const { name, index } = functions[frame.function];
      stack.push({ name, index, offset: frame.offset });
    }
    stacks.push({ value: leaf.value, frames: stack.reverse() });
  }
  return stacks;
}
