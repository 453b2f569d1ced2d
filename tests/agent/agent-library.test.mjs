// The agent library, through its public header.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  buildCollector,
  canMakeDisk,
  collecting,
  ittapi,
  readDump,
  smallDisk,
  takeMap,
} from '../support/agents.mjs';
import {
  build,
  driver,
  emulated,
  root,
  run,
  sanitized,
  scratch,
  skipOutsideCi,
} from '../support/harness.mjs';

const collector = buildCollector();
const noIttapi = 'ittapi is not installed';
const forHost = emulated && 'builds a program for the host';

// `before` is shell text that runs first, with the driver's process id and its map in $map.
function play(args, { before = ':', program = driver('announce'), cwd = scratch(), env } = {}) {
  const script = `set -e; map=/tmp/perf-$$.map; rm -f $map; ${before}; exec "$@"`;
  const { stdout } = run('sh', ['-c', script, 'sh', program, ...args.map(String)], { cwd, env });
  const all = (key) => [...stdout.matchAll(new RegExp(`^${key} (.*)`, 'gm'))].map((m) => m[1]);
  const [pid, base] = [all('pid'), all('base')].map(Number);
  const map = `/tmp/perf-${pid}.map`;
  return { cwd, base, map, maps: all('map'), dumps: all('dump'), errors: all('error') };
}

const namesOf = (pieces) => pieces.map((piece) => piece.name);

test('any name stays one line of valid UTF-8', () => {
  const { map, dumps, errors } = play([3, 'names']);
  const long = 'x'.repeat(10000);
  const expected = [
    String.raw`line\nbreak::a\r\nb\tc\x1b[0m`,
    String.raw`m::\xff \xc3 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82`,
    'm::größe 🦀 \\u0085\\u2028 %s%n',
    `${long}::${long}`,
  ];
  assert.deepEqual(errors, []);
  assert.deepEqual(namesOf(takeMap(map)), [...expected, 'f  ']);
  assert.deepEqual(namesOf(readDump(dumps[0])), [...expected, 'f']);
});

test('sizes come from the sorted addresses, also 4 GiB apart, and modules get numbers', () => {
  const { map, dumps, base } = play([3, 'sizes']);
  for (const pieces of [takeMap(map), readDump(dumps[0])]) {
    assert.deepEqual(
      pieces.map(({ name, address, size }) => [name, address - base, size]),
      [
        ['wasm_module_0::last', 2 ** 33 + 32, 7],
        ['wasm_module_0::second', 48, 8],
        ['wasm_module_0::far', 2 ** 32 + 16, 5],
        ['wasm_module_0::first', 0, 48],
        ['wasm_module_0::alias', 0, 48],
        ['wasm_module_0::farther', 2 ** 33, 32],
        ['wasm_module_1::second', 48, 8],
      ],
    );
  }
});

test('a wrong argument announces nothing, and structs from a later header work', () => {
  const { map, errors } = play([1, 'wrong']);
  assert.deepEqual(errors, [
    'the size field of the wasmscope_code_t is not its sizeof',
    'piece 0 of the code has no name',
    'piece 0 of the code is 2 GiB or larger',
    'piece 1 of the code has no size, and no end above it',
    'piece 0 of the code has lines whose offsets do not rise',
    'piece 0 of the code has a line beyond its end',
    'piece 0 of the code has a line without a file',
    'the wasmscope_code_t uses a field that this version of the library lacks',
  ]);
  assert.deepEqual(namesOf(takeMap(map)), ['m::later0', 'm::later1']);
  assert.deepEqual(play([8, 'one']).errors, ['unknown kind of agent']);
});

test('the map is never written through a link, or to what is not our file', async (t) => {
  const cases = {
    'is a symbolic link': 'ln -s $PWD/kept $map',
    'is a hard link': 'echo kept >$map; ln $map $map.link',
    'is not a regular file': 'mkfifo $map',
    'belongs to another user': 'echo kept >$map; chown 65534 $map',
  };
  for (const [reason, setUp] of Object.entries(cases)) {
    const skip = setUp.includes('chown') && process.getuid() !== 0 && 'only root can set this up';
    await t.test(reason, { skip }, (t) => {
      const { map, errors, cwd } = play([3, 'one'], { before: `echo kept >kept; ${setUp}` });
      t.after(() => [map, `${map}.link`].forEach((file) => fs.rmSync(file, { force: true })));
      assert.deepEqual(errors, [`${map}: ${reason}, so it is left alone`]);
      if (fs.statSync(map).isFile()) assert.equal(fs.readFileSync(map, 'utf8'), 'kept\n');
      assert.deepEqual(fs.readdirSync(cwd), ['kept']);
    });
  }
});

test("a dead process's lines go, and another JIT's stay", (t) => {
  if (emulated) return t.skip('qemu gives its own start as that of the process');
  const after = (before) => namesOf(takeMap(play([1, 'one'], { before }).map));
  assert.deepEqual(after('echo 1 1 dead >$map; touch -d "1 minute ago" $map'), ['m::one']);
  assert.deepEqual(after('echo 1 1 other >$map; sleep 0.2'), ['other', 'm::one']);
  assert.deepEqual(after('printf "1 1 unfini" >$map'), ['unfini', 'm::one']);
});

test('a forked child writes its own files, and only if it has something to say', () => {
  const { maps, dumps, cwd, errors } = play([3, 'forks']);
  const expected = [['m::before', 'm::after'], ['m::child']];
  assert.deepEqual(errors, []);
  assert.deepEqual(maps.map(takeMap).map(namesOf), expected);
  assert.deepEqual(dumps.map(readDump).map(namesOf), expected);
  assert.equal(fs.readdirSync(cwd).length, 2);
});

test('a file that cannot grow is an error, keeps whole records and recovers', () => {
  // At 40 the dump's header fits exactly, so the next write would raise SIGXFSZ.
  for (const limit of [40, 333]) {
    const { map, dumps, errors } = play([3, 'full', limit]);
    assert.ok(errors.includes(`${map}: cannot write: File too large`), errors.join('\n'));
    const inMap = namesOf(takeMap(map));
    const inDump = namesOf(readDump(dumps[0]));
    assert.equal(inDump.length - 1, 20 - errors.length);
    for (const names of [inMap, inDump]) {
      assert.equal(names.pop(), 'm::afterwards');
      assert.ok(names.length < 20 && names.every((name) => name === 'm::while_full'));
    }
  }
  const { errors, cwd } = play([2, 'one'], { before: 'ulimit -f 0' });
  assert.match(errors[0], /jit-\d+\.dump: cannot write: File too large$/);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('a disk that is really full is an error, and the dump keeps whole records', (t) => {
  if (!canMakeDisk(t)) return;
  const kept = scratch();
  const script = `${smallDisk(1)}; "$0" 3 names; cp */*.dump "$1"`;
  const { stdout } = run('unshare', ['-Urm', 'sh', '-ec', script, driver('announce'), kept], {
    cwd: scratch(),
  });
  const inMap = namesOf(takeMap(/^map (.*)/m.exec(stdout)[1]));
  assert.match(stdout, /^error \S+\.dump: cannot write: No space left on device$/m);
  assert.equal(inMap.length, 5);
  assert.deepEqual(namesOf(readDump(path.join(kept, fs.readdirSync(kept)[0]))), [
    ...inMap.slice(0, 3),
    'f',
  ]);
});

function checkThreads(program) {
  const { env, events } = collecting(collector);
  const { map, dumps, base, errors } = play([7, 'threads'], { program, env });
  assert.deepEqual(errors, []);
  assert.equal(new Set(dumps.map((dump) => path.dirname(dump))).size, 5);
  const loads = dumps.flatMap(readDump);
  // perf would merge pieces that share an index with each other, or with a JIT that counts from 0.
  assert.equal(new Set(loads.map(({ index }) => index)).size, 1600);
  assert.ok(loads.every(({ index }) => index > 1e9));
  for (const pieces of [takeMap(map), loads]) {
    assert.equal(pieces.length, 1600);
    assert.equal(new Set(pieces.map(({ name }) => name.split('::')[0])).size, 1600);
    for (const { name, address } of pieces) {
      const number = (address - base) / 16;
      assert.equal(name.split('::')[1], `f${String(number).padStart(number % 900, '0')}`);
    }
  }
  for (const { address, code, lines } of loads) {
    assert.ok(code.every((byte, i) => byte === (address - base + i) % 251));
    const line = (address - base) / 16 + 1;
    const expected = [0, 16].map((offset) => ({ offset, line, file: 't.c' }));
    assert.deepEqual(lines, expected);
  }
  const ids = (kind) => new Set(events().flatMap(([name, id]) => (name === kind ? [id] : [])));
  assert.equal(ids('load').size, 1600);
  assert.deepEqual(ids('unload'), ids('load'));
  assert.deepEqual(events().slice(3201), [['shutdown']]);
}

test('eight threads on five agents leave no torn record', (t) => {
  if (!collector) return skipOutsideCi(t, noIttapi);
  checkThreads(driver('announce'));
});

test(
  'ThreadSanitizer finds no race among them',
  { skip: sanitized ? 'builds its own' : forHost },
  (t) => {
    if (!collector) return skipOutsideCi(t, noIttapi);
    const program = path.join(scratch(), 'announce');
    const sources = [
      ...fs.readdirSync(path.join(root, 'src/agent')).map((file) => `src/agent/${file}`),
      ...['os/memory', 'printable', 'status', 'vector', 'writer'].map(
        (name) => `src/base/${name}.c`,
      ),
      'tests/drivers/announce.c',
    ].filter((file) => file.endsWith('.c'));
    const flags = ['-fsanitize=thread', '-D_GNU_SOURCE', '-Iinclude', '-Isrc'];
    run('cc', [...flags, ...sources, '-ldl', '-o', program], { cwd: root });
    checkThreads(program);
  },
);

test(
  "VTune's collector gets from us what it gets from Intel's own library",
  { skip: forHost },
  (t) => {
    if (!collector) return skipOutsideCi(t, noIttapi);
    const [ours, intel] = [collecting(collector), collecting(collector)];
    const { base } = play([4, 'methods'], { env: ours.env });
    const firstId = ours.events()[1][1];
    assert.ok(Number(firstId) >= 1000);
    const client = path.join(scratch(), 'client');
    const sources = [path.join(root, 'tests/agents/stub_client.c'), `${ittapi}/lib/libittnotify.a`];
    run('cc', [`-I${ittapi}/include`, ...sources, '-ldl', '-o', client]);
    run(client, [firstId, String(base)], { env: intel.env });
    assert.equal(intel.events().length, 7);
    assert.deepEqual(ours.events(), intel.events());
  },
);

test('without VTune the agent says why', (t) => {
  if (!collector) return skipOutsideCi(t, noIttapi);
  const reason = (INTEL_JIT_PROFILER64, more) =>
    play([4, 'one'], { env: { ...process.env, INTEL_JIT_PROFILER64, ...more } }).errors[0];
  assert.match(reason(''), /INTEL_JIT_PROFILER64 is not set/);
  assert.match(reason(path.join(scratch(), 'missing.so')), /cannot load .*missing\.so/);
  assert.match(reason('libm.so.6'), /is not VTune's collector/);
  assert.match(reason(collector, { COLLECTOR_IDLE: '1' }), /VTune is not collecting/);
});

const plainOnly = { skip: sanitized && 'sanitizers bring libraries of their own' };
const neededBy = (file) =>
  [...run('readelf', ['-d', file]).stdout.matchAll(/NEEDED.*\[(.*)\]/g)]
    .map((match) => match[1])
    .filter((name) => !/^(ld-linux|libdl\.|libpthread\.)/.test(name));

test('the shared library needs only libc', plainOnly, () => {
  assert.deepEqual(neededBy(path.join(build, 'libwasmscope-agent.so.1')), ['libc.so.6']);
});

test(
  'another project takes the library without any package being looked for',
  { skip: plainOnly.skip || forHost },
  () => {
    const cwd = scratch();
    run('cmake', ['-S', path.join(root, 'examples/jit'), '-B', '.', '-G', 'Ninja'], { cwd });
    const cache = fs.readFileSync(path.join(cwd, 'CMakeCache.txt'), 'utf8');
    assert.doesNotMatch(cache, /^(PKG_CONFIG|ZLIB|FIND_PACKAGE|\w+_LIBRARY:)/m);
    const link = run('ninja', ['-v'], { cwd }).stdout.trimEnd().split('\n').at(-1);
    assert.deepEqual(link.match(/(?<= )-l\w+|[\w-]+\.(a|so)\b/g), ['libwasmscope-agent.a', '-ldl']);
    const [map, dump] = run('./jit', [], { cwd }).stdout.split('\n');
    assert.deepEqual(namesOf(takeMap(map)), ['example::count_down']);
    assert.match(readDump(dump)[0].lines[0].file, /examples\/jit\/jit\.c$/);
  },
);
