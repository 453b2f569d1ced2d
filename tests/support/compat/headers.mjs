// What the public C headers declare, as clang reads them, with the layout that cc gives it.
import fs from 'node:fs';
import path from 'node:path';
import { run, scratch } from '../harness.mjs';

const inner = (node, kind) => (node.inner ?? []).filter((child) => child.kind === kind);

/** Arguments of printf for each fact about a declaration. */
function factsOf(node) {
  if (node.kind === 'FunctionDecl') return [`"function ${node.name}: ${node.type.qualType}"`];
  if (node.kind === 'TypedefDecl') return [`"type ${node.name}: ${node.type.qualType}"`];
  const constants = inner(node, 'EnumConstantDecl').map(
    ({ name }) => `"constant ${name} = %d", ${name}`,
  );
  const fields = inner(node, 'FieldDecl');
  const struct = `struct ${node.name}`;
  const places = fields.map(
    ({ name, type }, i) =>
      `"field ${i} of ${node.name} at %zu: ${name}, ${type.qualType}", offsetof(${struct}, ${name})`,
  );
  // Only a struct that starts with its own size can grow.
  const isFixed = fields.length > 0 && fields[0].name !== 'size';
  const size = isFixed ? [`"size of ${node.name}: %zu", sizeof(${struct})`] : [];
  return [...constants, ...places, ...size];
}

/**
 * A line for each function, type, constant, field and macro.
 * @param {string} include The folder that holds wasmscope/.
 * @param {string[]} headers
 */
export function declarationsOf(include, headers = fs.readdirSync(path.join(include, 'wasmscope'))) {
  const cwd = scratch();
  const input = headers.map((name) => `#include <wasmscope/${name}>\n`).join('');
  const clang = (...args) => run('clang', ['-I', include, ...args, '-xc', '-'], { input }).stdout;
  const facts = JSON.parse(clang('-fsyntax-only', '-Xclang', '-ast-dump=json'))
    .inner.filter((node) => node.name?.startsWith('wasmscope_'))
    .flatMap(factsOf);
  const statements = facts.map((fact) => `printf(${fact}); puts("");`).join('\n');
  run('cc', ['-I', include, '-xc', '-', '-o', 'facts'], {
    cwd,
    input: `${input}#include <stdio.h>\nint main(void) {\n${statements}\n}\n`,
  });
  const macros = clang('-E', '-dM').match(/(?<=^#define )WASMSCOPE_\S+(?= \S)/gm) ?? [];
  return [
    ...run('./facts', [], { cwd }).stdout.trimEnd().split('\n'),
    ...macros.map((macro) => `macro ${macro}`),
  ];
}

/** The symbols that a library exports; those of a shared one as NAME@@VERSION. */
export function symbolsOf(library) {
  const table = library.endsWith('.a') ? '--extern-only' : '--dynamic';
  return run('nm', [table, '--defined-only', library]).stdout.match(/(?<= [B-Zb-z] )\S+/g);
}
