// A copy is the same whether it is made on one core or on all, and in a file or in memory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, command, corpus, run, scratch } from '../support/harness.mjs';

const core = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];

for (const kind of ['order', 'blocks']) {
  test(`--count ${kind} writes the same bytes on one core to a pipe as on all to a file`, () => {
    const cwd = scratch();
    const argv = [command, 'instrument', '-q', '--count', kind, corpus('esbuild-js'), '-o'];
    run(argv[0], [...argv.slice(1), 'all.wasm'], { cwd });
    run('sh', ['-c', `taskset -c ${core} "$@" - | cmp - all.wasm`, 'sh', ...argv], { cwd });
    const { blocks, size } = fs.statSync(path.join(cwd, 'all.wasm'));
    assert.ok(blocks * 512 < size * 1.02, 'blocks that were reserved are left over');
  });
}

test('a write that fails halfway names the output, and leaves the earlier file', () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'out.wasm'), 'earlier');
  const argv = [command, 'instrument', '--count', 'order', corpus('esbuild-js'), '-o', 'out.wasm'];
  const limited = 'trap "" XFSZ; ulimit -f 4000; exec "$@"';
  const { status, stderr } = attempt('sh', ['-c', limited, 'sh', ...argv], { cwd });
  assert.equal(status, 1);
  assert.match(stderr, /^wasmscope: out\.wasm: cannot write: File too large$/m);
  assert.deepEqual(fs.readdirSync(cwd), ['out.wasm']);
  assert.equal(fs.readFileSync(path.join(cwd, 'out.wasm'), 'utf8'), 'earlier');
});
