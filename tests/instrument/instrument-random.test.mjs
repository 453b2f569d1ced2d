// Instrumenting changes nothing that a host can see, on seeded random modules of two generators.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { randomProgram } from '../support/blocks/programs.mjs';
import { command, needTool, root, run, thorough } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { countKinds } from '../support/kinds.mjs';
import { saved } from '../support/modules.mjs';
import { batch } from '../support/spec/batch.mjs';
import { seeded } from '../support/symbols.mjs';

const seedCount = thorough ? 300 : 12;
const seeds = Array.from({ length: seedCount }, (_, i) => i + 1);

const usualWays = [
  ...countKinds.map((kind) => ['instrument', '--count', kind]),
  ['instrument', '--count', 'blocks', '--storage', 'memory'],
  ['wasm-split', '--instrument'],
];

/** The command would refuse a module without an allocator. */
function withHeapCounted(module) {
  const [[error, bytes]] = batch('instrument_batch', [[5, 0, fs.readFileSync(module)]]);
  assert.equal(String(error), '');
  return saved(bytes, 'heap.wasm');
}

/** Gives all that was seen of the originals. */
function assertUnchanged(node, modules, ways) {
  const versions = modules.map((module) => [
    module,
    ...ways.map((way, i) => {
      run(command, [...way, '-q', module, '-o', `${module}.${i}`]);
      return `${module}.${i}`;
    }),
    withHeapCounted(module),
  ]);
  // An optimising tier may give other bits for a NaN. Binaryen mixes both kinds of handler.
  const flags = ['--no-wasm-tier-up', '--wasm-allow-mixed-eh-for-testing'];
  const script = path.join(root, 'tests/support/observe.mjs');
  const lines = run(node, [...flags, script, ...versions.flat()]).stdout.split('\n');
  return seeds.flatMap((seed) => {
    const [original, ...others] = lines.splice(0, 2 + ways.length).map((line) => JSON.parse(line));
    others.forEach((seen, i) =>
      assert.deepEqual(seen, original, `seed ${seed}: ${ways[i] ?? 'heap'}`),
    );
    return original;
  });
}

function assertSeen(events, ...patterns) {
  // V8 refuses a few of Binaryen's modules.
  assert.ok(events.filter((event) => event === 'invalid').length <= seedCount / 4);
  for (const pattern of patterns) {
    const count = events.filter((event) => pattern.test(event)).length;
    assert.ok(count >= seedCount / 2, `only ${count} of ${pattern}`);
  }
}

test('random control flow keeps its results, traps, exceptions and state', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const modules = seeds.map((seed) => {
    const text = randomProgram(seed, ['try_table', 'legacy', 'traps'][(seed >> 1) % 3]);
    const exports = '(export "state" (global $state)) (export "f" (func $f0))';
    return saved(assembled(text.replace(/\)$/, `${exports})`)), 'app.wasm');
  });
  const entries = ['f0(size)', 'f1(ptr)', 'f2(size)'].flatMap((text) => ['--allocator', text]);
  const ways = [...usualWays, ['instrument', '--count', 'heap', ...entries]];
  assertSeen(assertUnchanged(node, modules, ways), /gives \d/, /traps/, /throws/, /^event/);
});

test("Binaryen's random modules keep their results, traps, exceptions and memory", (t) => {
  const [node, optimizer] = [needTool(t, 'node/node'), needTool(t, 'binaryen/wasm-opt')];
  if (!node || !optimizer) return;
  const features = `simd threads bulk-memory exception-handling tail-call reference-types multivalue
    gc multimemory memory64 nontrapping-float-to-int extended-const`.split(/\s+/);
  const modules = seeds.map((seed) => {
    const random = seeded(seed);
    const file = saved(Buffer.from(Array.from({ length: 20_000 }, () => random(256))), 'app.wasm');
    const flags = seed % 4 ? features.map((name) => `--enable-${name}`) : [];
    run(optimizer, ['--translate-to-fuzz', ...flags, file, '-o', file]);
    return file;
  });
  assertSeen(
    assertUnchanged(node, modules, usualWays),
    /gives -?\d/,
    /traps/,
    /^log-/,
    /[\da-f]{40}/,
  );
});
