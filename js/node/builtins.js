// Node's own modules. Loading all that the preload changes would cost each thread up to 40 ms, which
// would show as the program's time, so each is changed when the program first asks for it.

// That happens amid the program's code, which may have changed Reflect, Map or Object.prototype.
const { set } = Reflect;

/** It goes around the hooks that a program may put on `require`. Node has it from 20.16. */
const loadDirectly = process.getBuiltinModule?.bind(process);

/** @type {Record<string, any>} */
const loaded = Object.create(null);

/** @param {string} name */
export const builtin = (name) => (loaded[name] ??= (loadDirectly ?? require)(name));

/** @type {Record<string, () => void>} By their entries in the list. */
const waiting = Object.create(null);

/** @type {string[]} Node adds to it when a module's code has run, and before anyone gets it. */
const loadList = Reflect.get(process, 'moduleLoadList') ?? [];
const entryOf = (/** @type {string} */ name) => `NativeModule ${name}`;

/**
 * An index that the list lacks is looked for in its prototype.
 * @type {(prototype: object, key: string | symbol, entry: unknown, list: unknown) => boolean}
 */
function noteLoad(prototype, key, entry, list) {
  const isSet = set(prototype, key, entry, list);
  if (typeof entry === 'string' && entry in waiting) {
    const change = waiting[entry];
    delete waiting[entry];
    change();
  }
  return isSet;
}

const canWait = Boolean(loadDirectly) && loadList.includes(entryOf('fs'));
if (canWait) {
  const handler = Object.setPrototypeOf({ set: noteLoad }, null);
  Object.setPrototypeOf(loadList, new Proxy(Object.getPrototypeOf(loadList), handler));
}

/** @param {string} name */
export const mayBeLoaded = (name) => !canWait || loadList.includes(entryOf(name));

/** @type {(name: string, change: () => void) => void} At most one for each name. */
export function whenLoaded(name, change) {
  if (mayBeLoaded(name)) change();
  else waiting[entryOf(name)] = change;
}
