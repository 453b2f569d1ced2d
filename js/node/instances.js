// Gives counting copies their counters, and hides what counting added to them.
import { countersOf, countInstances } from './counters.js';
import { note } from './folder.js';
import { frameTeller } from './frames.js';
import { intercept } from './intercept.js';
import { claimCounters, mark } from './marks.js';
import { originalSections } from './modules.js';
import { asWasmFunction } from './stores.js';

/** @typedef {import('./counters.js').Origin} Origin */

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
  const origin = section && JSON.parse(Buffer.from(section).toString());
  origins.set(module, origin);
  return origin;
}

/** @param {WebAssembly.ModuleImportDescriptor[]} all */
const ownImportsOf = (all) => all.filter(({ module }) => module !== addedImports);

/**
 * The program's imports are read when the engine asks, as often and in the order that it does.
 * @param {any} imports
 * @param {WebAssembly.Module} module
 * @param {() => object[]} makeAdded
 */
function withAddedImports(imports, module, makeAdded) {
  const isValid =
    imports === undefined
      ? ownImportsOf(allImportsOf(module)).length === 0
      : Object(imports) === imports;
  if (!isValid) return imports;
  /** @type {object[] | undefined} */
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

/** @param {WebAssembly.Exports} added */
function listenForMarks(added) {
  const [table, memory] = /** @type {any[]} */ (Object.values(added).slice(-2));
  const listener = asWasmFunction((address, size) => {
    const start = address >>> 0;
    mark(new Uint8Array(memory.buffer).subarray(start, start + (size >>> 0)));
  });
  table.set(0, listener);
  if (table.length > 1 && !hasMissedMarks) {
    hasMissedMarks = true;
    note('Marks set in a start function were not seen: that takes `run --count`.');
  }
}

/** @type {(origin: Origin, added: WebAssembly.Exports) => void} */
function tellFrames({ id }, added) {
  const name = Object.keys(added).find((key) => key.startsWith('__wasmscope_frames'));
  /** @type {WebAssembly.Table} */ (added[`${name}`]).set(0, asWasmFunction(frameTeller(id), 1));
}

/**
 * Every instance of a counting copy is made between these: the engine gets `imports`, and then
 * either `made` or `failed` gets what came of it.
 * @param {typeof WebAssembly} api
 * @param {WebAssembly.Module} module
 * @param {Origin} origin
 * @param {unknown} imports The program's.
 */
function beginInstance(api, module, origin, imports) {
  const counters = countersOf(origin);
  countInstances(counters, 1);
  claimCounters();
  return {
    imports: withAddedImports(imports, module, () => counters.makeImports(api, module, imports)),
    /** @param {WebAssembly.Instance} instance */
    made(instance) {
      const added = hideAddedExports(module, origin, instance);
      if (counters.keep?.(added)) countInstances(counters, -1);
      claimCounters();
      if (origin.heap) tellFrames(origin, added);
      if (origin.hasMarkers) listenForMarks(added);
      return instance;
    },
    /** @type {(error: any) => never} */
    failed(error) {
      const ranNoCode = /^(Link|Type|Range)Error$/.test(error?.name);
      if (ranNoCode && /^WebAssembly\./.test(error.message)) countInstances(counters, -1);
      throw error;
    },
  };
}

/** @param {any} api The WebAssembly object of one context. */
export function watchCounting(api) {
  const unwatched = { ...api, Instance: api.Instance };
  intercept(api.Module, 'imports', (proceed, args) =>
    originOf(args[0]) ? ownImportsOf(proceed(...args)) : proceed(...args),
  );
  intercept(api.Module, 'exports', (proceed, args) =>
    proceed(...args).slice(0, originOf(args[0])?.exportCount),
  );
  intercept(api.Module, 'customSections', (proceed, args) => {
    const origin = args[1] === undefined ? undefined : originOf(args[0]);
    return origin ? originalSections(origin.id, `${args[1]}`) : proceed(...args);
  });
  const property = { ...Object.getOwnPropertyDescriptor(api.Instance.prototype, 'exports') };
  intercept(property, 'get', (proceed, _, self) => visibleExports.get(self) ?? proceed());
  Object.defineProperty(api.Instance.prototype, 'exports', property);

  intercept(api, 'Instance', (proceed, args) => {
    const origin = originOf(args[0]);
    if (!origin) return proceed(...args);
    const { imports, made, failed } = beginInstance(unwatched, args[0], origin, args[1]);
    try {
      return made(proceed(args[0], imports));
    } catch (error) {
      return failed(error);
    }
  });
  intercept(api, 'instantiate', (proceed, args) => {
    const origin = originOf(args[0]);
    if (!origin) return proceed(...args);
    const { imports, made, failed } = beginInstance(unwatched, args[0], origin, args[1]);
    return proceed(args[0], imports).then(made, failed);
  });
}
