// How far each profiler is from a known split: that which the guest measured with its own clock,
// in the same run. Figures are the largest error in a function's share, in points.
import fs from 'node:fs';
import path from 'node:path';
import { WASI } from 'node:wasi';
import { command, compile, reportOf, run, scratch } from '../tests/support/harness.mjs';
import { median, roundCount, sum } from './measure.mjs';
import { peer, samplers, withExecutionLog } from './peers.mjs';

/** @typedef {Record<string, number>} Amounts */

/** The phases that each function runs. The program's other phases are host time. */
const phasesOf = { plain: ['plain'], three_loops: ['first', 'second', 'inlined'], leaf: ['leaf'] };
const module = compile('known-split.c', { flags: ['-O2', '-g', '-mbulk-memory'] });

/** @param {string} output The guest's lines of a phase and the nanoseconds of each round. */
function timesOf(output) {
  const lines = output.trim().split('\n');
  /** @type {Amounts} */
  const phases = Object.fromEntries(
    lines.map((line) => line.split(' ')).map(([name, ...times]) => [name, sum(times.map(Number))]),
  );
  const functions = Object.entries(phasesOf).map(([name, own]) => [
    name,
    sum(own.map((phase) => phases[phase])),
  ]);
  return { amounts: Object.fromEntries(functions), total: sum(Object.values(phases)) };
}

/**
 * @param {{amounts: Amounts, total: number}} seen
 * @param {{amounts: Amounts, total: number}} truth
 */
function worstError(seen, truth) {
  const errors = Object.keys(phasesOf).map((name) => {
    const [a, b] = [seen, truth].map(({ amounts, total }) => (100 * (amounts[name] ?? 0)) / total);
    return { ratio: Math.abs(a - b), detail: `${name}: ${a.toFixed(1)}%, truly ${b.toFixed(1)}%` };
  });
  return errors.toSorted((a, b) => b.ratio - a.ratio)[0];
}

/** @param {import('./peers.mjs').Sampler} sampler */
function sampled({ argv: [program, ...args], leaves }) {
  const cwd = scratch();
  const truth = timesOf(run(program, [...args, module], { cwd }).stdout);
  const all = leaves(cwd).map((name) => (name === 'inlined' ? 'three_loops' : name));
  // The engine's start and end are not the guest's time.
  const isPhase = (/** @type {string} */ name) => Object.hasOwn(phasesOf, name);
  const during = all.slice(all.findIndex(isPhase), all.findLastIndex(isPhase) + 1);
  /** @type {Amounts} */
  const amounts = {};
  for (const name of during) amounts[name] = (amounts[name] ?? 0) + 1;
  return worstError({ amounts, total: during.length }, truth);
}

/** @returns {Amounts} */
function instructions() {
  const profile = path.join(scratch(), 'run.prof');
  run(command, ['run', '--count', 'blocks', '-o', profile, module]);
  /** @type {{name: string, self: number}[]} */
  const functions = reportOf(profile).functions;
  return Object.fromEntries(functions.map(({ name, self }) => [name, self]));
}

/** @returns {Amounts} */
function loggedEvents() {
  const logged = withExecutionLog(module);
  const counts = new Float64Array(1 << 16);
  const wasi = new WASI({ version: 'preview1', stdout: fs.openSync('/dev/null', 'w') });
  const env = { log_execution: (/** @type {number} */ place) => counts[place]++ };
  const compiled = new WebAssembly.Module(fs.readFileSync(logged));
  wasi.start(new WebAssembly.Instance(compiled, { ...wasi.getImportObject(), env }));
  const bodies = run(peer('wabt/wasm-objdump'), ['-d', logged]).stdout.split(/ func\[\d+\] </);
  const places = /(?<=i32\.const )\d+(?=\n.*call \d+ <\S*log_execution>)/g;
  return Object.fromEntries(
    bodies.map((body) => [
      body.split('>')[0],
      sum((body.match(places) ?? []).map((place) => counts[Number(place)])),
    ]),
  );
}

/** Counts know no host time, so both sides are shares of the three functions. */
function amongFunctions(/** @type {Amounts} */ amounts) {
  return { amounts, total: sum(Object.keys(phasesOf).map((name) => amounts[name])) };
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  for (const sampler of samplers) {
    const errors = Array.from({ length: roundCount(3) }, () => sampled(sampler));
    const ratio = median(errors.map((error) => error.ratio));
    yield {
      what: `Points off a known split: ${sampler.name}`,
      ...errors.toSorted((a, b) => Math.abs(a.ratio - ratio) - Math.abs(b.ratio - ratio))[0],
      ...(sampler.argv[1] === 'run' && { atMost: 3 }),
    };
  }
  const truth = amongFunctions(
    timesOf(run(command, ['run', '--rate', '0', module]).stdout).amounts,
  );
  for (const [name, amounts] of Object.entries({
    '`wasmscope run --count blocks`': instructions(),
    '`wasm-opt --log-execution`': loggedEvents(),
  })) {
    yield {
      what: `Points off a known split, if counts stood for time: ${name}`,
      ...worstError(amongFunctions(amounts), truth),
    };
  }
}
