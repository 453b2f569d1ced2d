// Emscripten, with the Binaryen that it needs.
import path from 'node:path';
import { needTool, run } from './harness.mjs';

/** Its environment. Without it the test is skipped, and the caller returns. */
export function needEmscriptenEnv(t) {
  const [emcc, wasmOpt] = ['emscripten/emcc', 'binaryen/wasm-opt'].map((name) => needTool(t, name));
  if (!emcc || !wasmOpt) return undefined;
  return {
    ...process.env,
    PATH: `${path.dirname(emcc)}:${process.env.PATH}`,
    EM_BINARYEN_ROOT: path.join(wasmOpt, '../..'),
  };
}

/** A function that runs it with -O2 -g, which later flags override; or the same skip. */
export function needEmscripten(t, compiler = 'emcc') {
  const env = needEmscriptenEnv(t);
  const flags = ['-O2', '-g', ...(compiler === 'emcc' ? ['-sDEFAULT_TO_CXX=0'] : [])];
  // The first builds on a machine compile Emscripten's libraries, one after the other.
  const timeout = 1_800_000;
  return env && ((cwd, ...args) => run(compiler, [...flags, ...args], { cwd, env, timeout }));
}
