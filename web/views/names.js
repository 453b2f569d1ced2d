// Functions' names, shortened to fit.
import { element, titled } from '../base/dom.js';
import { printable } from '../base/format.js';
import { markOf } from '../model/data.js';

/**
 * A name in ever shorter forms: whole, short, without Go's import path, and without any scope.
 * @param {import('../model/data.js').FunctionInfo} info
 */
export function nameForms({ name, shortName }) {
  const local = (shortName ?? name).replace(/^(?:[\w.-]+\/)+(?=[\w-]+\.)/, '');
  const bare = /(?:::|\w\.|\)\.)([\w~]+(?:<\.\.>)?(?:\(\.{0,2}\))?)(?: const)?$/.exec(local)?.[1];
  return [name, shortName ?? name, local, bare ?? local];
}

/**
 * @param {import('../model/data.js').FunctionInfo} info
 * @param {number} [room] In characters. A longer name is shortened where it can be.
 */
export function nameElement(info, room = Infinity) {
  const mark = markOf(info);
  const forms = nameForms(info);
  const form = forms.find(({ length }) => length <= room) ?? forms[3];
  const text = form === forms[3] && form !== forms[2] ? `…${form}` : form;
  const shown = titled(element('span', 'name', printable(text)), printable(info.name));
  if (mark) shown.append(element('span', 'dim', ` ${printable(mark)}`));
  return shown;
}
