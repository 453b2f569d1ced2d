// How `record` finds the module that a Wasmtime host runs, and what it shows when it cannot.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { reportOf, run, scratch } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { isAllowed, recordWith, sampler, testEachSampler } from '../support/record.mjs';
import { withoutSections } from '../support/symbols.mjs';
import {
  assertLoopsHaveLines,
  buildCHost,
  buildGuest,
  needWheel,
  programs,
  samplesOnLine,
  samplesUnder,
} from '../support/wasmtime-hosts.mjs';

const loops = buildGuest('loops.c');
const anyWay = [sampler('perf'), sampler('ptrace')].find(isAllowed);

const prelude = `import sys, wasmtime as w
engine = w.Engine()
def spin(module, millions=150):
    store = w.Store(engine)
    w.Instance(store, module, []).exports(store)['spin'](store, millions)
`;

/** Declares a test whose body can record Python code, in an empty folder unless it names another. */
function testInPython(title, body, version = '51.0.0') {
  test(title, (t) => {
    if (!anyWay) return t.skip('the kernel forbids sampling');
    const env = needWheel(t, version);
    if (!env) return;
    const python = (code) => run('python3', ['-c', prelude + code], { env });
    const record = (code, { options = [], ...rest } = {}) => {
      const args = ['--rate', '2000', ...options, 'python3', '-c', prelude + code];
      const result = recordWith(anyWay, args, { env, cwd: scratch(), ...rest });
      return { ...result, report: reportOf(result.profile) };
    };
    body(record, python);
  });
}

function assertOnlyFunctions({ report, stderr }, reason) {
  assert.ok(samplesUnder(report, 'loops') > 200);
  assert.ok(!report.lines?.some((row) => row.line));
  assert.match(stderr.replaceAll('\n', ' '), reason);
}

/** A host that loads compiled code never sees the module. */
function precompile(python, module, change = '') {
  const file = path.join(scratch(), 'app.cwasm');
  python(`code = bytearray(w.Module.from_file(engine, '${module}').serialize())
${change}
open('${file}', 'wb').write(code)`);
  return file;
}

const spinCompiled = (file) => `spin(w.Module.deserialize_file(engine, '${file}'))`;

function editedLoops(from, to) {
  const source = fs.readFileSync(path.join(programs, 'loops.c'), 'utf8');
  assert.ok(source.includes(from));
  return buildGuest(saved(source.replace(from, to), 'loops.c'));
}

testInPython('a file of any name is found far away, by the path in memory', (record) => {
  const file = saved(fs.readFileSync(loops), 'plug-in.bin');
  const { report } = record('path = input()\nspin(w.Module.from_file(engine, path))', {
    input: file,
  });
  assertLoopsHaveLines(report);
  assert.ok(report.functions.some((row) => row.module === 'plug-in.bin'));
});

testInPython('a module that was never in a file is found in memory', (record) => {
  const code = 'wasm = sys.stdin.buffer.read()\nspin(w.Module(engine, wasm))';
  assertLoopsHaveLines(record(code, { input: fs.readFileSync(loops) }).report);
});

testEachSampler('a module whose path and bytes are wiped is found while it is compiled', (way) => {
  const more = Array.from(
    { length: 3000 },
    (_, i) => `EXPORT("f${i}") void f${i}(void) { work(${i}); }`,
  );
  const source = fs.readFileSync(path.join(programs, 'plugin.c'), 'utf8');
  const module = buildGuest(saved(source + more.join('\n'), 'plugin.c'));
  const { profile } = recordWith(way, [buildCHost(), '2'], { input: module, cwd: scratch() });
  assert.ok(samplesOnLine(reportOf(profile), 'plugin.c', 'second') > 10);
});

testEachSampler('a small module that leaves no trace in its host is found near it', (way) => {
  const cwd = scratch();
  const module = path.join(cwd, 'plugin.wasm');
  fs.copyFileSync(buildGuest('plugin.c'), module);
  const { profile } = recordWith(way, [buildCHost(), '2'], { input: module, cwd });
  assert.ok(samplesOnLine(reportOf(profile), 'plugin.c', 'second') > 10);
});

testInPython('a module that is only near the host is named in a note', (record, python) => {
  const cwd = scratch();
  // Python holds the names of the files in its own folder.
  fs.mkdirSync(path.join(cwd, 'target'));
  fs.copyFileSync(loops, path.join(cwd, 'target/app.wasm'));
  // Compiled code that is copied looks like that of a module which was read and forgotten.
  const code = `spin(w.Module.deserialize(engine, open('${precompile(python, loops)}', 'rb').read()))`;
  const { report } = record(code, { cwd });
  assertLoopsHaveLines(report);
  assert.match(report.notes.join(), /those of \S+app\.wasm, the only match near the host/);
});

testInPython('compiled code has lines only with its module given, not nearby', (record, python) => {
  const code = spinCompiled(precompile(python, loops));
  assertOnlyFunctions(
    record(code),
    /was not found, so it shows only functions\. Record with --module/,
  );
  assertLoopsHaveLines(record(code, { options: ['--module', loops] }).report);
  const cwd = scratch();
  fs.mkdirSync(path.join(cwd, 'target/release'), { recursive: true });
  fs.copyFileSync(loops, path.join(cwd, 'target/release/app.wasm'));
  assertOnlyFunctions(record(code, { cwd }), /app\.wasm\s+matches.* only\s+lay.*--module/);
});

testInPython('a file that changed while the host ran gives no lines', (record, python) => {
  const file = saved(fs.readFileSync(loops), 'app.wasm');
  const code = spinCompiled(precompile(python, loops));
  const holding = (script) => record(`held = open('${file}')\n${script}`);
  assertLoopsHaveLines(holding(code).report);
  const other = editedLoops('#include', '\n#include');
  assertOnlyFunctions(
    holding(`import shutil\nshutil.copy('${other}', '${file}')\n${code}`),
    /app\.wasm\s+matches.* changed\s+after/,
  );
});

testInPython(
  "a given build with another constant than the host's file gives no lines",
  (record) => {
    const other = editedLoops('>> 29', '>> 27');
    const code = `spin(w.Module.from_file(engine, '${loops}'))`;
    assertOnlyFunctions(record(code, { options: ['--module', other] }), /Both .* match/);
  },
);

testInPython(
  'a stripped module has the lines of its original, whose code lies elsewhere',
  (record) => {
    const bytes = fs.readFileSync(loops);
    const bare = withoutSections(bytes, /^\.debug_|^name$/);
    const padding = Buffer.from([0, 6, 3, ...Buffer.from('pad'), 0, 0]);
    const moved = saved(
      Buffer.concat([bare.subarray(0, 8), padding, bare.subarray(8)]),
      'app.wasm',
    );
    const code = `spin(w.Module.from_file(engine, '${moved}'))`;
    assertLoopsHaveLines(record(code, { options: ['--module', loops] }).report);
  },
);

testInPython('another build is refused, and the right one is still found', (record, python) => {
  const other = editedLoops('MIX(x);  // quarter', 'MIX(x), state = x;  // quarter');
  const options = ['--module', other];
  const refusal = /loops\.wasm is not what Wasmtime ran: its code differs/;
  assertOnlyFunctions(record(spinCompiled(precompile(python, loops)), { options }), refusal);
  const { report, stderr } = record(`spin(w.Module.from_file(engine, '${loops}'))`, { options });
  assertLoopsHaveLines(report);
  assert.match(stderr, refusal);
});

testInPython(
  'of two builds with the same code and other lines, none is guessed',
  (record, python) => {
    const cwd = path.dirname(editedLoops('#include', '\n#include'));
    fs.copyFileSync(loops, path.join(cwd, 'old.wasm'));
    assertOnlyFunctions(record(spinCompiled(precompile(python, loops)), { cwd }), /Both .* match/);
  },
);

testInPython('a file that was rebuilt after the host read it gives no wrong lines', (record) => {
  const replacedBy = (other) => {
    const file = saved(fs.readFileSync(loops), 'app.wasm');
    return record(`import shutil
held = open('${file}', 'rb')
wasm = held.read()
shutil.copy('${other}', '${file}')
spin(w.Module(engine, wasm))`);
  };
  assertOnlyFunctions(replacedBy(editedLoops('#include', '\n#include')), /Both .* match/);
  const { report } = replacedBy(loops);
  assertLoopsHaveLines(report);
});

for (const version of ['46.0.1', '51.0.0']) {
  testInPython(
    `an address map of ${version} in an unknown layout gives functions, and says so`,
    (record, python) => {
      // Wasmtime itself reads the map only after a trap.
      const file = precompile(
        python,
        loops,
        `import struct
table, count, names = struct.unpack_from('<Q12xHH', code, 40)
headers = [struct.unpack_from('<I20xQ', code, table + 64 * i) for i in range(count)]
for name, start in headers:
    if code.startswith(b'.wasmtime.addrmap', headers[names][1] + name): code[start] -= 1`,
      );
      const result = record(spinCompiled(file), { options: ['--module', loops] });
      assertOnlyFunctions(result, /Wasmtime \d+ lays its address map out in an unknown way/);
    },
    version,
  );
}

testEachSampler('modules that take turns at one address keep their own names', (way, t) => {
  const env = needWheel(t, '51.0.0');
  if (!env) return;
  const names = ['alpha', 'gamma'];
  const modules = names.map((name) => buildGuest('loops.c', [`-Dloops=${name}`]));
  for (const [busy, idle] of [
    [0, 1],
    [1, 0],
  ]) {
    const code = `for i in range(8): spin(w.Module.from_file(engine, sys.argv[1 + i % 2]), 60 * (i % 2 == ${busy}))`;
    const { profile } = recordWith(way, ['python3', '-c', prelude + code, ...modules], { env });
    const samples = names.map((name) => samplesUnder(reportOf(profile), name));
    t.diagnostic(`${samples}`);
    assert.ok(samples[busy] > 50 && samples[idle] <= 1, `${samples}`);
  }
});

testEachSampler('a fork, and a child with another Wasmtime, add to the same lines', (way, t) => {
  const [env, old] = [needWheel(t, '51.0.0'), needWheel(t, '25.0.0')];
  if (!env || !old) return;
  const script = saved(
    `${prelude}import os
module = w.Module.from_file(engine, sys.argv[1])
if os.fork(): os.wait()
else: spin(module)`,
    'host.py',
  );
  const line = `python3 "$0" "$1" && PYTHONPATH=${old.PYTHONPATH} python3 "$0" "$1"`;
  const report = reportOf(recordWith(way, ['sh', '-c', line, script, loops], { env }).profile);
  assertLoopsHaveLines(report);
  assert.equal(report.functions.filter((row) => row.name === 'loops').length, 1);
});
