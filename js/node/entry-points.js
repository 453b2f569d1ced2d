// Stands in front of every way to compile a module.
import vm from 'node:vm';
import { watchCallers } from '../wasmscope.js';
import { hasMultipleMemories } from './counters.js';
import { inFolder, readFileSync, settings } from './folder.js';
import { watchCounting } from './instances.js';
import { intercept } from './intercept.js';
import { accept, admit } from './modules.js';

/** @typedef {import('./modules.js').Arrival} Arrival */

/** @type {WeakSet<object>} */
const covered = new WeakSet();

/**
 * The original is tried next, so that an invalid module fails with its own error.
 * @param {Arrival} arrival
 * @param {any} error
 */
function fallBack(arrival, error) {
  if (!arrival.counting || error?.name !== 'CompileError') throw error;
  const needsMemories = settings.kind === 'stacks' && !hasMultipleMemories;
  const advice = needsMemories ? '; --count stacks needs Node 22 or later' : '';
  arrival.refusal = `Node refuses its counting copy (${error.message})${advice}`;
  return readFileSync(inFolder(`${arrival.id}.wasm`));
}

/** @type {Parameters<typeof intercept>[2]} */
function compileNow(proceed, args) {
  const [source, ...rest] = args;
  const arrival = admit(source);
  if (!arrival) return proceed(...args);
  let module;
  try {
    module = proceed(arrival.counting ?? source, ...rest);
  } catch (error) {
    module = proceed(fallBack(arrival, error), ...rest);
  }
  accept(arrival);
  return module;
}

/**
 * @param {(...args: any[]) => Promise<WebAssembly.Module>} compile
 * @param {Arrival | undefined} arrival
 * @param {unknown[]} args
 */
async function compileLater(compile, arrival, args) {
  if (!arrival) return compile(...args);
  const [source, ...rest] = args;
  const module = await compile(arrival.counting ?? source, ...rest).catch((error) =>
    compile(fallBack(arrival, error), ...rest),
  );
  accept(arrival);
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
  if (settings.kind === 'stacks') watchCallers(api);
  if (settings.kind) watchCounting(api);
  const { compile, instantiate } = api;
  /** @type {(compiling: Promise<WebAssembly.Module>, imports: unknown) => Promise<object>} */
  const withInstance = async (compiling, imports) => {
    const module = await compiling;
    return { module, instance: await instantiate(module, imports) };
  };
  /** @type {(response: Response, rest: unknown[]) => Promise<WebAssembly.Module>} */
  const compileResponse = async (response, rest) => {
    const bytes = await response.arrayBuffer();
    return compileLater(compile, admit(bytes, response.url), [bytes, ...rest]);
  };

  intercept(api, 'Module', compileNow);
  intercept(api, 'compile', (proceed, args) => compileLater(proceed, admit(args[0]), args));
  intercept(api, 'instantiate', (proceed, args) => {
    const [source, imports, ...rest] = args;
    const arrival = admit(source);
    if (!arrival) return proceed(...args);
    return withInstance(compileLater(compile, arrival, [source, ...rest]), imports);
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
