// Real packages, unchanged, under `wasmscope node`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run, scratch, thorough } from '../support/harness.mjs';
import { nodeProgram, nodes, underNode } from '../support/node.mjs';

const packages = [
  { script: 'sqljs.cjs', work: '30000', module: 'sql-wasm.wasm' },
  { script: 'swc.cjs', work: '1', module: 'wasm_bg.wasm' },
  { script: 'pyodide.mjs', work: '20', module: 'pyodide.asm.wasm' },
];

for (const { script, work, module } of packages) {
  test(`${script} is sampled and counted, and prints the same`, () => {
    const args = [nodeProgram(script), work];
    for (const node of thorough ? nodes : nodes.slice(-1)) {
      const { stdout } = run(node, args);
      for (const kind of thorough ? ['', 'calls', 'blocks'] : ['', 'calls']) {
        const result = underNode(scratch(), [...(kind ? ['--count', kind] : []), ...args], node);
        assert.deepEqual([result.status, result.stdout], [0, stdout], result.stderr);
        assert.doesNotMatch(result.stderr, /missing|not counted|\[wasm\]/);
        const ran = result.report().functions.filter((f) => f.module === module && f.self > 0);
        assert.ok(ran.length > (kind ? 200 : 5), `${ran.length} functions of ${module} ran`);
      }
    }
  });
}
