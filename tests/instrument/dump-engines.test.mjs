// `instrument --dump-at-exit` on real engines, none of which has any code for collecting.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  attempt,
  command,
  compile,
  corpus,
  driver,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';

// Each gives the command that runs a module with ./out as the guest's /out.
const engines = {
  wasmtime: () => (module, shares) => [
    command,
    'run',
    '-q',
    '--rate',
    '0',
    ...(shares ? ['--dir', '.'] : []),
    module,
  ],
  node(t) {
    const node = needTool(t, 'node/node');
    const host = path.join(root, 'tests/corpus/run-wasi.mjs');
    return node && ((module) => [node, '--no-warnings', host, module]);
  },
  wasmer(t) {
    const wasmer = needTool(t, 'wasmer/wasmer');
    const flags = ['-q', '--disable-cache', '--cache-dir', scratch()];
    return wasmer && ((module) => [wasmer, 'run', ...flags, '--volume', 'out:/out', module]);
  },
};

function dumping(module, kind, ...flags) {
  const file = path.join(scratch(), 'dumping.wasm');
  const dump = ['--dump-at-exit', '/out/app.counts'];
  run(command, ['instrument', '--count', kind, ...dump, ...flags, module, '-o', file]);
  return file;
}

function runOn(engine, module, { cwd = scratch(), shares = true, input = '' } = {}) {
  fs.mkdirSync(path.join(cwd, 'out'), { recursive: true });
  const [program, ...args] = engine(module, shares);
  return { ...attempt(program, args, { cwd, input }), cwd, file: path.join(cwd, 'out/app.counts') };
}

const callsOf = (file, module) =>
  reportOf(file, '--module', module)
    .functions.toSorted((a, b) => a.index - b.index)
    .map((entry) => entry.calls);

// Wasmer 7.0 lacks the features that the originals of these use.
const beyondWasmer = ['const-expr-indices.wat', 'tail-call-chain.wat'];

for (const name of fs.readdirSync(path.join(root, 'tests/cases'))) {
  const module = path.join(root, 'tests/cases', name);
  const text = fs.readFileSync(module, 'utf8');
  const status = Number(/expect: exit=(\d+)/.exec(text)[1]);
  const calls = [.../calls: (.*)/.exec(text)[1].matchAll(/=(\d+)(?= |$)/g)].map(([, n]) => +n);
  for (const [engineName, find] of Object.entries(engines)) {
    if (engineName === 'wasmer' && beyondWasmer.includes(name)) continue;
    test(`${name} gives its stated status and calls on ${engineName}`, (t) => {
      const engine = find(t);
      if (!engine) return;
      const result = runOn(engine, dumping(module, 'blocks'));
      assert.deepEqual([result.status, result.stdout, result.stderr], [status, '', '']);
      assert.deepEqual(callsOf(result.file, module), calls);
    });
  }
}

test('a program has the same block counts on every engine as under `run --count`', (t) => {
  const module = compile('deterministic.c');
  const cwd = scratch();
  const direct = attempt(command, ['run', '-q', '--count', 'blocks', '--dir', '.', module], {
    cwd,
  });
  const listing = (profile) =>
    run(command, ['annotate', '--threshold', '0', '--module', module, profile])
      .stdout.replace(/^[^]*?(?=^Functions:)/m, '') // Only a recording knows the times.
      .split('\n');
  const expected = listing(path.join(cwd, 'wasmscope.prof'));
  assert.ok(expected.length > 100);

  const copy = dumping(module, 'blocks');
  const files = [];
  for (const find of Object.values(engines)) {
    const engine = find(t);
    if (!engine) return;
    const result = runOn(engine, copy);
    assert.equal(result.status, direct.status);
    assert.deepEqual(listing(result.file), expected);
    files.push(fs.readFileSync(result.file));
  }
  for (const file of files) assert.deepEqual(file, files[0]);
});

test('stacks, whose data varies in length, are dumped as the export gives them', () => {
  const module = path.join(root, 'tests/cases/no-memory.wat');
  const queried = path.join(scratch(), 'queried');
  const engine = (copy) =>
    engines.wasmtime()(copy, true).toSpliced(2, 0, '--instrument-file', queried);
  const { file } = runOn(engine, dumping(module, 'stacks'));
  assert.deepEqual(fs.readFileSync(file), fs.readFileSync(queried));
  assert.deepEqual(callsOf(file, module), [1000, 2, 177, 1]);
});

test('SQLite prints what it did before, and leaves its counts', (t) => {
  const input = `CREATE TABLE t(n);
    WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 1000)
      INSERT INTO t SELECT n FROM c;
    SELECT count(*), sum(n) FROM t;`;
  const copy = dumping(corpus('sqlite'), 'calls');
  let expected;
  for (const name of ['node', 'wasmtime', 'wasmer']) {
    const engine = engines[name](t);
    if (!engine) return;
    expected ??= runOn(engine, corpus('sqlite'), { input }).stdout;
    assert.match(expected, /1000.500500/);
    const result = runOn(engine, copy, { input });
    assert.deepEqual([result.status, result.stdout, result.stderr], [0, expected, '']);
    const { functions } = reportOf(result.file, '--module', corpus('sqlite'));
    assert.equal(functions.find((entry) => entry.name === '_start').calls, 1);
    assert.ok(functions.find((entry) => entry.name === 'sqlite3StartTable').calls > 0);
  }
});

test('without a directory the program says so, and keeps its output and status', () => {
  const copy = dumping(wasiCommand('(call $say) (call $exit (i32.const 3))'), 'calls');
  const { status, stdout, stderr } = runOn(engines.wasmtime(), copy, { shares: false });
  assert.deepEqual([status, stdout], [3, 'ready\n']);
  assert.match(
    stderr,
    /^wasmscope: cannot write the counts to \/out\/app.counts: ENOTCAPABLE.*--dir/,
  );
});

test('a memory that is imported and exported again is borrowed too', () => {
  const library = saved('(module (memory (export "memory") 1))', 'library.wat');
  const module = saved(`(module (memory (export "memory") (import "lib" "memory") 1)
    (func (export "_start")))`);
  const engine = (copy) =>
    engines.wasmtime()(copy, true).toSpliced(2, 0, '--preload', `lib=${library}`);
  assert.deepEqual(callsOf(runOn(engine, dumping(module, 'calls')).file, module), [1]);
});

test('a trap keeps the earlier counts, but not under the name of its own', (t) => {
  const ending = wasiCommand('');
  const [ends, traps] = [ending, wasiCommand('unreachable')].map((file) => dumping(file, 'calls'));
  for (const find of Object.values(engines)) {
    const engine = find(t);
    if (!engine) return;
    const { file, cwd, status } = runOn(engine, traps);
    const left = () => fs.readdirSync(path.dirname(file));
    assert.notEqual(status, 0);
    assert.deepEqual(left(), []);
    for (const earlier of ['from one run', 'from another']) {
      fs.writeFileSync(file, earlier);
      runOn(engine, traps, { cwd });
      runOn(engine, traps, { cwd });
      assert.deepEqual(left(), ['app.counts.wasmscope-old']);
      assert.equal(fs.readFileSync(`${file}.wasmscope-old`, 'utf8'), earlier);
    }
    for (let i = 0; i < 2; i++) {
      assert.equal(runOn(engine, ends, { cwd }).stderr, '');
      assert.deepEqual(left(), ['app.counts']);
      assert.deepEqual(callsOf(file, ending), [0, 0, 0, 1]);
    }
  }
});

test('a file that Wasmer keeps in memory gets a line, and only there', (t) => {
  const module = wasiCommand('(call $say)');
  const wasmer = engines.wasmer(t);
  if (!wasmer) return;
  for (const dumpPath of ['app.counts', '/app.counts', '/tmp/app.counts']) {
    const copy = dumping(module, 'calls', '--dump-at-exit', dumpPath);
    const { status, stdout, stderr } = runOn(wasmer, copy);
    assert.deepEqual([status, stdout], [0, 'ready\n']);
    assert.match(stderr, /^wasmscope: the counts in \S*app\.counts.* are lost: Wasmer.*--volume/);
  }
  const cwd = scratch();
  fs.mkdirSync(path.join(cwd, '.private'));
  const copy = dumping(module, 'calls', '--dump-at-exit', 'app.counts');
  assert.equal(runOn(engines.wasmtime(), copy, { cwd }).stderr, '');
  assert.ok(fs.existsSync(path.join(cwd, 'app.counts')));
});

test('the guest gets the descriptor that it would have got, with or without an old file', (t) => {
  const module = saved(`(module
    (import "wasi_snapshot_preview1" "path_open"
      (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1)
    (data (i32.const 40) "own")
    (func (export "_start") (local $directory i32)
      (local.set $directory (i32.const 6))
      (loop (br_if 0 (call $open
        (local.tee $directory (i32.sub (local.get $directory) (i32.const 1)))
        (i32.const 0) (i32.const 40) (i32.const 3) (i32.const 1)
        (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 24))))
      (call $exit (i32.load (i32.const 24)))))`);
  const original = path.join(scratch(), 'original.wasm');
  run(driver('engine_translate'), ['assemble', module, original]);
  const copy = dumping(module, 'calls');
  for (const find of Object.values(engines)) {
    const engine = find(t);
    if (!engine) return;
    const { status, cwd } = runOn(engine, original);
    assert.ok(status > 3);
    assert.equal(runOn(engine, copy, { cwd }).status, status);
    assert.equal(runOn(engine, copy, { cwd }).status, status);
  }
});

const exit = '(import "wasi_snapshot_preview1" "proc_exit" (func $exit (type $exit)))';
const memory = '(memory (export "memory") 1)';
const leaving = '(func (export "_start") (call $exit (i32.const 5)))';
const shapes = {
  'a tail call': [`${memory} (func (export "_start") (return_call $exit (i32.const 5)))`, [1]],
  'a reference in a global': [
    `${memory} (global $g (ref $exit) (ref.func $exit))
     (func (export "_start") (return_call_ref $exit (i32.const 5) (global.get $g)))`,
    [1],
  ],
  "a table's initial value": [
    `${memory} (table 1 (ref $exit) (ref.func $leave))
     (func $leave (type $exit) (call $exit (local.get 0)))
     (func (export "_start") (call_indirect (type $exit) (i32.const 5) (i32.const 0)))`,
    [1, 1],
  ],
  'a reference within a struct': [
    `${memory} (type $box (struct (field (ref $exit))))
     (global $g (ref $box) (struct.new $box (ref.func $exit)))
     (func (export "_start") (call_ref $exit (i32.const 5) (struct.get $box 0 (global.get $g))))`,
    [1],
  ],
  'a reference that only an export declares': [
    `${memory} (export "leave" (func $exit))
     (func $main (export "_start")
       (drop (ref.func $main)) (call_ref $exit (i32.const 5) (ref.func $exit)))`,
    [1],
  ],
  'the start function': [
    `${memory} (func $early (call $exit (i32.const 5))) (start $early) (func (export "_start"))`,
    [1, 0],
  ],
  'a second import of it': [
    `${exit.replace('$exit', '$other')} ${memory}
     (func (export "_start") (call $other (i32.const 5)))`,
    [1],
  ],
  'a module whose memory has no pages': [`(memory (export "memory") 0) ${leaving}`, [1]],
  'a module with a 64-bit memory': [`(memory (export "memory") i64 0) ${leaving}`, [1]],
  'a module that exports its second memory': [`(memory 0 0) ${memory} ${leaving}`, [1]],
  'a module that hides its memory': [`(memory 1) ${leaving}`, [1]],
  'a module whose only memory holds counters': [leaving, [1], '--storage', 'memory'],
};

for (const [name, [fields, calls, ...flags]] of Object.entries(shapes)) {
  test(`proc_exit is noticed through ${name}`, () => {
    const module = saved(`(module (type $exit (func (param i32))) ${exit} ${fields})`);
    const result = runOn(engines.wasmtime(), dumping(module, 'blocks', ...flags));
    assert.deepEqual([result.status, result.stderr], [5, '']);
    assert.deepEqual(callsOf(result.file, module), calls);
  });
}
