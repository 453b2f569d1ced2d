// What the profile is of, and how far to trust it.
import { changeElement } from './columns.js';
import { byId, element, filled, titled } from './dom.js';
import { countText, fractionOf, printable, shareText } from './format.js';

/** @param {import('./profile.js').Profile} profile */
function omissionsOf({ frames, data: { functions, withoutSources } }) {
  const onStacks = new Set(frames.map(([fn]) => fn));
  const blocks = document.querySelectorAll('script[id^="code-"]');
  const withCode = new Set(Array.from(blocks, ({ id }) => Number(id.slice('code-'.length))));
  const missing = functions.filter(
    ({ hasCode, bytes }, fn) => hasCode && (bytes || onStacks.has(fn)) && !withCode.has(fn),
  ).length;
  const said = [];
  if (missing) {
    said.push(
      `To keep the page small, it leaves out the code of the ${countText(missing)} coldest functions. Their figures are all here.`,
    );
  }
  if (withoutSources) said.push('Source text was left out (--no-sources).');
  return said;
}

/** @param {[string, [number, number]]} coverage */
function coverageMeter([title, [ran, total]]) {
  const meter = filled(element('span', 'meter'), fractionOf(ran, total));
  const text = `${shareText(ran, total)} (${countText(ran)} of ${countText(total)})`;
  return element('span', '', `${title} `, meter, ` ${text}`);
}

/** @param {import('./scene.js').Scene} scene */
export function showHeader({ profile, figures: { metric, total, oldWeights } }) {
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
  byId('coverage').replaceChildren(...coverage.map(coverageMeter));
  byId('notes').replaceChildren(
    ...cautions.map((caution) => element('li', 'caution', caution)),
    ...[...sentences, ...data.notes, ...omissionsOf(profile)].map((note) =>
      element('li', '', printable(note)),
    ),
  );
}
