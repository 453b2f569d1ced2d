// Finds which of this thread's counters have changed since it last looked. It reads them from the
// command's file, which is far quicker than asking for each global.
import fs from 'node:fs';
import { changesBetween } from '../shared/changes.js';
import { payloadOffset, payloadSizeOffset } from '../shared/origin.js';
import { closeSync, inFolder, openSync } from './folder.js';
import { places } from './stores.js';

const { readSync } = fs;

/** @type {(...values: number[]) => Uint8Array} */
export const numbers = (...values) => new Uint8Array(Uint32Array.from(values).buffer);

/** @type {Uint32Array[]} For each place. */
const seen = [];
let scratch = Buffer.alloc(0);
let namedCount = 0;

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
      if (changes.length === 0) return [];
      const head = numbers(place.slice, place.offset, changes.length / 3);
      return [head, new Uint8Array(Uint32Array.from(changes).buffer)];
    });
  } finally {
    closeSync(file);
  }
}
