// The data that src/output/html writes into the page. An id is an index into a list, or -1 for none.

/**
 * @typedef {number | string} Count A string above 2^53.
 * @typedef {{path: string, name: string, isOwn?: boolean}} SourceFile If any is own, all figures are.
 * @typedef {[file: number, line: number, text: string | null]} SourceLine
 * @typedef {[file: number, line: number, inlinedAt: number, inlinedName: string | null,
 *   shortName: string | null]} Place
 * @typedef {[fn: number, place: number, offset: number, body: number, nativeOffset: number,
 *   lineCount?: Count]} Frame The count is how often its line ran, in all functions that hold it.
 * @typedef {{place: string, text?: string} | null} EditedLine
 * @typedef {[old: EditedLine, now: EditedLine]} Edit One is null if the line was added or removed.
 *
 * @typedef {object} ChangedLine
 * @property {number} fn
 * @property {FunctionInfo} shown It may be inlined into `fn`.
 * @property {number[]} hosts All the functions that it was compiled into.
 * @property {string} place
 * @property {string} [path]
 * @property {string} [statement]
 * @property {[edit: number, side: number]} [edit]
 * @property {Count} self
 * @property {Count} oldSelf
 *
 * @typedef {object} FunctionInfo A function of the profile, compiled or inlined.
 * @property {string} name
 * @property {string | null} [shortName] The name without type arguments and parameters.
 * @property {string} [mark] Tells it from others of its name.
 * @property {string} [remarks] In a comparison, such as that it was removed.
 * @property {string} [kind] Absent for a function of the guest.
 * @property {string} [module]
 * @property {number} [index]
 * @property {number} [file]
 * @property {number} [line]
 * @property {boolean} [hasCode] In the profile. The page may lack it.
 * @property {Count} [calls]
 * @property {boolean} [ran] Where calls were not counted.
 * @property {number} [order]
 * @property {number} [bytes]
 * @property {number} [bytesRun]
 * @property {number} [host] Of an inlined function that never ran: one that holds a copy.
 *
 * @typedef {object} TimelineData
 * @property {number} sliceMilliseconds
 * @property {number} sliceCount
 * @property {[milliseconds: number, name: string][]} marks
 *
 * @typedef {object} Series As src/profile/series.h declares it.
 * @property {number} number From 1, in the order of the profile.
 * @property {number} run As that of its metrics.
 * @property {string} module
 * @property {string} axis
 * @property {string} unit
 * @property {string[]} names
 * @property {number[][]} points
 *
 * @typedef {object} Metric As src/profile/metric.h declares it.
 * @property {string} name
 * @property {string} unit
 * @property {'size' | 'time'} [notation]
 * @property {string | null} [includes] The name of a metric whose values are also this one's.
 * @property {number} [run] Equal for metrics that were measured together.
 * @property {number} [resolution] 0 for whole functions, 1 for approximate lines, 2 for exact ones.
 * @property {boolean} [hasSelfByLine] Not so if it knows only the lines of calls.
 * @property {boolean} [knowsOnlyCalls] Beside another metric, its lines would read as costing 0.
 * @property {boolean} hasStacks
 * @property {boolean} [isComplete]
 * @property {boolean} [isOfExecutions] Its value at an instruction is that instruction's count.
 * @property {boolean} [isOfFile] Its values are bytes of the module, each from its frame's offset on.
 * @property {boolean} [saysOnlyWhatRan] It is 1 for each function that ran.
 * @property {boolean} [saysOnlyWhatIsCovered] It is 1 for each instruction that ran.
 * @property {number} [unitTime] The nanoseconds that a unit stands for, or 0.
 * @property {string} [timeMetric] While this one is chosen, the one to divide by counts.
 * @property {number} [timeEach] The nanoseconds that one unit of that makes for one execution.
 * @property {string} header Lines of facts, a blank line, and lines of cautions.
 * @property {TimelineData} [timeline]
 *
 * @typedef {object} ProfileData The block profile-0. A page with a switch to own code has this, the
 *   nodes, the samples and the gaps again, with "own-" before their names.
 * @property {string} title
 * @property {Metric[]} metrics The first is shown first. Number N has the block samples-N.
 * @property {Series[]} [series] The highest first.
 * @property {number} [seriesCount] With those that were left out.
 * @property {string[]} threads
 * @property {boolean} [withoutSources]
 * @property {string[]} notes
 * @property {Record<string, [ran: number, total: number]>} [coverage]
 * @property {boolean} [mayMissCode] Code with a count of 0 may have run.
 * @property {boolean} [mayMissFunctions] So may whole functions.
 * @property {boolean} [lacksCounts] Each count is 1 if the code ran at all.
 * @property {boolean} [hasInlined] Whether the coverage knows of inlined code.
 * @property {SourceFile[]} files
 * @property {FunctionInfo[]} functions
 * @property {Place[]} places
 * @property {SourceLine[]} [source] The lines of the places.
 * @property {Frame[]} [frames] A comparison has none: its nodes refer to functions.
 * @property {ChangedLine[]} [changedLines] This and the rest are present in a comparison, which has
 *   one metric, with the old samples in block 0 and the new ones in block 1.
 * @property {Edit[]} [edits] Of the source text.
 * @property {[old: Count, now: Count]} [scales] What one sample of each is worth.
 * @property {number} [noiseErrors] The standard errors that count as noise, if they are sampled.
 *
 * @typedef {object} GapsData The block gaps-0: what never ran, each with a function that holds it.
 * @property {Place[]} places
 * @property {SourceLine[]} source
 * @property {[host: number, place: number][]} lines
 * @property {[host: number, place: number][]} inlined Functions, at their lowest lines.
 * @property {[host: number, place: number, taken: number, ways: number][]} branches By line, where
 *   some ways were taken and some were not.
 *
 * @typedef {object} Listing
 * @property {number} start
 * @property {number[]} sizes
 * @property {string[]} texts
 * @property {number[]} origins For wasm, places; for native code, wasm offsets.
 * @property {number[]} depths
 * @property {(Count | null)[]} [counts]
 * @property {[row: number, arms: [arm: number, count: Count][]][]} [forks]
 *
 * @typedef {object} CodeData The block code-N of function N, with places of its own. The block
 *   omitted-0 has the number of functions whose code was left out.
 * @property {Place[]} places
 * @property {SourceLine[]} source The lines of the places, and their neighbours, in order.
 * @property {[place: number, count: Count][]} copies How often each copy of a line ran.
 * @property {[place: number, taken: number, ways: number][]} branches
 * @property {Listing} [wasm]
 * @property {(Listing & {id: number, isa: string, label?: string})[]} bodies Of machine code.
 */

/** @param {string} id */
export function hasBlock(id) {
  return document.getElementById(id) !== null;
}

/** @param {string} id */
function inflated(id) {
  const text = atob(document.getElementById(id)?.textContent ?? '');
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const deflated = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(deflated.pipeThrough(new DecompressionStream('deflate')));
}

/** @type {(id: string) => Promise<any>} */
export const readBlock = (id) => inflated(id).json();

/**
 * The columns of a block of signed LEB128 numbers.
 * @type {(id: string, width: number) => Promise<number[][]>}
 */
async function readColumns(id, width) {
  const bytes = new Uint8Array(await inflated(id).arrayBuffer());
  const columns = Array.from({ length: width }, () => /** @type {number[]} */ ([]));
  for (let at = 0, count = 0; at < bytes.length; count++) {
    let [value, scale] = [0, 1];
    do {
      value += (bytes[at] & 0x7f) * scale;
      scale *= 0x80;
    } while (bytes[at++] & 0x80);
    columns[count % width].push(bytes[at - 1] & 0x40 ? value - scale : value);
  }
  return columns;
}

/** @param {number[]} steps */
function addedUp(steps) {
  let sum = 0;
  return Int32Array.from(steps, (step) => (sum += step));
}

/**
 * The tree of all stacks. A parent comes before its children, and an outermost node has -1.
 * @param {string} prefix
 */
export async function readNodes(prefix) {
  const [distances, frames] = await readColumns(`${prefix}nodes-0`, 2);
  const parents = Int32Array.from(distances, (distance, id) => (distance ? id - distance : -1));
  return { parents, frames: addedUp(frames) };
}

/**
 * A metric's values. Slices mean something only if it has a timeline.
 * @param {string} prefix
 * @param {number} number
 * @param {Count} scale
 */
export async function readSamples(prefix, number, scale = 1) {
  const [threads, slices, nodes, highs, lows] = await readColumns(`${prefix}samples-${number}`, 5);
  const factor = BigInt(scale);
  const values = lows.map((low, i) => ((BigInt(highs[i]) << 32n) + BigInt(low)) * factor);
  return { threads, slices: addedUp(slices), nodes: addedUp(nodes), values };
}

/**
 * @typedef {Awaited<ReturnType<typeof readNodes>>} Nodes
 * @typedef {Awaited<ReturnType<typeof readSamples>>} Samples
 */

/** @type {(file: number, line: number) => string} */
export const sourceKey = (file, line) => `s${file}.${line}`;
/** The key of a function's code that has no line. */
export const NO_LINE = 'none';

/**
 * What follows a function's name.
 * @param {FunctionInfo} info
 */
export const markOf = ({ mark, remarks }) =>
  remarks ? `${mark ?? ''} (${remarks})`.trim() : (mark?.trim() ?? '');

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
