// A long Pulley profile, beside Wasmtime's own viewer. tests/fixtures/pulley/README.md says how to
// build that; it is found through PULLEY_VIEWER or as profiler-html on the path.
import fs from 'node:fs';
import path from 'node:path';
import { command, findTool, root } from '../tests/support/harness.mjs';
import { saved } from '../tests/support/modules.mjs';
import { samplesRecord, splitProfile } from '../tests/support/pulley.mjs';
import { race } from './measure.mjs';

const batchSize = 20_000;

/**
 * A real profile, with its samples repeated.
 * @param {number} count
 */
function profileOf(count) {
  const real = fs.readFileSync(path.join(root, 'tests/fixtures/pulley/pulley-scalar.data'));
  const { functions, samples } = splitProfile(real);
  const batch = samplesRecord(
    Array.from({ length: batchSize }, (_, i) => samples[i % samples.length]),
  );
  const batches = Array.from({ length: count / batchSize }, () => batch);
  return saved(Buffer.concat([...functions, ...batches]), 'pulley-1.data');
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const viewer = process.env.PULLEY_VIEWER ?? findTool('profiler-html');
  const long = profileOf(10_000_000);
  const results = race(
    {
      long: { argv: [command, 'annotate', '--threshold', '0', long] },
      short: { argv: [command, 'annotate', '--threshold', '0', profileOf(1_000_000)] },
      ...(viewer && { viewer: { argv: [viewer, long] } }),
    },
    { rounds: 5 },
  );
  if (viewer) {
    yield {
      what: 'profiler-html / annotate, on ten million Pulley samples',
      ...results.time('viewer', 'long'),
      atLeast: 1,
    };
  } else {
    console.error('The row for profiler-html is left out: set PULLEY_VIEWER to its path.');
  }
  yield {
    what: 'Memory at ten million / one million Pulley samples',
    ...results.memory('long', 'short'),
    atMost: 1.1,
  };
}
