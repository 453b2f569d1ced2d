// `run` treats a guest as `wasmtime run` does.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  attempt,
  command,
  compile,
  corpusFolder,
  emulated,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { saved, wasiCommand, wasiPrelude } from '../support/modules.mjs';

const quietly = (args, options) =>
  attempt(command, ['run', '-q', ...args], { cwd: scratch(), ...options });
const showEnvironment = compile('show-environment.c');

test('arguments, variables, directories and input reach the guest', () => {
  const folder = path.dirname(saved('from a file\n', 'note.txt'));
  const options = [
    // The source is in another project than the module, which would get a notice.
    '--no-sources',
    '--dir',
    `${folder}::/data`,
    '--env',
    'A=b=c',
    '--env',
    'MINE',
    '--env',
    'UNSET',
  ];
  const result = quietly([...options, showEnvironment, '/data/note.txt', '-', '--rate', 'é'], {
    input: 'from standard input\n',
    env: { ...process.env, MINE: 'mine' },
  });
  assert.equal(result.stderr, '');
  assert.deepEqual(result.stdout.split('\n'), [
    'argument show-environment.wasm',
    'argument /data/note.txt',
    'argument -',
    'argument --rate',
    'argument é',
    'variable A=b=c',
    'variable MINE=mine',
    'from a file',
    'from standard input',
    '',
  ]);
});

test('the guest has no files and no variables unless it is given them', () => {
  const secret = saved('secret', 'secret.txt');
  assert.equal(
    quietly(['--argv0', 'other', showEnvironment, secret]).stdout,
    `argument other\nargument ${secret}\n`,
  );
});

test('an option after the module gets a warning', () => {
  const result = run(command, ['run', showEnvironment, '--rate=5'], { cwd: scratch() });
  assert.match(result.stderr, /--rate=5 follows the module, so it goes to the guest/);
});

for (const [name, body, status, message] of [
  ['a return', '', 0, /^$/],
  ['an exit', '(call $exit (i32.const 125))', 125, /^$/],
  ['an exit status that WASI forbids', '(call $exit (i32.const 126))', 1, /invalid exit status/],
  ['a trap', 'unreachable', 134, /app.wat: wasm trap: .*unreachable.*\n.* in main at app.wat:0x/],
  [
    'a stack overflow',
    '(call $forever)',
    134,
    /call stack exhausted[^]*\(\d+ times\)[^]*max-wasm-stack/,
  ],
]) {
  test(`${name} gives status ${status} and a complete recording`, () => {
    const cwd = scratch();
    const result = quietly([wasiCommand(`(call $say) ${body}`)], { cwd });
    assert.deepEqual([result.status, result.stdout], [status, 'ready\n']);
    assert.match(result.stderr, message);
    assert.ok(reportOf(path.join(cwd, 'wasmscope.prof')).run.ending);
  });
}

test('an uncaught exception gives status 1', () => {
  const result = quietly([saved('(module (tag $t) (func (export "_start") (throw $t)))')]);
  assert.equal(result.status, 1);
  assert.match(result.stderr, /exception/);
});

test('a trap is shown with its source lines and inlined frames', () => {
  const result = quietly([compile('crash.c')]);
  assert.equal(result.status, 134);
  assert.match(
    result.stderr,
    /out of bounds memory access\n.* in peek at .*crash.c:5\n.* in work at .*crash.c:10\n.* in main at .*crash.c:14\n/,
  );
});

test('each module of tests/cases ends with its stated status', () => {
  const folder = path.join(root, 'tests/cases');
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name);
    const [, status] = /expect: exit=(\d+)/.exec(fs.readFileSync(file, 'utf8'));
    assert.equal(quietly([file]).status, Number(status), name);
  }
});

const reactor = saved(`(module
  (global $base (mut i64) (i64.const 0))
  (func (export "_initialize") (global.set $base (i64.const 100)))
  (func (export "add") (param i32 i64) (result i32 i64)
    (local.get 0) (i64.add (local.get 1) (global.get $base)))
  (func (export "floats") (param f32 f64) (result f32 f64) (local.get 0) (local.get 1))
  (func (export "vector") (param v128))
  (func (export "others") (result v128 funcref anyref)
    (v128.const i64x2 1 1) (ref.null func) (ref.i31 (i32.const 1))))`);

test('--invoke initialises a reactor, parses arguments and prints results', () => {
  const invoke = (name, ...args) => quietly(['--invoke', name, reactor, ...args]).stdout;
  assert.equal(invoke('add', '-5', '0x10', 'ignored'), '-5\n116\n');
  assert.equal(invoke('floats', '0.1', '1e21'), '0.1\n1000000000000000000000\n');
  assert.equal(invoke('floats', '-0', '1.25e-3'), '-0\n0.00125\n');
  assert.equal(invoke('floats', 'nan', '-123.5'), 'NaN\n-123.5\n');
  assert.equal(invoke('others'), `${2n ** 64n + 1n}\n<null funcref>\n<anyref>\n`);
});

test('a wrong --invoke is found before anything runs', () => {
  for (const [args, message] of [
    [['absent', reactor], /no function is exported as 'absent'/],
    [['add', reactor, '1'], /'add' takes 2 arguments, and has 1/],
    [['add', reactor, '4294967296', '1'], /argument 1 of 'add': '4294967296' is not an i32/],
    [['vector', reactor, '1'], /only i32, i64, f32 and f64/],
  ]) {
    const cwd = scratch();
    const result = quietly(['--invoke', ...args], { cwd });
    assert.equal(result.status, 1);
    assert.match(result.stderr, message);
    assert.deepEqual(fs.readdirSync(cwd), []);
  }
});

test('a preloaded module is linked, and profiled under its own name', () => {
  const library = saved(`(module ${wasiPrelude} (export "spin" (func $spin)))`, 'library.wat');
  const main = saved(`(module (import "lib" "spin" (func $spin (param i32)))
    (func (export "_start") (call $spin (i32.const 200000000))))`);
  const cwd = scratch();
  assert.equal(quietly(['--preload', `lib=${library}`, main], { cwd }).status, 0);
  const [hottest] = reportOf(path.join(cwd, 'wasmscope.prof')).functions;
  assert.deepEqual([hottest.module, hottest.name], ['library.wat', 'spin']);
});

test('a trap while preloading is a trap', () => {
  const library = saved('(module (func $f unreachable) (start $f))', 'library.wat');
  const result = quietly([
    '--preload',
    `lib=${library}`,
    saved('(module (func (export "_start")))'),
  ]);
  assert.equal(result.status, 134);
  assert.match(result.stderr, /library.wat: .*unreachable/);
});

test('-W sets limits and proposals', () => {
  const status = (setting, module) => quietly(['-W', setting, module]).status;
  const grows = wasiCommand(
    '(call $exit (i32.eqz (i32.add (memory.grow (i32.const 4)) (i32.const 1))))',
  );
  assert.deepEqual(
    [status('max-memory-size=0x10_0000', grows), status('max-memory-size=65536', grows)],
    [0, 1],
  );
  const spins = wasiCommand('(call $spin (i32.const 1000))');
  assert.deepEqual(
    [status('fuel=100000,max-instances=1', spins), status('fuel=100', spins)],
    [0, 134],
  );

  const deep = saved(`(module (func $down (param i32)
      (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))))
    (func (export "_start") (call $down (i32.const 500000))))`);
  assert.deepEqual([status('max-wasm-stack=64_000_000', deep), status('gc', deep)], [0, 134]);

  const imports = saved('(module (import "a" "b" (func $b)) (func (export "_start") (call $b)))');
  assert.deepEqual(
    [status('unknown-imports-default', imports), status('unknown-imports-trap=y', imports)],
    [0, 1],
  );
  const wide = saved('(module (memory 1 (pagesize 1)) (func (export "_start")))');
  assert.deepEqual(
    [status('all-proposals', wide), status('all-proposals,custom-page-sizes=n', wide)],
    [0, 1],
  );
});

test('every switch of -W can be turned off and on', () => {
  const keys = [...run(command, ['run', '-W', 'help']).stdout.matchAll(/-W (\S+)\[=y\|n\]/g)];
  assert.ok(keys.length > 15);
  const empty = saved('(module (func (export "_start")))');
  for (const [, key] of keys) {
    for (const value of 'ny') {
      const result = quietly(['-W', `${key}=${value}`, empty]);
      assert.deepEqual([result.status, result.stderr], [0, ''], `${key}=${value}`);
    }
  }
});

test('a text module reads the same with a byte-order mark and other line ends', () => {
  const text = `;; comment\n(module ${wasiPrelude}\n;; comment\n(func (export "_start") (call $say)))`;
  for (const variant of [`\ufeff${text}`, text.replaceAll('\n', '\r\n'), `\n\n${text}\n`]) {
    assert.equal(quietly([saved(variant)]).stdout, 'ready\n');
  }
  assert.match(quietly([saved(Buffer.from(`\ufeff${text}`, 'utf16le'))]).stderr, /UTF-16/);
});

test('--rate 0 leaves the last recording alone', () => {
  const cwd = path.dirname(saved('earlier', 'wasmscope.prof'));
  assert.equal(quietly(['--rate', '0', wasiCommand('(call $say)')], { cwd }).stdout, 'ready\n');
  assert.deepEqual(fs.readdirSync(cwd), ['wasmscope.prof']);
});

test('SQLite prints what it prints unprofiled, and then comes a summary', () => {
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const recording = path.join(scratch(), 'sqlite.prof');
  const result = run(command, ['run', '-o', recording, 'sqlite.wasm'], {
    cwd: corpusFolder,
    input,
  });
  assert.match(createHash('sha256').update(result.stdout).digest('hex'), /^427c548e49750975/);
  assert.match(result.stderr, /%.*sqlite3VdbeExec[^]*%.*sqlite3\.c:\d+/);
});

test('an unprivileged user can profile', (t) => {
  if (emulated) return t.skip('the command is a wrapper, which cannot be copied');
  const cwd = scratch();
  const options = { cwd };
  let program = command;
  if (process.getuid() === 0) {
    // The checkout and the cache may be closed to other users.
    const [, library] = /libwasmtime.so => (\S+)/.exec(run('ldd', [command]).stdout);
    program = path.join(cwd, 'wasmscope');
    fs.copyFileSync(command, program);
    fs.copyFileSync(library, path.join(cwd, 'libwasmtime.so'));
    fs.chmodSync(path.dirname(cwd), 0o755);
    fs.chmodSync(cwd, 0o777);
    Object.assign(options, {
      uid: 65534,
      gid: 65534,
      env: { LD_LIBRARY_PATH: cwd, HOME: '/nonexistent' },
    });
  }
  t.diagnostic(`as user ${options.uid ?? process.getuid()}`);
  fs.copyFileSync(wasiCommand('(call $spin (i32.const 200000000))'), path.join(cwd, 'app.wat'));
  run(program, ['run', 'app.wat'], options);
  assert.equal(reportOf(path.join(cwd, 'wasmscope.prof')).functions[0].name, 'spin');
});
