// The shell blocks of docs/coverage.md, with the real toolchains, against outside truth.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { needEmscriptenEnv } from '../support/emscripten.mjs';
import { command, needTool, root, run, scratch } from '../support/harness.mjs';
import { readTracefile } from '../support/lcov.mjs';
import { needRust } from '../support/rust.mjs';

const manual = fs.readFileSync(path.join(root, 'docs/coverage.md'), 'utf8');
const recipes = [...manual.matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text);
const recipe = (words) => recipes.find((text) => text.includes(words));

/** What a tracefile has for a count, by the kind that was recorded. */
const shownBy = { blocks: (count) => count, coverage: Math.sign };

function copyOf(name) {
  const cwd = scratch();
  fs.cpSync(path.join(root, 'tests/programs/recipes', name), cwd, { recursive: true });
  return cwd;
}

function follow(text, cwd, env) {
  // A test runner that sees this variable reports to the one outside it.
  env = { ...env, PATH: `${path.dirname(command)}:${env.PATH}`, NODE_TEST_CONTEXT: undefined };
  // The first build on a machine compiles Emscripten's libraries.
  run('sh', ['-ec', text], { cwd, env, timeout: 1_800_000 });
}

/** Follows a recipe that records, and then the one that reports. */
function coverageOf(text, cwd, env) {
  follow(`${text}${recipe('--fail-under')}`, cwd, env);
  assert.ok(fs.existsSync(path.join(cwd, 'coverage/index.html')));
  return readTracefile(fs.readFileSync(path.join(cwd, 'lcov.info'), 'utf8'));
}

const linesOf = (cwd, file) => fs.readFileSync(path.join(cwd, file), 'utf8').split('\n');

function nativeCoverage({ cargo, llvmCov, llvmProfdata, env }, cwd) {
  const flag = '-Cinstrument-coverage';
  const LLVM_PROFILE_FILE = path.join(cwd, 'raw/%p.profraw');
  env = { ...env, RUSTFLAGS: flag, RUSTDOCFLAGS: flag, LLVM_PROFILE_FILE };
  const { stderr } = run(cargo, ['test'], { cwd, env });
  const programs = stderr.match(/target\/debug\/deps\/[\w-]+/g).map((file) => `--object=${file}`);
  run(llvmProfdata, ['merge', 'raw', '-o', 'all.profdata'], { cwd });
  const options = ['export', '--format=lcov', '--instr-profile=all.profdata'];
  return readTracefile(run(llvmCov, [...options, ...programs], { cwd }).stdout);
}

// The lines that only one of the two tools has, by the kinds that the manual names.
const onlyNative = {
  'no instruction of its own': /^\s*(}|break;|total,|let total = numbers)$/,
  'a generic function without an instance': /fn smallest|\.min\(\)/,
};
const onlyWasm = {
  'derived code': /#\[derive|^\s*NotANumber\(String\),$/,
  "the test program's main, on the first line": /^\/\/! Sums|^use tally::/,
};

test('cargo: unit, integration and doc tests agree with native llvm-cov', async (t) => {
  const rust = needRust(t);
  if (!rust || !needTool(t, 'genhtml')) return;
  const cwd = copyOf('crate');
  const native = nativeCoverage(rust, cwd);
  for (const [target, kind] of [
    ['wasip1', 'coverage'],
    ['wasip2', 'blocks'],
  ]) {
    await t.test(`${target}, by ${kind}`, () => {
      const text = recipe('cargo test')
        .replace('--count coverage', `--count ${kind}`)
        .replace('wasip1', target)
        .replace('WASIP1', target.toUpperCase());
      const wasm = coverageOf(text, cwd, rust.env);
      assert.deepEqual(Object.keys(wasm).sort(), ['api.rs', 'lib.rs', 'stats.rs']);
      const agreed = { ran: 0, never: 0 };
      for (const file of ['src/lib.rs', 'src/stats.rs', 'tests/api.rs']) {
        linesOf(cwd, file).forEach((line, i) => {
          const [ours, theirs] = [wasm, native].map((all) => all[path.basename(file)].lines[i + 1]);
          const where = `${file}:${i + 1}: ${ours} and ${theirs}`;
          if (ours !== undefined && theirs !== undefined) {
            assert.equal(ours > 0, theirs > 0, where);
            agreed[ours ? 'ran' : 'never']++;
          } else if (ours !== theirs) {
            const kinds = Object.values(ours === undefined ? onlyNative : onlyWasm);
            assert.ok(
              kinds.some((kind) => kind.test(line)),
              where,
            );
          }
        });
      }
      assert.deepEqual(agreed, { ran: 52, never: 10 });

      // `parse` runs in two programs, and `sign` in the two doc tests alone.
      const { functions, branches } = wasm['lib.rs'];
      const calls = ['parse', 'sign', 'untested'].map((name) => functions[`tally::${name}`]);
      assert.deepEqual(calls, [7, 2, 0].map(shownBy[kind]));
      const armsAt = (words) =>
        branches[linesOf(cwd, 'src/lib.rs').findIndex((line) => line.includes(words)) + 1];
      assert.deepEqual(armsAt('word.is_empty()'), [[1, 6].map(shownBy[kind])]);
      // The `?`, without the check for overflow.
      assert.deepEqual(armsAt('total += parse'), [[4, 1].map(shownBy[kind])]);
    });
  }
});

test('Emscripten: a C++ library under npm test has its known coverage', async (t) => {
  const [env, node] = [needEmscriptenEnv(t), needTool(t, 'node/node')];
  if (!env || !node || !needTool(t, 'genhtml')) return;
  env.PATH = `${path.dirname(process.execPath)}:${env.PATH}`;
  const cwd = copyOf('library');
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(cwd, 'node_modules'));
  follow(recipe('em++'), cwd, env);
  const runners = {
    'node:test': 'node --test',
    'node:test of the newest Node': `${JSON.stringify(node)} --test`,
    vitest: 'vitest run --no-cache',
  };
  for (const [name, runner] of Object.entries(runners)) {
    await t.test(name, () => {
      fs.writeFileSync(
        path.join(cwd, 'package.json'),
        JSON.stringify({ scripts: { test: runner } }),
      );
      const kind = name === 'vitest' ? 'coverage' : 'blocks';
      const text = recipe('npm test').replace('--count coverage', `--count ${kind}`);
      const files = coverageOf(text, cwd, env);
      assert.deepEqual(Object.keys(files), ['scores.cpp']);
      const { lines, branches } = files['scores.cpp'];
      linesOf(cwd, 'src/scores.cpp').forEach((line, i) => {
        const [, times, forks = 0] = line.match(/\/\/ runs (\d+)(?:, branches (\d+))?$/) ?? [];
        if (times) assert.equal(lines[i + 1], shownBy[kind](Number(times)), line);
        else assert.ok(lines[i + 1] !== 0 || line.includes('untested'), line);
        assert.equal(branches[i + 1]?.length ?? 0, Number(forks), line);
      });
    });
  }
});
