// What the instances of counting copies get from Node.
import { countersOf, countInstances } from './counters.js';
import { note } from './folder.js';
import { frameTeller } from './frames.js';
import { claimCounters, mark } from './marks.js';
import { originalOf } from './modules.js';

/** @type {import('../shared/instances.js').Host} */
export const instanceHost = {
  begin(origin) {
    const counters = countersOf(origin);
    countInstances(counters, 1);
    claimCounters();
    return {
      makeImports: (api, module, imports) => counters.makeImports(api, module, imports),
      made: claimCounters,
      failed(ranNoCode) {
        if (ranNoCode) countInstances(counters, -1);
      },
    };
  },
  originalOf,
  frameTeller,
  mark,
  missMarks: () => note('Marks set in a start function were not seen: that takes `run --count`.'),
};
