// What `wasmscope node` adds to a whole run, with instrumenting, the recording and the summary.
import { command, scratch } from '../tests/support/harness.mjs';
import { environmentOf, nodeProgram, nodes } from '../tests/support/node.mjs';
import { race } from './measure.mjs';

// Much of the cost is fixed, which the shorter run of swc shows.
const programs = {
  'swc, 30 files': ['swc.cjs', '30'],
  'swc, 90 files': ['swc.cjs', '90'],
  pyodide: ['pyodide.mjs', '2000'],
};

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const place = { cwd: scratch(), env: environmentOf(nodes[nodes.length - 1]) };
  for (const [name, [script, work]] of Object.entries(programs)) {
    const argv = ['node', nodeProgram(script), work];
    const counting = [command, ...argv.toSpliced(1, 0, '--count', 'calls')];
    const { time } = race(
      { plain: { argv, ...place }, counted: { argv: counting, ...place } },
      { rounds: 5 },
    );
    yield {
      what: `node --count calls / node, on ${name}`,
      ...time('counted', 'plain'),
      atMost: name === 'swc, 30 files' ? 1.12 : 1.15,
    };
  }
}
