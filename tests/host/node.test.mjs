// `wasmscope node` on programs whose counts are known.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { column } from '../support/counted.mjs';
import {
  attempt,
  command,
  needTool,
  reportOf,
  root,
  scratch,
  thorough,
} from '../support/harness.mjs';
import { assembled, instrumented, section } from '../support/instrument.mjs';
import { environmentOf, folderOf, nodes, underNode } from '../support/node.mjs';

const app = Buffer.concat([
  assembled(`(module
    (import "env" "memory" (memory 1 1 shared))
    (import "env" "tell" (func $tell))
    (func $step (drop (i32.atomic.rmw.add (i32.const 0) (i32.const 1))))
    (func $work (export "work") (param $n i32)
      (loop (call $step) (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
    (func $spin (export "spin") (call $tell) (loop (br 0)))
    (func $park (export "park")
      (call $tell) (drop (memory.atomic.wait32 (i32.const 4) (i32.const 0) (i64.const -1))))
    (func $crash (export "crash") unreachable))`),
  section(0, 'sourceMappingURL', 'app.map'),
]);

const prelude = `const fs = require('fs'), threads = require('worker_threads');
  const bytes = fs.readFileSync('app.wasm');
  const memory = threads.workerData?.memory ??
    new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const tell = () => threads.parentPort ? threads.parentPort.postMessage(0) : fs.writeSync(1, 'ready');
  const imports = { env: { memory, tell } };
  const load = (module = new WebAssembly.Module(bytes)) =>
    new WebAssembly.Instance(module, imports).exports;`;

const program = (body, files = {}) =>
  folderOf({ 'app.wasm': app, 'app.cjs': `${prelude}\n${body}`, ...files });
const counted = (cwd, node, kind = 'calls') => underNode(cwd, ['--count', kind, 'app.cjs'], node);
const stepsOf = (report) => column(report, 'calls').step;

const everyEntryPoint = `(async () => {
  const W = WebAssembly;
  const response = () => new Response(bytes, { headers: { 'content-type': 'application/wasm' } });
  class Derived extends W.Module {}
  const padded = Buffer.concat([Buffer.alloc(3), bytes]);
  const modules = [new W.Module(bytes), new Derived(padded.subarray(3)), await W.compile(bytes),
    await W.compileStreaming(Promise.resolve(response()))];
  const pairs = [await W.instantiate(new Uint8Array(bytes).buffer, imports),
    await W.instantiateStreaming(response(), imports)];
  const instances = [...modules.map((module) => new W.Instance(module, imports)),
    await W.instantiate(modules[0], imports), ...pairs.map((pair) => pair.instance)];
  instances.push(require('vm').runInNewContext(
    'new WebAssembly.Instance(new WebAssembly.Module(bytes), imports)', { bytes, imports }));
  for (const instance of instances) {
    instance.exports.work(10);
    console.log(instance.exports, instance instanceof W.Instance, Object.isFrozen(instance.exports),
      instance.exports === instance.exports, instance.constructor === W.Instance);
  }
  for (const module of [...modules, ...pairs.map((pair) => pair.module)]) {
    const names = ['name', 'sourceMappingURL', 'wasmscope.instrumented', 'wasmscope.origin'];
    console.log(W.Module.exports(module), W.Module.imports(module), module instanceof W.Module,
      module instanceof Derived, names.map((name) => W.Module.customSections(module, name)));
  }
  const broken = Buffer.from(bytes);
  broken[broken.indexOf(Buffer.of(3, 0, 0, 0x0b)) + 2] = 0x6a;
  for (const fail of [() => W.compile(broken), () => new W.Module(bytes.subarray(0, 130)),
    () => W.compile(7), () => W.instantiate(bytes, { env: {} }), () => W.Module(bytes),
    () => W.compileStreaming(new Response(bytes))]) {
    await (async () => fail())().then(() => console.log('no error'), (error) => console.log(error.name));
  }
  await W.compile(broken).catch((error) => console.log(error.message));
  delete process.env.NODE_OPTIONS;
  console.log(process.argv, process.execArgv, process.env, Object.keys(W), W.compile.name,
    W.instantiate.length, process.listenerCount('SIGINT'), Object.keys(require.cache));
})();`;

const withWorkers = (count) => `
  const { Worker, isMainThread, workerData } = threads;
  const module_ = workerData?.module ?? new WebAssembly.Module(bytes);
  const start = (then, options) => new Promise((resolve) => {
    const worker = new Worker(__filename, { workerData: { module: module_, memory, then }, ...options });
    worker.on('message', () => resolve(worker)).on('error', resolve).on('exit', resolve);
  });
  const exports_ = load(module_);
  exports_.work(${count});
  const endings = {
    end() {}, exit: () => process.exit(), fail() { throw new Error('meant'); },
    spin: exports_.spin, park: exports_.park,
    nest: async () => (await start('spin')).terminate(),
  };
  if (!isMainThread) endings[workerData.then]();
  else (async () => {
    await Promise.all([start('end', { execArgv: [] }), start('exit', { env: {} }), start('fail'),
      start('nest'), start('park'), start('spin').then((worker) => worker.terminate())]);
    console.log(new Int32Array(memory.buffer)[0], WebAssembly.Module.exports(module_).length);
    process.exit(4);
  })();`;

async function signalled(cwd, node, { signal = 'SIGINT', options = ['--count', 'blocks'] } = {}) {
  const child = spawn(command, ['node', ...options, 'app.cjs'], { cwd, env: environmentOf(node) });
  let stderr = '';
  child.stderr.on('data', (data) => (stderr += data));
  await once(child.stdout, 'data');
  child.kill(signal);
  const ending = await once(child, 'close');
  return { ending, stderr, report: () => reportOf(path.join(cwd, 'wasmscope.prof')) };
}

for (const node of nodes) {
  const version = attempt(node, ['--version']).stdout.trim();
  const inDepth = thorough || node === nodes[0];

  test(`${version}: every entry point counts, and the program notices nothing`, () => {
    const cwd = program(everyEntryPoint);
    const plain = attempt(node, ['app.cjs', '--x', 'a b'], { cwd, env: environmentOf(node) });
    assert.match(plain.stdout, /CompileError\nCompileError\nTypeError\nLinkError/, plain.stderr);
    const result = underNode(cwd, ['--count', 'blocks', 'app.cjs', '--x', 'a b'], node);
    assert.equal(result.stdout, plain.stdout, result.stderr);
    assert.doesNotMatch(result.stderr, /not counted|is missing|module-/);
    fs.rmSync(path.join(cwd, 'app.wasm'));
    const report = result.report();
    assert.deepEqual(column(report, 'calls'), { step: 80, work: 8, spin: 0, park: 0, crash: 0 });
    assert.equal(report.functions[0].module, 'app.wasm');
  });

  test(`${version}: a module that is imported counts`, () => {
    const cwd = folderOf({
      'a.wasm': assembled('(module (func $step (export "step")))'),
      'a.mjs': `import * as a from './a.wasm'; a.step(); a.step(); console.log(Object.keys(a));`,
    });
    const args = ['--count', 'calls', '--', '--experimental-wasm-modules', 'a.mjs'];
    const result = underNode(cwd, args, node);
    assert.equal(result.stdout, "[ 'step' ]\n", result.stderr);
    assert.equal(stepsOf(result.report()), 2);
  });

  test(`${version}: workers that share a memory add up, however they end`, () => {
    const result = counted(program(withWorkers(1000)), node);
    assert.deepEqual([result.status, result.stdout], [4, '8000 4\n'], result.stderr);
    assert.equal(stepsOf(result.report()), 8000);
    assert.doesNotMatch(result.stderr, /is missing|debugger/);
  });

  test(`${version}: Ctrl-C in a busy loop keeps the counts`, async () => {
    const result = await signalled(program('load().work(5); load().spin();'), node);
    assert.deepEqual(result.ending, [null, 'SIGINT'], result.stderr);
    assert.equal(stepsOf(result.report()), 5);
    assert.match(result.stderr, /interrupted[^]*Inexact/);
    assert.doesNotMatch(result.stderr, /debugger/);
  });

  test(`${version}: sampling sees workers, and stands alone`, () => {
    const cwd = program(`if (threads.isMainThread) {
      const worker = new threads.Worker(__filename).on('message', () => worker.terminate());
    } else { const { work, spin } = load(); work(1e7); spin(); }`);
    const result = underNode(cwd, ['--rate', '500', 'app.cjs'], node);
    assert.match(result.stderr, /samples at 500 Hz; exit status 0/);
    fs.rmSync(path.join(cwd, 'app.wasm'));
    const work = result.report().functions.find((entry) => entry.name === 'work');
    assert.deepEqual([work.module, work.index], ['app.wasm', 2]);
    assert.ok(work.inclusive > 0);
    const names = result.report().functions.map((entry) => entry.name);
    assert.doesNotMatch(names.join('\n'), /preload\.cjs/);
  });

  if (!inDepth) continue;

  test(`${version}: each ending keeps the counts and Node's status`, () => {
    const endings = [
      [`process.on('exit', () => { work(1); process.exitCode = 5; })`, 5, 4],
      [`process.on('exit', () => { work(1); process.exit(6); }); process.exit(2)`, 6, 4],
      [`crash()`, 1, 3],
      [`process.on('uncaughtException', (error) => { work(1); throw error; }); crash()`, 7, 4],
      [`process.kill(process.pid); work(1)`, 'SIGTERM', 3],
    ];
    for (const [ending, status, steps] of endings) {
      const result = counted(program(`const { work, crash } = load(); work(3); ${ending}`), node);
      assert.equal(result.status ?? result.signal, status, result.stderr);
      assert.equal(stepsOf(result.report()), steps);
    }
  });

  test(`${version}: a signal finds an idle program, or its own listener`, async () => {
    const waiting = 'load().work(2); setInterval(() => {}, 1000); setImmediate(tell);';
    const idle = await signalled(program(waiting), node, { signal: 'SIGTERM' });
    assert.deepEqual(idle.ending, [null, 'SIGTERM']);
    assert.equal(stepsOf(idle.report()), 2);
    assert.doesNotMatch(idle.stderr, /Inexact/);
    const listener = `process.once('SIGINT', () =>
      setTimeout(() => { load().work(5); process.exit(9); }, 300));`;
    const heard = await signalled(program(listener + waiting), node);
    assert.deepEqual(heard.ending, [9, null]);
    assert.equal(stepsOf(heard.report()), 7);
    const sampled = await signalled(program('load().work(1e7); load().spin();'), node, {
      options: [],
    });
    assert.deepEqual(sampled.ending, [null, 'SIGINT']);
    assert.ok(column(sampled.report(), 'inclusive').work > 0);
  });
}

test('a signal ends a program that is blocked in a system call', async () => {
  const result = await signalled(program('load().work(2); tell(); fs.readFileSync(0);'), nodes[0]);
  assert.deepEqual(result.ending, [null, 'SIGINT']);
  assert.equal(stepsOf(result.report()), 2);
});

test('the cases give their stated counts', (t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const files = {};
  const expected = {};
  const statuses = [];
  for (const name of fs.readdirSync(path.join(root, 'tests/cases')).sort()) {
    const text = fs.readFileSync(path.join(root, 'tests/cases', name), 'utf8');
    files[`${name}.wasm`] = assembled(text);
    statuses.push(/^;; expect: exit=(\d+)/m.exec(text)[1]);
    const pairs = /^;; calls: (.*)/m.exec(text)[1].split(' ');
    expected[`${name}.wasm`] = pairs.map((pair) => Number(pair.split('=')[1]));
  }
  const script = `for (const name of ${JSON.stringify(Object.keys(files))}) {
    const module = new WebAssembly.Module(require('fs').readFileSync(name));
    const wasi_snapshot_preview1 = { proc_exit(status) { throw status; } };
    try {
      new WebAssembly.Instance(module, { wasi_snapshot_preview1 }).exports._start();
      console.log(0);
    } catch (status) { console.log(status); }
  }`;
  const cwd = folderOf({ ...files, 'app.cjs': script });
  for (const kind of ['calls', 'blocks', 'stacks']) {
    const result = counted(cwd, node, kind);
    assert.deepEqual(result.stdout.trim().split('\n'), statuses, result.stderr);
    const functions = result.report().functions.toSorted((a, b) => a.index - b.index);
    for (const [module, calls] of Object.entries(expected)) {
      const found = functions.filter((entry) => entry.module === module);
      assert.deepEqual(
        found.map((entry) => entry.calls),
        calls,
        `${module}, ${kind}`,
      );
    }
  }
});

test('what cannot be counted runs as it is, with a message', () => {
  const files = {
    'done.wasm': instrumented(assembled('(module (func (export "f")))'), 'calls').bytes,
  };
  const body = `load().work(1);
    load(new WebAssembly.Module(fs.readFileSync('done.wasm'))).f();`;
  const result = underNode(program(body, files), ['-q', '--count', 'calls', 'app.cjs']);
  assert.equal(result.status, 0);
  assert.match(result.stderr, /done.wasm ran as it is, and is not counted: .*instrumented already/);
  assert.equal(stepsOf(result.report()), 1);
  const gate = attempt(command, ['diff', result.recording, result.recording, '--fail-above', '1']);
  assert.match(gate.stderr, /--fail-above needs the whole run/);
});

test('a Node without multiple memories is told what stacks need', () => {
  const files = { 'memory.wasm': assembled('(module (memory 1) (func (export "f")))') };
  const body = `load(new WebAssembly.Module(fs.readFileSync('memory.wasm'))).f();`;
  const result = underNode(program(body, files), ['-q', '--count', 'stacks', 'app.cjs']);
  const isTold = /memory.wasm ran as it is.*stacks needs Node 22 or later/.test(result.stderr);
  assert.equal(isTold, parseInt(process.versions.node) < 22, result.stderr);
});

test('--module names a stripped module, and the recording before is kept', () => {
  const text = '(module (func $inner) (func $outer (export "f") (call $inner)))';
  const files = {
    'twin.wasm': assembled(text),
    'bare.wasm': assembled('(module (func) (func (export "f") (call 0)))'),
  };
  const cwd = program(`load(new WebAssembly.Module(fs.readFileSync('bare.wasm'))).f();`, files);
  fs.writeFileSync(path.join(cwd, 'wasmscope.prof'), 'earlier');
  const twins = ['--module', 'twin.wasm', '--module', 'app.wasm'];
  const result = underNode(cwd, ['--count', 'calls', ...twins, 'app.cjs']);
  assert.deepEqual(column(result.report(), 'calls'), { inner: 1, outer: 1 });
  assert.match(result.stderr, /app.wasm was not used/);
  assert.equal(fs.readFileSync(`${result.recording}.old`, 'utf8'), 'earlier');
});

test('no Node, no wasm and a bad output get clear messages, and leave nothing behind', () => {
  const cwd = folderOf({ 'app.cjs': 'console.log("ran")' });
  const env = { PATH: scratch(), TMPDIR: scratch() };
  const noNode = attempt(command, ['node', 'app.cjs'], { cwd, env });
  assert.deepEqual([noNode.status, fs.readdirSync(env.TMPDIR)], [127, []]);
  assert.match(noNode.stderr, /^wasmscope: cannot run node: No such file/);
  const noWasm = counted(cwd);
  assert.deepEqual([noWasm.status, noWasm.stdout], [0, 'ran\n']);
  assert.match(noWasm.stderr, /no Node process loaded WebAssembly.*'wasmscope instrument'/);
  const noFolder = underNode(cwd, ['-o', 'no/where.prof', 'app.cjs']);
  assert.deepEqual([noFolder.status, noFolder.stdout], [1, '']);
  assert.equal(underNode(cwd, ['--rate', '0', 'app.cjs']).stdout, 'ran\n');
  assert.deepEqual(fs.readdirSync(cwd), ['app.cjs']);
});

test('a trap that the program catches leaves calls exact, and blocks marked as inexact', () => {
  // Exports f, which divides by zero.
  const dividing = '0061736d010000000105016000017f03020100070501016600000a09010700410141006e0b';
  const cwd = program(`const { work } = load(); work(3);
    const faulty = new WebAssembly.Module(Buffer.from('${dividing}', 'hex'));
    try { new WebAssembly.Instance(faulty).exports.f(); } catch {}`);
  const [blocks, calls] = ['blocks', 'calls'].map((kind) => counted(cwd, undefined, kind).report());
  assert.deepEqual([blocks.exact, calls.exact, stepsOf(calls)], [false, true, 3]);
});

test('an uncaught trap makes block counts inexact, also a stack overflow or in a context', () => {
  const trapping = assembled(`(module
    (func $recur (export "recur") (call $recur) nop)
    (func (export "divide") (param i32) (drop (i32.div_u (i32.const 1) (local.get 0))) nop))`);
  const exports = 'new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports';
  for (const [body, isExact] of [
    [`${exports}.recur()`, false],
    [`require('vm').runInNewContext('${exports}.divide(0)', { bytes })`, false],
    [`${exports}.divide(1); throw new RangeError()`, true],
  ]) {
    const result = counted(program(body, { 'app.wasm': trapping }), undefined, 'blocks');
    assert.deepEqual([result.status, result.report().exact], [1, isExact], body);
  }
});
