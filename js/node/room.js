// Counting makes frames larger. So that the calls that fit without it still do, threads get more
// stack.
const growth = 4;

/** @param {import('./addon.js').Addon} addon */
export function widenMainStack(addon) {
  const given = process.execArgv.findLast((word) => /^--?stack[-_]size=\d+$/.test(word));
  const bytes = 1024 * Number(given?.split('=')[1] ?? 984);
  addon.widenStack(bytes, growth * bytes);
}

/** @param {import('node:worker_threads').WorkerOptions | undefined} options */
export function withWiderStack(options) {
  const given = options?.resourceLimits?.stackSizeMb;
  const stackSizeMb = growth * (typeof given === 'number' && given > 0 ? given : 4);
  const resourceLimits = { __proto__: options?.resourceLimits ?? null, stackSizeMb };
  return { __proto__: options ?? null, resourceLimits };
}
