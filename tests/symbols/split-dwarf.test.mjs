// DWARF in other files than the module, against llvm-symbolizer on a build that has it all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { needEmscripten } from '../support/emscripten.mjs';
import { attempt, command, needTool, root, run, scratch } from '../support/harness.mjs';
import { sized } from '../support/leb.mjs';
import { buildIn, pack, project } from '../support/split-dwarf.mjs';
import {
  bodiesOf,
  customSection,
  namesOf,
  resolve,
  save,
  sectionOf,
  symbolize,
  withoutSections,
} from '../support/symbols.mjs';

const split = ['-g', '-gsplit-dwarf'];
const hasInlined = ({ chains }, name) => chains.some((c) => c.length > 1 && c[0].name === name);

function lcovOf(cwd, module, recording = [], viewing = []) {
  run(command, ['run', '-q', '--count=blocks', '--invoke=work', ...recording, module], { cwd });
  return run(command, ['report', '--format=lcov', ...viewing], { cwd }).stdout;
}

for (const [peer, target, version] of [
  ['', 'wasm32', 4],
  ['', 'wasm32', 5],
  ['', 'wasm64', 4],
  ['', 'wasm64', 5],
  ['emscripten/', 'wasm32', 4],
  ['emscripten/', 'wasm32', 5],
]) {
  test(`${peer}clang for ${target}: split DWARF ${version} says all that whole DWARF does`, (t) => {
    const [clang, packer] = ['clang', 'llvm-dwp'].map((name) => needTool(t, peer + name));
    if (!clang || !packer) return;
    const cwd = project();
    const build = (name, ...flags) =>
      buildIn(cwd, name, [`-gdwarf-${version}`, ...flags], { clang, target });
    const whole = build('whole.wasm');
    const expected = { chains: symbolize(whole), notices: [] };
    assert.ok(expected.chains.some((chain) => chain.length >= 4) && hasInlined(expected, 'stir'));
    const coverage = lcovOf(cwd, whole);
    assert.match(coverage, /^FNDA:0,unused$/m);

    const file = build('app.wasm', '-gsplit-dwarf');
    assert.deepEqual(resolve(file), expected);
    assert.equal(lcovOf(cwd, file), coverage);
    pack(cwd, 'app.wasm.dwp', packer);
    assert.deepEqual(resolve(file), expected);
    assert.equal(lcovOf(cwd, file), coverage);
  });
}

test('the other halves are found after a move, and name a module without names', () => {
  const cwd = project();
  const expected = resolve(buildIn(cwd, 'app.wasm', split));
  const moved = path.join(scratch(), 'moved');
  fs.renameSync(cwd, moved);
  const bytes = withoutSections(fs.readFileSync(path.join(moved, 'app.wasm')), /^name$/);
  const file = save(bytes, 'app.wasm', moved);
  assert.deepEqual(resolve(file), expected);
  assert.ok(namesOf(file).names.includes('main'));
  pack(moved, 'app.dwp');
  assert.deepEqual(resolve(file), expected);
  // As Emscripten lays it out with -gseparate-dwarf.
  const link = customSection('external_debug_info', sized('app.debug.wasm'));
  save(bytes, 'app.debug.wasm', moved);
  save([withoutSections(bytes, /^\.debug/), link], 'app.wasm', moved);
  fs.renameSync(path.join(moved, 'app.dwp'), path.join(moved, 'app.debug.wasm.dwp'));
  assert.deepEqual(resolve(file), expected);
});

test('a half that cannot be used costs one notice and its inlined calls, but no lines', () => {
  const cwd = project();
  const half = path.join(cwd, 'second/unit.dwo');
  buildIn(cwd, 'app.wasm', [...split, '-O1', '-Dstirred=other']);
  const stale = fs.readFileSync(half);
  const file = buildIn(cwd, 'app.wasm', split);
  const good = fs.readFileSync(half);
  const linesOf = ({ chains }) => new Set(chains.map(([{ file, line }]) => `${file}:${line}`));
  const expected = linesOf(resolve(file));
  const hidden = save(good, '.unit.dwo', cwd);
  const outside = save(good, 'unit.dwo');
  for (const [make, pattern] of [
    [() => {}, /app\.wasm: its split DWARF is neither in \S+second\/unit\.dwo nor/],
    [() => fs.writeFileSync(half, stale), /unit\.dwo: it is of another build/],
    [() => fs.writeFileSync(half, good.subarray(0, -9)), /unit\.dwo: .*offset 0x/],
    [() => fs.copyFileSync(file, half), /unit\.dwo: it holds no split DWARF/],
    [() => run('mkfifo', [half]), /unit\.dwo: not a regular file/],
    [() => fs.symlinkSync(hidden, half), /unit\.dwo: it is hidden or outside/],
    [() => fs.symlinkSync(outside, half), /unit\.dwo: it is hidden or outside/],
  ]) {
    fs.rmSync(half, { force: true });
    make();
    const result = resolve(file);
    assert.equal(result.notices.length, 1);
    assert.match(result.notices[0], pattern);
    assert.ok(!hasInlined(result, 'stir') && result.chains.some((chain) => chain.length >= 4));
    assert.deepEqual(linesOf(result), expected);
  }
});

test("an edit that only moves lines keeps a unit's ID, and its old half is still not believed", () => {
  const cwd = project();
  const source = path.join(cwd, 'second/unit.c');
  const text = fs.readFileSync(source, 'utf8');
  const build = (name, comments) => {
    fs.writeFileSync(source, '// A comment.\n'.repeat(comments) + text);
    return buildIn(cwd, name, [...split, '-gdwarf-4']);
  };
  const setHour = (file, hour) => fs.utimesSync(file, hour * 3600, hour * 3600);
  build('app.wasm', 0);
  const packed = pack(cwd, 'app.dwp');
  const file = build('app.wasm', 2);
  const old = fs.readFileSync(packed);
  fs.rmSync(packed);
  const expected = resolve(file);
  assert.ok(hasInlined(expected, 'stir'));
  fs.writeFileSync(packed, old);
  const justBefore = fs.statSync(file).mtimeMs / 1000 - 0.01;
  fs.utimesSync(packed, justBefore, justBefore);
  assert.deepEqual(resolve(file), expected);
  setHour(packed, 1);
  for (const unit of ['first', 'second']) fs.rmSync(path.join(cwd, unit, 'unit.dwo'));
  const assertRefused = (pattern) => {
    const { chains, notices } = resolve(file);
    assert.match(notices.join(), pattern);
    assert.ok(chains.every((chain) => chain.length === 1));
  };
  assertRefused(/app\.dwp: it is older than the module/);

  fs.rmSync(packed);
  build('other.wasm', 3);
  const built = fs.statSync(file).mtime;
  for (const unit of ['first', 'second'])
    fs.utimesSync(path.join(cwd, unit, 'unit.dwo'), built, built);
  const result = resolve(file);
  assert.match(result.notices.join(), /second\/unit\.dwo: it is of another build, whose func/);
  assert.ok(!hasInlined(result, 'stir'));
  setHour(file, 2);
  assertRefused(/first\/unit\.dwo: it is newer than the module/);
});

test('a half from before lines were added is refused by its contents, at any age', () => {
  const cwd = project();
  const [source, half] = ['c', 'dwo'].map((ending) => path.join(cwd, `second/unit.${ending}`));
  const text = fs.readFileSync(source, 'utf8');
  for (const version of ['-gdwarf-4', '-gdwarf-5']) {
    const build = (contents) => {
      fs.writeFileSync(source, contents);
      return buildIn(cwd, 'app.wasm', [...split, version]);
    };
    build(text);
    const old = fs.readFileSync(half);
    // A head of several lines is no sign of an edit.
    const right = resolve(build(text.replace('work(void) {', 'work(\n  void)\n\n{')));
    assert.ok(hasInlined(right, 'stir') && right.notices.length === 0);
    const file = build(`// One.\n// Two.\n${text}`);
    fs.writeFileSync(half, old);
    fs.utimesSync(half, fs.statSync(file).mtime, fs.statSync(file).mtime);
    const result = resolve(file);
    assert.match(result.notices.join(), /second\/unit\.dwo: it is of another build/);
    assert.ok(!hasInlined(result, 'stir'));
  }
});

test("a constructor's initialisers come before its body, in a right half too", () => {
  const cwd = project();
  const text = `static int twice(int x) { return 2 * x; }
struct Pair { volatile int a; Pair(int); };
__attribute__((noinline)) Pair::Pair(int x)
    : a(twice(x))
{
  a = a + 1;
}
__attribute__((export_name("work"))) int work(int x) { return Pair(x).a; }
`;
  fs.writeFileSync(path.join(cwd, 'unit.cpp'), text);
  run('clang++', ['--target=wasm32', '-O2', ...split, '-c', 'unit.cpp'], { cwd });
  run('clang', ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', 'unit.o'], { cwd });
  const result = resolve(path.join(cwd, 'a.out'));
  assert.ok(hasInlined(result, 'twice(int)'));
  assert.deepEqual(result.notices, []);
});

test('a package with a damaged index gives a notice', () => {
  const cwd = project();
  const file = buildIn(cwd, 'app.wasm', [...split, '-gdwarf-4']);
  const packed = pack(cwd, 'app.wasm.dwp');
  const good = fs.readFileSync(packed);
  const { offset, end } = sectionOf(good, '.debug_cu_index');
  for (const [at, pattern] of [
    [offset, /unknown version/],
    [offset + 4, /more than 16 columns/],
    [offset + 12, /\.debug_cu_index section, offset 0x/],
    [end - 4 * good.readUInt32LE(offset + 4), /its index leads outside/],
  ]) {
    const damaged = Buffer.from(good);
    damaged.writeUInt32LE(0x7fffffff, at);
    fs.writeFileSync(packed, damaged);
    assert.match(resolve(file).notices.join('\n'), pattern);
  }
});

test('halves whose code wasm-opt has moved are refused', (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const file = buildIn(project(), 'app.wasm', [...split, '-gdwarf-4']);
  run(optimizer, ['-g', '-O2', file, '-o', file]);
  const { chains, notices } = resolve(file);
  assert.match(notices.join('\n'), /does not fit the code/);
  assert.ok(chains.every((chain) => chain.length === 1));
});

/** Leaves app.wasm without debug data, which goes to `name`. */
function separate(cwd, name) {
  run('llvm-objcopy', ['--only-keep-debug', 'app.wasm', name], { cwd });
  run('llvm-objcopy', ['--strip-debug', 'app.wasm'], { cwd });
}

test('--module takes a file of llvm-objcopy --only-keep-debug', () => {
  const cwd = project();
  const file = buildIn(cwd, 'app.wasm', ['-g']);
  const expected = lcovOf(cwd, file);
  const index = namesOf(file).names.indexOf('work');
  const symbolized = (...files) => {
    // Stripping can move the code.
    const offset = sectionOf(fs.readFileSync(file), 'code').offset + bodiesOf(file)[index].end - 4;
    const input = `wasm-function[${index}]:0x${offset.toString(16)}`;
    const modules = files.flatMap((name) => ['--module', name]);
    return run(command, ['symbolize', ...modules], { cwd, input });
  };
  const { stdout } = symbolized('app.wasm');
  assert.match(stdout, /unit\.c:7/);

  separate(cwd, 'app.debug');
  const given = ['--module', 'app.debug'];
  assert.equal(lcovOf(cwd, file, given), expected);
  assert.equal(lcovOf(cwd, file, [], given), expected);
  assert.equal(symbolized('app.debug', 'app.wasm').stdout, stdout);
  assert.equal(symbolized('app.wasm', 'app.debug').stdout, stdout);

  fs.renameSync(file, path.join(cwd, 'moved.wasm'));
  const report = (...more) =>
    attempt(command, ['report', '--format=lcov', ...given, ...more], { cwd });
  assert.match(report().stderr, /app\.debug holds only DWARF.*also pass the stripped module/);
  assert.equal(report('--module', 'moved.wasm').stdout, expected);
});

test('such a file is refused if even the last function has changed', () => {
  const cwd = project();
  const source = path.join(cwd, 'second/unit.c');
  const more = Array.from({ length: 40 }, (_, i) => {
    return `__attribute__((export_name("f${i}"))) int f${i}(int x) { return x * ${i + 100}; }\n`;
  });
  fs.appendFileSync(source, more.join(''));
  buildIn(cwd, 'app.wasm', ['-g']);
  separate(cwd, 'old.debug');
  fs.writeFileSync(source, fs.readFileSync(source, 'utf8').replace('x * 139', 'x * 139 + 1'));
  const file = buildIn(cwd, 'app.wasm', ['-g']);
  separate(cwd, 'new.debug');
  const start = (name) =>
    attempt(command, ['run', '-q', '--count=calls', '--invoke=work', '--module', name, file], {
      cwd,
    });
  assert.equal(start('new.debug').status, 0);
  assert.match(start('old.debug').stderr, /old\.debug: is another build/);
  fs.appendFileSync(file, customSection('external_debug_info', sized('old.debug')));
  assert.match(resolve(file).notices.join(), /old\.debug: its DWARF does not fit the code/);
});

test("such a file also serves Emscripten's optimised build, whose DWARF has a few stale ranges", (t) => {
  const emcc = needEmscripten(t);
  if (!emcc) return;
  const cwd = scratch();
  const source = path.join(root, 'tests/programs/recipes/c/app.c');
  emcc(cwd, source, '-o', 'app.js');
  const file = path.join(cwd, 'app.wasm');
  const expected = resolve(file);
  assert.ok(expected.chains.some(([frame]) => frame.file === source));
  separate(cwd, 'app.debug');
  fs.appendFileSync(file, customSection('external_debug_info', sized('app.debug')));
  assert.deepEqual(resolve(file), expected);
});

test('a small Emscripten build keeps its lines, though wasm-opt spoils those of assembly', (t) => {
  const emcc = needEmscripten(t);
  if (!emcc) return;
  const cwd = scratch();
  const source = path.join(cwd, 'app.c');
  fs.writeFileSync(
    source,
    '#include <stdlib.h>\nvoid *volatile kept;\nint main() { kept = malloc(9); }\n',
  );
  emcc(cwd, '-sALLOW_MEMORY_GROWTH', source, '-o', 'app.js');
  const { notices, chains } = resolve(path.join(cwd, 'app.wasm'));
  assert.deepEqual(notices, []);
  assert.ok(chains.some(([frame]) => frame.file === source && frame.line === 3));
});
