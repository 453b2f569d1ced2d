// Resolving offsets to lines and inline chains, beside llvm-symbolizer.
import fs from 'node:fs';
import { command, corpus, driver, run, scratch } from '../tests/support/harness.mjs';
import { saved } from '../tests/support/modules.mjs';
import { makeLargeModule } from './large-module.mjs';
import { race } from './measure.mjs';

/**
 * A file of offsets that a large prime stride scatters over the whole code section.
 * @param {string} module
 * @param {number} count
 */
function scatteredOffsets(module, count) {
  const headers = run('llvm-objdump', ['--section-headers', module]).stdout;
  const size = parseInt(/ CODE +(\w+)/.exec(headers)?.[1] ?? '', 16);
  const offsets = Array.from({ length: count }, (_, i) => `${(i * 2654435761) % size}\n`);
  return saved(offsets.join(''), 'offsets');
}

/** @returns {Generator<import('./measure.mjs').Row>} */
function* lookUp() {
  const module = corpus('ruby-debug');
  const input = scatteredOffsets(module, 100_000);
  const results = race(
    {
      ours: { argv: [driver('resolve'), module], input },
      llvm: { argv: ['llvm-symbolizer', `--obj=${module}`], input },
    },
    { rounds: 3 },
  );
  yield {
    what: 'llvm-symbolizer / ours, on 100,000 offsets of ruby-debug',
    ...results.time('llvm', 'ours'),
    atLeast: 1,
  };
}

// The report resolves all of the 49 MB of code, and the peer one byte in about fifty.
/** @returns {Generator<import('./measure.mjs').Row>} */
function* largeReport() {
  const folder = scratch();
  const { module, counts } = makeLargeModule(folder, 725);
  const { size } = fs.statSync(module);
  const input = scatteredOffsets(module, 1_000_000);
  const results = race(
    {
      ours: { argv: [command, 'report', '--by', 'line', counts, '--module', module] },
      llvm: { argv: ['llvm-symbolizer', `--obj=${module}`], input },
    },
    { rounds: 1, warmUp: false },
  );
  fs.rmSync(folder, { recursive: true });
  const what = `report --by line of ${(size / 1e9).toFixed(1)} GB`;
  yield {
    what: `${what} / llvm-symbolizer on a million of its offsets`,
    ...results.time('ours', 'llvm'),
    atMost: 0.33,
  };
  yield {
    what: `Peak memory of ${what} / size of the module`,
    ratio: results.bytes('ours') / size,
    atMost: 3,
    detail: `${(results.bytes('ours') / 1e9).toFixed(2)} GB, ${(size / 1e9).toFixed(2)} GB`,
  };
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  yield* lookUp();
  yield* largeReport();
}
