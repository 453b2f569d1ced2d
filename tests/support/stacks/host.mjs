// The host of a random call graph. The model and the real module both run under it.
import { functionCount } from './programs.mjs';

const roundCount = 150;

/**
 * It calls back, throws, and carries on after whatever it catches.
 * @param {(index: number) => void} enter Calls an export.
 */
export function hostOf(enter) {
  const enterAndCatch = (index) => {
    try {
      enter(index);
    } catch {
      // As a test runner does.
    }
  };
  const imports = {
    callBack(target) {
      (target % 3 ? enterAndCatch : enter)(target);
      enterAndCatch((target + 1) % functionCount);
    },
    fail() {
      throw new Error('from the host');
    },
  };
  const drive = () => {
    for (let round = 0; round < roundCount; round++) {
      enterAndCatch(round % 2 ? functionCount : round % functionCount);
    }
  };
  return { imports, drive };
}
