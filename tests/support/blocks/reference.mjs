// Counts blocks the simple way, with its own decoder and no graph: a counter after each instruction
// that control may not simply pass, and one for each entry of each br_table.
import fs from 'node:fs';
import { bodiesOf, sectionsOf, translate, withBodies } from '../binary.mjs';
import { uleb } from '../leb.mjs';
import { saved } from '../modules.mjs';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const [ifOpcode, tableOpcode, division] = [0x04, 0x0e, 0x6e];
const conditionals = new Set([ifOpcode, 0x0d, 0xd5, 0xd6, 0xfb18, 0xfb19]);
const markers = new Set([0x02, 0x03, 0x05, 0x06, 0x07, 0x0b, 0x18, 0x19, 0x1f]);
const enders = new Set([0x00, ...range(0x02, 0x19), 0x1f, division, ...conditionals]);

// A letter for each immediate: number, type, float, double, labels or catch clauses.
const immediates = new Map(
  Object.entries({
    n: [0x07, 0x08, 0x09, 0x0c, 0x0d, 0x10, 0x12, 0x14, 0x15, 0x18, ...range(0x20, 0x26)].concat(
      range(0x3f, 0x42),
      [0xd0, 0xd2, 0xd5, 0xd6, 0xfb16, 0xfc0b, 0xfc11],
    ),
    nn: [0x11, 0x13, ...range(0x28, 0x3e), 0xfc0a, 0xfc0c, 0xfc0e],
    nnnn: [0xfb18, 0xfb19],
    t: [0x02, 0x03, 0x04, 0x06],
    tc: [0x1f],
    l: [tableOpcode],
    f: [0x43],
    d: [0x44],
  }).flatMap(([letters, opcodes]) => opcodes.map((opcode) => [opcode, letters])),
);

function decodeBody(body, base) {
  let at = 0;
  const number = () => {
    const byte = body[at++];
    return byte < 128 ? byte : byte - 128 + 128 * number();
  };
  const list = (item, extra = 0) => Array.from({ length: number() + extra }, item);
  const type = () => [0x63, 0x64].includes(number()) && number();
  const readers = {
    n: number,
    t: type,
    f: () => (at += 4),
    d: () => (at += 8),
    l: () => list(number, 1),
    c: () => list(() => [number() < 2 && number(), number()]),
  };
  list(() => [number(), type()]);
  const locals = body.subarray(0, at);
  const instructions = [];
  while (at < body.length) {
    const start = at;
    const opcode = body[at] >= 0xfb ? body[at++] * 256 + number() : body[at++];
    const [first] = [...(immediates.get(opcode) ?? '')].map((letter) => readers[letter]());
    const bytes = body.subarray(start, at);
    instructions.push({
      opcode,
      first,
      bytes,
      offset: base + start,
      isMarker: markers.has(opcode),
    });
  }
  return { locals, instructions, end: base + body.length };
}

/** The defined functions of a module. */
export function decode(bytes) {
  const bodies = bodiesOf(sectionsOf(bytes));
  return bodies.map((body) => decodeBody(body, body.byteOffset - bytes.byteOffset));
}

const constant = (value) => [0x41, ...uleb(value + 2 ** 28).slice(0, 4), 0];

/** Adds an item to a section, and gives how many it had. */
function append(sections, id, item) {
  const section = sections.find((candidate) => candidate.id === id);
  const size = section.payload.findIndex((byte) => byte < 128) + 1;
  const count = section.payload.subarray(0, size).reduceRight((sum, b) => sum * 128 + (b % 128), 0);
  const rest = section.payload.subarray(size);
  section.payload = Buffer.concat([Buffer.from(uleb(count + 1)), rest, Buffer.from(item)]);
  return count;
}

/** The index of a function that is appended to a module. */
function nextFunction(bytes, definedCount) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(bytes));
  return imports.filter(({ kind }) => kind === 'function').length + definedCount;
}

const byteLoops = `(module (memory 1)
  (func $copy (param $to i32) (param $from i32) (param $size i32) (local $at i32) (local $step i32)
    (local.set $step (select (i32.const 1) (i32.const -1) (i32.lt_u (local.get $to) (local.get $from))))
    (local.set $at (select (i32.const -1) (local.get $size) (i32.gt_s (local.get $step) (i32.const 0))))
    (loop (if (i32.lt_u (local.tee $at (i32.add (local.get $at) (local.get $step))) (local.get $size))
      (then
        (i32.store8 (i32.add (local.get $to) (local.get $at))
          (i32.load8_u (i32.add (local.get $from) (local.get $at))))
        (br 1)))))
  (func $fill (param $to i32) (param $byte i32) (param $size i32)
    (loop (if (local.get $size)
      (then
        (i32.store8 (i32.add (local.get $to) (local.tee $size (i32.sub (local.get $size) (i32.const 1))))
          (local.get $byte))
        (br 1))))))`;

/** The same program, with loops over bytes for memory.copy and memory.fill. */
export function withoutBulkMemory(original) {
  const functions = decode(original);
  const sections = sectionsOf(original);
  const first = nextFunction(original, functions.length);
  const calls = { 0xfc0a: [0x10, ...uleb(first)], 0xfc0b: [0x10, ...uleb(first + 1)] };
  const bodies = functions.map(({ locals, instructions }) =>
    Buffer.concat([
      locals,
      ...instructions.map(({ opcode, bytes }) => Buffer.from(calls[opcode] ?? bytes)),
    ]),
  );
  const loops = bodiesOf(sectionsOf(fs.readFileSync(translate('assemble', saved(byteLoops)))));
  const type = uleb(append(sections, 1, [0x60, 3, 0x7f, 0x7f, 0x7f, 0]));
  loops.forEach(() => append(sections, 3, type));
  return withBodies(sections, [...bodies, ...loops]);
}

// (index, address, last) -> index: counts at address + 4 * min(index, last), in memory 1.
const tally = Buffer.from(
  [
    '00',
    '2000 2002 2000 2002 49 1b 4102 74 2001 6a 2201',
    '2001 28420100 4101 6a 36420100',
    '2000 0b',
  ]
    .join('')
    .replaceAll(' ', ''),
  'hex',
);

/**
 * @param {Buffer} original A module with one memory of its own, and no recursion groups.
 * @returns The counting module, which exports the memory "reference", and a reader for that.
 */
export function instrumentSimply(original) {
  const functions = decode(original);
  const sections = sectionsOf(original);
  const tallyIndex = nextFunction(original, functions.length);
  let counterCount = 0;
  const callTally = (last) => {
    const address = 4 * counterCount;
    counterCount += last + 1;
    return [...constant(address), ...constant(last), 0x10, ...uleb(tallyIndex)];
  };
  const probe = () => [0x41, 0, ...callTally(0), 0x1a];

  const bodies = functions.map(({ locals, instructions }) => {
    const code = [...locals];
    let counter;
    for (const [i, instruction] of instructions.entries()) {
      if (i === 0 || enders.has(instructions[i - 1].opcode)) {
        counter = counterCount;
        code.push(...probe());
      }
      instruction.counter = counter;
      if (instruction.opcode === tableOpcode) {
        instruction.firstEntry = counterCount;
        code.push(...callTally(instruction.first.length - 1));
      }
      code.push(...instruction.bytes);
    }
    return Buffer.from(code);
  });
  append(sections, 3, uleb(append(sections, 1, [0x60, 3, 0x7f, 0x7f, 0x7f, 1, 0x7f])));
  append(sections, 5, [0, ...uleb(Math.ceil(counterCount / 2 ** 14))]);
  append(sections, 7, [9, ...Buffer.from('reference'), 2, 1]);

  const read = (memory) => {
    const counters = new Uint32Array(memory.buffer);
    return functions.map(({ instructions, end }) => ({
      calls: counters[instructions[0].counter],
      start: instructions[0].offset,
      end,
      instructions: instructions
        .filter(({ isMarker }) => !isMarker)
        .map(({ offset, counter }) => [offset, counters[counter]]),
      branches: instructions.flatMap((one, i) => branchesOf(one, instructions[i + 1], counters)),
    }));
  };
  return { bytes: withBodies(sections, [...bodies, tally]), read };
}

function branchesOf({ opcode, offset, counter, first, firstEntry }, next, counters) {
  if (conditionals.has(opcode)) {
    const passed = counters[next.counter];
    const arms = [counters[counter] - passed, passed];
    if (opcode === ifOpcode) arms.reverse();
    return arms.map((count, arm) => [offset, arm, count]);
  }
  if (opcode !== tableOpcode) return [];
  const arms = new Map();
  first.forEach((label, i) => arms.set(label, (arms.get(label) ?? 0) + counters[firstEntry + i]));
  return [...arms].sort(([a], [b]) => a - b).map((arm) => [offset, ...arm]);
}
