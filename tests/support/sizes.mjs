// What `wasmscope size` says, and what wasm-objdump does.
import assert from 'node:assert/strict';

import { command, run } from './harness.mjs';

/** @param {{self: number}[]} rows */
export const sumOf = (rows) => rows.reduce((sum, row) => sum + row.self, 0);

/** @type {(rows: any[], name: string) => any} */
export function named(rows, name) {
  const found = rows.filter((row) => row.name === name);
  assert.equal(found.length, 1, `${name} among ${rows.map((row) => row.name).slice(0, 60)}`);
  return found[0];
}

/**
 * The JSON report, of which every list has been seen to add up to the total.
 * @param {string[]} args
 */
export function sizeOf(...args) {
  const report = JSON.parse(run(command, ['size', '--format=json', ...args]).stdout);
  for (const key of ['functions', 'sections', 'packages', 'generics', 'modules']) {
    assert.equal(sumOf(report[key]), report.total, key);
  }
  for (const key of report.lines ? ['lines', 'files'] : []) {
    assert.equal(sumOf(report[key]) + sumOf(report.without_line), report.total, key);
  }
  return report;
}

/** @type {(report: any) => Map<number, number>} By index. */
export const bodySizesOf = ({ functions }) =>
  new Map(functions.filter(({ kind }) => kind === 'guest').map(({ index, self }) => [index, self]));

/** @type {(objdump: string, module: string) => Map<number, number>} */
export function dumpedBodySizes(objdump, module) {
  const { stdout } = run(objdump, ['-x', '-j', 'Code', module]);
  const rows = [...stdout.matchAll(/^ - func\[(\d+)\] size=(\d+)/gm)];
  return new Map(rows.map(([, index, size]) => [Number(index), Number(size)]));
}
