// Source text of another version is left out, and that of the right one is not, whatever its time.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { needEmscripten } from '../support/emscripten.mjs';
import { attempt, command, needTool, reportOf, root, run, scratch } from '../support/harness.mjs';
import { needRust } from '../support/rust.mjs';

const program = `#include "twice.h"
volatile int sink;

__attribute__((noinline)) int sum(int n) {
  volatile int total = 0;
  for (int i = 0; i < n; i++) total += i * 7;
  if (total > 100 && n < 5000) sink = total / n;
  return total - sink;
}

__attribute__((export_name("work"))) int work(void) {
  int first = sum(1000);
  sink = first + twice(first);
  return sum(first % 13) + 1;
}
`;
const header = 'static int twice(int x) {\n  return x + x;\n}\n';
const refusal = /(\S+) is not the version that was built/g;
const inC = ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', '-o', 'app.wasm'];

/** A file is changed so that its time says nothing, as after the module was downloaded. */
function write(cwd, name, text, time = 1000) {
  fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
  fs.writeFileSync(path.join(cwd, name), text);
  fs.utimesSync(path.join(cwd, name), time, time);
}

function project(...flags) {
  const cwd = path.join(fs.realpathSync(scratch()), 'shop');
  write(cwd, 'app.c', program);
  write(cwd, 'twice.h', header);
  if (flags.length) run('clang', [...inC, ...flags, 'app.c'], { cwd });
  return cwd;
}

const record = (cwd, ...flags) =>
  run(command, ['run', '-q', '--count=blocks', '--invoke=work', ...flags, 'app.wasm'], { cwd });

function view(cwd, ...args) {
  const { stdout, stderr } = run(command, ['annotate', '--threshold=0', ...args], { cwd });
  const text = (stdout + stderr).replace(/\s+/g, ' ');
  return { text, refused: [...text.matchAll(refusal)].map(([, file]) => path.basename(file)) };
}

/** The files whose text a new recording leaves out, and those that a view of the disk does. */
function refusedIn(cwd) {
  record(cwd, '--no-sources');
  const late = view(cwd).refused;
  record(cwd);
  assert.deepEqual(view(cwd).refused, late);
  return late;
}

const edits = {
  'a line added at the top': (text) => `// More.\n${text}`,
  'many lines added': (text) => 'int unused(int, char *);\n'.repeat(200) + text,
  'a line removed': (text) => text.replace('sink;\n\n', 'sink;\n'),
  'a line added within a function': (text) => text.replace('= 0;\n', '= 0;\n  total = n * n;\n'),
  'cut short': (text) => text.slice(0, 130),
};

for (const flags of ['-O0 -g', '-O2 -g', '-O2 -gdwarf-5', '-O1 -g -gno-column-info']) {
  test(`${flags}: a file whose lines moved loses its text, and only that one`, () => {
    const cwd = project(...flags.split(' '));
    assert.deepEqual(refusedIn(cwd), []);
    for (const [name, edit] of Object.entries(edits)) {
      if (flags.includes('column') && name !== 'cut short') continue;
      write(cwd, 'app.c', edit(program));
      assert.deepEqual(refusedIn(cwd), ['app.c'], name);
    }
  });
}

test('line numbers stay, and the wrong text is in no recording, view or merge', () => {
  const cwd = project('-O0', '-g');
  const profile = path.join(cwd, 'wasmscope.prof');
  const linesOf = () => reportOf(profile, '--by=line').lines.map(({ line, self }) => [line, self]);
  record(cwd);
  const expected = linesOf();
  assert.match(view(cwd).text, /total \+= i \* 7/);
  write(cwd, 'app.c', `\n\n\n${program}`);
  assert.match(view(cwd).text, /total \+= i \* 7/);
  record(cwd);
  assert.deepEqual(linesOf(), expected);
  assert.ok(!fs.readFileSync(profile).includes('total +='));
  run(command, ['merge', profile, profile, '-o', 'sum.prof'], { cwd });
  fs.rmSync(path.join(cwd, 'app.wasm'));
  const { text, refused } = view(cwd, 'sum.prof');
  assert.deepEqual(refused, ['app.c']);
  assert.doesNotMatch(text, /total \+=/);
  assert.match(text, /return x \+ x/);
});

test('an edited file keeps programs apart only if they share it', () => {
  const cwd = project('-O0', '-g');
  const recordAs = (name) => {
    fs.renameSync(path.join(cwd, 'app.wasm'), path.join(cwd, `${name}.wasm`));
    const args = ['-q', '--count=blocks', '--invoke=work', '-o', `${name}.prof`, `${name}.wasm`];
    run(command, ['run', ...args], { cwd });
  };
  write(cwd, 'app.c', `\n\n\n${program}`);
  recordAs('old');
  run('clang', [...inC, '-O0', '-g', 'app.c'], { cwd });
  recordAs('new');
  write(cwd, 'other.c', program);
  run('clang', [...inC, '-O0', '-g', 'other.c'], { cwd });
  recordAs('other');
  const merging = (name) =>
    attempt(command, ['merge', 'old.prof', name, '-o', 'sum.prof'], { cwd });
  assert.equal(merging('other.prof').status, 0);
  assert.match(merging('new.prof').stderr, /app\.c was edited after a build.*new\.prof/);
});

test('a recording without text is not shown with that of a later build', () => {
  const cwd = project('-O0', '-g');
  record(cwd, '--no-sources');
  write(cwd, 'app.c', `// A longer\n// comment\n\n// than\n// before.\n\n${program}`);
  run('clang', [...inC, '-O0', '-g', 'app.c'], { cwd });
  assert.deepEqual(view(cwd).refused, ['app.c']);
});

test("a checkout that stands in for the build's is checked, and a checksum proves it", () => {
  const later = Date.now() / 1000 + 3600;
  for (const version of [4, 5]) {
    const cwd = project(`-gdwarf-${version}`, '-fdebug-compilation-dir=/builds/shop');
    write(cwd, '.git/HEAD', '');
    write(cwd, 'app.c', program.replaceAll('\n', '\r\n'), later);
    assert.deepEqual(refusedIn(cwd), []);
    assert.match(view(cwd).text, /total \+= i \* 7/);
    assert.equal(/stands in for|is newer/.test(view(cwd).text), version === 4);
    write(cwd, 'app.c', program.replace('i * 7', 'i * 9'), later);
    assert.deepEqual(refusedIn(cwd), version === 5 ? ['app.c'] : []);
    write(cwd, 'app.c', `\n${program}`, later);
    assert.deepEqual(refusedIn(cwd), ['app.c']);
  }
});

test('text is taken back when a later unit contradicts it', () => {
  const cwd = project();
  const more = program.replace(/#include.*\n/, '').replaceAll('"work"', '"more"');
  const both = `${header}#ifdef MORE\n${more.replace(/\b(sum|work|sink)\b/g, '$1_2')}#endif\n`;
  write(cwd, 'twice.h', both);
  write(cwd, 'more.c', '#define MORE\n#include "twice.h"\n');
  run('clang', [...inC, '-g', 'app.c', 'more.c'], { cwd });
  write(cwd, 'twice.h', both.replace('#ifdef', '\n\n#ifdef'));
  assert.deepEqual(refusedIn(cwd), ['twice.h']);
  assert.doesNotMatch(view(cwd).text, /return x \+ x/);
});

test('preprocessed and generated code keeps its text, though its columns are others', () => {
  const rows = Array.from({ length: 60 }, (_, i) => `  ${' '.repeat(i % 5)}ADD( n,   ${i * i} );`);
  const text = `volatile int sink, n;
#define ADD(a, b) do { if ((a) < (b)) sink += (a) * (b); } while (0)
__attribute__((export_name("work"))) void work(void) {\n${rows.join('\n')}\n}\n`;
  for (const version of ['-gdwarf-4', '-gdwarf-5']) {
    const cwd = project();
    write(cwd, 'app.c', text);
    run('clang', ['--target=wasm32', '-E', 'app.c', '-o', 'app.i'], { cwd });
    run('clang', [...inC, version, 'app.i'], { cwd });
    assert.deepEqual(refusedIn(cwd), []);
    assert.match(view(cwd).text, /ADD\( n, 49 \)/);

    write(cwd, 'rules.y', 'sum: a b { $$ = $1; }\n\n\n\n\n// The end.\n');
    write(cwd, 'app.c', `#line 1 "rules.y"\n${program}`);
    run('clang', [...inC, version, 'app.c'], { cwd });
    assert.deepEqual(refusedIn(cwd), []);
    assert.match(view(cwd, '--function=sum').text, /The end/);
  }
});

/** Views the module's size, which needs no run, before and after its source gains a line. */
function assertTellsVersions(cwd, name, phrase) {
  const pageOf = () => run(command, ['size', 'app.wasm', '--by=line', '--limit=0'], { cwd });
  const right = pageOf();
  assert.ok(right.stdout.includes(phrase));
  assert.doesNotMatch(right.stderr, /not the version/);
  write(cwd, name, `// More.\n${fs.readFileSync(path.join(cwd, name), 'utf8')}`);
  const wrong = pageOf();
  assert.deepEqual([...wrong.stderr.matchAll(refusal)].length, 1);
  assert.ok(wrong.stderr.includes(name) && !wrong.stdout.includes(phrase));
}

function copyOf(name) {
  const cwd = fs.realpathSync(scratch());
  write(cwd, path.basename(name), fs.readFileSync(path.join(root, 'tests/programs', name)));
  return cwd;
}

test('C++', () => {
  const cwd = copyOf('symbols.cpp');
  const flags = ['--target=wasm32-wasi', '-O2', '-g', '-fno-exceptions'];
  run('clang++', [...flags, '-c', 'symbols.cpp'], { cwd });
  run('clang++', [flags[0], 'symbols.o', '-o', 'app.wasm'], { cwd });
  assertTellsVersions(cwd, 'symbols.cpp', 'counts[key]++');
});

test('Rust', (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const cwd = copyOf('word-lengths.rs');
  run(rust.rustc, ['-g', '--target=wasm32-wasip1', 'word-lengths.rs', '-o', 'app.wasm'], { cwd });
  assertTellsVersions(cwd, 'word-lengths.rs', 'fn main');
});

test('Go, with all of its runtime', (t) => {
  const go = needTool(t, 'go');
  if (!go) return;
  const cwd = copyOf('go/main.go');
  const env = { ...process.env, GOROOT: '', GOOS: 'js', GOARCH: 'wasm', CGO_ENABLED: '0' };
  run(go, ['build', '-o', 'app.wasm', 'main.go'], { cwd, env });
  assertTellsVersions(cwd, 'main.go', 'func classify');
});

test('a source map without text', (t) => {
  const emcc = needEmscripten(t);
  if (!emcc) return;
  const cwd = project();
  emcc(cwd, '-g2', '-gsource-map', '--no-entry', 'app.c', '-o', 'app.wasm');
  assertTellsVersions(cwd, 'app.c', 'total += i');
});
