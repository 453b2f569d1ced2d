// What `run --agent` writes and says, read back by strict readers.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  buildCollector,
  canMakeDisk,
  collecting,
  filesNamedIn,
  readDump,
  smallDisk,
  takeMap,
} from '../support/agents.mjs';
import {
  attempt,
  command,
  compile,
  needTool,
  root,
  run,
  scratch,
  skipOutsideCi,
} from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';

const withoutVtune = { ...process.env, INTEL_JIT_PROFILER64: '' };

function announce(args, { env = withoutVtune } = {}) {
  const cwd = scratch();
  const result = attempt(command, ['run', '--rate', '0', ...args], { cwd, env });
  return { ...result, cwd, ...filesNamedIn(result.stderr) };
}

test('code without source lines has lines in a listing, and preloads and trampolines are there', () => {
  const library = saved(
    `(module (memory 1) (func $_ZN3lib4growEi (export "grow") (param i32) (result i32)
       (i32.div_u (memory.grow (local.get 0)) (local.get 0))))`,
    'lib.wat',
  );
  const main = saved(`(module (import "lib" "grow" (func $grow (param i32) (result i32)))
    (func $main (export "_start") (drop (call $grow (i32.const 1)))))`);
  const result = announce(['--agent', 'perfmap,jitdump', '--preload', `lib=${library}`, main]);
  assert.equal(result.status, 0, result.stderr);
  const loads = readDump(result.dump);
  assert.deepEqual(
    takeMap(result.map),
    loads.map(({ address, size, name }) => ({ address, size, name })),
  );
  const names = loads.map(({ name }) => name).join('\n');
  assert.match(names, /^app\.wat::array_to_wasm_trampoline\[main\]$/m);
  assert.match(names, /^app\.wat::.*wasm_to_array_trampoline/m);
  assert.match(names, /^lib\.wat::wasmtime_builtin_memory/m);
  const listed = (name) =>
    loads
      .find((load) => load.name === name)
      .lines.map(({ file, line }) => fs.readFileSync(file, 'utf8').split('\n')[line - 1])
      .join('\n');
  assert.match(listed('lib.wat::lib::grow(int)'), /\(local\)[^]*memory\.grow[^]*i32\.div_u/);
  assert.match(listed('app.wat::main'), /call \$grow/);
  assert.equal(path.dirname(result.listing), path.dirname(result.dump));
});

test('perf gets the innermost line of inlined code, and VTune the line in its own file', (t) => {
  const collector = buildCollector();
  if (!collector) return skipOutsideCi(t, 'ittapi is not installed');
  const source = saved(
    `#include "${root}/tests/programs/symbols.h"
     volatile unsigned state;
     __attribute__((noinline)) unsigned stir(unsigned value) {
       return mix(state, value);
     }
     int main(int count, char **words) { state = stir(count); }`,
    'stir.c',
  );
  const { env, events } = collecting(collector);
  const { dump } = announce(['--agent', 'jitdump,vtune', compile(source)], { env });
  const loads = readDump(dump);
  const { lines, size } = loads.find(({ name }) => name === 'stir.wasm::stir');
  assert.ok(lines.some(({ file, line }) => file.endsWith('symbols.h') && line === 3));
  const methods = events().filter(([kind]) => kind === 'load');
  assert.equal(methods.length, loads.length);
  const [, , , , module, , , file, ...ranges] = methods.find((fields) => fields[5] === 'stir');
  assert.deepEqual([module, file], ['stir.wasm', source]);
  assert.deepEqual(ranges.slice(1), [`${size}:4`]);
  assert.deepEqual(events().at(-1), ['shutdown']);
});

test('lines come from a source map too', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const source = saved(`(module (memory 1) (func $main (export "_start")
    ;;@ app.ts:11:1
    (i32.store (i32.const 0) (i32.const 1))
    ;;@ other.ts:22:1
    (i32.store (i32.const 64) (i32.const 2))))`);
  const cwd = fs.realpathSync(scratch());
  run(optimizer, [source, '-g', '-o', 'app.wasm', '-osm', 'app.map', '-osu', 'app.map'], { cwd });
  const { dump, listing } = announce(['--agent', 'jitdump', path.join(cwd, 'app.wasm')]);
  const { lines } = readDump(dump).find(({ name }) => name === 'app.wasm::main');
  const places = lines.filter(({ line }) => line).map(({ file, line }) => `${file}:${line}`);
  assert.deepEqual([...new Set(places)], [`${cwd}/app.ts:11`, `${cwd}/other.ts:22`]);
  assert.equal(listing, undefined);
});

test('a listing that fills the disk ends the agents with lines, and the map goes on', (t) => {
  if (!canMakeDisk(t)) return;
  // The short listing fails only as it is closed.
  for (const length of [1, 5000]) {
    const module = wasiCommand(`${'nop '.repeat(length)} (call $say)`);
    const onDisk = (agents) => {
      const script = `${smallDisk(1)}; exec "$0" run --rate 0 --agent ${agents} "$1"`;
      return attempt('unshare', ['-Urm', 'sh', '-ec', script, command, module], { cwd: scratch() });
    };
    const [alone, beside] = [onDisk('jitdump'), onDisk('jitdump,perfmap')];
    assert.deepEqual([alone.status, alone.stdout], [1, '']);
    assert.deepEqual([beside.status, beside.stdout], [0, 'ready\n']);
    for (const { stderr } of [alone, beside]) {
      assert.match(stderr, /^wasmscope: the jitdump agent cannot work: .*No space left/m);
      assert.equal(stderr.match(/No space/g).length, 1);
    }
    const { map, dump, listing } = filesNamedIn(beside.stderr);
    assert.deepEqual([dump, listing], [undefined, undefined]);
    assert.ok(takeMap(map).some(({ name }) => name === 'app.wat::main'));
  }
});

test('the command that is offered repeats the run', () => {
  const module = wasiCommand('(call $say)');
  const words = ['--env', "A=it's $(x)", module, '', '-x y'];
  const { stderr, map } = announce(['--agent', 'perfmap', ...words]);
  takeMap(map);
  const offered = /^wasmscope: +perf record (.*)/m.exec(stderr)[1];
  assert.deepEqual(run('sh', ['-c', `printf '%s\\n' ${offered}`]).stdout.split('\n'), [
    ...[command, 'run', '--rate', '0', '--agent', 'perfmap'],
    ...[...words, ''],
  ]);
});

test('an agent that cannot work says why, and stops the run only if it is the last', () => {
  const module = wasiCommand('(call $say)');
  const alone = announce(['--agent', 'vtune', module]);
  assert.deepEqual([alone.status, alone.stdout], [1, '']);
  const beside = announce(['-q', '--agent', 'vtune,jitdump', module]);
  assert.deepEqual([beside.status, beside.stdout], [0, 'ready\n']);
  for (const { stderr } of [alone, beside]) {
    assert.match(stderr, /^wasmscope: the vtune agent cannot work: .*PROFILER64 is not set\n$/);
  }
  assert.equal(announce(['--agent', 'perfmap', '--count', 'calls', module]).status, 2);
  assert.match(announce(['--agent', 'perf', module]).stderr, /perfmap, jitdump or vtune/);
});

test('a module that does not compile leaves no files, and a trap leaves a whole dump', () => {
  const invalid = announce(['--agent', 'jitdump', saved('(module (func (result i32)))')]);
  assert.deepEqual([invalid.status, fs.readdirSync(invalid.cwd)], [1, []]);
  const trapped = announce(['--agent', 'jitdump', wasiCommand('unreachable')]);
  assert.equal(trapped.status, 134);
  assert.ok(readDump(trapped.dump).some(({ name }) => name === 'app.wat::main'));
});

test('a dump comes with the commands for perf, and a large module with advice to use the map', () => {
  const advice = (agent, count) => {
    const functions = Array.from({ length: count }, (_, i) => `(func (export "f${i}"))`);
    const module = saved(`(module ${functions.join(' ')})`);
    const { stderr, map } = announce(['--agent', agent, '--invoke', 'f0', module]);
    if (map) takeMap(map);
    return stderr;
  };
  const small = advice('jitdump', 1);
  assert.match(small, /perf inject --jit [^]*perf record -k mono /);
  assert.doesNotMatch(small, /quicker/);
  assert.match(
    advice('jitdump', 5001),
    /will write 10\d{3} files.*--agent perfmap is much quicker/,
  );
  assert.match(
    advice('perfmap', 1),
    /only names; for lines and 'perf annotate', use --agent jitdump/,
  );
});

test('the map and the dump are as perf needs them before the guest runs', async () => {
  const started = process.hrtime.bigint();
  const cwd = scratch();
  const module = wasiCommand('(call $say) (loop (br 0))');
  const child = spawn(command, ['run', '--rate', '0', '--agent', 'perfmap,jitdump', module], {
    cwd,
  });
  await once(child.stdout, 'data');
  const mappings = fs.readFileSync(`/proc/${child.pid}/maps`, 'utf8');
  child.kill('SIGKILL');
  await once(child, 'close');
  assert.ok(takeMap(`/tmp/perf-${child.pid}.map`).some(({ name }) => name === 'app.wat::main'));
  const dump = path.join(cwd, fs.readdirSync(cwd)[0], `jit-${child.pid}.dump`);
  const bytes = fs.readFileSync(dump);
  assert.ok(bytes.includes('app.wat::main\0'));
  assert.match(mappings, new RegExp(` r-xp .*/jit-${child.pid}\\.dump$`, 'm'));
  // hrtime is the monotonic clock.
  const [inHeader, inFirstRecord] = [24, 48].map((at) => bytes.readBigUInt64LE(at));
  assert.ok(started < inHeader && inHeader <= inFirstRecord);
  assert.ok(inFirstRecord < process.hrtime.bigint());
});
