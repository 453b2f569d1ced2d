// The manual's links.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { root } from '../support/harness.mjs';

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
