// Every export, opened by its real reader, must give the figures of the JSON report.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { chromiumPath, launchBrowser } from '../support/browser.mjs';
import { assertFails, buildModule, dataOf, instrumented } from '../support/counted.mjs';
import {
  attempt,
  command,
  compile,
  needTool,
  reportOf,
  root,
  run,
  scratch,
  skipOutsideCi,
  thorough,
} from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import * as readers from '../support/readers.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { record } from '../support/sampling.mjs';

const fixture = (name) => path.join(root, 'tests/fixtures', name);
const module = compile('exported.c');
const sampled = record(['--rate', '2000', module]).profile;
const oddText = fs.readFileSync(path.join(root, 'tests/cases/odd-names.wat'), 'utf8');
const twins = '(func $one (@name "f") (drop (i32.const 1))) (start $one) (func $repeat';
const odd = record(['--count', 'blocks', saved(oddText.replace('(func $repeat', twins))], {
  status: 45,
}).profile;
const profiles = {
  sampled,
  odd,
  stacks: record(['--count', 'stacks', module]).profile,
  pulley: fixture('pulley/pulley-scalar.data'),
  iree: saved(gunzipSync(fs.readFileSync(fixture('iree/accesses.bin.gz'))), 'iree.bin'),
};

function exported(profile, name, ...options) {
  const file = path.join(scratch(), name);
  run(command, ['report', profile, '-o', file, ...options]);
  return file;
}

const escapes = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const printable = (name) => name.replace(/[\n\r\t]/g, (character) => escapes[character]);
const foldedName = (name) =>
  printable(name)
    .replaceAll(';', '；')
    .replace(/ (?=\d+$)/, '\\x20');

/** What a reader must give, with names as `spell` leaves them. */
function expected(profile, { inlined = false, spell = (name) => name } = {}) {
  const report = reportOf(profile);
  const rows = [...report.functions, ...((inlined && report.inlined) || [])];
  const innermost = report.lines?.map((line) => ({ ...line, name: line.function }));
  const selfRows = inlined && innermost ? [...innermost, ...report.without_line] : rows;
  const label = ({ name, kind, module, index }) => {
    if (['host', 'engine'].includes(kind)) return `${name} [${kind}]`;
    const isShared = kind === 'guest' && rows.filter((row) => row.name === name).length > 1;
    return spell(isShared ? `${name} [${module}#${index}]` : name);
  };
  return {
    total: report.total,
    self: readers.sums(selfRows.map((row) => [label(row), row.self])),
    inclusive: readers.sums(rows.map((row) => [label(row), row.inclusive ?? row.self])),
  };
}

function assertSame({ total, self, inclusive }, wanted) {
  assert.deepEqual({ total, self, inclusive }, wanted);
}

function isInstalled(t, file) {
  if (!file || !fs.existsSync(file)) skipOutsideCi(t, `${file ?? 'chromium'} is not installed`);
  return file && fs.existsSync(file);
}

let browser;
after(() => browser?.close());

test('the profiles hold what the exports are tested on', () => {
  const names = [...expected(sampled, { inlined: true }).inclusive.keys()];
  for (const name of ['ping', 'pong', 'leaf', 'wrapper', 'spin']) assert.ok(names.includes(name));
  const oddNames = [...expected(odd).self.keys()];
  assert.equal(oddNames.filter((name) => name.startsWith('f [')).length, 2);
  assert.ok(oddNames.includes('two\nlines\r\tend'));
});

for (const [kind, profile] of Object.entries(profiles)) {
  test(`go tool pprof reads the ${kind} profile`, (t) => {
    const go = needTool(t, 'go');
    if (!go) return;
    const found = readers.readPprof(go, exported(profile, 'cpu.pb.gz'));
    assertSame(found, expected(profile, { inlined: true }));
  });

  test(`callgrind_annotate reads the ${kind} profile`, (t) => {
    const annotate = needTool(t, 'callgrind_annotate');
    if (!annotate) return;
    const found = readers.readCallgrind(annotate, exported(profile, 'callgrind.out.1'));
    assertSame(found, expected(profile, { spell: printable }));
  });

  test(`flamegraph.pl reads the ${kind} profile`, (t) => {
    if (!isInstalled(t, readers.flameGraph)) return;
    const found = readers.readFlameGraph(exported(profile, 'stacks.folded'));
    // This version of it shows angle brackets as round ones.
    const spell = (name) => foldedName(name).replaceAll('<', '(').replaceAll('>', ')');
    const wanted = expected(profile, { spell });
    for (const recursive of ['ping', 'pong']) {
      for (const { inclusive } of [found, wanted]) inclusive.delete(recursive);
    }
    assertSame({ ...found, self: wanted.self }, wanted);
  });

  // These two are slow to start, and the other profiles show them nothing new.
  if (!['sampled', 'odd'].includes(kind) && !thorough) continue;

  test(`speedscope reads the ${kind} profile`, async (t) => {
    if (!isInstalled(t, chromiumPath) || !isInstalled(t, readers.speedscope)) return;
    browser ??= await launchBrowser();
    const found = await readers.readSpeedscope(browser, exported(profile, 'a.speedscope.json'));
    const wanted = expected(profile);
    assert.equal(found.unit, profile === sampled ? 'nanoseconds' : 'none');
    const scale = profile === sampled ? 500_000 : 1;
    const scaled = (values) => new Map([...values].map(([name, value]) => [name, value * scale]));
    assertSame(found, {
      total: wanted.total * scale,
      self: scaled(wanted.self),
      inclusive: scaled(wanted.inclusive),
    });
  });

  test(`the Firefox Profiler reads the ${kind} profile`, async (t) => {
    const node = needTool(t, 'node/node');
    if (!node || !isInstalled(t, readers.profilerCli)) return;
    const found = await readers.readFirefox(node, exported(profile, 'a.firefox.json'));
    assertSame(found, expected(profile, { inlined: true }));
  });
}

test('pprof has the lines, and the time', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const file = exported(sampled, 'a.pprof');
  const { lines, total } = reportOf(sampled);
  const found = [...readers.readPprof(go, file, '-lines').self].filter(([name]) =>
    /:\d+$/.test(name),
  );
  const wanted = lines.map((line) => [`${line.function} ${line.file}:${line.line}`, line.self]);
  assert.deepEqual(new Map(found), readers.sums(wanted));
  const top = run(go, ['tool', 'pprof', '-top', '-unit=us', file]).stdout;
  assert.match(top, new RegExp(`Type: cpu\n.* of ${total * 500}us total`, 's'));
});

test('callgrind_annotate puts the cost on the source line', (t) => {
  const annotate = needTool(t, 'callgrind_annotate');
  if (!annotate) return;
  const { stdout } = run(annotate, ['--show-percs=no', exported(sampled, 'a.callgrind')], {
    cwd: root,
  });
  const [hottest] = reportOf(sampled).lines;
  assert.match(
    stdout,
    new RegExp(`^ *${hottest.self.toLocaleString('en')} +for \\(unsigned i`, 'm'),
  );
});

test('callgrind_annotate shows the number of calls that were counted', (t) => {
  const annotate = needTool(t, 'callgrind_annotate');
  const text = `(module (func $leaf (drop (i32.const 1)))
    (func $main (export "_start") ${'(call $leaf)'.repeat(7)}))`;
  const { profile } = record(['--count', 'stacks', saved(text)]);
  const { stdout } = run(annotate, ['--tree=calling', exported(profile, 'a.callgrind')]);
  assert.match(stdout, /leaf \(7x\)/);
});

test('callgrind_annotate shows the calls of counted stacks at their lines', (t) => {
  const annotate = needTool(t, 'callgrind_annotate');
  if (!annotate) return;
  const { stdout, stderr } = run(annotate, [exported(profiles.stacks, 'a.callgrind')], {
    cwd: root,
  });
  assert.equal(stderr, '');
  assert.match(stdout, /Auto-annotated source[^]*=> .*\(\d+x\)/);
});

test('folded stacks hold each stack once, with inlined frames if asked', () => {
  const linesOf = (...options) =>
    run(command, ['report', '--format', 'folded', ...options, sampled])
      .stdout.trimEnd()
      .split('\n');
  const stacks = linesOf().map((line) => line.match(/^(.*) (\d+)$/));
  assert.equal(new Set(stacks.map(([, stack]) => stack)).size, stacks.length);
  const self = readers.sums(stacks.map(([, stack, value]) => [stack.split(';').at(-1), +value]));
  assert.deepEqual(self, expected(sampled).self);
  assert.ok(
    linesOf('--inlined').some((line) =>
      /;ping;wrapper \[inlined];leaf;spin \[inlined] \d+$/.test(line),
    ),
  );
});

test('joined recordings follow one another in time', () => {
  const samplesOf = (profile, ...options) =>
    JSON.parse(fs.readFileSync(exported(profile, 'a.firefox.json', ...options))).threads[0].samples;
  const once = samplesOf(sampled);
  const joined = saved(
    Buffer.concat([sampled, sampled].map((file) => fs.readFileSync(file))),
    'a.prof',
  );
  const twice = samplesOf(joined);
  assert.deepEqual(twice.weight, [...once.weight, ...once.weight]);
  assert.deepEqual(
    twice.time,
    twice.time.toSorted((a, b) => a - b),
  );
  const shift = twice.time.at(-1) - once.time.at(-1);
  const all = samplesOf(sampled, '--clock', 'wall');
  // The sampler starts before the guest, so its last sample may lie beyond the guest's time.
  const end = Math.max(reportOf(sampled).run.wall_ns / 1e6, all.time.at(-1));
  assert.ok(Math.abs(shift - end) < 0.01, `${shift}, ${end}`);
  const wall = all.weight.reduce((sum, weight) => sum + weight);
  assert.equal(wall, reportOf(sampled, '--clock', 'wall').total);
});

test('a deep stack is not repeated for each sample where the format allows', () => {
  const deep = saved(`(module
    (func $down (param $depth i32) (local $i i32)
      (if (local.get $depth) (then (call $down (i32.sub (local.get $depth) (i32.const 1))) (return)))
      (loop $again (br_if $again (i32.lt_u
        (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 400000000)))))
    (func (export "_start") (call $down (i32.const 5000))))`);
  const { profile } = record([deep]);
  for (const name of [
    'a.folded',
    'a.pprof',
    'a.firefox.json',
    'a.speedscope.json',
    'a.callgrind',
  ]) {
    assert.ok(fs.statSync(exported(profile, name)).size < 5000 * 200, name);
  }
});

test('--format wins over the name of the file, and an unclear name gives text', () => {
  const startOf = (...args) => fs.readFileSync(exported(odd, ...args), 'latin1');
  assert.match(startOf('a.JSON'), /^{\n {2}"unit"/);
  assert.match(startOf('a.json', '--format', 'callgrind'), /^# callgrind format/);
  assert.match(startOf('a.gz'), /instructions executed/);
});

test('what cannot be exported is refused, and leaves no file', () => {
  const { profile } = record(['--count', 'blocks', saved('(module (func (export "_start")))')]);
  const folder = scratch();
  for (const format of ['folded', 'pprof', 'firefox', 'speedscope', 'callgrind']) {
    const output = path.join(folder, 'out');
    assertFails(['report', '--format', format, '-o', output, profile], 'no instructions to export');
    assert.equal(attempt(command, ['report', '--format', format, '--tree', sampled]).status, 2);
  }
  assert.deepEqual(fs.readdirSync(folder), []);
});

test('a binary format is not written to a terminal', (t) => {
  const script = needTool(t, 'script');
  if (!script) return;
  for (const format of ['html', 'pprof', 'wasm-split']) {
    const line = `'${command}' report --format ${format} '${odd}'`;
    const { status, stdout } = attempt(script, ['-qec', line, '/dev/null']);
    assert.equal(status, 1);
    assert.match(
      stdout,
      /^wasmscope: --format \S+ is not for a terminal, so name a file with -o\s+$/,
    );
  }
});

test('a count past 32 bits is whole in every export', (t) => {
  const app = buildModule();
  const data = dataOf(instrumented(app, 'calls'), ({ work }) => work(0, 2));
  const callsOfOdd = 52 + 44 + 4 * 8;
  const count = 2 ** 40 + 1;
  data.writeBigUInt64LE(BigInt(count), callsOfOdd);
  const file = (name) => exported(saved(data, 'app.counts'), name, '--module', app);
  const text = (name) => fs.readFileSync(file(name), 'utf8');
  assert.match(text('a.folded'), new RegExp(`^odd ${count}$`, 'm'));
  assert.match(text('a.callgrind'), new RegExp(`^\\d+ ${count}$`, 'm'));
  assert.ok(JSON.parse(text('a.firefox.json')).threads[0].samples.weight.includes(count));
  assert.equal(JSON.parse(text('a.speedscope.json')).profiles[0].endValue, count + 2);
  const go = needTool(t, 'go');
  if (go) assert.equal(readers.readPprof(go, file('a.pprof')).self.get('odd'), count);

  const blocks = dataOf(instrumented(app, 'blocks'), () => {});
  blocks.writeBigUInt64LE(1n, 52 + 44);
  blocks.writeBigUInt64LE(BigInt(count), callsOfOdd);
  const tracefile = exported(saved(blocks, 'app.counts'), 'a.info', '--module', app);
  assert.match(
    fs.readFileSync(tracefile, 'utf8'),
    new RegExp(`FNDA:${count},odd[^]*DA:3,${count}`),
  );
});

test('--no-demangle gives raw names in every view and export', () => {
  const module = saved('(module (func $_ZN3app4workEi (export "_start") nop))');
  const { profile } = record(['--count', 'blocks', module]);
  const formats = ['text', 'json', 'folded', 'firefox', 'speedscope', 'callgrind'];
  for (const view of [['annotate'], ...formats.map((format) => ['report', '--format', format])]) {
    const names = (...options) =>
      new Set(
        run(command, [...view, ...options, profile]).stdout.match(/_ZN\w+|app::work\(int\)/g),
      );
    assert.ok(names().has('app::work(int)'), view.join(' '));
    assert.deepEqual(names('--no-demangle'), new Set(['_ZN3app4workEi']), view.join(' '));
  }
});

test('every export says when a trap left its counts inexact', () => {
  const divides =
    '(module (func $zero (result i32) i32.const 0) (func (export "_start") (drop (i32.div_u (i32.const 1) (call $zero)))))';
  const { profile } = record(['--count', 'blocks', saved(divides)], { status: 134 });
  for (const format of ['folded', 'speedscope']) {
    assert.match(run(command, ['report', '--format', format, profile]).stderr, /Inexact: /);
  }
  const read = (name) => fs.readFileSync(exported(profile, name));
  for (const file of [read('a.callgrind'), read('a.firefox.json'), gunzipSync(read('a.pprof'))]) {
    assert.ok(file.includes('Inexact: '));
  }
});

test('a wasm-split profile of part of a run comes with a warning', () => {
  const { profile } = record(['--count', 'order', saved('(module (func (export "_start")))')]);
  const whole = fs.readFileSync(profile);
  const messages = (file) => run(command, ['report', '--format', 'wasm-split', file]).stderr;
  assert.equal(messages(profile), '');
  assert.match(
    messages(saved(Buffer.concat([whole, whole.subarray(0, -3)]), 'cut.prof')),
    /cut off/,
  );
});

test('every export says that samples were lost, and the gate of diff refuses them', () => {
  const chunks = chunksOf(fs.readFileSync(sampled));
  chunks.splice(-1, 0, { tag: 'lost', payload: [77] });
  const lossy = saved(fileOf(chunks), 'lossy.prof');
  const warning = /Lost: 77 samples, [\d.]+% of those that were due/;
  assert.match(String(gunzipSync(fs.readFileSync(exported(lossy, 'a.pprof')))), warning);
  for (const name of ['a.firefox.json', 'a.callgrind']) {
    assert.match(fs.readFileSync(exported(lossy, name), 'utf8'), warning);
  }
  for (const format of ['folded', 'speedscope']) {
    assert.match(run(command, ['report', lossy, '--format', format]).stderr, warning);
  }
  assertFails(['diff', sampled, lossy, '--fail-above', '1'], /needs the whole run/);
});
