// Logs this thread's marks for the command, with the counters that changed before each.
// src/host/node/marks.h has the format.
import fs from 'node:fs';
import { isWithinLimits, lostMarks, markLimit, nameLimit } from '../shared/changes.js';
import { hasUnsavedCounts } from './counters.js';
import { append, threadName } from './folder.js';
import { changeRecords, newPlaceRecords, numbers } from './snapshots.js';

// A test may replace these.
const { readlinkSync } = fs;
const now = process.hrtime.bigint;

let markCount = 0;
let hasEnded = false;

function identity() {
  try {
    return numbers(process.pid, Number(readlinkSync('/proc/thread-self').split('/').at(-1)));
  } catch {
    return numbers(process.pid, Number(now() % 2n ** 31n));
  }
}

/** @type {(time: bigint, name: Uint8Array, places: Uint8Array[]) => void} */
function log(time, name, places) {
  const clock = new Uint8Array(BigUint64Array.of(time).buffer);
  const record = Buffer.concat([clock, numbers(name.length), name, ...places]);
  const head = markCount === 0 ? [identity()] : [];
  const bytes = Buffer.concat([...head, numbers(record.length), record]);
  if (!append(`${threadName}.marks`, bytes)) hasEnded = true;
}

/**
 * It never throws.
 * @param {string | Uint8Array} name
 */
export function mark(name) {
  if (hasEnded) return;
  try {
    if (markCount < markLimit && isWithinLimits() && !hasUnsavedCounts()) {
      const time = now();
      const bytes = Buffer.from(name.slice(0, nameLimit)).subarray(0, nameLimit);
      log(time, bytes, [...newPlaceRecords(), ...changeRecords()]);
      markCount++;
      return;
    }
  } catch {
    // The stack may be full, or the run over.
  }
  try {
    log(now(), Buffer.from(lostMarks), []);
  } catch {
    // The same.
  }
  hasEnded = true;
}

/** Says that the counters which were made since the last mark are this thread's too. */
export function claimCounters() {
  const places = markCount > 0 ? newPlaceRecords() : [];
  if (places.length > 0) log(0n, new Uint8Array(), places);
}
