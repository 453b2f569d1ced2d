// The counts of lines after wasm-opt, which Emscripten runs at -O2, against the program's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { command, needTool, run, scratch } from '../support/harness.mjs';
import { readTracefile } from '../support/lcov.mjs';

const source = `struct Account { int balance, limit, fees; };
static Account accounts[8];
extern "C" __attribute__((export_name("charge"))) int charge(int id, int amount) {
  if (amount % 35 == 0)
    throw amount;
  accounts[id & 7].balance += amount * 3;
  if (amount % 11 == 0)
    throw id;
  return accounts[id & 7].fees + amount;
}
`;

const host = `
const bytes = require('node:fs').readFileSync('app.wasm');
const env = { __cxa_allocate_exception: () => 64, __cxa_throw() { throw 0; } };
const { charge } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env }).exports;
for (let amount = 1; amount <= 3850; amount++) try { charge(amount, amount); } catch {}
`;

test('a throw does not get the count of the line after it', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'app.cpp'), source);
  fs.writeFileSync(path.join(cwd, 'host.cjs'), host);
  run('clang++', ['--target=wasm32', '-O2', '-g', '-fexceptions', '-c', 'app.cpp'], { cwd });
  const linking = ['--target=wasm32', '-nostdlib', '-Wl,--no-entry,--allow-undefined'];
  run('clang++', [...linking, 'app.o', '-o', 'linked.wasm'], { cwd });
  run(optimizer, ['-O2', '-g', 'linked.wasm', '-o', 'app.wasm'], { cwd });
  run(command, ['node', '-q', '--count=blocks', 'host.cjs'], { cwd });
  run(command, ['merge', 'wasmscope.prof', '-o', 'merged.prof'], { cwd });
  fs.rmSync(path.join(cwd, 'app.wasm'));
  for (const file of ['wasmscope.prof', 'merged.prof']) {
    const { stdout } = run(command, ['report', '--format=lcov', file], { cwd });
    const { lines } = readTracefile(stdout)['app.cpp'];
    assert.deepEqual(lines, { 3: 3850, 4: 3850, 5: 110, 6: 3740, 7: 3740, 8: 340, 9: 3400 });
  }
});
