// Collects the counts of an instrumented instance, as docs/formats.md shows it.

/** @param {(index: number) => bigint} query The instance's export __query_instruments. */
export function collect(query) {
  const size = Number(query(0) >> 8n);
  const words = BigInt64Array.from({ length: Math.ceil(size / 8) }, (_, i) => query(i + 1));
  return new Uint8Array(words.buffer, 0, size);
}

/**
 * The fields of collected data, read as docs/formats.md defines them.
 * @param {Uint8Array} bytes
 */
export function countersOf(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset + 52);
  const [kind, flags, placement, codeOffset, imported, defined, blockCount] = Array.from(
    { length: 7 },
    (_, i) => view.getUint32(4 * i, true),
  );
  let word = 0;
  const next = () => view.getBigUint64(28 + 8 * word++, true);
  /** @type {(length: number) => number[]} */
  const take = (length) => Array.from({ length }, () => Number(next()));
  const [hash, codeHash] = [next(), next()];
  const choicesSize = flags & 2 ? Number(next()) : 0;
  const choices = bytes.subarray(104, 104 + choicesSize);
  word += Math.ceil(choicesSize / 8);
  return {
    ...{ kind, flags, placement, codeOffset, imported, hash, codeHash, choices },
    firstCalls: take(defined),
    calls: take(kind > 1 ? defined : 0),
    blocks: take(blockCount),
  };
}
