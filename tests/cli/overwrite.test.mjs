// No output destroys what a profile is read with, or leaves a temporary.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildModule, dataOf, instrumented } from '../support/counted.mjs';
import { attempt, command, reportOf, root, run, scratch } from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';

const read = (file) => fs.readFileSync(file);
const module = buildModule();
const text = wasiCommand('(call $spin (i32.const 5))');
const profile = path.join(scratch(), 'app.prof');
run(command, ['run', '-q', '--count', 'blocks', '-o', profile, text]);

function assertKept(file, args, options) {
  const before = read(file);
  const { status, stderr } = attempt(command, args, { input: '', ...options });
  assert.equal(status, 1, args.join(' '));
  assert.match(stderr, /would replace it\n$/);
  assert.ok(read(file).equals(before));
}

function waysTo(file) {
  const [soft, hard] = [path.join(scratch(), 'soft'), path.join(scratch(), 'hard')];
  fs.symlinkSync(file, soft);
  fs.linkSync(file, hard);
  return /\.(symbols|rs)$/.test(file) ? [file, soft] : [file, soft, hard];
}

const views = [
  ['report', profile],
  ['annotate', profile],
  ['diff', profile, profile],
];
const sourceMap = saved('\ufeff{\r\n "version": 3,\r\n "sources" : [], "mappings": ""}', 'map');
const symbolMap = saved('0:main\n', 'app.js.symbols');

for (const [what, file] of [
  ['a module', module],
  ['a source map', sourceMap],
  ['a symbol map', symbolMap],
  ['a source file', saved('fn main() {}', 'main.rs')],
]) {
  test(`no report or recording replaces ${what}, also through a link`, () => {
    for (const output of waysTo(file)) {
      for (const args of [
        ...views,
        ['merge', profile],
        ['symbolize', '--module', text],
        ['wasm-split', '--merge-profiles', profile],
      ]) {
        assertKept(file, [...args, '-o', output]);
      }
      assertKept(file, ['run', '-o', output, text]);
      assertKept(file, ['run', '--rate', '0', '--instrument-file', output, text]);
      assertKept(file, ['node', '-o', output, 'app.js']);
    }
  });
}

test('a profiled module in the text format is known by its recorded path', () => {
  for (const output of waysTo(text)) {
    for (const args of [...views, ['merge', profile]]) assertKept(text, [...args, '-o', output]);
  }
});

test('a source of any name is known by the debug data', () => {
  const source = saved('__attribute__((export_name("_start"))) void start(void) {}', 'app.inc');
  const cwd = path.dirname(source);
  const flags = [
    '--target=wasm32',
    '-g',
    '-nostdlib',
    '-Wl,--no-entry',
    '-fdebug-compilation-dir=.',
  ];
  run('clang', [...flags, '-xc', 'app.inc', '-o', 'app.wasm'], { cwd });
  run(command, ['run', '-q', '--count=blocks', '--no-sources', '-o', 'a.prof', 'app.wasm'], {
    cwd,
  });
  for (const output of waysTo(source)) {
    for (const args of [
      ['report', 'a.prof'],
      ['annotate', 'a.prof'],
      ['diff', profile, 'a.prof'],
      ['merge', 'a.prof'],
      ['size', 'app.wasm'],
    ]) {
      assertKept(source, [...args, '-o', output], { cwd });
    }
  }
});

test('no other kind of output replaces a recording', () => {
  const other = saved(read(profile), 'other.prof');
  for (const args of [
    ...views,
    ['size', module],
    ['instrument', module],
    ['symbolize', '--module', text],
    ['wasm-split', '--instrument', module],
    ['wasm-split', '--merge-profiles', profile],
  ]) {
    assertKept(other, [...args, '-o', other]);
  }
});

test('merge keeps the recording that it replaces, unless that is an input', () => {
  const sum = saved(read(profile), 'sum.prof');
  const { total } = reportOf(profile);
  run(command, ['merge', profile, sum, '-o', sum]);
  assert.deepEqual(fs.readdirSync(path.dirname(sum)), ['sum.prof']);
  run(command, ['merge', profile, '-o', sum]);
  assert.deepEqual([reportOf(sum).total, reportOf(`${sum}.old`).total], [total, 2 * total]);
});

test('a profile on standard input is an input too', () => {
  const descriptor = fs.openSync(profile, 'r');
  const options = { input: undefined, stdio: [descriptor, 'pipe', 'pipe'] };
  assertKept(profile, ['report', '-', '-o', profile], options);
  fs.closeSync(descriptor);
});

test("merge does not replace an input in another tool's format", () => {
  const file = saved(
    read(path.join(root, 'tests/fixtures/pulley/pulley-scalar.data')),
    'pulley-1.data',
  );
  assertKept(file, ['merge', file, '-o', file]);
});

test('every export can replace its own earlier file', () => {
  const cwd = scratch();
  for (const name of ['a.json', 'a.firefox.json', 'a.speedscope.json', 'a.html', 'a.wat']) {
    for (let i = 0; i < 2; i++) run(command, ['report', profile, '-o', name], { cwd });
  }
});

function customSection(name, payload) {
  const contents = [name.length, ...Buffer.from(name), ...payload];
  return Buffer.from([0, contents.length, ...contents]);
}

for (const instrument of [['instrument'], ['wasm-split', '--instrument']]) {
  test(`${instrument[0]} keeps the original that it replaces`, () => {
    for (const piped of [false, true]) {
      const file = saved(read(module), 'app.wasm');
      fs.writeFileSync(`${file}.orig`, 'of the build before');
      const args = [...instrument, piped ? '-' : file, '-o', file];
      const { stderr } = run(command, args, { input: piped ? read(module) : '' });
      assert.ok(stderr.includes(`kept the original as ${file}.orig`), stderr);
      assert.ok(read(`${file}.orig`).equals(read(module)));
      assert.equal(String(read(`${file}.orig.old`)), 'of the build before');
      assert.equal(attempt(command, [...instrument, file, '-o', file]).status, 1);
      assert.ok(read(`${file}.orig`).equals(read(module)));
    }
  });

  test(`${instrument[0]} does not replace debug data`, () => {
    const linking = Buffer.concat([read(module), customSection('external_debug_info', [1, 100])]);
    const input = saved(linking, 'app.wasm');
    const debug = path.join(path.dirname(input), 'd');
    const header = read(module).subarray(0, 8);
    fs.writeFileSync(debug, Buffer.concat([header, customSection('.debug_info', [])]));
    for (const file of [debug, sourceMap, symbolMap]) {
      assertKept(file, [...instrument, input, '-o', file]);
    }
  });
}

test('a report says where the original of a module that was replaced is', () => {
  const file = saved(read(module), 'app.wasm');
  run(command, ['instrument', '--count', 'calls', file, '-o', file]);
  const data = saved(
    dataOf(instrumented(module, 'calls'), ({ work }) => work(0, 5)),
    'counts',
  );
  assert.ok(attempt(command, ['report', data, '--module', file]).stderr.includes(`${file}.orig`));
  const { total } = reportOf(data, '--module', module);
  assert.equal(reportOf(data, '--module', `${file}.orig`).total, total);
});

test('the kept original finds the symbol map of its module', () => {
  // (module (func (export "work") (call 1)) (func))
  const file = path.join(scratch(), 'app.wasm');
  fs.writeFileSync(
    file,
    Buffer.from(
      '0061736d01000000010401600000030302000007080104776f726b00000a0902040010010b02000b',
      'hex',
    ),
  );
  fs.writeFileSync(file.replace('.wasm', '.js.symbols'), '0:work\n1:inner\n');
  run(command, ['instrument', '--count', 'calls', file, '-o', file]);
  const data = saved(
    dataOf(file, ({ work }) => work()),
    'counts',
  );
  const names = reportOf(data, '--module', `${file}.orig`).functions.map(({ name }) => name);
  assert.deepEqual(names.sort(), ['inner', 'work']);
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGKILL']) {
  test(`${signal} in mid-output leaves the earlier file and nothing else`, async () => {
    const cwd = path.dirname(saved('earlier', 'out.txt'));
    const child = spawn(command, ['symbolize', '--module', module, '-o', 'out.txt'], { cwd });
    // More than a pipe holds, so the command is at work when this is through.
    await new Promise((resolve) => child.stdin.write('a line\n'.repeat(200_000), resolve));
    child.kill(signal);
    assert.deepEqual(await once(child, 'close'), [null, signal]);
    assert.deepEqual(fs.readdirSync(cwd), ['out.txt']);
    assert.equal(String(read(path.join(cwd, 'out.txt'))), 'earlier');
  });
}

test('a limit on the size of files leaves nothing', () => {
  const cwd = scratch();
  const args = ['-c', 'ulimit -f 1; exec "$@"', 'sh', command, 'report', profile, '-o', 'a.html'];
  assert.notEqual(attempt('sh', args, { cwd }).status, 0);
  assert.deepEqual(
    fs.readdirSync(cwd).filter((name) => !name.startsWith('core')),
    [],
  );
});
