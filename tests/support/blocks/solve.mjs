// What the tests of block counts share.
import { command, driver, run } from '../harness.mjs';

/** Writes MODULE.counting, and gives its path. */
export function instrument(module, options = []) {
  run(command, ['instrument', '-q', ...options, module, '-o', `${module}.counting`]);
  return `${module}.counting`;
}

/**
 * For each function: calls, blocks [offset, end, count] and branches [offset, arm, count]. Each also
 * says whether the module's counters show a trap.
 */
export function solve(module, data) {
  const lines = run(driver('solve_blocks'), [module, data]).stdout.trimEnd().split('\n');
  const hasTrapped = JSON.parse(lines.pop());
  return lines.map((line) => ({ ...JSON.parse(line), hasTrapped }));
}

/** The count at each of the ascending `offsets`. */
export function countsAt(blocks, offsets) {
  let block = 0;
  return offsets.map((offset) => {
    while (blocks[block][1] <= offset) block++;
    return blocks[block][2];
  });
}
