// What the tests and the benchmark of the instrumenter share.
import fs from 'node:fs';
import path from 'node:path';
import { attempt, command, driver, run, scratch } from './harness.mjs';
import { sized, uleb } from './leb.mjs';
import { saved } from './modules.mjs';

export const kinds = ['order', 'calls', 'blocks'];

/** @typedef {number | Uint8Array | string} Piece A byte, bytes, or a name with its length. */

/** @param {Piece[]} pieces */
export function encode(...pieces) {
  return Buffer.concat(
    pieces.map((piece) => {
      if (typeof piece === 'number') return Buffer.of(piece);
      return typeof piece === 'string' ? sized(piece) : piece;
    }),
  );
}

/** @type {(value: number) => Buffer} */
export const number = (value) => Buffer.from(uleb(value));
/** @type {(id: number, ...pieces: Piece[]) => Buffer} */
export const section = (id, ...pieces) => encode(id, sized(encode(...pieces)));
/** @type {(...sections: Uint8Array[]) => Buffer} */
export const moduleOf = (...sections) => encode(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...sections);
/** @type {(count: number, ...pieces: Piece[]) => Buffer} */
export const repeated = (count, ...pieces) => {
  const bytes = encode(...pieces);
  return Buffer.alloc(count * bytes.length, bytes);
};

/**
 * A module of `count` functions without parameters or locals. The last is exported as "f".
 * @param {number} count
 * @param {Uint8Array} instructions Of each, without the last `end`.
 * @param {Uint8Array[]} definitions Sections that belong before the exports.
 */
export function moduleOfFunctions(count, instructions, ...definitions) {
  return moduleOf(
    section(1, 1, 0x60, 0, 0),
    section(3, number(count), repeated(count, 0)),
    ...definitions,
    section(7, 1, 'f', 0, number(count - 1)),
    section(10, number(count), repeated(count, sized(encode(0, instructions, 0x0b)))),
  );
}

/** @param {string} text A module, which is not validated. */
export function assembled(text) {
  const file = saved(text);
  run(driver('engine_translate'), ['assemble', file, file]);
  return fs.readFileSync(file);
}

/**
 * Runs the command, whatever comes of it.
 * @param {Uint8Array} bytes
 * @param {string} kind
 * @param {string[]} flags
 */
export function tryToInstrument(bytes, kind, ...flags) {
  const file = path.join(scratch(), 'out.wasm');
  const input = saved(bytes, 'app.wasm');
  return {
    file,
    ...attempt(command, ['instrument', '--count', kind, ...flags, input, '-o', file]),
  };
}

/**
 * The counting module, and the notices: what the command says before its last line.
 * @param {Uint8Array} bytes
 * @param {string} kind
 * @param {string[]} flags
 */
export function instrumented(bytes, kind, ...flags) {
  const file = path.join(scratch(), 'out.wasm');
  const input = saved(bytes, 'app.wasm');
  const { stderr } = run(command, ['instrument', '--count', kind, ...flags, input, '-o', file]);
  return { file, bytes: fs.readFileSync(file), notices: stderr.split('\n').slice(0, -2) };
}
