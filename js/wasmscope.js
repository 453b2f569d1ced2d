// Collects the counts of modules that `wasmscope instrument` wrote, in a browser or in Node.

/** @typedef {WebAssembly.Instance | WebAssembly.Exports} Counting An instance, or its exports. */

const bytesForm = 1n;

/**
 * The added export is the last, and has a suffix if the module had taken its name.
 * @param {Counting} instance
 */
function queryOf(instance) {
  const exports = instance instanceof WebAssembly.Instance ? instance.exports : instance;
  const name = Object.keys(exports).findLast((key) => /^__query_instruments(_\d+)?$/.test(key));
  return name ? /** @type {(index: number) => bigint} */ (exports[name]) : undefined;
}

/** @param {Counting} instance */
function dataOf(instance) {
  const query = queryOf(instance);
  if (!query) throw new TypeError('not an instance of a module that `wasmscope instrument` wrote');
  const first = query(0);
  if (first !== 0n && (first & 0xffn) !== bytesForm) {
    throw new TypeError('the module hands over data of its own, and not counts');
  }
  const size = Number(first >> 8n);
  const words = new DataView(new ArrayBuffer(Math.ceil(size / 8) * 8));
  for (let i = 0; 8 * i < size; i++) words.setBigInt64(8 * i, query(i + 1), true);
  return new Uint8Array(words.buffer, 0, size);
}

/**
 * Joins collected data, such as that of a page and its workers. A report adds the parts up.
 * @param {...Uint8Array} parts
 */
export function join(...parts) {
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/**
 * What the instances have counted so far, as `wasmscope report --module ORIGINAL` reads it.
 * It resets nothing, so keep only an instance's latest data.
 * @param {...Counting} instances
 */
export function collect(...instances) {
  return join(...[...new Set(instances)].map(dataOf));
}

/**
 * Catches the instances that glue code hides. Call it before the glue runs, in each worker too.
 * @returns {WebAssembly.Instance[]} It grows by each counting instance that is made from now on.
 */
export function watchInstances() {
  /** @type {WebAssembly.Instance[]} */
  const instances = [];
  /** @param {WebAssembly.Instance | WebAssembly.WebAssemblyInstantiatedSource} result */
  const keep = (result) => {
    const instance = 'instance' in result ? result.instance : result;
    if (queryOf(instance)) instances.push(instance);
    return result;
  };
  // Proxies keep the names, members and prototypes of what they stand for.
  /** @type {any} */
  const api = WebAssembly;
  api.Instance = new Proxy(api.Instance, {
    construct: (target, args, subclass) => keep(Reflect.construct(target, args, subclass)),
  });
  api.Instance.prototype.constructor = api.Instance;
  for (const name of ['instantiate', 'instantiateStreaming'].filter((key) => key in api)) {
    api[name] = new Proxy(api[name], {
      apply: (target, self, args) => target.apply(self, args).then(keep),
    });
  }
  return instances;
}

/**
 * Has the browser save collected data as a download. It needs a page, and not a worker.
 * @param {Uint8Array<ArrayBuffer>} data
 */
export function save(data, name = 'wasmscope.counts') {
  if (data.length === 0) throw new RangeError('nothing was collected: no instance counts');
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([data], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
