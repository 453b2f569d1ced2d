// Running `wasmscope record` in each of the ways in which it can sample.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { attempt, command, emulated, root, run, scratch } from './harness.mjs';

/** @type {Map<string, string>} */
const built = new Map();

/**
 * Builds a C file of tests/programs/record for this machine. Under its name it passes for Wasmer.
 * @param {string} name
 */
export function nativeProgram(name) {
  let program = built.get(name);
  if (!program) {
    program = path.join(scratch(), name === 'confine' ? name : `wasmer-${name}`);
    const source = path.join(root, 'tests/programs/record', `${name}.c`);
    run('cc', ['-O2', '-fomit-frame-pointer', '-pthread', source, '-o', program]);
    built.set(name, program);
  }
  return program;
}

/**
 * The start of a command line that runs wasmscope without privileges.
 * @param {string} denied As for confine.c.
 */
export function confined(denied) {
  return [nativeProgram('confine'), denied, command];
}

/**
 * @typedef {object} Sampler
 * @property {'perf' | 'ptrace'} name
 * @property {string[]} argv Up to and including `record` and its choice of a sampler.
 */

/**
 * Without privileges: perf events, and ptrace as it is chosen where those are denied.
 * @param {'perf' | 'ptrace'} name
 * @returns {Sampler}
 */
export function sampler(name) {
  const argv =
    name === 'perf'
      ? [...confined('none'), 'record', '--sampler', 'perf']
      : [...confined('perf'), 'record'];
  return { name, argv };
}

/** @param {Sampler} way */
export function isAllowed({ argv }) {
  if (emulated) return false;
  const { stderr } = attempt(argv[0], [...argv.slice(1), 'true'], { cwd: scratch() });
  return !stderr.includes('allows no sampling');
}

/**
 * Declares a test for each sampler, which is skipped if the kernel forbids that.
 * @param {string} title
 * @param {(way: Sampler, t: import('node:test').TestContext) => void | Promise<void>} body
 */
export function testEachSampler(title, body) {
  for (const name of /** @type {const} */ (['perf', 'ptrace'])) {
    test(`${title} (${name})`, async (t) => {
      const way = sampler(name);
      if (isAllowed(way)) await body(way, t);
      else t.skip(`the kernel forbids ${name}`);
    });
  }
}

/**
 * Records a command, and gives its result and the recording's path.
 * @param {Sampler} way
 * @param {string[]} args Options, and the command.
 * @param {import('node:child_process').SpawnSyncOptions & {status?: number | null}} [options]
 */
export function recordWith({ argv }, args, { status = 0, ...options } = {}) {
  const profile = path.join(scratch(), 'record.prof');
  const result = attempt(argv[0], [...argv.slice(1), '-o', profile, ...args], options);
  assert.equal(result.status, status, result.stderr);
  return { ...result, profile };
}

/** @param {string} name Of a library in tests/programs/record. Gives its path, for LD_PRELOAD. */
export function preloadable(name) {
  const library = path.join(scratch(), `${name}.so`);
  const source = path.join(root, 'tests/programs/record', `${name}.c`);
  run('cc', ['-shared', '-fPIC', source, '-o', library]);
  return library;
}
