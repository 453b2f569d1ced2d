// What the tests of block counts share.
import { command, driver, run } from '../harness.mjs';

/** Writes MODULE.counting, and gives its path. */
export function instrument(module) {
  run(command, ['instrument', '-q', '--count', 'blocks', module, '-o', `${module}.counting`]);
  return `${module}.counting`;
}

/** For each function: calls, inconsistent, blocks [offset, end, count], branches [offset, arm, count]. */
export function solve(module, ...data) {
  const lines = run(driver('solve_blocks'), [module, ...data])
    .stdout.trimEnd()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** The count at each of the ascending `offsets`. */
export function countsAt(blocks, offsets) {
  let block = 0;
  return offsets.map((offset) => {
    while (blocks[block][1] <= offset) block++;
    return blocks[block][2];
  });
}
