// Compares a thread's counters at each mark, as long as that stays cheap.

// As in src/instrument/counters/history.h and src/profile/profile.h.
const [changedLimit, comparedLimit] = [2_000_000, 500_000_000];
export const [markLimit, lostMarks, nameLimit] = [100_000, '[later marks lost]', 256];

let [changedCount, comparedCount] = [0, 0];

export const isWithinLimits = () => changedCount < changedLimit && comparedCount < comparedLimit;

/**
 * The index and both halves of each word that differs. It updates `before`.
 * @type {(before: Uint32Array, after: Uint32Array) => number[]}
 */
export function changesBetween(before, after) {
  const changes = [];
  for (let i = 0; i < after.length; i += 2) {
    if (before[i] === after[i] && before[i + 1] === after[i + 1]) continue;
    changes.push(i / 2, (before[i] = after[i]), (before[i + 1] = after[i + 1]));
  }
  changedCount += changes.length / 3;
  comparedCount += after.length / 2;
  return changes;
}
