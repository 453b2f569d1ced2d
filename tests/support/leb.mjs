// Unsigned LEB128 numbers, and bytes that follow their length.

/** @type {(value: number) => number[]} */
export const uleb = (value) =>
  value < 128 ? [value] : [(value % 128) + 128, ...uleb(Math.floor(value / 128))];

/**
 * @param {Uint8Array} bytes
 * @param {number} at
 * @returns {[value: number, end: number]}
 */
export function readLeb(bytes, at) {
  let value = 0;
  for (let scale = 1; ; scale *= 128) {
    value += (bytes[at] % 128) * scale;
    if (bytes[at++] < 128) return [value, at];
  }
}

/** @param {Uint8Array | string} content */
export function sized(content) {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  return Buffer.concat([Buffer.from(uleb(bytes.length)), bytes]);
}
