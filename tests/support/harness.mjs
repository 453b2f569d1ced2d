// What the end-to-end tests and the benchmarks share: paths, processes and outside tools.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const build = process.env.WASMSCOPE_BUILD ?? path.join(root, 'build');
export const command = path.join(build, 'wasmscope');

const cache =
  process.env.WASMSCOPE_CACHE ??
  path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'wasmscope');
export const corpusFolder = path.join(cache, 'corpus');
export const peersFolder = path.join(cache, 'peers');

/** Whether to compare in full, instead of on seeded samples. */
export const thorough = Boolean(process.env.WASMSCOPE_THOROUGH);

const buildSettings = fs.readFileSync(path.join(build, 'CMakeCache.txt'), 'utf8');

/** Whether the build under test has sanitizers, which slow it and rule out memory caps. */
export const sanitized = /^WASMSCOPE_SANITIZE:STRING=./m.test(buildSettings);

/** The processor that the build is for, named as in `process.arch`. */
export const architecture = /^CMAKE_TOOLCHAIN_FILE:.*aarch64/m.test(buildSettings)
  ? 'arm64'
  : process.arch;

/** Whether it runs under qemu-user, from scripts/test-aarch64. */
export const emulated = architecture !== process.arch;

/** The C compiler for a library that the build's programs load. */
export const targetCompiler = emulated ? path.join(build, 'cc') : 'cc';

const scratchRoot = fs.mkdtempSync(path.join(os.tmpdir(), 'wasmscope-test-'));
process.on('exit', () => fs.rmSync(scratchRoot, { recursive: true, force: true }));

/** A new empty folder, removed when the process ends. */
export function scratch() {
  return fs.mkdtempSync(path.join(scratchRoot, 't'));
}

/**
 * Runs a program to its end, whatever its exit status.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function attempt(program, args, options = {}) {
  const result = spawnSync(program, args, { maxBuffer: 2 ** 30, timeout: 300_000, ...options });
  if (result.error) throw result.error;
  const stderr = String(result.stderr ?? '');
  assert.doesNotMatch(stderr, /ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|: runtime error: /);
  return {
    status: result.status,
    signal: result.signal,
    stdout: String(result.stdout ?? ''),
    stderr,
  };
}

/**
 * Runs a program that must succeed.
 * @type {typeof attempt}
 */
export function run(program, args, options) {
  const result = attempt(program, args, options);
  assert.equal(result.status, 0, `${program} ${args.join(' ')}\n${result.stderr}`);
  return result;
}

/** @param {string} name A file of tests/drivers, without its extension. */
export function driver(name) {
  return path.join(build, 'tests/drivers', name);
}

/**
 * The path of an outside tool, or undefined.
 * @param {string} name A command on the path, or PEER/COMMAND for a peer of scripts/setup.
 */
export function findTool(name) {
  const [peer, program] = name.split('/');
  const candidates = program
    ? [path.join(peersFolder, peer, 'bin', program)]
    : (process.env.PATH ?? '').split(':').map((folder) => path.join(folder, name));
  return candidates.find((file) => fs.existsSync(file));
}

/**
 * Skips a test, or fails it in CI. The caller returns.
 * @param {import('node:test').TestContext} t
 * @param {string} reason
 */
export function skipOutsideCi(t, reason) {
  assert.ok(!process.env.CI, reason);
  t.skip(reason);
}

/**
 * The path of a tool. Without it the test is skipped, and the caller returns.
 * @param {import('node:test').TestContext} t
 * @param {string} name As for findTool.
 */
export function needTool(t, name) {
  const tool = findTool(name);
  if (!tool) skipOutsideCi(t, `${name} is not installed`);
  return tool;
}

/**
 * The path of an outside test suite, in the folder `shared` beside the checkout. Without it the test
 * is skipped, and the caller returns. A clone has no such folder, so only a suite that is missing
 * from one fails in CI.
 * @param {import('node:test').TestContext} t
 * @param {string} name
 */
export function needSuite(t, name) {
  const suite = path.join(root, '../shared', name);
  if (fs.existsSync(suite)) return suite;
  if (fs.existsSync(path.dirname(suite))) skipOutsideCi(t, `../shared has no ${name}`);
  else t.skip(`there is no ../shared/${name} beside the checkout`);
  return undefined;
}

/**
 * The path of a module of the corpus, which the test set-up fetches.
 * @param {string} name
 */
export function corpus(name) {
  return path.join(corpusFolder, `${name}.wasm`);
}

/**
 * Compiles a C or C++ file of tests/programs for WASI, and gives the module's path. Linking is a
 * step of its own, because clang would otherwise run any wasm-opt that it finds.
 * @param {string} name Or an absolute path.
 * @param {{flags?: string[], linkFlags?: string[]}} [options]
 */
export function compile(name, { flags = ['-O2', '-g'], linkFlags = [] } = {}) {
  const source = path.resolve(root, 'tests/programs', name);
  const stem = path.join(scratch(), path.parse(source).name);
  const clang = source.endsWith('.c') ? 'clang' : 'clang++';
  run(clang, ['--target=wasm32-wasi', ...flags, '-c', source, '-o', `${stem}.o`]);
  run(clang, ['--target=wasm32-wasi', ...linkFlags, `${stem}.o`, '-o', `${stem}.wasm`]);
  return `${stem}.wasm`;
}

/**
 * The JSON report of a profile.
 * @param {string} profile
 * @param {string[]} options
 */
export function reportOf(profile, ...options) {
  return JSON.parse(run(command, ['report', '--format', 'json', ...options, profile]).stdout);
}
