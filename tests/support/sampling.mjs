// Recording a guest, and reading its stacks with no view in between.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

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

/**
 * Waits until a process has used so much CPU time, however long a busy machine takes over that.
 * @param {import('node:child_process').ChildProcess} child
 * @param {number} seconds
 */
export async function untilBusyFor(child, seconds) {
  for (; ; await sleep(20)) {
    assert.equal(child.exitCode ?? child.signalCode, null, 'it ended early');
    const fields = fs.readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
    const hundredths = Number(fields[11]) + Number(fields[12]);
    if (hundredths >= 100 * seconds) return;
  }
}

/**
 * Sleeps in short steps, so that a stall of the whole machine uses up only one of them.
 * @param {number} milliseconds
 */
export async function letRun(milliseconds) {
  for (let left = milliseconds; left > 0; left -= 20) await sleep(Math.min(left, 20));
}
