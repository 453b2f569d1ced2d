// Frames of one module must not get the names of another, in real V8's traces and profiles.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertFails, buildModule } from '../support/counted.mjs';
import { command, reportOf, run, scratch } from '../support/harness.mjs';
import { nodes } from '../support/node.mjs';
import { customSection, save, withCodeMoved, withoutSections } from '../support/symbols.mjs';

/** Builds that differ in one constant and in their names, and so have the same layout. */
function sibling(name, step) {
  const text = `volatile unsigned sink;
static void ${name}_inner(int n) { if (!n) __builtin_trap(); while (n--) sink += ${step}; }
__attribute__((export_name("go"))) void ${name}_outer(int n) { ${name}_inner(n); }
`;
  const full = buildModule({ text, name: `${name}.wasm` });
  const bytes = withoutSections(fs.readFileSync(full), /^\.debug|^name$/);
  return { full, bare: save(bytes, `${name}.min.wasm`) };
}
const [one, two] = [sibling('one', 1), sibling('two', 2)];

const script = (n) => `for (const file of process.argv.slice(1)) {
  const { go } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file))).exports;
  try { go(${n}); } catch (error) { console.log(error.stack); }
}`;
const given = (modules) => modules.flatMap((module) => ['--module', module]);
const symbolize = (input, ...modules) => run(command, ['symbolize', ...given(modules)], { input });
const namesIn = (text) => text.match(/(one|two)_inner(?= \(\S*app.c:2\))|wasm-function\[1\]/g);

for (const node of nodes) {
  const traceOf = (...modules) => run(node, ['-e', script(0), ...modules]).stdout;

  test(`a trace's hash says whose frames they are: ${node}`, () => {
    const trace = traceOf(two.bare, one.bare);
    const lone = symbolize(trace, one.bare, one.full);
    assert.deepEqual(namesIn(lone.stdout), ['wasm-function[1]', 'one_inner']);
    const [, label] = /the text calls '(\w{8})'/.exec(lone.stderr);
    const both = symbolize(trace, one.bare, one.full, two.bare, two.full);
    assert.deepEqual([namesIn(both.stdout), both.stderr], [['two_inner', 'one_inner'], '']);
    const told = symbolize(trace, `${label}=${two.full}`);
    assert.deepEqual(namesIn(told.stdout), ['two_inner', 'wasm-function[1]']);
  });

  test(`the hash is known at every size, and says which twin's offsets apply: ${node}`, () => {
    const bare = withCodeMoved(fs.readFileSync(one.bare));
    const padded = (size) => {
      const extra = size - bare.length - customSection('x', Buffer.alloc(200)).length + 200;
      return save(Buffer.concat([bare, customSection('x', Buffer.alloc(extra, size))]));
    };
    const files = [...Array.from({ length: 49 }, (_, i) => 900 + i), 16383, 16384].map(padded);
    assert.equal(fs.statSync(files.at(-1)).size, 16384);
    const twin = save([fs.readFileSync(one.full), customSection('x', Buffer.alloc(20_000))]);
    const { stdout, stderr } = symbolize(traceOf(...files), ...files, twin);
    assert.deepEqual([namesIn(stdout), stderr], [files.map(() => 'one_inner'), '']);
  });

  test(`a .cpuprofile's hash says whose samples they are: ${node}`, () => {
    const cwd = scratch();
    const options = ['--cpu-prof', '--cpu-prof-name=a.cpuprofile'];
    run(node, [...options, '-e', script(5e7), one.bare, two.bare], { cwd });
    const file = path.join(cwd, 'a.cpuprofile');
    const { nodes, samples } = JSON.parse(fs.readFileSync(file, 'utf8'));
    // V8 now and then loses a function's callers, which gives it a second node.
    const inner = nodes.filter(({ callFrame }) =>
      /^(wasm-function\[1\]|\$func1)$/.test(callFrame.functionName),
    );
    const scriptOf = new Map(inner.map(({ id, callFrame }) => [id, Number(callFrame.scriptId)]));
    const [ofOne, ofTwo] = [...new Set(scriptOf.values())]
      .sort((a, b) => a - b)
      .map((id) => samples.filter((sample) => scriptOf.get(sample) === id).length);
    const named = (...modules) =>
      Object.fromEntries(
        reportOf(file, ...given(modules))
          .functions.filter(({ name }) => name.endsWith('_inner'))
          .map(({ name, self }) => [name, self]),
      );
    assert.deepEqual(named(one.bare, one.full), { one_inner: ofOne });
    const all = [one.full, two.full, one.bare, two.bare];
    assert.deepEqual(named(...all), { one_inner: ofOne, two_inner: ofTwo });
    assertFails(['report', file, '--module', one.full], 'file that ran');
  });
}
