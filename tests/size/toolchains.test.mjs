// Packages and generic functions of what real compilers build, and the manual's recipe for splitting.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { needEmscripten, needEmscriptenEnv } from '../support/emscripten.mjs';
import { buildGo } from '../support/go.mjs';
import { attempt, command, compile, root, run, scratch } from '../support/harness.mjs';
import { needRust } from '../support/rust.mjs';
import { bodySizesOf, named, sizeOf, sumOf } from '../support/sizes.mjs';

const programs = path.join(root, 'tests/programs/size');

const matching = ({ functions }, pattern) => functions.filter(({ name }) => pattern.test(name));

function assertGeneric(report, name, pattern, count) {
  const instances = matching(report, pattern);
  assert.equal(instances.length, count);
  const row = named(report.generics, name);
  assert.deepEqual([row.self, row.instances], [sumOf(instances), count]);
}

test('C++, with lines and with only names', () => {
  const flags = ['-O1', '-g', '-fno-exceptions'];
  const module = compile('size/shapes.cpp', { flags });
  const report = sizeOf(module);
  assertGeneric(report, 'shapes::Box<..>::twice(..) const', /::twice/, 3);
  assertGeneric(report, 'shapes::Box<..>::operator<(..) const', /Box.*operator</, 2);
  assertGeneric(report, 'shapes::repeat<..>(..)', /::repeat</, 2);
  assertGeneric(report, 'shapes::area(int)', /::area\(int\)/, 1);
  const own = sumOf(matching(report, /shapes::|^(main|__main_argc_argv)$/));
  const inOwnFile = named(report.packages, './').self;
  assert.ok(inOwnFile <= own && inOwnFile > own - 100, `${inOwnFile} of ${own}`);
  assert.ok(named(report.packages, 'libc').self > named(report.functions, 'printf_core').self);

  const inlined = sizeOf(module, '--inlined');
  assert.ok(named(inlined.packages, 'std').self > named(report.packages, 'std').self);
  assert.ok(named(inlined.packages, './').self < inOwnFile);
  assert.equal(named(inlined.packages, './').inclusive, inOwnFile);

  const bare = sizeOf(compile('size/shapes.cpp', { flags, linkFlags: ['-Wl,--strip-debug'] }));
  assert.equal(named(bare.packages, 'shapes').self, sumOf(matching(bare, /shapes::/)));
});

for (const [target, flags, show] of [
  ['wasip1', [], /^tally::show(::<\.\.>)?$/],
  ['wasip2', ['-Csymbol-mangling-version=v0'], /^tally::show::<\.\.>$/],
]) {
  test(`Rust for ${target} ${flags}`, (t) => {
    const rust = needRust(t);
    if (!rust) return;
    const module = path.join(scratch(), 'tally.wasm');
    const source = path.join(programs, 'tally.rs');
    run(rust.rustc, ['-O', '-g', ...flags, '--target', `wasm32-${target}`, source, '-o', module]);
    const report = sizeOf(module);
    assert.equal(report.total, fs.statSync(module).size);
    const { name } = report.generics.find((row) => show.test(row.name));
    assertGeneric(report, name, /^tally::show/, 3);
    const own = matching(report, /^tally::|as tally::Weigh>|^exported$/);
    assert.equal(own.length, 6);
    assert.equal(named(report.packages, 'tally').self, sumOf(own));
    for (const crate of ['core', 'std', 'hashbrown']) assert.ok(named(report.packages, crate).self);
    assert.equal(report.modules.length > 1, target === 'wasip2');
  });
}

test("a Rust method belongs to the crate that has its code, the type's or the trait's", (t) => {
  const rust = needRust(t);
  if (!rust) return;
  const cwd = scratch();
  const flags = ['-Copt-level=1', '-g', '-Csymbol-mangling-version=v0', '--target=wasm32-wasip1'];
  const rustc = (name, ...rest) =>
    run(rust.rustc, [...flags, '--edition=2021', path.join(programs, name), ...rest], { cwd });
  rustc('values.rs', '--crate-type=rlib');
  rustc('scales.rs', '--extern=values=libvalues.rlib');
  const report = sizeOf(path.join(cwd, 'scales.wasm'));
  for (const [crate, pattern, count] of [
    ['scales', /^scales::main$|^<values::Value as scales::Weigh>::weigh$|^exported$/, 3],
    ['values', /^values::make$|^<scales::Count as values::Render>::render$/, 2],
  ]) {
    assert.equal(matching(report, pattern).length, count);
    assert.equal(named(report.packages, crate).self, sumOf(matching(report, pattern)), crate);
  }
});

test('Go', (t) => {
  const built = buildGo(t);
  if (!built) return;
  const report = sizeOf(built.module);
  assert.equal(named(report.packages, 'main').self, sumOf(matching(report, /^main\./)));
  assert.equal(named(report.packages, 'sync').self, sumOf(matching(report, /^sync\./)));
  assert.ok(!report.packages.some(({ name }) => name === '[no package]'));
  assert.ok(report.files.some(({ file }) => file.endsWith('/main.go')));
});

function copyOfModes() {
  const cwd = scratch();
  fs.cpSync(path.join(programs, 'vendor'), path.join(cwd, 'vendor'), { recursive: true });
  fs.copyFileSync(path.join(programs, 'modes.c'), path.join(cwd, 'app.c'));
  return cwd;
}

test("Emscripten's source map", (t) => {
  const emcc = needEmscripten(t);
  if (!emcc) return;
  const cwd = copyOfModes();
  emcc(cwd, '-g0', '-gsource-map', 'app.c', '-o', 'app.js');
  const report = sizeOf(path.join(cwd, 'app.wasm'));
  assert.ok(!report.sections.some(({ name }) => name === '.debug_info'));
  assert.ok(report.files.some(({ file, self }) => file.endsWith('app.c') && self > 0));
  assert.ok(named(report.packages, 'libc').self > 10_000);
});

test('the recipe splits off what never ran, and the program loads it when it is needed', (t) => {
  const env = needEmscriptenEnv(t);
  if (!env) return;
  const cwd = copyOfModes();
  const [, recipe] = /```sh\n(.*?)```/s.exec(
    fs.readFileSync(path.join(root, 'docs/size.md'), 'utf8'),
  );
  env.PATH = [path.dirname(command), `${env.EM_BINARYEN_ROOT}/bin`, env.PATH].join(':');
  // The first build on a machine compiles Emscripten's libraries.
  const { stdout } = run('sh', ['-ec', recipe], { cwd, env, timeout: 1_800_000 });
  assert.match(stdout, /never-ran +functions ran +package\n/);

  const inFolder = (name) => path.join(cwd, name);
  const whole = sizeOf(inFolder('app.wasm.orig'), inFolder('wasmscope.prof'));
  const cold = whole.functions.filter((row) => row['never-ran']);
  assert.ok(named(cold, 'rarely') && named(whole.packages, 'parser')['never-ran']);
  assert.equal(bodySizesOf(sizeOf(inFolder('app.deferred.wasm'))).size, cold.length);
  const kept = named(sizeOf(inFolder('app.wasm')).sections, 'code').self;
  assert.ok(kept < named(whole.sections, 'code').self - 0.9 * sumOf(cold), `${kept}`);

  assert.equal(run('node', ['app.js', '2.5'], { cwd }).stdout, 'started\nparsed 5\n');
  fs.rmSync(inFolder('app.deferred.wasm'));
  assert.equal(run('node', ['app.js'], { cwd }).stdout, 'started\n');
  assert.match(attempt('node', ['app.js', '2.5'], { cwd }).stderr, /app\.deferred\.wasm/);
});
