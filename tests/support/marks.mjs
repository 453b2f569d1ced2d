// The program of tests/programs/marks, and what its tests ask of a profile.
import assert from 'node:assert/strict';
import path from 'node:path';
import { attempt, command, compile, root } from './harness.mjs';

/** @param {string[]} flags */
export const buildPhases = (...flags) =>
  compile('marks/phases.c', {
    flags: ['-O2', '-g', `-I${path.join(root, 'include')}`, ...flags],
    linkFlags: ['-mexec-model=reactor'],
  });

/** @type {(report: any, name: string) => any} A row, which is all zeros if there is none. */
export const rowOf = (report, name) =>
  report.functions.find((/** @type {any} */ row) => row.name === name) ?? {
    self: 0,
    inclusive: 0,
    calls: 0,
  };

/** @type {(report: any) => string[]} */
export const markNames = (report) => report.marks.map((/** @type {any} */ mark) => mark.name);

/**
 * Every count of these functions, or of all.
 * @param {any} report
 * @param {string[]} [names]
 */
export function countsOf(report, names) {
  /** @type {any[]} */
  const rows = report.functions.filter(
    (/** @type {any} */ row) => names?.includes(row.name) ?? true,
  );
  const indices = rows.map(({ index }) => index);
  /** @type {any[]} */
  const branches = report.branches ?? [];
  return {
    functions: Object.fromEntries(rows.map(({ name, self, calls }) => [name, { self, calls }])),
    branches: branches.filter(({ index }) => indices.includes(index)),
  };
}

/** @type {(profile: string, part: string, ...options: string[]) => string} */
export function refusalOf(profile, part, ...options) {
  const { status, stdout, stderr } = attempt(command, [
    'report',
    profile,
    '--between',
    part,
    ...options,
  ]);
  assert.deepEqual([status, stdout], [1, '']);
  return stderr;
}
