// run.mjs FLAVOR MODULE...
// Runs MODULE.stacks, a random call graph, and writes its collected data to MODULE.data. It needs a
// Node that has WebAssembly 3.0.
import fs from 'node:fs';
import { collect } from '../collect.mjs';
import { hostOf } from './host.mjs';

const [flavor, ...files] = process.argv.slice(2);
for (const file of files) {
  const host = hostOf(JSON.parse(flavor), (index) => exports[`f${index}`](0));
  const module = new WebAssembly.Module(fs.readFileSync(`${file}.stacks`));
  const { exports } = new WebAssembly.Instance(module, { host: host.imports });
  host.drive();
  fs.writeFileSync(`${file}.data`, collect(exports.__query_instruments));
}
