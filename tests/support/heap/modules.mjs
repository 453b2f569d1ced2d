// Hand-written modules with a small allocator, and their heaps by stack.
import path from 'node:path';
import { translate } from '../binary.mjs';
import { command, needTool, reportOf, root, run } from '../harness.mjs';
import { saved } from '../modules.mjs';
import { environmentOf } from '../node.mjs';
import { stacksOf } from '../stacks/report.mjs';

/**
 * It gives out the last freed address again, whatever the size, and touches no block. It fails for
 * a size of 2^30 or more, and its functions nest as libc's do.
 */
export const allocator = `
  (global $next (mut i32) (i32.const 1024)) (global $spare (mut i32) (i32.const 0))
  (func $dlmalloc (param $size i32) (result i32)
    (if (i32.ge_u (local.get $size) (i32.const 0x40000000)) (then (return (i32.const 0))))
    (if (global.get $spare) (then (global.get $spare) (global.set $spare (i32.const 0)) (br 1)))
    (global.set $next (i32.add (global.get $next) (i32.const 16)))
    (global.get $next))
  (func $dlfree (param i32) (global.set $spare (local.get 0)))
  (func $malloc (export "malloc") (param i32) (result i32) (return_call $dlmalloc (local.get 0)))
  (func $free (export "free") (param i32) (call $dlfree (local.get 0)))
  (func $calloc (param i32 i32) (result i32)
    (call $malloc (local.tee 0 (i32.mul (local.get 0) (local.get 1)))))
  (func $realloc (export "realloc") (param $old i32) (param $size i32) (result i32) (local $new i32)
    (if (i32.eqz (local.get $size)) (then (call $free (local.get $old)) (return (i32.const 0))))
    (if (i32.and (i32.ne (local.get $old) (i32.const 0)) (i32.le_u (local.get $size) (i32.const 16)))
      (then (return (local.get $old))))
    (if (local.tee $new (call $malloc (local.get $size))) (then (call $free (local.get $old))))
    (local.get $new))`;

/** Instructions that allocate a block and keep it. */
export const leak = (size) => `(drop (call $malloc (i32.const ${size})))`;

/** The path of a module that has the allocator after `imports`. */
export const withAllocator = (text, imports = '') =>
  translate('assemble', saved(`(module ${imports} ${allocator} ${text})`));

/** One metric by stack, without those that have none of it. */
export function byStack(profile, metric, ...options) {
  const { stacks } = stacksOf(profile, '--metric', metric, ...options);
  const rows = Object.entries(stacks).map(([names, { self }]) => [names, self]);
  return Object.fromEntries(rows.filter(([, self]) => self));
}

/** @param {string} profile */
export const isExact = (profile, ...options) =>
  reportOf(profile, ...options).metrics.every(({ accuracy }) => accuracy === 'exact');

/** Counts the heap under `run`, and gives the recording. */
export function heapOf(module, ...options) {
  const profile = saved('', 'heap.prof');
  run(command, ['run', '-q', '--count', 'heap', '-o', profile, ...options, module]);
  return profile;
}

const head = (module) => `
  import assert from 'node:assert/strict';
  import fs from 'node:fs';
  import * as threads from 'node:worker_threads';
  import * as scope from '${path.join(root, 'js/wasmscope.js')}';
  const module = new WebAssembly.Module(fs.readFileSync('${module}'));
  const start = (imports) => new WebAssembly.Instance(module, imports).exports;`;

/**
 * Two ways to run a script that has `module`, and `start(imports)` for its exports. `recorded` gives
 * the recording of `wasmscope node`. `collected` gives the options that report what the script has
 * passed to `keep`. Without a Node that has multiple memories the test is skipped, and the caller
 * returns.
 */
export function needHosts(t, node = needTool(t, 'node/node')) {
  if (!node) return undefined;
  return {
    recorded(module, script, ...options) {
      const host = saved(`${head(module)} const keep = () => {};\n${script}`, 'host.mjs');
      const cwd = path.dirname(host);
      run(command, ['node', '-q', '--count', 'heap', ...options, host], {
        cwd,
        env: environmentOf(node),
      });
      return path.join(cwd, 'wasmscope.prof');
    },
    collected(module, script) {
      const [copy, data] = [`${module}.counting`, saved('', 'heap.counts')];
      run(command, ['instrument', '-q', '--count', 'heap', module, '-o', copy]);
      const keep = `const keep = (exports) => fs.appendFileSync('${data}', scope.collect(exports));`;
      run(node, [saved(`${head(copy)} ${keep}\n${script}`, 'host.mjs')]);
      return [data, '--module', module];
    },
  };
}
