// Writes the records of Pulley profiles, and reads their functions.

/**
 * @param {number | bigint} value
 * @param {4 | 8} size
 */
function fixed(value, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes.subarray(0, size);
}

/**
 * @param {number | bigint} address
 * @param {string | Buffer} name
 * @param {string} hex The bytecode; spaces are ignored.
 */
export function functionRecord(address, name, hex) {
  const parts = [Buffer.from(name), Buffer.from(hex.replaceAll(' ', ''), 'hex')];
  const sized = parts.flatMap((part) => [fixed(part.length, 4), part]);
  return Buffer.concat([Buffer.of(1), fixed(address, 8), ...sized]);
}

/** @param {(number | bigint)[]} addresses */
export function samplesRecord(addresses) {
  const items = Buffer.from(BigUint64Array.from(addresses, BigInt).buffer);
  return Buffer.concat([Buffer.of(2), fixed(addresses.length, 4), items]);
}

/**
 * The function records of a whole file, and its samples.
 * @param {Buffer} file
 */
export function splitProfile(file) {
  const functions = [];
  const samples = [];
  for (let at = 0; at < file.length;) {
    const start = at;
    if (file[at] === 1) {
      at += 13 + file.readUInt32LE(at + 9);
      at += 4 + file.readUInt32LE(at);
      functions.push(file.subarray(start, at));
    } else {
      const end = start + 5 + 8 * file.readUInt32LE(at + 1);
      for (at += 5; at < end; at += 8) samples.push(file.readBigUInt64LE(at));
    }
  }
  return { functions, samples };
}
