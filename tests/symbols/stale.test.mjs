// Symbol maps and source maps of another build, and right ones with a few bad entries.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { needTool, run, scratch } from '../support/harness.mjs';
import {
  bodiesOf,
  namesOf,
  resolve,
  save,
  sectionOf,
  withoutSections,
} from '../support/symbols.mjs';

function assemble(t, text, ...options) {
  const optimizer = needTool(t, 'binaryen/wasm-opt');
  if (!optimizer) return undefined;
  const cwd = scratch();
  run(optimizer, [save(text, 'app.wat', cwd), '-o', 'app.wasm', ...options], { cwd });
  return path.join(cwd, 'app.wasm');
}

/** The names of a module that has these exports and then one more function, given a map. */
function namesWith(t, exports, listed, imports = []) {
  const text = `(module ${imports.map((name) => `(import "env" "${name}" (func))`).join('')}
    ${exports.map((name) => `(func (export "${name}"))`).join('')} (func))`;
  const file = assemble(t, text);
  if (!file) return undefined;
  const map = [...listed, 'hidden'].map((name, i) => `${i}:${name}\n`).join('');
  save(map, 'app.js.symbols', path.dirname(file));
  const { names, notices } = namesOf(file);
  return { names, isUsed: names.includes('hidden'), notice: notices.join('\n') };
}

const many = (stem) => Array.from({ length: 12 }, (_, i) => `${stem}_${i}_`);

test('a symbol map that contradicts the exports or imports is refused', (t) => {
  for (const [exports, listed, imports] of [
    ['parse print', 'print parse'],
    ['f g', 'g f'],
    ['parse print', 'encode decode'],
    ['parse', 'write read parse', ['read', 'write']],
    ['parse print', `${many('host').join(' ')} print parse`, many('host')],
  ]) {
    const result = namesWith(t, exports.split(' '), listed.split(' '), imports);
    if (!result) return;
    assert.ok(!result.isUsed, listed);
    assert.match(result.notice, /^\S+app.js.symbols: it does not fit the module \(.*not used$/);
  }
});

test('aliases and a few bad entries do not cost a symbol map', (t) => {
  const aliased = ['dlmalloc', '__main_argc_argv', 'run.command_export', 'choose', 'f(int)'];
  const result = namesWith(t, ['malloc', 'main', 'run', 'pick', '_Z1fi'], aliased);
  if (!result) return;
  assert.deepEqual(result.names, [...aliased, 'hidden']);
  const [a, b, ...rest] = many('work');
  const swapped = namesWith(t, many('work'), [b, a, ...rest]);
  assert.deepEqual(swapped.names, [...many('work'), 'hidden']);
});

test('a symbol map of a module with minified names is said to be unchecked', (t) => {
  const result = namesWith(t, ['b', 'c'], ['c', 'parse']);
  if (!result) return;
  assert.deepEqual(result.names, ['c', 'parse', 'hidden']);
  assert.match(result.notice, /app.js.symbols: it could not be checked/);
});

test('exports do not confirm the functions between them, and age refuses no map', (t) => {
  const text = '(module (func $main (export "main")) (func $hot) (func $cold) (func))';
  const [plain, named] = [assemble(t, text), assemble(t, text, '-g')];
  if (!plain) return;
  const read = (file, map, minutesOld) => {
    const time = fs.statSync(file).mtimeMs / 1000 - 60 * minutesOld;
    const lines = map.split(' ').map((name, i) => `${i}:${name}\n`);
    fs.utimesSync(save(lines, 'app.wasm.symbols', path.dirname(file)), time, time);
    const { names, notices } = namesOf(file);
    return [...names, ...notices].join(' ');
  };
  for (const minutesOld of [-5000, 0, 5000]) {
    assert.match(read(plain, 'main hot cold last', minutesOld), /^main hot .*could not be checked/);
  }
  assert.equal(read(plain, 'main 1 2 3', 5000), 'main func[1] func[2] func[3]');
  assert.equal(read(named, 'main hot cold last', 5000), 'main hot cold last');
});

/** Asyncify adds functions without a name, and Emscripten lists only those of the name section. */
const minify = '--minify-imports-and-exports';
for (const passes of [[], [minify], ['--reorder-functions-by-name', minify]]) {
  test(`a symbol map may leave out what Asyncify added, with [${passes}]`, (t) => {
    const text = `(module (import "env" "sleep" (func $sleep)) (memory 1)
      (func $main (export "main") (call $inner)) (func $inner (call $sleep)))`;
    const named = assemble(t, text, '-g', '--asyncify', ...passes);
    if (!named) return;
    const { names } = namesOf(named);
    const map = ['sleep', 'main', 'inner'].map((name) => [names.indexOf(name), name]).sort();
    const file = save(withoutSections(fs.readFileSync(named), /^name$/));
    save(
      map.map((line) => `${line.join(':')}\n`),
      'app.js.symbols',
      path.dirname(file),
    );
    assert.ok(names.length > 3 && !namesOf(save(fs.readFileSync(file))).names.includes('inner'));
    assert.deepEqual(namesOf(file).names.slice(1), names.slice(1));
  });
}

test('a symbol map with gaps is used, but not one of a smaller build', (t) => {
  const file = assemble(
    t,
    '(module (func (export "parse")) (func) (func) (func) (func (export "b")))',
  );
  if (!file) return;
  const read = (map) => {
    save(map.replaceAll(' ', '\n'), 'app.js.symbols', path.dirname(file));
    const { names, notices } = namesOf(file);
    return [names.join(), notices.join()];
  };
  assert.equal(read('0:parse 2:x')[0], 'parse,func[1],x,func[3],b');
  assert.equal(read('0:parse 3:x 4:y')[0], 'parse,func[1],func[2],x,y');
  for (const [map, pattern] of [
    ['0:parse 1:x 2:y', /it lists 3 functions, but the module has 5/],
    ['0:parse 1:x 2:y 3:z', /it lists 4 functions/],
    ['0:parse 5:x', /it lists 6 functions/],
    ['1:parse 4:x', /it does not fit the module/],
    ['2:x 0:parse', /expected a line that starts with "3:"/],
  ]) {
    const [names, notice] = read(map);
    assert.equal(names, 'parse,func[1],func[2],func[3],b');
    assert.match(notice, pattern);
  }
});

/** Source map segments, on line 1, for rising offsets. */
function mappingsOf(offsets) {
  const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const number = (n) => (n < 32 ? digits[n] : digits[32 + (n % 32)] + number(n >> 5));
  return offsets.map((offset, i) => `${number((offset - (offsets[i - 1] ?? 0)) * 2)}AAA`).join();
}

test('a source map survives a few bad offsets, but gives no lines where it does not fit', (t) => {
  const body = `(func ${'(drop (i32.const 1000))'.repeat(5)})`;
  const file = assemble(t, `(module ${body.repeat(20)})`, '-osm', 'app.map', '-osu', 'app.map');
  if (!file) return;
  const code = sectionOf(fs.readFileSync(file), 'code').offset;
  const bodies = bodiesOf(file);
  const right = bodies.flatMap(({ start }) => [1, 5, 9, 13, 17].map((at) => code + start + at));
  const read = (offsets) => {
    const map = { version: 3, sources: ['a.ts'], mappings: mappingsOf(offsets) };
    save(JSON.stringify(map), 'app.map', path.dirname(file));
    const addresses = bodies.map(({ end }) => end - 1);
    const { chains, notices } = resolve(file, addresses);
    return [chains.filter(([frame]) => frame.line).length, notices.join('\n')];
  };
  const moved = (isMoved) => right.map((offset, i) => offset + Number(isMoved(i)));
  assert.deepEqual(read([...moved((i) => i === 7 || i === 50), 100_000]), [20, '']);
  for (const [offsets, withLines, notice] of [
    [moved((i) => i >= 95), 19, /does not fit 1 function,/],
    [moved((i) => i >= 40), 0, /does not fit the module \(60 of 100/],
    [right.slice(0, 2), 1, /could not be checked/],
  ]) {
    const result = read(offsets);
    assert.equal(result[0], withLines);
    assert.match(result[1], notice);
  }
});
