// Source maps as wasm-opt writes them, against Node's own reader.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { SourceMap } from 'node:module';
import path from 'node:path';
import test from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { needTool, run, scratch } from '../support/harness.mjs';
import { sized } from '../support/leb.mjs';
import {
  bodiesOf,
  customSection,
  namesOf,
  resolve,
  save,
  sectionOf,
  withoutSections,
} from '../support/symbols.mjs';

/** Functions whose statements have a line, a line and a name, or nothing. */
function annotatedText(constant) {
  const statement = (f, i) => {
    const place = `src/${['a', 'b c', 'ü'][(f + i) % 3]}.ts:${((f * 131 + i * 977) % 5000) + 1}:${i}`;
    return `;;@ ${[place, `${place}:name${i}`, place, ''][i % 4]}
      (global.set $sum (i32.add (global.get $sum) (i32.const ${constant + i})))`;
  };
  const functions = Array.from({ length: 20 }, (_, f) => {
    return `(func $f${f}\n${Array.from({ length: 11 }, (_, i) => statement(f, i)).join('\n')})`;
  });
  return `(module (global $sum (mut i32) (i32.const 0))\n${functions.join('\n')})`;
}

function produce(optimizer, constant = 1000) {
  const folder = fs.realpathSync(scratch());
  const file = path.join(folder, 'app.wasm');
  const mapFile = path.join(folder, 'app 1.map');
  const source = save(annotatedText(constant), 'app.wat', folder);
  run(optimizer, [source, '-o', file, '-osm', mapFile, '-osu', 'app%201.map']);
  return { folder, file, mapFile, map: JSON.parse(fs.readFileSync(mapFile, 'utf8')) };
}

function mapTest(name, body) {
  test(name, (t) => {
    const optimizer = needTool(t, 'binaryen/wasm-opt');
    if (optimizer) body(produce(optimizer), optimizer);
  });
}

mapTest("every byte has the line that Node's reader gives it", ({ folder, file, map }) => {
  const sizes = map.mappings.split(',').map((segment) => segment.match(/[A-Za-f]/g).length);
  assert.deepEqual([...new Set(sizes)].sort(), [1, 4, 5]);
  // Without a separator after it, Node misreads a last segment of one field.
  const reader = new SourceMap({ ...map, mappings: `${map.mappings};` });
  const code = sectionOf(fs.readFileSync(file), 'code').offset;
  const expected = bodiesOf(file).flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, i) => {
      const entry = reader.findEntry(0, code + start + i);
      if (!entry.originalSource || entry.generatedColumn < code + start) return '??:0';
      return `${path.join(folder, entry.originalSource)}:${entry.originalLine + 1}`;
    }),
  );
  const { chains, notices } = resolve(file);
  assert.deepEqual(notices, []);
  assert.deepEqual(
    chains.map(([frame]) => `${frame.file}:${frame.line}`),
    expected,
  );
  assert.ok(new Set(expected).size > 100);
});

mapTest('a map means the same however it was saved', ({ file, mapFile, map }) => {
  const expected = resolve(file);
  const pretty = JSON.stringify(map, null, 2).replaceAll('\n', '\r\n');
  for (const text of [pretty, `\ufeff${pretty}`, `)]}'\n${pretty}`, `\ufeff)]}', x\r\n${pretty}`]) {
    fs.writeFileSync(mapFile, text);
    assert.deepEqual(resolve(file), expected);
  }
});

/** The base 64 digits of a number that is not negative. */
function digitsOf(number) {
  const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const from = (rest) => (rest < 32 ? digits[rest] : digits[32 + (rest % 32)] + from(rest >> 5));
  return from(2 * number);
}

mapTest('a map in sections means the same as one in a piece', ({ file, mapFile, map }) => {
  const expected = resolve(file);
  const reader = new SourceMap({ ...map, mappings: `${map.mappings};` });
  // One for each segment, with sources of its own. Those without a source are empty.
  const sections = [];
  for (let column = 0; column < fs.statSync(file).size; column++) {
    const { generatedColumn, originalSource, originalLine } = reader.findEntry(0, column);
    if (generatedColumn !== column) continue;
    const mappings = originalSource ? `AC${digitsOf(originalLine)}A` : '';
    const part = { version: 3, sources: ['unused.ts', originalSource], mappings };
    sections.push({ offset: { line: 0, column }, map: part });
  }
  const withSections = (sections) => {
    fs.writeFileSync(mapFile, JSON.stringify({ version: 3, sections }));
    return resolve(file);
  };
  assert.deepEqual(withSections(sections), expected);
  const [first, ...rest] = sections;
  for (const [changed, pattern] of [
    [[...rest, first], /sections overlap/],
    [[{ ...first, map: { ...first.map, mappings: 'ggBAAA' } }, ...rest], /sections overlap/],
    [[{ ...first, offset: { line: 1, column: 0 } }], /more than one line/],
    [[{ map: first.map }], /no valid "offset"/],
    [[{ offset: first.offset, url: 'other.map' }], /section 0: not a source map/],
  ]) {
    const { chains, notices } = withSections(changed);
    assert.match(notices.join(), pattern);
    assert.ok(chains.every(([frame]) => frame.file === '??'));
  }
});

function relink(file, url) {
  const bare = withoutSections(fs.readFileSync(file), /^sourceMappingURL$/);
  fs.writeFileSync(file, Buffer.concat([bare, customSection('sourceMappingURL', sized(url))]));
}

mapTest('any form of URL leads to the map', ({ folder, file, map }) => {
  const expected = resolve(file);
  const text = JSON.stringify(map);
  const base64 = Buffer.from(text).toString('base64');
  save(text, 'odd#1%41?.map', folder);
  for (const url of [
    'app 1.map',
    './app%201.map?v=3/4#top',
    '/static/js/app%201.map',
    '/app%201.map#x',
    '//cdn.invalid/v1/app%201.map?v=1',
    'http://localhost:8080/app%201.map',
    '../gone/app%201.map',
    'file:///builds/7/app%201.map',
    'file:///C:/builds/app%201.map',
    'C:\\builds\\app 1.map',
    'out\\app 1.map',
    'odd#1%41?.map',
    `data:application/json;charset=utf-8;base64,${base64}`,
    `DATA:;BASE64,${base64.replace(/=+$/, '').replace(/.{76}/g, '$&\r\n')}`,
    `data:application/json,${encodeURIComponent(text)}`,
  ]) {
    relink(file, url);
    assert.deepEqual(resolve(file), expected, url.slice(0, 50));
  }
});

mapTest("a URL from the site's root leads to another folder of it", ({ folder, file, mapFile }) => {
  for (const name of ['.git', 'wasm', 'maps']) fs.mkdirSync(path.join(folder, name));
  const moved = path.join(folder, 'wasm/app.wasm');
  fs.renameSync(file, moved);
  fs.renameSync(mapFile, path.join(folder, 'maps/app.map'));
  for (const url of ['/maps/app.map', 'https://example.invalid/v2/maps/app.map']) {
    relink(moved, url);
    const { chains, notices } = resolve(moved);
    assert.deepEqual(notices, []);
    assert.ok(chains.some(([frame]) => frame.file === `${folder}/maps/src/a.ts`));
  }
  // Without a repository around it, that folder is outside the roots.
  fs.rmdirSync(path.join(folder, '.git'));
  assert.match(resolve(moved).notices.join(), /is not a local file, and no copy/);
});

mapTest(
  'a bad segment costs its own code, and one that cannot be read the rest',
  ({ file, mapFile, map }) => {
    const expected = resolve(file).chains;
    const segments = map.mappings.split(',');
    const last = map.sources.length - 1;
    for (const [changed, isLost, pattern] of [
      [
        { sources: map.sources.slice(0, last) },
        ({ file }) => file.endsWith(map.sources[last]),
        /\d+ of its \d+ segments are bad \(unknown source\)/,
      ],
      ...['AA', 'A!', '////////A'].map((bad) => [
        { mappings: [...segments.slice(0, -20), bad, ...segments.slice(-19)].join() },
        (frame, i) => i > expected.length * 0.8,
        /: 20 of its \d+ segments are bad/,
      ]),
    ]) {
      fs.writeFileSync(mapFile, JSON.stringify({ ...map, ...changed }));
      const { chains, notices } = resolve(file);
      assert.match(notices.join('\n'), pattern);
      const differing = [...chains.keys()].filter(
        (i) => !isDeepStrictEqual(chains[i], expected[i]),
      );
      assert.ok(differing.length > 0);
      assert.ok(differing.every((i) => chains[i][0].file === '??' && isLost(expected[i][0], i)));
    }
  },
);

mapTest(
  'a source that is not where the map says is found by its text alone',
  ({ folder, file, mapFile, map }) => {
    const sources = map.sources.map((source) => `webpack://app/./${source}`);
    const sourcesContent = map.sources.map((source) => `// ${source}\n`);
    fs.writeFileSync(mapFile, JSON.stringify({ ...map, sources, sourcesContent }));
    fs.mkdirSync(path.join(folder, 'src'));
    save('\ufeff// src/a.ts\r\n', 'src/a.ts', folder);
    save('// Another file.\n', 'src/ü.ts', folder);
    assert.deepEqual(
      new Set(resolve(file).chains.map(([frame]) => frame.file)),
      new Set(['??', `${folder}/src/a.ts`, 'webpack://app/src/b c.ts', 'webpack://app/src/ü.ts']),
    );
  },
);

mapTest('sourceRoot comes before each source', ({ folder, file, mapFile, map }) => {
  const roots = [
    ['lib', `${folder}/lib/src/a.ts`],
    ['/site/', '/site/src/a.ts'],
    ['file:///my%20work', '/my work/src/a.ts'],
    ['webpack://app/', 'webpack://app/src/a.ts'],
    [null, `${folder}/src/a.ts`],
  ];
  for (const [sourceRoot, wanted] of roots) {
    fs.writeFileSync(mapFile, JSON.stringify({ ...map, sourceRoot }));
    assert.ok(
      resolve(file).chains.some(([frame]) => frame.file === wanted),
      wanted,
    );
  }
});

mapTest('a map that is stale or damaged is refused', ({ file, mapFile, map }, optimizer) => {
  const cases = [
    [produce(optimizer, 100_000).map, /does not fit.*outside the code/],
    [produce(optimizer, 1).map, /does not fit.*inside an instruction/],
    [{ ...map, mappings: 'AAAA;AACA' }, /more than one line/],
    [{ ...map, mappings: 'AA' }, /1, 4 or 5/],
    [{ ...map, mappings: 'AAAAAA' }, /1, 4 or 5/],
    [{ ...map, mappings: 'AAAg' }, /offset 0x4/],
    [{ ...map, mappings: 'A!AA' }, /malformed number/],
    [{ ...map, mappings: '//////////A' }, /malformed number/],
    [{ ...map, mappings: 'DAAA' }, /out of range/],
    [{ ...map, sources: [] }, /unknown source/],
    [{ ...map, version: 2 }, /version 3/],
    ['{"version": 3, "', /offset 0x10: not a source map/],
    ['['.repeat(100_000), /not a source map/],
    ['', /empty/],
  ];
  for (const [content, pattern] of cases) {
    fs.writeFileSync(mapFile, typeof content === 'string' ? content : JSON.stringify(content));
    const { chains, notices } = resolve(file);
    assert.equal(notices.length, 1, String(pattern));
    assert.ok(notices[0].startsWith(`${mapFile}: `));
    assert.match(notices[0], pattern);
    assert.ok(chains.every(([frame]) => frame.file === '??'));
  }
});

test("a map like Dart's names the functions, and never after code that was inlined", (t) => {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return;
  const statement = (name) => `;;@ cart.dart:1:1${name && `:${name}`}\n(drop (i32.const 1000))\n`;
  const namesFor = (...functions) => {
    const bodies = functions.map(([names, ending], i) => {
      const end = ending ? `;;@ cart.dart:2:1:${ending}\n` : '';
      return `(func (export "x${i}")\n${names.split(',').map(statement).join('')}${end})`;
    });
    const cwd = scratch();
    const source = save(`(module ${bodies.join('\n')})`, 'app.wat', cwd);
    run(optimizer, [source, '-o', 'app.wasm', '-osm', 'app.map', '-osu', 'app.map'], { cwd });
    return namesOf(path.join(cwd, 'app.wasm')).names;
  };
  assert.deepEqual(
    namesFor(['total,mix,mix,total'], ['checkIndex,elementAt,mix', 'elementAt'], ['mix,add']),
    ['total', 'elementAt', 'x2'],
  );
  // Where few segments have a name, it is a variable's.
  assert.deepEqual(namesFor(['sum,,,'], [',,'], ['count']), ['x0', 'x1', 'x2']);
});
