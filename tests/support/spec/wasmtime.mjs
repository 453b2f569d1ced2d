// Carries out commands on Wasmtime. Every reference that goes in is null.
import { batch } from './batch.mjs';
import { bitsOf } from './values.mjs';

const valueSize = 17;
const kinds = { i32: 0, i64: 1, f32: 2, f64: 3, v128: 4, func: 5, extern: 6, any: 7 };

function encodeValue(value) {
  const bytes = Buffer.alloc(valueSize);
  if (value.type === 'ref') return bytes.fill(kinds[value.heap] ?? kinds.extern, 0, 1);
  bytes[0] = kinds[value.type];
  bytes.writeBigUInt64LE(BigInt.asUintN(64, bitsOf(value)), 1);
  bytes.writeBigUInt64LE(bitsOf(value) >> 64n, 9);
  return bytes;
}

function decodeValues(bytes) {
  return Array.from({ length: bytes.length / valueSize }, (_, i) => {
    const value = bytes.subarray(i * valueSize);
    const bits = value.readBigUInt64LE(1) | (value.readBigUInt64LE(9) << 64n);
    if (value[0] <= kinds.v128) return bits;
    return bits === 0n ? 'null' : value[0] === kinds.func ? 'func' : 'opaque';
  });
}

function encode({ verb, slot = 0, name = '', bytes, size, values = [] }) {
  const data = bytes ?? (size ? Buffer.alloc(size) : Buffer.concat(values.map(encodeValue)));
  return [verb, slot, name, data];
}

/** The outcome of each command, as runOnV8 gives it. */
export function runOnWasmtime(commands) {
  return batch('engine_batch', commands.map(encode)).map(([field, data], i) => {
    const ending = String(field);
    // The last line has the cause. Those before it are a backtrace, whose offsets move.
    if (ending !== 'return') return { ending, message: /.*$/.exec(String(data).trim())[0] };
    return { ending, results: commands[i].verb === 'collect' ? [data] : decodeValues(data) };
  });
}
