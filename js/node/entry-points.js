// Stands in front of the WebAssembly object of every context.
import vm from 'node:vm';
import { watchCompiling } from '../shared/compiling.js';
import { hasMultipleMemories } from '../shared/definitions.js';
import { watchCounting } from '../shared/instances.js';
import { intercept } from '../shared/intercept.js';
import { watchCallers } from '../wasmscope.js';
import { countKind } from './folder.js';
import { watchSharedMemories } from './heaps.js';
import { instanceHost } from './instances.js';
import { register, prepare } from './modules.js';

/** @type {WeakSet<object>} */
const covered = new WeakSet();

/** @param {string} message */
function explainRefusal(message) {
  const needsMemories = countKind === 'stacks' && !hasMultipleMemories;
  const hint = needsMemories ? '; --count stacks needs Node 22 or later' : '';
  return `Node refuses its counting copy (${message})${hint}`;
}

/** @param {any} api The WebAssembly object of one context. */
function cover(api) {
  if (!api?.Module || covered.has(api)) return;
  covered.add(api);
  if (countKind === 'stacks' || countKind === 'heap') watchCallers(api);
  if (countKind === 'heap') watchSharedMemories(api);
  watchCounting(api, instanceHost);
  watchCompiling(api, { prepare, register, explainRefusal });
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
