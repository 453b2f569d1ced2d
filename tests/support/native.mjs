// Machine code that Cranelift made, and our listings of it.
import fs from 'node:fs';
import { listCode, translate } from './binary.mjs';
import { run, thorough } from './harness.mjs';
import { saved } from './modules.mjs';

/** Whether a line is no instruction, not even an unknown one. */
export const isData = ({ text }) => /^\.(byte|long)/.test(text);

/**
 * Vector constants, a table of shift masks, jump tables of several lengths and a landing pad.
 * @param {string} more Further functions.
 */
export function moduleWithData(more = '') {
  const labels = (count) => Array.from({ length: count }, (_, i) => i % 3).join(' ');
  const functions = [1, 2, 3, 7, 40, 300].map(
    (count) => `(func (export "f${count}") (param i32 v128 f64) (result v128)
      loop block block block
        (br_table ${labels(count)} 3 (local.get 0))
      end (return (i8x16.shl (local.get 1) (local.get 0)))
      end (return (f64x2.splat (f64.neg (f64.add (local.get 2) (f64.const ${count}.1)))))
      end (try_table (catch_all 0) (drop (call 0 (i32.const 0) (local.get 1) (local.get 2)))) end
      (i8x16.popcnt (i32x4.mul (local.get 1) (v128.const i32x4 0xc3c3e8 0x55 ${count} -1))))`,
  );
  return translate('assemble', saved(`(module ${functions.join('\n')} ${more})`));
}

/** Adds what only AArch64 has: an island, where a bit test jumps too far, and a far table bound. */
export function moduleWithIsland() {
  return moduleWithData(`(memory 1)
    (func (export "island") (param i32 v128) (result v128)
      (v128.store (local.get 0) (v128.const i32x4 0xd65f03c0 0x14000001 0 0x58000020))
      (if (i32.and (local.get 0) (i32.const 4)) (then
        ${'atomic.fence '.repeat(9000)}))
      (i8x16.add (local.get 1) (v128.const i32x4 1 2 3 4)))
    (func (export "long_table") (param i32) (result i32)
      (block (block (br_table ${'0 1 '.repeat(2500)} 0 (local.get 0))) (return (i32.const 1)))
      (i32.atomic.rmw.add (local.get 0) (local.get 0)))`);
}

/**
 * The code and the lines of each function in an ELF image, or of a sample of many.
 * @param {string} objdump
 * @param {string} isa
 * @param {string} image
 */
export function listImage(objdump, isa, image) {
  const text = /\.text +\w+ +\w+ +\w+ +(\w+)/.exec(run(objdump, ['-h', image]).stdout);
  const symbols = [...run(objdump, ['-t', image]).stdout.matchAll(/^(\w+) .* F \.text\t(\w+)/gm)];
  const isSampled = symbols.length > 100 && !thorough;
  const ranges = symbols
    .filter((_, i) => !isSampled || i % 8 === 3)
    .map(([, address, size]) => [
      parseInt(text[1], 16) + parseInt(address, 16),
      parseInt(size, 16),
    ]);
  const listings = listCode(isa, image, ranges.map((range) => `${range.join(' ')}\n`).join(''));
  const bytes = fs.readFileSync(image);
  return ranges.map(([start, size], i) => ({
    code: bytes.subarray(start, start + size),
    lines: listings[i],
  }));
}
