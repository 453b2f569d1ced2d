// Programs of two units, with their DWARF whole or split.
import fs from 'node:fs';
import path from 'node:path';
import { root, run, scratch } from './harness.mjs';

const other = `static inline __attribute__((always_inline)) unsigned stir(unsigned x) {
  return x * 2654435761u + (x >> 7);
}
unsigned unused(unsigned x) { return stir(x) + 1; }
volatile unsigned stirred;
__attribute__((export_name("work"))) void work(void) {
  for (int i = 0; i < 1000; i++) stirred = stir(stirred + i);
}
`;

/** A folder with the sources, which share a base name as many projects' do. */
export function project() {
  const folder = fs.realpathSync(scratch());
  for (const name of ['first', 'second']) fs.mkdirSync(path.join(folder, name));
  fs.copyFileSync(path.join(root, 'tests/programs/symbols.c'), path.join(folder, 'first/unit.c'));
  fs.copyFileSync(
    path.join(root, 'tests/programs/symbols.h'),
    path.join(folder, 'first/symbols.h'),
  );
  fs.writeFileSync(path.join(folder, 'second/unit.c'), other);
  return folder;
}

/** Builds the folder's sources into the module `name`, and gives its path. */
export function buildIn(cwd, name, flags, { clang = 'clang', target = 'wasm32' } = {}) {
  const objects = ['first', 'second'].map((unit) => {
    const args = [`--target=${target}`, '-O2', ...flags, '-c', `${unit}/unit.c`];
    run(clang, [...args, '-o', `${unit}/unit.o`], { cwd });
    return `${unit}/unit.o`;
  });
  const linking = ['-nostdlib', '-Wl,--no-entry,--export=rounds,--export-if-defined=main'];
  run('clang', [`--target=${target}`, ...linking, ...objects, '-o', name], { cwd });
  return path.join(cwd, name);
}

/** Puts the .dwo files into a package, and removes them. */
export function pack(cwd, name, packer = 'llvm-dwp') {
  const halves = ['first/unit.dwo', 'second/unit.dwo'];
  run(packer, [...halves, '-o', name], { cwd, timeout: 30_000 });
  for (const half of halves) fs.rmSync(path.join(cwd, half));
  return path.join(cwd, name);
}
