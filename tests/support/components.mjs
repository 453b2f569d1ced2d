// WASI 0.2 components, made from preview 1 commands by jco and its adapter.
import fs from 'node:fs';
import path from 'node:path';

import { componentNew } from '@bytecodealliance/jco';

import { root, run, scratch } from './harness.mjs';
import { readLeb, sized, uleb } from './leb.mjs';
import { saved } from './modules.mjs';
import { needRust } from './rust.mjs';

const adapter = path.join(
  root,
  'node_modules/@bytecodealliance/jco/lib/wasi_snapshot_preview1.command.wasm',
);

/**
 * A module or component whose sections have gone through `change`, which may give undefined.
 * @param {Buffer} bytes
 * @param {(id: number, payload: Buffer) => Buffer | undefined} change
 */
function mapSections(bytes, change) {
  const parts = [bytes.subarray(0, 8)];
  for (let at = 8; at < bytes.length;) {
    const [size, start] = readLeb(bytes, at + 1);
    const payload = change(bytes[at], bytes.subarray(start, start + size));
    if (payload) parts.push(Buffer.of(bytes[at]), sized(payload));
    at = start + size;
  }
  return Buffer.concat(parts);
}

/** A component without any custom section, in its core modules too. */
export function stripped(component) {
  const keep = (id, payload) => (id ? payload : undefined);
  return mapSections(component, (id, payload) =>
    id === 1 ? mapSections(payload, keep) : keep(id, payload),
  );
}

function indexOfMalloc(module) {
  const names = Buffer.from(WebAssembly.Module.customSections(module, 'name')[0]);
  let at = 0;
  while (names[at] !== 1) at = readLeb(names, at + 1).reduce((size, start) => start + size);
  let [count, next] = readLeb(names, readLeb(names, at + 1)[1]);
  for (; count > 0; count--) {
    const [index, sizeAt] = readLeb(names, next);
    const [size, start] = readLeb(names, sizeAt);
    next = start + size;
    if (names.toString('latin1', start, next) === 'malloc') return index;
  }
  return undefined;
}

// The malloc of Debian's wasi-libc claims all memory, the adapter's too, unless the adapter gets its
// own through cabi_realloc. That function comes last, so that the DWARF stays right.
function withRealloc(bytes) {
  const module = new WebAssembly.Module(bytes);
  const malloc = indexOfMalloc(module);
  if (malloc === undefined) return bytes;
  const counts = {};
  const items = {
    1: () => [0x60, 4, 0x7f, 0x7f, 0x7f, 0x7f, 1, 0x7f],
    3: () => uleb(counts[1]),
    7: () => [
      ...sized('cabi_realloc'),
      0,
      ...uleb(WebAssembly.Module.imports(module).length + counts[3]),
    ],
    10: () => sized(Buffer.of(0, 0x20, 3, 0x10, ...uleb(malloc), 0x0b)),
  };
  return mapSections(bytes, (id, payload) => {
    if (!items[id]) return payload;
    const [count, start] = readLeb(payload, 0);
    counts[id] = count;
    const parts = [uleb(count + 1), payload.subarray(start), items[id]()];
    return Buffer.concat(parts.map((part) => Buffer.from(part)));
  });
}

/**
 * Wraps a command that has a name section. Gives the paths of the component, which is called
 * app.wasm, and of the core module that went into it.
 * @param {string} file
 */
export async function wrap(file) {
  const core = withRealloc(fs.readFileSync(file));
  const bytes = await componentNew(core, [['wasi_snapshot_preview1', fs.readFileSync(adapter)]]);
  return { component: saved(bytes, 'app.wasm'), core: saved(core, 'core.wasm') };
}

/**
 * A command in the text format, whose `run` has that body.
 * @param {string} body
 * @param {string} before More of the component.
 * @param {string} fields More of the core module.
 */
export function commandOf(body, before = '', fields = '') {
  return saved(`(component ${before}
    (core module $main ${fields} (func $run (export "run") (result i32) ${body}))
    (core instance $main (instantiate $main))
    (func $run (result (result)) (canon lift (core func $main "run")))
    (instance $command (export "run" (func $run)))
    (export "wasi:cli/run@0.2.6" (instance $command)))`);
}

/**
 * The calls of each function that ran, by name.
 * @param {{functions: {name: string, calls: number}[]}} report
 * @param {string} prefix Of the names that matter.
 */
export function callsOf({ functions }, prefix = '') {
  const wanted = functions.filter(({ name, calls }) => calls && name.startsWith(prefix));
  return Object.fromEntries(wanted.map(({ name, calls }) => [name, calls]));
}

/**
 * Builds tests/programs/word-lengths.rs. Without Rust the test is skipped, and the caller returns.
 * @param {import('node:test').TestContext} t
 * @param {string} wasi "wasip1" or "wasip2".
 */
export function buildWordLengths(t, wasi) {
  const rust = needRust(t);
  if (!rust) return undefined;
  const file = path.join(scratch(), 'app.wasm');
  const source = path.join(root, 'tests/programs/word-lengths.rs');
  run(rust.rustc, ['-g', '--target', `wasm32-${wasi}`, source, '-o', file]);
  return file;
}
