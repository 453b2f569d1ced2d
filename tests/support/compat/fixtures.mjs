// The stored files of tests/fixtures/compat, and how their reports are compared.
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../harness.mjs';

export const compatFolder = path.join(root, 'tests/fixtures/compat');

/** The folder of each set of fixtures. */
export const fixtureSets = fs
  .readdirSync(compatFolder, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => path.join(compatFolder, entry.name));

/** Those with every kind of file. The others hold only the chunks that their release added. */
export const fullSets = fixtureSets.filter((set) => fs.existsSync(path.join(set, 'app.wasm')));

/** Each stored profile of a set, with its first report and the options that gave that. */
export function profilesOf(set) {
  const names = fs.readdirSync(set).filter((name) => /\.(prof|counts)$/.test(name));
  return names.map((name) => {
    const file = path.join(set, name);
    const expected = JSON.parse(fs.readFileSync(`${file}.json`, 'utf8'));
    const module = name.startsWith('heap') ? name.replace(/counts$/, 'wasm') : 'app.wasm';
    const options = [
      ...(name.endsWith('.counts') ? ['--module', path.join(set, module)] : []),
      ...(expected.tree ? ['--tree'] : []),
    ];
    return { name, file, expected, options };
  });
}

/** The path of every key in a JSON value, such as ".functions[].name". */
export function keysOf(value, at = '') {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${at}[]`));
  if (value === null || typeof value !== 'object') return [];
  return Object.keys(value).flatMap((key) => [
    `${at}.${key}`,
    ...keysOf(value[key], `${at}.${key}`),
  ]);
}

/** A JSON value with only the keys whose paths are in the set `keys`. */
export function withOnly(keys, value, at = '') {
  if (Array.isArray(value)) return value.map((item) => withOnly(keys, item, `${at}[]`));
  if (value === null || typeof value !== 'object') return value;
  const kept = Object.keys(value).filter((key) => keys.has(`${at}.${key}`));
  return Object.fromEntries(kept.map((key) => [key, withOnly(keys, value[key], `${at}.${key}`)]));
}
