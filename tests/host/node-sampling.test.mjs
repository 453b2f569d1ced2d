// What `record` sees in Node, against the CPU times that programs measure themselves.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { needEmscripten } from '../support/emscripten.mjs';
import {
  attempt,
  command,
  compile,
  corpus,
  corpusFolder,
  needTool,
  reportOf,
  root,
  run,
  scratch,
} from '../support/harness.mjs';
import { assembled, section } from '../support/instrument.mjs';
import { folderOf, nodeProgram, nodes } from '../support/node.mjs';
import { isAllowed, recordWith, sampler, testEachSampler } from '../support/record.mjs';
import { record, stacksOf } from '../support/sampling.mjs';

const runWasi = ['--no-warnings', path.join(corpusFolder, 'run-wasi.mjs')];
const versionOf = (node) => attempt(node, ['--version']).stdout.trim();
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const samplesIn = (stacks) => sum(stacks.map(({ value }) => value));
const namesOf = ({ frames }) => frames.map(({ name }) => name);
const troubles = /unknown form|without wasmscope's addon|have only V8's names/;

function testWithAnySampler(title, body) {
  test(title, (t) => {
    const way = ['perf', 'ptrace'].map(sampler).find(isAllowed);
    return way ? body(way, t) : t.skip('the kernel forbids sampling');
  });
}

/** Both are made shares of their own sums. */
function assertShares(found, truth, points) {
  let worst = 0;
  const [foundSum, trueSum] = [found, truth].map((all) => sum(Object.values(all)));
  for (const name of Object.keys(truth)) {
    const [share, wanted] = [(100 * found[name]) / foundSum, (100 * truth[name]) / trueSum];
    assert.ok(Math.abs(share - wanted) <= points, `${name}: ${share}% against ${wanted}%`);
    worst = Math.max(worst, Math.abs(share - wanted));
  }
  return worst.toFixed(2);
}

const splitSource = path.join(root, 'tests/programs/node-split.c');
const splitModule = compile(splitSource);

function lineOf(comment) {
  const lines = fs.readFileSync(splitSource, 'utf8').split('\n');
  return lines.findIndex((line) => line.endsWith(`// ${comment}`)) + 1;
}

function checkSplit(t, way, node, flags) {
  const { profile, stdout, stderr } = recordWith(way, [
    node,
    ...flags,
    ...runWasi,
    splitModule,
    '6',
  ]);
  assert.doesNotMatch(stderr, troubles);
  const pairs = stdout.trim().split('\n');
  const times = Object.fromEntries(pairs.map((pair) => pair.split(' ')).map(([a, b]) => [a, +b]));
  const { leaf, ...ofLines } = times;
  const { functions, lines } = reportOf(profile);
  const entry = (name) => functions.find((found) => found.name === name);
  const byFunction = assertShares(
    {
      ...Object.fromEntries(['four_loops', 'small', 'call_small'].map((n) => [n, entry(n).self])),
      leaf: entry('leaf').self,
    },
    {
      four_loops: times.first + times.second + times.inlined + times.memory,
      small: times.small,
      call_small: times.beside,
      leaf,
    },
    2,
  );
  const atLine = (name) => lines.filter((e) => /split\.c$/.test(e.file) && e.line === lineOf(name));
  const selfAt = (name) => sum(atLine(name).map(({ self }) => self));
  const byLine = assertShares(
    Object.fromEntries(Object.keys(ofLines).map((n) => [n, selfAt(n)])),
    ofLines,
    3,
  );
  t.diagnostic(`functions are off by at most ${byFunction} points, and lines by ${byLine}`);
  assert.equal(atLine('inlined')[0].function, 'inlined');
  assert.ok(atLine('call')[0].inclusive >= 0.95 * entry('small').self);

  assert.match(stderr, /Lines are approximate/);
  const listing = run(command, ['annotate', '--function', 'four_loops', profile]).stdout;
  assert.match(listing, flags.includes('--liftoff-only') ? /liftoff/i : /turbofan/i);
  const inLiftoff = Number(/Liftoff[^\n]*?(\d+)% of/.exec(stderr)?.[1] ?? 0);
  assert.ok(flags.includes('--liftoff-only') ? inLiftoff === 100 : inLiftoff < 50, stderr);

  const stacks = stacksOf(profile);
  const inSmall = stacks.filter((stack) => namesOf(stack).at(-1) === 'small');
  const whole = /^\(anonymous\) \S+run-wasi\.mjs:1:1,start node:wasi\S+,.*,main,call_small,small$/;
  const wholeOnes = inSmall.filter((stack) => whole.test(namesOf(stack).join()));
  assert.ok(samplesIn(wholeOnes) >= 0.98 * samplesIn(inSmall), namesOf(inSmall[0]).join());
}

const spinning = assembled(`(module
  (import "env" "work" (func $work))
  (func $ask (export "ask") (call $work))
  (func $spin (export "spin") (param $n i32)
    (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`);

const loading = `const load = (work = () => {}, file = 'app.wasm') => new WebAssembly.Instance(
    new WebAssembly.Module(require('fs').readFileSync(file)), { env: { work } }).exports;
  const spend = (milliseconds, step) => {
    const used = () => parseInt(require('fs').readFileSync('/proc/thread-self/schedstat')) / 1e6;
    for (const end = used() + milliseconds; used() < end; ) step();
  };`;

const appOf = (body, files) =>
  folderOf({ 'app.wasm': spinning, 'app.cjs': `${loading}\n${body}`, ...files });

for (const node of nodes) {
  const version = versionOf(node);

  testEachSampler(`${version}: functions and lines have their shares`, (way, t) => {
    checkSplit(t, way, node, []);
  });

  testWithAnySampler(`${version}: so they do in Liftoff's code alone`, (way, t) => {
    checkSplit(t, way, node, ['--liftoff-only']);
  });

  testWithAnySampler(`${version}: time in imports is under their wasm caller`, (way) => {
    const cwd = appOf(`const text = JSON.stringify(Array.from({ length: 3000 }, (_, i) => ({ i })));
      function imported() {
        JSON.parse(text).map(String).join().replace(/o+/g, '0');
        require('crypto').createHash('sha256').update(text).digest();
        require('zlib').deflateSync(text);
        for (let i = 0; i < 50; i++) require('fs').statSync('.');
      }
      const { ask } = load(imported);
      function caller() { ask(); }
      imported();
      const time = () => parseInt(require('fs').readFileSync('/proc/thread-self/schedstat')) / 1e6;
      const start = time();
      for (let i = 0; i < 500; i++) caller();
      console.log(time() - start);`);
    const { profile, stdout } = recordWith(way, [node, 'app.cjs'], { cwd });
    const stacks = stacksOf(profile).filter((stack) => namesOf(stack).includes('ask'));
    const hidden = reportOf(profile).functions.find(({ name }) => name === '[kernel]')?.self ?? 0;
    assert.ok(samplesIn(stacks) >= 0.95 * (stdout - hidden), `${samplesIn(stacks)} of ${stdout}`);
    const named = stacks.filter((stack) => /ask,imported \S+app\.cjs:/.test(namesOf(stack).join()));
    assert.ok(samplesIn(named) >= 0.95 * samplesIn(stacks));
    assert.ok(stacks.some((stack) => /caller \S+app\.cjs:\d+:\d+,ask/.test(namesOf(stack).join())));
  });

  testWithAnySampler(
    `${version}: interpreted callers have names, and code caches still fit`,
    (way) => {
      const cwd = appOf(`const fs = require('fs'), { Script } = require('vm');
      const source = 'function outer(f) { inner(f); } function inner(f) { f(1e7); } outer';
      if (!fs.existsSync('cache')) {
        fs.writeFileSync('cache', new Script(source).createCachedData());
      } else {
        const script = new Script(source, { filename: 'cached.js', cachedData: fs.readFileSync('cache') });
        const [outer, { spin }] = [script.runInThisContext(), load()];
        spend(500, () => { outer(spin); gc(); });
        console.log(script.cachedDataRejected);
      }`);
      // Each collection moves bytecode.
      const args = [
        '--no-opt',
        '--no-sparkplug',
        '--expose-gc',
        '--compact-on-every-full-gc',
        'app.cjs',
      ];
      run(node, args, { cwd });
      const { profile, stdout } = recordWith(way, [node, ...args], { cwd });
      assert.equal(stdout, 'false\n');
      const stacks = stacksOf(profile).filter((stack) => namesOf(stack).at(-1) === 'spin');
      const callers = /,spend [^,]*,\(anonymous\) [^,]*,outer [^,]*,inner [^,]*,spin$/;
      const named = stacks.filter((stack) => callers.test(namesOf(stack).join()));
      assert.ok(samplesIn(named) > 0.98 * samplesIn(stacks), namesOf(stacks[0]).join());
    },
  );

  testWithAnySampler(`${version}: workers and children count, whatever their options`, (way) => {
    const cwd = appOf(`const { Worker, isMainThread } = require('worker_threads');
      const children = require('child_process');
      if (isMainThread && !process.argv[2]) {
        for (const options of [{}, { env: {} }, { execArgv: [] }, { env: { ...process.env } }]) {
          new Worker(__filename, options);
        }
        children.fork(__filename, ['child'], { env: {} });
        children.execFileSync(process.execPath, [__filename, 'child'], { env: { NODE_OPTIONS: '' } });
        children.exec('NODE_OPTIONS=--no-warnings ' + process.execPath + ' app.cjs child');
      } else {
        const { spin } = load();
        spend(200, () => spin(1e7));
      }`);
    const { profile, stderr } = recordWith(way, [node, 'app.cjs'], { cwd });
    assert.doesNotMatch(stderr, troubles);
    const { functions, run: figures } = reportOf(profile);
    const spin = functions.filter(({ name }) => name === 'spin');
    assert.deepEqual([spin.length, spin[0].module, spin[0].index], [1, 'app.wasm', 2]);
    const inSpin = stacksOf(profile).filter((stack) => namesOf(stack).at(-1) === 'spin');
    const unnamed = inSpin.filter((stack) => /unknown/.test(namesOf(stack).join()));
    assert.ok(
      samplesIn(unnamed) < 0.02 * samplesIn(inSpin),
      unnamed[0] && namesOf(unnamed[0]).join(),
    );
    // Reading the clock takes some of each one's time, and a late reader loses samples.
    const reading = sum(
      functions.filter(({ name }) => /^used /.test(name)).map((f) => f.inclusive),
    );
    assert.ok(spin[0].self + reading + figures.lost_samples > 6.5 * 200, stderr);
    assert.ok(spin[0].self < 7.7 * 200, stderr);
  });

  testWithAnySampler(`${version}: modules stay apart, and a long name is no loss`, (way) => {
    const long = 'f'.repeat(5000);
    const text = `(module (func) (func $${long} (export "spin") (param i32)
      (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))`;
    const numbers = [0, 1, 2, 3];
    const files = numbers.map((i) => [
      `${i}.wasm`,
      Buffer.concat([assembled(text), section(0, 'number', `${i}`)]),
    ]);
    const body = `for (const i of [${numbers}]) {
      (({ spin }) => spend(100 * (i + 1), () => spin(1e7)))(load(undefined, i + '.wasm'));
      gc();
    }`;
    const cwd = appOf(body, Object.fromEntries(files));
    const { profile, stderr } = recordWith(way, [node, '--expose-gc', 'app.cjs'], { cwd });
    assert.doesNotMatch(stderr, troubles);
    const found = reportOf(profile).functions.filter(({ name }) => name === long);
    assertShares(
      Object.fromEntries(found.map(({ module, self }) => [module, self])),
      Object.fromEntries(numbers.map((i) => [`${i}.wasm`, i + 1])),
      3,
    );
  });
}

testWithAnySampler('an inlined function that V8 leaves no trace of gets a note', (way, t) => {
  const node = needTool(t, 'node/node');
  if (!node) return;
  const module = assembled(`(module
    (func $mix (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
    (func $spin (export "spin") (param $n i32) (result i32) (local $x i32)
      (loop
        (local.set $x (call $mix (i32.add (local.get $x) (local.get $n))))
        (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
      (local.get $x)))`);
  const cwd = appOf('const { spin } = load(); spend(400, () => spin(1e6));', {
    'app.wasm': module,
  });
  assert.match(recordWith(way, [node, 'app.cjs'], { cwd }).stderr, /--no-wasm-inlining/);
  const apart = recordWith(way, [node, '--no-wasm-inlining', 'app.cjs'], { cwd });
  assert.doesNotMatch(apart.stderr, /V8 inlined/);
  assert.ok(reportOf(apart.profile).functions.find(({ name }) => name === 'mix').self > 0);
});

function hottestLines(profile) {
  const totals = new Map();
  for (const { file, line, self } of reportOf(profile).lines) {
    if (line) totals.set(`${file}:${line}`, (totals.get(`${file}:${line}`) ?? 0) + self);
  }
  return [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
}

// Some lines are hot on one engine alone, such as prologues, and from the eighth on they are close.
// It takes the highest rate to keep the seventh line that both have among Node's ten.
testWithAnySampler("SQLite's hottest lines are those that Wasmtime finds", (way, t) => {
  const input = fs.readFileSync(path.join(corpusFolder, 'sqlite-work.sql'));
  const truth = hottestLines(record(['--rate', '10000', corpus('sqlite')], { input }).profile);
  for (const node of nodes) {
    const args = ['--rate', '10000', node, ...runWasi, corpus('sqlite')];
    const { profile, stderr } = recordWith(way, args, { input, cwd: scratch() });
    assert.doesNotMatch(stderr, troubles);
    const found = hottestLines(profile).slice(0, 10);
    const among = (count) => found.filter((line) => truth.slice(0, count).includes(line)).length;
    t.diagnostic(`${versionOf(node)} shares ${among(10)} of ten`);
    assert.ok(among(15) >= 7, `${found}\n${truth.slice(0, 15)}`);
  }
});

testWithAnySampler('four threads of Emscripten have their shares', (way, t) => {
  const emcc = needEmscripten(t);
  if (!emcc) return;
  const cwd = scratch();
  const flags = ['-pthread', '-sPTHREAD_POOL_SIZE=4', '-sEXIT_RUNTIME'];
  emcc(cwd, ...flags, nodeProgram('threads.c'), '-o', 'threads.js');
  const names = ['one', 'two', 'three', 'four'];
  for (const node of nodes) {
    const { profile, stdout, stderr } = recordWith(way, [node, 'threads.js'], { cwd });
    assert.doesNotMatch(stderr, troubles);
    const threads = JSON.parse(stdout);
    const truth = Object.fromEntries(threads.map(({ start, end }, i) => [names[i], end - start]));
    const { functions } = reportOf(profile);
    assertShares(
      Object.fromEntries(names.map((name) => [name, functions.find((f) => f.name === name).self])),
      truth,
      2,
    );
    const rows = run(command, ['report', '--by', 'thread', profile]).stdout;
    const samplesOf = (id) =>
      +new RegExp(`% +([\\d,]+) .*\\(${id}\\) +node \\(`).exec(rows)[1].replace(',', '');
    assertShares(
      Object.fromEntries(threads.map(({ id }) => [id, samplesOf(id)])),
      Object.fromEntries(threads.map(({ id, end }) => [id, end])),
      2,
    );
  }
});

const spinsAWhile = 'const { spin } = load(); spend(200, () => spin(1e7)); console.log("done");';

testWithAnySampler('a Node that does not get the preload is named as missing', (way) => {
  for (const before of ['node app.cjs', 'true']) {
    const script = `${before}; env -u NODE_OPTIONS node app.cjs`;
    const { stderr } = recordWith(way, ['sh', '-c', script], { cwd: appOf(spinsAWhile) });
    assert.match(stderr, /1 Node process ran without wasmscope's addon/);
  }
});

testWithAnySampler('a Node under the permission model runs, and the cause is named', (way) => {
  const flag = parseInt(process.versions.node) < 23 ? '--experimental-permission' : '--permission';
  const { stdout, stderr } = recordWith(way, ['node', flag, '-p', '7'], { status: 1 });
  assert.equal(stdout, '7\n');
  assert.match(stderr, /permission forbids Node to load/);
});

testWithAnySampler('a write that fails in Node is an error, and the program runs on', (way) => {
  const names = `for (let i = 0; i < 3000; i++) eval('(function f' + i + 'x'.repeat(200) + '() {})')();`;
  for (const blocks of [64, 800]) {
    const script = `ulimit -f ${blocks}; exec node app.cjs`;
    const cwd = appOf(`{ ${spinsAWhile} } ${names} { ${spinsAWhile} }`);
    const { stdout, stderr, profile } = recordWith(way, ['sh', '-c', script], { cwd, status: 1 });
    assert.equal(stdout, 'done\ndone\n');
    assert.match(stderr, /Node could not write the run's data in .*File too large/);
    if (fs.existsSync(profile)) assert.equal(reportOf(profile).run.ending, undefined);
  }
});

testWithAnySampler('a TMPDIR with odd characters works, and is left empty', (way) => {
  const folder = path.join(scratch(), `a "b' \\c`);
  fs.mkdirSync(folder);
  const env = { ...process.env, TMPDIR: folder, NODE_OPTIONS: '--no-deprecation' };
  const cwd = appOf(`${spinsAWhile} console.log(process.noDeprecation);`);
  const { profile, stdout } = recordWith(way, ['node', 'app.cjs'], { cwd, env });
  assert.equal(stdout, 'done\ntrue\n');
  assert.ok(reportOf(profile).functions.find(({ name }) => name === 'spin').self > 100);
  assert.deepEqual(fs.readdirSync(folder), []);
});
