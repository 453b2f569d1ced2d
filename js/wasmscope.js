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
 * Proxies keep the names, members and prototypes of what they stand for.
 * @type {(api: any, name: string, handler: ProxyHandler<any>) => void}
 */
function replace(api, name, handler) {
  if (!(name in api)) return;
  api[name] = new Proxy(api[name], handler);
  if (handler.construct) api[name].prototype.constructor = api[name];
}

/** The events of the export that a module counting stacks has for its host. */
const events = { importStarts: 0, importEnds: 1, watches: 2, isAlone: 3 };

/** @typedef {(event: number, value?: number) => number} Tell */

/** @type {WeakMap<object, Function>} What each WebAssembly.Suspending was made of. */
const suspending = new WeakMap();
/** @type {WeakRef<Tell> | undefined} Of this thread's first instance, until there is a second. */
let onlyInstance;
let instanceCount = 0;

/** @type {(api: any, value: Function) => boolean} */
function isWasmFunction(api, value) {
  try {
    return Boolean(new api.Table({ element: 'anyfunc', initial: 1 }, value));
  } catch {
    return false;
  }
}

/**
 * The imports, which tell the instance when each JavaScript function starts and ends. They are read
 * when the engine asks, as often and in the order that it does.
 * @param {any} api
 * @param {any} imports
 * @param {WebAssembly.ModuleImportDescriptor[]} wanted
 * @param {{tell?: Tell}} instance Without `tell` while its start function runs.
 */
function telling(api, imports, wanted, instance) {
  const others = wanted.filter(({ kind }) => kind !== 'function');
  const otherKeys = new Set(others.map(({ module, name }) => JSON.stringify([module, name])));
  /** @type {(value: any) => unknown} */
  const wrap = (value) => {
    if (suspending.has(value)) return new api.Suspending(wrap(suspending.get(value)));
    if (typeof value !== 'function' || isWasmFunction(api, value)) return value;
    return (/** @type {unknown[]} */ ...args) => {
      const outer = instance.tell?.(events.importStarts);
      try {
        return value(...args);
      } finally {
        instance.tell?.(events.importEnds, outer);
      }
    };
  };
  /** @type {(object: any, change: (value: any, key: any) => unknown) => unknown} */
  const mapped = (object, change) =>
    Object(object) === object
      ? new Proxy({}, { get: (_, key) => change(object[key], key) })
      : object;
  return mapped(imports, (members, module) =>
    mapped(members, (value, name) =>
      otherKeys.has(JSON.stringify([module, name])) ? value : wrap(value),
    ),
  );
}

/**
 * Lets instances that count stacks tell a callback from a call that follows a trap, an exception or
 * a suspension. Call it before they are made. watchInstances does so itself.
 * @param {any} api The WebAssembly object of a context.
 */
export function watchCallers(api = WebAssembly) {
  const { compile, compileStreaming, instantiate, Table } = api;
  const { exports: exportsOf, imports: importsOf } = api.Module;
  const getExports = Object.getOwnPropertyDescriptor(api.Instance.prototype, 'exports')?.get;
  /** @type {(value: unknown) => boolean} */
  const isModule = (value) => ({}).toString.call(value) === '[object WebAssembly.Module]';

  /** @type {(module: any, imports: unknown) => {imports: unknown, made: (made: any) => any}} */
  const begin = (module, imports) => {
    /** @type {WebAssembly.ModuleImportDescriptor[][]} */
    const [imported, exported] = isModule(module)
      ? [importsOf(module), exportsOf(module)]
      : [[], []];
    // A reference can lead to another instance, whose failures the first would not see.
    if ([...imported, ...exported].some(({ kind }) => kind !== 'memory')) {
      onlyInstance?.deref()?.(events.isAlone, 0);
      onlyInstance = undefined;
      instanceCount++;
    }
    const added = exported.findLast(({ name }) => /^__wasmscope_callers(_\d+)?$/.test(name));
    if (!added) return { imports, made: (made) => made };
    /** @type {{tell?: Tell}} */
    const instance = {};
    return {
      imports: telling({ Table, Suspending: api.Suspending }, imports, imported, instance),
      made(made) {
        const tell = (instance.tell = getExports?.call(made)[added.name]);
        tell(events.watches);
        if (instanceCount === 1) {
          tell(events.isAlone, 1);
          onlyInstance = new WeakRef(tell);
        }
        return made;
      },
    };
  };
  /** @type {(module: unknown, imports: unknown) => Promise<WebAssembly.Instance>} */
  const instantiateModule = (module, wanted) => {
    const { imports, made } = begin(module, wanted);
    return instantiate(module, imports).then(made);
  };
  /** @type {(compiling: Promise<unknown>, imports: unknown) => Promise<object>} */
  const withInstance = async (compiling, imports) => {
    const module = await compiling;
    return { module, instance: await instantiateModule(module, imports) };
  };

  replace(api, 'Instance', {
    construct(target, [module, wanted], subclass) {
      const { imports, made } = begin(module, wanted);
      return made(Reflect.construct(target, [module, imports], subclass));
    },
  });
  replace(api, 'instantiate', {
    apply: (_, __, [source, imports, ...rest]) =>
      isModule(source)
        ? instantiateModule(source, imports)
        : withInstance(compile(source, ...rest), imports),
  });
  replace(api, 'instantiateStreaming', {
    apply: (_, __, [source, imports, ...rest]) =>
      withInstance(compileStreaming(source, ...rest), imports),
  });
  replace(api, 'Suspending', {
    construct(target, args, subclass) {
      const made = Reflect.construct(target, args, subclass);
      suspending.set(made, args[0]);
      return made;
    },
  });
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
  watchCallers();
  replace(WebAssembly, 'Instance', {
    construct: (target, args, subclass) => keep(Reflect.construct(target, args, subclass)),
  });
  for (const name of ['instantiate', 'instantiateStreaming']) {
    replace(WebAssembly, name, {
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
