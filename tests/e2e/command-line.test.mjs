import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, command, run } from '../support/harness.mjs';

test('every command has help with an example', () => {
  const overview = run(command, ['--help']).stdout;
  const names = [...overview.matchAll(/^ {2}([a-z-]+) {2,}[A-Z]/gm)].map((match) => match[1]);
  assert.ok(names.includes('run') && names.includes('annotate'));
  for (const name of names) {
    const help = run(command, [name, '--help']).stdout;
    assert.match(help, new RegExp(`Example:\n.*wasmscope ${name} `));
    assert.equal(run(command, ['help', name]).stdout, help);
  }
});

for (const [args, message] of [
  [['reprot'], /did you mean 'report'/],
  [['app.wasm'], /did you mean 'wasmscope run app.wasm'/],
  [['report', '--fromat', 'json'], /did you mean --format/],
  [['report', '--form', 'json'], /did you mean --format/],
  [['--verison'], /did you mean '--version'/],
  [['report', 'a', '-format', 'json'], /unknown option -format; did you mean --format/],
  [['run', '-q', '-rate', '5', 'a'], /unknown option -rate; did you mean --rate/],
  [['wasm-split', '--instrumnet', 'a'], /did you mean --instrument/],
  [['report', '--format'], /--format needs/],
  [['report', '--clock', 'sun\x1b[2J'], /--clock takes cpu or wall, not 'sun\\x1b\[2J'/],
  [['report', 'a', 'b'], /unexpected argument 'b'/],
  [['annotate', '--threshold', 'nan'], /--threshold takes a percentage/],
  [['annotate', '--view', 'source,'], /--view takes/],
  [['run'], /needs a MODULE/],
  [['run', '-z', 'a'], /unknown option -z/],
  [['run', '--quiet=1', 'a'], /--quiet takes no value/],
  [['run', '--rate', '-1', 'a'], /--rate takes a whole number from 0 to 10000/],
  [['run', '-o', '-', 'a'], /standard output belongs to the guest/],
  [['run', '-W', 'speed', 'a'], /unknown key 'speed'/],
  [['run', '-W', 'timeout=soon', 'a'], /expected timeout=N/],
  [['run', '-W', 'max-wasm-stack=0', 'a'], /max-wasm-stack must be/],
  [['run', '--preload', 'lib', 'a'], /--preload takes NAME=FILE/],
]) {
  test(`a wrong command line gets one line and status 2: ${JSON.stringify(args)}`, () => {
    const result = attempt(command, args);
    assert.deepEqual([result.status, result.stdout], [2, '']);
    assert.match(result.stderr, /^wasmscope: .*\n$/);
    assert.match(result.stderr, message);
  });
}
