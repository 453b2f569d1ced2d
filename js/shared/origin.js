// What a counting copy of src/instrument/hosted_copy.h asks of its host.
import { bytesOfHex } from './text.js';

/**
 * As in src/instrument/options.h.
 * @typedef {{memorySize: number, ownStart: number, ownEnd: number, isShared: boolean}} HeapLayout
 */

/**
 * What a counting copy says of itself, for any thread that it is sent to.
 * @typedef {object} Origin
 * @property {string} id
 * @property {number} exportCount The original's. Added exports come last.
 * @property {number} memoryCount Of the memories that the original defines.
 * @property {string} memories Its memory section, in hex.
 * @property {'memory' | 'globals' | 'helper' | 'own'} form These four as in src/instrument/options.h.
 * @property {number} address
 * @property {number} size
 * @property {string} data In hex.
 * @property {HeapLayout} [heap]
 * @property {string} helper In hex, if it reaches the counters' memory through that module.
 * @property {boolean} hasMarkers Then its last exports are those of src/instrument/mark_hook.h.
 */

// In a counters file.
export const [payloadSizeOffset, payloadOffset] = [40, 52];

/**
 * @param {WebAssembly.Memory} memory
 * @param {string} data As an origin has it.
 */
export function storeData(memory, data) {
  const bytes = bytesOfHex(data);
  const view = new DataView(bytes.buffer);
  for (let at = 0, end; at < bytes.length; at = end) {
    end = at + 8 + view.getUint32(at + 4, true);
    new Uint8Array(memory.buffer).set(bytes.subarray(at + 8, end), view.getUint32(at, true));
  }
}

/** @type {(memory: WebAssembly.Memory, address: number) => Uint8Array} The counters file there. */
export function countersAt({ buffer }, address) {
  const payloadSize = new DataView(buffer, address).getUint32(payloadSizeOffset, true);
  return new Uint8Array(buffer, address, payloadOffset + payloadSize);
}
