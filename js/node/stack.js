// Who called the preload.

/**
 * The innermost frames outside the preload, whatever the program has done to Error.
 * @param {number} limit Counts the preload's own frames too.
 */
export function callers(limit) {
  const saved = {
    prepareStackTrace: Error.prepareStackTrace,
    stackTraceLimit: Error.stackTraceLimit,
  };
  const hadFormatter = Object.hasOwn(Error, 'prepareStackTrace');
  Reflect.set(Error, 'prepareStackTrace', undefined);
  Reflect.set(Error, 'stackTraceLimit', limit);
  const { stack = '' } = new Error();
  for (const [key, value] of Object.entries(saved)) Reflect.set(Error, key, value);
  if (!hadFormatter) Reflect.deleteProperty(Error, 'prepareStackTrace');
  return stack
    .split('\n')
    .slice(1)
    .filter((frame) => !frame.includes('wasmscope:preload'));
}
