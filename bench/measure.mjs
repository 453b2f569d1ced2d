// Times commands against each other. Machines are noisy, so the commands take turns, and a figure
// is the median of the ratios within each round.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { attempt, corpusFolder, scratch } from '../tests/support/harness.mjs';

/**
 * @typedef {object} Job
 * @property {string[]} argv
 * @property {string} [input] A file for standard input.
 * @property {string} [cwd]
 * @property {number} [status] The exit status that it must have; default 0.
 * @property {NodeJS.ProcessEnv} [env] Added to the environment.
 *
 * @typedef {{seconds: number, bytes: number}} Cost Wall time, and peak resident memory.
 *
 * @typedef {object} Row
 * @property {string} what Names both sides of the ratio.
 * @property {number} ratio
 * @property {number} [atMost]
 * @property {number} [atLeast]
 * @property {string} [detail]
 */

/** The arguments and input of the corpus's runnable modules, from the corpus folder. */
export const workloads = {
  sqlite: { args: [], input: path.join(corpusFolder, 'sqlite-work.sql') },
  esbuild: { args: ['--minify'], input: path.join(corpusFolder, 'esbuild.input.js') },
  yosys: { args: ['-s', 'yosys-work.ys'], input: undefined },
};

const memoryFile = path.join(scratch(), 'memory');
// No stream of a job is a pipe, whose reader would take part in the timing.
const errorFile = path.join(scratch(), 'errors');

/**
 * @param {Job} job
 * @returns {Cost}
 */
export function costOf({ argv, input, cwd, env, status = 0 }) {
  const stdin = fs.openSync(input ?? '/dev/null', 'r');
  const stderr = fs.openSync(errorFile, 'w');
  const start = performance.now();
  const result = attempt('time', ['-q', '-f', '%M', '-o', memoryFile, ...argv], {
    cwd,
    env: { ...process.env, ...env },
    stdio: [stdin, 'ignore', stderr],
  });
  const seconds = (performance.now() - start) / 1000;
  fs.closeSync(stdin);
  fs.closeSync(stderr);
  assert.equal(result.status, status, `${argv.join(' ')}\n${fs.readFileSync(errorFile, 'utf8')}`);
  return { seconds, bytes: 1024 * Number(fs.readFileSync(memoryFile, 'utf8')) };
}

/**
 * Runs jobs at the same time on one core, where they meet the same noise. That resolves differences
 * in CPU time that taking turns cannot. Gives the standard error of each.
 * @param {Job[]} jobs
 */
export function onOneCore(jobs) {
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))?.[1];
  return Promise.all(
    jobs.map(async ({ argv, input, cwd }) => {
      const stdin = fs.openSync(input ?? '/dev/null', 'r');
      const child = spawn('taskset', ['-c', core ?? '0', ...argv], {
        cwd,
        stdio: [stdin, 'ignore', 'pipe'],
      });
      assert.ok(child.stderr);
      const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
      fs.closeSync(stdin);
      assert.equal(status, 0, stderr);
      return stderr;
    }),
  );
}

/**
 * Compares the CPU time of whole processes, with all their threads, by way of onOneCore.
 * @param {Record<string, Job>} jobs
 * @param {number} rounds
 */
export async function raceOnOneCore(jobs, rounds) {
  const names = Object.keys(jobs);
  const timed = names.map((name) => ({
    ...jobs[name],
    argv: ['time', '-f', '\n%U %S', ...jobs[name].argv],
  }));
  /** @type {Record<string, number[]>} */
  const seconds = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < roundCount(rounds); round++) {
    for (const [i, stderr] of (await onOneCore(timed)).entries()) {
      seconds[names[i]].push(sum(stderr.trim().split(/\s/).slice(-2).map(Number)));
    }
  }
  return (/** @type {string} */ a, /** @type {string} */ b) =>
    compareRounds(seconds[a], seconds[b]);
}

/**
 * @param {number[]} a Seconds, for each round.
 * @param {number[]} b
 */
export function compareRounds(a, b) {
  return {
    ratio: median(a.map((seconds, round) => seconds / b[round])),
    detail: `${median(a).toFixed(3)} s, ${median(b).toFixed(3)} s`,
  };
}

/** @param {number} usual ROUNDS in the environment overrides it. */
export function roundCount(usual) {
  return Number(process.env.ROUNDS ?? usual);
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} values */
export function geometricMean(values) {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}

/**
 * Runs each job once in each round, in an order that rotates.
 * @param {Record<string, Job>} jobs
 * @param {{rounds: number, warmUp?: boolean}} options
 */
export function race(jobs, { rounds, warmUp = true }) {
  const names = Object.keys(jobs);
  if (warmUp) for (const name of names) costOf(jobs[name]);
  /** @type {Record<string, Cost[]>} */
  const costs = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < roundCount(rounds); round++) {
    for (const turn of names.keys()) {
      const name = names[(turn + round) % names.length];
      costs[name].push(costOf(jobs[name]));
    }
  }
  /** @type {(name: string) => number} */
  const seconds = (name) => median(costs[name].map((cost) => cost.seconds));
  /** @type {(name: string) => number} */
  const bytes = (name) => median(costs[name].map((cost) => cost.bytes));
  /** @type {(a: string, b: string) => {ratio: number, detail: string}} */
  const time = (a, b) =>
    compareRounds(
      costs[a].map((cost) => cost.seconds),
      costs[b].map((cost) => cost.seconds),
    );
  /** @type {typeof time} */
  const memory = (a, b) => ({
    ratio: bytes(a) / bytes(b),
    detail: `${(bytes(a) / 1e6).toFixed(1)} MB, ${(bytes(b) / 1e6).toFixed(1)} MB`,
  });
  return { seconds, bytes, time, memory };
}
