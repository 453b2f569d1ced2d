// Tells the command of each module that the program compiles.
import { builtin } from './builtins.js';
import { append, countKind, has, inFolder, put, readFileSync, threadName } from './folder.js';
import { fileHolding } from './names.js';
import { instrumented } from './requests.js';
import { callers } from './stack.js';

const codeSectionId = 10;

/**
 * @typedef {object} Compilation
 * @property {string} id Names the module's files in the folder.
 * @property {string} name Its path, where that is known.
 * @property {Uint8Array} original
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

/**
 * Node has wasm of its own, such as its HTTP parser. None is tiny, and taking a stack would double
 * the cost of a tiny module.
 * @param {Uint8Array} bytes
 */
const isForNodeItself = (bytes) =>
  bytes.length > 1024 && Boolean(callers(8)[0]?.includes('node:internal/deps/'));

/**
 * @param {unknown} source What the program wants compiled.
 * @param {string} [address] Where it came from.
 * @returns {Compilation | undefined} Nothing if there is nothing to measure.
 */
export function prepare(source, address) {
  /** @type {typeof import('node:util')} */
  const { types } = builtin('util');
  const isBuffer = types.isAnyArrayBuffer(source);
  if (!(isBuffer || ArrayBuffer.isView(source)) || source.byteLength === 0) return undefined;
  const bytes = isBuffer
    ? new Uint8Array(source)
    : new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (!hasCode(bytes) || isForNodeItself(bytes)) return undefined;
  const id = builtin('crypto').createHash('sha1').update(bytes).digest('hex');
  const lastPart = address?.replace(/[?#].*/s, '').match(/\/([\w.%+-]+)$/)?.[1];
  const name = fileHolding(bytes) ?? lastPart ?? `module-${id.slice(0, 8)}.wasm`;
  if (!has(`${id}.wasm`) && !put(`${id}.wasm`, bytes)) return undefined;
  if (countKind === 'heap' && !has(`${id}.path`)) put(`${id}.path`, name);
  return { id, name, original: bytes, ...instrumented(id) };
}

/** @type {Set<string>} */
const refused = new Set();
/** @type {Set<string>} */
const listed = new Set();

/**
 * A program can make thousands of modules, so only the first few get a note of their own.
 * @param {Compilation} compilation
 */
function noteRefusal({ id, name, refusal }) {
  const mostNotes = 3;
  if (refused.has(id)) return;
  const others = refused.add(id).size - mostNotes - 1;
  const subject =
    others > 0
      ? `${name} and ${others} more ran as they are, and are`
      : `${name} ran as it is, and is`;
  const file = `${threadName}.refusal-${Math.min(refused.size, mostNotes + 1)}.note`;
  put(file, `${subject} not counted${others > 0 ? `; for ${name}` : ''}: ${refusal}.`);
}

/**
 * Records a module that the engine has accepted.
 * @param {Compilation} compilation
 */
export function register(compilation) {
  if (compilation.refusal) {
    noteRefusal(compilation);
  } else if (!listed.has(compilation.id)) {
    const [size, name] = [Buffer.alloc(4), Buffer.from(compilation.name)];
    size.writeUInt32LE(name.length);
    append('modules', Buffer.concat([Buffer.from(compilation.id), size, name]));
    listed.add(compilation.id);
  }
}
