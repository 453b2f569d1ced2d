// Profiles that V8 wrote, and made-up ones for what it seldom writes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertFails, buildModule, column } from '../support/counted.mjs';
import { command, findTool, needTool, reportOf, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';
import { readPprof } from '../support/readers.mjs';

const source = (extra = '') => `#define KEEP __attribute__((noinline))
volatile unsigned sink;
KEEP static void light(unsigned n) { while (n--) sink++; ${extra} }
KEEP static void heavy(unsigned n) { for (n *= 3; n; n--) sink++; }
KEEP static void deep(unsigned n) { if (n) deep(n - 1); else for (n = 0; n < 6e7; n++) sink++; }
__attribute__((export_name("work"))) void work(unsigned n) { light(n); heavy(n); deep(400); }
`;
const twin = buildModule({ text: source() });

// Stripping can move the code section, here by a section in front of it.
const stripped = path.join(scratch(), 'stripped.wasm');
run('llvm-strip', ['--strip-all', twin, '-o', stripped]);
const bare = fs.readFileSync(stripped);
fs.writeFileSync(
  stripped,
  Buffer.concat([bare.subarray(0, 8), Buffer.from('\0\x04\x03pad'), bare.subarray(8)]),
);

// On a busy machine, V8's sampler can miss a function that runs for only ten milliseconds.
function profileOf(module, node = process.execPath) {
  const script = `const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
    new WebAssembly.Instance(module).exports.work(6e7);
    setTimeout(() => {}, 100);`;
  const cwd = scratch();
  run(node, ['--cpu-prof', '--cpu-prof-name=a.cpuprofile', '-e', script, module], { cwd });
  return path.join(cwd, 'a.cpuprofile');
}

const read = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const write = (json) => saved(JSON.stringify(json), 'a.cpuprofile');

function samplesNamed(file, name) {
  const { nodes, samples } = read(file);
  const ids = nodes.filter((node) => node.callFrame.functionName === name).map((node) => node.id);
  return samples.filter((id) => ids.includes(id)).length;
}

const ofStripped = profileOf(stripped);

for (const node of [process.execPath, findTool('node/node')].filter(Boolean)) {
  test(`a twin names a stripped build whose code has moved: ${node}`, () => {
    const file = node === process.execPath ? ofStripped : profileOf(stripped, node);
    const report = reportOf(file, '--module', twin);
    for (const name of ['light', 'heavy', 'deep']) {
      const entry = report.functions.find((entry) => entry.name === name);
      assert.ok(entry.self > 0);
      assert.equal(entry.self, samplesNamed(file, `wasm-function[${entry.index}]`));
    }
    assert.equal(report.lines, undefined);
    const idle = samplesNamed(file, '(idle)');
    assert.ok(idle > 0);
    assert.equal(report.total, read(file).samples.length - idle);
    assert.equal(column(reportOf(file, '--clock', 'wall'), 'self')['(idle)'], idle);
    assert.ok(column(report, 'inclusive')['[truncated]'] > 0);
    const both = reportOf(file, '--module', twin, '--module', stripped);
    assert.deepEqual(column(both, 'self'), column(report, 'self'));
  });
}

test("a build with names reads with V8's names alone, or with its module", () => {
  const file = profileOf(twin);
  const heavy = (...options) =>
    reportOf(file, ...options).functions.find((entry) => entry.name === 'heavy');
  assert.deepEqual([heavy().kind, heavy().index], ['wasm', null]);
  assert.equal(heavy().self, samplesNamed(file, 'heavy'));
  assert.equal(heavy('--module', twin).kind, 'guest');
  assert.equal(heavy('--module', twin).self, heavy().self);
});

test('no view claims a line', () => {
  assertFails(['annotate', ofStripped, '--module', twin], 'samples are of whole ones');
  assertFails(
    ['report', '--by', 'line', ofStripped, '--module', twin],
    'samples are of whole ones',
  );
  assertFails(
    ['diff', '--by', 'line', ofStripped, ofStripped, '--module', twin],
    'samples are of whole ones',
  );
});

test('no export claims a line', (t) => {
  const exported = (format) => {
    const file = path.join(scratch(), 'out');
    run(command, ['report', ofStripped, '--module', twin, '--format', format, '-o', file]);
    return file;
  };
  const callgrind = fs.readFileSync(exported('callgrind'), 'utf8');
  assert.deepEqual(new Set(callgrind.match(/^\d+(?= )/gm)), new Set(['0']));
  const { frameTable, funcTable } = read(exported('firefox')).shared;
  assert.deepEqual(new Set(frameTable.line), new Set([null]));
  assert.ok(funcTable.lineNumber.includes(4), 'heavy still says where it starts');
  const go = needTool(t, 'go');
  if (!go) return;
  const rows = [...readPprof(go, exported('pprof'), '-lines').self.keys()];
  assert.match(
    rows.find((row) => row.startsWith('heavy ')),
    /\.c$/,
  );
});

test('a merge stands alone', () => {
  const merged = path.join(scratch(), 'all.prof');
  run(command, ['merge', '--module', twin, ofStripped, ofStripped, '-o', merged]);
  const once = column(reportOf(ofStripped, '--module', twin), 'self');
  assert.equal(column(reportOf(merged), 'self').heavy, 2 * once.heavy);
});

test('a byte order mark, CRLF, indentation and the form of a trace change nothing', () => {
  const json = read(ofStripped);
  const pretty = `\ufeff${JSON.stringify(json, null, 2).replaceAll('\n', '\r\n')}\r\n`;
  const parents = new Map(json.nodes.flatMap((n) => (n.children ?? []).map((id) => [id, n.id])));
  const nodes = json.nodes.map(({ id, callFrame }) => ({ id, callFrame, parent: parents.get(id) }));
  const event = (name, data) => ({ name, id: '0x1', args: { data } });
  const piece = (nodes, ...range) =>
    event('ProfileChunk', {
      cpuProfile: { nodes, samples: json.samples.slice(...range) },
      timeDeltas: json.timeDeltas.slice(...range),
    });
  const traceEvents = [
    event('Profile', { startTime: json.startTime }),
    piece(nodes, 0, 9),
    piece(undefined, 9),
  ];
  const expected = reportOf(ofStripped, '--module', twin);
  for (const file of [saved(pretty, 'a.json'), write({ traceEvents })]) {
    assert.deepEqual(reportOf(file, '--module', twin), expected);
  }
});

test('another build and a cut-off file are refused', () => {
  const other = buildModule({ text: source('sink = 1;') });
  assertFails(['report', ofStripped, '--module', other], other, 'another build');
  const text = fs.readFileSync(ofStripped);
  for (const size of [12, 40, text.length >> 1, text.length - 2]) {
    assertFails(['report', saved(text.subarray(0, size), 'a.cpuprofile')], 'cut off at offset');
  }
  assertFails(['report', saved('{"nodes": [], "startTime": 1.', 'a.cpuprofile')], 'cut off');
  assertFails(['report', saved('{"nodes": [],}', 'a.cpuprofile')], 'not valid JSON');
});

function madeUp(changes = {}) {
  const node = (id, functionName, url = '', columnNumber = -1, children = []) => ({
    id,
    callFrame: { functionName, scriptId: `${url.length}`, url, lineNumber: 0, columnNumber },
    children,
  });
  const nodes = [
    node(1, '(root)', '', -1, [2, 3, 4, 5]),
    node(2, 'f', 'https://example.test/a.wasm', 50),
    node(3, 'f', 'https://example.test/a.wasm', 90),
    node(4, 'f', 'https://example.test/a.js', 50),
    node(5, '(garbage collector)'),
  ];
  const timeDeltas = [1000, 3000, -2000, 1000];
  return { nodes, startTime: 5, samples: [2, 3, 4, 5], timeDeltas, ...changes };
}

test('namesakes and kinds stay apart, and deltas are added up before they are sorted', () => {
  const file = write(madeUp());
  assert.deepEqual(column(reportOf(file), 'kind'), {
    'f https://example.test/a.wasm:0x32': 'wasm',
    'f https://example.test/a.wasm:0x5a': 'wasm',
    'f https://example.test/a.js:1:51': 'host',
    '(garbage collector)': 'engine',
  });
  const { stdout } = run(command, ['report', file]);
  assert.match(stdout, /4 samples at 1000 Hz.*\n4(\.0+)? ms wall/);
  assert.doesNotMatch(stdout, /Lost/);
});

test("V8's wrappers are the engine's under each of their names, and lead to wasm", () => {
  for (const name of ['js-to-wasm:i:', 'GenericJSToWasmWrapper', 'JSToWasmWrapperAsm']) {
    const nodes = [
      { functionName: '(root)' },
      { functionName: name },
      { functionName: 'f', url: 'https://example.test/blob', lineNumber: 0, columnNumber: 50 },
      { functionName: 'WasmToJsWrapperCSA' },
    ].map((callFrame, i) => ({ id: i + 1, callFrame, children: i < 3 ? [i + 2] : [] }));
    assert.deepEqual(column(reportOf(write(madeUp({ nodes, samples: [2, 3, 4, 4] }))), 'kind'), {
      [name]: 'engine',
      f: 'wasm',
      WasmToJsWrapperCSA: 'engine',
    });
  }
});

test('an impossible profile gets one line', () => {
  const callFrame = {};
  const cases = {
    'no node with the id 9': { samples: [2, 3, 4, 9] },
    '4 samples but 1 timeDeltas': { timeDeltas: [1] },
    'missing or impossible': { timeDeltas: [1, 1, 1, 1e300] },
    'two nodes have the id 1': { nodes: [1, 1].map((id) => ({ id, callFrame })) },
    cycle: { nodes: [1, 2].map((id) => ({ id, callFrame, children: [3 - id] })) },
    'lacks the "nodes"': { nodes: 3 },
  };
  for (const [message, changes] of Object.entries(cases)) {
    assertFails(['report', write(madeUp(changes))], message);
  }
});

test('time that may be blocked is not called CPU time, also after a merge', () => {
  const merged = path.join(scratch(), 'all.prof');
  run(command, ['merge', ofStripped, '-o', merged]);
  for (const file of [ofStripped, merged]) {
    const { metrics, run: measured, total } = reportOf(file);
    assert.deepEqual([measured.clock, ...metrics.map(({ name }) => name)], ['cpu', 'busy', 'wall']);
    assert.equal(reportOf(file, '--clock', 'cpu').total, total);
    assert.match(
      run(command, ['report', file]).stdout,
      /samples at \d+ Hz, blocked calls included/,
    );
  }
});

test('time in a function that can block is not given as its own work', () => {
  const text = `(module (memory 1 1 shared)
    (func $sleep (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const 200000000))))
    (func $work (export "work") (param $n i32) (call $sleep)
      (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`;
  const module = saved(assembled(text), 'waits.wasm');
  const file = profileOf(module);
  const blocked = samplesNamed(file, 'sleep');
  const report = reportOf(file, '--module', module);
  assert.ok(blocked > 0);
  assert.equal(column(report, 'self').sleep, 0);
  assert.equal(report.functions.find(({ name }) => name === '[running or waiting]').self, blocked);
  const rest = reportOf(file, '--module', module, '--ignore', '[running or waiting]');
  assert.equal(rest.total, report.total - blocked);
});
