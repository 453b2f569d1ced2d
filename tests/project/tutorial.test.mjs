// The commands of docs/tutorial.md, in order, and the story that it tells of their results.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { command, reportOf, root, run, scratch } from '../support/harness.mjs';
import { isAllowed, sampler } from '../support/record.mjs';

const page = fs.readFileSync(path.join(root, 'docs/tutorial.md'), 'utf8');
const steps = [...page.matchAll(/```sh\n(.*?)```|^\$ (.*?)$/gms)].map(([, all, one]) => all ?? one);

test('the tutorial finds the fault and fixes it', (t) => {
  if (!['perf', 'ptrace'].map(sampler).some(isAllowed))
    return t.skip('the kernel forbids sampling');
  const cwd = scratch();
  for (const file of ['examples/distinct.c', 'tests/corpus/run-wasi.mjs']) {
    fs.copyFileSync(path.join(root, file), path.join(cwd, path.basename(file)));
  }
  const env = { ...process.env, PATH: `${path.dirname(command)}:${process.env.PATH}` };
  for (const step of steps) run('sh', ['-ec', step], { cwd, env });

  const report = (name) => reportOf(path.join(cwd, name));
  const [hottest] = report('both.prof').functions;
  assert.equal(hottest.name, 'strcmp');
  assert.ok(page.includes(` ${hottest.calls.toLocaleString('en')} `), `${hottest.calls}`);
  assert.ok(report('fixed.prof').total < report('blocks.prof').total / 20);
});
