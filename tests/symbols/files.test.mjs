// Where names and lines come from, and what happens when that is missing, stale or damaged.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  command,
  compile,
  corpus,
  driver,
  needTool,
  root,
  run,
  scratch,
  thorough,
} from '../support/harness.mjs';
import { sized } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';
import {
  customSection,
  everyAddress,
  namesOf,
  resolve,
  save,
  sectionOf,
  withoutSections,
} from '../support/symbols.mjs';

const original = compile('symbols.c');
const bytes = fs.readFileSync(original);
const otherBuild = fs.readFileSync(compile('symbols.c', { flags: ['-O0', '-g'] }));
const bare = withoutSections(bytes, /^\.debug|^name$/);
const expected = resolve(original);
const link = (url) => customSection('external_debug_info', sized(url));

function assertRefused(file, pattern) {
  const { chains, notices } = resolve(file);
  assert.equal(notices.length, 1, notices.join('\n'));
  assert.match(notices[0], pattern);
  assert.ok(chains.every(([frame]) => frame.file === '??'));
}

test('names come from the name section, else DWARF, else exports, else the index', () => {
  const { names } = namesOf(original);
  const index = names.indexOf('rounds');
  assert.equal(namesOf(save(withoutSections(bytes, /^name$/))).names[index], 'rounds');
  const stripped = namesOf(save(bare));
  assert.equal(stripped.names[index], `func[${index}]`);
  assert.ok(stripped.names.includes('_start') && stripped.names.includes('proc_exit'));
  assert.deepEqual(stripped.notices, []);
});

test("a stripped Go module is named from its runtime's table", () => {
  const { names, notices } = namesOf(corpus('esbuild'));
  assert.deepEqual(notices, []);
  assert.equal(names.filter((name) => name.startsWith('func[')).length, 0);
  assert.ok(names.includes('github.com/evanw/esbuild/internal/js_lexer.(*Lexer).Next'));
  // The export section is a second witness of where the entry point is.
  const module = fs.readFileSync(corpus('esbuild'));
  const table = module.indexOf(Buffer.from('f1ffffff', 'hex'), sectionOf(module, 'code').end);
  module[table] = 0;
  const withoutTable = namesOf(save(module)).names;
  assert.equal(names[withoutTable.indexOf('_start')], '_rt0_wasm_wasip1');
  assert.ok(!withoutTable.includes('main.main'));
});

test("Go's table is read with the addresses of Go 1.24 and of Go 1.26, and with no others", () => {
  const namesWith = (first, second) => {
    const header = [0xfffffff1, 0x08010000, ...[2, 0, 0, 72, 0, 0, 0, 80].flatMap((n) => [n, 0])];
    const texts = [0x00662e61, 0x00672e62]; // "a.f" and "b.g"
    const words = [...header, ...texts, first, 16, second, 24, first, 0, second, 4];
    const data = Buffer.from(Uint32Array.from(words).buffer).toString('hex').replace(/../g, '\\$&');
    const module = saved(`(module (func) (func) (table 4098 funcref) (elem (i32.const 4096) 1 0)
      (memory 1) (data (i32.const 0) "${data}"))`);
    return run(command, ['symbolize', '--module', module], { input: 'aot_func#0 aot_func#1' })
      .stdout;
  };
  assert.equal(namesWith(0x1000_0000, 0x1001_0000), 'b.g a.f');
  assert.equal(namesWith(0x1000, 0x1001), 'b.g a.f');
  assert.equal(namesWith(0x1000, 0x1001_0000), 'aot_func#0 aot_func#1');
});

test('odd names stay as they are', (t) => {
  const assembler = needTool(t, 'binaryen/wasm-as');
  if (!assembler) return;
  const file = path.join(scratch(), 'odd.wasm');
  run(assembler, ['-g', path.join(root, 'tests/cases/odd-names.wat'), '-o', file]);
  const { names, raw } = namesOf(file);
  assert.deepEqual(names, raw);
  for (const name of ['<[u8; 4] as Show>::show', 'two\\nlines\\r\\tend', 'größe_関数_🦀', 'f']) {
    assert.ok(names.includes(name), name);
  }
});

test('names that are empty, repeated or not UTF-8', () => {
  const entries = [
    [1, Buffer.from('a\0b\xff', 'latin1')],
    [2, ''],
    [3, 'same'],
    [3, 'second'],
    [4, 'same'],
    [127, 'no such function'],
  ].map(([index, name]) => Buffer.concat([Buffer.of(index), sized(name)]));
  const list = sized(Buffer.concat([Buffer.of(entries.length), ...entries]));
  const section = customSection('name', Buffer.concat([Buffer.of(1), list]));
  const { names, notices } = namesOf(save([withoutSections(bare, /^export$/), section]));
  assert.deepEqual(names.slice(1, 5), ['a\ufffdb\ufffd', 'func[2]', 'same', 'same']);
  assert.deepEqual(notices, []);
});

test('a damaged name section costs only its names', () => {
  const { offset, end } = sectionOf(bytes, 'name');
  const cut = customSection('name', bytes.subarray(offset, (offset + end) >> 1));
  const file = save([withoutSections(bytes, /^name$/), cut]);
  const { names, notices } = namesOf(file);
  assert.equal(notices.length, 1);
  assert.match(notices[0], /app\.wasm: name section, offset 0x\w+: .*names are not used/);
  assert.ok(names.includes('rounds'));
  assert.deepEqual(resolve(file), expected);
});

test("wasm-opt's symbol map names a stripped module, unless it is another's", (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const folder = scratch();
  const map = path.join(folder, 'app.js.symbols');
  const named = compile('symbols.cpp', { flags: ['-O2', '-fno-exceptions'] });
  run(optimizer, [save(withoutSections(fs.readFileSync(named), /^\.debug/)), `--symbolmap=${map}`]);
  const file = save(withoutSections(fs.readFileSync(named), /^\.debug|^name$/), 'app.wasm', folder);
  const isAdd = (name) => name.startsWith('shapes::Tally<');
  const { names } = namesOf(named);
  for (const text of [fs.readFileSync(map, 'utf8')].flatMap((clean) => [
    clean,
    `\ufeff${clean.trimEnd().replaceAll('\n', '\r\n')}`,
    `${clean.replaceAll('\n', ' \t\n')}  \n`,
  ])) {
    fs.writeFileSync(map, text);
    assert.equal(namesOf(file).names[names.findIndex(isAdd)], names.find(isAdd));
  }
  const stale = namesOf(save(bare, 'app.wasm', folder));
  assert.match(stale.notices.join('\n'), /^\S+app\.js\.symbols: it lists \d+ functions, but.*$/);
  assert.ok(!stale.names.some(isAdd));
});

test('external_debug_info leads to a local file', () => {
  const folder = scratch();
  const debug = save(bytes, 'my debug.wasm', folder);
  const urls = [
    'my debug.wasm',
    './my%20debug.wasm',
    debug,
    pathToFileURL(debug).href,
    'https://example.invalid/build/my%20debug.wasm?v=2',
    `data:application/wasm;base64,${bytes.toString('base64')}`,
  ];
  for (const url of urls) {
    const file = save([bare, link(url)], 'app.wasm', folder);
    assert.deepEqual(resolve(file), expected, url);
    assert.ok(namesOf(file).names.includes('rounds'));
  }
});

test('an external file must be of the same build', () => {
  const onlyDebug = (module) => withoutSections(module, /^(?!\.debug)/);
  const id = (text) => customSection('build_id', sized(text));
  const linked = (debug) => {
    const folder = scratch();
    save(debug, 'debug.wasm', folder);
    return save([bare, id('one'), link('debug.wasm')], 'app.wasm', folder);
  };
  assert.deepEqual(resolve(linked([onlyDebug(bytes), id('one')])), expected);
  assertRefused(linked([bytes, id('two')]), /debug\.wasm: its build ID/);
  assertRefused(linked(otherBuild), /debug\.wasm: its code is not/);
  assertRefused(linked(onlyDebug(otherBuild)), /debug\.wasm: its DWARF does not fit/);
  assertRefused(linked(bare), /debug\.wasm: it holds no DWARF/);
  assertRefused(linked('plain text'), /debug\.wasm: /);
});

test('a link to anything but a local regular file gives a notice', () => {
  const folder = scratch();
  run('mkfifo', [path.join(folder, 'pipe')]);
  for (const name of ['external_debug_info', 'sourceMappingURL']) {
    const linked = (url) => save([bare, customSection(name, sized(url))], 'app.wasm', folder);
    assertRefused(linked('pipe'), /pipe: not a regular file/);
    assertRefused(linked('absent'), /absent: No such file/);
    assertRefused(linked('app.wasm%00x'), /not a local file/);
    assertRefused(linked('https://example.invalid/absent'), /not a local file/);
    assertRefused(linked(''), /empty URL/);
    assertRefused(linked('data:text/plain'), /has no comma/);
    assertRefused(linked('data:;base64,e3*'), /is not base 64/);
  }
});

test('damage in one unit is named, and costs the lines of that unit only', () => {
  const damaged = Buffer.from(bytes);
  const { offset } = sectionOf(bytes, '.debug_line');
  let unit = offset;
  const ours = bytes.indexOf('symbols.c', offset);
  while (unit + 4 + bytes.readUInt32LE(unit) < ours) unit += 4 + bytes.readUInt32LE(unit);
  damaged[unit + 4] = 99;
  const file = save(damaged);
  const { chains, notices } = resolve(file, everyAddress(original));
  assert.equal(notices.length, 1);
  assert.ok(notices[0].startsWith(`${file}: .debug_line section, offset 0x`), notices[0]);
  assert.match(notices[0], /unknown version/);
  // By function, since a line table need not cover all of one.
  const ourChains = expected.chains.filter((chain) => chain.at(-1).file.endsWith('symbols.c'));
  const ourFunctions = new Set(ourChains.map((chain) => chain.at(-1).name));
  const isOurs = (chain) => ourFunctions.has(chain.at(-1).name);
  const unknown = [{ name: '??', file: '??', line: 0 }];
  assert.deepEqual(
    chains,
    expected.chains.map((chain) => (isOurs(chain) ? unknown : chain)),
  );
  assert.deepEqual(namesOf(file), namesOf(original));
  // A unit is read only when one of its functions is asked for.
  const elsewhere = everyAddress(original).filter((_, i) =>
    expected.chains[i][0].file.match(/crt1/),
  );
  assert.ok(elsewhere.length > 0);
  assert.deepEqual(resolve(file, elsewhere).notices, []);
});

for (const version of [4, 5]) {
  test(`seeded damage to DWARF ${version} never costs more than a notice and lines`, () => {
    const module = fs.readFileSync(compile('symbols.c', { flags: ['-O2', `-gdwarf-${version}`] }));
    const rounds = thorough ? 100_000 : 2000;
    const file = save(withoutSections(module, /^name$/));
    const noticed = Number(run(driver('mutate_debug'), [file, String(rounds)]).stdout);
    assert.ok(noticed > rounds / 10 && noticed < rounds, `${noticed} notices`);
  });
}

test('DWARF that was left behind when the code moved is refused', () => {
  const debug = withoutSections(otherBuild, /^(?!\.debug)/).subarray(8);
  assertRefused(save([bare, debug]), /app\.wasm: its DWARF does not fit the code/);
});

test('units that all share a huge table are refused before the work gets quadratic', () => {
  const table = Buffer.from('0111000000'.repeat(20_000) + '00', 'hex');
  const units = Buffer.from('080000000400000000000401'.repeat(20_000), 'hex');
  const sections = [customSection('.debug_abbrev', table), customSection('.debug_info', units)];
  assertRefused(save([bare, ...sections]), /repeat beyond the limit/);
});
