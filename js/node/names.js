// The WebAssembly API takes bytes, so a module's file is found among those that the program read.
import fs from 'node:fs';
import paths from 'node:path';
import { builtin, whenLoaded } from './builtins.js';
import { append, closeSync, countKind, openSync } from './folder.js';
import { intercept } from '../shared/intercept.js';

const { readSync, statSync } = fs;

/** @type {Set<string>} */
const filesRead = new Set();

/** @param {unknown} file */
function remember(file) {
  if (!(file instanceof URL) && typeof file !== 'string') return;
  if (!/\.(wasm|so)$/.test(file instanceof URL ? file.pathname : file)) return;
  try {
    const path = paths.resolve(file instanceof URL ? builtin('url').fileURLToPath(file) : file);
    // When it samples, the command compares them with the modules that it finds in V8.
    if (!countKind && !filesRead.has(path)) append('files', `${path}\0`);
    filesRead.add(path);
  } catch {
    // The read itself will say what is wrong with the path.
  }
}

export function watchFiles() {
  /** @type {Parameters<typeof intercept>[2]} */
  const around = (proceed, args) => {
    remember(args[0]);
    return proceed(...args);
  };
  intercept(fs, 'readFileSync', around);
  intercept(fs, 'readFile', around);
  // By then, the program may have put a mock in its place.
  const promises = Object.getOwnPropertyDescriptor(fs, 'promises')?.get ?? (() => fs.promises);
  whenLoaded('internal/fs/promises', () => intercept(promises.call(fs), 'readFile', around));
}

/**
 * Reads in pieces, since filling fresh memory would take twice as long.
 * @param {string} path
 * @param {Uint8Array} bytes
 */
function startsWith(path, bytes) {
  const piece = Buffer.allocUnsafeSlow(Math.min(bytes.length, 1 << 18));
  const file = openSync(path, 'r');
  try {
    for (let at = 0, size; at < bytes.length; at += size) {
      size = readSync(file, piece, 0, piece.length, at);
      if (!size || !piece.subarray(0, size).equals(bytes.subarray(at, at + size))) return false;
    }
    return true;
  } finally {
    closeSync(file);
  }
}

/**
 * The absolute path of a file that the program read and that holds these bytes.
 * @param {Uint8Array} bytes
 */
export function fileHolding(bytes) {
  return [...filesRead].findLast((file) => {
    try {
      return statSync(file).size === bytes.length && startsWith(file, bytes);
    } catch {
      return false;
    }
  });
}
