// `instrument` on components, whose counts come out of hosts that know nothing of wasmscope.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { transpile } from '@bytecodealliance/jco';

import { translate } from '../support/binary.mjs';
import { buildWordLengths, callsOf, commandOf, wrap } from '../support/components.mjs';
import { assertFails } from '../support/counted.mjs';
import { attempt, command, corpus, reportOf, root, run, scratch } from '../support/harness.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { record } from '../support/sampling.mjs';
import { needCommand, needWheel, programs } from '../support/wasmtime-hosts.mjs';

const nested = path.join(programs, 'nested-components.wat');

function instrument(component, ...options) {
  const file = path.join(scratch(), 'app.wasm');
  const { stderr } = run(command, ['instrument', ...options, component, '-o', file]);
  return { file, stderr };
}

function collect(env, file) {
  const counts = path.join(scratch(), 'counts');
  const script = path.join(programs, 'wasmtime/collect.py');
  return { ...run('python3', [script, file, counts], { env }), counts };
}

const rowsOf = ({ functions, lines }) =>
  [...functions, ...lines].map((row) => JSON.stringify(row)).sort();

const onWasmtime = (wasmtime, args, cwd) =>
  attempt(wasmtime, ['run', '-Ccache=n', ...args], { cwd });

test('a Rust command', async (t) => {
  const component = buildWordLengths(t, 'wasip2');
  const wasmtime = needCommand(t);
  const env = needWheel(t, '51.0.0');
  if (!component || !wasmtime || !env) return;
  const own = (counts) => callsOf(reportOf(counts, '--module', component), 'word_lengths::');
  const output = '610 {false: 300, true: 400}\n';
  const known = {
    'word_lengths::main': 1,
    'word_lengths::fibonacci': 1973,
    'word_lengths::tally': 1,
    'word_lengths::is_long': 700,
  };

  await t.test('dumps what `run` counts, as it returns or exits, and nothing after a trap', () => {
    const dump = ['--storage', 'memory', '--dump-at-exit', '/out/app.counts'];
    const { file } = instrument(component, ...dump);
    const cwd = scratch();
    const counts = path.join(cwd, 'app.counts');
    for (const [ending, status] of Object.entries({ return: 0, exit: 1 })) {
      const result = onWasmtime(wasmtime, ['--dir', '.::/out', file, ending], cwd);
      assert.deepEqual([result.status, result.stdout, result.stderr], [status, output, '']);
      assert.deepEqual(fs.readdirSync(cwd), ['app.counts']);
      const args = ['--count', 'blocks', '--dir', `${cwd}::/out`, component, ending];
      const expected = reportOf(record(args, { status }).profile);
      const actual = reportOf(counts, '--module', component);
      assert.deepEqual(own(counts), known);
      assert.deepEqual(rowsOf(actual), rowsOf(expected));
    }
    assert.equal(onWasmtime(wasmtime, ['--dir', '.::/out', file, 'panic'], cwd).status, 134);
    assert.deepEqual(fs.readdirSync(cwd), ['app.counts.wasmscope-old']);
  });

  await t.test("hands its stacks to Python's Wasmtime", () => {
    const { stdout, counts } = collect(env, instrument(component, '--count', 'stacks').file);
    assert.equal(stdout, output);
    assert.deepEqual(own(counts), known);
  });

  await t.test('hands its calls to JavaScript, through jco', async () => {
    const { file } = instrument(component, '--count', 'calls');
    const cwd = scratch();
    const { files } = await transpile(fs.readFileSync(file), { name: 'app', noTypescript: true });
    for (const [name, bytes] of Object.entries(files)) {
      if (name.endsWith('.d.ts')) continue;
      fs.writeFileSync(path.join(cwd, name.replace(/\.js$/, '.mjs')), bytes);
    }
    fs.symlinkSync(path.join(root, 'node_modules'), path.join(cwd, 'node_modules'));
    const script = `import fs from 'node:fs';
      import { run, wasmscopeCounts } from './app.mjs';
      run.run();
      fs.writeFileSync('counts', wasmscopeCounts());`;
    fs.writeFileSync(path.join(cwd, 'main.mjs'), script);
    assert.equal(run(process.execPath, ['main.mjs'], { cwd }).stdout, output);
    assert.deepEqual(own(path.join(cwd, 'counts')), known);
  });
});

test('a command behind the preview 1 adapter dumps, or says why it cannot', async (t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const body = '(call $say) (call $say) (call $exit (i32.const 0))';
  const { component } = await wrap(translate('assemble', wasiCommand(body)));
  const { file } = instrument(component, '--count', 'calls', '--dump-at-exit', 'sub/app.counts');
  const cwd = scratch();
  const errorsOf = (...options) => {
    const { status, stdout, stderr } = onWasmtime(wasmtime, [...options, file], cwd);
    assert.deepEqual([status, stdout], [0, 'ready\nready\n']);
    return stderr;
  };
  assert.match(errorsOf(), /^wasmscope: cannot write the counts to sub\/app.counts: ENOTCAPABLE;/);
  assert.match(errorsOf('--dir', '.'), /: ENOENT;/);
  fs.mkdirSync(path.join(cwd, 'sub'));
  fs.symlinkSync('real', path.join(cwd, 'sub/app.counts'));
  assert.match(errorsOf('--dir', `${scratch()}::/`, '--dir', 'sub'), /earlier counts.*ELOOP\n$/);
  const calls = callsOf(reportOf(path.join(cwd, 'sub/real'), '--module', component));
  assert.deepEqual([calls.say, calls.fd_write, calls.proc_exit], [2, 2, 1]);
});

test('an exit through a table dumps too, with every kind of counting', () => {
  const component = path.join(programs, 'exiting-component.wat');
  for (const kind of ['order', 'calls', 'blocks', 'stacks']) {
    const folder = scratch();
    const { file } = instrument(component, '--count', kind, '--dump-at-exit', 'counts');
    assert.equal(record(['--rate', '0', '--dir', `${folder}::/`, file], { status: 1 }).stderr, '');
    const { functions, exact } = reportOf(path.join(folder, 'counts'), '--module', component);
    assert.deepEqual([functions[0].name, functions[0].first_call, exact], ['run', 1, true]);
  }
});

test('each part of a composed component has an export', (t) => {
  const env = needWheel(t, '46.0.1');
  if (!env) return;
  const { file, stderr } = instrument(nested);
  assert.match(stderr, /counts in 2 parts/);
  assert.doesNotMatch(stderr, /wasmscope run/);
  const report = reportOf(collect(env, file).counts, '--module', nested);
  assert.deepEqual(callsOf(report), { run: 1, work: 3000000 });
});

test('a published library stays valid', (t) => {
  const wasmtime = needCommand(t);
  if (!wasmtime) return;
  const { file } = instrument(corpus('arcjet'), '--count', 'calls');
  run(wasmtime, ['compile', '-Ccache=n', '-Oopt-level=0', file, '-o', `${file}.cwasm`]);
});

test('the original is kept when the copy takes its place', () => {
  const original = fs.readFileSync(translate('assemble', commandOf('(i32.const 0)')));
  const file = saved(original);
  run(command, ['instrument', file, '-o', file]);
  assert.deepEqual(fs.readFileSync(`${file}.orig`), original);
  record([file]);
  assertFails(['instrument', file, '-o', `${file}.again`], 'instrumented already');
});

test('a component that could not hand over all its counts is refused', () => {
  const output = path.join(scratch(), 'out');
  const refuses = (input, message, ...options) =>
    assertFails(['instrument', ...options, input, '-o', output], message);
  const within = (items) => commandOf('(i32.const 0)', items);
  const unit = '(core module) (core instance (instantiate 0))';
  const doubled = Array.from({ length: 14 }).reduce(
    (inner) => `(component ${inner}) (instance (instantiate 0)) (instance (instantiate 0))`,
    unit,
  );
  refuses(saved('(component)'), 'holds no core module');
  refuses(within('(core module)'), 'a core module that it does not instantiate');
  refuses(within(`(component ${unit})`), 'a component that it does not instantiate');
  refuses(
    within('(import "m" (core module $m)) (core instance (instantiate $m))'),
    'a core module that it does not define',
  );
  refuses(within('(core func (canon waitable-set.new))'), 'what WASI 0.2 does not have');
  refuses(within('(type $t u8) (export "wasmscope-counts" (type $t))'), 'the name of an export');
  refuses(within(doubled), 'the limit of 10000 exports');
  refuses(nested, 'a composed component cannot dump', '--dump-at-exit', 'counts');
  refuses(corpus('arcjet'), 'only a WASI 0.2 command can dump', '--dump-at-exit', 'counts');
  assert.ok(!fs.existsSync(output));
});

test('no command sends a library to `run`, which takes only commands', () => {
  const library = corpus('arcjet');
  for (const args of [
    ['report'],
    ['symbolize', '--module'],
    ['wasm-split', '--instrument', '-o', 'out'],
  ]) {
    const { status, stderr } = attempt(command, [...args, library], { cwd: scratch(), input: '' });
    assert.equal(status, 1, stderr);
    assert.match(stderr, /WebAssembly component/);
    assert.doesNotMatch(stderr, /wasmscope run/);
  }
});
