// Runs our wasm-split and Binaryen's side by side, and hosts what they make.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { translate } from './binary.mjs';
import { attempt, command, findTool, needTool, root, run, scratch } from './harness.mjs';
import { saved } from './modules.mjs';

export const ours = (args, options) => attempt(command, ['wasm-split', ...args], options);
export const real = (args, options) => attempt(findTool('binaryen/wasm-split'), args, options);

/** Whether Binaryen and a current Node are there. If not, the caller returns. */
export function hasPeers(t) {
  return needTool(t, 'binaryen/wasm-split') && needTool(t, 'node/node');
}

export const fresh = (name) => path.join(scratch(), name);
export const assemble = (text) => translate('assemble', saved(text));
export const flagMemory = { 'env.profile-data': { initial: 1, maximum: 1, shared: true } };

export function succeeded(result) {
  assert.equal(result.status, 0, result.stderr);
  return result;
}

/** The path of the instrumented module. */
export function instrument(tool, module, ...options) {
  const output = fresh('instrumented.wasm');
  succeeded(tool(['--instrument', module, '-o', output, ...options]));
  return output;
}

/** Checks that instrumenting fails with one line, and leaves no output. */
export function refuses(module, options, message) {
  const output = fresh('never.wasm');
  const { status, stderr } = ours(['--instrument', module, '-o', output, ...options]);
  assert.equal(status, 1, stderr);
  assert.match(stderr, message);
  assert.match(stderr, /^[^\n]*\n$/);
  assert.deepEqual(fs.readdirSync(path.dirname(output)), []);
}

/**
 * Runs a module on V8 and, if it has a writer, saves its profile and checks the writer's contract.
 * @param {string} module
 * @param {object} [job]
 * @param {any[][]} [job.calls] Exports to call, each with its arguments, after any _start.
 * @param {any[][]} [job.otherCalls] The same for a second instance.
 * @param {object} [job.memories] The limits of imported memories, by "module.name".
 * @param {string} [job.memory] The import or export that gets the profile.
 * @param {number} [job.address]
 * @param {boolean} [job.is64Bit]
 * @param {string} [job.writer]
 * @param {string} [job.secondary] The other half of a split module.
 * @param {string} [job.input]
 */
export function host(module, { input, ...job } = {}) {
  const files = { module, profile: fresh('profile.data'), answer: fresh('answer.json') };
  const script = path.join(root, 'tests/support/split-host.mjs');
  const { stdout } = run(findTool('node/node'), [script, JSON.stringify({ ...job, ...files })], {
    input,
  });
  const answer = { ...JSON.parse(fs.readFileSync(files.answer, 'utf8')), stdout };
  if (!answer.size) return answer;
  assert.deepEqual(answer.sizes, [answer.size, answer.size, answer.size]);
  assert.ok(!answer.wroteEarly && !answer.wroteOutside);
  const bytes = fs.readFileSync(files.profile);
  const slots = Array.from({ length: answer.size / 4 - 2 }, (_, i) =>
    bytes.readUInt32LE(8 + 4 * i),
  );
  return { ...answer, profile: files.profile, bytes, slots };
}

/** Checks that a host sees no difference between the two tools, and gives what it saw of ours. */
export function compare(module, options, job) {
  const [actual, expected] = [ours, real].map((tool) =>
    host(instrument(tool, module, ...options), job),
  );
  assert.deepEqual({ ...actual, profile: null }, { ...expected, profile: null });
  return actual;
}

/** Saves a profile with the hash of the profile `like`, and gives its path. */
export function withSlots(like, slots) {
  const bytes = Buffer.from(Uint32Array.from(slots).buffer);
  return saved(Buffer.concat([like.subarray(0, 8), bytes]), 'profile.data');
}

/** Splits a module with Binaryen and runs the result. */
export function splitAndHost(module, profile, job) {
  const [primary, secondary] = [fresh('primary.wasm'), fresh('secondary.wasm')];
  const outputs = ['-o1', primary, '-o2', secondary];
  const options = ['--enable-mutable-globals', '--export-prefix=%', `--profile=${profile}`];
  succeeded(real([module, ...options, ...outputs]));
  return host(primary, { ...job, secondary });
}

/** Five functions, of which `main` runs the second and fourth, and `cold` the third. */
export const smallProgram = (memory = '(memory (export "memory") 1)') => `(module $small
  (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))
  ${memory}
  (func $main (export "main") (result i32) (i32.add (call $late) (call $early)))
  (func $early (result i32) (local i64 f32) (i32.const 2))
  (func $cold (export "cold") (result i32) (i32.const 7))
  (func $late (result i32) (drop (call $early)) (i32.const 40))
  (func $begin)
  (start $begin))`;
