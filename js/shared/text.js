// Between text and bytes, with no more than every realm has: a worklet lacks TextDecoder.

/** @type {(bytes: Uint8Array) => string} A character for each byte. */
export function charactersOf(bytes) {
  const mostArguments = 8192;
  let text = '';
  for (let at = 0; at < bytes.length; at += mostArguments) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + mostArguments));
  }
  return text;
}

/** @type {(bytes: Uint8Array) => string} Of UTF-8, or else a character for each byte. */
export function textOf(bytes) {
  const characters = charactersOf(bytes);
  try {
    return decodeURIComponent(escape(characters));
  } catch {
    return characters;
  }
}

/** @param {string} hex In lower case. */
export function bytesOfHex(hex) {
  const digit = (/** @type {number} */ at) => (hex.charCodeAt(at) % 87) % 48;
  return new Uint8Array(hex.length / 2).map((_, i) => 16 * digit(2 * i) + digit(2 * i + 1));
}
