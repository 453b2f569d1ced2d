// wasmscope merge, and the recordings of counts that it writes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  assertFails,
  buildModule,
  column,
  dataOf,
  hostPart,
  instrumented,
  source,
} from '../support/counted.mjs';
import { attempt, command, driver, reportOf, run, scratch, thorough } from '../support/harness.mjs';
import { countKinds } from '../support/kinds.mjs';
import { chunksOf, fileOf, readRecording } from '../support/recording.mjs';
import { save, seeded, withoutSections } from '../support/symbols.mjs';

const read = (file) => fs.readFileSync(file);
const fresh = () => path.join(scratch(), 'all.prof');
const changed = source.replace('77', '78');
const app = buildModule();
const other = buildModule({ text: changed });
const library = buildModule({ text: source.replace('77', '79'), name: 'library.wasm' });

function collected(module, kind, from = 0, to = 5) {
  const bytes = dataOf(instrumented(module, kind), ({ work }) => work(from, to));
  return save(bytes, 'run.counts');
}

function merged(...args) {
  const out = fresh();
  assert.equal(run(command, ['merge', ...args, '-o', out]).stderr, '');
  return out;
}

const recorded = (module, kind = 'calls') => merged('--module', module, collected(module, kind));
const joined = (...files) => save(files.map(read), 'joined.prof');

function sampled(module, count = 200) {
  const out = fresh();
  run(driver('synthesize'), [module, String(count), out]);
  return out;
}

function assertRefused(args, ...expected) {
  const out = fresh();
  assertFails(['merge', ...args, '-o', out], ...expected);
  assert.deepEqual(fs.readdirSync(path.dirname(out)), []);
}

/** What the views show of a profile. */
function shown(profile, ...options) {
  const { unit, total, functions, lines, notes } = reportOf(profile, ...options);
  if (unit === 'functions' || unit === 'calls') return { unit, total, functions, lines, notes };
  const annotated = run(command, ['annotate', '--function', 'work', ...options, profile]).stdout;
  return { unit, total, functions, lines, notes, annotated };
}

test('a merge of collected data, of recordings or of both equals cat', () => {
  for (const kind of ['order', 'calls', 'blocks']) {
    const runs = [collected(app, kind, 0, 1), collected(app, kind, 1, 8)];
    const each = runs.map((file) => merged('--module', app, file));
    const expected = shown(joined(...runs), '--module', app);
    assert.deepEqual(shown(merged('--module', app, ...runs)), expected);
    assert.deepEqual(shown(merged(...each)), expected);
    assert.deepEqual(shown(joined(...each)), expected);
    assert.deepEqual(shown(merged('--module', app, each[0], runs[1])), expected);
  }
});

test('the result outlives its module and source, and does not grow with the runs', () => {
  const module = buildModule();
  const data = collected(module, 'blocks');
  const expected = shown(data, '--module', module);
  const recording = merged('--module', module, data);
  const bare = merged('--no-sources', '--module', module, data);
  assert.ok(read(recording).includes('sink = 77') && !read(bare).includes('sink = 77'));
  const cleared = merged('--no-sources', recording);
  assert.ok(!read(cleared).includes('sink = 77'));
  assert.deepEqual(reportOf(cleared).lines, reportOf(recording).lines);
  fs.copyFileSync(other, module);
  assert.deepEqual(shown(recording), expected);
  fs.rmSync(path.dirname(module), { recursive: true });
  assert.deepEqual(shown(merged(recording)), expected);
  const many = merged(...Array(100).fill(recording));
  assert.equal(reportOf(many).total, 100 * expected.total);
  assert.ok(read(many).length < 1.1 * read(recording).length);
});

test('what a profile could not see is kept, and so are opaque bytes', () => {
  const data = read(collected(app, 'blocks'));
  const opaque = hostPart('opaq', [1, 0x68, 5, ...Buffer.from('hello')]);
  const file = save([data, hostPart('trap'), opaque, data.subarray(0, 70)], 'run.counts');
  const { notes } = reportOf(file, '--module', app);
  assert.equal(notes.length, 2);
  const twice = merged(merged('--module', app, file));
  assert.equal(reportOf(twice).exact, false);
  assert.deepEqual(reportOf(twice).notes.sort(), notes.sort());
  assert.ok(read(twice).includes('hello'));
});

test('sampled runs keep their times and their waiting', () => {
  const runs = [sampled(app, 200), sampled(app, 300)];
  const out = merged(...runs);
  for (const clock of ['cpu', 'wall']) {
    assert.deepEqual(shown(out, '--clock', clock), shown(joined(...runs), '--clock', clock));
  }
  const [sum, first, second] = [out, ...runs].map((file) => readRecording(read(file)));
  const places = ({ frames, functions }, stack) =>
    stack.map((id) => [functions[frames[id].function], frames[id].offset]);
  const samplesOf = (recording, start) =>
    recording.samples.map(({ time, running, waiting, stack }) => [
      start + time,
      running ? 'cpu' : 'wall',
      running + waiting,
      places(recording, stack),
    ]);
  // A run starts after all of the one before.
  const start = Math.max(first.run.wall, first.samples.at(-1).time + 1);
  assert.deepEqual(
    sum.values.map(({ time, metric, value, stack }) => [time, metric, value, places(sum, stack)]),
    [...samplesOf(first, 0), ...samplesOf(second, start)],
  );
  assert.equal(sum.codes.length, second.codes.length);
});

test('a merge keeps what an unstripped build adds, and a run that was cut off stays so', () => {
  const stripped = save(withoutSections(read(app), /^(name|\.debug)/));
  const recording = sampled(stripped);
  const expected = reportOf(recording, '--module', app).lines;
  assert.ok(expected.length > 2);
  assert.deepEqual(reportOf(merged('--module', app, recording)).lines, expected);
  const cut = save(read(sampled(app)).subarray(0, -3), 'cut.prof');
  const result = reportOf(merged(cut));
  assert.equal(result.total, reportOf(cut).total);
  assert.match(result.notes.join('\n'), /^[^\n]*cut off[^\n]*$/);
});

test('the file of another build is named, wherever it stands', () => {
  for (const make of [recorded, sampled]) {
    const [a, b, odd] = [app, app, other].map((module) => make(module));
    for (const files of [
      [odd, a, b],
      [a, odd, b],
      [a, b, odd],
      [a, odd],
    ]) {
      assertRefused(files, `wasmscope: ${odd}: `, 'another build');
    }
  }
  const odd = collected(other, 'calls');
  assertRefused(['--module', app, odd, collected(app, 'calls')], `wasmscope: ${odd}: `, app);
  assertRefused(['--module', app, '--module', other, collected(app, 'calls'), odd], `${odd}: `);
});

test('a program may have several modules, but a shared one hides no other build', () => {
  const [main, changedMain, shared] = [app, other, library].map((module) => recorded(module));
  const whole = joined(main, shared);
  assert.equal(reportOf(merged(main, shared, whole)).total, 24);
  assert.equal(reportOf(merged('--module', app, '--module', library, main, shared)).total, 12);
  assert.equal(reportOf(merged(main, shared)).total, 12);
  const timed = sampled(library);
  assertRefused([main, timed], `wasmscope: ${timed}: `, 'another build or program');
  const odd = joined(changedMain, shared);
  assertRefused([odd, whole, whole], `wasmscope: ${odd}: `, 'another build of app.wasm');
});

test('different kinds keep the values that each has alone, in any order', () => {
  const [order, calls, blocks, stacks] = countKinds.map((kind) => {
    const out = fresh();
    run(command, ['run', '-q', '--count', kind, '-o', out, '--invoke', 'work', app, '0', '5']);
    return out;
  });
  const samples = sampled(app);
  const sources = [
    ['cpu', samples, 'cpu'],
    ['wall', samples, 'wall'],
    ['functions', order, 'functions'],
    ['instructions', blocks, 'instructions'],
    ['calls', blocks, 'calls'],
    ['instructions:stacks', stacks, 'instructions'],
    ['calls:stacks', stacks, 'calls'],
    ['calls:calls', calls, 'calls'],
  ];
  const valuesOf = (file, metric) => {
    const { total, functions } = reportOf(file, '--metric', metric);
    const rows = functions.filter(({ self }) => self);
    return [total, rows.map(({ name, self, inclusive }) => [name, self, inclusive])];
  };
  const files = [samples, order, calls, blocks, stacks];
  for (const sum of [merged(...files), merged(merged(...[...files].reverse())), joined(...files)]) {
    assert.equal(reportOf(sum).metrics.length, sources.length);
    for (const [name, file, own] of sources) {
      assert.deepEqual(valuesOf(sum, name), valuesOf(file, own), name);
    }
  }
});

test('different rates are refused', () => {
  const samples = sampled(app);
  const slow = chunksOf(read(samples))
    .filter(({ tag }) => tag !== 'metr')
    .map((chunk) => (chunk.tag === 'srun' ? { ...chunk, payload: [50, 0] } : chunk));
  assertRefused([samples, save(fileOf(slow), 'slow.prof')], /slow.prof: .*50 Hz/, samples);
});

test('-o may name an input, which a failure leaves as it was', () => {
  const file = recorded(app);
  for (let round = 0; round < 2; round++) run(command, ['merge', file, file, '-o', file]);
  assert.equal(column(reportOf(file), 'calls').even, 12);
  const before = read(file);
  assertFails(['merge', file, `${file}.missing`, '-o', file], 'missing');
  assertFails(['merge', '--module', app, file, '-o', app], 'replace');
  assert.deepEqual(read(file), before);
  assert.deepEqual(fs.readdirSync(path.dirname(file)), [path.basename(file)]);
  assert.equal(attempt(command, ['merge', file]).status, 2);
});

test('a sum past 2^63 - 1 is an error', () => {
  const data = read(collected(app, 'calls'));
  data.writeBigUInt64LE(2n ** 62n, 52 + 44 + 4 * 8);
  const file = merged('--module', app, save(data, 'run.counts'));
  assertRefused([file, file], file, '2^63');
});

test('blocks without their code need the module', () => {
  const module = buildModule();
  const whole = recorded(module, 'blocks');
  const cut = save(fileOf(chunksOf(read(whole)).slice(0, -2)), 'cut.prof');
  const kept = save(read(module));
  const allowed = `--remap-path=${module}=${module}`;
  assert.equal(reportOf(cut, allowed).total, reportOf(whole).total);
  fs.rmSync(module);
  assertFails(['report', allowed, cut], cut, '--module');
  assert.equal(reportOf(cut, '--module', kept).total, reportOf(whole).total);
});

test('seeded damage to counts gives a result or one line', () => {
  const random = seeded(4);
  const whole = recorded(app, 'blocks');
  const chunks = chunksOf(read(whole));
  const statuses = new Set();
  for (let round = 0; round < (thorough ? 2000 : 90); round++) {
    const edited = chunks.map((chunk) => ({ ...chunk, payload: Buffer.from(chunk.payload) }));
    const wanted = round % 4 ? /cnts/ : /modl|code/;
    const candidates = edited.filter(({ tag }) => wanted.test(tag));
    const { payload } = candidates[random(candidates.length)];
    payload[random(payload.length)] = [0, 1, 0x7f, 0xff, random(256)][random(5)];
    const file = save(fileOf(edited), 'damaged.prof');
    const args = [['annotate'], ['report', '--format', 'json'], ['merge', whole, '-o', fresh()]];
    const { status, stderr } = attempt(command, [...args[round % 3], file]);
    statuses.add(status);
    if (status !== 0) assert.match(stderr, /^wasmscope: [^\n]+\n$/);
  }
  assert.deepEqual([...statuses].sort(), [0, 1]);
});

test('chunks of unknown types are kept, once each', () => {
  const extra = { tag: 'next', version: 9, payload: Buffer.from('of a later wasmscope') };
  const counted = path.join(scratch(), 'counted.prof');
  const empty = save('(module (func (export "_start")))', 'empty.wat');
  run(command, ['run', '-q', '--count', 'calls', '-o', counted, empty]);
  for (const [file, ...options] of [
    [sampled(app)],
    [counted],
    [recorded(app)],
    [collected(app, 'calls'), '--module', app],
  ]) {
    const chunks = chunksOf(read(file), { checksums: false });
    const input = save(fileOf([chunks[0], extra, ...chunks.slice(1), extra]), 'later.prof');
    const twice = merged(merged(...options, input));
    assert.deepEqual(
      chunksOf(read(twice)).filter(({ tag }) => tag === 'next'),
      [extra, extra],
    );
    assert.equal(reportOf(twice).total, reportOf(file, ...options).total);
  }
});
