// Hands many items to a driver at once; tests/support/batch.h is the other end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { driver, run, scratch } from '../harness.mjs';
import { uleb } from '../leb.mjs';

function encode(field) {
  const bytes = field instanceof Uint8Array ? field : Buffer.from(String(field));
  return [Buffer.from(uleb(bytes.length)), bytes];
}

function decode(bytes) {
  const fields = [];
  for (let at = 0; at < bytes.length;) {
    let size = 0;
    for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
      byte = bytes[at++];
      size += (byte % 128) * weight;
    }
    fields.push(bytes.subarray(at, (at += size)));
  }
  return fields;
}

/**
 * The fields of the answer to each item.
 * @param {string} name Of the driver.
 * @param {(Uint8Array | string | number)[][]} items
 * @returns {Buffer[][]}
 */
export function batch(name, items) {
  const folder = scratch();
  const [input, output] = [path.join(folder, 'input'), path.join(folder, 'output')];
  fs.writeFileSync(input, Buffer.concat(items.flat().flatMap(encode)));
  run(driver(name), [input, output]);
  const fields = decode(fs.readFileSync(output));
  fs.rmSync(folder, { recursive: true });
  const width = fields.length / items.length;
  assert.ok(items.length === 0 || Number.isInteger(width));
  return items.map((_, i) => fields.slice(i * width, (i + 1) * width));
}

/**
 * What Wasmtime makes of each module in the text format, or undefined.
 * @param {(Uint8Array | string)[]} texts
 */
export function assemble(texts) {
  const commands = texts.map((text) => ['assemble', 0, '', text]);
  return batch('engine_batch', commands).map(([ending, binary]) =>
    String(ending) === 'return' ? binary : undefined,
  );
}
