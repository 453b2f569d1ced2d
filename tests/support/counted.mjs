// A small program with counts that are easy to work out, and its collected data.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { collect } from './collect.mjs';
import { attempt, command, run, scratch } from './harness.mjs';
import { fileOf } from './recording.mjs';
import { save } from './symbols.mjs';

export const source = `#define EXPORT(name) __attribute__((noinline, export_name(#name)))
volatile unsigned sink;
EXPORT(odd) void odd(void) { sink += 3; }
EXPORT(even) void even(void) { sink ^= 5; }
EXPORT(never) void never(void) { sink = 77; }
EXPORT(work) void work(unsigned from, unsigned to) {
  for (unsigned i = from; i < to; i++) {
    if (i & 1) odd();
    else even();
  }
}
`;

/** Builds NAME in a new folder, beside its source, and gives its path. */
export function buildModule({ text = source, name = 'app.wasm' } = {}) {
  const folder = path.dirname(save(text, 'app.c'));
  run('clang', ['--target=wasm32', '-O0', '-g', '-c', 'app.c'], { cwd: folder });
  run('clang', ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', 'app.o', '-o', name], {
    cwd: folder,
  });
  return path.join(folder, name);
}

export function instrumented(module, kind) {
  const file = path.join(scratch(), 'counting.wasm');
  run(command, ['instrument', '--count', kind, module, '-o', file]);
  return file;
}

/** The data of a new instance, after `use` has had its exports. */
export function dataOf(counting, use, imports = {}) {
  const module = new WebAssembly.Module(fs.readFileSync(counting));
  const { exports } = new WebAssembly.Instance(module, imports);
  use(exports);
  return Buffer.from(collect(exports.__query_instruments));
}

/** What a host adds to collected data: one chunk between a header and an end. */
export function hostPart(tag, payload = []) {
  return fileOf([
    { tag: 'wsrc', payload: 'wasmscope\r\n\0' },
    { tag, payload },
    { tag: 'done', payload: Buffer.alloc(5) },
  ]);
}

/** One key of each function of a report, by name. */
export function column(report, key) {
  return Object.fromEntries(report.functions.map((entry) => [entry.name, entry[key]]));
}

/** Expects status 1, no output, and one line that holds each of `parts`. */
export function assertFails(args, ...parts) {
  const { status, stdout, stderr } = attempt(command, args);
  assert.equal(status, 1, stderr);
  assert.equal(stdout, '');
  assert.match(stderr, /^wasmscope: [^\n]+\n$/);
  for (const part of parts) {
    assert.ok(part instanceof RegExp ? part.test(stderr) : stderr.includes(part), stderr);
  }
}
