// run.mjs watching|plain MODULE
// Runs a random call graph, and if the module counts by itself writes its data to MODULE.data. It
// needs a Node that has WebAssembly 3.0.
import fs from 'node:fs';
import { collect, watchCallers } from '../../../js/wasmscope.js';
import { hostOf } from './host.mjs';

const [kind, file] = process.argv.slice(2);
if (kind === 'watching') watchCallers();
const host = hostOf((index) => exports[`f${index}`](0));
const module = new WebAssembly.Module(fs.readFileSync(file));
const { exports } = new WebAssembly.Instance(module, { host: host.imports });
host.drive();
if (exports.__query_instruments) fs.writeFileSync(`${file}.data`, collect(exports));
