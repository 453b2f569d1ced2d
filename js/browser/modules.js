// Tells the command of each module that the realm compiles, and where that came from.
import { isStreamable } from '../shared/compiling.js';
import { intercept } from '../shared/intercept.js';
import { hasCode, sectionsNamed } from '../shared/sections.js';
import { charactersOf, textOf } from '../shared/text.js';
import { announceWasm, ask, send } from './channel.js';

/** @typedef {import('../shared/compiling.js').Compilation & {id: string}} Compilation */

// As in src/host/browser/modules.h.
const idSize = 16;

/** @type {Map<number, string>} The last download of each size. */
const downloads = new Map();

/** @param {PerformanceEntryList} entries */
function noteDownloads(entries) {
  for (const entry of /** @type {PerformanceResourceTiming[]} */ (entries)) {
    if (/^(fetch|xmlhttprequest|link|other)$/.test(entry.initiatorType)) {
      downloads.set(entry.decodedBodySize, entry.name);
    }
  }
}

// The realm's own list holds only 250, and the page may clear it.
const observer =
  globalThis.PerformanceObserver &&
  new PerformanceObserver((list) => noteDownloads(list.getEntries()));
observer?.observe({ type: 'resource' });

/** @type {(bytes: Uint8Array) => string} A guess that only names it, and leads to checked files. */
function addressOf(bytes) {
  noteDownloads(observer?.takeRecords() ?? []);
  return downloads.get(bytes.length) ?? '';
}

/**
 * Where a debug file may be: where the module says, and beside the module.
 * @type {(bytes: Uint8Array, section: string, address: string) => string[]}
 */
function linksOf(bytes, section, address) {
  const [payload] = sectionsNamed(bytes, section);
  const longestLink = 4096;
  if (!payload || payload.length > longestLink) return [];
  const link = textOf(payload.subarray(payload.findIndex((byte) => byte < 128) + 1));
  try {
    const base = /^http/.test(address) ? address : location.href;
    const stated = new URL(link, base);
    if (stated.protocol === 'data:') return [];
    return [...new Set([stated.href, new URL(`./${stated.pathname.split('/').pop()}`, base).href])];
  } catch {
    return [];
  }
}

/** @type {(bytes: Uint8Array, streamedFrom?: string) => {kind: string}} */
function describe(bytes, streamedFrom) {
  const url = streamedFrom || addressOf(bytes);
  const sections = ['external_debug_info', 'sourceMappingURL'];
  const links = Object.fromEntries(sections.map((name) => [name, linksOf(bytes, name, url)]));
  const message = { kind: 'module', url, isStreamed: Boolean(streamedFrom), links };
  return message;
}

/** @type {(source: any) => Uint8Array | undefined} Nothing if there is nothing to measure. */
function codeIn(source) {
  const isBuffer = /ArrayBuffer]$/.test(Object.prototype.toString.call(source));
  if (!(isBuffer || ArrayBuffer.isView(source)) || source.byteLength === 0) return undefined;
  const bytes = isBuffer
    ? new Uint8Array(source)
    : new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  return hasCode(bytes) ? bytes : undefined;
}

/** @type {import('../shared/compiling.js').Host} */
export const compilingHost = {
  prepare(source, address) {
    const original = codeIn(source);
    if (!original) return undefined;
    const answer = ask(describe(original, address), original);
    const counting = answer.length > idSize ? answer.subarray(idSize) : undefined;
    return { id: charactersOf(answer.subarray(0, idSize)), original, counting };
  },
  register: (/** @type {Compilation} */ { id, refusal }) => send({ kind: 'accepted', id, refusal }),
  explainRefusal: (message) => `the browser refuses its counting copy (${message})`,
};

/** @type {(source: unknown, streamedFrom?: string) => void} */
function show(source, streamedFrom) {
  announceWasm();
  const bytes = codeIn(source);
  if (bytes) send(describe(bytes, streamedFrom), bytes);
}

/** For sampling, where the engine gets each module as it is. */
export function showModules() {
  for (const name of ['Module', 'Instance', 'compile', 'instantiate']) {
    intercept(WebAssembly, name, (proceed, args) => {
      show(args[0]);
      return proceed(...args);
    });
  }
  for (const name of ['compileStreaming', 'instantiateStreaming']) {
    intercept(WebAssembly, name, async (proceed, [source, ...rest]) => {
      const response = await source;
      const copy = isStreamable(response) && !response.body?.locked ? response.clone() : undefined;
      const showing = copy?.arrayBuffer().then(
        (bytes) => show(bytes, response.url),
        () => {}, // The engine reports a download that fails.
      );
      return (await Promise.all([proceed(response, ...rest), showing]))[0];
    });
  }
}
