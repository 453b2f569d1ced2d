// A recording with every kind of value and two threads. tests/drivers/every_value.c says what it holds.
import fs from 'node:fs';
import path from 'node:path';
import { buildModule } from './counted.mjs';
import { command, driver, run, scratch } from './harness.mjs';
import { saved } from './modules.mjs';
import { chunksOf, fileOf } from './recording.mjs';

/** Runs the command with a new file of this name as its output, and gives the path. */
export function written(name, ...args) {
  const file = path.join(scratch(), name);
  run(command, [...args, '-o', file]);
  return file;
}

const tiny = buildModule({ text: '__attribute__((export_name("_start"))) void work(void) {}' });
const bare = path.join(scratch(), 'bare.prof');
run(driver('every_value'), [tiny, bare]);
export const threaded = written('threaded.prof', 'merge', '--module', tiny, bare);

export const odd = { name: '<b>"a\nb\x1b', unit: 'x y\nfn=(1) </script>' };

/** The metric `sent`, with that name and unit. */
export function oddlyNamed() {
  const sized = (...texts) => texts.map((text) => String.fromCharCode(text.length) + text).join('');
  const rename = (payload) =>
    payload.toString('latin1').replace(sized('sent', 'bytes'), sized(odd.name, odd.unit));
  const chunks = chunksOf(fs.readFileSync(threaded)).map((chunk) =>
    chunk.tag === 'metr'
      ? { ...chunk, payload: Buffer.from(rename(chunk.payload), 'latin1') }
      : chunk,
  );
  return [saved(fileOf(chunks), 'odd.prof'), '--metric', odd.name];
}
