// Hands each module to the command, and gets its counting copy.
import threads from 'node:worker_threads';
import {
  has,
  inFolder,
  note,
  put,
  readFileSync,
  renameSync,
  settings,
  writeFileSync,
} from './folder.js';
import { fileHolding } from './names.js';
import { callers } from './stack.js';

/** The section in which a counting copy has its original's id, for the threads that it is sent to. */
export const originSection = 'wasmscope.origin';

const codeSectionId = 10;

/**
 * @typedef {object} Arrival
 * @property {string} id Names the module's files in the folder.
 * @property {string} name Its path, where that is known.
 * @property {Uint8Array} [counting]
 * @property {string} [refusal] Why there is no counting copy.
 */

/**
 * Each section, as far as the bytes are well formed.
 * @param {Uint8Array} bytes
 */
function* sectionsOf(bytes) {
  let at = 8;
  const sized = () => {
    let size = 0;
    for (let scale = 1; at < bytes.length; scale *= 128) {
      size += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) break;
    }
    return bytes.subarray(at, at + size);
  };
  while (at < bytes.length) {
    const id = bytes[at++];
    const { length } = sized();
    const end = at + length;
    const name = id === 0 ? sized() : new Uint8Array();
    yield { id, name, payload: bytes.subarray(at + name.length, end) };
    at = end;
  }
}

/**
 * What WebAssembly.Module.customSections gives for the original.
 * @param {string} id
 * @param {string} name
 */
export function originalSections(id, name) {
  return [...sectionsOf(readFileSync(inFolder(`${id}.wasm`)))]
    .filter((section) => section.id === 0 && Buffer.from(name).equals(section.name))
    .map((section) => new Uint8Array(section.payload).buffer);
}

/**
 * Glue makes many modules that only pass an import on, and they have nothing to measure.
 * @param {Uint8Array} bytes
 */
function hasCode(bytes) {
  for (const { id, payload } of sectionsOf(bytes)) {
    if (id === codeSectionId) return payload.length > 1;
  }
  return false;
}

/** Node has wasm of its own, such as its HTTP parser. */
const isForNodeItself = () => Boolean(callers(8)[0]?.includes('node:internal/deps/'));

/** @param {string} id */
function instrumented(id) {
  const [original, copy] = [inFolder(`${id}.wasm`), inFolder(`${id}.counting`)];
  const unfinished = `${copy}.${threads.threadId}`;
  if (!has(`${id}.counting`)) {
    const args = ['instrument', '-q', '--count', settings.kind, original, '-o', unfinished];
    // Detached, so that a Ctrl-C which the program survives does not cost it a module.
    const options = { encoding: /** @type {const} */ ('utf8'), detached: true };
    const result = require('node:child_process').spawnSync(settings.command, args, options);
    if (result.status !== 0) {
      const cause = result.error?.message ?? (result.stderr || `ended by ${result.signal}`);
      return { refusal: cause.replace('wasmscope: ', '').replace(`${original}: `, '').trim() };
    }
    const sizes = [1 + originSection.length + id.length, originSection.length];
    writeFileSync(unfinished, String.fromCharCode(0, ...sizes) + originSection + id, { flag: 'a' });
    renameSync(unfinished, copy);
  }
  return { counting: readFileSync(copy) };
}

/**
 * @param {unknown} source What the program wants compiled.
 * @param {string} [address] Where it came from.
 * @returns {Arrival | undefined} Nothing if there is nothing to measure.
 */
export function admit(source, address) {
  const isBuffer = require('node:util').types.isAnyArrayBuffer(source);
  if (!(isBuffer || ArrayBuffer.isView(source)) || source.byteLength === 0) return undefined;
  const bytes = isBuffer
    ? new Uint8Array(source)
    : new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (!hasCode(bytes) || isForNodeItself()) return undefined;
  const id = require('node:crypto').createHash('sha1').update(bytes).digest('hex');
  const lastPart = address?.replace(/[?#].*/s, '').match(/\/([\w.%+-]+)$/)?.[1];
  const name = fileHolding(bytes) ?? lastPart ?? `module-${id.slice(0, 8)}.wasm`;
  if (!has(`${id}.wasm`)) put(`${id}.wasm`, bytes);
  return { id, name, ...(settings.kind ? instrumented(id) : {}) };
}

/**
 * Records a module that the engine has accepted.
 * @param {Arrival} arrival
 */
export function accept({ id, name, refusal }) {
  if (refusal) {
    note(`${name} ran as it is, and is not counted: ${refusal}.`);
  } else if (!has(`${id}.name`)) {
    put(`${id}.name`, name);
  }
}
