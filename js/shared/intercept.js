// Lets wasmscope see the program's calls of built-in functions.

// A program may replace these.
const { apply, construct, setPrototypeOf } = Reflect;

/**
 * Puts `around` in front of a function or a class, which keeps its name, members and prototype.
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: (...args: any[]) => any, args: any[], self: any) => any} around
 */
export function intercept(owner, name, around) {
  const original = owner[name];
  if (!original) return;
  const isClass = /^[A-Z]/.test(name);
  /** @type {ProxyHandler<Function>} */
  const handler = isClass
    ? {
        construct: (target, args, subclass) =>
          around((...given) => construct(target, given, subclass), args, undefined),
      }
    : {
        apply: (target, self, args) => around((...given) => apply(target, self, given), args, self),
      };
  // Or else a `get` that the program adds to Object.prototype would be a trap.
  setPrototypeOf(handler, null);
  owner[name] = new Proxy(original, handler);
  if (isClass) original.prototype.constructor = owner[name];
}
