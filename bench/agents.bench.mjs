// What each agent adds to start-up, beside Wasmtime's own, and how its cost grows. The drivers time
// themselves in CPU seconds, since the differences are far smaller than a process's start.
import fs from 'node:fs';
import path from 'node:path';
import { buildCollector, kinds } from '../tests/support/agents.mjs';
import { build, corpus, driver, run, scratch } from '../tests/support/harness.mjs';
import { compareRounds, roundCount } from './measure.mjs';

/**
 * Runs a driver in a folder of its own, and removes what it wrote.
 * @param {string} name
 * @param {string[]} args
 * @param {string | undefined} collector
 */
function secondsOf(name, args, collector) {
  const cwd = scratch();
  const env = { ...process.env, INTEL_JIT_PROFILER64: collector };
  const { stdout } = run(driver(name), args, { cwd, env });
  if (/^error /m.test(stdout)) throw new Error(stdout);
  fs.rmSync(cwd, { recursive: true });
  fs.rmSync(`/tmp/perf-${/^pid (\d+)/m.exec(stdout)?.[1]}.map`, { force: true });
  return Number(/^seconds (.*)/m.exec(stdout)?.[1]);
}

/** @param {() => number[]} measure Gives the two sides of a ratio, in seconds. */
function compare(measure) {
  const pairs = Array.from({ length: roundCount(5) }, measure);
  return compareRounds(
    pairs.map(([a]) => a),
    pairs.map(([, b]) => b),
  );
}

/** @returns {Generator<import('./measure.mjs').Row>} */
export default function* () {
  const module = corpus('yosys');
  const image = path.join(build, 'yosys.cwasm');
  if (!fs.existsSync(image)) run(driver('engine_translate'), ['compile', module, image]);
  const collector = buildCollector();
  for (const [agent, kind] of Object.entries(kinds)) {
    if (agent === 'vtune' && !collector) continue;
    /** @type {(who: string) => number} */
    const load = (who) => secondsOf('engine_announce', [module, image, who, agent], collector);
    yield {
      what: `${agent}: start-up that ours adds / Wasmtime's, on yosys, without lines`,
      ...compare(() => {
        const alone = load('nobody');
        return [load('ours') - alone, load('wasmtime') - alone];
      }),
      atMost: 1,
    };
    /** @type {(count: number) => number} */
    const many = (count) => secondsOf('announce', [`${kind}`, 'many', `${count}`], collector);
    yield {
      what: `${agent}: 1,000,000 unsorted functions / ten times 100,000`,
      ...compare(() => [many(1_000_000), 10 * many(100_000)]),
      atMost: 1.5,
    };
  }
}
