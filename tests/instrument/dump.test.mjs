// `instrument --dump-at-exit` against a WASI that the test controls, and what it refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { collect } from '../support/collect.mjs';
import { attempt, driver, needTool, run } from '../support/harness.mjs';
import {
  assembled,
  instrumented,
  moduleOf,
  number,
  repeated,
  section,
  tryToInstrument,
} from '../support/instrument.mjs';

const [EACCES, EBADF, EINTR, ENOENT, ENOSPC] = [2, 8, 27, 44, 51];
const [CHARACTER_DEVICE, REGULAR, LINK] = [2, 4, 7];
const FILE = 2000;

function commandOf({ body = '', memory = '(memory (export "memory") 1)' } = {}) {
  return assembled(`(module (import "host" "call" (func $host)) ${memory}
    ${'(func)'.repeat(200)}
    (func $main (export "_start") (local $own i32) (call $host) ${body}))`);
}
const plain = commandOf();
const fresh = { type: REGULAR, size: 1 };
const old = { type: REGULAR, size: 99 };

/** Runs a copy, and checks that it leaves the memory as it was. */
function runCopy(
  dumpPath,
  { module = plain, kind = 'calls', preopens = { 3: '.' }, files = {}, ...hooks } = {},
) {
  const { bytes } = instrumented(module, kind, '--dump-at-exit', dumpPath);
  const seen = { created: [], written: { 2: [], [FILE]: [] } };
  const memory = () => Buffer.from(exports.memory.buffer);
  const text = (at, size) => memory().toString('utf8', at, at + size);
  const wasi = {
    path_filestat_get(fd, lookup, at, size, result) {
      const file = files[text(at, size)];
      if (!file) return ENOENT;
      memory().fill(0, result, result + 64);
      memory().writeUInt8(file.type, result + 16);
      memory().writeUInt32LE(file.size, result + 32);
      return 0;
    },
    path_rename(fd, at, size, newFd, newAt, newSize) {
      if (hooks.renameError) return hooks.renameError;
      files[text(newAt, newSize)] = files[text(at, size)];
      delete files[text(at, size)];
      return 0;
    },
    path_unlink_file: (fd, at, size) => void delete files[text(at, size)],
    fd_prestat_get(fd, at) {
      if (!(fd in preopens)) return EBADF;
      memory().writeUInt8(0, at);
      memory().writeUInt32LE(Buffer.byteLength(preopens[fd]), at + 4);
      return 0;
    },
    fd_prestat_dir_name: (fd, at) => void memory().write(preopens[fd], at),
    path_open(fd, lookup, at, size, flags, rights, inherited, fdFlags, result) {
      seen.created.push([fd, text(at, size)]);
      if (!hooks.openError) files[text(at, size)] ??= fresh;
      memory().writeUInt32LE(FILE, result);
      return hooks.openError;
    },
    fd_write(fd, vector, count, result) {
      const [at, size] = [0, 4].map((field) => memory().readUInt32LE(vector + field));
      const taken = hooks.take?.(fd, size) ?? size;
      if (taken < 0) return -taken;
      seen.written[fd].push(Buffer.from(memory().subarray(at, at + taken)));
      memory().writeUInt32LE(taken, result);
      return 0;
    },
    fd_close: () => hooks.closeError,
  };
  const call = () => {
    assert.ok(memory().equals(before));
    hooks.during?.(exports, preopens);
  };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), {
    wasi_snapshot_preview1: wasi,
    host: { call },
  });
  const before = Buffer.from(memory().fill('the guest owns this'));
  exports._start();
  assert.ok(memory().subarray(0, before.length).equals(before));
  return {
    created: seen.created,
    stderr: String(Buffer.concat(seen.written[2])),
    isWhole: Buffer.concat(seen.written[FILE]).equals(collect(exports.__query_instruments)),
  };
}

const succeeded = (fd, name) => ({ created: [[fd, name]], stderr: '', isWhole: true });

test('the file holds what the export gives, and the memory is as it was', () => {
  for (const kind of ['order', 'calls', 'blocks']) {
    assert.deepEqual(runCopy('c', { kind }), succeeded(3, 'c'));
  }
});

test('a shared or empty memory is borrowed and given back', () => {
  for (const limits of ['1 1 shared', '0']) {
    const module = commandOf({ memory: `(memory (export "memory") ${limits})` });
    assert.deepEqual(runCopy('c', { module }), succeeded(3, 'c'));
  }
});

test('short and interrupted writes lose nothing', () => {
  let turn = 0;
  const take = (fd, size) => (turn++ % 3 === 0 ? -EINTR : Math.min(size, 1 + (turn % 13)));
  assert.deepEqual(runCopy('c', { take }), succeeded(3, 'c'));
});

test('the path is found under the longest name, and the last of equal ones', () => {
  const long = `${'d/'.repeat(2040)}c`;
  for (const [dumpPath, names, fd, rest] of [
    ['/out/c', ['/'], 3, 'out/c'],
    ['.//out/./c', ['out', '.'], 3, 'c'],
    ['out/c', ['.', '/out//', '/ou', '/out/c', '/outer'], 4, 'c'],
    ['/a/b/c', ['./a/b\0', '/a'], 3, 'c'],
    ['c', ['/', '.', 'x'.repeat(5000)], 4, 'c'],
    ['../c', ['..', '.'], 3, 'c'],
    ['.a/größe', ['a', '.a', ''], 4, 'größe'],
    [long, ['.', 'd/'.repeat(2039)], 4, 'd/c'],
  ]) {
    const preopens = Object.fromEntries(names.map((name, i) => [3 + i, name]));
    assert.deepEqual(runCopy(dumpPath, { preopens }), succeeded(fd, rest));
  }
});

test('a directory is found after the guest renumbers it or closes others', () => {
  const during = (exports, preopens) => {
    preopens[900] = preopens[4];
    delete preopens[3];
    delete preopens[4];
  };
  assert.deepEqual(runCopy('b/c', { preopens: { 3: 'a', 4: 'b' }, during }), succeeded(900, 'c'));
});

test('no other directory stands in for one that the guest closed', () => {
  const during = (exports, preopens) => delete preopens[4];
  const { created, stderr } = runCopy('b/c', { preopens: { 3: '.', 4: 'b' }, during });
  assert.deepEqual(created, []);
  assert.match(stderr, /to b\/c: EBADF; the program closed its directory/);
});

test('a failure is one line that names the file and the errno', () => {
  const hint = '; pass its directory to the engine, with --dir or --volume';
  for (const [options, ending] of [
    [{ preopens: { 3: 'elsewhere' } }, `ENOTCAPABLE${hint}`],
    [{ openError: ENOENT, take: () => 1 }, `ENOENT${hint}`],
    [{ take: (fd, size) => (fd === FILE ? -ENOSPC : size) }, 'ENOSPC'],
    [{ take: (fd, size) => (fd === FILE ? 0 : size) }, 'EIO'],
    [{ closeError: 19 }, 'EDQUOT'],
    [{ closeError: 999 }, 'an unknown error'],
  ]) {
    const { stderr } = runCopy('a\n\x1b', options);
    assert.equal(stderr, `wasmscope: cannot write the counts to a\\n\\x1b: ${ending}\n`);
  }
});

test('earlier counts are kept until the new ones are whole', () => {
  const take = (fd, size) => (fd === FILE ? -ENOSPC : size);
  for (const name of ['c', 'd/'.repeat(2040) + 'c']) {
    const files = { [name]: old };
    for (const failure of [{ take }, { openError: EACCES }, { closeError: ENOSPC }]) {
      runCopy(name, { files, ...failure });
      assert.deepEqual(files, { [`${name}.wasmscope-old`]: old });
    }
    assert.deepEqual(runCopy(name, { files }), succeeded(3, name));
    assert.deepEqual(files, { [name]: fresh });
  }
});

test('only a regular file is renamed or removed, and counts that must stay get a line', () => {
  const remain = 'wasmscope: until this run ends, earlier counts remain in c: ';
  for (const [file, hooks, stderr] of [
    [{ type: CHARACTER_DEVICE, size: 0 }, {}, ''],
    [{ type: LINK, size: 9 }, {}, `${remain}ELOOP\n`],
    [old, { renameError: EACCES }, `${remain}EACCES\n`],
  ]) {
    const files = { c: file };
    assert.deepEqual(runCopy('c', { files, ...hooks }), { ...succeeded(3, 'c'), stderr });
    runCopy('c', { files, ...hooks, closeError: ENOSPC });
    assert.deepEqual(files, { c: file });
  }
});

test('_start dumps once when the host or the guest enters it again', () => {
  let entries = 0;
  const during = (exports) => entries++ < 3 && exports._start();
  assert.deepEqual(runCopy('c', { during }), succeeded(3, 'c'));
  const module = commandOf({
    memory: '(memory (export "memory") 1) (global $again (mut i32) (i32.const 1))',
    body: '(if (global.get $again) (then (global.set $again (i32.const 0)) (call $main)))',
  });
  assert.deepEqual(runCopy('c', { module }), succeeded(3, 'c'));
});

test('the notice lists the added imports, and names stay with their functions', (t) => {
  const module = assembled(`(module
    (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
    (func $first) (func $main (export "_start") (local $own i64) (call $first)))`);
  const { file, notices } = instrumented(module, 'calls', '--dump-at-exit', 'c');
  assert.match(
    notices[0],
    /WASI: fd_prestat_get, fd_prestat_dir_name, path_open, fd_write, path_filestat_get, path_rename, path_unlink_file; /,
  );
  assert.match(notices[1], /the copy gains a memory$/);
  const tool = needTool(t, 'wabt/wasm2wat');
  if (!tool) return;
  const text = run(tool, [file]).stdout;
  assert.match(text, /"fd_close" \(func \$close /);
  assert.match(text, /\(func \$main [^\n]*\s+\(local \$own i64\)[^]*?call \$first\)/);
});

test('counters that fill the globals leave room for the dump', () => {
  const globals = section(6, number(999_992), repeated(999_992, 0x7f, 0, 0x41, 0, 0x0b));
  const module = moduleOf(
    section(1, 1, 0x60, 0, 0),
    section(3, 4, repeated(4, 0)),
    section(5, 1, 0, 1),
    globals,
    section(7, 1, '_start', 0, 0),
    section(10, 4, repeated(4, 2, 0, 0x0b)),
  );
  const { bytes, notices } = instrumented(module, 'calls', '--dump-at-exit', 'c');
  assert.match(notices[0], /SIMD/);
  assert.ok(WebAssembly.validate(bytes));
});

test('a damaged name section is dropped with a notice', () => {
  const module = assembled('(module (func (export "_start")))');
  const damaged = Buffer.concat([module, section(0, 'name', 1, 3, 1, 0, 9)]);
  const { bytes, notices } = instrumented(damaged, 'calls', '--dump-at-exit', 'c');
  assert.match(notices[0], /the name section is damaged/);
  assert.deepEqual(WebAssembly.Module.customSections(new WebAssembly.Module(bytes), 'name'), []);
});

test('what is no command, or cannot call WASI, is refused', () => {
  const start = '(func (export "_start"))';
  for (const [fields, cause] of [
    ['(func (export "_initialize"))', /only a WASI preview 1 command.*no function _start/],
    ['(global (export "_start") i32 (i32.const 0))', /no function _start/],
    ['(func (export "_start") (param i32))', /_start has parameters/],
    [`(import "wasi_unstable" "proc_exit" (func (param i32))) ${start}`, /from wasi_unstable/],
    [`(import "wasi_snapshot_preview1" "fd_write" (func)) ${start}`, /fd_write does not have/],
    [`(memory (export "memory") 0 0) ${start}`, /can never hold the 1024 bytes/],
    [`(func (export "memory")) ${start}`, /'memory' is not a memory/],
  ]) {
    const result = tryToInstrument(assembled(`(module ${fields})`), 'calls', '--dump-at-exit', 'c');
    assert.equal(result.status, 1);
    assert.match(result.stderr, /^wasmscope: [^\n]*app\.wasm: [^\n]+\n$/);
    assert.match(result.stderr, cause);
    assert.ok(!fs.existsSync(result.file));
  }
});

test('a path that names no file is a wrong command line', () => {
  for (const dumpPath of ['', '-', 'out/', '.', 'a/..', 'x'.repeat(4096)]) {
    assert.equal(tryToInstrument(plain, 'calls', '--dump-at-exit', dumpPath).status, 2);
  }
});

test('the library writes the same module as the command', () => {
  const library = (dumpPath) =>
    attempt(driver('public_instrument'), ['2', 'later', '0', dumpPath], {
      input: plain,
      encoding: 'buffer',
    });
  const { bytes } = instrumented(plain, 'calls', '--dump-at-exit', 'c');
  assert.equal(library('c').stdout, String(bytes));
  assert.match(library('out/').stderr, /error: the path to dump to must name a file/);
});
