// Stands in front of every way to compile a module.
import vm from 'node:vm';
import { watchCallers } from '../wasmscope.js';
import { countKind } from './folder.js';
import { watchSharedMemories } from './heaps.js';
import { watchCounting } from './instances.js';
import { intercept } from './intercept.js';
import { register, prepare } from './modules.js';
import { hasMultipleMemories } from './stores.js';

/** @typedef {import('./modules.js').Compilation} Compilation */

/** @type {WeakSet<object>} */
const covered = new WeakSet();

/**
 * The original is tried next, so that an invalid module fails with its own error.
 * @param {Compilation} compilation
 * @param {any} error
 */
function fallBack(compilation, error) {
  if (!compilation.counting || error?.name !== 'CompileError') throw error;
  const needsMemories = countKind === 'stacks' && !hasMultipleMemories;
  const hint = needsMemories ? '; --count stacks needs Node 22 or later' : '';
  compilation.refusal = `Node refuses its counting copy (${error.message})${hint}`;
  return compilation.original;
}

/** @type {Parameters<typeof intercept>[2]} */
function compileNow(proceed, args) {
  const [source, ...rest] = args;
  const compilation = prepare(source);
  if (!compilation) return proceed(...args);
  let module;
  try {
    module = proceed(compilation.counting ?? source, ...rest);
  } catch (error) {
    module = proceed(fallBack(compilation, error), ...rest);
  }
  register(compilation);
  return module;
}

/**
 * @param {(...args: any[]) => Promise<WebAssembly.Module>} compile
 * @param {Compilation | undefined} compilation
 * @param {unknown[]} args
 */
async function compileLater(compile, compilation, args) {
  if (!compilation) return compile(...args);
  // The program may change its buffer while the engine compiles.
  compilation.original = compilation.original.slice();
  const [source, ...rest] = args;
  const module = await compile(compilation.counting ?? source, ...rest).catch((error) =>
    compile(fallBack(compilation, error), ...rest),
  );
  register(compilation);
  return module;
}

/** @param {unknown} response */
function isStreamable(response) {
  return (
    response instanceof Response &&
    response.ok &&
    !response.bodyUsed &&
    response.headers.get('content-type') === 'application/wasm'
  );
}

/** @param {any} api The WebAssembly object of one context. */
function cover(api) {
  if (!api?.Module || covered.has(api)) return;
  covered.add(api);
  if (countKind === 'stacks' || countKind === 'heap') watchCallers(api);
  if (countKind === 'heap') watchSharedMemories(api);
  watchCounting(api);
  const { compile, instantiate } = api;
  /** @type {(compiling: Promise<WebAssembly.Module>, imports: unknown) => Promise<object>} */
  const withInstance = async (compiling, imports) => {
    const module = await compiling;
    return { module, instance: await instantiate(module, imports) };
  };
  /** @type {(response: Response, rest: unknown[]) => Promise<WebAssembly.Module>} */
  const compileResponse = async (response, rest) => {
    const bytes = await response.arrayBuffer();
    return compileLater(compile, prepare(bytes, response.url), [bytes, ...rest]);
  };

  intercept(api, 'Module', compileNow);
  intercept(api, 'compile', (proceed, args) => compileLater(proceed, prepare(args[0]), args));
  intercept(api, 'instantiate', (proceed, args) => {
    const [source, imports, ...rest] = args;
    const compilation = prepare(source);
    if (!compilation) return proceed(...args);
    return withInstance(compileLater(compile, compilation, [source, ...rest]), imports);
  });
  intercept(api, 'compileStreaming', async (proceed, [source, ...rest]) => {
    const response = await source;
    return isStreamable(response) ? compileResponse(response, rest) : proceed(response, ...rest);
  });
  intercept(api, 'instantiateStreaming', async (proceed, [source, imports, ...rest]) => {
    const response = await source;
    if (!isStreamable(response)) return proceed(response, imports, ...rest);
    return withInstance(compileResponse(response, rest), imports);
  });
}

/** Test runners and sandboxes make contexts, and each has a WebAssembly of its own. */
export function coverEntryPoints() {
  cover(globalThis.WebAssembly);
  const { runInContext } = vm.Script.prototype;
  /** @type {WeakSet<object>} */
  const contexts = new WeakSet();
  const lookUp = new vm.Script('this.WebAssembly');
  /** @param {any} context */
  const coverContext = (context) => {
    if (typeof context !== 'object' || !context || contexts.has(context)) return context;
    if (!vm.isContext(context)) return context;
    contexts.add(context);
    cover(runInContext.call(lookUp, context));
    return context;
  };
  intercept(vm, 'createContext', (proceed, args) => coverContext(proceed(...args)));
  intercept(vm.Script.prototype, 'runInContext', (proceed, args) => {
    coverContext(args[0]);
    return proceed(...args);
  });
}
