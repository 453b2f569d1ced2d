// How each sampler is started at 1 kHz, and how its samples are read.
import fs from 'node:fs';
import path from 'node:path';
import { command, driver, findTool, root, run, scratch } from '../tests/support/harness.mjs';

/**
 * @typedef {object} Sampler
 * @property {string} name
 * @property {string} engine
 * @property {string[]} argv The module follows.
 * @property {(folder: string) => string[]} leaves The innermost function of each sample, in order.
 */

/** @param {string} name As for findTool. */
export function peer(name) {
  const tool = findTool(name);
  if (!tool) throw new Error(`${name} is not installed; scripts/setup installs it`);
  return tool;
}

/** @param {string} module */
export function withExecutionLog(module) {
  const logged = path.join(scratch(), path.basename(module));
  const flags = [
    '--log-execution=env',
    '--enable-bulk-memory',
    '--enable-sign-ext',
    '--strip-dwarf',
  ];
  run(peer('binaryen/wasm-opt'), [...flags, '-g', module, '-o', logged]);
  return logged;
}

const node = peer('node/node');
const wasiScript = path.join(root, 'tests/corpus/run-wasi.mjs');
const stock = driver('engine_stock');
const perf = ['perf', '--buildid-dir', 'ids'];

/** @type {Record<string, string[]>} */
export const unprofiled = { Wasmtime: [stock, 'plain'], Node: [node, wasiScript] };

/** @type {(...parts: string[]) => any} */
const jsonOf = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));

/** @type {Sampler['leaves']} */
function ourLeaves(folder) {
  const args = ['report', '--format', 'firefox', '--clock', 'wall', 'wasmscope.prof'];
  return firefoxLeaves(JSON.parse(run(command, args, { cwd: folder }).stdout));
}

/** @param {any} profile */
function firefoxLeaves(profile) {
  const thread = { ...profile.shared, ...profile.threads[0] };
  const { samples, stackTable, frameTable, funcTable, stringArray } = thread;
  return samples.stack.map(
    (/** @type {number} */ stack) =>
      stringArray[funcTable.name[frameTable.func[stackTable.frame[stack]]]],
  );
}

/** @type {Sampler['leaves']} */
function perfLeaves(cwd) {
  run(perf[0], [...perf.slice(1), 'inject', '--jit', '-i', 'perf.data', '-o', 'jit.data'], { cwd });
  const script = [...perf.slice(1), 'script', '-i', 'jit.data', '-F', 'ip,sym'];
  return run(perf[0], script, { cwd }).stdout.match(/\w+$/gm) ?? [];
}

/** @type {Sampler['leaves']} */
function v8Leaves(folder) {
  /** @type {{nodes: any[], samples: number[]}} */
  const { nodes, samples } = jsonOf(folder, 'node.cpuprofile');
  const names = new Map(nodes.map(({ id, callFrame }) => [id, callFrame.functionName]));
  return samples.map((id) => names.get(id));
}

const perfRecord = [
  ...perf,
  ...'record -o perf.data -N -B -k mono -e cpu-clock:u -F 1000'.split(' '),
];

/** @type {Sampler[]} */
const allSamplers = [
  { name: '`wasmscope run`', engine: 'Wasmtime', argv: [command, 'run'], leaves: ourLeaves },
  {
    name: "Wasmtime's guest profiler",
    engine: 'Wasmtime',
    argv: [stock, 'guest-profiler'],
    leaves: (folder) => firefoxLeaves(jsonOf(folder, 'guest.json')),
  },
  {
    name: "`perf record` with Wasmtime's jitdump",
    engine: 'Wasmtime',
    argv: [...perfRecord, stock, 'jitdump'],
    leaves: perfLeaves,
  },
  {
    name: '`wasmscope node`',
    engine: 'Node',
    argv: ['env', `PATH=${path.dirname(node)}`, command, 'node', wasiScript],
    leaves: ourLeaves,
  },
  {
    name: '`node --cpu-prof`',
    engine: 'Node',
    argv: [node, '--cpu-prof', '--cpu-prof-name=node.cpuprofile', wasiScript],
    leaves: v8Leaves,
  },
];

/** NO_PERF=1 is for a kernel that forbids perf. */
export const samplers = allSamplers.filter(
  ({ argv }) => !process.env.NO_PERF || argv[0] !== 'perf',
);
