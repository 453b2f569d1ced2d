// Instrument files that mislead or crash iree-dump-instruments, and other odd ones.
import assert from 'node:assert/strict';
import test from 'node:test';
import { attempt, command, run, thorough } from '../support/harness.mjs';
import * as iree from '../support/iree.mjs';
import { seeded } from '../support/symbols.mjs';

const { chunk, flatBuffer, load, metadata, ring, store, workgroup } = iree;
const module = metadata(['first', 'second']);

function text(parts, ...options) {
  return run(command, ['report', ...options, '-'], { input: Buffer.concat(parts) }).stdout;
}

const json = (parts, ...options) => JSON.parse(text(parts, '--format', 'json', ...options));

function assertRefused(parts, message, ...options) {
  const result = attempt(command, ['report', ...options, '-'], { input: Buffer.concat(parts) });
  assert.equal(result.status, 1);
  assert.equal(result.stdout, '');
  assert.match(result.stderr, message);
}

test('a chunk of an unknown type is skipped', () => {
  const report = json([module, chunk(9, Buffer.from('new')), ring(64, [workgroup(1)])]);
  assert.equal(report.sites[0].function, 'second');
  assert.match(report.notes[0], /unknown types were skipped: 1, the first of type 9 at offset/);
});

test('a damaged record ends its ring, and the rest of the file is read', () => {
  for (const [record, cause] of [
    [iree.words(3, 0, 0, 0), 'its tag is unknown'],
    [workgroup(2), 'its site is not in the metadata'],
    [workgroup(0, [0, 1, 0]), 'its workgroup is outside its grid'],
    [load(256, 4), 'it names a workgroup where none can be'],
    [iree.value(0, 13, 0), 'its type of value is unknown'],
    [iree.print(0, 'x'.repeat(300)).subarray(0, 16), 'it runs past the head'],
  ]) {
    const damaged = ring(256, [workgroup(0), record, workgroup(0)]);
    const report = json([module, damaged, metadata(['other']), ring(64, [workgroup(0)])]);
    assert.equal(report.total, 2);
    assert.equal(report.work.lost_record_bytes, record.length + 32);
    const offset = (module.length + 16 + 32).toString(16);
    assert.match(report.notes[0], new RegExp(`offset 0x${offset} of the file: ${cause}`));
  }
});

test('a wrong magic, version or length is an error', () => {
  const buffer = flatBuffer(['first'], [0]);
  const wrongMagic = chunk(0, buffer, { magic: 'IDB0' });
  assertRefused([wrongMagic], /offset 0x0: not a chunk of an IREE/, '--from', 'iree');
  assertRefused([wrongMagic], /offset 0x0: not a chunk of an IREE/, '--records');
  assertRefused([module, wrongMagic], /offset 0x[1-9a-f]\w+: not a chunk of an IREE/);
  assertRefused([chunk(0, buffer, { version: 1 })], /offset 0x0: its version is 1/);
  assertRefused([chunk(0, flatBuffer([], [], 1))], /metadata, offset 0x2c: its version is not 0/);
  assertRefused([chunk(0, Buffer.alloc(32))], /offset 0x14: the identifier IDBD is missing/);
  for (const size of [0, 4096, 4096 + 48]) {
    assertRefused([module, chunk(1, Buffer.alloc(size))], /is not a power of two plus 4096/);
  }
});

test('a ring needs metadata, and a site a function', () => {
  assertRefused([ring(64, [workgroup(0)])], /ring, offset 0x0: no metadata comes before it/);
  assertRefused([metadata(['only'], [1])], /a site dispatches a function that is not listed/);
});

test('no offset in the metadata leads outside it', () => {
  const whole = flatBuffer(['first'], [0]);
  const name = whole.indexOf('first') - 4;
  // The root's offset and slots, both lists, both tables' slots, and the name's offset and length.
  for (const place of [0, 28, 36, 40, 44, 48, 52, 56, 60, 64, 68, name]) {
    for (const word of [whole.length, 0x7fffffff, 0x80000000]) {
      const buffer = Buffer.from(whole);
      buffer.writeUInt32LE(word, place);
      const offset = (16 + place).toString(16);
      assertRefused([chunk(0, buffer), ring(64, [])], new RegExp(`0x${offset}: an offset or a`));
    }
  }
});

test('shared offsets cannot make much of a small file', () => {
  assertRefused([metadata(Array(1000).fill('x'.repeat(4000)), [])], /names add up to more than/);
  assertRefused([metadata(['x'.repeat(4097)])], /longer than the limit of 4096 bytes/);
  const sites = metadata(['x'.repeat(4096)], Array(10_000).fill(0));
  assert.ok(text([sites, ring(64, [workgroup(9999)])], '--format', 'json').length < 10_000);
  const vast = ring(64, [workgroup(0)]);
  vast.writeBigUInt64LE(2n ** 40n + 4096n, 8);
  assert.equal(json([module, vast]).total, 1);
});

test('an empty file, no functions and no records each have a message', () => {
  assertRefused([], /the file is empty.*--iree-hal-instrument-dispatches/);
  assertRefused([], /the file is empty.*--iree-hal-instrument-dispatches/, '--records');
  assert.match(text([metadata([]), ring(64, [])]), /\nNote: No functions: /);
  assert.match(text([module, ring(64, [])]), /\nNote: No records: /);
  assert.equal(text([module, ring(64, [])], '--records'), 'No records.\n');
  assert.deepEqual(json([module, ring(64, [])], '--records'), { records: [], notes: [] });
});

test('the head is not trusted', () => {
  const withHead = (head) => json([module, ring(128, [workgroup(0)], { head })]);
  assert.match(withHead(33).notes[0], /was not read: no records add up to the 33 bytes/);
  assert.match(withHead(2n ** 64n - 16n).notes[0], /was not read/);
  assert.equal(withHead(96).total, 1);
  assert.match(withHead(96).notes[0], /damaged record/);
});

test('a ring that is exactly full has lost nothing', () => {
  const report = json([module, ring(64, [workgroup(0), load(0, 4), store(0, 8)])]);
  assert.deepEqual([report.sites[0].loaded_bytes, report.sites[0].stored_bytes], [4, 8]);
  assert.deepEqual(report.notes, []);
});

test('half of a workgroup record is not taken for a load', () => {
  // A grid of 4x1x1 reads as a load by the workgroup at offset 256.
  const records = [
    workgroup(0, [0, 0, 0], [4, 1, 1]),
    workgroup(1),
    ...Array(29).fill(store(32, 4)),
  ];
  const report = json([module, ring(512, records)]);
  assert.deepEqual([report.total, report.work.loads, report.work.stores], [1, 0, 29]);
  assert.match(report.notes[1], /oldest 16 bytes/);
});

// Each record has a serial number, so that any invented, repeated or misplaced one shows.
function simulate(random, size, length) {
  const written = [];
  let head = 0;
  let owner;
  while (head < length) {
    const serial = written.length + 1;
    const entry = { position: head, serial };
    if (!owner || random(3) === 0) {
      const grid = [[1, 2, 4, 5, 260, 1029][random(6)], 1 + random(2), 1 + random(2)];
      owner = Object.assign(entry, { site: random(2) });
      entry.bytes = workgroup(entry.site, grid.map(random), grid, serial);
    } else if (random(8) === 0) {
      entry.bytes = iree.print(owner.position % size, `${serial}`.padEnd(random(60)));
    } else {
      entry.bytes = [load, store][random(2)](owner.position % size, 4 * random(5), serial);
    }
    written.push(Object.assign(entry, { owner }));
    head += entry.bytes.length;
  }
  return { written, head };
}

test('wherever a ring wraps, what is listed is the end of what was written', () => {
  const random = seeded(1);
  const size = 1024;
  const length = thorough ? 20_000 : 600;
  const runs = Array.from({ length }, () => simulate(random, size, size + random(3 * size)));
  const parts = runs.flatMap(({ written }, i) => [
    metadata([`first${i}`, 'second']),
    ring(
      size,
      written.map(({ bytes }) => bytes),
    ),
  ]);
  const byModule = runs.map(() => []);
  for (const record of json(parts, '--records').records) {
    byModule[record.module.slice('module'.length)].push(record);
  }
  runs.forEach(({ written, head }, i) => {
    const surviving = written.filter(({ position }) => position >= head - size);
    // Near offset 0, stale bytes can cast doubt on more than one.
    const skipped = surviving.length - byModule[i].length;
    assert.ok(
      skipped >= 0 && skipped <= ((surviving[0].position + 16) % size < 80 ? 4 : 1),
      `run ${i}`,
    );
    const expected = surviving.slice(-byModule[i].length);
    assert.deepEqual(
      byModule[i].map((record) => [
        Number(record.processor ?? record.address ?? record.text),
        record.site,
      ]),
      expected.map(({ serial, owner }) => [serial, expected.includes(owner) ? owner.site : null]),
    );
  });
});

test('values keep their sign and their precision', () => {
  const cases = [
    ['s8', 200, '-56'],
    ['u8', 200, '200'],
    ['s16', 0x8000, '-32768'],
    ['u16', 0x8000, '32768'],
    ['s32', 0xffffffff, '-1'],
    ['u32', 0xffffffff, '4294967295'],
    ['s64', 2n ** 63n, '-9223372036854775808'],
    ['u64', 2n ** 64n - 1n, '18446744073709551615'],
    ['pointer', 0xbeef, '0xbeef'],
    ['f16', 0xc100, '-2.5'],
    ['f32', 0x3dcccccd, '0.100000001'],
    ['f64', 1, '4.9406564584124654e-324'],
    ['bf16', 0xff80, '-inf'],
  ];
  const values = cases.map(([, bits], type) => iree.value(0, type, bits));
  const { records } = json([module, ring(256, [workgroup(0), ...values])], '--records');
  assert.deepEqual(
    records.slice(1).map(({ type, value }) => [type, value]),
    cases.map(([type, , value]) => [type, value]),
  );
});

test('a site whose grid changes has none, and a nameless function has its index', () => {
  const parts = [metadata(['']), ring(64, [workgroup(0), workgroup(0, [0, 0, 0], [1, 2, 1])])];
  assert.equal(json(parts).sites[0].grid, undefined);
  assert.match(text(parts), /% +0 +0 +2 +2 +module0 +func\[0\]\n/);
  assert.doesNotMatch(text(parts), /\dx\d/);
});

test('names and prints stay text', () => {
  const odd = '%s\x1b[31m\n"';
  const records = [workgroup(0), iree.print(0, odd), iree.value(0, 1, 200), load(0, 4, 0x10)];
  const parts = [metadata([odd]), ring(128, records)];
  assert.equal(json(parts).sites[0].function, odd);
  assert.equal(json(parts, '--records').records[1].text, odd);
  assert.ok(!text(parts).includes('\x1b'));
  assert.deepEqual(text(parts, '--records', '--limit', '3').split('\n'), [
    'module       offset  workgroup  record',
    'module0         0x0        0x0  workgroup 0,0,0 of 1x1x1, processor 0, site 0, %s\\x1b[31m\\n"',
    'module0        0x20        0x0  print     %s\\x1b[31m\\n"',
    'module0        0x40        0x0  value     7 = 200 (u8)',
    '... 1 more',
    '',
  ]);
});
