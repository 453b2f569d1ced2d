// symbolize, for frames that have an offset and no number, or a wrong one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { crashFrames, framesIn, full, stripped } from '../support/animation.mjs';
import { attempt, command, compile, needTool, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { saved } from '../support/modules.mjs';
import { withoutSections } from '../support/symbols.mjs';
import { needCommand } from '../support/wasmtime-hosts.mjs';

const symbolize = (input, ...modules) =>
  run(command, ['symbolize', ...modules.flatMap((module) => ['--module', module])], { input });

const script = saved(
  `import fs from 'node:fs';
  import process from 'node:process';
  const module = new WebAssembly.Module(fs.readFileSync(process.argv.at(-1)));
  const { crash } = new WebAssembly.Instance(module, { env: { draw() {} } }).exports;
  if (process.argv.includes('as-script')) {
    Error.prepareStackTrace = (_, sites) => sites.map((site) =>
      \`    at <anonymous> (\${site.getFileName()}:\${site.getLineNumber()}:\${site.getColumnNumber()})\\n\`).join('');
  }
  try { crash(1); } catch (error) { console.log(error.stack); }`,
  'crash.mjs',
);
const traceOf = (engine, ...args) =>
  run(engine, args, { env: { ...process.env, NO_COLOR: '1', DENO_DIR: scratch() } }).stdout;
const places = [...traceOf(process.execPath, script, stripped).matchAll(/\[(\d+)\]:0x(\w+)/g)].map(
  ([, index, hex]) => ({ index, hex, offset: parseInt(hex, 16) }),
);
const linesOf = (form) => places.map((place) => `${form(place)}\n`).join('');

function assertNamed(text, ...modules) {
  const { stdout, stderr } = symbolize(text, ...modules);
  assert.deepEqual([framesIn(stdout), stderr], [crashFrames, ''], text);
  assert.equal(symbolize(stdout, ...modules).stdout, stdout);
}

test("Deno's frames, whose index is always 0", (t) => {
  const deno = needTool(t, 'deno/deno');
  if (deno) assertNamed(traceOf(deno, 'run', '--allow-read', script, stripped), stripped, full);
});

test('frames that are printed as those of JavaScript', () => {
  const text = traceOf(process.execPath, script, 'as-script', stripped);
  assert.match(text, /wasm:\/\/wasm\/\w+:1:\d+\)/);
  assertNamed(text, stripped, full);
});

test("Wasmer's frames, and Wasmtime's of a module with names and no lines", (t) => {
  const [wasmer, wasmtime] = [needTool(t, 'wasmer/wasmer'), needCommand(t)];
  if (!wasmer || !wasmtime) return;
  const module = compile('crash.c');
  const copy = (pattern) => saved(withoutSections(fs.readFileSync(module), pattern), 'crash.wasm');
  const options = { env: { ...process.env, NO_COLOR: '1', WASMER_DIR: scratch() } };
  for (const [engine, args] of [
    [wasmer, ['run', copy(/^\.debug|^name$/)]],
    [wasmtime, ['run', '-C', 'cache=n', copy(/^\.debug/)]],
  ]) {
    const { stdout } = symbolize(attempt(engine, args, options).stderr, module);
    assert.match(stdout, /peek \(\S*crash.c:5\), inlined in work \(\S*crash.c:10\)/);
    assert.match(stdout, /main \(\S*crash.c:14\)/);
  }
});

test("each form of an address, in Chrome's console, Firefox and the sanitizers", () => {
  for (const form of [
    ({ index, hex }) => `$func${index} @ app.wasm:0x${hex}`,
    ({ index, hex }) => `    at $func${index} (app.wasm?v=1/2:0x${hex})`,
    ({ hex }) => `    at app.wasm.br:0x${hex}`,
    ({ hex }) => `\x1b[1;31mapp.wasm:0x${hex}\x1b[0m\r`,
    ({ hex }) => `    #0 0x${hex} in f+0x${hex} (http://localhost:8000/app.wasm+0x${hex})`,
    ({ hex }) => `    #0 0x${hex}  (C:\\site\\app.wasm+0x0000${hex})`,
    ({ offset }) => `    at <anonymous> (file:///site/app.wasm:1:${offset + 1})`,
    ({ index, hex }) => `@https://example.test/app.wasm?v=2#a:wasm-function[${index}]:0x${hex}`,
    ({ index, hex }) => `@app.js line 9 > WebAssembly.Module:wasm-function[${index}]:0x${hex}`,
  ]) {
    assertNamed(linesOf(form), stripped, full);
  }
  assertNamed(
    linesOf(({ hex }) => `(this.program+0x${hex})`),
    `this.program=${stripped}`,
    full,
  );
});

test('without lines, a name goes before the offset', () => {
  const named = saved(withoutSections(fs.readFileSync(full), /^\.debug/), 'app.wasm');
  const [, hex] = /\]:0x(\w+)/.exec(traceOf(process.execPath, script, named));
  assert.equal(symbolize(`app.wasm+0x${hex}`, named).stdout, `app.wasm:check:0x${hex}`);
});

test("WAMR's frames are named by their index", () => {
  const { index } = places[0];
  const text = `#00: 0x0000 - $f${index}\n#01 $f${index}\necho $f${index}\n`;
  assert.equal(symbolize(text, full).stdout, `#00: 0x0000 - check\n#01 check\necho $f${index}\n`);
});

test('other text with offsets is left, and not counted', () => {
  const { hex, offset } = places[0];
  const text = `app+0x${hex} libc.so:0x${hex} app.wasm.js:1:${offset + 1} deadbeef:0x${hex} a[1]:0x1\n`;
  const { stdout, stderr } = symbolize(text, stripped, full);
  assert.equal(stdout, text);
  assert.match(stderr, /^[^\n]*found no numbered wasm function[^\n]*\n$/);
});

test('a trace of a build whose code is elsewhere gets no name at all', () => {
  const shifts = Array.from({ length: 120 }, (_, i) => i - 60).filter(Boolean);
  for (const shift of shifts) {
    const text = linesOf(({ offset }) => `app.wasm:0x${(offset + shift).toString(16)}`);
    assert.equal(symbolize(text, stripped, full).stdout, text);
  }
  const wrong = linesOf(({ index, hex }) => `$func${Number(index) + 1} @ app.wasm:0x${hex}`);
  assert.match(symbolize(wrong, stripped, full).stderr, /2 frames unchanged: no module fits/);
});

test("a module whose name only starts as the label does is not that label's", () => {
  const folder = scratch();
  const [main, side] = ['app', 'app.side'].map((name, i) => {
    const text = `(module (func $${name} ${'nop '.repeat(9 * i)}${'unreachable '.repeat(5)}))`;
    const file = `${folder}/${name}.wasm`;
    fs.writeFileSync(file, assembled(text));
    return file;
  });
  // The code of both starts at 0x17.
  const text = 'app.wasm:0x18\napp.side.wasm:0x21\n\napp.wasm:wasm-function[0]:0x21\n';
  assert.equal(
    symbolize(text, main, side).stdout,
    'app.wasm:app:0x18\napp.side.wasm:app.side:0x21\n\napp.wasm:wasm-function[0]:0x21\n',
  );
});
