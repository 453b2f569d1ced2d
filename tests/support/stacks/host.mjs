// The host of a random call graph. The model and the real module both run under it.
import { functionCount } from './programs.mjs';

const roundCount = 150;

/**
 * @param {import('./programs.mjs').Flavor} flavor
 * @param {(index: number) => void} enter Calls an export.
 */
export function hostOf(flavor, enter) {
  // A module cannot notice that its host has caught one of these.
  const leftAnImport = new WeakSet();
  const imported = (work) => (target) => {
    try {
      work(target);
    } catch (error) {
      leftAnImport.add(error);
      throw error;
    }
  };
  const enterAndCatch = (index) => {
    try {
      enter(index);
    } catch (error) {
      if (flavor.isOpen || leftAnImport.has(error)) throw error;
    }
  };
  const imports = {
    callBack: imported((target) => {
      (target % 3 || flavor.hasTraps ? enterAndCatch : enter)(target);
      enterAndCatch((target + 1) % functionCount);
    }),
    fail: imported(() => {
      throw new Error('from the host');
    }),
  };
  const drive = () => {
    try {
      for (let round = 0; round < roundCount; round++) enterAndCatch(functionCount);
    } catch (error) {
      if (!leftAnImport.has(error)) throw error;
    }
  };
  return { imports, drive };
}
