// The lines that were edited between two builds, with the words that differ marked.
import { button, byId, element } from '../base/dom.js';
import { ascending, magnitude, pluralText, printable } from '../base/format.js';
import { choiceOf } from '../model/scene.js';
import { changeElement } from './change.js';
import { nameElement } from './names.js';

const MOST_EDITS = 200;
const NAME_ROOM = 60;
/** The characters that stay before a difference, where a line is cut short. */
const LEAD = 12;

/** @param {string | undefined} character */
const isOfWord = (character) => /[\w\ud800-\udfff]/.test(character ?? '');

/**
 * One side's text after a minus or a plus, with what the other lacks marked.
 * @param {import('../model/data.js').Edit} edit
 * @param {number} side
 * @param {boolean} [skipsAhead] Whether to leave out most of what comes before that.
 */
export function editedText(edit, side, skipsAhead = false) {
  const [text, other] = [edit[side]?.text ?? '', edit[1 - side]?.text ?? ''];
  const shortest = Math.min(text.length, other.length);
  let [start, rest] = [0, 0];
  while (start < shortest && text[start] === other[start]) start++;
  while (isOfWord(text[start - 1]) && (isOfWord(text[start]) || isOfWord(other[start]))) start--;
  while (start + rest < shortest && text.at(-1 - rest) === other.at(-1 - rest)) rest++;
  const isInWord = () => isOfWord(text.at(-1 - rest)) || isOfWord(other.at(-1 - rest));
  while (rest > 0 && isOfWord(text.at(-rest)) && isInWord()) rest--;
  const before = [...text.slice(0, start)];
  const lead = skipsAhead && before.length > LEAD ? ['…', ...before.slice(1 - LEAD)] : before;
  return [
    `${side ? '+' : '−'} ${printable(lead.join(''))}`,
    element(side ? 'ins' : 'del', '', printable(text.slice(start, text.length - rest))),
    printable(text.slice(text.length - rest)),
  ];
}

/** @param {import('../model/profile.js').Profile} profile */
function editsByChange({ data: { edits = [], changedLines = [] } }) {
  const all = edits.map((edit) => ({ edit, self: 0n, oldSelf: 0n, index: -1 }));
  changedLines.forEach(({ edit, self, oldSelf }, index) => {
    if (!edit) return;
    const sums = all[edit[0]];
    sums.self += BigInt(self);
    sums.oldSelf += BigInt(oldSelf);
    if (sums.index < 0) sums.index = index;
  });
  return all.sort(
    (a, b) =>
      ascending(magnitude(b.self - b.oldSelf), magnitude(a.self - a.oldSelf)) ||
      ascending(b.self, a.self),
  );
}

/** @type {(profile: import('../model/profile.js').Profile, update: import('../model/state.js').Update) => void} */
export function showEdits(profile, update) {
  const all = editsByChange(profile);
  const items = all.slice(0, MOST_EDITS).map(({ edit, self, oldSelf, index }) => {
    const line = profile.data.changedLines?.[index];
    const verb = edit[0] && edit[1] ? '' : edit[1] ? ' added' : ' removed';
    const place = printable(`${(edit[1] ?? edit[0])?.place}`) + verb;
    /** @param {number} fn */
    const open = (fn) => () =>
      update({ view: 'lines', search: '', ...choiceOf({ fn, at: String(index) }) });
    const head = line
      ? [
          button('link', open(line.fn), place),
          nameElement({ ...line.shown, remarks: '' }, NAME_ROOM),
          changeElement(profile, self, oldSelf),
        ]
      : [element('span', '', place)];
    const texts = [0, 1]
      .filter((side) => edit[side]?.text !== undefined)
      .map((side) => element('div', 'code', ...editedText(edit, side)));
    return element('li', '', element('div', 'place', ...head), ...texts);
  });
  const rest = all.length > items.length ? `; the ${items.length} that changed most` : '';
  byId('edits').hidden = !all.length;
  byId('edits').replaceChildren(
    element('h3', '', `The source text changed: ${pluralText(all.length, 'line')}${rest}`),
    element('ul', '', ...items),
  );
}
