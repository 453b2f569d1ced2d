// `wasmscope wasm-split --instrument` beside Binaryen's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { compile, corpus, findTool, run } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import {
  assemble,
  compare,
  flagMemory,
  fresh,
  hasPeers,
  host,
  instrument,
  ours,
  real,
  refuses,
  smallProgram,
  splitAndHost,
  succeeded,
} from '../support/split.mjs';

const calls = [['main']];
const inMemory = ['--in-memory', '--enable-threads'];
const inSecondary = ['--in-secondary-memory', '--enable-threads', '--enable-multimemory'];
const disassemble = (module) => run(findTool('binaryen/wasm-dis'), ['-all', module]).stdout;

test('each storage gives the same profile, imports and exports', (t) => {
  if (!hasPeers(t)) return;
  const module = assemble(smallProgram());
  assert.deepEqual(compare(module, [], { calls }).slots, [2, 4, 0, 3, 1]);
  assert.deepEqual(compare(module, inMemory, { calls }).slots, [1, 1, 0, 1, 1]);
  const job = { calls, memories: flagMemory };
  assert.deepEqual(compare(module, inSecondary, job).slots, [1, 1, 0, 1, 1]);
});

test('a memory is added, enlarged and exported alike', (t) => {
  if (!hasPeers(t)) return;
  for (const memory of ['', '(memory 0 0)', '(memory 2)']) {
    const { exports } = compare(assemble(smallProgram(memory)), [], { calls });
    assert.deepEqual(exports, ['main', 'cold', '__write_profile', 'profile-memory']);
  }
  assert.deepEqual(compare(assemble('(module)'), []).slots, []);
  const wide = assemble(smallProgram('(memory i64 1)'));
  compare(wide, ['--enable-memory64'], { calls, is64Bit: true });
});

test('threads share the profile in both memory modes', (t) => {
  if (!hasPeers(t)) return;
  const module = assemble(smallProgram('(import "env" "memory" (memory 1 1 shared))'));
  const limits = { initial: 1, maximum: 1, shared: true };
  const memories = { 'env.memory': limits, 'host.flags': limits };
  const job = { calls, otherCalls: [['cold']], memories, memory: 'env.memory', writer: 'dump' };
  const names = ['--import-namespace=host', '--secondary-memory-name', 'flags'];
  for (const options of [inMemory, [...inSecondary, ...names]]) {
    const { slots } = compare(module, [...options, '--profile-export=dump'], job);
    assert.deepEqual(slots, [1, 1, 1, 1, 1]);
  }
});

test('the secondary memory renumbers every use of the others', (t) => {
  if (!hasPeers(t)) return;
  const module = assemble(`(module
    (import "env" "memory" (memory $given 1))
    (memory $first (export "first") 2) (memory $second (export "second") 3 9)
    (data (memory $given) (i32.const 100) "g") (data (memory $first) (i32.const 100) "f")
    (data $passive "p") (data (memory $second) (i32.const 100) "s")
    (func (export "load") (param $at i32) (result i32)
      (i32.or (i32.load8_u $given (local.get $at))
        (i32.or (i32.shl (i32.load8_u $first (local.get $at)) (i32.const 8))
          (i32.shl (i32.atomic.load8_u $second (local.get $at)) (i32.const 16)))))
    (func (export "change") (result i32)
      (memory.init $first $passive (i32.const 200) (i32.const 0) (i32.const 1))
      (memory.copy $given $second (i32.const 200) (i32.const 100) (i32.const 1))
      (memory.fill $second (i32.const 200) (i32.const 9) (i32.const 1))
      (v128.store8_lane $first offset=300 3 (i32.const 0) (v128.const i32x4 0x05000000 0 0 0))
      (memory.copy $second $first (i32.const 300) (i32.const 300) (i32.const 1))
      (i32.add (i32.mul (memory.grow $second (i32.const 1)) (i32.const 10)) (memory.size $first))))`);
  const memories = { ...flagMemory, 'env.memory': { initial: 1 } };
  const script = [['load', 100], ['change'], ['load', 200], ['load', 300]];
  const options = ['--in-secondary-memory', '-all', '-g'];
  const { results } = compare(module, options, { calls: script, memories, memory: 'env.memory' });
  assert.deepEqual(results, [0x736667, 32, 0x097073, 0x050500]);
  const text = disassemble(instrument(ours, module, ...options));
  assert.match(text, /\(memory \$first 2\)\s+\(memory \$second 3 9\)/);
  assert.match(text, /\(export "second" \(memory \$second\)\)/);
});

test('names stay only with -g, and in their place', (t) => {
  if (!hasPeers(t)) return;
  const module = assemble(smallProgram().replace('(start', '(@custom "last" "x") (start'));
  const text = (...options) => disassemble(instrument(ours, module, ...options));
  assert.doesNotMatch(text(), /\$small|\$early/);
  assert.match(text('-g'), /\$small[^]*func \$early[^]*func \$__write_profile/);
  assert.match(text('--emit-module-names'), /\$small/);
  assert.doesNotMatch(text('--emit-module-names'), /\$early/);
  const order = (file) => fs.readFileSync(file, 'latin1').match(/(?<=.)(name|last)/gs);
  assert.deepEqual(order(instrument(ours, module, '-g')), order(module));
});

test('--initial-table sets the first table', (t) => {
  if (!hasPeers(t)) return;
  const tables = (file) => disassemble(file).match(/\(table \S+ [\d ]+/g);
  const defined = '(table 2 8 funcref)';
  for (const fields of [defined, `(import "env" "" (table 3 funcref)) ${defined}`]) {
    const module = assemble(`(module ${fields} (func))`);
    const [actual, expected] = [ours, real].map((tool) =>
      tables(instrument(tool, module, '-all', '--initial-table=7')),
    );
    assert.deepEqual(actual, expected);
    assert.match(actual[0], / 7 /);
  }
  const filled = assemble('(module (func $f) (table 2 8 (ref func) (ref.func $f)))');
  assert.ok(
    fs.readFileSync(instrument(ours, filled, '--initial-table=7')).includes('\x01\x07\x08'),
  );
  assert.equal(host(instrument(ours, filled, '--initial-table=7')).size, 12);
  refuses(filled, ['--initial-table=1'], /at least the table's size, 2/);
  refuses(filled, ['--initial-table=9'], /at most the table's maximum, 8/);
  refuses(assemble('(module)'), ['--initial-table=1'], /needs a table/);
});

test('a module in the text format is known by the hash of its text', (t) => {
  if (!hasPeers(t)) return;
  compare(saved(smallProgram()), [], { calls });
});

test('a C program gives the same profile in its own memory', (t) => {
  if (!hasPeers(t)) return;
  const source = saved('#include <stdio.h>\nint main(void) { printf("%d\\n", 42); }', 'app.c');
  const module = compile(source, { flags: ['-O1'], linkFlags: ['-Wl,--global-base=2048'] });
  assert.equal(compare(module, inMemory).stdout, '42\n');
});

test('SQLite gives the same profile, which Binaryen splits it by', (t) => {
  if (!hasPeers(t)) return;
  // Without its DWARF, which takes Binaryen most of its time.
  const module = fresh('sqlite.wasm');
  run('llvm-objcopy', ['--strip-debug', corpus('sqlite'), module]);
  const input = 'create table t(a); insert into t values (6), (7); select sum(a) from t;';
  const { profile, slots, stdout } = compare(module, [], { input });
  assert.match(stdout, /13/);
  assert.ok(Math.max(...slots) > 300 && slots.includes(0));
  compare(module, inSecondary, { input, memories: flagMemory });
  refuses(module, inMemory, /data at address 1024, as it takes the first 1\d{3} bytes/);

  const print = [`--print-profile=${profile}`, module];
  assert.equal(succeeded(ours(print)).stdout, succeeded(real(print)).stdout);
  const more = `${input} select upper('cold'), date('2000-01-01', '+1 day');`;
  const split = splitAndHost(module, profile, { input: more });
  assert.match(split.stdout, /13\nCOLD\|2000-01-02/);
  assert.ok(split.loadedSecondary);
});

test('a failure leaves the output alone, and -o may name the input', () => {
  const module = assemble(smallProgram());
  const elsewhere = instrument(ours, module);
  succeeded(ours(['--instrument', module, '-o', module]));
  assert.deepEqual(fs.readFileSync(module), fs.readFileSync(elsewhere));
  assert.match(ours(['--instrument', module, '-o', module]).stderr, /exports __write_profile/);
  assert.deepEqual(fs.readFileSync(module), fs.readFileSync(elsewhere));
  assert.deepEqual(fs.readdirSync(path.dirname(module)), ['output', 'output.orig']);

  refuses(saved(fs.readFileSync(module).subarray(0, 40), 'cut.wasm'), [], /cut\.wasm: .*offset/);
  const taken = assemble(smallProgram('(import "env" "profile-data" (memory 1))'));
  refuses(taken, inSecondary, /--secondary-memory-name/);
});

test('a wrong command line says what to do', () => {
  const cases = [
    [['a', '--profile=p', '-o1', 'b', '-o2', 'c'], /use Binaryen's wasm-split/],
    [['a'], /use Binaryen's wasm-split/],
    [['--instrument', 'a', '-S'], /-S needs Binaryen's own/],
    [['--instrument', 'a', '--in-memroy'], /did you mean --in-memory\?/],
    [['--instrument', 'a', '-o'], /-o needs a value/],
    [['--instrument', 'a', '-g=1'], /-g takes no value/],
    [['--instrument', 'a', 'b'], /'b' is one too many/],
    [['--instrument'], /needs MODULE/],
    [['--instrument', 'a', '--initial-table=x'], /whole number/],
    [['--instrument', 'a', '--in-memory', '--in-secondary-memory'], /cannot go with/],
    [['--instrument', '--merge-profiles', 'a'], /--merge-profiles cannot go with --instrument/],
    [['--merge-profiles', 'a', '-g'], /--debuginfo cannot go with --merge-profiles/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = ours(args);
    assert.equal(status, 2, args.join(' '));
    assert.match(stderr, message);
  }
  assert.match(succeeded(ours(['--help'])).stdout, /--in-secondary-memory/);
});

test('every option of the real tool is known', (t) => {
  if (!hasPeers(t)) return;
  const help = real(['--help']).stdout;
  const words = [...help.matchAll(/^ {2}(--\S+)/gm)].flatMap((match) => match[1].split(','));
  assert.ok(words.length > 80);
  for (const word of words.filter((item) => !/^--(en|dis)able-(?!gc)/.test(item))) {
    assert.doesNotMatch(ours(['--instrument', word]).stderr, /unknown option/, word);
  }
});
