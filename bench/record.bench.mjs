// What `record` costs a whole command, with each sampler and beside other profilers.
import path from 'node:path';
import { command, corpusFolder, findTool, root, run, scratch } from '../tests/support/harness.mjs';
import { isAllowed, nativeProgram, sampler } from '../tests/support/record.mjs';
import { median, race, roundCount, workloads } from './measure.mjs';

const folder = scratch();
const samplers = /** @type {const} */ (['perf', 'ptrace']).filter((name) =>
  isAllowed(sampler(name)),
);
const targets = { perf: 1.05, ptrace: 1.15 };

/**
 * @param {string} name A sampler.
 * @param {string[]} args Options, and the command.
 */
function recorded(name, ...args) {
  return [command, 'record', '--sampler', name, '-o', path.join(folder, 'record.prof'), ...args];
}

/**
 * @param {string} host
 * @param {import('./measure.mjs').Job} bare
 * @param {Record<string, string[]>} peers
 * @returns {Generator<import('./measure.mjs').Row>}
 */
function* onSqlite(host, bare, peers) {
  const place = { ...bare, cwd: corpusFolder, input: workloads.sqlite.input };
  const lines = {
    ...Object.fromEntries(samplers.map((name) => [name, recorded(name, ...bare.argv)])),
    ...peers,
  };
  if (findTool('perf') && samplers.includes('perf')) {
    const output = path.join(folder, 'perf.data');
    const options = ['-g', '-F', '1000', '-e', 'cpu-clock', '--no-buildid-cache', '-o', output];
    lines['`perf record -g`'] = ['perf', 'record', ...options, ...bare.argv];
  }
  const jobs = Object.entries(lines).map(([name, argv]) => [name, { ...place, argv }]);
  const { time } = race({ bare: place, ...Object.fromEntries(jobs) }, { rounds: 9 });
  for (const name of samplers) {
    const what = `SQLite in ${host}: \`record\` with ${name}, and its summary / alone`;
    yield { what, ...time(name, 'bare'), atMost: targets[name] };
  }
  for (const name of Object.keys(lines).slice(samplers.length)) {
    yield { what: `SQLite in ${host}: ${name} / alone`, ...time(name, 'bare') };
  }
}

/** @returns {Generator<import('./measure.mjs').Row>} */
function* idleThreads() {
  const seconds = 5;
  /** @type {(name: string, ...shape: string[]) => number} */
  const cpuOf = (name, ...shape) => {
    const argv = recorded(name, '-q', nativeProgram('shapes'), ...shape);
    const { stderr } = run('bash', ['-c', 'TIMEFORMAT="%U %S"; time "$@"', '-', ...argv]);
    const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
    return user + system;
  };
  for (const name of samplers) {
    for (const [shape, beside] of [
      ['sleep', 'one that sleeps'],
      ['spin', 'one that works'],
    ]) {
      const added = Array.from({ length: roundCount(5) }, () => {
        const [many, one] = [['crowded'], []].map((rest) =>
          cpuOf(name, shape, `${seconds}`, ...rest),
        );
        return (many - one) / seconds;
      });
      yield {
        what: `Part of a core that 100 idle threads add to ${beside}, with ${name}`,
        ratio: median(added),
        atMost: 0.02,
        detail: added.map((part) => part.toFixed(3)).join(', '),
      };
    }
  }
}

/** @returns {Generator<import('./measure.mjs').Row>} */
function* memory() {
  for (const name of samplers) {
    /** @type {(seconds: string) => import('./measure.mjs').Job} */
    const spin = (seconds) => ({
      argv: recorded(name, '-q', '--rate', '5000', nativeProgram('shapes'), 'spin', seconds),
    });
    const runs = race({ long: spin('20'), short: spin('2') }, { rounds: 1, warmUp: false });
    yield {
      what: `Memory of \`record\` with ${name}: a 20 s run at 5 kHz / a 2 s run`,
      ...runs.memory('long', 'short'),
      atMost: 1.05,
    };
  }
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const env = {
    PYTHONPATH: path.join(corpusFolder, '../peers/wasmtime-51.0.0'),
    PYTHONDONTWRITEBYTECODE: '1',
  };
  const python = ['python3', path.join(root, 'bench/run-wasi.py'), 'sqlite.wasm'];
  yield* onSqlite('Python', { argv: python, env }, {});
  const script = [path.join(root, 'tests/corpus/run-wasi.mjs'), 'sqlite.wasm'];
  const node = findTool('node/node') ?? process.execPath;
  yield* onSqlite(
    'Node',
    { argv: [node, ...script] },
    { '`node --cpu-prof`': [node, '--cpu-prof', `--cpu-prof-dir=${folder}`, ...script] },
  );
  yield* idleThreads();
  yield* memory();
}
