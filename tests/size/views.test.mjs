// Every view of a module's size, what never ran of it, and what is refused.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import {
  attempt,
  command,
  compile,
  corpus,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { countKinds } from '../support/kinds.mjs';
import { buildPhases } from '../support/marks.mjs';
import { saved } from '../support/modules.mjs';
import { bodySizesOf, named, sizeOf, sumOf } from '../support/sizes.mjs';

const flags = ['-O1', '-g'];
const app = compile('size/modes.c', { flags });
const bytes = fs.readFileSync(app);
const alone = sizeOf(app);

const text = (...args) => run(command, args).stdout;
const diffOf = (...args) => JSON.parse(text('diff', '--format=json', ...args));

function recorded(module, ...options) {
  const profile = path.join(scratch(), 'app.prof');
  run(command, ['run', '-q', '-o', profile, ...options, module]);
  return profile;
}

function assertRefused(args, pattern) {
  const { status, stdout, stderr } = attempt(command, args);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, pattern);
}

/** With a name and contents of under 100 bytes in all. */
function customSection(name, contents = '') {
  const payload = Buffer.from(String.fromCharCode(name.length) + name + contents);
  return Buffer.concat([Buffer.of(0, payload.length), payload]);
}

const totalOf = (report, name) => named(report.metrics, name).total;
const blocks = recorded(app, '--count=blocks');

test('the rows of every text table add up to the file', () => {
  const own = `--own=${path.join(root, 'tests/programs/size')}`;
  for (const by of ['function', 'line', 'file', 'module', 'section', 'package', 'generic']) {
    for (const more of [[], ['--inlined'], [own]]) {
      const table = text('size', app, `--by=${by}`, '--limit=3', ...more);
      const rows = [...table.matchAll(/^ +[<>\d.]+% +(?:[<>\d.]+% +)?([\d,]+) /gm)];
      const sum = sumOf(rows.map(([, size]) => ({ self: Number(size.replaceAll(',', '')) })));
      assert.equal(sum, bytes.length, table);
    }
  }
});

test('exports hold every byte', () => {
  const folded = text('size', app, '--format=folded', '--inlined').match(/\d+$/gm);
  assert.equal(sumOf(folded.map((value) => ({ self: Number(value) }))), bytes.length);
  const [profile] = JSON.parse(text('size', app, '--format=speedscope')).profiles;
  assert.deepEqual([profile.unit, profile.endValue], ['bytes', bytes.length]);
  assert.match(
    text('size', app, '--format=callgrind'),
    new RegExp(`^(summary|totals): ${bytes.length}$`, 'm'),
  );
  const [{ samples }] = JSON.parse(text('size', app, '--format=firefox')).threads;
  assert.equal(sumOf(samples.weight.map((self) => ({ self }))), bytes.length);
  for (const format of ['lcov', 'wasm-split']) {
    const option = `--format=${format}`;
    assert.equal(text('size', app, blocks, option), text('report', blocks, option));
  }
});

test('annotate gives each instruction its bytes', () => {
  const listing = text('annotate', app, '--function=usually', '--view=wasm', '--threshold=0');
  const rows = [...listing.matchAll(/^ +(\d+) +(0x\w+) /gm)].map(([, size, offset]) => ({
    self: Number(size),
    offset: Number(offset),
  }));
  assert.equal(sumOf(rows), named(alone.functions, 'usually').self);
  for (let i = 1; i < rows.length; i++) {
    assert.equal(rows[i - 1].self, rows[i].offset - rows[i - 1].offset);
  }
});

test('annotate passes over the sections, to the largest functions', () => {
  const largest = alone.functions.filter(({ kind }) => kind === 'guest').slice(0, 2);
  const titles = text('annotate', app, '--limit=2').match(/(?<=^== ).*/gm);
  assert.deepEqual(
    titles,
    largest.map(({ name }) => name),
  );
});

test('gzip, a pipe and the text format give the size of the binary', () => {
  const packed = saved(gzipSync(bytes), 'modes.wasm.gz');
  const report = sizeOf(packed);
  assert.deepEqual(bodySizesOf(report), bodySizesOf(alone));
  assert.match(
    report.notes.join(),
    new RegExp(`takes ${fs.statSync(packed).size} bytes with gzip`),
  );
  const piped = run(command, ['diff', '--format=json', packed, '-'], { input: bytes });
  assert.deepEqual(JSON.parse(piped.stdout).total, {
    old: bytes.length,
    new: bytes.length,
    change: 0,
  });
  const empty = sizeOf(saved('(module)'));
  assert.deepEqual(empty.sections, [{ name: 'header', self: 8 }]);
  assert.match(empty.notes.join(), /as text/);
});

test('a stripped build takes names and lines from another, and keeps its own size', () => {
  const stripped = compile('size/modes.c', { flags, linkFlags: ['-Wl,--strip-all'] });
  const bare = sizeOf(stripped);
  assert.equal(
    named(bare.packages, '[no package]').self,
    sumOf(bare.functions.filter(({ kind }) => kind === 'guest')),
  );
  assert.match(bare.notes.join(), /no function names or source lines/);
  for (const report of [sizeOf(stripped, '--module', app), sizeOf(stripped, blocks)]) {
    assert.equal(report.total, fs.statSync(stripped).size);
    assert.equal(
      named(report.packages, 'parser').self,
      named(alone.functions, 'parse_number').self,
    );
  }
});

test('a custom section cannot pass for another, or reach the terminal', () => {
  const added = ['code', '', '\x1b[2J'].map((name) => customSection(name, 'abc'));
  const module = saved(Buffer.concat([bytes, ...added]), 'odd.wasm');
  const { sections } = sizeOf(module);
  assert.deepEqual(named(sections, 'code'), named(alone.sections, 'code'));
  assert.equal(named(sections, 'custom "code"').self, added[0].length);
  assert.equal(named(sections, 'custom ""').self, added[1].length);
  assert.ok(!text('size', module, '--by=section', '--limit=0').includes('\x1b'));
});

test('a component has its own sections, its nested ones and its repeated modules', () => {
  const core = '(core module (func (result i32) i32.const 1))';
  const report = sizeOf(saved(`(component ${core} (component ${core}))`));
  const size = report.modules.find(({ module }) => module).self;
  assert.equal(named(report.sections, 'component repeated module').self, size);
  // Two headers, and the id and size of three sections.
  assert.equal(named(report.sections, 'component header').self, 2 * 8 + 3 * 2);
});

for (const kind of countKinds) {
  test(`what never ran, from --count ${kind}`, () => {
    const profile = recorded(app, `--count=${kind}`);
    const report = sizeOf(app, profile);
    assert.equal(report.total, bytes.length);
    const cold = reportOf(profile, '--never-ran').functions.filter((row) => row.kind === 'guest');
    assert.equal(totalOf(report, 'never-ran'), sumOf(cold.map((row) => ({ self: row.bytes }))));
    assert.equal(named(report.packages, './')['never-ran'], named(alone.functions, 'rarely').self);
    const ranked = sizeOf(app, profile, '--never-ran', '--by=package');
    assert.equal(ranked.total, totalOf(report, 'never-ran'));
    assert.equal(named(ranked.packages, 'parser').self, named(alone.packages, 'parser').self);
    assert.match(text('size', app, profile), /never-ran .* package\n/);
    assert.match(text('size', app, profile, '--never-ran', '--limit=0'), /\d+ {2}rarely /);
  });
}

test('after a trap, a figure that may be too high says so', () => {
  const module = saved(`(module (func $idle)
    (func (export "_start") (drop (i32.div_u (i32.const 1) (i32.const 0)))))`);
  const after = (kind) => {
    const profile = path.join(scratch(), 'app.prof');
    attempt(command, ['run', '-q', '-o', profile, `--count=${kind}`, module]);
    return text('size', module, profile);
  };
  assert.match(after('coverage'), /^Never ran: at most \d+ bytes/m);
  assert.match(after('blocks'), /^Never ran: 2 bytes.*; 1 of 2 functions\nSkipped: +at most /m);
  assert.match(after('order'), /^Never ran: 2 bytes/m);
});

test('what was skipped in a function that ran is on its line', () => {
  const { lines, functions } = sizeOf(app, blocks);
  const own = lines.filter((row) => row.function === 'usually' && row.skipped);
  assert.equal(own.length, 1);
  assert.match(fs.readFileSync(own[0].file, 'utf8').split('\n')[own[0].line - 1], /skipped$/);
  assert.ok(own[0].skipped < own[0].self);
  assert.equal(named(functions, 'rarely').skipped, 0);
});

test('--between leaves the sizes whole, and adds what ran outside that part', () => {
  const module = buildPhases();
  const profile = path.join(scratch(), 'app.prof');
  run(command, ['run', '-q', '--count=blocks', '-o', profile, '--invoke=whole', module, '9', '2']);
  const coldIn = (...options) => {
    const { total, functions } = sizeOf(module, profile, ...options);
    assert.equal(total, fs.statSync(module).size);
    return ['whole', 'warm_up', 'work'].filter((name) => named(functions, name)['never-ran']);
  };
  assert.deepEqual(coldIn(), []);
  assert.deepEqual(coldIn('--between=..ready'), ['work']);
  assert.deepEqual(coldIn('--between=ready..'), ['warm_up']);
});

test('samples, a heap and counts of another build are refused', () => {
  assertRefused(['size', app, recorded(app)], /samples cannot show that code never ran/);
  assertRefused(['size', app, recorded(app, '--count=heap')], /a heap cannot show/);
  const other = compile('size/modes.c', { flags: ['-O0', '-g'] });
  assertRefused(['size', other, blocks], /app\.prof: it is of another build/);
  assertRefused(['size', corpus('arcjet'), blocks], /of another build/);
  assertRefused(['size', app, '--never-ran'], /needs a profile after the module/);
  assertRefused(['size', app, '--tree'], /sizes have none/);
  assertRefused(['size', blocks], /not a WebAssembly module/);
  assertRefused(['size', app, '-o', app], /would replace it/);
  assertRefused(['report', blocks, '--by=section'], /see `wasmscope size`/);
  assertRefused(['diff', app, blocks], /is a module and .* a profile/);
});

test('counts of other modules in the profile change nothing', () => {
  const other = recorded(compile('size/modes.c', { flags: ['-O0'] }), '--count=blocks');
  const both = saved(Buffer.concat([other, blocks].map((file) => fs.readFileSync(file))), 'both');
  assert.deepEqual(sizeOf(app, both).packages, sizeOf(app, blocks).packages);
});

test('diff gates the size, and its rows add up to the change', () => {
  const section = customSection('extra', 'x'.repeat(80));
  const grown = saved(Buffer.concat([bytes, section]), 'grown.wasm');
  const percent = (100 * section.length) / bytes.length;
  assert.equal(attempt(command, ['diff', app, grown, `--fail-above=${percent * 1.01}`]).status, 0);
  const failed = attempt(command, ['diff', app, grown, `--fail-above=${percent * 0.99}`]);
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /extra \[section\] grew most, by 88 bytes/);
  const [added, ...rest] = diffOf(app, grown, '--by=section').sections;
  assert.deepEqual([added.name, added.presence, added.change, rest], ['extra', 'added', 88, []]);

  const other = compile('size/modes.c', { flags: ['-O0', '-g'] });
  for (const by of ['function', 'line', 'file', 'section', 'package', 'generic']) {
    const diff = diffOf(app, other, `--by=${by}`);
    const change = fs.statSync(other).size - bytes.length;
    assert.equal(diff.total.change, change);
    assert.equal(sumOf(diff[`${by}s`].map((row) => ({ self: row.change }))), change, by);
  }
  const parser = named(diffOf(app, other, '--by=package').packages, 'parser');
  assert.deepEqual([parser.old, parser.presence], [named(alone.packages, 'parser').self, 'both']);
});

test('diff follows a folder whose name changes because another was added', () => {
  const build = (cwd, ...files) => {
    for (const [i, file] of files.entries()) {
      fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true });
      fs.writeFileSync(path.join(cwd, file), `int f${i}(int x) { return x * ${i + 3}; }`);
    }
    const link = ['-nostdlib', '-Wl,--no-entry,--export-all', '-o', `${files.length}.wasm`];
    run('clang', ['--target=wasm32-wasi', '-g', ...files, ...link], { cwd });
    return path.join(cwd, `${files.length}.wasm`);
  };
  const checkout = scratch();
  const old = build(checkout, 'src/a.c');
  for (const cwd of [checkout, scratch()]) {
    const { packages } = diffOf(old, build(cwd, 'src/a.c', 'top.c'), '--by=package');
    const folders = packages.filter(({ name, change }) => name.endsWith('/') && change);
    assert.deepEqual(
      folders.map(({ name, presence }) => [name, presence]),
      [['./', 'added']],
    );
  }
});

test('counts have packages and generic functions too', () => {
  const report = reportOf(blocks, '--by=package');
  assert.equal(sumOf(report.packages), report.total);
  assert.deepEqual(named(report.packages, 'parser').coverage.functions, { ran: 0, total: 1 });
  assert.equal(sumOf(reportOf(blocks, '--by=generic').generics), report.total);
});
