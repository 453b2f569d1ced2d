// Gives counting copies their counters, and hides what counting added to them.
import { asWasmFunction } from './definitions.js';
import { intercept } from './intercept.js';
import { sectionsNamed } from './sections.js';
import { charactersOf } from './text.js';

/** @typedef {import('./origin.js').Origin} Origin */

/**
 * One instance that is about to be made.
 * @typedef {object} Making
 * @property {(api: typeof WebAssembly, module: WebAssembly.Module, imports: unknown) => object}
 *   makeImports Those that counting added, given the program's.
 * @property {(added: WebAssembly.Exports) => void} made Takes the exports that counting added.
 * @property {(ranNoCode: boolean) => void} failed
 */

/**
 * @typedef {object} Host
 * @property {(origin: Origin) => Making} begin
 * @property {(id: string) => Uint8Array} originalOf
 * @property {(id: string) => (hint: number) => number} [frameTeller] For a heap: which JavaScript
 *   has called, as a number, or 0.
 * @property {(name: Uint8Array) => void} mark One that a module sets.
 * @property {() => void} missMarks A start function has set some.
 */

const originSection = 'wasmscope.origin';
const addedImports = '__wasmscope';

const {
  customSections,
  exports: allExportsOf,
  imports: allImportsOf,
} = globalThis.WebAssembly?.Module ?? {};

/** @type {WeakMap<object, Origin | undefined>} */
const origins = new WeakMap();

/** @type {WeakMap<WebAssembly.Instance, WebAssembly.Exports>} */
const visibleExports = new WeakMap();

/** @type {(module: any) => Origin | undefined} Nothing for all but a counting copy. */
function originOf(module) {
  if (origins.has(module)) return origins.get(module);
  if (Object.prototype.toString.call(module) !== '[object WebAssembly.Module]') return undefined;
  const section = customSections(module, originSection).at(-1);
  const origin = section && JSON.parse(charactersOf(new Uint8Array(section)));
  origins.set(module, origin);
  return origin;
}

/** @param {WebAssembly.ModuleImportDescriptor[]} all */
const ownImportsOf = (all) => all.filter(({ module }) => module !== addedImports);

/**
 * The program's imports are read when the engine asks, as often and in the order that it does.
 * @param {any} imports
 * @param {WebAssembly.Module} module
 * @param {() => object} makeAdded
 */
function withAddedImports(imports, module, makeAdded) {
  const isValid =
    imports === undefined
      ? ownImportsOf(allImportsOf(module)).length === 0
      : Object(imports) === imports;
  if (!isValid) return imports;
  /** @type {object | undefined} */
  let added;
  /** @type {ProxyHandler<object>['get']} */
  const get = (_, name) => (name === addedImports ? (added ??= makeAdded()) : imports?.[name]);
  return new Proxy({}, { get });
}

/**
 * @param {WebAssembly.Module} module
 * @param {Origin} origin
 * @param {WebAssembly.Instance} instance
 * @returns {WebAssembly.Exports} The exports that counting added, which the program does not see.
 */
function hideAddedExports(module, origin, instance) {
  const names = allExportsOf(module).slice(origin.exportCount);
  if (names.length === 0) return {};
  const all = instance.exports;
  const visible = Object.assign(Object.create(null), all);
  for (const { name } of names) delete visible[name];
  visibleExports.set(instance, Object.freeze(visible));
  return Object.fromEntries(names.map(({ name }) => [name, all[name]]));
}

let hasMissedMarks = false;

/** @type {(host: Host, added: WebAssembly.Exports) => void} */
function listenForMarks(host, added) {
  const [table, memory] = /** @type {any[]} */ (Object.values(added).slice(-2));
  const listener = asWasmFunction((address, size) => {
    const start = address >>> 0;
    host.mark(new Uint8Array(memory.buffer).subarray(start, start + (size >>> 0)));
  });
  table.set(0, listener);
  if (table.length > 1 && !hasMissedMarks) {
    hasMissedMarks = true;
    host.missMarks();
  }
}

/** @type {(host: Host, origin: Origin, added: WebAssembly.Exports) => void} */
function tellFrames(host, { id }, added) {
  if (!host.frameTeller) return;
  const name = Object.keys(added).find((key) => key.startsWith('__wasmscope_frames'));
  /** @type {WebAssembly.Table} */ (added[`${name}`]).set(
    0,
    asWasmFunction(host.frameTeller(id), 1),
  );
}

/**
 * Every instance of a counting copy is made between these: the engine gets `imports`, and then
 * either `made` or `failed` gets what came of it.
 * @param {Host} host
 * @param {typeof WebAssembly} api
 * @param {WebAssembly.Module} module
 * @param {Origin} origin
 * @param {unknown} imports The program's.
 */
function beginInstance(host, api, module, origin, imports) {
  const making = host.begin(origin);
  return {
    imports: withAddedImports(imports, module, () => making.makeImports(api, module, imports)),
    /** @param {WebAssembly.Instance} instance */
    made(instance) {
      const added = hideAddedExports(module, origin, instance);
      making.made(added);
      if (origin.heap) tellFrames(host, origin, added);
      if (origin.hasMarkers) listenForMarks(host, added);
      return instance;
    },
    /** @type {(error: any) => never} */
    failed(error) {
      const mayPrecedeCode = /^(Link|Type|Range)Error$/.test(error?.name);
      making.failed(mayPrecedeCode && /^WebAssembly\./.test(error.message));
      throw error;
    },
  };
}

/**
 * @param {any} api The WebAssembly object of one context.
 * @param {Host} host
 */
export function watchCounting(api, host) {
  const unwatched = { ...api, Instance: api.Instance };
  intercept(api.Module, 'imports', (proceed, args) =>
    originOf(args[0]) ? ownImportsOf(proceed(...args)) : proceed(...args),
  );
  intercept(api.Module, 'exports', (proceed, args) =>
    proceed(...args).slice(0, originOf(args[0])?.exportCount),
  );
  intercept(api.Module, 'customSections', (proceed, args) => {
    const origin = args[1] === undefined ? undefined : originOf(args[0]);
    if (!origin) return proceed(...args);
    const payloads = sectionsNamed(host.originalOf(origin.id), `${args[1]}`);
    return payloads.map((payload) => new Uint8Array(payload).buffer);
  });
  const property = { ...Object.getOwnPropertyDescriptor(api.Instance.prototype, 'exports') };
  intercept(property, 'get', (proceed, _, self) => visibleExports.get(self) ?? proceed());
  Object.defineProperty(api.Instance.prototype, 'exports', property);

  intercept(api, 'Instance', (proceed, args) => {
    const origin = originOf(args[0]);
    if (!origin) return proceed(...args);
    const { imports, made, failed } = beginInstance(host, unwatched, args[0], origin, args[1]);
    try {
      return made(proceed(args[0], imports));
    } catch (error) {
      return failed(error);
    }
  });
  intercept(api, 'instantiate', (proceed, args) => {
    const origin = originOf(args[0]);
    if (!origin) return proceed(...args);
    const { imports, made, failed } = beginInstance(host, unwatched, args[0], origin, args[1]);
    return proceed(args[0], imports).then(made, failed);
  });
}
