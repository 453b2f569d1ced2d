// Marks under `record`, from JavaScript and from the guest.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, needTool, reportOf, root, run } from '../support/harness.mjs';
import { buildPhases, countsOf, markNames, refusalOf, rowOf } from '../support/marks.mjs';
import { saved } from '../support/modules.mjs';
import { folderOf, nodes, underNode } from '../support/node.mjs';
import { recordWith, testEachSampler } from '../support/record.mjs';

const modules = {
  'host.wasm': fs.readFileSync(buildPhases('-DHOST_MARKS', '-g0')),
  'guest.wasm': fs.readFileSync(buildPhases('-g0')),
};
const prelude = `
  const load = (name, mark = () => {}) => new WebAssembly.Instance(
    new WebAssembly.Module(require('fs').readFileSync(__dirname + '/' + name)), { host: { mark } }).exports;
  const threads = require('worker_threads');`;
const appOf = (script) => folderOf({ ...modules, 'app.cjs': `${prelude}\n${script}` });
const counted = (kind, script, node) => {
  const result = underNode(appOf(script), ['-q', '--count', kind, 'app.cjs'], node);
  assert.equal(result.status, 0, result.stderr);
  return result.recording;
};
const between = (profile, part) => reportOf(profile, '--between', part);
const calls = (profile, part) => rowOf(between(profile, part), 'step').calls;

for (const [i, node] of nodes.entries()) {
  for (const kind of ['calls', 'blocks', 'stacks']) {
    if (kind === 'stacks' && node === process.execPath && parseInt(process.versions.node) < 22)
      continue;
    test(`regions have the ${kind} of a run of them alone (Node ${i + 1})`, () => {
      const profile = counted(
        kind,
        `const app = load('host.wasm');
         app.whole(50, 1);
         for (let i = 0; i < 3; i++) {
           console.time('job'); app.alone(100, 1); console.timeEnd('job');
           app.whole(7, 1);
         }
         load('guest.wasm').whole(100, 3);`,
        node,
      );
      const alone = reportOf(
        counted(
          kind,
          `const app = load('host.wasm'); for (let i = 0; i < 3; i++) app.alone(100, 1);`,
          node,
        ),
      );
      const [job, guest] = [between(profile, 'job'), between(profile, 'a..b')];
      const of = (report, module) => ({
        functions: report.functions.filter((row) => row.module === module),
        branches: report.branches?.filter((row) => row.module === module),
      });
      assert.deepEqual(countsOf(of(job, 'host.wasm')), countsOf(alone));
      assert.deepEqual([job.total, job.exact], [alone.total, true]);
      const steps = (report) => countsOf(report, ['work', 'step']).functions;
      assert.deepEqual(steps(of(guest, 'guest.wasm')), steps(alone));
    });
  }
}

test('the marks of a start function are said to be missing', (t) => {
  const wat2wasm = needTool(t, 'wabt/wat2wasm');
  if (!wat2wasm) return;
  const text = fs.readFileSync(path.join(root, 'tests/programs/marks/region.wat'), 'utf8');
  const notesOf = (source) => {
    const file = saved(source);
    run(wat2wasm, [file, '-o', `${file}.wasm`]);
    const script = `new WebAssembly.Instance(new WebAssembly.Module(
      require('fs').readFileSync('${file}.wasm'))).exports._start();`;
    return reportOf(counted('calls', script)).notes.join();
  };
  const missing = /Marks set in a start function were not seen/;
  assert.match(notesOf(text.replace('(memory 1)', '(memory 1) (start $main)')), missing);
  assert.doesNotMatch(notesOf(text), missing);
});

test('a mark from an import has the counts of a run that stops there', () => {
  const until = (action) =>
    counted(
      'blocks',
      `let left = 6;
       try { load('host.wasm', () => { if (--left === 0) ${action}; }).whole(40, 4); } catch {}`,
    );
  const part = between(until(`performance.mark('here')`), '..here');
  const stopped = reportOf(until('throw 0'));
  assert.deepEqual(countsOf(part), countsOf(stopped));
});

test('each worker and process counts between its own marks, even if it is killed', () => {
  const profile = counted(
    'calls',
    `const job = (size) => {
       performance.mark('start');
       const app = load('host.wasm');
       app.alone(size, 1);
       performance.mark('done');
       app.alone(5000, 1);
     };
     if (threads.workerData === 'marks') {
       job(20);
     } else if (threads.workerData) {
       load('host.wasm').alone(7000, 1);
     } else if (process.argv[2]) {
       job(300);
       process.kill(process.pid, 'SIGKILL');
     } else {
       for (const workerData of ['marks', 'silent']) new threads.Worker(__filename, { workerData });
       require('child_process').fork(__filename, ['child']);
       job(1);
       performance.mark('late');
       load('guest.wasm').alone(9, 1);
     }`,
  );
  assert.equal(calls(profile, 'start..done'), 321);
  assert.match(
    between(profile, 'start..done').warnings.join(),
    /3 times.*threads that did not set/,
  );
  assert.equal(between(profile, 'late..').total, 11);
});

test('timers do and print what they would without wasmscope', () => {
  const cwd = appOf(`
    load('host.wasm').alone(1, 1);
    let reads = 0;
    const label = { toString: () => (reads++, 'object') };
    console.time(label); console.time(); console.time(7); console.timeEnd(7);
    console.profile('outer'); console.profile(); console.profileEnd(); console.profileEnd();
    new console.Console(process.stdout).time('own');
    const entry = performance.mark(label, { detail: 1 });
    performance.mark('earlier', { startTime: 1 });
    for (const wrong of [() => performance.mark(), () => console.time(Symbol())]) {
      try { wrong(); } catch (error) { console.log(error.message); }
    }
    console.log(reads, entry.name, entry.detail, performance.getEntriesByType('mark').length);
    console.log(console.time, console.timeEnd.length, performance.mark.name, Object.keys(console));`);
  const timeless = ({ status, stdout, stderr }) => [
    status,
    stdout.replace(/[\d.]+m?s\n/, ''),
    stderr,
  ];
  const profiled = underNode(cwd, ['-q', '--count', 'calls', 'app.cjs']);
  assert.deepEqual(timeless(profiled), timeless(attempt(process.execPath, ['app.cjs'], { cwd })));
  assert.deepEqual(
    markNames(profiled.report()).join(' '),
    'default 7 7:end outer profile profile:end outer:end own object',
  );
});

testEachSampler('samples divide at the marks of each thread', (way) => {
  const cwd = appOf(`
    const app = load('host.wasm');
    const repeat = (action) => {
      for (const start = process.cpuUsage(); process.cpuUsage(start).user < 150_000; ) action();
    };
    if (threads.isMainThread) new threads.Worker(__filename);
    load('guest.wasm').whole(1e7, 1);
    repeat(() => app.whole(1e6, 0));
    performance.mark('ready');
    repeat(() => app.alone(1e6, 1));`);
  const { profile } = recordWith(way, ['-q', '--', process.execPath, path.join(cwd, 'app.cjs')]);
  const [before, after] = [between(profile, '..ready'), between(profile, 'ready..')];
  const sum = (report, name) =>
    report.functions.reduce((total, row) => total + (row.name === name ? row.inclusive : 0), 0);
  assert.ok(sum(before, 'whole') > 20 && sum(after, 'alone') > 20);
  assert.deepEqual([sum(before, 'alone'), sum(after, 'whole')], [0, 0]);
  assert.equal(new Set(after.marks.map((mark) => mark.thread_id)).size, 2);
  assert.match(after.notes.join(), /marks that guest.wasm sets itself were not seen/);
  assert.match(refusalOf(profile, 'a..b'), /"a" is neither.*its marks are "ready"/);
});
