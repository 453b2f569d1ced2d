// Samples this thread with V8's profiler.
import inspector from 'node:inspector';
import urls from 'node:url';
import threads from 'node:worker_threads';
import { note, put, settings } from './folder.js';

/** @param {inspector.Profiler.Profile} profile */
function saveProfile(profile) {
  // The preload's path differs from run to run, so its frames would never match in a diff or merge.
  const ownUrls = [__filename, urls.pathToFileURL(__filename).href];
  for (const { callFrame } of profile.nodes) {
    if (ownUrls.includes(callFrame.url)) callFrame.url = 'wasmscope:preload';
  }
  put(`${threads.threadId}.cpuprofile`, JSON.stringify(profile));
}

/** @returns {() => void} Stops and saves, the first time that it is called. */
export function startSampling() {
  const session = new inspector.Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', { interval: Math.round(1e6 / settings.rate) });
  session.post('Profiler.start');
  let stopped = false;
  return () => {
    if (stopped) return;
    stopped = true;
    // A session with its own thread is answered at once.
    session.post('Profiler.stop', (error, result) => {
      if (error) note(`V8 gave no samples of a thread: ${error.message}.`);
      else saveProfile(result.profile);
    });
    session.disconnect();
  };
}
