// Takes modules apart and puts them together, independently of the code under test.
import path from 'node:path';
import { driver, run, scratch } from './harness.mjs';
import { readLeb, sized, uleb } from './leb.mjs';

const header = Buffer.from('\0asm\x01\0\0\0', 'latin1');
const exportId = 7;
const codeId = 10;

function cursor(bytes, at = 0) {
  const number = () => ([, at] = readLeb(bytes, at))[0];
  const sized = () => {
    const size = number();
    return bytes.subarray(at, (at += size));
  };
  return { number, sized, done: () => at >= bytes.length };
}

/** All but the custom sections. */
export function sectionsOf(bytes) {
  const sections = [];
  for (const input = cursor(bytes, header.length); !input.done();) {
    sections.push({ id: input.number(), payload: input.sized() });
  }
  return sections.filter(({ id }) => id !== 0);
}

export function exportNamesOf(bytes) {
  const input = cursor(sectionsOf(bytes).find(({ id }) => id === exportId).payload);
  return Array.from({ length: input.number() }, () => {
    const [name] = [input.sized(), input.number(), input.number()];
    return String(name);
  });
}

export function bodiesOf(sections) {
  const input = cursor(sections.find(({ id }) => id === codeId).payload);
  return Array.from({ length: input.number() }, input.sized);
}

/** A module of these sections, with other bodies. */
export function withBodies(sections, bodies) {
  const code = Buffer.concat([Buffer.from(uleb(bodies.length)), ...bodies.map(sized)]);
  const encode = ({ id, payload }) => [Buffer.of(id), sized(id === codeId ? code : payload)];
  return Buffer.concat([header, ...sections.flatMap(encode)]);
}

/** A module with nothing but these bodies, which need not be valid. */
export function moduleOfBodies(bodies) {
  const functions = Buffer.concat([Buffer.from(uleb(bodies.length)), Buffer.alloc(bodies.length)]);
  const types = Buffer.of(1, 0x60, 0, 0);
  const sections = [{ id: 1, payload: types }, { id: 3, payload: functions }, { id: codeId }];
  return withBodies(sections, bodies);
}

/** The path of what Wasmtime makes of a file; `action` is "assemble" or "compile". */
export function translate(action, file) {
  const output = path.join(scratch(), 'output');
  run(driver('engine_translate'), [action, file, output]);
  return output;
}

/** The lines of each function that the list_code driver lists. */
export function listCode(isa, file, input) {
  const parse = (line) => {
    const fields = line.split('\t');
    return { offset: +fields[0], size: +fields[1], depth: +fields[2], text: fields[3] };
  };
  const functions = run(driver('list_code'), [isa, file], { input }).stdout.split('\n\n');
  return functions.slice(0, -1).map((lines) => lines.split('\n').map(parse));
}
