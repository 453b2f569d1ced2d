// What `wasmscope browse` measures in real Chromium, what the page sees of it, and what it refuses.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { browse, filesIn, needChromium, pageOf, serve, startBrowsing } from '../support/browse.mjs';
import { assertFails, buildModule, column } from '../support/counted.mjs';
import { needEmscripten } from '../support/emscripten.mjs';
import { attempt, command, reportOf, root, run, scratch } from '../support/harness.mjs';
import { assembled } from '../support/instrument.mjs';
import { folderOf, underNode } from '../support/node.mjs';

describe("Emscripten's own page, with a thread", () => {
  const source = path.join(root, 'tests/programs/browser/split.c');
  let built;
  const siteFor = (t) => {
    const emcc = needChromium(t) && needEmscripten(t);
    if (emcc && !built) emcc((built = scratch()), '-pthread', source, '-o', 'index.html');
    return emcc && built;
  };

  test('has its samples within 3 points of the known split', async (t) => {
    const site = siteFor(t);
    if (!site) return;
    fs.copyFileSync(`${site}/index.html`, `${site}/long.html`);
    const { report, recording } = await browse(['--rate', '4000', `${site}/long.html`]);
    assert.match(run(command, ['report', recording]).stdout, /all wasm was optimized before it/);
    const { light, heavy } = column(report(), 'self');
    t.diagnostic(`${light} and ${heavy} samples`);
    assert.ok(Math.abs((100 * heavy) / (light + heavy) - 75) < 3, `${light} and ${heavy}`);
    assert.equal(column(report(), 'module').heavy, 'index.wasm');
  });

  test("has Node's block counts, also with a guide and when appended", async (t) => {
    const site = siteFor(t);
    if (!site) return;
    // Waiting and locking differ from run to run, but the program's own lines do not.
    const ownLines = (recording) =>
      Object.fromEntries(
        reportOf(recording, '--by', 'line')
          .lines.filter(({ file }) => file === source)
          .map((row) => [`${row.function}:${row.line}`, row.self]),
      );
    const script = `const timer = setInterval(() => {}, 1000);
      console.profileEnd = () => clearInterval(timer);
      require('${site}/index.js');`;
    const inNode = underNode(folderOf({ 'app.cjs': script }), [
      '--count',
      'blocks',
      'app.cjs',
    ]).recording;
    const expected = ownLines(inNode);
    assert.ok(Object.values(expected).filter(Boolean).length > 10);
    const cwd = scratch();
    assert.deepEqual(
      ownLines((await browse(['--count', 'blocks', site], cwd)).recording),
      expected,
    );
    const again = await browse(['--count', 'blocks', '--guide', inNode, '--append', site], cwd);
    const doubled = Object.entries(expected).map(([line, count]) => [line, 2 * count]);
    assert.deepEqual(ownLines(again.recording), Object.fromEntries(doubled));
  });

  test('shows its leak, and not the block that another thread freed', async (t) => {
    const site = siteFor(t);
    if (!site) return;
    const { report } = await browse(['--count', 'heap', site]);
    const live = column(report('--metric', 'live'), 'inclusive');
    assert.deepEqual([live.leak, live.lend ?? 0], [7000, 0]);
    assert.equal(column(report('--metric', 'allocated'), 'inclusive').lend, 50000);
  });
});

test("a site's source map and separate DWARF give lines", async (t) => {
  const emcc = needChromium(t) && needEmscripten(t);
  if (!emcc) return;
  const site = scratch();
  const flags = ['--no-entry', '-sEXPORTED_FUNCTIONS=_twice'];
  for (const [name, flag] of Object.entries({
    mapped: '-gsource-map',
    apart: '-gseparate-dwarf',
  })) {
    const cwd = folderOf({ [`${name}.c`]: `// ${name}\nint twice(int n) { return 2 * n; }` });
    emcc(cwd, '-g0', flag, ...flags, `${name}.c`, '-o', `${site}/${name}.wasm`);
  }
  const files = Object.entries(filesIn(site)).map(([name, bytes]) => [`deep/${name}`, bytes]);
  const { url, requests } = await serve(t, {
    ...Object.fromEntries(files),
    'index.html': pageOf(`
      const bytes = await (await fetch('deep/apart.wasm')).arrayBuffer();
      (await WebAssembly.instantiate(bytes)).instance.exports.twice(1);
      (await WebAssembly.instantiateStreaming(fetch('deep/mapped.wasm'))).instance.exports.twice(1);
      console.profileEnd();`),
  });
  const { report } = await browse(['--count', 'blocks', `${url}index.html`]);
  const lines = report('--by', 'line').lines.filter(({ line, self }) => line === 2 && self > 0);
  assert.deepEqual(lines.map(({ file }) => path.basename(file)).sort(), ['apart.c', 'mapped.c']);
  assert.ok(requests.includes('deep/mapped.wasm.map'));
});

test('a counted page sees its module as it is, and marks divide the counts', async (t) => {
  if (!needChromium(t)) return;
  const app = assembled(`(module (import "env" "back" (func $back)) (memory (export "memory") 1)
    (func $inner (export "inner")) (func $outer (export "outer") (call $back))
    (@custom "mine" "abc"))`);
  const site = folderOf({
    'app.wasm': app,
    'counting.wasm': '',
    'index.html': pageOf(`
      const { Module, Instance } = WebAssembly;
      const imports = { env: { back: () => instance.exports.inner() } };
      const { module, instance } = await WebAssembly.instantiateStreaming(fetch('app.wasm'), imports);
      instance.exports.outer();
      performance.mark('warm');
      for (let i = 0; i < 5; i++) instance.exports.outer();
      performance.mark('done');
      instance.exports.outer();
      await WebAssembly.instantiateStreaming(fetch('counting.wasm'));
      const failure = (promise) => promise.catch((error) => error.name);
      console.log(JSON.stringify({
        imports: Module.imports(module).map(({ name }) => name),
        exports: [Module.exports(module).map(({ name }) => name), Object.keys(instance.exports)],
        sections: ['mine', 'wasmscope.origin'].map((name) => Module.customSections(module, name).length),
        classes: [module instanceof Module, instance instanceof Instance, crossOriginIsolated],
        globals: Object.keys(globalThis).filter((name) => /wasmscope|addEventListener/.test(name)),
        failures: [
          await failure(WebAssembly.instantiate(module, { env: {} })),
          await failure(WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 10, 2, 9, 9))),
          await failure(WebAssembly.compileStreaming(fetch('index.html'))),
        ],
      }));
      console.log('\\x1b[2J');
      console.profileEnd();`),
  });
  run(command, ['instrument', buildModule(), '-o', `${site}/counting.wasm`]);
  const { stdout, stderr, report, recording } = await browse(['--count', 'stacks', site]);
  const [seen, escape] = stdout.split('\n');
  const names = ['memory', 'inner', 'outer'];
  assert.deepEqual(JSON.parse(seen), {
    imports: ['back'],
    exports: [names, names],
    sections: [1, 0],
    classes: [true, true, true],
    globals: [],
    failures: ['LinkError', 'CompileError', 'TypeError'],
  });
  assert.equal(escape, '\\x1b[2J');
  assert.match(stderr, /counting.wasm ran as it is, and is not counted: .* instrumented already/);
  assert.equal(column(report('--between', 'warm..done'), 'calls').inner, 5);
  const { stdout: folded } = run(command, [
    'report',
    '--format=folded',
    '--metric=calls',
    recording,
  ]);
  assert.match(folded, /^outer;.*inner 7$/m);
});

test("a module's links lead neither to a local file nor to another local server", async (t) => {
  if (!needChromium(t)) return;
  const other = await serve(t, {});
  const map = JSON.stringify({ version: 3, sources: ['secret.c'], names: [], mappings: 'AAAA' });
  const outside = folderOf({ 'secret.map': map });
  const linking = (link) =>
    assembled(`(module (func $f (export "f"))
      (@custom "sourceMappingURL" "\\${link.length.toString(16).padStart(2, '0')}" "${link}"))`);
  const { url } = await serve(t, {
    'a.wasm': linking(`file://${outside}/secret.map`),
    'b.wasm': linking(`${other.url}secret.map`),
    'index.html': pageOf(`
      for (const name of ['a.wasm', 'b.wasm']) {
        (await WebAssembly.instantiateStreaming(fetch(name))).instance.exports.f();
      }
      console.profileEnd();`),
  });
  const cwd = scratch();
  const { stderr, recording } = await browse(['--count', 'blocks', `${url}index.html`], cwd);
  assert.match(stderr, /secret.map: it is hidden or outside the project/);
  assert.ok(!fs.readFileSync(recording).includes('secret.c'));
  assert.deepEqual([other.requests, fs.readdirSync(cwd)], [[], ['wasmscope.prof']]);
});

test('the server gives out only the visible files of its folder, to its own name', async (t) => {
  if (!needChromium(t)) return;
  const parent = folderOf({ 'outside.txt': 'secret' });
  const site = path.join(parent, 'site');
  for (const folder of ['.git', 'sub dir'])
    fs.mkdirSync(path.join(site, folder), { recursive: true });
  const files = { '.env': 'secret', '.git/config': 'secret', 'sub dir/index.html': 'inner' };
  files['index.html'] = pageOf('console.log(location.host)');
  for (const [name, contents] of Object.entries(files))
    fs.writeFileSync(`${site}/${name}`, contents);
  const links = { out: '../outside.txt', up: '..', hidden: '.env', fine: 'sub dir/index.html' };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${site}/${name}`);
  run('mkfifo', [`${site}/pipe`]);

  const { child, printed, ended } = startBrowsing([site]);
  t.after(() => child.kill());
  const [host, port] = await printed(/\w+\.localhost:(\d+)/);
  const get = async (target, options) => {
    const settings = { host: '127.0.0.1', port, path: target, headers: { host }, ...options };
    const [response] = await once(http.request({ ...settings, agent: false }).end(), 'response');
    const body = await text(response);
    return response.statusCode === 200 ? body : (response.headers.location ?? response.statusCode);
  };
  for (const target of ['/sub%20dir/', '/fine?x=1']) assert.equal(await get(target), 'inner');
  assert.equal(await get('/sub%20dir?x=1'), `http://${host}/sub%20dir/?x=1`);
  const refused = `/../outside.txt /%2e%2e/outside.txt /sub%20dir/..%2f..%2foutside.txt /.env /%2eenv
    /.git/config /out /up/outside.txt /hidden /pipe /index.html%00.txt /${parent}/outside.txt`;
  for (const target of refused.split(/\s+/)) assert.equal(await get(target), 404, target);
  assert.equal(await get('/', { headers: { host: `localhost:${port}` } }), 403);
  assert.equal(await get('/', { method: 'PUT' }), 501);
  child.kill('SIGTERM');
  assert.equal((await ended).signal, 'SIGTERM');
});

test('what keeps it from starting is named', async (t) => {
  const site = folderOf({ 'index.html': '', 'app.wasm': '' });
  const output = ['-o', path.join(scratch(), 'out.prof')];
  const stderrOf = (args, env, status = 1) => {
    const result = attempt(command, ['browse', ...output, ...args], { env });
    assert.equal(result.status, status, result.stderr);
    return result.stderr;
  };
  assert.match(stderrOf([site], { PATH: scratch() }), /neither Chromium nor Chrome is on the path/);
  assert.match(stderrOf(['--browser', '/bin/true', site], {}), /no display .* pass --headless/);
  assert.match(stderrOf([`${site}/app.wasm`], {}, 2), /takes a page, not a module/);
  assert.match(stderrOf([`file://${site}`], {}, 2), /a local page is named by its path/);
  assert.match(stderrOf(['--duration', '-1', site], {}, 2), /--duration takes a number/);
  assertFails(['browse', ...output, scratch()], 'it has no index.html');
  assertFails(['browse', ...output, `${site}/none.html`], 'No such file');
  const broken = path.join(folderOf({ broken: '#!/bin/sh\necho no libraries >&2' }), 'broken');
  fs.chmodSync(broken, 0o755);
  assert.match(stderrOf(['--headless', '--browser', broken, site]), /did not start: no libraries/);

  if (!needChromium(t)) return;
  const server = http.createServer((request) => request.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const { status, stderr } = await startBrowsing([`http://127.0.0.1:${server.address().port}/`])
    .ended;
  assert.equal(status, 1);
  assert.match(stderr, /the browser cannot open it: net::ERR_/);
});

test('report --open writes the page, and hands it to the browser', () => {
  const cwd = folderOf({ opener: '#!/bin/sh\nprintf %s "$1" >told.part && mv told.part told' });
  fs.chmodSync(`${cwd}/opener`, 0o755);
  run(command, ['run', '--count', 'calls', '--invoke', 'odd', buildModule()], { cwd });
  const open = (env, ...args) =>
    attempt(command, ['report', '--open', ...args], { cwd, env: { HOME: cwd, ...env } });
  const opened = (...args) => {
    assert.equal(open({ BROWSER: './opener', PATH: process.env.PATH }, ...args).status, 0);
    run('sh', ['-c', 'until [ -e told ]; do sleep 0.05; done'], { cwd });
    const file = fs.readFileSync(`${cwd}/told`, 'utf8');
    fs.rmSync(`${cwd}/told`);
    assert.match(fs.readFileSync(file, 'utf8'), /^<!doctype html>/i);
    return file;
  };
  const kept = opened();
  assert.equal(path.dirname(kept), `${cwd}/.cache/wasmscope/pages`);
  assert.equal(fs.statSync(path.dirname(kept)).mode & 0o077, 0);
  assert.equal(opened('wasmscope.prof'), kept);
  assert.equal(opened('--output=-page.html'), `${cwd}/-page.html`);
  assert.match(
    open({}).stderr,
    /^wasmscope: wrote .*\.html, but cannot open it: there is no display/,
  );
  for (const args of [['--format', 'json'], ['-o', 'a.txt'], ['--tree']]) {
    assert.equal(open({}, ...args).status, 2);
  }
});
