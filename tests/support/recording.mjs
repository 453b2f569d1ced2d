// A reader and a writer of recordings that follow docs/recording-format.md and share no code with
// wasmscope's own.
import assert from 'node:assert/strict';

/** Bit by bit, since Node has zlib.crc32 only from 20.15. */
function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** The {tag, version, payload} of each chunk. Unless told not to, it verifies their checksums. */
export function chunksOf(file, { checksums = true } = {}) {
  const chunks = [];
  for (let at = 0; at < file.length;) {
    const field = (offset) => file.readUInt32LE(at + offset);
    const payload = file.subarray(at + 20, at + 20 + field(8));
    if (checksums) assert.equal(field(12), crc32(payload));
    if (checksums) assert.equal(field(16), crc32(file.subarray(at, at + 16)));
    chunks.push({ tag: file.toString('latin1', at, at + 4), version: field(4), payload });
    at += 20 + payload.length;
  }
  return chunks;
}

/** A file of these chunks. */
export function fileOf(chunks, { checksums = true } = {}) {
  const encode = ({ tag, version = 1, payload }) => {
    const bytes = Buffer.concat([Buffer.alloc(20), Buffer.from(payload)]);
    bytes.write(tag);
    bytes.writeUInt32LE(version, 4);
    bytes.writeUInt32LE(bytes.length - 20, 8);
    if (checksums) bytes.writeUInt32LE(crc32(bytes.subarray(20)), 12);
    if (checksums) bytes.writeUInt32LE(crc32(bytes.subarray(0, 16)), 16);
    return bytes;
  };
  return Buffer.concat(chunks.map(encode));
}

function fieldsOf(payload) {
  let at = 0;
  const take = (size) => payload.subarray(at, (at += size));
  const number = () => {
    const byte = payload.readUInt8(at++);
    return byte < 128 ? byte : byte - 128 + 128 * number();
  };
  const optional = () => {
    const value = number();
    return value ? value - 1 : null;
  };
  const list = (item) => Array.from({ length: number() }, item);
  const steps = (item) => {
    let sum = 0;
    return list(() => item((sum += number())));
  };
  const bytes = () => take(number());
  const text = () => String(bytes());
  return { take, number, optional, list, steps, bytes, text, left: () => payload.length - at };
}

/** Everything in one whole recording. */
export function readRecording(file) {
  const [modules, functions, frames, samples] = [[], [], [], []];
  const [strings, positions, names, codes] = [[], [], [], []];
  const sources = new Map();
  const run = { lost: 0, notes: [] };
  for (const { tag, version, payload } of chunksOf(file)) {
    const { take, number, optional, list, steps, bytes, text, left } = fieldsOf(payload);
    const next = (items) => assert.equal(number(), items.length);
    const numbered = (items, item) => (next(items), list(() => items.push(item())));
    const readers = {
      wsrc: () => assert.equal(String(take(12)), 'wasmscope\r\n\0'),
      srun: () => Object.assign(run, { rate: number(), command: text() }),
      modl() {
        next(modules);
        const module = { hash: take(8), codeHash: take(8), codeOffset: number() };
        modules.push({ ...module, counts: [number(), number()], name: text(), path: text() });
      },
      func() {
        next(functions);
        if (number() !== 0) return functions.push({ name: text() });
        const place = { module: number(), index: number() };
        const native = { isa: number(), code: bytes(), rows: steps((at) => [at, optional()]) };
        return functions.push({ ...place, native });
      },
      frms: () =>
        numbered(frames, () => ({ function: number(), offset: optional(), native: optional() })),
      smpl() {
        next(samples);
        let stack = [];
        steps((time) => {
          const weights = { running: number(), waiting: number() };
          stack = [...stack.slice(0, number()), ...list(number)];
          samples.push({ time, ...weights, stack });
        });
      },
      lost: () => (run.lost += number()),
      note: () => run.notes.push(text()),
      done() {
        next(samples);
        Object.assign(run, { startUp: number(), wall: number(), cpu: number(), ending: text() });
      },
      strs: () => numbered(strings, text),
      posn: () =>
        numbered(positions, () => ({
          file: strings[optional()] ?? null,
          line: number(),
          function: strings[optional()] ?? null,
          inlinedAt: positions[optional()],
        })),
      name: () =>
        numbered(names, () => ({
          module: number(),
          index: number(),
          rank: number(),
          name: strings[number()],
          raw: strings[number()],
        })),
      code() {
        const [module, index] = [number(), number()];
        const offset = modules[module].codeOffset + number();
        const body = bytes();
        const rows = steps((at) => ({ offset: offset + at, position: positions[optional()] }));
        codes.push({ module, index, offset, body, rows });
      },
      text() {
        const name = strings[number()];
        take(8);
        steps((line) => sources.set(`${name}:${line}`, text()));
      },
    };
    assert.equal(version, 1);
    readers[tag]();
    assert.equal(left(), 0, tag);
  }
  return { run, modules, functions, frames, samples, names, codes, sources };
}
