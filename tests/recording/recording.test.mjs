// Recordings of a real module, made by the synthesize driver and read back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, command, driver, run, scratch, thorough } from '../support/harness.mjs';
import { chunksOf, fileOf, readRecording } from '../support/recording.mjs';
import {
  padding,
  save,
  sectionOf,
  seeded,
  symbolize,
  withCodeMoved,
  withoutSections,
} from '../support/symbols.mjs';

const source = `volatile unsigned sink;
static inline unsigned mix(unsigned x) {
  x ^= x >> 7;
  return x * 2654435761u + sink;
}
__attribute__((noinline)) unsigned leaf(unsigned x) {
  for (unsigned i = 0; i < sink; i++) x = mix(x);
  return x;
}
__attribute__((noinline)) unsigned middle(unsigned x) {
  return leaf(x) + leaf(mix(x));
}
__attribute__((export_name("a"))) unsigned top(unsigned x) {
  return middle(x) * middle(x + 1) + leaf(x);
}
${'\n'.repeat(10)}// Far from any code.
`;

/** Builds app.wasm from app.c in a new folder. `recordedFolder` is what its debug data calls that. */
function buildApp({ text = source, folder = scratch(), recordedFolder = folder } = {}) {
  const file = save(text, 'app.c', folder);
  const flags = ['--target=wasm32', '-O2', '-g', `-fdebug-compilation-dir=${recordedFolder}`];
  run('clang', [...flags, '-c', 'app.c'], { cwd: folder });
  run('clang', ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', 'app.o', '-o', 'app.wasm'], {
    cwd: folder,
  });
  return { folder, file, module: path.join(folder, 'app.wasm') };
}

function record(module) {
  const recording = path.join(scratch(), 'app.prof');
  run(driver('synthesize'), [module, '2000', recording]);
  return recording;
}

const dump = (...args) => JSON.parse(run(driver('dump_profile'), args).stdout);
const read = (file) => fs.readFileSync(file);
const namesOf = ({ functions }) => functions.map(({ name }) => name).sort();
const positionsOf = ({ frames }) => frames.flatMap(({ chain }) => chain).filter(({ line }) => line);
const without = (file, pattern) => chunksOf(read(file)).filter(({ tag }) => !pattern.test(tag));

function assertRefused(args, pattern) {
  const { status, stderr } = attempt(driver('dump_profile'), args);
  assert.equal(status, 1);
  assert.match(stderr, /^[^\n]+\n$/);
  assert.ok(stderr.startsWith(`${args.at(-1)}: `), stderr);
  assert.match(stderr, pattern);
}

function assertShowsSource(profile) {
  assert.ok(positionsOf(profile).length > 20);
  for (const { line, text } of positionsOf(profile)) {
    assert.equal(text, source.split('\n')[line - 1]);
  }
}

/** What a user sees, whatever order the chunks came in. */
function seen({ total, functions, frames, callees }) {
  const place = (frame) => ({ ...frame, function: functions[frame.function] });
  return { total, callees, frames: frames.map(place) };
}

const app = buildApp();
const recording = record(app.module);
const profile = dump(recording);

const strippedBytes = withoutSections(read(app.module), /^(name|\.debug_.*)$/);
const stripped = save(withCodeMoved(strippedBytes));

test('lines, inline chains, code and source text are those of the module', () => {
  const bytes = read(app.module);
  const addresses = profile.frames.map(({ offset }) => offset - sectionOf(bytes, 'code').offset);
  const expected = symbolize(app.module, addresses);
  assert.ok(expected.some((chain) => chain.length > 1));
  profile.frames.forEach(({ chain }, i) => {
    assert.deepEqual(
      chain.filter(({ line }) => line).map((at) => [at.function, at.file, at.line]),
      expected[i].filter(({ line }) => line).map((at) => [at.name, at.file, at.line]),
    );
  });
  for (const { offset, code } of profile.functions) {
    assert.equal(code, bytes.toString('hex', offset, offset + code.length / 2));
  }
  assert.deepEqual(namesOf(profile), ['leaf', 'middle', 'top']);
  assertShowsSource(profile);
  assert.deepEqual([profile.total, profile.notes], [2000, []]);
});

test('a reader written from the documentation sees the same profile', () => {
  const { run: about, ...other } = readRecording(read(recording));
  assert.deepEqual([about.rate, about.wall, about.ending], [1000, 2e9, profile.ending]);
  assert.equal(other.samples.at(-1).time, 2e9);
  assert.equal(other.modules[0].path, fs.realpathSync(app.module));
  other.frames.forEach((frame, i) => {
    const same = ({ index }) => index === other.functions[frame.function].index;
    assert.equal(other.names.find(same).name, profile.functions[profile.frames[i].function].name);
    const chain = [];
    const row = other.codes.find(same).rows.findLast(({ offset }) => offset <= frame.offset);
    for (let at = row?.position; at; at = at.inlinedAt) {
      const text = other.sources.get(`${at.file}:${at.line}`) ?? null;
      chain.push({ file: at.file, line: at.line, function: at.function, text });
    }
    assert.deepEqual([frame.offset, chain], [profile.frames[i].offset, profile.frames[i].chain]);
  });
  const expected = {};
  for (const { stack, running } of other.samples)
    expected[stack] = (expected[stack] ?? 0) + running;
  const stackOf = ({ parent, frame }) =>
    parent === null ? [frame] : [...stackOf(profile.nodes[parent]), frame];
  const actual = profile.nodes.filter(({ value }) => value).map((n) => [stackOf(n), n.value]);
  assert.deepEqual(Object.fromEntries(actual), expected);
  assert.ok(![...other.sources.values()].includes('// Far from any code.'));
});

test('that reader also sees metrics, threads, bodies and marks, before and after a merge', () => {
  const [file, sum] = ['app.prof', 'sum.prof'].map((name) => path.join(scratch(), name));
  run(driver('every_value'), [app.module, file]);
  run(command, ['merge', file, file, '-o', sum]);
  const [one, two] = [file, sum].map((name) => readRecording(read(name)));
  for (const { metrics, threads, functions } of [one, two]) {
    assert.deepEqual(
      metrics.map(({ name, aggregation, includes }) => [name, aggregation, includes]),
      [
        ['cpu', 0, ''],
        ['wall', 0, 'cpu'],
        ['sent', 0, ''],
        ['held', 1, ''],
      ],
    );
    assert.deepEqual(threads[2], { processNumber: 7, number: 8, process: 'host', name: 'worker' });
    assert.deepEqual(
      functions.map(({ origin, native }) => origin ?? native.label),
      ['quick', 'optimised', 'script'],
    );
  }
  assert.deepEqual(
    one.samples.map(({ thread }) => thread),
    [1, 1, 2, 2],
  );
  assert.deepEqual(
    two.marks.map(({ time }) => time),
    [2e6, 7e6],
  );
  assert.deepEqual(
    two.runs.map(({ count, wall, lost }) => [count, wall, lost]),
    [[2, 10e6, 2]],
  );
  const held = two.values.filter(({ metric }) => metric === 'held');
  assert.deepEqual(
    held.map(({ thread, value }) => [thread, value]),
    [[2, 2 * 16]],
  );
});

test('a recording outlives its module and source', () => {
  const { folder, module } = buildApp();
  const file = record(module);
  const before = dump(file);
  buildApp({ folder, text: '\n\n' + source.replace('>> 7', '>> 9') });
  assert.deepEqual(dump(file), before);
  assertRefused(['--module', module, file], /app\.wasm is another build.*recorded app\.wasm/);

  const both = dump(save([read(file), read(record(module))]));
  assert.deepEqual([both.total, both.functions.length], [4000, 6]);
  assert.match(both.notes.join(), /app\.c was recorded in more than one version/);
  assert.ok(positionsOf(both).every(({ text }) => text === null));

  fs.rmSync(folder, { recursive: true });
  assert.deepEqual(dump(file), before);
});

function workIn(t, folder) {
  const before = process.cwd();
  process.chdir(folder);
  t.after(() => process.chdir(before));
}

test('missing descriptions come from the module while it is unchanged', (t) => {
  const { module, folder } = buildApp();
  workIn(t, folder);
  const whole = record(module);
  const cut = save(fileOf(without(whole, /strs|posn|name|code|text|done/)));
  assert.deepEqual(seen(dump(cut)), seen(dump(whole)));
  assert.match(dump(cut).notes.join('\n'), /^[^\n]* is cut off at offset 0x[^\n]*$/);

  const moved = save(read(module));
  fs.appendFileSync(module, padding);
  assert.ok(namesOf(dump(cut)).every((name) => /^func\[\d+\]$/.test(name)));
  assert.match(dump(cut).notes[1], /does not describe 3 of the functions of app\.wasm.*--module/);
  assert.deepEqual(seen(dump('--module', moved, cut)), seen(dump(whole)));
});

test('an unstripped build improves a recording of a stripped module, at its offsets', () => {
  const file = record(stripped);
  const bare = dump(file);
  assert.equal(bare.notes.length, 1);
  assert.match(bare.notes[0], /has no function names or source lines: .* -g, .* --module/);
  assert.ok(namesOf(bare).includes('a'));

  const improved = dump('--module', app.module, file);
  assert.deepEqual([namesOf(improved), improved.notes], [namesOf(profile), []]);
  assert.deepEqual(improved.callees, profile.callees);
  assert.deepEqual(
    improved.frames.map(({ offset, chain }) => [offset - padding.length, chain]),
    profile.frames.map(({ offset, chain }) => [offset, chain]),
  );
});

test('an unstripped build restores the name of an export that a minifier renamed', () => {
  const { module } = buildApp({ text: source.replace('export_name("a")', 'export_name("top")') });
  assert.deepEqual(namesOf(dump('--module', module, record(stripped))), namesOf(profile));
});

test('an unstripped build never makes a recording worse', () => {
  assert.deepEqual(dump('--module', stripped, recording), profile);
  const file = record(stripped);
  const improved = dump('--module', app.module, file);
  assert.deepEqual(dump('--module', app.module, '--module', stripped, file), improved);
});

test('remaps change the paths shown and the files read', () => {
  const { folder, module } = buildApp({ recordedFolder: '/no/such/folder' });
  const file = record(module);
  assert.ok(positionsOf(dump(file)).every(({ text }) => text === null));
  const remapped = dump('--remap', '/no/such/folder', folder, file);
  assertShowsSource(remapped);
  assert.equal(positionsOf(remapped)[0].file, path.join(folder, 'app.c'));
  assertShowsSource(dump('--remap', app.folder, '/elsewhere', recording));
});

for (const [name, text] of [
  ['a byte order mark and CRLF', '\ufeff' + source.replaceAll('\n', '\r\n')],
  ['lone CR', source.replaceAll('\n', '\r')],
]) {
  test(`source with ${name} is found beside the module, and numbered as clang does`, () => {
    const { folder, module } = buildApp({ text, recordedFolder: '.' });
    const file = record(module);
    fs.rmSync(folder, { recursive: true });
    const lines = (of) => positionsOf(of).map(({ line, text }) => [line, text]);
    assert.deepEqual(lines(dump(file)), lines(profile));
  });
}

test('a recording without sources holds no text, and shows that on disk', (t) => {
  workIn(t, app.folder);
  const file = path.join(scratch(), 'app.prof');
  run(driver('synthesize'), ['--no-sources', app.module, '2000', file]);
  assert.ok(read(recording).includes('2654435761u') && !read(file).includes('2654435761u'));
  assertShowsSource(dump(file));
});

test('source that is newer than the module gets a note', () => {
  const { module } = buildApp();
  fs.utimesSync(module, 1000, 1000);
  assert.match(dump(record(module)).notes.join(), /app\.c is newer than the module/);
});

test('unknown chunks, added fields and absent checksums change nothing', () => {
  const chunks = chunksOf(read(recording)).flatMap((chunk, i) => [
    i ? { ...chunk, payload: Buffer.concat([chunk.payload, Buffer.from('more')]) } : chunk,
    { tag: 'next', version: 9, payload: read(recording).subarray(0, 100) },
  ]);
  assert.deepEqual(dump(save(fileOf(chunks))), profile);
  assert.deepEqual(dump(save(fileOf(chunks, { checksums: false }))), profile);
});

test('a recording can come through a pipe', () => {
  const piped = run(driver('dump_profile'), ['-'], { input: read(recording) });
  assert.deepEqual(JSON.parse(piped.stdout), profile);
});

test('what is no recording, or a newer or damaged one, gets one line', () => {
  assertRefused([save('')], /empty/);
  assertRefused([app.module], /a WebAssembly module, not a recording/);
  assertRefused([app.file], /not a wasmscope recording/);
  assertRefused([app.folder], /directory/);
  const chunks = chunksOf(read(recording));
  for (const newer of ['wsrc', 'smpl']) {
    const edited = chunks.map((chunk) => (chunk.tag === newer ? { ...chunk, version: 2 } : chunk));
    assertRefused([save(fileOf(edited))], /offset 0x\w+: its version is 2.*use a newer one/);
  }
  assertRefused([save(fileOf(without(recording, /smpl/)))], /offset 0x\w+: .* missing or repeated/);
  assertRefused([save(fileOf([...chunks, chunks[1]]))], /follows the end/);
  const unchecked = fileOf(chunks.slice(1), { checksums: false });
  assertRefused([save([fileOf(chunks.slice(0, 1)), unchecked])], /offset 0x20: .*damaged/);
});

test('seeded damage behind valid checksums gives a profile or one line', () => {
  const random = seeded(1);
  const chunks = chunksOf(read(recording));
  const file = path.join(scratch(), 'damaged');
  let refused = 0;
  for (let round = 0; round < (thorough ? 3000 : 120); round++) {
    const edited = chunks.map((chunk) => ({ ...chunk, payload: Buffer.from(chunk.payload) }));
    const { payload } = edited[1 + random(edited.length - 1)];
    const at = random(random(2) ? payload.length : Math.min(payload.length, 8));
    payload.fill(
      [0, 1, 0x7f, 0xff, random(256)][random(5)],
      at,
      Math.min(at + 1 + random(4), payload.length),
    );
    fs.writeFileSync(file, fileOf(edited));
    const named = round % 2 ? ['--module', app.module] : [];
    const { status, stderr } = attempt(driver('dump_profile'), ['--total', ...named, file]);
    assert.ok(status === 0 || status === 1, `round ${round}: ${stderr}`);
    if (status === 0) continue;
    refused++;
    assert.match(stderr, /^[^\n]*(offset 0x\w+: |another build|is not that of)[^\n]+\n$/);
    assert.ok(stderr.startsWith(file), stderr);
  }
  assert.ok(refused > 30);
});
