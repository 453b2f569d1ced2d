// Which of the files that a module or a recording names are read.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, command, compile, reportOf, run, scratch } from '../support/harness.mjs';
import { embeddedIn } from '../support/html.mjs';
import { sized } from '../support/leb.mjs';
import { saved } from '../support/modules.mjs';
import { chunksOf, fileOf } from '../support/recording.mjs';
import { customSection, withoutSections } from '../support/symbols.mjs';

const top = fs.realpathSync(scratch());
const at = (name) => path.join(top, name);

function write(name, contents) {
  fs.mkdirSync(path.dirname(at(name)), { recursive: true });
  fs.writeFileSync(at(name), contents);
  return at(name);
}

const repository = 'home/.work/repo';
const inRepository = [
  `${repository}/lib/a.c`,
  `${repository}/node_modules/.pnpm/p/a.c`,
  `${repository}/out/a.c`,
];
const packaged = 'home/.cargo/registry/src/a.c';
const files = [
  ...inRepository,
  packaged,
  `${repository}/.env`,
  `${repository}/.git/config`,
  `${repository}/node_modules/.pnpm/p/.npmrc`,
  `${repository}-other/a.c`,
  'home/.cargo/credentials.toml',
  'home/.netrc',
  'home/a.c',
  'home/letters/a.txt',
  'outside/linked.txt',
  'outside/above.txt',
  'tree/lib/a.c',
];
for (const name of files) write(name, `<${name}>\n`);
write('home/.git/HEAD', '');
write('tree/.git', 'gitdir: ../home/.git\n');
for (const folder of ['empty', 'tree/out']) fs.mkdirSync(at(folder));
fs.symlinkSync(at('outside/linked.txt'), at(`${repository}/link.c`));
fs.symlinkSync('.env', at(`${repository}/env.c`));

const named = [
  ...files.filter((name) => !name.startsWith('outside/')).map(at),
  at(`${repository}/link.c`),
  at(`${repository}/env.c`),
  `${at(repository)}/../../../outside/above.txt`,
  at('missing/a.c'),
];
const program = `volatile int n;\nint main(void) {\n${named
  .map((file) => `#line 1 "${file}"\nn++;\n`)
  .join('')}}\n`;
const bytes = fs.readFileSync(compile(saved(program, 'app.c'), { flags: ['-O0', '-g'] }));
const module = write(`${repository}/out/app.wasm`, bytes);

function wasmscope(cwd, ...args) {
  const env = { ...process.env, HOME: at('home') };
  return run(command, args, { cwd: path.resolve(top, cwd), env });
}

const filesIn = (text) => files.filter((name) => text.includes(`<${name}>`)).sort();

function record(cwd, file, ...flags) {
  const output = path.join(scratch(), 'app.prof');
  const { stderr } = wasmscope(cwd, 'run', '-q', '--count=blocks', '-o', output, ...flags, file);
  return { output, stderr, read: filesIn(fs.readFileSync(output, 'latin1')) };
}

const usual = [...inRepository, packaged].sort();

test("a run reads the module's repository and packages, and names the rest once", () => {
  const { read, stderr, output } = record('empty', module);
  assert.deepEqual(read, usual);
  assert.match(stderr, /^wasmscope: left out [^\n]*\/\.env, [^\n]* and \d more; [^\n]*DIR=DIR\n$/);
  assert.doesNotMatch(fs.readFileSync(output, 'latin1'), /left out/);
});

test('the repository of the working directory counts too, also by a .git file', () => {
  assert.deepEqual(record('tree/out', module).read, [...usual, 'tree/lib/a.c']);
});

test('the home folder and those above it give only their own files', () => {
  assert.deepEqual(record('/', module).read, usual);
  assert.deepEqual(record('.', module).read, usual);
  assert.deepEqual(record('home', module).read, [...usual, 'home/a.c']);
  assert.deepEqual(record('empty', write('home/app.wasm', bytes)).read, [packaged, 'home/a.c']);
});

test('--remap-path allows a folder, but not what is hidden in it', () => {
  const allow = (name) => record('empty', module, `--remap-path=${at(name)}=${at(name)}`).read;
  assert.deepEqual(allow('home'), [...usual, 'home/a.c', 'home/letters/a.txt']);
  assert.deepEqual(allow('home/.netrc'), [...usual, 'home/.netrc'].sort());
});

test('files that do not exist give no notice', () => {
  const source = saved('#line 1 "/no/such/folder/a.c"\nint main(void) {}\n', 'app.c');
  assert.equal(record('empty', compile(source)).stderr, '');
});

test('views and merges keep to the roots, which a recording cannot widen', () => {
  const { output, stderr } = record('empty', module, '--no-sources');
  assert.equal(stderr, '');
  const file = path.join(scratch(), 'out');
  for (const [args, textOf] of [
    [['annotate', '--threshold=0', '--function=main'], fs.readFileSync],
    [['report', '--by=line', '--limit=0', '--threshold=0'], fs.readFileSync],
    [['report', '--format=html'], embeddedIn],
  ]) {
    for (const [flags, expected] of [
      [[], [packaged]],
      [['--module', module], usual],
    ]) {
      const result = wasmscope('empty', ...args, ...flags, '-o', file, output);
      assert.deepEqual(filesIn(String(textOf(file))), expected, args.join(' '));
      assert.equal(result.stderr.match(/left out/g).length, 1);
    }
  }
  const merging = wasmscope('empty', 'merge', '--module', module, '-o', file, output);
  assert.deepEqual(filesIn(fs.readFileSync(file, 'latin1')), usual);
  assert.equal(merging.stderr.match(/left out/g).length, 1);
  assert.deepEqual(filesIn(wasmscope('empty', 'diff', '--by=line', output, output).stdout), []);
  assert.deepEqual(filesIn(wasmscope('empty', 'report', '--format=lcov', output).stdout), []);
});

test("a recording's module path is followed only within the roots", () => {
  const chunks = chunksOf(fs.readFileSync(record('empty', module).output));
  const bare = saved(fileOf(chunks.filter(({ tag }) => !['code', 'name'].includes(tag))), 'a.prof');
  const report = (cwd) => attempt(command, ['report', '--format=json', bare], { cwd: at(cwd) });
  assert.match(report(repository).stdout, /"_start"/);
  assert.match(report('empty').stderr, /the module is outside the project.*--module/);
});

test('debug data outside the roots is read only from a copy beside the module', () => {
  const debug = write('outside/app.debug', bytes);
  const link = customSection('external_debug_info', sized(debug));
  const file = write('bare/app.wasm', Buffer.concat([withoutSections(bytes, /^\.debug/), link]));
  const hasLines = ({ output }) => JSON.stringify(reportOf(output)).includes('letters');
  const refused = record('empty', file);
  assert.match(refused.stderr, /app\.debug: it is hidden or outside the project, and no copy/);
  assert.ok(!hasLines(refused));
  write('bare/app.debug', bytes);
  assert.ok(hasLines(record('empty', file)));
});
