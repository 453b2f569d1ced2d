// main.mjs [NAME...]: runs bench/NAME.bench.mjs, or all of them, and prints a Markdown table.
// Each yields rows. A missed target is shown, and is no failure.
import fs from 'node:fs';

/** @param {import('./measure.mjs').Row} row */
function format({ what, ratio, atMost, atLeast, detail = '' }) {
  const target = atMost ? `≤ ${atMost}` : atLeast ? `≥ ${atLeast}` : '';
  const missed = ratio > (atMost ?? Infinity) || ratio < (atLeast ?? -Infinity);
  const figure = ratio.toFixed(ratio < 2 ? 3 : 1);
  return `| ${what} | ${figure} | ${target}${missed ? ', missed' : ''} | ${detail} |`;
}

const suffix = '.bench.mjs';
const known = fs
  .readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith(suffix))
  .map((file) => file.slice(0, -suffix.length));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!wanted.every((name) => known.includes(name))) {
  console.error(`The benchmarks are: ${known.join(' ')}`);
  process.exit(2);
}

console.log('| What | Ratio | Target | Medians |\n|---|--:|---|---|');
for (const name of wanted) {
  const { default: rows } = await import(`./${name}${suffix}`);
  for await (const row of rows()) console.log(format(row));
}
