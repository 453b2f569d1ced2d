// Guides for small programs, whose own counts are too low for anything to be called hot.
import fs from 'node:fs';
import { countersOf } from '../collect.mjs';

/**
 * Writes MODULE.guide from a counters file of MODULE, and gives the options that use it.
 * @param {string} module
 * @param {string} data
 * @param {'longer' | 'wrong'} kind The same run made a thousand times, or counts of no run at all.
 */
export function guideFrom(module, data, kind) {
  const bytes = fs.readFileSync(data);
  const { calls, blocks } = countersOf(bytes);
  const first = 96 + 8 * calls.length;
  for (const [i, count] of [...calls, ...blocks].entries()) {
    const noise = Math.imul(i + 1, 0x9e3779b1) >>> (i % 3 ? 18 : 28);
    bytes.writeBigUInt64LE(BigInt(kind === 'longer' ? 1000 * count : noise), first + 8 * i);
  }
  fs.writeFileSync(`${module}.guide`, bytes);
  return ['--guide', `${module}.guide`, '--module', module];
}
