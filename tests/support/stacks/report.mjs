// What the tests of stacks share.
import path from 'node:path';
import { attempt, command, reportOf, scratch } from '../harness.mjs';

/** A report with its whole tree, and `stacks`: calls, instructions and recursion by path. */
export function stacksOf(profile, ...options) {
  const report = reportOf(profile, '--tree', '--threshold', '0', ...options);
  const names = [];
  const entries = report.tree.map(({ depth, name, calls, self, recursive }) => {
    names.splice(depth, Infinity, name);
    return [names.join(';'), { calls, self, recursive }];
  });
  return { ...report, stacks: Object.fromEntries(entries) };
}

/** Runs `run --count`, whatever comes of it. */
export function counted(kind, args, options) {
  const profile = path.join(scratch(), 'counted.prof');
  const result = attempt(command, ['run', '-q', '--count', kind, '-o', profile, ...args], options);
  return { ...result, profile };
}

/** One key of each stack. */
export function byPath({ stacks }, key) {
  return Object.fromEntries(Object.entries(stacks).map(([names, counts]) => [names, counts[key]]));
}

/** What both blocks and stacks know of each function. */
export function totalsOf(report) {
  return report.functions
    .filter(({ kind }) => kind !== 'marker')
    .map(({ index, self, calls, first_call }) => ({ index, self, calls, first_call }))
    .sort((a, b) => a.index - b.index);
}
