// Paths of other machines lead to the file that is here, and one file is one file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { command, needTool, root, run, scratch } from '../support/harness.mjs';
import { bodiesOf, sectionOf } from '../support/symbols.mjs';

const header = `static int sign(int x) {
  if (x < 0)
    return -1;
  return 1;
}
`;

function write(folder, name, text) {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

/** A project whose two units each take one branch of the header, under these two paths. */
function projectWith(spellings, name = 'shop') {
  const cwd = path.join(fs.realpathSync(scratch()), name);
  write(cwd, 'inc/u.h', header);
  write(cwd, '.git/HEAD', '');
  const units = spellings(cwd).map((spelling, i) => {
    const text = `__attribute__((export_name("f${i}"))) int f${i}(void);
      static int sign(int); int f1(void);
      int f${i}(void) { return ${i ? 'sign(-1)' : `sign(${name.charCodeAt(0)}) + f1()`}; }
      #line 1 ${JSON.stringify(spelling)}\n${header}`;
    return write(cwd, `x${i}.c`, text);
  });
  const flags = ['--target=wasm32', '-g', '-fdebug-compilation-dir=.', '-nostdlib'];
  run('clang', [...flags, '-Wl,--no-entry', ...units, '-o', 'app.wasm'], { cwd });
  return cwd;
}

const record = (cwd, flags = [], env = process.env) =>
  run(command, ['run', '-q', '--count=blocks', '--invoke=f0', ...flags, 'app.wasm'], { cwd, env });

/** Each header's path in lcov, with the counts of its lines that return. */
function headersOf(cwd, flags = [], env = process.env) {
  const { stdout } = run(command, ['report', '--format=lcov', ...flags], { cwd, env });
  return [...stdout.matchAll(/^SF:([^\n]*u\.h)$.*?^DA:3,(\d+)\nDA:4,(\d+)$/gims)].map(
    ([, file, negative, positive]) => `${file} ${negative} ${positive}`,
  );
}

/** The same as `symbolize` gives it for the start of each function. */
function symbolizedHeaders(cwd, file = path.join(cwd, 'app.wasm')) {
  const code = sectionOf(fs.readFileSync(file), 'code').offset;
  const frameOf = ({ start }, i) => `wasm-function[${i}]:0x${(code + start).toString(16)}\n`;
  const input = bodiesOf(file).map(frameOf).join('');
  const { stdout } = run(command, ['symbolize', '--module', file], { cwd, input });
  return [...stdout.matchAll(/\((.*u\.h):/gi)].map(([, header]) => header);
}

const hasText = (cwd) => fs.readFileSync(path.join(cwd, 'wasmscope.prof')).includes('return -1;');
const sandbox = (n) => `/cache/_bazel_me/0f/sandbox/linux-sandbox/${n}/execroot/_main/inc/u.h`;
const relative = () => 'inc/u.h';
const absolute = (cwd) => `${cwd}/inc/u.h`;

for (const [name, spellings, expected] of [
  ["Bazel's sandboxes", () => [sandbox(1), sandbox(2)], relative],
  [
    "Bazel's other views",
    () => ['/proc/self/cwd/inc/u.h', '/tmp/bazel-working-directory/_main/./inc/u.h'],
    relative,
  ],
  ['parents', (cwd) => [`${cwd}/gone/../inc/u.h`, `${cwd}/inc/../inc/u.h`], absolute],
  ['relative paths of Windows', () => ['inc\\u.h', '.\\src\\..\\Inc/U.h'], relative],
  [
    'a checkout on Windows',
    () => ['C:\\me\\Shop\\inc/u.h', 'c:/me/shop/src\\..\\INC\\u.h'],
    absolute,
  ],
  [
    'checkouts in CI',
    () => ['/home/runner/work/shop/shop/inc/u.h', 'D:\\a\\shop\\shop\\inc\\u.h'],
    absolute,
  ],
]) {
  test(`${name} lead to one real file`, () => {
    const cwd = projectWith(spellings);
    record(cwd);
    assert.deepEqual(headersOf(cwd), [`${expected(cwd)} 1 1`]);
    assert.ok(hasText(cwd));
    const { lines } = JSON.parse(run(command, ['report', '--format=json'], { cwd }).stdout);
    const files = lines.map(({ file }) => file).filter((file) => /u\.h$/i.test(file));
    assert.deepEqual([...new Set(files)], [expected(cwd)]);
    assert.deepEqual(symbolizedHeaders(cwd), [expected(cwd), expected(cwd)]);
  });
}

test('a link and its target are one file, and ".." after a link is followed', () => {
  const cwd = projectWith((cwd) => [`${cwd}/deep/../u.h`, 'virtual/u.h']);
  fs.mkdirSync(path.join(cwd, 'inc/below'));
  fs.symlinkSync('inc/below', path.join(cwd, 'deep'));
  fs.symlinkSync('inc', path.join(cwd, 'virtual'));
  write(cwd, 'u.h', 'another file');
  record(cwd);
  const [only, ...others] = headersOf(cwd);
  assert.deepEqual(others, []);
  assert.match(only, /(inc|virtual)\/u\.h 1 1$/);
});

test('a relative path is found from anywhere in the project', () => {
  const cwd = projectWith(() => [sandbox(1), 'inc/u.h']);
  record(cwd);
  assert.deepEqual(headersOf(path.join(cwd, 'inc'), ['../wasmscope.prof']), [
    `${absolute(cwd)} 1 1`,
  ]);
});

test('a relative path is found beside a --module that has moved since', () => {
  const cwd = projectWith(() => [sandbox(1), 'inc/u.h']);
  record(cwd, ['--no-sources']);
  const moved = `${cwd}-moved`;
  fs.renameSync(cwd, moved);
  const flags = [`${moved}/wasmscope.prof`, `--module=${moved}/app.wasm`];
  assert.deepEqual(headersOf(scratch(), flags), [`${absolute(moved)} 1 1`]);
  assert.match(run(command, ['annotate', ...flags], { cwd: scratch() }).stdout, /return -1;/);
});

test('spellings are joined also where the file is not at hand', () => {
  for (const [spellings, expected] of [
    [[sandbox(1), sandbox(2)], 'inc/u.h 1 1'],
    [['c:\\other\\inc\\u.h', 'C:/other/src/../inc\\u.h'], 'C:/other/inc/u.h 1 1'],
    [
      ['/rustc/0123abc\\library\\u.h', '/rustc/0123abc/library/a/../u.h'],
      '/rustc/0123abc/library/u.h 1 1',
    ],
  ]) {
    const cwd = projectWith(() => spellings);
    fs.rmSync(path.join(cwd, 'inc'), { recursive: true });
    record(cwd);
    assert.deepEqual(headersOf(cwd), [expected]);
  }
});

test("another project's file is not taken for one of this", () => {
  for (const [name, spellings] of [
    ['shop', ['/builds/other/inc/u.h', '/home/me/.cargo/git/checkouts/shop/inc/u.h']],
    ['shop', ['/builds/shop/vendor/shop/inc/u.h', '/builds/shopping/inc/u.h']],
    ['src', ['/builds/other/src/inc/u.h', 'C:/zlib/src/inc/u.h']],
  ]) {
    const cwd = projectWith(() => spellings, name);
    record(cwd);
    assert.deepEqual(headersOf(cwd), [`${spellings[0]} 0 1`, `${spellings[1]} 1 0`]);
    assert.ok(!hasText(cwd));
  }
});

test('a folder that is no repository is no checkout, whatever its name', () => {
  const spellings = ['/builds/other/wasm/inc/u.h', '/builds/third/wasm/inc/u.h'];
  const cwd = projectWith(() => spellings, 'wasm');
  fs.rmSync(path.join(cwd, '.git'), { recursive: true });
  record(cwd);
  assert.deepEqual(headersOf(cwd), [`${spellings[0]} 0 1`, `${spellings[1]} 1 0`]);
  assert.ok(!hasText(cwd));
});

test("text that was found by a checkout's name says so", () => {
  for (const spelling of ['/builds/shop/inc/u.h', 'inc/u.h']) {
    const cwd = projectWith(() => [spelling, spelling]);
    record(cwd);
    const { stdout } = run(command, ['report'], { cwd });
    const note = `${cwd}/inc/u.h stands in for ${spelling}`;
    assert.equal(stdout.replace(/\s+/g, ' ').includes(note), spelling !== 'inc/u.h');
  }
});

test('so does such text that is read only for a view, or after a newer file', () => {
  const spelling = '/builds/shop/inc/u.h';
  const cwd = projectWith(() => [spelling, spelling]);
  const guessesOf = () =>
    run(command, ['annotate'], { cwd }).stdout.match(/u\.h\s+stands\s+in\s+for/g)?.length;
  record(cwd, ['--no-sources']);
  assert.deepEqual([hasText(cwd), guessesOf()], [false, 1]);
  fs.utimesSync(path.join(cwd, 'app.wasm'), 3600, 3600);
  record(cwd);
  assert.deepEqual([hasText(cwd), guessesOf()], [true, 1]);
});

test("a relative path leads to its own module's file, and not to a namesake", () => {
  const [own, other] = ['shop', 'bank'].map((name) =>
    projectWith(() => ['inc/u.h', sandbox(1)], name),
  );
  write(other, 'inc/u.h', '// Of the bank.\n'.repeat(9));
  fs.mkdirSync(path.join(own, 'build'));
  fs.copyFileSync(path.join(own, 'app.wasm'), path.join(own, 'build/app.wasm'));
  for (const module of [`${own}/app.wasm`, `${own}/build/app.wasm`]) {
    run(command, ['run', '-q', '--count=blocks', '--invoke=f0', module], { cwd: other });
    assert.deepEqual(headersOf(other), [`${absolute(own)} 1 1`]);
    assert.ok(hasText(other));
    assert.deepEqual(symbolizedHeaders(other, module), [absolute(own), absolute(own)]);
  }
});

test('two modules that give one relative path to two files keep them apart', () => {
  const projects = ['shop', 'bank'].map((name) => {
    const cwd = projectWith(() => [`${name}/../inc/u.h`, 'inc/u.h'], name);
    fs.appendFileSync(absolute(cwd), `// Of the ${name}.\n`);
    return cwd;
  });
  const cwd = scratch();
  const script = `for (const file of process.argv.slice(2)) {
    const module = new WebAssembly.Module(require('fs').readFileSync(file));
    new WebAssembly.Instance(module).exports.f0();
  }`;
  const modules = projects.map((project) => `${project}/app.wasm`);
  const flags = ['-q', '--count=blocks', ...modules.map((module) => `--module=${module}`)];
  const program = [process.execPath, write(cwd, 'both.cjs', script), ...modules];
  run(command, ['record', ...flags, '--', ...program], { cwd });
  const headers = headersOf(cwd);
  assert.equal(headers.length, 2);
  // A relative path stays where it fits both.
  const allowed = ['inc/u.h', ...projects.map(absolute)].map((file) => `${file} 1 1`);
  assert.ok(headers.every((header) => allowed.includes(header)));
  const recording = fs.readFileSync(path.join(cwd, 'wasmscope.prof'));
  assert.ok(recording.includes('// Of the shop.') && recording.includes('// Of the bank.'));
});

test('what is found is still read only within the roots', () => {
  const cwd = projectWith(() => ['/ci/shop/.secret/u.h', '/x/execroot/w/linked/u.h']);
  write(cwd, '.secret/u.h', header);
  fs.symlinkSync(path.dirname(write(scratch(), 'u.h', header)), path.join(cwd, 'linked'));
  assert.match(record(cwd).stderr, /left out what is hidden or outside the project/);
  assert.ok(!hasText(cwd));
});

test('one rule fits every spelling of a folder', () => {
  for (const [from, spellings] of [
    ['C:\\other', ['c:/Other/inc\\u.h', 'C:\\other\\INC\\u.h']],
    ['C:/other/', ['C:\\other\\inc\\u.h', 'C:\\work\\..\\other\\inc\\u.h']],
    ['/jobs/*/tree', ['/jobs/1/tree/inc/u.h', '/jobs/22/tree/inc/u.h']],
    ['/cache/*/*/sandbox/*/*/execroot/_main', [sandbox(1), sandbox(2)]],
    ['', [sandbox(1), 'inc/u.h']],
  ]) {
    const cwd = projectWith(() => spellings);
    const copy = path.join(write(fs.realpathSync(scratch()), 'inc/u.h', header), '../..');
    const flags = [`--remap-path=${from}=${copy}`];
    record(cwd, flags);
    assert.ok(hasText(cwd), from);
    assert.deepEqual(headersOf(cwd, flags), [`${copy}/inc/u.h 1 1`]);
  }
});

test("packages lead to this machine's copy of that version", () => {
  for (const [here, spellings] of [
    [
      '.cargo/registry/src/index.crates.io-1949cf8c6b5b557f/memchr-2.7.4/u.h',
      [
        'C:\\Users\\me\\.cargo\\registry\\src\\index.crates.io-6f17d22bba15001f\\memchr-2.7.4\\u.h',
        '/rust/deps/memchr-2.7.4/u.h',
      ],
    ],
    [
      'go/pkg/mod/example.com/m@v1.2.0/u.h',
      ['/go/pkg/mod/example.com/m@v1.2.0/u.h', 'C:/Users/me/go/pkg/mod/example.com/m@v1.2.0/u.h'],
    ],
  ]) {
    const cwd = projectWith(() => spellings);
    const env = { PATH: process.env.PATH, HOME: fs.realpathSync(scratch()) };
    const file = write(env.HOME, here, header);
    record(cwd, [], env);
    assert.ok(hasText(cwd));
    assert.deepEqual(headersOf(cwd, [], env), [`${file} 1 1`]);
  }
});

test('/rustc/HASH leads to the sources of the toolchain with that commit, and of no other', (t) => {
  const rustc = needTool(t, 'rustup/rustc');
  if (!rustc) return;
  const cwd = fs.realpathSync(scratch());
  const source = '#[no_mangle] pub fn f0() -> u32 { std::hint::black_box(7u32).pow(3) }';
  const flags = ['--target=wasm32-unknown-unknown', '--crate-type=cdylib', '-g', '-O'];
  run(rustc, [...flags, write(cwd, 'app.rs', source)], { cwd });
  const env = { ...process.env, RUSTUP_HOME: fs.realpathSync(scratch()) };
  const manifest = 'lib/rustlib/multirust-channel-manifest.toml';
  const text = fs.readFileSync(path.join(fs.realpathSync(rustc), '../..', manifest), 'utf8');
  const install = (name, text) => {
    const folder = path.join(env.RUSTUP_HOME, 'toolchains', name);
    write(folder, manifest, text);
    const lines = `${';'.repeat(100)} // of ${name}\n`.repeat(2000);
    return write(folder, 'lib/rustlib/src/rust/library/core/src/hint.rs', lines);
  };
  const hintLine = () => {
    record(cwd, [], env);
    const { stdout } = run(command, ['report', '--format=json'], { cwd, env });
    return JSON.parse(stdout).lines.find(({ file }) => file.endsWith('hint.rs'));
  };
  install('another', '[pkg.rustc]\nversion = "1.80.0 (051478957 2024-07-21)"\n');
  assert.match(hintLine().file, /^\/rustc\/[0-9a-f]{40}\/library\/core\/src\/hint\.rs$/);
  const file = install('same', text);
  assert.equal(hintLine().file, file);
  assert.ok(fs.readFileSync(path.join(cwd, 'wasmscope.prof')).includes('// of same'));
});

test("AssemblyScript's sources and its library are found, also after an edit", () => {
  const cwd = fs.realpathSync(scratch());
  const text = 'export function main(): i32 {\n  return new Array<i32>(3).length;\n}\n';
  const source = write(cwd, 'assembly/index.ts', text);
  const library = 'node_modules/assemblyscript/std';
  fs.cpSync(path.join(root, library), path.join(cwd, library), { recursive: true });
  const asc = path.join(root, 'node_modules/.bin/asc');
  run(asc, ['assembly/index.ts', '--debug', '--sourceMap', '-o', 'build/debug.wasm'], { cwd });
  const files = () => {
    const flags = ['-q', '--count=blocks', '-Wunknown-imports-trap', '--invoke=main'];
    run(command, ['run', ...flags, 'build/debug.wasm'], { cwd });
    const { stdout } = run(command, ['report', '--format=lcov'], { cwd });
    return [...stdout.matchAll(/^SF:(.*)$/gm)].map(([, file]) => file);
  };
  const found = files();
  assert.ok(found.includes(source) && found.includes(`${cwd}/${library}/assembly/array.ts`));
  assert.deepEqual(
    found.filter((file) => !fs.existsSync(file)),
    [],
  );
  fs.appendFileSync(source, '// More.\n');
  write(cwd, 'build/index.ts', 'export const other = 1;\n');
  assert.deepEqual(files(), found);
});
