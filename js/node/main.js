// What `wasmscope node` has Node load before the program, in every thread. The build bundles it
// into one CommonJS file, which is all that every Node 20 can preload.
import loader from 'node:module';
import threads from 'node:worker_threads';
import { saveCounts } from './counters.js';
import { saveAtEnd } from './endings.js';
import { coverEntryPoints } from './entry-points.js';
import { claimFolder, note, settings } from './folder.js';
import { watchFiles } from './names.js';
import { startSampling } from './sampling.js';
import { saveAtSignals, watchSignals } from './signals.js';

const oldestNode = 20;

/** A child process must not inherit the preload, and the program need not see it. */
function hidePreload() {
  for (let at; (at = process.execArgv.indexOf(__filename)) > 0;) {
    process.execArgv.splice(at - 1, 2);
  }
  delete require.cache[__filename];
}

// The thread of loader hooks may be sent a counting copy, which cannot run without its counters.
const isFollowed = settings.kind || !Reflect.get(threads, 'isInternalThread');

hidePreload();
if (parseInt(process.versions.node) < oldestNode) {
  note(`Node ${process.versions.node} is too old to profile: it takes ${oldestNode} or newer.`);
} else if (threads.workerData?.wasmscopeSignals) {
  watchSignals(threads.workerData.wasmscopeSignals);
} else if (isFollowed && claimFolder()) {
  if (threads.isMainThread) saveAtSignals();
  watchFiles();
  coverEntryPoints();
  saveAtEnd(settings.kind ? saveCounts : startSampling());
  loader.syncBuiltinESMExports();
}
