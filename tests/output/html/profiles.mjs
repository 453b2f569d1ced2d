// The profiles of tests/programs/two-phases.c that many of the page's tests share.
import path from 'node:path';
import { buildModule } from '../../support/counted.mjs';
import { attempt, command, compile, reportOf, root } from '../../support/harness.mjs';
import { htmlOf, shareOf } from '../../support/html.mjs';
import { saved } from '../../support/modules.mjs';
import { record, stacksOf } from '../../support/sampling.mjs';
import { once, pageTest } from './driving.mjs';
import { steadyProfile } from './steady.mjs';

export const module = compile('two-phases.c');
export const sampled = steadyProfile(module, { rate: 1000, early: 240, late: 80 });
export const sampledPage = htmlOf(sampled);
export const report = reportOf(sampled);
export const named = (name, { functions } = report) =>
  functions.find((entry) => entry.name === name);
export const grouped = (count) => count.toLocaleString('en-US');
export const share = (value) => shareOf(value, report.total);
export const numberIn = (text) => Number(/[\d,]+(?= samples)/.exec(text)[0].replaceAll(',', ''));
export const trap = '// </script><script>alert(1)</script>';
export const phaseDepth = stacksOf(sampled)
  .map(({ frames }) => frames.findIndex(({ name }) => name === 'early') + 1)
  .find(Boolean);

export const counted = record(['--count', 'blocks', module]).profile;
export const stacks = record(['--count', 'stacks', module]).profile;

export const sampledTest = (name, options, body) =>
  pageTest(name, () => sampledPage, options, body);

/** Builds C without a library, and counts the blocks of its `_start`. */
export const countedC = (text) => record(['--count', 'blocks', buildModule({ text })]).profile;

export const INLINE = 'static inline __attribute__((always_inline))';
export const START = '__attribute__((export_name("_start"))) void start(void)';

/** Each function runs this many instructions. */
export function stacksOfSizes(sizes) {
  const define = ([name, size]) => `(func $${name} ${'(drop (i32.const 0))'.repeat(size / 2)})`;
  const calls = Object.keys(sizes).map((name) => `(call $${name})`);
  const text = `(module ${Object.entries(sizes).map(define).join(' ')} (func $main (export "_start") ${calls.join(' ')}))`;
  return record(['--count', 'stacks', saved(text)]).profile;
}

export const diffPage = (...args) =>
  saved(attempt(command, ['diff', '--format', 'html', ...args]).stdout, 'diff.html');

export const countedPage = once(() => htmlOf(counted));
export const stacksPage = once(() => htmlOf(stacks));

/** main calls f1, which calls f2, and so on. f1 takes the most by itself. */
export const chainPage = once(() => {
  const work = (size) => '(drop (i32.const 0))'.repeat(size);
  const functions = Array.from(
    { length: 120 },
    (_, i) =>
      `(func $f${i + 1} ${work(i ? 50 + (i % 7) : 100)} ${i < 119 ? `(call $f${i + 2})` : ''})`,
  );
  const text = `(module (func $main (export "_start") (call $f1)) ${functions.join('')})`;
  return htmlOf(record(['--count', 'stacks', saved(text)]).profile);
});

export const primes = once(
  () => record(['--count', 'blocks', compile(path.join(root, 'examples/primes.c'))]).profile,
);
export const primesPage = once(() => htmlOf(primes()));
