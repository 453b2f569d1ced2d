// Functions that the linker dropped, against the same objects linked with --no-gc-sections.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { attempt, command, compile, needTool, reportOf, run } from '../support/harness.mjs';
import { embeddedIn, htmlOf } from '../support/html.mjs';
import { folderOf } from '../support/node.mjs';
import { withoutSections } from '../support/symbols.mjs';

const ws = (cwd, ...args) => run(command, args, { cwd }).stdout;

function counted(cwd, module, kind = 'blocks') {
  ws(cwd, 'run', '-q', '--count', kind, '--invoke', 'go', '-o', `${module}.prof`, module);
  return path.join(cwd, `${module}.prof`);
}

/** Compiles each source with its flags, and counts the objects linked with and without collection. */
function build(files, flagsOf = () => ['-O0', '-g']) {
  const cwd = folderOf(files);
  const sources = Object.keys(files).filter((name) => /\.c(pp)?$/.test(name));
  for (const name of sources) {
    run('clang', ['--target=wasm32', ...flagsOf(name), '-c', name, '-o', `${name}.o`], { cwd });
  }
  const link = (module, ...flags) => {
    const objects = sources.map((name) => `${name}.o`);
    run('wasm-ld', ['--no-entry', '--export=go', ...flags, ...objects, '-o', module], { cwd });
    return counted(cwd, module);
  };
  return { cwd, profile: link('app.wasm'), whole: link('whole.wasm', '--no-gc-sections') };
}

/** The records of functions and lines in the files of a folder. */
function recordsOf(profile, cwd) {
  return ws(cwd, 'report', '--format', 'lcov', profile)
    .split('end_of_record')
    .filter((file) => file.includes(path.basename(cwd)))
    .flatMap((file) => file.match(/^(SF|FN|FNDA|DA):.*/gm));
}

const droppedOf = (...args) =>
  reportOf(...args)
    .functions.filter(({ kind }) => kind === 'dropped')
    .map(({ name }) => name)
    .sort();

const cFiles = {
  'a.c': `static int helper(int n) {
  return n + 1;
}
int first(int n) {
  return n * 2;
}
int go(void) {
  return helper(1);
}
int second(int n) {
  return n * 3;
}
`,
  'b.c': `static int helper(int n) {
  if (n > 3)
    return 0;
  return n + 2;
}
int unused(int n) {
  return helper(n);
}
`,
};
const c = build(cFiles);
const droppedInC = ['first', 'helper', 'second', 'unused'];

test('C: the tracefile is that of a link which drops nothing, for an unused file too', () => {
  assert.deepEqual(droppedOf(c.profile), droppedInC);
  assert.deepEqual(recordsOf(c.profile, c.cwd), recordsOf(c.whole, c.cwd));
});

test('every view has them', () => {
  const report = reportOf(c.profile);
  const coverage = { functions: { ran: 2, total: 6 }, lines: { ran: 4, total: 15 } };
  assert.deepEqual(report.coverage, { ...coverage, branches: { ran: 0, total: 0 } });
  assert.deepEqual(
    report.files.map((file) => file.coverage.functions),
    [
      { ran: 2, total: 4 },
      { ran: 0, total: 2 },
    ],
  );
  assert.equal(report.modules.length, 1);
  const text = ws(c.cwd, 'report', '--never-ran', c.profile);
  assert.match(text, /Functions: 2 of 6 ran[^]*and 4 functions that the linker dropped/);
  assert.match(text, / unused \[dropped\] +b\.c:6\n/);
  const page = embeddedIn(htmlOf(c.profile));
  assert.ok(page.includes('"Functions":[2,6],"Lines":[4,15]'));
  assert.ok(page.includes('4 functions that the linker dropped'));
  assert.match(ws(c.cwd, 'annotate', '--function=helper', c.profile), /n \+ 1/);
  assert.match(ws(c.cwd, 'annotate', '--function=unused', c.profile), /linker dropped it/);
  assert.deepEqual(droppedOf(counted(c.cwd, 'whole.wasm', 'order')), []);
});

test('every kind of count has them, and they survive a merge without the module', () => {
  for (const kind of ['order', 'calls', 'blocks', 'stacks']) {
    fs.copyFileSync(path.join(c.cwd, 'app.wasm'), path.join(c.cwd, 'gone.wasm'));
    const profile = counted(c.cwd, 'gone.wasm', kind);
    fs.rmSync(path.join(c.cwd, 'gone.wasm'));
    ws(c.cwd, 'merge', profile, profile, '-o', 'all.prof');
    const merged = path.join(c.cwd, 'all.prof');
    assert.deepEqual(droppedOf(merged), droppedInC, kind);
    assert.deepEqual(reportOf(merged).coverage, reportOf(profile).coverage);
  }
});

test('without DWARF the summary says what it counts, and a twin adds them', () => {
  const twin = path.join(c.cwd, 'app.wasm');
  const bare = withoutSections(fs.readFileSync(twin), /^\.debug/);
  fs.writeFileSync(path.join(c.cwd, 'bare.wasm'), bare);
  const profile = counted(c.cwd, 'bare.wasm');
  assert.match(ws(c.cwd, 'report', profile), /2 of 2 ran[^]*without what the build dropped/);
  assert.deepEqual(droppedOf(profile, '--module', twin), droppedInC);
});

const cpp = {
  'shared.h': `inline int twice(int n) {
  return n * 2;
}
inline int lonely(int n) {
  return n * 5;
}
template <class T> T same(T value) {
  return value;
}
`,
  'a.cpp': `#include "shared.h"
extern "C" int go() {
  return twice(same(1));
}
`,
  'b.cpp': `#include "shared.h"
int other() {
  return twice(same(2)) + same('c') + lonely(1);
}
`,
  'c.cpp': `#include "shared.h"
int third() {
  return lonely(2);
}
`,
};
const droppedInCpp = ['char same<char>(char)', 'lonely(int)', 'other()', 'third()'];

test('C++: a duplicate of a kept function is no finding, and duplicates count once', () => {
  const { cwd, profile, whole } = build(cpp);
  assert.deepEqual(droppedOf(profile), droppedInCpp);
  assert.deepEqual(recordsOf(profile, cwd), recordsOf(whole, cwd));
});

test('C++: the kept copy may come from a file without debug data', () => {
  const { profile } = build(cpp, (name) => (name === 'a.cpp' ? ['-O0'] : ['-O0', '-g']));
  assert.deepEqual(droppedOf(profile), droppedInCpp);
});

test('a function that was inlined into kept code is not reported, in DWARF 4 or 5', () => {
  const text = `volatile int sink;
void inlined(int n) { sink = n; }
void only_in_dropped(int n) { sink = n + 1; }
void unused(void) { only_in_dropped(sink); inlined(2); }
int go(void) { inlined(sink); return 0; }
`;
  for (const version of ['-gdwarf-4', '-gdwarf-5']) {
    const { profile } = build({ 'a.c': text }, () => ['-O2', version]);
    assert.deepEqual(droppedOf(profile), ['only_in_dropped', 'unused']);
  }
});

test('a function whose address wasm-opt lost is not taken for dropped', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const text = `static void nothing(void) {}
void (*volatile hook)(void) = nothing;
int unused(int n) { return n * 2; }
int go(void) { hook(); return 0; }
`;
  const { cwd } = build({ 'a.c': text }, () => ['-O2', '-g']);
  run(optimizer, ['-O2', '-g', 'app.wasm', '-o', 'small.wasm'], { cwd });
  assert.deepEqual(droppedOf(counted(cwd, 'small.wasm')), ['unused']);
});

const linesIn = (profile, cwd) =>
  recordsOf(profile, cwd).filter((record) => record.startsWith('DA:'));

test('line tables alone give the lines of a link which drops nothing', () => {
  const flags = () => ['-O0', '-gline-tables-only'];
  const [inC, inCpp] = [build(cFiles, flags), build(cpp, flags)];
  for (const { cwd, profile, whole } of [inC, inCpp]) {
    assert.deepEqual(linesIn(profile, cwd), linesIn(whole, cwd));
  }
  assert.deepEqual(reportOf(inC.profile).coverage, reportOf(c.profile).coverage);
  assert.equal(attempt(command, ['report', '--fail-under=90', inC.profile]).status, 1);
  // The instances of a template have the same lines, and one of them was kept.
  assert.deepEqual(droppedOf(inCpp.profile), Array(3).fill('[unnamed]'));
});

test('with line tables alone, a function that was inlined into kept code is not reported', () => {
  const text = `volatile int sink;
void inlined(int n) {
  sink = n;
}
void unused(void) {
  sink = 7;
  inlined(2);
}
int go(void) { inlined(sink); return 0; }
`;
  const { cwd, profile } = build({ 'a.c': text }, () => ['-O2', '-gline-tables-only']);
  const idle = linesIn(profile, cwd).filter((record) => record.endsWith(',0'));
  assert.deepEqual(idle, ['DA:5,0', 'DA:6,0', 'DA:8,0']);
});

test('where wasm-opt lost their lines, every output says that the total is a bound', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  run(optimizer, ['-g', 'app.wasm', '-o', 'passed.wasm'], { cwd: c.cwd });
  const profile = counted(c.cwd, 'passed.wasm');
  ws(c.cwd, 'merge', profile, '-o', 'passed.prof');
  fs.rmSync(path.join(c.cwd, 'passed.wasm'));
  const bound = /count as one line each/;
  const said = (...args) => run(command, ['report', ...args], { cwd: c.cwd }).stderr;
  for (const file of [profile, path.join(c.cwd, 'passed.prof')]) {
    assert.match(ws(c.cwd, 'report', file), /^Lines: +4 of at least 8 ran \(at most 50\.0%\)/m);
    assert.match(reportOf(file).warnings.join(), bound);
    assert.match(said('--format=lcov', file), bound);
    assert.match(said('--format=json', '--fail-under=40', file), bound);
  }
  assert.match(embeddedIn(htmlOf(profile)), bound);
  assert.equal(said('--format=lcov', c.profile).match(bound), null);
});

test("wasi-libc's dropped functions are left out", () => {
  const module = compile('covered.c', { flags: ['-O0', '-g'] });
  const cwd = path.dirname(module);
  ws(cwd, 'run', '-q', '--count', 'calls', module);
  assert.deepEqual(droppedOf(path.join(cwd, 'wasmscope.prof')), []);
});

test("Rust: a crate's unused functions are reported, and those of std are not", (t) => {
  const rustc = needTool(t, 'rust/rustc');
  if (!rustc) return;
  const cwd = folderOf({
    'part.rs': `pub fn same<T>(value: T) -> T {
    value
}
pub fn used(n: u32) -> u32 {
    same(n) + 1
}
pub fn unused(n: u8) -> Option<u8> {
    Some(same(n)).map(|n| {
        n / 2
    })
}
pub fn frameless() -> u32 {
    used(7)
}
`,
    'app.rs': '#[no_mangle]\npub extern "C" fn go() -> u32 {\n    part::used(1)\n}\n',
  });
  const rust = (...args) => run(rustc, ['-g', '--target=wasm32-unknown-unknown', ...args], { cwd });
  rust('--crate-type=rlib', 'part.rs');
  const link = (...args) =>
    rust('--crate-type=cdylib', '--edition=2021', '--extern=part=libpart.rlib', 'app.rs', ...args);
  link();
  const profile = counted(cwd, 'app.wasm');
  assert.deepEqual(droppedOf(profile), [
    'part::frameless',
    'part::unused',
    'part::unused::{{closure}}',
  ]);
  link('-Clink-arg=--no-gc-sections', '-o', 'whole.wasm');
  const linesOf = (file) => recordsOf(file, cwd).filter((record) => record.startsWith('DA:'));
  assert.ok(linesOf(profile).includes('DA:9,0'));
  assert.deepEqual(linesOf(profile), linesOf(counted(cwd, 'whole.wasm')));
});
