// Makes a module of 1.1 GB, most of it DWARF, and the counts of a run. Compiling that much C++ would
// take hours, so one unit is compiled, and linked many times under different names.
import fs from 'node:fs';
import path from 'node:path';
import { command, corpusFolder, root, run, scratch } from '../tests/support/harness.mjs';
import { environmentOf, nodes } from '../tests/support/node.mjs';

const firstName = 'unit0000';
const main = 'unsigned checksum; int main() { return 0; }';

/**
 * @param {string} folder Takes the results.
 * @param {number} unitCount
 */
export function makeLargeModule(folder, unitCount) {
  const cwd = scratch();
  const clang = (/** @type {string[]} */ ...args) =>
    run('clang++', ['--target=wasm32-wasi', ...args], { cwd, timeout: 600_000 });
  fs.copyFileSync(path.join(root, 'bench/large-unit.cpp'), path.join(cwd, `${firstName}.cpp`));
  fs.writeFileSync(path.join(cwd, 'main.cpp'), main);
  clang('-O2', '-g', '-fno-exceptions', '-c', `${firstName}.cpp`, 'main.cpp');
  const first = fs.readFileSync(path.join(cwd, `${firstName}.o`), 'latin1');
  const units = Array.from({ length: unitCount }, (_, i) => `unit${String(i).padStart(4, '0')}`);
  for (const unit of units) {
    fs.writeFileSync(path.join(cwd, `${unit}.o`), first.replaceAll(firstName, unit), 'latin1');
  }
  const module = path.join(folder, 'large.wasm');
  clang('main.o', ...units.map((unit) => `${unit}.o`), '-o', module);

  const counting = path.join(cwd, 'counting.wasm');
  run(command, [
    ...['instrument', '-q', '--storage', 'memory', '--dump-at-exit', 'large.counts'],
    ...[module, '-o', counting],
  ]);
  run('node', [path.join(corpusFolder, 'run-wasi.mjs'), counting], {
    cwd: folder,
    env: environmentOf(nodes[nodes.length - 1]),
  });
  fs.rmSync(cwd, { recursive: true });
  return { module, counts: path.join(folder, 'large.counts') };
}
