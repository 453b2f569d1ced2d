// `run --agent`, read back by the real perf and samply.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  buildCollector,
  canMakeDisk,
  canUsePerf,
  collecting,
  readDump,
  smallDisk,
  takeMap,
} from '../support/agents.mjs';
import {
  attempt,
  command,
  compile,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  scratch,
  skipOutsideCi,
} from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';

const withoutVtune = { ...process.env, INTEL_JIT_PROFILER64: '' };
const sampling = ['-q', '-N', '-k', 'mono', '-e', 'cpu-clock:u', '-F', '3989'];
const perf = (cwd, args, options) =>
  run('perf', ['--buildid-dir', path.join(cwd, 'ids'), ...args], { cwd, ...options });

function filesNamedIn(stderr) {
  const find = (ending) => new RegExp(`wrote (/\\S+${ending})`).exec(stderr)?.[1];
  return { map: find('\\.map'), dump: find('\\.dump'), listing: find('\\.txt') };
}

function announce(args, { env = withoutVtune } = {}) {
  const cwd = scratch();
  const result = attempt(command, ['run', '--rate', '0', ...args], { cwd, env });
  return { ...result, cwd, ...filesNamedIn(result.stderr) };
}

// Samples by function, in one module.
function perfCounts(cwd, file, module) {
  const { stdout } = perf(cwd, ['report', '-i', file, '--stdio', '-F', 'sample,sym']);
  const rows = [...stdout.matchAll(/^ *(\d+) +\[\.\] (.+?)::(.+?) *$/gm)];
  return new Map(rows.filter((row) => row[2] === module).map((row) => [row[3], Number(row[1])]));
}

function assertSharesAgree(theirs, ours) {
  const share = (counts) => {
    const total = [...counts.values()].reduce((a, b) => a + b, 0);
    assert.ok(total > 500, `only ${total} samples`);
    return (key) => (100 * (counts.get(key) ?? 0)) / total;
  };
  const [a, b] = [share(theirs), share(ours)];
  for (const key of [...theirs.keys(), ...ours.keys()]) {
    assert.ok(Math.abs(a(key) - b(key)) < 3, `${key}: ${a(key)}% in perf, ${b(key)}% in ours`);
  }
}

function sumBy(rows) {
  const sums = new Map();
  for (const [key, value] of rows) sums.set(key, (sums.get(key) ?? 0) + value);
  return sums;
}

test('perf and samply on SQLite, beside our own sampler in the same run', async (t) => {
  if (!canUsePerf(t)) return;
  const cwd = scratch();
  const guest = [command, 'run', '--rate', '3000', '--agent', 'perfmap,jitdump', corpus('sqlite')];
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const { map, dump } = filesNamedIn(
    perf(cwd, ['record', ...sampling, ...guest], { input }).stderr,
  );
  const report = reportOf(path.join(cwd, 'wasmscope.prof'));
  const defined = report.functions.filter(({ index }) => index !== null);
  const ours = sumBy(defined.map(({ name, self }) => [name, self]));
  const checkSamply = (t) => {
    const samply = needTool(t, 'samply/samply');
    if (!samply) return;
    run(samply, ['import', 'perf.data', '--save-only', '-o', 'samply.json'], { cwd });
    return fs.readFileSync(path.join(cwd, 'samply.json'), 'utf8');
  };

  await t.test('names and shares through the map', () => {
    assertSharesAgree(perfCounts(cwd, 'perf.data', 'sqlite.wasm'), ours);
  });
  await t.test('samply through the map', (t) => {
    fs.renameSync(dump, `${dump}.aside`);
    t.after(() => fs.renameSync(`${dump}.aside`, dump));
    const text = checkSamply(t);
    if (text) assert.match(text, /"sqlite\.wasm::sqlite3VdbeExec"/);
  });
  takeMap(map);
  await t.test('samply through the dump', (t) => {
    const text = checkSamply(t);
    if (text) assert.match(text, /"sqlite\.wasm::sqlite3VdbeExec"/);
  });
  perf(cwd, ['inject', '--jit', '-i', 'perf.data', '-o', 'jit.data']);
  await t.test('names and shares through the dump', () => {
    assertSharesAgree(perfCounts(cwd, 'jit.data', 'sqlite.wasm'), ours);
  });

  const load = readDump(dump).find(({ name }) => name === 'sqlite.wasm::sqlite3BtreeIndexMoveto');
  const object = dump.replace(/jit-(\d+)\.dump$/, `jitted-$1-${load.index}.so`);
  await t.test('source lines', () => {
    const addresses = load.lines.slice(0, -1).flatMap(({ offset, line }, i) => {
      const last = load.lines[i + 1].offset - 1;
      return line ? [offset, last].map((at) => [at, line]) : [];
    });
    const input = addresses.map(([at]) => at.toString(16)).join('\n');
    const found = run('addr2line', ['-j', '.text', '-e', object], { input }).stdout;
    assert.ok(addresses.length > 100);
    assert.deepEqual(
      found.match(/(?<=:)\d+/g).map(Number),
      addresses.map(([, line]) => line),
    );

    const script = ['script', '-i', 'jit.data', '--dsos', object, '-F', 'ip,srcline'];
    const lines = perf(cwd, script).stdout.match(/(?<=sqlite3\.c:)\d+/g);
    const [hottest] = [...sumBy(lines.map((line) => [Number(line), 1]))].sort(
      (a, b) => b[1] - a[1],
    );
    const ourHottest = report.lines
      .filter((line) => line.function === 'sqlite3BtreeIndexMoveto')
      .sort((a, b) => b.self - a.self);
    assert.ok(ourHottest.slice(0, 2).some(({ line }) => line === hottest[0]));
  });
  await t.test('perf annotate shows instructions and source text', () => {
    const { stdout } = perf(cwd, ['annotate', '-i', 'jit.data', '--stdio', '-s', load.name]);
    assert.match(stdout, /^ +[1-9]\d*\.\d\d : +[\da-f]+: +\w+/m);
    assert.match(stdout, /pCell = findCellPastPtr\(pPage, idx\);/);
  });
});

test("perf reads the map with Wasmtime's cache cold and warm", (t) => {
  if (!canUsePerf(t)) return;
  const module = wasiCommand('(call $spin (i32.const 100000000))');
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  for (const state of ['cold', 'warm']) {
    assert.equal(fs.readdirSync(env.XDG_CACHE_HOME).length > 0, state === 'warm');
    const cwd = scratch();
    const guest = [command, 'run', '--rate', '0', '--agent', 'perfmap', module];
    const { stderr } = perf(cwd, ['record', ...sampling, ...guest], { env });
    assert.ok(perfCounts(cwd, 'perf.data', 'app.wat').get('spin') > 10, state);
    takeMap(filesNamedIn(stderr).map);
  }
});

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
      assert.match(stderr, /^wasmscope: the jitdump agent cannot work: .*No space left/);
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

test('the map and the dump are on disk before the guest runs', async () => {
  const cwd = scratch();
  const module = wasiCommand('(call $say) (loop (br 0))');
  const child = spawn(command, ['run', '--rate', '0', '--agent', 'perfmap,jitdump', module], {
    cwd,
  });
  await once(child.stdout, 'data');
  child.kill('SIGKILL');
  await once(child, 'close');
  assert.ok(takeMap(`/tmp/perf-${child.pid}.map`).some(({ name }) => name === 'app.wat::main'));
  const dump = path.join(cwd, fs.readdirSync(cwd)[0], `jit-${child.pid}.dump`);
  assert.ok(fs.readFileSync(dump).includes('app.wat::main\0'));
});
