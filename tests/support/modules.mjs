// Small modules in the text format.
import fs from 'node:fs';
import path from 'node:path';
import { scratch } from './harness.mjs';

/**
 * Writes a file in a new folder, and gives its path.
 * @param {string | Uint8Array} contents
 */
export function saved(contents, name = 'app.wat') {
  const file = path.join(scratch(), name);
  fs.writeFileSync(file, contents);
  return file;
}

/** What a module needs for (call $say), which prints "ready", and for $exit and $read. */
export const wasiPrelude = `
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\\10\\00\\00\\00\\06\\00\\00\\00")
  (data (i32.const 16) "ready\\n")
  (func $say (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $forever (call $forever))
  (func $spin (param $n i32)
    (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))`;

/**
 * A WASI command that has the prelude's functions.
 * @param {string} body Of _start.
 */
export function wasiCommand(body) {
  return saved(`(module ${wasiPrelude} (func $main (export "_start") ${body}))`);
}
