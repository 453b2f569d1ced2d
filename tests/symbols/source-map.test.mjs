// Source maps as wasm-opt writes them, against Node's own reader.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { SourceMap } from 'node:module';
import path from 'node:path';
import test from 'node:test';
import { needTool, run, scratch } from '../support/harness.mjs';
import { bodiesOf, resolve, save, sectionOf } from '../support/symbols.mjs';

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
