// What the profile is of, and how far to trust it.
import { button, byId, element, filled, titled } from '../base/dom.js';
import { countText, fractionOf, printable, shareText } from '../base/format.js';
import { changeElement } from './change.js';

/** @type {Record<string, Partial<import('../model/state.js').State>>} Where a meter's rest is. */
const listOfMeter = {
  Functions: { view: 'functions', never: '1', sort: 'Bytes' },
  Lines: { view: 'lines', never: '1', lineSort: 'Line' },
  Branches: { view: 'lines', never: '', lineSort: 'Branches' },
};

/** @param {import('../model/profile.js').Profile} profile */
function omissionsOf({ data: { omitted, withoutSources } }) {
  const said = [];
  if (omitted) {
    said.push(
      `To keep the page small, it leaves out the code of the ${countText(omitted)} coldest functions. Their figures are all here.`,
    );
  }
  if (withoutSources) said.push('Source text was left out (--no-sources).');
  return said;
}

/** @type {(coverage: [string, [number, number]], metric: string, update: import('../model/state.js').Update) => HTMLElement} */
function coverageMeter([title, [ran, total]], metric, update) {
  const meter = filled(element('span', 'meter'), fractionOf(ran, total));
  const text = `${shareText(ran, total)} (${countText(ran)} of ${countText(total)})`;
  const list = () =>
    update({ ...listOfMeter[title], metric, wide: '', search: '', range: '', thread: '' });
  return titled(button('', list, `${title} `, meter, ` ${text}`), 'List the rest');
}

/** @type {(scene: import('../model/scene.js').Scene, update: import('../model/state.js').Update) => void} */
export function showHeader({ profile, figures: { metric, total, oldWeights } }, update) {
  const { data } = profile;
  const title = printable(data.title);
  document.title = `${title} – wasmscope`;
  titled(byId('title'), title).textContent = title;
  // Sentences would crowd the figures out of the top line.
  const [facts, cautions] = metric.header
    .split('\n\n')
    .map((part) => part.split('\n').filter(Boolean));
  const sentences = facts.filter((fact) => fact.endsWith('.'));
  const figures = facts.filter((fact) => !fact.endsWith('.'));
  byId('facts').replaceChildren(...figures.map((fact) => element('span', '', fact)));
  if (oldWeights) byId('facts').append(changeElement(profile, total, oldWeights.total, 2));
  const coverage = Object.entries(data.coverage ?? {}).filter(([, [, total]]) => total);
  // Beside time, the tables leave out what the meters lead to.
  const { name } = [metric, ...profile.metrics].find((it) => it.isComplete) ?? metric;
  byId('coverage').replaceChildren(...coverage.map((it) => coverageMeter(it, name, update)));
  byId('never').textContent = data.mayMissCode ? 'Not seen' : 'Never ran';
  byId('notes').replaceChildren(
    ...cautions.map((caution) => element('li', 'caution', caution)),
    ...[...sentences, ...data.notes, ...omissionsOf(profile)].map((note) =>
      element('li', '', printable(note)),
    ),
  );
}
