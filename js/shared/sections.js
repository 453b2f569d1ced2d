// Reads the sections of a module.
import { textOf } from './text.js';

const codeSectionId = 10;

/**
 * Each section, as far as the bytes are well formed.
 * @param {Uint8Array} bytes
 */
function* sectionsOf(bytes) {
  let at = 8;
  const sized = () => {
    let size = 0;
    for (let scale = 1; at < bytes.length; scale *= 128) {
      size += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) break;
    }
    return bytes.subarray(at, at + size);
  };
  while (at < bytes.length) {
    const id = bytes[at++];
    const { length } = sized();
    const end = at + length;
    const name = id === 0 ? sized() : new Uint8Array();
    yield { id, name, payload: bytes.subarray(at + name.length, end) };
    at = end;
  }
}

/**
 * The payloads of the custom sections of that name.
 * @param {Uint8Array} bytes
 * @param {string} name
 */
export function sectionsNamed(bytes, name) {
  return [...sectionsOf(bytes)]
    .filter((section) => section.id === 0 && textOf(section.name) === name)
    .map((section) => section.payload);
}

/**
 * Glue makes many modules that only pass an import on, and they have nothing to measure.
 * @param {Uint8Array} bytes
 */
export function hasCode(bytes) {
  for (const { id, payload } of sectionsOf(bytes)) {
    if (id === codeSectionId) return payload.length > 1;
  }
  return false;
}
