// Finds the last point at which a thread that ends in order can still have run wasm.
import { isMainThread, put } from './folder.js';
import { intercept } from '../shared/intercept.js';

/**
 * Each context has its own classes of errors, and a stack overflow is an ordinary RangeError.
 * @param {any} error
 */
const mayBeTrap = (error) =>
  (error?.name === 'RuntimeError' && error.message !== 'unreachable') ||
  error?.message === 'Maximum call stack size exceeded';

/** @param {() => void} finish It follows the program's own listeners, and is called once. */
export function atExit(finish) {
  let hasExited = false;
  const finishOnce = () => {
    if (!hasExited) finish();
    hasExited = true;
  };
  let followsMonitor = false;
  intercept(process, 'emit', (proceed, args) => {
    const isMonitor = args[0] === 'uncaughtExceptionMonitor';
    if (isMonitor && mayBeTrap(args[1])) put('trapped');
    const isUncaught = isMonitor || (args[0] === 'uncaughtException' && followsMonitor);
    let hasThrown = true;
    try {
      const result = proceed(...args);
      hasThrown = false;
      return result;
    } finally {
      followsMonitor = isMonitor;
      // When a listener for uncaught errors throws, as Emscripten's can, Node ends without 'exit'.
      if (isUncaught && hasThrown && isMainThread) finishOnce();
      if (args[0] === 'exit' && Reflect.get(process, '_exiting')) finishOnce();
    }
  });
  Object.defineProperty(process, 'emit', { enumerable: false });
  intercept(process, 'reallyExit', (proceed, args) => {
    finishOnce();
    return proceed(...args);
  });
}
