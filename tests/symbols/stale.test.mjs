// Symbol maps and source maps of another build, and right ones with a few bad entries.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { needTool, run, scratch } from '../support/harness.mjs';
import { bodiesOf, namesOf, resolve, save, sectionOf } from '../support/symbols.mjs';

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
  assert.deepEqual([result.names, result.notice], [[...aliased, 'hidden'], '']);
  const [a, b, ...rest] = many('work');
  const swapped = namesWith(t, many('work'), [b, a, ...rest]);
  assert.deepEqual([swapped.names, swapped.notice], [[...many('work'), 'hidden'], '']);
});

test('a symbol map of a module with minified names is said to be unchecked', (t) => {
  const result = namesWith(t, ['b', 'c'], ['c', 'parse']);
  if (!result) return;
  assert.deepEqual(result.names, ['c', 'parse', 'hidden']);
  assert.match(result.notice, /app.js.symbols: it could not be checked/);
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
