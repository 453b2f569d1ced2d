// The command in a recording has none of the environment's values.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildModule } from '../support/counted.mjs';
import { command, reportOf, run, scratch } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';

const script = saved(
  `new WebAssembly.Instance(new WebAssembly.Module(require('fs').readFileSync(${JSON.stringify(buildModule())})));
   console.log(process.env.API_TOKEN);`,
  'app.cjs',
);

function recorded(...words) {
  const file = path.join(scratch(), 'app.prof');
  const { stdout } = run(command, ['record', '--count=calls', '-o', file, '--', ...words]);
  assert.ok(!fs.readFileSync(file).includes('hunter2'));
  return { stdout, stored: reportOf(file).run.command };
}

test('the command gets the value, and the recording does not', () => {
  const { stdout, stored } = recorded('env', 'API_TOKEN=a hunter2', process.execPath, script);
  assert.equal(stdout, 'a hunter2\n');
  assert.equal(stored, `env API_TOKEN=*** ${process.execPath} ${script}`);
});

test('every usual way to set a variable is masked, and other arguments stay', () => {
  const cases = [
    [
      ['/usr/bin/env', '-u', 'X', 'my-key=hunter2', 'app', 'n=5'],
      '/usr/bin/env -u X my-key=*** app n=5',
    ],
    [['sudo', '-u', 'me', 'key=hunter2', 'app'], 'sudo -u me key=*** app'],
    [['make', 'KEY=hunter2', '-DKEY=hunter2'], 'make KEY=*** -DKEY=***'],
    [['--env', 'key=hunter2', '--env=key=a hunter2'], '--env key=*** --env=key=***'],
    [['-W', 'gc=y', '--dir=a', '--preload', 'lib=a.wasm'], '-W gc=y --dir=a --preload lib=a.wasm'],
    [['ssh', 'host', 'cd x && KEY=hunter2 app'], 'ssh host cd x && KEY=***'],
    [['bash', '-c', '--', 'key=hunter2 K+=hunter2 app'], 'bash -c -- key=*** K+=*** app'],
    [['sh', '-ec', 'key=hunter2 B="a hunter2" app --n=1'], 'sh -ec key=*** B=*** app --n=1'],
    [['sh', '-c', "a;export K='\\'' hunter2'&&b"], 'sh -c a;export K=***&&b'],
    [['sh', '-c', 'env "K=a hunter2" L=a\\ hunter2 app'], 'sh -c env "K=*** L=*** app'],
    [['sh', '-c', 'K=$(echo hunter2) app'], 'sh -c K=***'],
  ];
  const { stored } = recorded(process.execPath, script, ...cases.flatMap(([words]) => words));
  assert.equal(stored, [process.execPath, script, ...cases.map(([, text]) => text)].join(' '));
});
