import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, command, run, scratch } from '../support/harness.mjs';
import { commands } from '../support/help.mjs';

const described = commands();

test('every command has help, with an example that fails only for lack of its files', () => {
  assert.ok(['run', 'wasm-split'].every((name) => described.some((one) => one.name === name)));
  for (const { name, help, example } of described) {
    assert.equal(run(command, ['help', name]).stdout, help);
    const args = example.split(`wasmscope ${name} `)[1].split(' ');
    const result = attempt(command, [name, ...args], { cwd: scratch(), input: '' });
    assert.equal(result.status, 1, example);
    assert.match(result.stderr, /No such file|Cannot find module/, example);
  }
});

test('help about help is the overview', () => {
  const overview = run(command, ['--help']).stdout;
  for (const line of ['-h', 'help', 'help help', 'help --help', 'help --version']) {
    assert.equal(run(command, line.split(' ')).stdout, overview, line);
  }
});

test('every command and option is suggested when its last letters are swapped', () => {
  const mistyped = (word) => word.replace(/(.)(?!\1)(.)(\2*)$/, '$2$1$3');
  for (const { name, options } of described) {
    assert.match(attempt(command, [mistyped(name)]).stderr, RegExp(`did you mean '${name}'`));
    for (const option of options) {
      const { stderr } = attempt(command, [name, mistyped(option)]);
      assert.match(stderr, RegExp(`did you mean ${option}\\?`));
    }
  }
});

for (const [args, message] of [
  [['help', 'reprot'], /did you mean 'report'/],
  [['record', 'app.wasm'], /did you mean 'run'/],
  [['--rate', '10', 'run', 'app.wasm'], /options follow the command; .* 'wasmscope run --rate'/],
  [['app.mjs'], /did you mean 'wasmscope node app.mjs'/],
  [['app.wasm.prof'], /did you mean 'wasmscope report app.wasm.prof'/],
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
  [['run', '-W', 'timout=1s', 'a'], /did you mean 'timeout'/],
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
