// Sends this realm's marks, each after the counters that changed before it.
import { isWithinLimits, lostMarks, markLimit, nameLimit } from '../shared/changes.js';
import { intercept } from '../shared/intercept.js';
import { watchMarks, watchTimer } from '../shared/timers.js';
import { send, sendTogether } from './channel.js';
import { canCountParts, sendCounters } from './counters.js';

// A page may replace these, and a worklet has no `performance`.
const { performance } = globalThis;
const timeOrigin = performance?.timeOrigin ?? 0;
const now = performance?.now.bind(performance) ?? Date.now;

let markCount = 0;
let hasEnded = false;

/**
 * It never throws.
 * @param {string} name
 */
export function mark(name) {
  if (hasEnded) return;
  const time = timeOrigin + now();
  hasEnded = markCount++ === markLimit || !isWithinLimits() || !canCountParts();
  try {
    sendTogether(() => {
      if (!hasEnded) sendCounters();
      send({ kind: 'mark', time, name: hasEnded ? lostMarks : name.slice(0, nameLimit) });
    });
  } catch {
    // The stack may be full.
  }
}

export function watchTimers() {
  if (performance) watchMarks(performance, mark);
  watchTimer(console, 'time', mark);
  // The page's own profiles are only marks, so that it cannot end ours.
  for (const name of ['profile', 'profileEnd']) intercept(console, name, () => {});
  watchTimer(console, 'profile', mark);
}
