// Counting makes frames larger, and must not make a recursion that fits overflow the stack.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { browse, needChromium, pageOf } from '../support/browse.mjs';
import { attempt, command, run } from '../support/harness.mjs';
import { withAllocator } from '../support/heap/modules.mjs';
import { environmentOf, folderOf, nodes } from '../support/node.mjs';

// Its frames are the smallest that there are, and so grow most.
const module = withAllocator(`(global $left (export "left") (mut i32) (i32.const 0))
  (func $down (export "down")
    (if (i32.eqz (global.get $left)) (then (drop (call $malloc (i32.const 1))) (return)))
    (global.set $left (i32.sub (global.get $left) (i32.const 1)))
    (call $down))
  (func (export "go") (param i32) (global.set $left (local.get 0)) (call $down))`);

const kinds = ['order', 'calls', 'blocks', 'coverage', 'stacks', 'heap'];

test('under `run`', () => {
  const cwd = folderOf({});
  const fits = (depth, ...options) =>
    attempt(command, ['run', '-q', ...options, '--invoke', 'go', module, `${depth}`], { cwd })
      .status === 0;
  for (const [size, options] of [
    [512 << 10, []],
    [1 << 20, ['-W', `max-wasm-stack=${1 << 20}`]],
  ]) {
    let depth = size / 16;
    while (!fits(depth, '--rate', '0', ...options)) {
      depth = Math.floor(0.9 * depth);
      assert.ok(depth > size / 64);
    }
    for (const kind of kinds) assert.ok(fits(depth, '--count', kind, ...options), kind);
    assert.ok(!fits(10 * depth, '--count', 'calls', ...options));
  }
});

// It prints how deep the main thread gets, and then a worker.
const script = `const threads = require('node:worker_threads');
  const bytes = require('node:fs').readFileSync('app.wasm');
  const { go, left } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  try { go(1e9); } catch { console.log(1e9 - left.value); }
  class Options { get workerData() { return 7; } }
  if (threads.isMainThread) new threads.Worker(__filename, new Options());
  else require('node:assert').equal(threads.workerData, 7);`;

for (const node of nodes) {
  test(`under \`record\`, in ${node}`, () => {
    const cwd = folderOf({ 'app.wasm': fs.readFileSync(module), 'app.cjs': script });
    const depthsIn = ({ stdout }) => stdout.trim().split('\n').map(Number);
    for (const flags of [[], ['--stack-size=2000']]) {
      const args = ['--liftoff-only', ...flags, 'app.cjs'];
      const plain = depthsIn(run(node, args, { cwd }));
      assert.equal(plain.length, 2);
      for (const kind of ['blocks', 'stacks', 'heap']) {
        const options = { cwd, env: environmentOf(node) };
        const counted = depthsIn(
          run(command, ['record', '-q', '--count', kind, '--', node, ...args], options),
        );
        assert.ok(
          plain.every((depth, i) => counted[i] >= depth),
          `${kind}: ${counted} for ${plain}`,
        );
      }
    }
  });
}

test("under `browse`, as deep as V8's own limit allows under Node", async (t) => {
  if (!needChromium(t)) return;
  const page = pageOf(`
    const { go, left } = (await WebAssembly.instantiateStreaming(fetch('app.wasm'))).instance.exports;
    try { go(1e9); } catch { console.log('depth', 1e9 - left.value); }
    console.profileEnd();`);
  const cwd = folderOf({
    'app.wasm': fs.readFileSync(module),
    'app.cjs': script,
    'index.html': page,
  });
  const plain = parseInt(run(nodes.at(-1), ['--liftoff-only', 'app.cjs'], { cwd }).stdout);
  const { stdout } = await browse(['--count', 'heap', cwd]);
  assert.ok(Number(/depth (\d+)/.exec(stdout)[1]) >= plain, `${stdout} for ${plain}`);
  t.diagnostic(`${stdout.trim()} for ${plain}`);
});
