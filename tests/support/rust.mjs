// The Rust that scripts/setup installs, with the targets wasm32-wasip1 and wasm32-wasip2.
import path from 'node:path';

import { needTool, run } from './harness.mjs';

/**
 * Its programs, and an environment that has them first on the path. Without it the test is skipped,
 * and the caller returns.
 * @param {import('node:test').TestContext} t
 */
export function needRust(t) {
  const rustc = needTool(t, 'rustup/rustc');
  if (!rustc) return undefined;
  const folder = path.dirname(rustc);
  const hostLibraries = run(rustc, ['--print', 'target-libdir']).stdout.trim();
  return {
    rustc,
    cargo: path.join(folder, 'cargo'),
    llvmCov: path.join(hostLibraries, '../bin/llvm-cov'),
    llvmProfdata: path.join(hostLibraries, '../bin/llvm-profdata'),
    env: { ...process.env, PATH: `${folder}:${process.env.PATH}` },
  };
}
