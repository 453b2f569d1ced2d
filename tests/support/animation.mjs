// The builds of tests/programs/animation.c.
import fs from 'node:fs';
import path from 'node:path';
import { compile, root, run, scratch } from './harness.mjs';
import { withCodeMoved } from './symbols.mjs';

/** With names and lines. */
export const full = path.join(scratch(), 'app.debug.wasm');
const linkFlags = ['-nostdlib', '-Wl,--no-entry,--allow-undefined'];
fs.copyFileSync(compile('animation.c', { linkFlags }), full);

/** The same code, at other offsets. */
export const stripped = path.join(scratch(), 'app.wasm');
run('llvm-objcopy', ['--strip-all', full, stripped]);
fs.writeFileSync(stripped, withCodeMoved(fs.readFileSync(stripped)));

const source = fs.readFileSync(path.join(root, 'tests/programs/animation.c'), 'utf8').split('\n');
const lineOf = (label) => source.findIndex((text) => text.endsWith(`// ${label}`)) + 1;

/** The frames of the export `crash`, from the innermost, as symbolize writes them. */
export const crashFrames = [`check:${lineOf('trap')}`, `crash:${lineOf('call')}`];

/** @param {string} text What symbolize wrote. */
export function framesIn(text) {
  const found = text.matchAll(/(\w+) \(\S*animation\.c:(\d+)\)/g);
  return [...found].map(([, name, line]) => `${name}:${line}`);
}
