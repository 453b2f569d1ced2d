// A module laid out as Go's linker does it, but of a few hundred bytes, and a goroutine's stack.
import { assembled } from '../support/instrument.mjs';

const fields = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const words = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);

const names = ['runtime.goexit', 'main.work', 'runtime.morestack', 'wasm_pc_f_loop'];
const addressOf = (place, pc) => (4096 + place) * 65536 + pc;

/** Each value holds for one pc. */
const series = (...values) =>
  Buffer.from([
    ...values.flatMap((value, i) => {
      const change = value - (values[i - 1] ?? -1);
      return [change < 0 ? -2 * change - 1 : 2 * change, 1];
    }),
    0,
  ]);

/** @param {boolean} isOld Whether it has the layout of Go 1.18. */
function memoryOf(isOld) {
  const start = 8;
  const text = [...names, 'main.inlined', ''].join('\0');
  const texts = Buffer.from(text.padEnd(80, '\0'));
  const allSeries = [series(0, 16), Buffer.of(2, 6, 0), series(3, 4, 9, 5, 6, 7)];
  allSeries.push(Buffer.of(0, 2, 2, 1, 1, 3, 0));
  const at = allSeries.map((_, i) => 1 + Buffer.concat(allSeries.slice(0, i)).length);
  const values = Buffer.concat([Buffer.of(0), ...allSeries], 40);
  const records = names.map((name, place) => {
    const entry = isOld ? addressOf(place, 0) : 4096 + place;
    const head = [entry, text.indexOf(name), 0, 0, name === 'main.work' ? at[0] : 0, at[1], at[2]];
    return fields(...head, 3, 0, ...(isOld ? [] : [3]), 4 << 24, 0, 0, at[3], -1, -1, -1, 0);
  });
  const index = records.map((record, i) => fields(record.readUInt32LE(), 32 + i * record.length));
  const parts = [texts, fields(0, 0), Buffer.from('main.go\0'), values];
  const offsets = [0, 1, 2, 3, 4].map((i) => 72 + Buffer.concat(parts.slice(0, i)).length);
  const header = [fields(isOld ? 0xfffffff0 : 0xfffffff1, 0x08010000), words(4, 1, 0, ...offsets)];
  const table = Buffer.concat([...header, ...parts, ...index, ...records]);
  const callee = text.indexOf('main.inlined');
  const inlined = isOld ? fields(0, 0, 0, callee, 1, 0) : fields(0, callee, 1, 8, 0, 0);
  const description = words(start, start + 72, ...Array(38).fill(0), start + table.length);
  return Buffer.concat([table, inlined, description]);
}

const call = (pc, callee) => `
  (global.set 0 (local.tee 1 (i32.sub (local.get 1) (i32.const 8))))
  (i64.store (local.get 1) (i64.const ${addressOf(1, pc)}))
  (call ${callee} (i32.const 0)) (local.set 1 (global.get 0)) br_if $unwind`;

const moduleWith = (memory) =>
  assembled(`(module (table 4100 funcref) (elem (i32.const 4096) 0 1 2 3) (memory 1)
    (global (mut i32) (i32.const 0)) (global (mut i64) (i64.const 0)) (global (mut i64) (i64.const 0))
    (func (param i32) (result i32) i32.const 1)
    (func (param i32) (result i32) (local i32) (local.set 1 (global.get 0))
      block $unwind loop $top block block block (br_table 0 0 0 0 1 2 (local.get 0)) end
      (if (i32.eqz (local.get 1)) (then ${call(0, 2)}))
      (global.set 0 (local.tee 1 (i32.sub (local.get 1) (i32.const 16)))) ${call(4, 1)}
      end (if (local.get 1) (then (local.set 0 (i32.const 4)) (br $top)))
      end (return (i32.const 0)) end unreachable end i32.const 1)
    (func (param i32) (result i32) i32.const 1)
    (func (export "_start") (drop (call_indirect (param i32) (result i32) (i32.const 0) (i32.const 4097))))
    (data (i32.const 8) "${memory.toString('hex').replace(/../g, '\\$&')}"))`);

/** main.work, which has called itself. */
const stack = Buffer.concat([
  fields(1000, 1080, 0, 0),
  words(0, 0, 0, addressOf(1, 4), 0, 0, addressOf(0, 1), 0, 0, 0, 0),
]);

export function goModules() {
  const seed = (isOld) =>
    Buffer.concat([stack, Buffer.from('--MODULE'), moduleWith(memoryOf(isOld))]);
  return { 'go-1.18': seed(true), 'go-1.26': seed(false) };
}
