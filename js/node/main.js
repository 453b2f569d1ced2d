// What `wasmscope record` has Node load before the program, in every process and thread. The build
// bundles it into one CommonJS file, which is all that every Node 20 can preload.
import { logCode } from './addon.js';
import { followChildren } from './children.js';
import { saveCounts } from './counters.js';
import { atExit } from './exit.js';
import { coverEntryPoints } from './entry-points.js';
import { countKind, isMainThread, note, signIn } from './folder.js';
import { watchFiles } from './names.js';
import { watchTimers } from './timers.js';

const oldestNode = 20;
// As node:module is, which takes longer to load.
const loader = /** @type {typeof import('node:module')} */ (module.constructor);

delete require.cache[__filename];
// Node's test runner passes the options of NODE_OPTIONS on as arguments too, which loads this twice.
const wasLoaded = Symbol.for(__filename);
if (countKind && isMainThread) signIn('started');
if (parseInt(process.versions.node) < oldestNode) {
  note(`Node ${process.versions.node} is too old to profile: it takes ${oldestNode} or newer.`);
} else if (!process.versions.bun && !process.versions.deno && !(wasLoaded in loader)) {
  Object.defineProperty(loader, wasLoaded, { value: true });
  followChildren();
  watchFiles();
  watchTimers();
  if (countKind) {
    coverEntryPoints();
    atExit(() => {
      saveCounts();
      if (countKind === 'heap' && isMainThread) signIn('ended');
    });
  } else {
    logCode();
  }
  loader.syncBuiltinESMExports();
}
