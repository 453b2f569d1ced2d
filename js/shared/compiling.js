// Stands in front of every way to compile a module, and gives the engine its counting copy instead.
import { intercept } from './intercept.js';

/**
 * @typedef {object} Compilation
 * @property {Uint8Array} original
 * @property {Uint8Array} [counting]
 * @property {string} [refusal] Why there is no counting copy.
 */

/**
 * @typedef {object} Host
 * @property {(source: unknown, address?: string) => Compilation | undefined} prepare Gives nothing
 *   if there is nothing to measure.
 * @property {(compilation: any) => void} register Takes one that the engine has accepted.
 * @property {(message: string) => string} explainRefusal Given the engine's error for a copy.
 */

/**
 * The original is tried next, so that an invalid module fails with its own error.
 * @type {(host: Host, compilation: Compilation, error: any) => Uint8Array}
 */
function fallBack(host, compilation, error) {
  if (!compilation.counting || error?.name !== 'CompileError') throw error;
  compilation.refusal = host.explainRefusal(error.message);
  return compilation.original;
}

/** @type {(host: Host, proceed: (...args: any[]) => object, args: unknown[]) => object} */
function compileNow(host, proceed, args) {
  const [source, ...rest] = args;
  const compilation = host.prepare(source);
  if (!compilation) return proceed(...args);
  let module;
  try {
    module = proceed(compilation.counting ?? source, ...rest);
  } catch (error) {
    module = proceed(fallBack(host, compilation, error), ...rest);
  }
  host.register(compilation);
  return module;
}

/**
 * @param {Host} host
 * @param {(...args: any[]) => Promise<WebAssembly.Module>} compile
 * @param {Compilation | undefined} compilation
 * @param {unknown[]} args
 */
async function compileLater(host, compile, compilation, args) {
  if (!compilation) return compile(...args);
  // The program may change its buffer while the engine compiles.
  compilation.original = compilation.original.slice();
  const [source, ...rest] = args;
  const module = await compile(compilation.counting ?? source, ...rest).catch((error) =>
    compile(fallBack(host, compilation, error), ...rest),
  );
  host.register(compilation);
  return module;
}

/** @type {(response: unknown) => response is Response} */
export function isStreamable(response) {
  // It may be of another frame.
  if (Object.prototype.toString.call(response) !== '[object Response]') return false;
  const { ok, bodyUsed, headers } = /** @type {Response} */ (response);
  return ok && !bodyUsed && headers.get('content-type')?.toLowerCase() === 'application/wasm';
}

/**
 * @param {any} api The WebAssembly object of one context.
 * @param {Host} host
 */
export function watchCompiling(api, host) {
  const { compile, instantiate } = api;
  /** @type {(compiling: Promise<WebAssembly.Module>, imports: unknown) => Promise<object>} */
  const withInstance = async (compiling, imports) => {
    const module = await compiling;
    return { module, instance: await instantiate(module, imports) };
  };
  /** @type {(response: Response, rest: unknown[]) => Promise<WebAssembly.Module>} */
  const compileResponse = async (response, rest) => {
    const bytes = await response.arrayBuffer();
    return compileLater(host, compile, host.prepare(bytes, response.url), [bytes, ...rest]);
  };

  intercept(api, 'Module', (proceed, args) => compileNow(host, proceed, args));
  intercept(api, 'compile', (proceed, args) =>
    compileLater(host, proceed, host.prepare(args[0]), args),
  );
  intercept(api, 'instantiate', (proceed, args) => {
    const [source, imports, ...rest] = args;
    const compilation = host.prepare(source);
    if (!compilation) return proceed(...args);
    return withInstance(compileLater(host, compile, compilation, [source, ...rest]), imports);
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
