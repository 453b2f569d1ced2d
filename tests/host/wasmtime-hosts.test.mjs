// `record` on programs that embed Wasmtime, against the CPU time that those programs measure.
import assert from 'node:assert/strict';
import path from 'node:path';

import { command, reportOf, run } from '../support/harness.mjs';
import { recordWith, testEachSampler } from '../support/record.mjs';
import { stacksOf } from '../support/sampling.mjs';
import {
  buildCHost,
  buildGuest,
  componentOf,
  needWheel,
  programs,
  samplesOnLine,
  samplesUnder,
  sum,
} from '../support/wasmtime-hosts.mjs';

const plugin = buildGuest('plugin.c');
const script = path.join(programs, 'wasmtime/host.py');
const rate = ['--rate', '2000'];
const rounds = '8';

/** From the plug-in's first sample to its last, all time in the host is time in an import. */
function shareWithCaller(profile) {
  const exported = run(command, ['report', '--format', 'speedscope', '-o', '-', profile]).stdout;
  const { shared, profiles } = JSON.parse(exported);
  const names = (events) => events.map(({ frame }) => shared.frames[frame].name);
  const { events } = profiles.find((thread) => names(thread.events).includes('run'));
  const all = names(events);
  const depths = { run: 0, ask_host: 0, '[kernel] [host]': 0 };
  let [found, lost] = [0, 0];
  for (let i = all.indexOf('run'); i < all.lastIndexOf('run'); i++) {
    if (all[i] in depths) depths[all[i]] += events[i].type === 'O' ? 1 : -1;
    const time = events[i + 1].at - events[i].at;
    if (depths.ask_host) found += time;
    else if (!depths.run && !depths['[kernel] [host]']) lost += time;
  }
  return found / (found + lost);
}

function assertSplit(t, { stdout, stderr, profile }, importName = 'host.work') {
  const [, plain, first, second, inlined, memory, imported, fill] = JSON.parse(stdout);
  const whole = sum([plain, first, second, inlined, memory, imported, fill]);
  assert.doesNotMatch(stderr, /only functions|no names|inline calls/);
  const report = reportOf(profile);
  const total = samplesUnder(report, 'run');
  const self = (rows, name) => sum(rows.filter((row) => row.name === name).map((row) => row.self));
  let worst = 0;
  const check = (what, samples, time) => {
    const error = Math.abs((100 * samples) / total - (100 * time) / whole);
    assert.ok(
      error <= 2,
      `${what}: ${samples} of ${total} samples for ${time / whole} of the time`,
    );
    worst = Math.max(worst, error);
  };
  check('plain', self(report.functions, 'plain'), plain);
  check('three_loops', self(report.functions, 'three_loops'), first + second + inlined);
  check('touch', self(report.functions, 'touch'), memory);
  check('an inlined function', self(report.inlined, 'inlined'), inlined);
  check('an import', samplesUnder(report, importName), imported);
  check('an engine helper', samplesUnder(report, 'memory.fill'), fill);
  for (const [label, time] of Object.entries({ plain, first, second, inlined, memory })) {
    check(`the line "${label}"`, samplesOnLine(report, 'plugin.c', label), time);
  }

  const stacks = stacksOf(profile).map(({ value, frames }) => ({
    value,
    text: frames.map((frame) => frame.name).join(';'),
  }));
  const found = shareWithCaller(profile);
  assert.ok(found >= 0.95, `${found} of the import's samples have their callers`);
  t.diagnostic(`off by at most ${worst.toFixed(2)} points; ${found.toFixed(3)} have their callers`);
  return { stacks };
}

// The address map has tables up to 46, and blocks since. Version 25 has no unwind tables.
for (const version of ['25.0.0', '46.0.1', '51.0.0']) {
  testEachSampler(`a Python host with Wasmtime ${version} has the known split`, (way, t) => {
    const env = needWheel(t, version);
    if (env) assertSplit(t, recordWith(way, [...rate, 'python3', script, plugin, rounds], { env }));
  });
}

testEachSampler('a C host has the known split, and its own function under the import', (way, t) => {
  const result = recordWith(way, [...rate, '--module', plugin, buildCHost(), rounds], {
    input: plugin,
  });
  const { stacks } = assertSplit(t, result);
  const inLoop = stacks.filter(({ text }) => /host_loop/.test(text));
  assert.ok(inLoop.length > 0);
  for (const { text } of inLoop) assert.match(text, /^run;ask_host;host\.work;.*;work;host_loop/);
});

for (const [what, flags] of [
  ['with', []],
  ['without', ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']],
]) {
  testEachSampler(`stacks go through a host ${what} unwind tables, and back into wasm`, (way) => {
    const args = [...rate, '--module', plugin, buildCHost(...flags), '3', 'call-back'];
    const { profile } = recordWith(way, args, { input: plugin });
    const seen = new Set();
    for (const { frames } of stacksOf(profile)) {
      const text = frames.map((frame) => frame.name).join(';');
      const [inner] = text.match(/(called_back|host_loop)$/) ?? [];
      if (inner === 'called_back') assert.equal(text, 'run;ask_host;host.work;called_back');
      if (inner === 'host_loop') assert.match(text, /^run;ask_host;host\.work;/);
      seen.add(inner);
    }
    assert.ok(seen.has('called_back') && seen.has('host_loop'));
  });
}

testEachSampler('a component that is no command has the known split', async (way, t) => {
  const env = needWheel(t, '51.0.0');
  if (!env) return;
  const component = await componentOf(buildGuest('plugin.c', ['-DHOST="test:plugin/host"']), {
    witSource: `package test:plugin;
      interface host { end-phase: func(phase: u32); work: func(amount: u32); }
      world plugin { import host; export run: func(rounds: u32); }`,
  });
  const result = recordWith(way, [...rate, 'python3', script, component, rounds], { env });
  assertSplit(t, result, 'test:plugin/host#work');
});
