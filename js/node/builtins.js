// Node's own modules. Loading all that the preload changes would cost each thread up to 40 ms, which
// would show as the program's time, so each is changed when the program first asks for it.

/** @type {(name: string) => any} It goes around the hooks that a program may put on `require`. */
const load = process.getBuiltinModule?.bind(process) ?? require;

/** @type {Record<string, any>} */
const loaded = {};

/** @param {string} name */
export const builtin = (name) => (loaded[name] ??= load(name));

/** @type {Map<unknown, () => void>} By their entries in the list. */
const waiting = new Map();

/** @type {string[]} Node adds to it when a module's code has run, and before anyone gets it. */
const loadList = Reflect.get(process, 'moduleLoadList') ?? [];
const entryOf = (/** @type {string} */ name) => `NativeModule ${name}`;

/**
 * An index that the list lacks is looked for in its prototype.
 * @type {(prototype: object, key: string | symbol, entry: unknown, list: unknown) => boolean}
 */
function noteLoad(prototype, key, entry, list) {
  const isSet = Reflect.set(prototype, key, entry, list);
  const change = waiting.get(entry);
  if (waiting.delete(entry)) change?.();
  return isSet;
}

const isListed = loadList.includes(entryOf('fs'));
if (isListed) {
  Object.setPrototypeOf(loadList, new Proxy(Object.getPrototypeOf(loadList), { set: noteLoad }));
}

/** @param {string} name */
export const mayBeLoaded = (name) => !isListed || loadList.includes(entryOf(name));

/** @type {(name: string, change: () => void) => void} At most one for each name. */
export function whenLoaded(name, change) {
  if (mayBeLoaded(name)) change();
  else waiting.set(entryOf(name), change);
}
