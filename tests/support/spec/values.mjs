// The values of a script. A number or vector is its bits, so that NaN payloads are exact.
// An engine gives a reference as 'null', `host N`, 'func', 'i31', 'struct', 'array' or 'opaque'.
import { bodiesOf, sectionsOf } from '../binary.mjs';
import { assemble } from './batch.mjs';

const quietNan = { 32: 0x7fc00000n, 64: 0x7ff8000000000000n };
const referenceKinds = { eq: ['i31', 'struct', 'array'] };

function integer(literal) {
  const magnitude = BigInt(literal.replace(/^[+-]|_/g, ''));
  return literal.startsWith('-') ? -magnitude : magnitude;
}

/** Leaves the rounding of float literals to Wasmtime's assembler, all in one go. */
export class FloatLiterals {
  /** @type {Map<string, {bits: bigint, mask: bigint}>} */
  #lanes = new Map();

  /** The lane's bits are known after `resolve`. */
  lane(width, literal) {
    const key = `f${width}.const ${literal}`;
    if (!this.#lanes.has(key)) this.#lanes.set(key, { bits: 0n, mask: (1n << BigInt(width)) - 1n });
    return this.#lanes.get(key);
  }

  resolve() {
    const [module] = assemble([`(module (func ${[...this.#lanes.keys()].join(' ')}))`]);
    const [body] = bodiesOf(sectionsOf(module));
    let at = 1;
    for (const [key, lane] of this.#lanes) {
      const isNarrow = key.startsWith('f32');
      lane.bits = isNarrow ? BigInt(body.readUInt32LE(at + 1)) : body.readBigUInt64LE(at + 1);
      at += isNarrow ? 5 : 9;
    }
  }
}

/** A lane matches a value that equals `bits` wherever `mask` is set. */
function laneOf(isFloat, width, literal, floats) {
  const all = (1n << BigInt(width)) - 1n;
  if (!isFloat) return { bits: integer(literal) & all, mask: all };
  if (literal === 'nan:canonical') return { bits: quietNan[width], mask: all >> 1n };
  if (literal === 'nan:arithmetic') return { bits: quietNan[width], mask: quietNan[width] };
  return floats.lane(width, literal);
}

/**
 * An argument or an expected result.
 * @param {any[]} form
 * @param {FloatLiterals} floats
 */
export function valueOf([head, ...rest], floats) {
  if (head === 'either') return { choices: rest.map((form) => valueOf(form, floats)) };
  const [type, kind] = head.split('.');
  if (type === 'ref') {
    const isHost = (kind === 'extern' || kind === 'host') && rest.length > 0;
    return { type, reference: isHost ? `host ${rest[0]}` : kind, heap: rest[0] };
  }
  const shape = type === 'v128' ? rest.shift() : type;
  const width = parseInt(shape.slice(1));
  const lanes = rest.map((literal) => laneOf(shape[0] === 'f', width, literal, floats));
  return { type, width: BigInt(width), lanes };
}

function joined({ lanes, width }, key) {
  return lanes.reduceRight((value, lane) => (value << width) | lane[key], 0n);
}

/** @returns {bigint} */
export function bitsOf(value) {
  return (value.bits ??= joined(value, 'bits'));
}

/** @param {bigint | string} actual */
export function matches(expected, actual) {
  if (expected.choices) return expected.choices.some((choice) => matches(choice, actual));
  if ((expected.type === 'ref') !== (typeof actual === 'string')) return false;
  if (expected.type !== 'ref') {
    return (actual & (expected.mask ??= joined(expected, 'mask'))) === bitsOf(expected);
  }
  if (expected.reference === 'extern') return actual !== 'null';
  return (referenceKinds[expected.reference] ?? [expected.reference]).includes(actual);
}
