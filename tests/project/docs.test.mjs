// The manual's links, and its names against the product's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { root, run } from '../support/harness.mjs';
import { commands } from '../support/help.mjs';

const pages = fs
  .readdirSync(path.join(root, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => path.join(root, 'docs', name));
const readme = path.join(root, 'README.md');

const proseOf = (page) => fs.readFileSync(page, 'utf8').replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([text, target, anchor]) => ({
    where: `${path.relative(root, page)}: ${text}`,
    file: target ? path.resolve(path.dirname(page), target) : page,
    anchor,
  }));

test('every relative link leads to a file, and to a heading in it', () => {
  const links = [readme, ...pages].flatMap(linksOf);
  assert.ok(links.some(({ anchor }) => anchor));
  const isBroken = ({ file, anchor }) =>
    !fs.existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  assert.deepEqual(
    links.filter(isBroken).map(({ where }) => where),
    [],
  );
});

test('the README leads to every page', () => {
  const linked = linksOf(readme).map(({ file }) => file);
  assert.deepEqual(
    pages.filter((page) => !linked.includes(page)),
    [],
  );
});

const textOf = (name) => fs.readFileSync(path.join(root, name), 'utf8');
const matchesOf = (text, pattern) => [...new Set(text.match(pattern))];

test('every page that the code names exists', () => {
  const folders = ['bench', 'cmake', 'examples', 'include', 'js', 'scripts', 'src', 'tests', 'web'];
  const { stdout } = run('grep', ['-rIoE', 'docs/[a-z0-9-]+\\.md', ...folders], { cwd: root });
  const isMissing = (line) => !fs.existsSync(path.join(root, line.split(':')[1]));
  assert.deepEqual(stdout.trim().split('\n').filter(isMissing), []);
});

test('the reference has every command and JSON key', () => {
  const keys = matchesOf(textOf('tests/fixtures/compat/surface.txt'), /(?<=^json: .*\.)\w+$/gm);
  assert.ok(keys.includes('within_noise'));
  const reference = textOf('docs/reference.md');
  const names = [...commands().map(({ name }) => name), ...keys];
  assert.deepEqual(
    names.filter((name) => !reference.includes(`\`${name}\``)),
    [],
  );
});

test('every option in a command of the manual is one that it takes', () => {
  const text = [readme, ...pages].map((page) => fs.readFileSync(page, 'utf8')).join('');
  for (const { name, options } of commands()) {
    // By itself, `node` is Node.
    const before = name === 'node' ? 'wasmscope ' : 'wasmscope |`';
    const uses = matchesOf(text, new RegExp(`(?<=${before})${name} [^\`\n]*`, 'g'));
    const given = uses.flatMap((use) => matchesOf(use.split(' -- ')[0], /(?<= )--[\w-]+/g));
    assert.deepEqual(
      given.filter((option) => !options.includes(option)),
      [],
      name,
    );
  }
});

test('the formats have every type of chunk', () => {
  const tags = matchesOf(textOf('src/recording/chunk.h'), /(?<=X\(.*")[a-z]{4}(?=")/g);
  assert.ok(tags.includes('smpl'));
  const formats = textOf('docs/formats.md');
  assert.deepEqual(
    tags.filter((tag) => !formats.includes(`\`${tag}\``)),
    [],
  );
});
