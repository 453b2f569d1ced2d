// Tells the command of each module that the program compiles.
import { hasCode } from '../shared/sections.js';
import { builtin } from './builtins.js';
import { append, countKind, has, inFolder, put, readFileSync, threadName } from './folder.js';
import { fileHolding } from './names.js';
import { instrumented } from './requests.js';
import { callers } from './stack.js';

/**
 * Its `id` names the module's files in the folder, and its `name` is its path, where that is known.
 * @typedef {import('../shared/compiling.js').Compilation & {id: string, name: string}} Compilation
 */

/** @param {string} id */
export const originalOf = (id) => readFileSync(inFolder(`${id}.wasm`));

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
