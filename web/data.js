// The data that src/output/html writes into the page. An id is an index into a list, or -1 for none.

/**
 * @typedef {number | string} Count A string above 2^53.
 * @typedef {{path: string, name: string}} SourceFile
 * @typedef {[file: number, line: number, inlinedAt: number, inlinedName: string | null,
 *   brief: string | null]} Place
 * @typedef {[fn: number, place: number, offset: number, nativeOffset: number]} Frame
 * @typedef {[parent: number, frame: number, value: Count, oldValue?: Count]} Stack
 * @typedef {{fn: number, routine: Routine, place: string, path?: string, statement?: string,
 *   self: Count, oldSelf: Count}} ChangedLine Its routine may be inlined into `fn`.
 *
 * @typedef {object} Routine A function of the profile, compiled or inlined.
 * @property {string} name
 * @property {string | null} [brief] The name without type arguments and parameters.
 * @property {string} [mark] Tells it from others of its name.
 * @property {string} [kind]
 * @property {string} [module]
 * @property {number} [index]
 * @property {number} [file]
 * @property {number} [line]
 * @property {boolean} [hasCode] In the profile. The page may lack it.
 * @property {Count} [calls]
 * @property {number} [order]
 * @property {number} [bytes]
 * @property {number} [bytesRun]
 *
 * @typedef {object} TimelineData
 * @property {number} sliceMilliseconds
 * @property {number} sliceCount
 * @property {[slice: number, node: number, value: Count][]} moments
 *
 * @typedef {object} ProfileData
 * @property {string} title
 * @property {string} unit
 * @property {boolean} hasStacks
 * @property {boolean} [seesInside] Whether it has values for places within a function.
 * @property {boolean} [withoutSources]
 * @property {string[]} facts
 * @property {string[]} cautions
 * @property {string[]} notes
 * @property {Record<string, [ran: number, total: number]>} [coverage] Of a counted profile.
 * @property {SourceFile[]} files
 * @property {Routine[]} functions
 * @property {Place[]} places
 * @property {string[]} [statements] The text of each place.
 * @property {Frame[]} frames
 * @property {Stack[]} nodes A parent comes before its children.
 * @property {TimelineData} [timeline]
 * @property {ChangedLine[]} [changedLines] Present when two profiles are compared.
 * @property {{errors: number, oldSample: number, newSample: number}} [noise] If they are sampled:
 *   the standard errors that count as noise, and what one sample of each is worth.
 *
 * @typedef {object} Listing
 * @property {number} start
 * @property {number[]} sizes
 * @property {string[]} texts
 * @property {number[]} origins For wasm, places; for native code, wasm offsets.
 * @property {string} [title]
 * @property {number[]} [depths]
 * @property {(Count | null)[]} [counts]
 * @property {[row: number, arms: [arm: number, count: Count][]][]} [forks]
 *
 * @typedef {object} CodeData One function's, with places of its own.
 * @property {Place[]} places
 * @property {[file: number, line: number, text: string | null, count: Count | null][]} source
 * @property {Listing} [wasm]
 * @property {Listing} [native]
 */

/** @param {string} id */
export function hasBlock(id) {
  return document.getElementById(id) !== null;
}

/**
 * @param {string} id
 * @returns {Promise<any>}
 */
export function readBlock(id) {
  const text = atob(document.getElementById(id)?.textContent ?? '');
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const deflated = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(deflated.pipeThrough(new DecompressionStream('deflate'))).json();
}

/**
 * A place and the calls that it was inlined at, innermost first.
 * @param {Place[]} places
 * @param {number} id
 */
export function placeChain(places, id) {
  const chain = [];
  for (; id >= 0; id = places[id][2]) chain.push(places[id]);
  return chain;
}
