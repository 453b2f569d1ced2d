// What `wasmscope browse` has each page, frame and worker run before anything else. The build bundles
// it, and src/host/browser/visit.c wraps that in a function that has the kind of counting.
import { watchCompiling } from '../shared/compiling.js';
import { watchCounting } from '../shared/instances.js';
import { watchCallers } from '../wasmscope.js';
import { binding, kind, receive } from './channel.js';
import { instanceHost, saveCounts } from './counters.js';
import { endWorker, listenForLeaving, watchEndings } from './endings.js';
import { watchTimers } from './marks.js';
import { compilingHost, showModules } from './modules.js';
import { startProfile } from './samples.js';

if (typeof binding === 'function') {
  // What the command calls. It takes the place of the binding.
  const value = Object.freeze({ receive, save: saveCounts, endWorker, listenForLeaving });
  const hidden = { enumerable: false, writable: false, configurable: false };
  Object.defineProperty(globalThis, '__wasmscope', { value, ...hidden });
  if (kind) {
    if (kind === 'stacks' || kind === 'heap') watchCallers(WebAssembly);
    watchCounting(WebAssembly, instanceHost);
    watchCompiling(WebAssembly, compilingHost);
  } else {
    showModules();
    startProfile();
  }
  watchTimers();
  watchEndings();
} else {
  // A frame's first document can hand its global object on to the next.
  binding?.listenForLeaving();
}
