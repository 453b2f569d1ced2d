// `run` on WASI 0.2 components.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { canUsePerf, readDump, takeMap, touchesNewMemory } from '../support/agents.mjs';
import { translate } from '../support/binary.mjs';
import { commandOf, stripped, wrap } from '../support/components.mjs';
import {
  attempt,
  command,
  compile,
  corpus,
  corpusFolder,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { uleb } from '../support/leb.mjs';
import { saved, wasiCommand } from '../support/modules.mjs';
import { letRun, record, stacksOf } from '../support/sampling.mjs';

const pathsOf = (profile) => stacksOf(profile).map(({ frames }) => frames.map(({ name }) => name));
const wrapText = async (body) => (await wrap(translate('assemble', wasiCommand(body)))).component;

function assertWhole(profile) {
  const { functions, total } = reportOf(profile);
  const broken = functions.find(({ name }) => name === '[incomplete]')?.inclusive ?? 0;
  assert.ok(broken <= 2 + total / 100, `${broken} of ${total} stacks are incomplete`);
}

test('SQLite as a component', async (t) => {
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const { component } = await wrap(corpus('sqlite'));
  const hasPerf = canUsePerf(t);
  const cwd = scratch();
  const perf = ['--buildid-dir', path.join(cwd, 'ids')];
  const guest = [command, 'run', '--agent', 'perfmap', component];
  const recording = ['record', '-q', '-N', '-e', 'cpu-clock:u', '-F', '997'];
  const [program, ...args] = hasPerf ? ['perf', ...perf, ...recording, ...guest] : guest;
  const { stdout, stderr } = run(program, args, { cwd, input });
  t.after(() => takeMap(/wrote (\S+\.map)/.exec(stderr)[1]));
  const profile = path.join(cwd, 'wasmscope.prof');
  const report = reportOf(profile);

  await t.test('has the output and the hot lines of the core module', () => {
    const core = record([corpus('sqlite')], { input });
    assert.equal(stdout, core.stdout);
    const places = ({ lines }, count) =>
      lines
        .filter((row) => row.function !== touchesNewMemory)
        .slice(0, count)
        .map(({ file, line }) => `${path.basename(file)}:${line}`);
    const expected = reportOf(core.profile);
    for (const [a, b] of [
      [report, expected],
      [expected, report],
    ]) {
      // The two hottest lines nearly tie.
      assert.ok(places(b, 4).includes(places(a, 1)[0]), `${places(a, 4)}\n${places(b, 4)}`);
      for (const place of places(a, 3)) assert.ok(places(b, 15).includes(place), place);
    }
  });
  await t.test('has whole stacks, and no advice on generated modules', () => {
    assertWhole(profile);
    const inside = pathsOf(profile).filter((names) => names.includes('sqlite3VdbeExec'));
    assert.ok(inside.length > 50);
    for (const names of inside) assert.equal(names[0], 'wasi:cli/run@0.2.0#run');
    assert.doesNotMatch(stderr, /Note: wit-component/);
  });
  await t.test('is annotated', () => {
    const args = ['annotate', '--function', 'vdbeSorterSort', '--view', 'wasm,native', profile];
    assert.match(run(command, args).stdout, /call_indirect/);
  });
  await t.test('has its functions named by perf', { skip: !hasPerf }, () => {
    const args = [...perf, 'report', '--stdio', '-F', 'sample,sym'];
    const table = run('perf', args, { cwd }).stdout;
    const comparable = ({ name, kind }) => kind === 'guest' && name !== touchesNewMemory;
    for (const { name, module, self } of report.functions.filter(comparable).slice(0, 3)) {
      const row = new RegExp(`(\\d+) +\\[\\.\\] ${module}::${name} *$`, 'm').exec(table);
      assert.ok(row && row[1] > self / 2 && row[1] < self * 2, `${name}: ${self}, ${row}`);
    }
  });
});

function assertPaths(program, expected) {
  const { profile } = record([path.join(root, 'tests/programs', program)]);
  assertWhole(profile);
  const paths = pathsOf(profile).map((names) => names.join(' > '));
  for (const wanted of expected) {
    assert.ok(paths.includes(wanted), `${wanted} is not in\n${paths.join('\n')}`);
  }
  assert.doesNotMatch(paths.join('\n'), /unknown import|subscribe > /);
  return reportOf(profile);
}

test('stacks are whole from one component to another', () => {
  const { functions } = assertPaths('nested-components.wat', ['run > component adapter > work']);
  const moduleOf = (wanted) => functions.find(({ name }) => name === wanted).module;
  assert.deepEqual(['work', 'run'].map(moduleOf), ['worker', 'caller']);
});

test('stacks are whole through the host and through destructors', () => {
  assertPaths('component-callbacks.wat', [
    'run > test:host/all#bytes',
    'run > test:host/all#bytes > allocate',
    'run > test:host/all#drop > destroy',
    'run > test:host/all#subscribe',
    'run > test:host/all#unsubscribe',
  ]);
});

test('modules are named by the component, by themselves or by number, each differently', () => {
  const module = (head) => `(core module ${head} (func (export "f")))`;
  const before = `(component (import "m" (core module $imported)) ${module('$inner (@name "other")')})
    ${module('$same')} (export "again" (core module $same)) ${module('$late')}
    (component ${module('$same')}) ${module('')}`;
  const { stderr } = run(
    command,
    ['run', '--rate', '0', '--agent', 'perfmap', commandOf('(i32.const 0)', before)],
    { cwd: scratch() },
  );
  const names = takeMap(/wrote (\S+\.map)/.exec(stderr)[1]).map(({ name }) => name);
  assert.deepEqual(
    names.filter((name) => name.endsWith('::f')),
    ['other::f', 'same::f', 'late::f', 'same#3::f', 'app.wat#4::f'],
  );
});

test('a wait in WASI is named, with or without names, and twins describe a stripped build', async () => {
  const { component, core } = await wrap(compile('work-and-sleep.c'));
  const bare = saved(stripped(fs.readFileSync(component)), 'bare.wasm');
  const args = ['3', '20000000', '100000'];
  const { profile } = record([bare, ...args]);
  const { functions } = reportOf(profile, '--clock', 'wall');
  const wait = functions.find(({ name }) => name === 'wasi:io/poll@0.2.0#poll');
  assert.ok(wait.self >= 280 && wait.index === null, JSON.stringify(wait));

  const hottest = ({ lines }) => `${lines[0].function} ${path.basename(lines[0].file)}`;
  assert.deepEqual(reportOf(profile).lines ?? [], []);
  for (const twin of [component, core]) {
    assert.equal(hottest(reportOf(profile, '--module', twin)), 'work work-and-sleep.c');
  }
  const described = record(['--module', component, bare, ...args]).profile;
  assert.equal(hottest(reportOf(described)), 'work work-and-sleep.c');
});

test('arguments, variables, directories and input reach the guest', async () => {
  const { component, core } = await wrap(compile('show-environment.c'));
  const folder = path.dirname(saved('from a file\n', 'data'));
  const options = ['--dir', `${folder}::/in`, '--env', 'A=b'];
  const outputOf = (...args) => record([...args, '/in/data', '-'], { input: 'typed\n' }).stdout;
  const output = outputOf(...options, component);
  assert.match(output, /^argument app\.wasm\n[^]*variable A=b\nfrom a file\ntyped\n$/);
  assert.equal(
    outputOf('--argv0', 'x', ...options, component),
    outputOf('--argv0', 'x', ...options, core),
  );
});

test('a trap has its source lines, and so has the jitdump', async () => {
  const { component } = await wrap(compile('crash.c'));
  const args = ['run', '--agent', 'jitdump', component];
  const { status, stderr } = attempt(command, args, { cwd: scratch() });
  assert.equal(status, 134);
  assert.match(stderr, /out of bounds.*\n.*in peek at \S*crash.c:5\n.*in work at \S*crash.c:10\n/);
  const loads = readDump(/wrote (\S+\.dump)/.exec(stderr)[1]);
  // A newer linker names the module.
  const { lines } = loads.find(({ name }) => /^(app\.wasm#0|crash\.wasm)::work$/.test(name));
  assert.ok(lines.some(({ file, line }) => file.endsWith('crash.c') && line === 9));
});

test('exit statuses and limits', async () => {
  const endless = commandOf('(loop (br 0)) (i32.const 0)');
  record([commandOf('(i32.const 0)')]);
  assert.equal(record([commandOf('(i32.const 1)')], { status: 1 }).stderr, '');
  assert.equal(record([await wrapText('(call $exit (i32.const 7))')], { status: 1 }).stderr, '');
  assert.match(record(['-W', 'fuel=1000', endless], { status: 134 }).stderr, /fuel/);
  const { stderr } = record([commandOf('(call $run)')], { status: 134 });
  assert.match(stderr, /call stack exhausted[^]*in run at main:0x/);
  assert.doesNotMatch(stderr, /adapter/);
  const { profile } = record(['-W', 'timeout=200ms', endless], { status: 134 });
  assert.equal(reportOf(profile).run.ending, 'timed out');
  record(['-W', 'max-instances=1', commandOf('(i32.const 0)')]);
});

test('Ctrl-C leaves a complete recording', async () => {
  const endless = await wrapText('(call $say) (loop (call $spin (i32.const 1000000)) (br 0))');
  const cwd = scratch();
  const child = spawn(command, ['run', '-q', endless], { cwd });
  await once(child.stdout, 'data');
  await letRun(200);
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'close'), [null, 'SIGINT']);
  const report = reportOf(path.join(cwd, 'wasmscope.prof'));
  assert.equal(report.run.ending, 'interrupted by SIGINT');
  assert.equal(report.functions[0].name, 'spin');
});

test('what cannot run is refused in one line, before anything is written', () => {
  const good = commandOf('(i32.const 0)');
  const needy = commandOf('(i32.const 0)', '(import "missing" (func))');
  const bytes = fs.readFileSync(translate('assemble', good));
  const header = bytes.subarray(0, 8);
  const within = (id, inner) =>
    Buffer.concat([header, Buffer.of(id, ...uleb(inner.length)), inner]);
  const deep = Array.from({ length: 100 }).reduce((inner) => within(4, inner), header);
  for (const [args, message] of [
    [['--invoke', 'f', good], /--invoke works only/],
    [['--preload', `a=${saved('(module)')}`, good], /--preload works only/],
    [['--preload', `a=${good}`, saved('(module)')], /component; only core modules/],
    [['-W', 'unknown-imports-default', good], /unknown-imports-default works only/],
    [[saved('(component (core module))')], /does not export wasi:cli\/run/],
    [[saved('(component)')], /holds no core module/],
    [[needy], /imports function `missing`/],
    [[saved(bytes.subarray(0, 30))], /offset 0x\w+: /],
    [[saved(within(1, Buffer.from('junk')))], /in the core module at offset 0xa/],
    [[saved(deep)], /nested more than 100 deep/],
  ]) {
    const cwd = scratch();
    const { status, stderr } = attempt(command, ['run', ...args], { cwd });
    assert.equal(status, 1, stderr);
    assert.match(stderr, /^[^\n]+\n$/);
    assert.match(stderr, message);
    assert.deepEqual(fs.readdirSync(cwd), []);
  }
  record(['-W', 'unknown-imports-trap', needy]);
});
