// Whole, small inputs for each fuzz target, made from the project's cases, programs and fixtures.
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { randomProgram } from '../support/blocks/programs.mjs';
import { buildModule, hostPart, instrumented } from '../support/counted.mjs';
import { command, compile, driver, root, run, scratch } from '../support/harness.mjs';
import {
  assembled,
  encode,
  moduleOf,
  moduleOfFunctions,
  number,
  section,
} from '../support/instrument.mjs';
import * as iree from '../support/iree.mjs';
import { countKinds } from '../support/kinds.mjs';
import { sized } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';
import { functionRecord, samplesRecord } from '../support/pulley.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { buildIn, pack, project } from '../support/split-dwarf.mjs';
import { bodiesOf, customSection, sectionOf, withoutSections } from '../support/symbols.mjs';
import { goModules } from './go-seeds.mjs';

const read = (...parts) => fs.readFileSync(path.resolve(root, ...parts));
const beside = (file, module) => encode(Buffer.from(file), Buffer.from('--MODULE'), module);

function fromFolder(folder, extension, convert = (bytes) => bytes) {
  const names = fs.readdirSync(path.join(root, folder)).filter((name) => name.endsWith(extension));
  return Object.fromEntries(names.map((name) => [name, convert(read(folder, name))]));
}

function withDwarf(...flags) {
  const linkFlags = ['-nostdlib', '-Wl,--no-entry,--export=rounds,--export=__original_main'];
  return read(compile('symbols.c', { flags: ['-O2', ...flags], linkFlags }));
}

const app = buildModule();
const withNames = withoutSections(read(app), /^\.debug_|producers/);
const bare = withoutSections(withNames, /^name$/);
const codeOffset = sectionOf(bare, 'code').offset;
const bodyOffsets = bodiesOf(app).map(({ start }) => codeOffset + start);

const mangled = [
  '_ZN6shapes5TallyINSt3__26vectorIiNS1_9allocatorIiEEEEE3addERKS5_',
  '_Z4packIJicEEvDpRKT_',
  '_ZN4core3fmt5write17h0123456789abcdefE',
  'core::ptr::drop_in_place$LT$T$GT$::h0123456789abcdef',
  '_RINvCs1234_3app4walkFG_RL0_hEuEB2_',
];

/** The least that passes for Go's table of functions. */
function goModule() {
  const header = iree.words(
    0xfffffff1,
    0x08010000,
    1,
    ...Array(5).fill(0),
    72,
    ...Array(7).fill(0),
  );
  const table = encode(header, iree.words(80, 0), Buffer.from('main.go\0'));
  return moduleOf(
    section(1, 1, 0x60, 0, 0),
    section(3, 1, 0),
    section(9, 1, 0, 0x41, number(4096), 0x0b, 1, 0),
    section(10, 1, 2, 0, 0x0b),
    section(11, 1, 0, 0x41, 8, 0x0b, sized(encode(table, iree.words(4096, 8, 4096, 0)))),
  );
}

/** Go's compiler turns every jump into a turn of one loop around a table. */
const goJumps = `(module (global (mut i32) (i32.const 1))
  (func (export "work") (param i32 i32) (local.set 1 (global.get 0))
    block loop $top block block block (br_table 0 1 2 (local.get 0))
    end (if (i32.eqz (local.get 1)) (then (local.set 0 (i32.const 2)) (br $top)))
    end (br_if 2 (local.get 1)) (local.set 0 (i32.const 1)) (br $top)
    end (local.set 0 (i32.const 130)) (br $top) end end))`;

const otherProposals = `(module
  (rec (type $pair (sub (struct (field (mut i8)) (field (ref null $list)))))
       (type $list (array (mut (ref null $pair)))))
  (import "env" "memory" (memory $shared 1 1 shared))
  (import "env" "tag" (tag (param i32)))
  (memory $wide i64 1) (table $table i64 1 externref) (data $passive "x")
  (global (ref $pair) (struct.new_default $pair))
  (func (export "f") (param v128) (result i32) (local f64 (ref null $list))
    (v128.store8_lane $wide offset=8 3 (i64.const 0)
      (i8x16.shuffle 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 31 (local.get 0) (v128.const f32x4 1 2 3 nan)))
    (memory.init $shared $passive (i32.const 0) (i32.const 0) (i32.const 1))
    (local.set 1 (select (result f64) (f64.const 1e9) (f64.const -inf) (i32.const 1)))
    (local.set 2 (array.new_fixed $list 1 (global.get 0)))
    (drop (table.size $table))
    (i32.atomic.rmw.add $shared (i32.const 0) (struct.get_u $pair 0 (global.get 0)))))`;

const mentions = `at work (wasm://wasm/1a2b3c4d:wasm-function[3]:0x${bodyOffsets[3].toString(16)})
7f00 10 wasm[0]::function[0]\n7f10 20 wasm[0]::function[1]\n$func2;wasm-function[1] 7
  0:   0x${bodyOffsets[1].toString(16)} - <unknown>!<wasm function 1>
  1:   0x${bodyOffsets[3].toString(16)} - app!work
$func3 @ app.wasm?v=1:0x${bodyOffsets[3].toString(16)}\n(http://a/app.wasm+0x${bodyOffsets[1].toString(16)})
at wasm://wasm/1a2b3c4d:1:99 (app[3]:0x${bodyOffsets[3].toString(16)})\n#00: 0x0001 - $f1\n`;

function modules() {
  const names = mangled.map((name, i) => encode(i, name));
  const flavors = ['try_table', 'legacy', 'traps'];
  return {
    ...fromFolder('tests/cases', '.wat', assembled),
    ...fromFolder('tests/programs', '.wat', assembled),
    ...Object.fromEntries(flavors.map((name, i) => [name, assembled(randomProgram(i + 1, name))])),
    heap: assembled(`${read('tests/programs/heap/kept.wat')}`),
    'other-proposals': assembled(otherProposals),
    'compact-imports': moduleOf(
      section(1, 1, 0x60, 0, 0),
      section(2, 2, 'a', '', 0x7e, 0, 0, 2, 'f', 'g', 'b', '', 0x7f, 2, 'h', 0, 0, 'm', 2, 0, 1),
      section(3, 1, 0),
      section(10, 1, 4, 0, 0x10, 2, 0x0b),
    ),
    'dwarf-4': withDwarf('-gdwarf-4'),
    'dwarf-5': withDwarf('-gdwarf-5'),
    unoptimised: read(app),
    mangled: encode(
      moduleOfFunctions(names.length, encode()),
      customSection('name', section(1, names.length, ...names)),
      customSection('target_features', encode(1, 0x2b, 'simd128')),
    ),
    go: goModule(),
    'go-jumps': assembled(goJumps),
    mentions: beside(mentions, read(app)),
  };
}

/** Checksums and the hashes of the module at the start would stop nearly every mutation. */
function opened(file) {
  const chunks = chunksOf(read(file));
  chunks.find(({ tag }) => tag === 'modl').payload.write('FILEHASHCODEHASH', 1);
  return chunks;
}

/** Has x86-64 code listed as AArch64, and the other way round. */
function forOtherProcessor({ tag, payload }) {
  const copy = Buffer.from(payload);
  const [kind, instructionSet] = [1, 4];
  if (tag === 'func' && copy[kind] === 0 && copy[instructionSet]) copy[instructionSet] ^= 1;
  return { tag, payload: copy };
}

function recordings() {
  const seeds = {};
  const output = path.join(scratch(), 'out.prof');
  const record = (...args) => (run(command, [args[0], '-o', output, ...args.slice(1)]), output);
  const unchecked = (chunks) => fileOf(chunks, { checksums: false });
  const blocks = saved(withDwarf('-g'), 'app.wasm');
  const addCounts = (name, module, kind) => {
    const options = ['-q', '--rate', '0', '--instrument-file', `${output}.data`];
    record('run', ...options, '--invoke', 'work', instrumented(module, kind), '0', '9');
    const data = read(`${output}.data`);
    seeds[name] = unchecked(opened(record('merge', '--module', module, saved(data))));
    data.write('FILEHASHCODEHASH', 80);
    seeds[`collected-${name}`] = beside(encode(data, data, hostPart('trap')), read(module));
  };
  for (const kind of countKinds) addCounts(kind, app, kind);
  addCounts('go', saved(assembled(goJumps), 'app.wasm'), 'blocks');
  for (const kind of ['calls', 'blocks', 'stacks']) {
    const marked = path.join(root, 'tests/programs/marks/region.wat');
    seeds[`marked-${kind}`] = unchecked(opened(record('run', '-q', '--count', kind, marked)));
  }
  for (const name of ['heap', 'heap-threads']) {
    const stored = (ending) => read('tests/fixtures/compat/0.2.0', `${name}.${ending}`);
    const data = stored('counts');
    data.write('FILEHASHCODEHASH', 80);
    seeds[`collected-${name}`] = beside(encode(data, data), stored('wasm'));
  }
  seeds.heap = unchecked(opened('tests/fixtures/compat/0.2.0/heap.prof'));
  const sampled = opened(record('run', '-q', '--invoke', 'rounds', blocks, '5000'));
  const samples = sampled.filter(({ tag }) => !/strs|posn|name|code|text/.test(tag));
  const module = samples.find(({ tag }) => tag === 'modl');
  const layout = module.payload.subarray(0, module.payload.indexOf('app.wasm') - 1);
  const byPath = { tag: 'modl', payload: encode(layout, 'app.wasm', 'recorded.wasm') };
  const fromIree = saved(zlib.gunzipSync(read('tests/fixtures/iree/two-modules.bin.gz')));
  const flat = path.join(root, 'tests/fixtures/pulley/pulley-simd.data');
  const invented = path.join(scratch(), 'invented.prof');
  run(driver('every_value'), [app, invented]);
  const counted = saved(
    read(record('run', '-q', '--count', 'blocks', '--invoke', 'work', app, '0', '9')),
  );
  return {
    ...seeds,
    'every-value': beside(unchecked(opened(invented)), read(app)),
    'many-metrics': unchecked(opened(record('merge', '--module', app, invented, counted))),
    sampled: unchecked(sampled),
    'other-processor': unchecked(sampled.map(forOtherProcessor)),
    joined: encode(fileOf(sampled).subarray(0, -30), unchecked(sampled)),
    undescribed: beside(unchecked(samples), read(blocks)),
    'found-by-path': beside(
      unchecked(samples.map((c) => (c === module ? byPath : c))),
      read(blocks),
    ),
    opaque: encode(seeds.calls, hostPart('opaq', encode('app', 'bytes'))),
    dispatches: unchecked(chunksOf(read(record('merge', fromIree)))),
    flat: unchecked(chunksOf(read(record('merge', flat)))),
  };
}

function sourceMaps() {
  const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const digitsOf = (n) => (n < 32 ? digits[n] : digits[32 + (n % 32)] + digitsOf(n >> 5));
  // A map must have enough offsets at instructions, and every symbol must agree with an export.
  const body = '(drop (i32.const 1000))'.repeat(8);
  const mapped = assembled(`(module (func (export "work") ${body}) (func ${body}))`);
  const offsets = [...mapped.keys()].filter((at) => mapped[at] === 0x41 || mapped[at] === 0x1a);
  const steps = offsets.map((offset, i) => digitsOf(2 * (offset - (offsets[i - 1] ?? 0))));
  const map = JSON.stringify({
    version: 3,
    sourceRoot: 'src',
    sources: ['a.c', 'file:///b%20c.c', 'C:\\c.c', 'webpack://app/./d.c', null],
    mappings: steps.map((step, i) => step + ['AAA', 'CEAA', '', 'CDC', 'DAA', 'DAA'][i % 6]).join(),
  });
  const linking = (module, name, url) => encode(module, customSection(name, encode(url)));
  const debug = withDwarf('-g');
  return {
    plain: beside(map, linking(mapped, 'sourceMappingURL', 'linked')),
    served: beside(`\ufeff)]}'\n${map}`, linking(mapped, 'sourceMappingURL', 'app://a/linked?v=1')),
    sections: beside(
      `{"sections":[{"offset":{"line":0,"column":0},"map":${map}},` +
        `{"offset":{"line":0,"column":${mapped.length}},"map":{"version":3,"mappings":"A"}}]}`,
      linking(mapped, 'sourceMappingURL', 'linked'),
    ),
    inline: beside('', linking(mapped, 'sourceMappingURL', `data:;base64,${btoa(map)}`)),
    named: beside(
      JSON.stringify({
        ...JSON.parse(map),
        sourcesContent: ['int x;'],
        names: ['Cart.total'],
        mappings: steps.map((step) => `${step}AAAA`).join(),
      }),
      linking(mapped, 'sourceMappingURL', '/static/linked#top'),
    ),
    'some-symbols': beside('0:work\n', mapped),
    symbols: beside(
      '0:work\r\n1:f\\20g\r\n',
      assembled('(module (func (export "work")) (func (export "f g")))'),
    ),
    dwarf: beside(
      debug,
      linking(withoutSections(debug, /^\.debug_|^name$/), 'external_debug_info', 'file:linked'),
    ),
  };
}

function splitDwarf() {
  const seeds = {};
  for (const version of [4, 5]) {
    const cwd = project();
    const flags = [`-gdwarf-${version}`, '-gsplit-dwarf', '-fdebug-compilation-dir=.'];
    const module = read(buildIn(cwd, 'app.wasm', flags));
    const halves = ['first', 'second'].map((unit) => read(cwd, unit, 'unit.dwo'));
    seeds[`dwp-${version}`] = beside(read(pack(cwd, 'app.dwp')), module);
    const alone = ['-nostdlib', '-Wl,--no-entry', 'second/unit.o', '-o', 'alone.wasm'];
    run('clang', ['--target=wasm32', ...alone], { cwd });
    seeds[`dwo-${version}`] = beside(halves[1], read(cwd, 'alone.wasm'));
  }
  return seeds;
}

function sourcePaths() {
  const lines = [
    'C:\\work=/here',
    '/jobs/*/tree=',
    '\\\\?\\c:\\work\\src/..\\a.c',
    '/cache/sandbox/1/execroot/w/./a.c',
    '/jobs/7/tree/../a.c',
    '/rustc/0123456789abcdef/library/a.rs',
    '/home/me/.cargo/registry/src/index.crates.io-0/a-1.0.0/a.rs',
    'webpack://app/../a.c',
  ];
  return { all: Buffer.from(lines.join('\n')) };
}

function splitProfiles() {
  const profile = (...ranks) => encode(Buffer.from('SPLITSUM'), iree.words(...ranks));
  return {
    ranks: beside(profile(2, 3, 0, 1), withNames),
    tied: beside(profile(2, 2, 0, 1), read(app)),
    'in-memory': beside(profile(1, 1, 0, 1), bare),
    'odd-names': beside(
      profile(...Array.from({ length: 11 }, (_, i) => i)),
      assembled(read('tests/cases/odd-names.wat')),
    ),
  };
}

function cpuProfiles() {
  const profileOf = (names, shift = 0) => {
    const url = 'wasm://wasm/1a2b3c4d';
    const frames = [
      ['(root)', '', -1],
      ['main', 'file:///app.js', 4],
      ['js-to-wasm:ii:', url, 0],
      [names[0], url, bodyOffsets[3] + shift],
      [names[1], url, bodyOffsets[0] + shift],
      ['(idle)', '', -1],
    ];
    const nodes = frames.map(([functionName, url, columnNumber], id) => ({
      id,
      callFrame: { functionName, scriptId: `${url.length}`, url, lineNumber: 0, columnNumber },
      children: [[1, 5], [2], [3], [4]][id],
    }));
    return { nodes, startTime: 5, samples: [3, 4, 5, 1], timeDeltas: [1000, 3000, -2000, 9000] };
  };
  const named = profileOf(['work', '$odd']);
  const event = (pid, name, data) => ({ name, pid, id: '0x1', args: { data } });
  const traceEvents = [1, 2].flatMap((pid) => [
    event(pid, 'Profile', { startTime: pid, source: 'Internal' }),
    { ...event(pid, 'CpuProfile', { cpuProfile: named }), id: '0x2' },
    { name: 'thread_name', pid, args: { name: 'main' } },
    { name: 'process_name', pid, args: { name: 'Renderer' } },
    event(pid, 'ProfileChunk', { cpuProfile: named, timeDeltas: named.timeDeltas }),
    { name: 'a', cat: 'blink.console', ph: 'b', pid, ts: 500 },
    { name: 'b', cat: 'blink.user_timing', ph: 'I', pid, ts: 3000 },
  ]);
  return {
    alone: Buffer.from(JSON.stringify(named)),
    named: beside(JSON.stringify(named), withNames),
    moved: beside(JSON.stringify(profileOf(['wasm-function[3]', '$func0'], 7)), withNames),
    trace: Buffer.from(JSON.stringify({ metadata: { a: ['"]'] }, traceEvents })),
    'open-array': Buffer.from(`[${traceEvents.map((event) => JSON.stringify(event)).join()},`),
    answer: Buffer.from(JSON.stringify({ result: { profile: profileOf(['\ud800', '\0']) } })),
  };
}

function compressedFiles() {
  const [stored, packed] = [0, 9].map((level) => zlib.gzipSync(withNames, { level }));
  return { stored, packed, joined: encode(stored, packed, 0, 0), plain: Buffer.from('{"a": 1}') };
}

function pulleyProfiles() {
  const rows = String(read('tests/fixtures/pulley/opcodes.tsv')).trim().split('\n');
  const everyOpcode = rows.map((row) => row.split('\t')[0]).join('');
  const unnamed = bodyOffsets.map((_, i) => functionRecord(8 * i, `wasm[0]::function[${i}]`, '00'));
  const samples = samplesRecord([0, 8, 8, 99]);
  return {
    ...fromFolder('tests/fixtures/pulley', '.data'),
    'every-opcode': encode(functionRecord(0, 'work', everyOpcode), samplesRecord([0])),
    unnamed: beside(encode(...unnamed, samples), withNames),
    replaced: encode(...unnamed, samples, functionRecord(8, 'work', '0000'), samples, samples),
  };
}

function ireeFiles() {
  const fixtures = fromFolder('tests/fixtures/iree', '.gz', zlib.gunzipSync);
  const records = [
    iree.workgroup(1, [1, 0, 0], [2, 1, 1], 3),
    iree.load(0, 16),
    iree.store(0, 4),
    iree.print(0, 'text that takes two slots'),
    ...[0, 7, 8, 9, 11].map((type) => iree.value(0, type, 0x3c00)),
  ];
  const fileWith = (size) => encode(iree.metadata(['work', '']), iree.ring(size, records));
  return {
    ...Object.fromEntries(Object.entries(fixtures).filter(([name]) => !/accesses/.test(name))),
    'every-record': fileWith(256),
    'every-record-wrapped': fileWith(128),
    'cut-off': fileWith(256).subarray(0, -4096),
  };
}

/** The fuzzer's inputs are small, so the padding to whole pages goes. */
function imageOf(module, changeMap = (map) => map) {
  const file = path.join(scratch(), 'image');
  run(driver('engine_translate'), ['compile', saved(module, 'app.wasm'), file]);
  const elf = read(file);
  const headers = elf.subarray(Number(elf.readBigUInt64LE(40)));
  const contentsOf = (at) =>
    elf.subarray(headers.readUInt32LE(at + 24)).subarray(0, headers.readUInt32LE(at + 32));
  const names = contentsOf(64 * elf.readUInt16LE(62));
  const parts = [elf.subarray(0, 64)];
  let size = 64;
  for (let at = 64; at < headers.length; at += 64) {
    const [name] = names.toString('latin1', headers.readUInt32LE(at)).split('\0');
    let contents = /rodata|eh_frame/.test(name) ? Buffer.of() : contentsOf(at);
    if (name === '.text') contents = contents.subarray(0, contents.findLastIndex(Boolean) + 32);
    if (name === '.wasmtime.addrmap') contents = changeMap(contents);
    headers.writeUInt32LE(size, at + 24);
    headers.writeUInt32LE(contents.length, at + 32);
    parts.push(contents);
    size += contents.length;
  }
  elf.writeUInt32LE(size, 40);
  return encode(...parts, headers);
}

function wasmtimeImages() {
  const shapes = assembled(read('tests/programs/stack-shapes.wat'));
  const asTables = () => iree.words(2, 0, 4, 0xffffffff, bodyOffsets[0]);
  return {
    blocks: beside(imageOf(withNames), withNames),
    tables: beside(imageOf(withNames, asTables), withNames),
    trampolines: beside(imageOf(shapes), shapes),
    moved: beside(
      imageOf(encode(bare.subarray(0, 8), customSection('pad', encode()), bare.subarray(8))),
      withNames,
    ),
  };
}

/** For each target, a function that gives its seeds by name. */
export const seedMakers = {
  module: modules,
  recording: recordings,
  source_map: sourceMaps,
  source_path: sourcePaths,
  split_dwarf: splitDwarf,
  go: goModules,
  wasm_split: splitProfiles,
  cpuprofile: cpuProfiles,
  gzip: compressedFiles,
  pulley: pulleyProfiles,
  iree: ireeFiles,
  wasmtime_image: wasmtimeImages,
};

/** Gives the paths. */
export function writeSeeds(target, folder) {
  return Object.entries(seedMakers[target]()).map(([name, bytes]) => {
    fs.writeFileSync(path.join(folder, name), bytes);
    return path.join(folder, name);
  });
}
