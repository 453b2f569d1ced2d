// Finds which of this thread's counters have changed since it last looked. It reads them from the
// command's file, which is far quicker than asking for each global.
import fs from 'node:fs';
import { closeSync, inFolder, openSync } from './folder.js';
import { payloadOffset, payloadSizeOffset, places } from './stores.js';

// As in src/instrument/counters/history.h.
const [changedLimit, comparedLimit] = [2_000_000, 500_000_000];

const { readSync } = fs;

/** @type {(...values: number[]) => Uint8Array} */
export const numbers = (...values) => new Uint8Array(Uint32Array.from(values).buffer);

/** @type {Uint32Array[]} For each place. */
const seen = [];
let scratch = Buffer.alloc(0);
let [namedCount, changedCount, comparedCount] = [0, 0, 0];

export const isWithinLimits = () => changedCount < changedLimit && comparedCount < comparedLimit;

/** A record without changes for each place that has had none. */
export function newPlaceRecords() {
  const added = places.slice(namedCount);
  namedCount = places.length;
  return added.map(({ slice, offset }) => numbers(slice, offset, 0));
}

/**
 * Its counters file, in halves of words. It is valid until the next call.
 * @param {number} file
 * @param {import('./stores.js').Place} place
 */
function read(file, { slice, offset, size, head }) {
  /** @type {(at: number, length: number) => void} */
  const fill = (at, length) => {
    if (scratch.length < at + length) scratch = Buffer.alloc(2 * (at + length));
    const position = BigInt(slice) * 2n ** 32n + BigInt(offset);
    if (readSync(file, scratch, at, length, position) !== length) throw new Error('cut off');
  };
  // The head takes the place of the first global.
  const start = head.length && head.length - 8;
  if (head.length === 0) fill(0, payloadOffset);
  const used = head.length ? size : payloadOffset + scratch.readUInt32LE(payloadSizeOffset);
  fill(start, used);
  scratch.set(head);
  return new Uint32Array(scratch.buffer, scratch.byteOffset, (start + used) / 4);
}

/** @type {(before: Uint32Array, after: Uint32Array) => number[]} It updates `before`. */
function changesBetween(before, after) {
  const changes = [];
  for (let i = 0; i < after.length; i += 2) {
    if (before[i] === after[i] && before[i + 1] === after[i + 1]) continue;
    changes.push(i / 2, (before[i] = after[i]), (before[i + 1] = after[i + 1]));
  }
  return changes;
}

/** A record for each place that has changed. */
export function changeRecords() {
  if (places.length === 0) return [];
  const file = openSync(inFolder('counters'), 'r');
  try {
    return places.flatMap((place, i) => {
      const after = read(file, place);
      if (seen[i]?.length !== after.length) {
        const grown = new Uint32Array(after.length);
        grown.set(seen[i] ?? []);
        seen[i] = grown;
      }
      const changes = changesBetween(seen[i], after);
      changedCount += changes.length / 3;
      comparedCount += after.length / 2;
      if (changes.length === 0) return [];
      const head = numbers(place.slice, place.offset, changes.length / 3);
      return [head, new Uint8Array(Uint32Array.from(changes).buffer)];
    });
  } finally {
    closeSync(file);
  }
}
