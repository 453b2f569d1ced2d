// Resolving offsets to lines and inline chains, beside llvm-symbolizer.
import { corpus, driver, run } from '../tests/support/harness.mjs';
import { saved } from '../tests/support/modules.mjs';
import { race } from './measure.mjs';

const count = 100_000;

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const module = corpus('ruby-debug');
  const headers = run('llvm-objdump', ['--section-headers', module]).stdout;
  const size = parseInt(/ CODE +(\w+)/.exec(headers)?.[1] ?? '', 16);
  // A large prime stride scatters the offsets over the whole code section.
  const offsets = Array.from({ length: count }, (_, i) => `${(i * 2654435761) % size}\n`);
  const input = saved(offsets.join(''), 'offsets');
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
