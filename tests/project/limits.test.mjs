// The limits of docs/reference.md, under a cap on memory and processor time.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import zlib from 'node:zlib';
import { attempt, command, run, sanitized, scratch } from '../support/harness.mjs';
import {
  encode,
  moduleOf,
  moduleOfFunctions,
  number,
  repeated,
  section,
} from '../support/instrument.mjs';
import { words } from '../support/iree.mjs';
import { countKinds } from '../support/kinds.mjs';
import { sized } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { customSection } from '../support/symbols.mjs';

const GiB = 2 ** 30;
const folder = scratch();
const output = path.join(folder, 'output');
const recording = path.join(folder, 'recording');
const text = (string) => Buffer.from(string);
const many = (count, item) => Buffer.concat(Array.from({ length: count }, (_, i) => item(i)));
const list = (count, item) => encode(number(count), many(count, item));

// Sanitizers reserve terabytes of addresses, so with them only time is capped.
const caps = sanitized ? ['--cpu=50'] : ['--cpu=10', `--as=${0.75 * GiB}`];
const tightCaps = ['--cpu=10', '--as=200000000'];
const needsCap = { skip: sanitized && 'memory cannot be capped under sanitizers' };

function capped(args, options) {
  const result = attempt('prlimit', [...caps, command, ...args], { timeout: 120_000, ...options });
  assert.equal(result.signal, null, args.join(' '));
  return result;
}

function assertDone(args, options) {
  const result = capped(args, options);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

function assertRefused(file, args, cause) {
  const { status, stderr } = capped([...args, file]);
  assert.equal(status, 1, stderr);
  assert.match(stderr, /^[^\n]+\n$/);
  assert.ok(stderr.startsWith(`wasmscope: ${file}: `), stderr);
  assert.match(stderr, cause);
}

function sparse(start, size, name = 'large') {
  const file = saved(start, name);
  fs.truncateSync(file, size);
  return file;
}

const oneFunction = moduleOfFunctions(1, encode(1));
const instrument = ['instrument', '-o', output];
const readersOfModules = [instrument, ['symbolize', '--module'], ['report', '--module'], ['run']];

/** What symbolize makes of the first instruction of each function. */
function symbolized(file, count = 1) {
  const input = many(count, (i) => text(`wasm-function[${i}]\n`));
  const first = fs.readFileSync(file).indexOf(Buffer.of(3, 0, 1, 0x0b)) + 2;
  const place = `at wasm-function[0]:0x${first.toString(16)}\n`;
  return assertDone(['symbolize', '--module', file], { input: encode(input, text(place)) });
}

const recordingOf = (...chunks) =>
  fileOf(
    [['wsrc', 'wasmscope\r\n\0'], ...chunks].map(([tag, payload]) => ({ tag, payload })),
    { checksums: false },
  );
const moduleChunk = (id, functions, file = '') => [
  'modl',
  encode(number(id), words(id, 0, 1, 0), 0, 0, number(functions), 'app.wasm', file),
];

const functionChunk = (id) => ['func', encode(number(id), 0, number(id), 0, 0, 0, 0)];

/** A sample at each position, all in one function. Each is [file, the position that inlined it]. */
function sampledAt(strings, positions, depth = 1) {
  const count = positions.length;
  const position = ([file, outer]) => encode(number(file + 1), 1, 0, number(outer + 1));
  const sample = (i) => encode(0, 1, 0, 0, number(depth), repeated(depth, number(i)));
  const rows = list(count, (i) => encode(i && 1, number(i + 1)));
  return recordingOf(
    ['srun', encode(100, '')],
    moduleChunk(0, 1),
    functionChunk(0),
    ['strs', encode(0, number(strings.length), ...strings)],
    ['posn', encode(0, number(count), ...positions.map(position))],
    ['code', encode(0, 0, 0, sized(encode(0, repeated(count, 1), 0x0b)), rows)],
    [
      'frms',
      encode(
        0,
        list(count, (i) => encode(0, number(i + 1), 0)),
      ),
    ],
    ['smpl', encode(0, list(count, sample))],
  );
}

test('a file past its size is refused without being read', () => {
  const module = sparse(oneFunction, 4 * GiB);
  for (const args of readersOfModules) assertRefused(module, args, /limit of 4294967294 bytes/);
  for (const [start, ...args] of [
    ['{"nodes":', 'report'],
    ['0IDB', 'report'],
    ['0IDB', 'report', '--records'],
    ['12345678', 'report'],
    ['12345678', 'wasm-split', '--merge-profiles', '-o', output],
  ]) {
    assertRefused(sparse(start, 2 * GiB), args, /limit of 2147483647 bytes/);
  }
});

test('endless zeros are refused at their start', () => {
  for (const args of readersOfModules) assertRefused('/dev/zero', args, /not a WebAssembly module/);
  assertRefused('/dev/zero', ['report'], /not a wasmscope recording/);
  assertRefused('/dev/zero', ['report', '--from', 'pulley'], /kind is unknown/);
  assertRefused('/dev/zero', ['report', '--records'], /not a chunk/);
  const module = saved(oneFunction, 'app.wasm');
  assertRefused('/dev/zero', ['symbolize', '--module', module], /line is longer than the limit/);
});

test('an endless pipe that starts well ends with the memory, and is named', needsCap, () => {
  for (const [start, ...args] of [
    [oneFunction, ...instrument],
    ['{"nodes":', 'report'],
    [encode(recordingOf(), text('note'), words(1, 2 ** 32 - 1, 0, 0)), 'report'],
  ]) {
    const script = `cat "$0" /dev/zero | prlimit ${tightCaps.join(' ')} "$@" /dev/stdin`;
    const { status, stderr } = attempt('sh', ['-c', script, saved(start), command, ...args]);
    assert.deepEqual([status, stderr], [1, 'wasmscope: /dev/stdin: out of memory\n']);
  }
});

test('JSON that does not fit in memory is not called damaged', needsCap, () => {
  const file = saved(`{"nodes":[${'{},'.repeat(1e6)}{}]}`, 'a.cpuprofile');
  const { status, stderr } = attempt('prlimit', [...tightCaps, command, 'report', file]);
  assert.deepEqual([status, stderr], [1, `wasmscope: ${file}: out of memory\n`]);
});

test('compressed data of an unknown kind is refused at its start', () => {
  const file = saved(repeated(1000, zlib.gzipSync(Buffer.alloc(2 ** 23))), 'app.wasm.gz');
  assertRefused(file, instrument, /not a WebAssembly module: it is binary data/);
  assertRefused(file, ['report'], /not a wasmscope recording/);
});

test('compressed data that starts well ends at the limit', needsCap, () => {
  const spaces = repeated(1000, zlib.gzipSync(Buffer.alloc(2 ** 23, ' ')));
  const file = saved(encode(zlib.gzipSync('{"traceEvents":['), spaces), 'Trace.json.gz');
  const { status, stderr } = attempt(command, ['report', file]);
  const cause = 'it expands to more than the limit of 2147483647 bytes';
  assert.deepEqual([status, stderr], [1, `wasmscope: ${file}: ${cause}\n`]);
});

test('a count that the file cannot hold allocates nothing', () => {
  const most = number(2 ** 32 - 1);
  for (const id of [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 13]) {
    assertRefused(saved(moduleOf(section(id, most)), 'app.wasm'), instrument, /offset 0x/);
  }
  const table = saved(moduleOfFunctions(1, encode(0x41, 0, 0x0e, most)), 'app.wasm');
  assertRefused(table, instrument, /offset 0x/);
  for (const tag of ['frms', 'smpl', 'strs', 'posn', 'name']) {
    assertRefused(saved(recordingOf([tag, encode(0, most)])), ['report'], /offset 0x/);
  }
  const counters = words(3, 0, 1, 0, 0, 2 ** 31, 2 ** 31, 0, 0, 0, 0);
  assertRefused(saved(recordingOf(['cntr', counters])), ['report'], /do not fit in the chunk/);
  const pulley = saved(encode(1, words(0, 0, 2 ** 32 - 1)), 'pulley-1.data');
  assertRefused(pulley, ['report'], /cut off/);
  const ring = encode(text('0IDB'), words(0, 0, 256));
  assertRefused(saved(ring), ['report'], /cut off/);
  assertDone(['report', saved(recordingOf(moduleChunk(0, 2 ** 32 - 2)))]);
});

test('blocks nest as deep as a body can hold them', () => {
  const depth = 200_000;
  const code = encode(repeated(depth, 0x02, 0x40), repeated(depth, 0x41, 0, 0x0d, 0, 0x0b));
  const module = saved(moduleOfFunctions(1, code), 'app.wasm');
  for (const kind of countKinds) assertDone([...instrument, '--count', kind, module]);
  const folded = `(func ${'(block '.repeat(depth)}${')'.repeat(depth)})`;
  assertDone([...instrument, saved(folded)]);
});

test('components nest 100 deep and hold 1,000 modules', () => {
  const component = (...sections) => encode(0, text('asm'), 0x0d, 0, 1, 0, ...sections);
  const nested = (depth) =>
    component(depth > 1 ? section(4, nested(depth - 1)) : section(1, oneFunction));
  const holding = (count) => component(repeated(count, section(1, oneFunction)));
  const withModule = ['report', saved(recordingOf()), '--module'];
  for (const bytes of [nested(100), holding(1000)]) {
    assert.match(capped([...withModule, saved(bytes)]).stderr, /before any data of/);
  }
  assertRefused(saved(nested(101)), withModule, /nested more than 100 deep/);
  assertRefused(saved(holding(1001)), withModule, /more than 1000 core modules/);
  assertRefused(saved('(component '.repeat(100_000)), withModule, /too deep/);
});

test('a source map that nests or repeats too much costs only its lines', () => {
  const module = saved(encode(oneFunction, customSection('sourceMappingURL', encode('map'))));
  const sources = Array.from({ length: 300_000 }, (_, i) => `${i}`);
  const index = (depth) =>
    `${'{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":'.repeat(depth)}0${'}]}'.repeat(depth)}`;
  for (const [map, cause] of [
    ['['.repeat(1e6), /maximum parsing depth/],
    [index(100_000), /maximum parsing depth/],
    [index(2), /section 0: not a source map/],
    [JSON.stringify({ version: 3, sourceRoot: 'a'.repeat(3900), sources, mappings: '' }), /repeat/],
  ]) {
    fs.writeFileSync(path.join(module, '../map'), map);
    assert.match(symbolized(module).stderr, cause);
  }
});

test('a .cpuprofile nests 2,048 deep, as JSON and as stacks', () => {
  const chain = (length) => {
    const nodes = Array.from({ length }, (_, id) => ({ id, callFrame: {}, children: [id + 1] }));
    nodes.at(-1).children = [];
    return saved(JSON.stringify({ nodes, startTime: 0, samples: [length - 1], timeDeltas: [1] }));
  };
  assertDone(['report', chain(2048)]);
  assertRefused(chain(50_000), ['report'], /stack of over 2048 frames/);
  const open = `{"nodes":${'['.repeat(1e6)}`;
  assertRefused(saved(`${open}${']'.repeat(1e6)}}`), ['report'], /maximum parsing depth/);
  assertRefused(saved(open), ['report'], /cut off/);
});

/** DWARF 4 for a module of `count` functions with one `nop` each. Its strings start with `name`. */
function withDwarf(count, name, entriesAt) {
  const [first, end] = [number(count).length + 1, number(count).length + 4 * count];
  const attributes = encode(0x03, 0x0e, 0x11, 0x01, 0x12, 0x06, 0, 0);
  const tags = [0x11, 0x2e, 0x1d].map((tag, i) => encode(i + 1, tag, 1, attributes));
  const functions = many(count, (i) => entriesAt(words(0, first + 4 * i, 3)));
  const unit = encode(4, 0, words(0), 4, 1, words(0, first, end - first), functions, 0);
  return saved(
    encode(
      moduleOfFunctions(count, encode(1)),
      customSection('.debug_abbrev', encode(...tags, 0)),
      customSection('.debug_info', encode(words(unit.length), unit)),
      customSection('.debug_str', text(`${name}\0`)),
    ),
    'app.wasm',
  );
}

test('DWARF that nests or repeats too much costs only its lines and names', () => {
  const inlined = (depth) =>
    withDwarf(1, 'deep', (place) =>
      encode(2, place, repeated(depth - 1, 3, place), repeated(depth, 0)),
    );
  assert.doesNotMatch(symbolized(inlined(1024)).stderr, /too deep/);
  for (const depth of [1025, 200_000]) {
    assert.match(symbolized(inlined(depth)).stderr, /app\.wasm: .*inlining too deep/);
  }
  const namesakes = withDwarf(50_000, 'a'.repeat(2 ** 20), (place) => encode(2, place, 0));
  assert.match(symbolized(namesakes, 50_000).stderr, /app\.wasm: .*repeat beyond the limit/);
});

test('a symbol that nests or expands too much stays mangled', () => {
  const doubling = Array.from({ length: 36 }, (_, i) => i.toString(36).toUpperCase());
  const names = [
    `_Z1f${'P'.repeat(4000)}i`,
    `_Z1f${'P'.repeat(1e6)}i`,
    `_RINvC1a1f${'R'.repeat(4000)}hE`,
    `_Z1f1aI1bS0_E${doubling
      .slice(1)
      .map((id) => `S_IS${id}_S${id}_E`)
      .join('')}`,
  ];
  const map = section(
    1,
    list(names.length, (i) => encode(i, names[i])),
  );
  const module = encode(moduleOfFunctions(names.length, encode(1)), customSection('name', map));
  const { stdout } = symbolized(saved(module, 'app.wasm'), names.length);
  assert.deepEqual(stdout.split('\n').slice(0, names.length), names);
});

const formats = ['text', 'json', 'html', 'folded', 'pprof', 'firefox', 'speedscope', 'callgrind'];

test("a recording's stacks have 16,384 frames", () => {
  const ofDepth = (depth) => saved(sampledAt(['a.c'], [[0, -1]], depth));
  for (const format of formats) assertDone(['report', '--format', format, ofDepth(16_384)]);
  assertRefused(ofDepth(16_385), ['report'], /deeper than the limit of 16384 frames/);
});

test("a recording's inline chains have 1,024 frames, but not on every stack", () => {
  const chain = (length) => Array.from({ length }, (_, i) => [0, i - 1]);
  const deepest = saved(sampledAt(['a.c'], chain(1024)));
  for (const format of formats) assertDone(['report', '--format', format, deepest]);
  assertRefused(
    saved(sampledAt(['a.c'], chain(1025))),
    ['report'],
    /deeper than the limit of 1024/,
  );
  assertRefused(saved(sampledAt(['a.c'], chain(1024), 100)), ['report'], /chains repeat beyond/);
});

test('a recording cannot give one long name to many functions', () => {
  const names = list(100_000, (i) => encode(0, number(i), 2, 0, 0));
  const strings = ['strs', encode(0, 1, 'a'.repeat(2 ** 20))];
  const file = saved(recordingOf(moduleChunk(0, 100_000), strings, ['name', encode(0, names)]));
  assertRefused(file, ['report'], /names repeat beyond the limit/);
});

test('a module given for a recording stands for 256 of its modules', () => {
  const module = saved(oneFunction, 'app.wasm');
  run(command, ['run', '-q', '--count', 'calls', '--invoke', 'f', '-o', recording, module]);
  const { payload } = chunksOf(fs.readFileSync(recording)).find(({ tag }) => tag === 'modl');
  const afterFileHash = payload.subarray(1 + 8);
  const copy = (id) => ['modl', encode(number(id), words(id, 0), afterFileHash)];
  const ofCopies = (length) => saved(recordingOf(...Array.from({ length }, (_, id) => copy(id))));
  assertDone(['report', '--module', module, ofCopies(256)]);
  assertRefused(ofCopies(257), ['report', '--module', module], /limit of 256 of its modules/);
});

/** So many ways to name one file. */
const spellings = (file, count) => Array.from({ length: count }, (_, i) => '/'.repeat(i) + file);

test('a file that a recording names in many ways is not read for each', () => {
  const source = sparse('text\n', 2 ** 26, 'large.c');
  const positions = Array.from({ length: 500 }, (_, i) => [i, -1]);
  const sampled = saved(sampledAt(spellings(source, 500), positions));
  assert.match(
    assertDone(['report', '--by', 'line', sampled], { cwd: path.dirname(source) }).stdout,
    /text/,
  );
  const module = sparse(oneFunction, 2 ** 28);
  const modules = spellings(module, 500).flatMap((file, id) => [
    moduleChunk(id, 1, file),
    functionChunk(id),
  ]);
  assert.match(
    assertDone(['report', saved(recordingOf(...modules))], { cwd: path.dirname(module) }).stdout,
    /changed or is gone/,
  );
});

test('a path inside a file leads only to a regular file', () => {
  const [pipe, link, regular] = ['pipe', 'link', 'regular'].map((name) => path.join(folder, name));
  run('mkfifo', [pipe]);
  fs.symlinkSync('/dev/zero', link);
  fs.writeFileSync(regular, 'the text\n');
  const targets = [pipe, link, folder, '/dev/stdin', '-', `app://host${regular}`];
  const reader = fs.openSync(pipe, fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
  fs.writeSync(reader, 'the text\n');
  const options = { cwd: folder, stdio: [reader, 'pipe', 'pipe'] };
  const views = [['report', '--by', 'line'], ['annotate'], ['merge', '-o', '-']];
  const shown = (target, view) =>
    assertDone([...view, saved(sampledAt([target], [[0, -1]]))], options).stdout;
  assert.match(shown(regular, views[0]), /the text/);
  for (const target of targets) {
    for (const view of views) assert.doesNotMatch(shown(target, view), /the text/);
    const lost = recordingOf(moduleChunk(0, 1, target), functionChunk(0));
    assert.match(assertDone(['report', saved(lost)]).stdout, /changed or is gone/);
    for (const name of ['sourceMappingURL', 'external_debug_info']) {
      const module = saved(encode(oneFunction, customSection(name, encode(target))), 'app.wasm');
      assert.match(symbolized(module).stderr, /not a regular file|No such file|not a local file/);
    }
  }
  const module = saved(oneFunction, 'app.wasm');
  fs.symlinkSync(pipe, `${module}.symbols`);
  assert.match(symbolized(module).stderr, /symbols: not a regular file/);
  assert.equal(fs.readSync(reader, Buffer.alloc(99)), 'the text\n'.length);
});

test("a source map's sources and a .cpuprofile's addresses open no pipe", () => {
  const link = customSection('sourceMappingURL', encode('map'));
  const module = saved(encode(oneFunction, link), 'app.wasm');
  const pipe = path.join(module, '../pipe.wasm');
  run('mkfifo', [pipe]);
  const map = { version: 3, sources: ['pipe.wasm'], mappings: '8BAAA' };
  fs.writeFileSync(path.join(module, '../map'), JSON.stringify(map));
  const quiet = { timeout: 60_000 };
  run(command, ['run', '-q', '--count', 'blocks', '--invoke', 'f', '-o', recording, module], quiet);
  assert.match(assertDone(['report', '--by', 'line', recording]).stdout, /pipe\.wasm:1/);
  assertDone(['report', '--format', 'html', recording]);
  const callFrame = { functionName: 'f', url: `file://${pipe}`, lineNumber: 0, columnNumber: 29 };
  const profile = { nodes: [{ id: 1, callFrame }], startTime: 0, samples: [1], timeDeltas: [1] };
  assert.match(assertDone(['report', saved(JSON.stringify(profile))]).stdout, /only V8's names/);
});
