// Tells an instance that counts its heap which JavaScript called it, as a number for a list of frames.
import path from 'node:path';
import vm from 'node:vm';
import { builtin } from './builtins.js';
import { append } from './folder.js';

// As in src/instrument/passes/heap/runtime/runtime.h.
const hintOfAllocator = 1;

// Taking a stack costs microseconds, which would swamp a small export that is called all the time.
const mostCallsOfOthers = 20_000;
const [mostFrames, otherFrames] = [8, 9];
const unnamed = '[JavaScript]';

const { runInNewContext } = vm;
const folder = process.cwd();

/** @type {(() => NodeJS.CallSite[]) | undefined} It has a context, and so an Error, of its own. */
let takeStack;
/** @type {Map<string, number>} */
const numbers = new Map();
/** @type {Map<string, string>} */
const shortNames = new Map();

/** @param {string} file */
function shorten(file) {
  const whole = file.startsWith('file:') ? builtin('url').fileURLToPath(file) : file;
  const short = whole.startsWith(`${folder}/`) ? path.relative(folder, whole) : whole;
  shortNames.set(file, short);
  return short;
}

/** A line for each frame above the wasm, as far as any other wasm, outermost first. */
function describeCallers() {
  takeStack ??= runInNewContext(`
    Error.stackTraceLimit = ${mostFrames + otherFrames};
    Error.prepareStackTrace = (_, sites) => sites;
    () => new Error().stack`);
  const lines = [];
  /** @type {string | undefined} */
  let wasmFile;
  for (const site of takeStack?.() ?? []) {
    const file = site.getScriptNameOrSourceURL() ?? '';
    if (!file || /^(node:|wasmscope:preload)/.test(file)) continue;
    // The innermost frame that is left is the instance's. A streamed module has its URL.
    const isWasm = file === (wasmFile ??= file) || file.startsWith('wasm://');
    if (isWasm && lines.length > 0) break;
    if (isWasm) continue;
    const place = `${shortNames.get(file) ?? shorten(file)}:${site.getLineNumber()}`;
    lines.push(`${site.getFunctionName() || '(anonymous)'} (${place})`.replaceAll('\n', ' '));
  }
  return lines.slice(0, mostFrames).reverse().join('\n');
}

/**
 * It is a hash, so that all threads agree. The command notices if two lists have the same.
 * @param {string} text
 */
function numberOf(text) {
  let number = numbers.get(text);
  if (number) return number;
  const bytes = Buffer.from(text);
  number = bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 1 || 1;
  append(
    'frames',
    Buffer.concat([new Uint8Array(Uint32Array.of(number, bytes.length).buffer), bytes]),
  );
  numbers.set(text, number);
  return number;
}

/** @type {Map<string, number[]>} By module and hint. */
const callCounts = new Map();

/**
 * @param {string} id The module's.
 * @returns {(hint: number) => number} It never throws, and gives 0 for no frames.
 */
export function frameTeller(id) {
  const counts = callCounts.get(id) ?? [];
  callCounts.set(id, counts);
  return (hint) => {
    try {
      const isSpent = hint !== hintOfAllocator && counts[hint] >= mostCallsOfOthers;
      if (isSpent) return numberOf(unnamed);
      counts[hint] = (counts[hint] ?? 0) + 1;
      const text = describeCallers();
      return text ? numberOf(text) : 0;
    } catch {
      return 0; // The stack may be full.
    }
  };
}
