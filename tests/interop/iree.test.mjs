// Files that IREE itself wrote. tests/fixtures/iree/README.md derives the expected figures.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import zlib from 'node:zlib';
import { attempt, command, reportOf, root, run, scratch, thorough } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { fileOf } from '../support/recording.mjs';
import { seeded } from '../support/symbols.mjs';

const square = { name: 'main_dispatch_0_generic_24576_f32', grid: 6, bytes: 192 * 128 * 4 };
const double = { name: 'main_dispatch_2_generic_32768_i32', grid: 8, bytes: 256 * 128 * 4 };

function bytesOf(name) {
  return zlib.gunzipSync(fs.readFileSync(path.join(root, `tests/fixtures/iree/${name}.bin.gz`)));
}

const save = (bytes) => saved(bytes, 'instruments');
const fixture = (name) => save(bytesOf(name));
const pick = (items, ...keys) => items.map((item) => keys.map((key) => item[key]));
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

test('workgroups and dispatches are those that the model must give', () => {
  const report = reportOf(fixture('workgroups'));
  assert.equal(report.unit, 'workgroups');
  assert.equal(report.total, 3 * square.grid + double.grid);
  assert.deepEqual(pick(report.functions, 'name', 'self', 'dispatches', 'loads'), [
    [square.name, 3 * square.grid, 3, undefined],
    [double.name, double.grid, 1, undefined],
  ]);
  assert.deepEqual(pick(report.sites, 'site', 'function', 'self', 'dispatches', 'grid'), [
    [1, square.name, 2 * square.grid, 2, [square.grid, 1, 1]],
    [2, double.name, double.grid, 1, [double.grid, 1, 1]],
    [0, square.name, square.grid, 1, [square.grid, 1, 1]],
  ]);
  assert.equal(sum(report.processors, 'self'), report.total);
  assert.deepEqual(report.work, { dispatches: 4, record_bytes: 26 * 32, lost_record_bytes: 0 });
  assert.deepEqual(report.notes, []);
});

test('bytes loaded and stored are the sizes of the tensors, though two threads interleave', () => {
  const file = fixture('accesses');
  const report = reportOf(file);
  assert.deepEqual(
    pick(report.functions, 'name', 'loaded_bytes', 'stored_bytes', 'loads', 'stores'),
    [double, square].map(({ name, bytes }) => [name, bytes, bytes, bytes / 16, bytes / 16]),
  );
  assert.deepEqual(pick(report.processors, 'processor'), [[0], [1]]);
  const { records } = reportOf(file, '--records');
  for (const [site, { bytes }] of [
    [0, square],
    [2, double],
  ]) {
    const stores = records.filter((record) => record.site === site && record.kind === 'store');
    const addresses = stores.map((record) => Number(record.address)).sort((a, b) => a - b);
    const eachOnce = Array.from({ length: bytes / 16 }, (_, i) => addresses[0] + 16 * i);
    assert.deepEqual(addresses, eachOnce);
  }
});

test('the text has functions, sites and processors', () => {
  const { stdout } = run(command, ['report', '-'], { input: bytesOf('accesses') });
  assert.match(stdout, /^14 workgroups\nOther metrics: dispatches 2; /);
  assert.match(
    stdout,
    /; loads 14,336; loaded_bytes 229,376; stores 14,336; stored_bytes 229,376\n/,
  );
  assert.match(stdout, /57\.1% +8 +1 +8,192 +131,072 +8,192 +131,072 +main_dispatch_2/);
  assert.match(stdout, /42\.9% +0 +0 +6 +6x1x1 +1( +6,144 +98,304){2} +module0 +main_dispatch_0/);
  assert.match(stdout, /processor +workgroups\n +85\.7% +0 +12\n/);
  assert.doesNotMatch(stdout, /wasm|guest|sample/);
  const short = run(command, ['report', '--limit', '1', fixture('workgroups')]).stdout;
  assert.match(short, /53\.8% +\.\.\. 2 more\n/);
});

test('functions of one name in two modules stay apart', () => {
  const file = fixture('two-modules');
  assert.deepEqual(pick(reportOf(file).functions, 'module', 'name', 'self'), [
    ['module0', square.name, 3 * square.grid],
    ['module0', double.name, double.grid],
    ['module1', square.name, square.grid],
  ]);
  assert.match(
    run(command, ['report', '--by', 'module', file]).stdout,
    /26 +4 +module0\n.* 6 +1 +module1/,
  );
});

test('a wrapped ring gives its newest records in order, and the amount lost', () => {
  const file = fixture('wrapped');
  const written = (51 * square.grid + double.grid) * 32;
  const report = reportOf(file);
  assert.equal(report.total, 4096 / 32);
  assert.equal(report.work.lost_record_bytes, written - 4096);
  assert.match(report.notes[0], new RegExp(`wrapped: the first ${written - 4096} of ${written}`));
  assert.deepEqual(
    reportOf(file, '--records').records.map((record) => record.site),
    [...Array(128 - double.grid).fill(1), ...Array(double.grid).fill(2)],
  );
  assert.match(run(command, ['report', file]).stdout, /\nLost: 5952 bytes of records, 59\.2%/);
});

test('accesses whose workgroup was overwritten are charged to no site', () => {
  const { work, sites, notes } = reportOf(fixture('wrapped-accesses'));
  const written = (3 * square.grid + double.grid) * 32 + 2 * (3 * square.bytes + double.bytes);
  assert.equal(work.record_bytes + work.lost_record_bytes, written);
  assert.equal(sites.length, 1);
  assert.equal(sites[0].loaded_bytes, (sites[0].self * double.bytes) / double.grid);
  assert.ok(work.without_site.loads > 0);
  assert.equal(work.loads, sites[0].loads + work.without_site.loads);
  assert.match(notes[1], /oldest 16 bytes left in the ring of module0 were skipped/);
});

test('files add up by cat and by merge, also beside samples', () => {
  const [plain, wrapped] = [fixture('workgroups'), fixture('wrapped')];
  const merged = path.join(scratch(), 'merged.prof');
  run(command, ['merge', plain, wrapped, '-o', merged]);
  const report = reportOf(merged);
  assert.equal(report.total, 26 + 128);
  assert.deepEqual(report, reportOf(save(Buffer.concat(['workgroups', 'wrapped'].map(bytesOf)))));

  const sampled = save(
    fileOf([
      { tag: 'wsrc', version: 1, payload: Buffer.from('wasmscope\r\n\0') },
      { tag: 'srun', version: 1, payload: Buffer.of(100, 0) },
    ]),
  );
  for (const inputs of [
    [plain, sampled],
    [sampled, plain],
  ]) {
    run(command, ['merge', ...inputs, '-o', merged]);
    const { total, sites } = reportOf(merged, '--metric', 'workgroups', '--threshold', '30');
    assert.deepEqual([total, sites], [26, reportOf(plain, '--threshold', '30').sites]);
    const textOf = (metric) => run(command, ['report', '--metric', metric, merged]).stdout;
    assert.match(textOf('workgroups'), /processor/);
    assert.doesNotMatch(textOf('cpu'), /processor/);
  }
});

test('what IREE does not record is refused with the reason', () => {
  const file = fixture('workgroups');
  for (const [words, status, message] of [
    ['annotate', 1, /annotate does not apply to workgroups/],
    ['report --by line', 1, /--by line does not apply to workgroups/],
    ['report --tree', 1, /needs stacks/],
    ['report --never-ran', 1, /does not apply to workgroups/],
    ['report --format lcov', 1, /does not apply to workgroups/],
    ['report --clock wall', 1, /--clock needs samples/],
    ['report --records --by module', 2, /--by cannot go with --records/],
    ['report --records --format lcov', 2, /--records cannot go with --format lcov/],
  ]) {
    const result = attempt(command, [...words.split(' '), file]);
    assert.equal(result.status, status, words);
    assert.match(result.stderr, message);
  }
});

test('a cut-off file gives the records that are whole, with a warning', () => {
  const whole = bytesOf('two-modules');
  const { records } = reportOf(save(whole), '--records');
  const ring = whole.indexOf('0IDB\x01') + 16;
  const second = ring + 4096 + 4096;
  for (const [size, count] of [
    [ring - 16, 0],
    [ring - 5, 0],
    [ring + 31, 0],
    [ring + 100, 3],
    [second - 1, 26],
    [second + 2, 26],
    [second + 100, 26],
    [whole.length - 1, 32],
  ]) {
    const cut = save(whole.subarray(0, size));
    assert.deepEqual(reportOf(cut, '--records').records, records.slice(0, count));
    const report = reportOf(cut);
    assert.equal(report.total, count);
    assert.match(report.notes[0], new RegExp(`cut off at offset 0x${size.toString(16)},`));
  }
  const early = attempt(command, ['report', save(whole.subarray(0, 100))]);
  assert.equal(early.status, 1);
  assert.match(early.stderr, /instruments: it is cut off at offset 0x64, before any module's/);
});

test('seeded mutations give a consistent report or one line of error', () => {
  const whole = bytesOf('two-modules');
  const random = seeded(5);
  const ring = whole.indexOf('0IDB\x01');
  // The tables at both ends of the metadata, the ring's header and records, and its head.
  const areas = [
    [4, 92],
    [ring - 96, 112],
    [ring + 16, 832],
    [ring + 8200, 8],
  ];
  const statuses = new Set();
  for (let round = 0; round < (thorough ? 3000 : 150); round++) {
    const input = Buffer.from(whole);
    for (let changes = 1 + random(3); changes > 0; changes--) {
      const [start, size] = areas[random(areas.length)];
      input[start + random(size)] = [0, 1, 4, 16, 128, 255, random(256)][random(7)];
    }
    const options = round % 3 ? ['--format', 'json'] : round % 2 ? ['--records'] : [];
    const { status, stdout, stderr } = attempt(command, ['report', ...options, '-'], { input });
    statuses.add(status);
    if (status !== 0) {
      assert.match(stderr, /^[^\n]*offset 0x[^\n]*\n$/);
    } else if (round % 3) {
      const report = JSON.parse(stdout);
      for (const list of ['functions', 'sites', 'processors']) {
        assert.equal(sum(report[list], 'self'), report.total);
      }
    }
  }
  assert.deepEqual([...statuses].sort(), [0, 1]);
});
