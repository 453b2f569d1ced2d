// The size of each function of a large module, beside wasm-objdump.
import { command, corpus, findTool } from '../tests/support/harness.mjs';
import { race } from './measure.mjs';

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const objdump = findTool('wabt/wasm-objdump') ?? 'wasm-objdump';
  const results = race(
    {
      ours: { argv: [command, 'size', '--limit=0', corpus('ffmpeg')] },
      objdump: { argv: [objdump, '-x', '-j', 'Code', corpus('ffmpeg')] },
    },
    { rounds: 5 },
  );
  yield { what: 'size / wasm-objdump -x -j Code, on ffmpeg', ...results.time('ours', 'objdump') };
  yield { what: 'size of ffmpeg / one second', ratio: results.seconds('ours'), atMost: 1 };
}
