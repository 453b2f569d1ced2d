// Inputs that gzip compressed, and what is said of files that are neither modules nor profiles.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { assertFails, column } from '../support/counted.mjs';
import { attempt, command, reportOf, root, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';
import { withoutSections } from '../support/symbols.mjs';

// Random data keeps the compressed file longer than one read.
const noise = Array.from({ length: 3e5 }, (_, i) => Math.sin(i).toFixed(9).slice(-4)).join('');
const bytes = assembled(`(module (memory 20) (data (i32.const 0) "${noise}")
  (func $leaf) (func $main (export "_start") (call $leaf) (call $leaf)))`);
const module = saved(bytes, 'app.wasm');

/** A copy that the real gzip compressed, which keeps the file's name in its header. */
function compressed(file) {
  const copy = path.join(scratch(), path.basename(file));
  fs.copyFileSync(file, copy);
  run('gzip', [copy]);
  return `${copy}.gz`;
}

const packed = compressed(module);
const output = () => path.join(scratch(), 'out');
const recording = output();
run(command, ['run', '--count', 'calls', '-o', recording, packed]);

test('a compressed module runs, and is the module that it holds', () => {
  for (const options of [[], ['--module', module], ['--module', packed]]) {
    assert.deepEqual(column(reportOf(recording, ...options), 'calls'), { leaf: 2, main: 1 });
  }
  const copies = [module, packed].map((file) => {
    const copy = output();
    run(command, ['instrument', file, '-o', copy]);
    return fs.readFileSync(copy);
  });
  assert.deepEqual(copies[0], copies[1]);
});

test('a compressed module finds its symbol map', () => {
  const bare = compressed(saved(withoutSections(bytes, /^name$/), 'app.wasm'));
  fs.writeFileSync(bare.replace(/gz$/, 'symbols'), '0:leaf\n1:_start\n');
  const { stdout } = run(command, ['symbolize', '--module', bare], { input: 'wasm-function[0]' });
  assert.equal(stdout, 'leaf');
});

test('a compressed module is never replaced', () => {
  const before = fs.readFileSync(packed);
  assertFails(['report', recording, '-o', packed], 'would replace it');
  assertFails(['instrument', packed, '-o', packed], 'the output is not compressed');
  assert.deepEqual(fs.readFileSync(packed), before);
});

test('compressed profiles read as the plain ones, also joined, padded and from a pipe', () => {
  const input = fs.readFileSync(compressed(recording));
  const piped = run(command, ['report', '--format', 'json', '-'], { input });
  assert.deepEqual(JSON.parse(piped.stdout), reportOf(recording));
  const joined = saved(Buffer.concat([input, input, Buffer.alloc(512)]), 'two.gz');
  assert.deepEqual(column(reportOf(joined), 'calls'), { leaf: 4, main: 2 });

  const folder = path.join(root, 'tests/fixtures/pulley');
  const name = fs.readdirSync(folder).find((name) => name.endsWith('.data'));
  const pulley = saved(fs.readFileSync(path.join(folder, name)), 'pulley-1.data');
  assert.deepEqual(reportOf(compressed(pulley)).functions, reportOf(pulley).functions);
});

test('gzip data that is cut off or damaged is refused', () => {
  const whole = fs.readFileSync(packed);
  assert.ok(whole.length > 2 ** 19);
  const refuse = (bytes, cause) =>
    assertFails(['instrument', saved(bytes, 'a.gz'), '-o', output()], cause);
  for (const size of [2, 20, 4096, 4096 + 2 ** 18, whole.length - 1]) {
    refuse(whole.subarray(0, size), `gzip data is cut off at offset 0x${size.toString(16)}`);
  }
  const changed = Buffer.from(whole);
  changed[whole.length - 6] ^= 1;
  refuse(changed, 'gzip data is damaged');
  refuse(Buffer.concat([whole, Buffer.from('more')]), 'gzip data is damaged');
});

test('a refused file is called what it is', () => {
  const exported = (format) => {
    const file = output();
    run(command, ['report', recording, '--format', format, '-o', file]);
    return file;
  };
  const cwd = scratch();
  run(process.execPath, ['--heap-prof', '--heap-prof-name=heap', '-e', '0'], { cwd });
  run('tar', ['czf', 'all.tgz', 'heap'], { cwd });
  const kinds = [
    ['perhaps a pprof profile', exported('pprof')],
    ['for Firefox Profiler', exported('firefox')],
    ['for speedscope', exported('speedscope')],
    ['a Callgrind profile', exported('callgrind')],
    ['it is HTML', exported('html')],
    ['it is text', exported('text')],
    ['a heap profile of V8', path.join(cwd, 'heap')],
    ['a tar archive', path.join(cwd, 'all.tgz')],
    ['a heap snapshot', saved('{"snapshot":{"meta":{"node_fields":[]}},"nodes":[],"samples":[]}')],
    ['Brotli', saved(zlib.brotliCompressSync(bytes.subarray(0, 999)), 'app.wasm.br')],
    ['it is gzip data', saved(zlib.gzipSync(fs.readFileSync(packed)))],
    ['Git LFS', saved('version https://git-lfs.github.com/spec/v1\n')],
    ['(ELF)', command],
  ];
  for (const [kind, file] of kinds) {
    for (const args of [
      ['report', '--module', module],
      ['instrument', '-o', output()],
    ]) {
      const { status, stderr } = attempt(command, [...args, file]);
      assert.equal(status, 1);
      assert.ok(stderr.includes(kind) && !stderr.includes('wasm-split'), `${kind}: ${stderr}`);
    }
  }
});
