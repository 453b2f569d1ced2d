import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, command, compile, needTool, root, run, scratch } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { bodiesOf, namesOf, withCodeMoved } from '../support/symbols.mjs';

const symbolize = (input, ...modules) =>
  run(command, ['symbolize', ...modules.flatMap((module) => ['--module', module])], { input });

const app =
  saved(`(module (import "a" "x" (func)) (import "a" "y" (func)) (import "a" "g" (global i32))
  (func $first) (func $second) (func))`);
const plugin = saved('(module $extra (func $only))', 'plugin.debug.wat');

for (const name of ['node', 'node/node']) {
  test(`a stack trace and a perf map of a stripped module in ${name} get names and lines`, (t) => {
    const node = needTool(t, name);
    if (!node) return;
    const module = compile('crash.c', { linkFlags: ['-mexec-model=reactor', '-Wl,--export=main'] });
    const stripped = path.join(scratch(), 'stripped.wasm');
    run('llvm-objcopy', ['--strip-all', module, stripped]);
    // LLVM 14 moves the code as it strips, and LLVM 19 does not.
    fs.writeFileSync(stripped, withCodeMoved(fs.readFileSync(stripped)));
    const script = `const bytes = require('fs').readFileSync(process.argv[1]);
      console.log(process.pid);
      new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.main();`;
    const result = attempt(node, ['--perf-basic-prof', '-e', script, stripped], { cwd: scratch() });
    const map = `/tmp/perf-${result.stdout.trim()}.map`;
    t.after(() => fs.rmSync(map));

    assert.match(symbolize(result.stderr, module).stderr, /stripping can move the code/);
    const trace = symbolize(result.stderr, module, stripped);
    assert.equal(trace.stderr, '');
    assert.match(
      trace.stdout,
      /:peek \(\S*crash.c:5\), inlined in work \(\S*crash.c:10\)\n.*:main \(\S*crash.c:14\)\n/,
    );
    const others = (text) => text.split('\n').filter((line) => !line.includes('wasm://'));
    assert.deepEqual(others(trace.stdout), others(result.stderr));

    assert.doesNotMatch(fs.readFileSync(map, 'utf8'), /JS:work-/);
    run(command, ['symbolize', '--module', module, map, '-o', map]);
    assert.match(fs.readFileSync(map, 'utf8'), /^\w+ \w+ JS:work-\d+-liftoff$/m);
  });
}

test('WAMR numbers defined functions only, and Wasmtime and V8 all of them', () => {
  for (const [before, after] of [
    ['7f00  20  aot_func#0', '7f00  20  first'],
    ['7f20  20  [app]#aot_func#1', '7f20  20  [app]#second'],
    ['aot_func#1;aot_func_internal#1;aot_func#0_wrapper 12', 'second;second;first_wrapper 12'],
    ['\t7f01 wasm[0]::function[2]+0x1a (/tmp/perf-1.map)', '\t7f01 first+0x1a (/tmp/perf-1.map)'],
    ['JS:wasm-function[3]-3-turbofan', 'JS:second-3-turbofan'],
    ['\x1b[31mwasm-function[3]\x1b[0m', '\x1b[31msecond\x1b[0m'],
    ['    1: <unknown>!<wasm function 2>', '    1: <unknown>!first'],
  ]) {
    assert.deepEqual(symbolize(before, app), {
      status: 0,
      signal: null,
      stdout: after,
      stderr: '',
    });
  }
});

test('all other bytes stay as they are', () => {
  const rest =
    '\xef\xbb\xbf\0\xff my_aot_func#0 aot_func# wasm[0]::function[2]::named wasm-function[99999999999]\r\n';
  const file = saved(Buffer.from(`${rest}aot_func#0\r\n${rest}wasm[`, 'latin1'), 'text');
  run(command, ['symbolize', '--module', app, file, '-o', file]);
  assert.equal(fs.readFileSync(file, 'latin1'), `${rest}first\r\n${rest}wasm[`);
});

test('what cannot be named is left, and the reason is given', () => {
  for (const [text, modules, reason] of [
    ['aot_func#2', [app], /1 frame unchanged: the module has no name/],
    ['aot_func#3 wasm-function[0]', [app], /2 frames unchanged: no module fits/],
    ['wasm-function[2]:0x1', [app], /no module fits/],
    ['aot_func#0', [app, plugin], /several modules fit/],
    ['[third]#aot_func#0', [app, plugin], /no module fits/],
    ['plain', [app], /found no numbered wasm function/],
  ]) {
    const result = symbolize(text, ...modules);
    assert.equal(result.stdout, text);
    assert.match(result.stderr, reason);
  }
});

test('several modules are told apart by label and by index', () => {
  const text =
    '[app]#aot_func#0 [plugin.wasm]#aot_func#0 [extra]#aot_func#0 aot_func#1 wasm-function[0]';
  assert.equal(
    symbolize(text, app, plugin).stdout,
    '[app]#first [plugin.wasm]#only [extra]#only second only',
  );
  const labelled = symbolize(
    '[a]#aot_func#0 wasm[1]::function[0]',
    `a=${app}`,
    `wasm[1]=${plugin}`,
  );
  assert.equal(labelled.stdout, '[a]#first only');
});

test('a lone module is not taken for a label that is not its own', () => {
  const result = symbolize('[one]#aot_func#0 [app]#aot_func#0 [app.core2.wasm]#aot_func#0', app);
  assert.equal(result.stdout, '[one]#aot_func#0 [app]#first [app.core2.wasm]#aot_func#0');
  assert.match(result.stderr, /2 frames unchanged[^]*the text calls 'one'/);
});

test('odd names keep a map at one line each, and a folded stack at its frames', () => {
  const odd = path.join(root, 'tests/cases/odd-names.wat');
  assert.equal(
    symbolize('0 1 aot_func#0\n1 1 aot_func#1\n', odd).stdout,
    '0 1 <[u8; 4] as Show>::show\n1 1 two\\nlines\\r\\tend\n',
  );
  assert.equal(symbolize('main;aot_func#0 7\n', odd).stdout, 'main;<[u8, 4] as Show>::show 7\n');
});

// As `wasmtime run --profile perfmap --preload` 48 writes it: every module is wasm[0].
function wasmtimeMap(...modules) {
  const lines = modules.flatMap((names) => [...names, 'wasm[0]::array_to_wasm_trampoline[0]']);
  const spelt = (name) => (Number.isInteger(name) ? `wasm[0]::function[${name}]` : name);
  return lines.map((name, i) => `0x7fc4b68e5${i.toString(16)}00 2e ${spelt(name)}\n`).join('');
}

test("in Wasmtime's map, one module's names are not given to another's functions", () => {
  const other = [0, 1, 2, 3, 4];
  const alone = symbolize(wasmtimeMap(other, [2, 3, 4], [2, 3]), app);
  assert.equal(alone.stdout, wasmtimeMap(other, ['first', 'second', 4], [2, 3]));
  assert.match(alone.stderr, /7 frames unchanged: no module defines just the functions/);

  const pair = saved('(module (func $left) (func $right))', 'pair.wat');
  const both = symbolize(wasmtimeMap([0, 1], [0]), plugin, pair);
  assert.deepEqual([both.stdout, both.stderr], [wasmtimeMap(['left', 'right'], ['only']), '']);

  const component = wasmtimeMap([0, 1, ...[2, 3, 4].map((n) => `wasm[1]::function[${n}]`)]);
  assert.match(symbolize(component, pair, `wasm[1]=${app}`).stdout, /left\n.*right\n.*first\n/);

  const bare = '\ufeff0x10 1 wasm[0]::function[0]\r\n0x20 1 wasm[0]::function[1]';
  assert.equal(symbolize(bare, pair).stdout, '\ufeff0x10 1 left\r\n0x20 1 right');
});

test("a module is known by either twin's name", () => {
  const full = compile('crash.c');
  const stripped = path.join(scratch(), 'small.wasm');
  run('llvm-objcopy', ['--strip-all', full, stripped]);
  const index = namesOf(full).names.slice(-bodiesOf(full).length).indexOf('work');
  assert.equal(
    symbolize(`[crash]#aot_func#${index} [small]#aot_func#${index}`, full, stripped, plugin).stdout,
    '[crash]#work [small]#work',
  );
});

test("inlined code without a name does not get its caller's", () => {
  const bytes = fs.readFileSync(compile('crash.c'));
  // In the abbreviation of a function with children, DW_AT_name becomes DW_AT_description.
  const [named, unnamed] = ['\x2e\x01\x03\x0e', '\x2e\x01\x5a\x0e'];
  const changed = Buffer.from(bytes.toString('latin1').replaceAll(named, unnamed), 'latin1');
  const module = saved(changed, 'crash.wasm');
  const { stderr } = attempt(command, ['run', '--rate', '0', module]);
  assert.match(stderr, /in \[unnamed\] at \S*crash.c:5\n.*in work at \S*crash.c:10\n/);

  const script = `const module = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));
    const wasi = new (require('wasi').WASI)({ version: 'preview1' });
    wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));`;
  const trace = attempt(process.execPath, ['-e', script, module]).stderr;
  assert.match(symbolize(trace, module).stdout, /:\[unnamed\] \(\S*crash.c:5\), inlined in work /);
});
