// Explains the code in the panes: what is missing from it, and where else the chosen line went.
import { button, element } from '../../base/dom.js';
import { amountText, printable, shareText } from '../../base/format.js';
import { NO_LINE } from '../../model/data.js';
import { copiesOf } from '../../model/lines.js';
import { nameElement } from '../names.js';

/**
 * @typedef {import('../../model/scene.js').Scene} Scene
 * @typedef {import('../../model/code-rows.js').CodeRow} CodeRow
 */

const MOST_COPIES = 8;
const NAME_ROOM = 32;

/** @type {(data: import('../../model/data.js').ProfileData, path: string) => string} */
export function missingTextReason({ withoutSources }, path) {
  if (withoutSources) return 'Source text was left out (--no-sources).';
  return `The text of ${printable(path)} was not found, or may not be read. --remap-path FROM=TO says where it is.`;
}

/** @type {(scene: Scene, at: string, update: import('../../model/state.js').Update) => import('../../base/dom.js').Content[]} */
function copiesNote({ figures, profile, fn, host }, at, update) {
  const { hasSelfByLine, saysOnlyWhatIsCovered } = figures.metric;
  const copies = hasSelfByLine ? copiesOf(figures, fn, at) : [];
  if (copies.every(([other]) => other === host)) return [];
  /** @param {bigint} value */
  const figure = (value) =>
    saysOnlyWhatIsCovered ? amountText(figures.metric, value) : shareText(value, figures.total);
  const sum = copies.reduce((sum, [, self]) => sum + self, 0n);
  const buttons = copies.slice(0, MOST_COPIES).map(([other, self]) => {
    // A compiled function holds only its own code.
    const shown = fn < profile.data.functions.length ? other : fn;
    const open = () => update({ fn: String(shown), host: String(other), at, frame: '' });
    const name = nameElement(profile.functions[other], NAME_ROOM);
    const made = button('link', open, `${figure(self)} in `, name);
    return Object.assign(made, { ariaPressed: String(other === host) });
  });
  const what = at === NO_LINE ? 'This code' : 'This line';
  return [
    `${what} has ${figure(sum)} in all its copies. The panes show only that in `,
    nameElement(profile.functions[host], NAME_ROOM),
    '.',
    ...buttons,
    ...(copies.length > MOST_COPIES
      ? [element('span', 'link', `${copies.length - MOST_COPIES} more`)]
      : []),
  ];
}

/**
 * @param {Scene} scene
 * @param {import('../../model/code.js').Code} code
 * @param {CodeRow | undefined} chosen
 * @param {import('../../model/state.js').Update} update
 */
export function notesOf(scene, code, chosen, update) {
  const { data } = scene.profile;
  const line = chosen?.prefix[0] === 's' ? chosen : chosen?.lines.at(-1);
  const at = scene.state.at === NO_LINE ? NO_LINE : line === chosen && line?.key;
  const notes = [at ? copiesNote(scene, at, update) : []];
  if (line?.text === null) {
    notes.push([missingTextReason(data, data.files[parseInt(line.prefix.slice(1))].path)]);
  } else if (!code.source.length && code.wasm.length) {
    notes.push(['This function has no source lines. They come from debug data, as -g makes it.']);
  }
  return notes.filter(({ length }) => length).map((parts) => element('p', '', ...parts));
}
