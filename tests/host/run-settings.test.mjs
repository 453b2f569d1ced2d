// The keys of -O, -C and -S, and those of -W that the built-in library lacks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { commandOf } from '../support/components.mjs';
import { column } from '../support/counted.mjs';
import { attempt, command, compile, reportOf, run, scratch } from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { needCommand } from '../support/wasmtime-hosts.mjs';

const quietly = (args, options) =>
  attempt(command, ['run', '-q', '--no-sources', ...args], { cwd: scratch(), ...options });
const empty = saved('(module (func (export "_start")))');
const keysIn = (help) => [...help.matchAll(/^ *(-[WOCS]) +([\w-]+)(\S*)/gm)];

test("each key of Wasmtime's command is taken, or named as one that cannot be", (t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const values = { '[=y|n]': '', '=N': '=1048576' };
  for (const group of ['-W', '-O', '-C', '-S']) {
    const keys = keysIn(run(wasmtime, ['run', group, 'help']).stdout);
    const ours = keysIn(run(command, ['run', group, 'help']).stdout);
    assert.ok(keys.length > 5 && ours.length > 4);
    for (const [, , key, form] of keys.filter(([, , key]) => key !== 'cranelift-')) {
      const own = ours.find(([, , name]) => name === key)?.[3];
      const value = own ? (values[own] ?? own.split('|')[0].replace('=N', '=99')) : values[form];
      const { status, stderr } = quietly(['--rate', '0', group, key + (value ?? ''), empty]);
      if (own && key !== 'http') assert.deepEqual([status, stderr], [0, ''], key);
      if (!own && status) assert.ok(stderr.includes(`cannot set ${group} ${key};`), stderr);
    }
  }
});

test('a key that the library cannot set is taken with the value that it has', () => {
  assert.equal(quietly(['-S', 'cli,threads=n', '-W', 'extended-const=y', empty]).status, 0);
  assert.match(
    quietly(['-S', 'cli=n', empty]).stderr,
    /cannot set -S cli=n; use 'wasmscope record/,
  );
  assert.match(quietly(['-W', 'opt-level=0', empty]).stderr, /'opt-level' is a key of -O/);
  assert.match(quietly(['-O', 'opt-level=3', empty]).stderr, /expected opt-level=0\|1\|2\|s/);
});

test('settings that would abort Wasmtime get its reason', () => {
  for (const [args, reason] of [
    [['-C', 'cranelift-no-such-flag'], /no_such_flag/],
    [['-C', 'cranelift-enable-verifier=\xff'], /expected bool/],
    [['-C', 'compiler=winch', '-W', 'gc'], /not supported on this compiler/],
    [['-W', 'async-stack-size=1'], /cannot exceed/],
  ]) {
    const { status, stderr } = quietly([...args, empty]);
    assert.equal(status, 1);
    assert.match(stderr, /^wasmscope: Wasmtime refuses these settings: [^\n]+\n$/);
    assert.match(stderr, reason);
  }
  const counted = quietly(['--count', 'calls', '-O', 'pooling-allocator', empty]);
  assert.match(counted.stderr, /--count cannot go with -O pooling-allocator/);
});

const loops = saved(`(module (memory 1)
  (func $spin (param i32)
    (loop (i32.store (local.get 0) (i32.add (i32.mul (i32.load (i32.const 0)) (i32.const 1)) (i32.const 0)))
      (br_if 0 (i32.and (local.tee 0 (i32.and (i32.add (local.get 0) (i32.const 4)) (i32.const 0x7ffc))) (i32.const -1)))))
  (func $middle (local i32)
    (loop (call $spin (i32.const 4))
      (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 30000)))))
  (func $main (export "_start") (call $middle)))`);

test('code of each setting is compiled anew, and is sampled with its callers', () => {
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  const listings = [
    [],
    ['-O', 'opt-level=0'],
    ['-O', 'memory-reservation=0,memory-guard-size=0'],
    ['-W', 'epoch-interruption'],
    ['-C', 'compiler=winch'],
  ].map((args) => {
    const profile = path.join(scratch(), 'a.prof');
    run(command, ['run', '--rate', '4000', '-o', profile, ...args, loops], { env });
    const report = reportOf(profile);
    const inclusive = column(report, 'inclusive');
    assert.ok(inclusive.spin > 0.8 * report.total, `${args}`);
    assert.ok(inclusive.main >= inclusive.middle && inclusive.middle >= inclusive.spin, `${args}`);
    const text = run(command, [
      'annotate',
      '--view',
      'native',
      '--threshold',
      '0',
      '--function',
      'spin',
      profile,
    ]).stdout;
    return text.match(/(?<=\+0x\w+ +)[a-z]\w+/g).join();
  });
  assert.equal(new Set(listings).size, listings.length);
});

test('-O pooling-allocator has the limits of its keys', () => {
  const two = saved('(module (memory 1) (memory 1) (func (export "_start")))');
  const status = (keys) =>
    quietly(['-O', `pooling-allocator,pooling-total-memories=4${keys}`, two]).status;
  assert.deepEqual([status(''), status(',pooling-max-memories-per-module=2')], [1, 0]);
});

test('-C cache=n writes no compiled code', () => {
  const cache = scratch();
  const { status, stderr } = quietly(['-C', 'cache=n', empty], { env: { XDG_CACHE_HOME: cache } });
  assert.deepEqual([status, stderr, fs.readdirSync(cache)], [0, '', []]);
});

test('-S passes on the environment, and holds back the streams', () => {
  const env = { ...process.env, MINE: 'mine' };
  const show = (...args) => quietly([...args, compile('show-environment.c')], { env }).stdout;
  assert.doesNotMatch(show(), /MINE/);
  assert.match(show('-S', 'inherit-env', '--env', 'A=b'), /MINE=mine[^]*A=b/);
  const speaker = wasiCommand('(call $say)');
  assert.notEqual(quietly([speaker]).stdout, '');
  assert.equal(quietly(['-S', 'inherit-stdout=n', speaker]).stdout, '');
});

test('-S http links wasi:http', () => {
  const component = commandOf(
    '(i32.const 0)',
    '(import "wasi:http/types@0.2.0" (instance (export "fields" (type (sub resource)))))',
  );
  assert.match(quietly([component]).stderr, /wasi:http\/types/);
  assert.equal(quietly(['-S', 'http', component]).status, 0);
  assert.match(quietly(['-S', 'http', empty]).stderr, /works only with components/);
});
