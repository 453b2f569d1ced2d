// The search box, and what it says of the matches.
import { byId, titled } from '../base/dom.js';
import { changeText, pluralText, shareText } from '../base/format.js';

/**
 * @typedef {import('../model/scene.js').Scene} Scene
 * @typedef {import('../model/search.js').Matches} Matches
 */

/** @type {(scene: Scene, search: Matches) => string} */
function noMatchText({ profile, figures, view }, { query }) {
  const inlined = profile.functions.slice(profile.data.functions.length);
  if (view !== 'lines' && !figures.showsInlined && inlined.some((it) => query.testName(it))) {
    return 'No match, but Inlined has one';
  }
  const isPattern = !query.isExpression && /^[/^]|\.[*+]|\||\$$|\\[bdsw]/.test(query.text);
  return isPattern ? 'No match; write an expression as /…/' : 'No match';
}

/** @type {(scene: Scene, search: Matches, stacks: Uint8Array) => string} */
function matchedText(scene, search, stacks) {
  const { figures, rows, view } = scene;
  const { metric, total, weights, oldWeights } = figures;
  if (view === 'flame') {
    const [value, old] = [weights.sumOf(stacks), oldWeights?.sumOf(stacks) ?? 0n];
    if (!value && !old) return noMatchText(scene, search);
    return `${oldWeights ? changeText(metric, value, old) : shareText(value, total)} matched`;
  }
  if (!rows.length) return noMatchText(scene, search);
  const count = pluralText(rows.length, view === 'lines' ? 'row' : 'function');
  if (metric.saysOnlyWhatRan || metric.saysOnlyWhatIsCovered) return count;
  const self = rows.reduce((sum, row) => sum + row.self, 0n);
  const old = rows.reduce((sum, row) => sum + row.oldSelf, 0n);
  if (oldWeights) return `${count}: ${changeText(metric, self, old)}`;
  if (view === 'lines' || !metric.hasStacks) return `${count}: ${shareText(self, total)} matched`;
  return `${count}: ${shareText(self, total)} self, ${shareText(weights.sumOf(stacks), total)} total`;
}

/** @param {Scene} scene */
export function showSearch(scene) {
  const { state, search, matchedStacks, isWide } = scene;
  const box = /** @type {HTMLInputElement} */ (byId('search'));
  if (box.value !== state.search) box.value = state.search;
  const error = search?.query.error;
  // The panes of code count their own matches.
  const found = search && matchedStacks && !isWide ? matchedText(scene, search, matchedStacks) : '';
  const text = error ? `Bad expression: ${error}` : found;
  box.ariaInvalid = String(Boolean(error));
  titled(byId('matched'), text).textContent = text;
  byId('matched').className = error ? 'worse' : 'dim';
}
