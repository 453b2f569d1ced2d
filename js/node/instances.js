// Keeps this thread's counting instances, and hides what counting added to them.
import threads from 'node:worker_threads';
import { collect } from '../wasmscope.js';
import { note, put } from './folder.js';
import { intercept } from './intercept.js';
import { originSection, originalSections } from './modules.js';

/**
 * The added export of each instance, by the id of its module.
 * @type {Map<string, WebAssembly.Exports[]>}
 */
const queries = new Map();

/** @type {WeakMap<WebAssembly.Instance, WebAssembly.Exports>} */
const visibleExports = new WeakMap();

// JavaScript never gets an instance whose start function does not return.
let unfinishedStarts = 0;

/**
 * @param {string} id
 * @param {WebAssembly.Instance} instance
 */
function adopt(id, instance) {
  unfinishedStarts--;
  const entries = Object.entries(instance.exports);
  if (!queries.has(id)) queries.set(id, []);
  queries.get(id)?.push(Object.fromEntries(entries.splice(-1)));
  const exports = Object.setPrototypeOf(Object.fromEntries(entries), null);
  visibleExports.set(instance, Object.freeze(exports));
  return instance;
}

/** @param {any} error */
function failedToStart(error) {
  const ranNoCode = /^(Link|Type|Range)Error$/.test(error?.name);
  if (ranNoCode && /^WebAssembly\./.test(error.message)) unfinishedStarts--;
  return error;
}

/** @param {any} api The WebAssembly object of one context. */
export function watchCounting(api) {
  const { customSections } = api.Module;
  /** @type {(module: unknown) => string | undefined} */
  const idOf = (module) => {
    if (Object.prototype.toString.call(module) !== '[object WebAssembly.Module]') return undefined;
    const [origin] = customSections(module, originSection);
    return origin && Buffer.from(origin).toString();
  };

  intercept(api.Module, 'exports', (proceed, args) =>
    idOf(args[0]) ? proceed(...args).slice(0, -1) : proceed(...args),
  );
  intercept(api.Module, 'customSections', (proceed, args) => {
    const id = args[1] === undefined ? undefined : idOf(args[0]);
    return id ? originalSections(id, `${args[1]}`) : proceed(...args);
  });
  const property = { ...Object.getOwnPropertyDescriptor(api.Instance.prototype, 'exports') };
  intercept(property, 'get', (proceed, _, self) => visibleExports.get(self) ?? proceed());
  Object.defineProperty(api.Instance.prototype, 'exports', property);

  intercept(api, 'Instance', (proceed, args) => {
    const id = idOf(args[0]);
    if (!id) return proceed(...args);
    unfinishedStarts++;
    try {
      return adopt(id, proceed(...args));
    } catch (error) {
      throw failedToStart(error);
    }
  });
  intercept(api, 'instantiate', (proceed, args) => {
    const id = idOf(args[0]);
    if (!id) return proceed(...args);
    unfinishedStarts++;
    return proceed(...args).then(
      (/** @type {WebAssembly.Instance} */ instance) => adopt(id, instance),
      (/** @type {unknown} */ error) => Promise.reject(failedToStart(error)),
    );
  });
}

/** A later call replaces what an earlier one saved. */
export function saveCounts() {
  for (const [id, instances] of queries) {
    const parts = instances.flatMap((instance) => {
      const [size, data] = [Buffer.alloc(4), collect(instance)];
      size.writeUInt32LE(data.length);
      return [size, data];
    });
    put(`${id}.${threads.threadId}.counts`, Buffer.concat(parts));
  }
  if (unfinishedStarts > 0) {
    note('A start function did not return, so Node gave no instance, and its counts are missing.');
  }
}
