// Instrumenting, beside wasm-split --instrument; and how its time grows with the input.
import fs from 'node:fs';
import path from 'node:path';
import { command, corpus, findTool, scratch } from '../tests/support/harness.mjs';
import { encode, moduleOfFunctions, repeated, section } from '../tests/support/instrument.mjs';
import { saved } from '../tests/support/modules.mjs';
import { costOf, race } from './measure.mjs';

const modules = 'esbuild-js swc esbuild yosys ffmpeg duckdb-coi duckdb-eh ruby-debug'.split(' ');
const speedUps = { order: 70, blocks: 30 };
const output = path.join(scratch(), 'out.wasm');

/** @type {(kind: string, input: string) => import('./measure.mjs').Job} */
const instrument = (kind, input) => ({
  argv: [command, 'instrument', '-q', '--count', kind, input, '-o', output],
});

/** @returns {Generator<import('./measure.mjs').Row>} */
function* besidePeer() {
  const peer = findTool('binaryen/wasm-split');
  if (!peer) throw new Error('wasm-split is not installed; scripts/setup installs it');
  for (const name of modules) {
    const input = corpus(name);
    const { size } = fs.statSync(input);
    const theirs = costOf({ argv: [peer, '--instrument', '-all', input, '-o', output] });
    for (const [kind, atLeast] of Object.entries(speedUps)) {
      const ours = race({ [kind]: instrument(kind, input) }, { rounds: 5 });
      yield {
        what: `wasm-split --instrument / instrument --count ${kind}, ${name}`,
        ratio: theirs.seconds / ours.seconds(kind),
        atLeast,
        detail: `${theirs.seconds.toFixed(3)} s, ${ours.seconds(kind).toFixed(3)} s`,
      };
      yield {
        what: `Peak memory of instrument --count ${kind} / size of ${name}`,
        ratio: ours.bytes(kind) / size,
        atMost: 3,
        detail: `${(ours.bytes(kind) / 1e6).toFixed(1)} MB, ${(size / 1e6).toFixed(1)} MB`,
      };
    }
  }
}

const memory = section(5, 1, 0, 1);
// i32.const 0; i32.load; if; nop; end
const choice = encode(0x41, 0, 0x28, 2, 0, 0x04, 0x40, 1, 0x0b);

/** @type {Record<string, [number, (count: number) => Buffer]>} */
const shapes = {
  'branches in one function': [
    320_000,
    (count) => moduleOfFunctions(1, repeated(count, choice), memory),
  ],
  'nested ifs': [
    320_000,
    (count) =>
      moduleOfFunctions(
        1,
        encode(repeated(count, choice.subarray(0, -1)), repeated(count, 0x0b)),
        memory,
      ),
  ],
  functions: [700_000, (count) => moduleOfFunctions(count, choice, memory)],
};

// A ratio of 4 is linear, and 16 quadratic.
/** @returns {Generator<import('./measure.mjs').Row>} */
function* growth() {
  for (const [name, [count, make]] of Object.entries(shapes)) {
    const [large, small] = [count, count / 4].map((size) => saved(make(size), 'shape.wasm'));
    for (const kind of Object.keys(speedUps)) {
      const jobs = { large: instrument(kind, large), small: instrument(kind, small) };
      yield {
        what: `instrument --count ${kind}: ${count.toLocaleString('en')} ${name} / a quarter as many`,
        ...race(jobs, { rounds: 5 }).time('large', 'small'),
        atMost: 5,
      };
    }
  }
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  yield* besidePeer();
  yield* growth();
}
