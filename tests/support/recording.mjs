// A reader and a writer of recordings that follow docs/formats.md and share no code with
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
  const [metrics, stacks, values, marks, runs] = [[], [], [], [], []];
  const threads = [{}];
  let thread = 0;
  const sources = new Map();
  const run = { lost: 0, notes: [] };
  for (const { tag, version, payload } of chunksOf(file)) {
    const { take, number, optional, list, steps, bytes, text, left } = fieldsOf(payload);
    const next = (items) => assert.equal(number(), items.length);
    const numbered = (items, item) => (next(items), list(() => items.push(item())));
    const readers = {
      wsrc: () => assert.equal(String(take(12)), 'wasmscope\r\n\0'),
      srun: () => Object.assign(run, { rate: number(), command: text() }),
      runs() {
        const texts = { method: text(), command: text(), ending: text(), count: number() };
        const times = { startUp: number(), wall: number(), cpu: number() };
        runs.push({ ...texts, ...times, lost: number(), flags: number() });
      },
      metr() {
        next(metrics);
        const texts = { name: text(), unit: text(), method: text(), includes: text() };
        const kinds = { aggregation: number(), resolution: number(), accuracy: number() };
        metrics.push({ ...texts, ...kinds, rate: number(), flags: number() });
      },
      thrd() {
        thread = number();
        if (thread < threads.length) return;
        assert.equal(thread, threads.length);
        threads.push({ processNumber: number(), number: number(), process: text(), name: text() });
      },
      modl() {
        next(modules);
        const module = { hash: take(8), codeHash: take(8), codeOffset: number() };
        modules.push({ ...module, counts: [number(), number()], name: text(), path: text() });
      },
      func() {
        next(functions);
        const [guest, foreign] = [0, 6];
        const kind = number();
        const item = kind === guest ? { module: number(), index: number() } : { name: text() };
        if (kind === foreign) item.origin = text();
        if (kind === guest || kind === foreign) {
          item.native = { isa: number(), code: bytes(), rows: steps((at) => [at, optional()]) };
          item.native.label = text();
        }
        functions.push({ kind, ...item });
      },
      frms: () =>
        numbered(frames, () => ({ function: number(), offset: optional(), native: optional() })),
      smpl() {
        next(samples);
        let stack = [];
        steps((time) => {
          const weights = { running: number(), waiting: number() };
          stack = [...stack.slice(0, number()), ...list(number)];
          samples.push({ time, ...weights, stack, thread });
        });
      },
      stks: () =>
        numbered(stacks, () => {
          const [distance, frame] = [number(), number()];
          const parent = distance ? stacks.at(-distance) : { stack: [], thread: number() };
          return { stack: [...parent.stack, frame], thread: parent.thread };
        }),
      vals() {
        let time = 0;
        numbered(values, () => {
          const item = { metric: metrics[number()].name, ...stacks[number()], value: number() };
          const step = optional();
          return { ...item, time: step === null ? null : (time += step) };
        });
      },
      mark() {
        const mark = { time: number(), thread: number(), name: text(), method: text() };
        marks.push({ ...mark, runStart: number(), runEnd: number() });
      },
      gaps: () => (run.hasGaps = true),
      tckt: () => [number(), number()],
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
        if (number()) rows.forEach(number);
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
  const measured = { run, runs, metrics, threads, samples, values, marks };
  return { ...measured, modules, functions, frames, names, codes, sources };
}
