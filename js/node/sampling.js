// Samples this thread with V8's profiler.
import inspector from 'node:inspector';
import threads from 'node:worker_threads';
import { note, put, settings } from './folder.js';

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
      else put(`${threads.threadId}.cpuprofile`, JSON.stringify(result.profile));
    });
    session.disconnect();
  };
}
