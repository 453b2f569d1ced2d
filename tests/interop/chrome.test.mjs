// Traces and stack traces that the real Chromium writes, of a page that has warmed up.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { after, before, test } from 'node:test';
import zlib from 'node:zlib';
import { crashFrames, framesIn, full, stripped } from '../support/animation.mjs';
import { chromiumPath, launchBrowser } from '../support/browser.mjs';
import { column } from '../support/counted.mjs';
import { command, reportOf, root, run, skipOutsideCi } from '../support/harness.mjs';
import { saved } from '../support/modules.mjs';
import { namesOf } from '../support/symbols.mjs';

const load = `WebAssembly.instantiateStreaming(fetch('app.wasm?v=3'), { env: { draw } })`;
const page = `<canvas></canvas><script type="module">
  const draw = () => document.querySelector('canvas').getContext('2d').fillRect(drawn++ % 99, 0, 5, 5);
  Object.assign(globalThis, { drawn: 0, steps: [0, 0] });
  globalThis.app = (await ${load}).instance.exports;
  for (const i of [0, 1]) new Worker('worker.js', { type: 'module' }).onmessage = () => steps[i]++;
  (function animate() { app.frame(1e6); requestAnimationFrame(animate); })();
</script>`;
const worker = `const draw = () => {};
  const { step } = (await ${load}).instance.exports;
  setInterval(() => postMessage(step(1e6)), 20);`;

// Those of the Performance panel.
const includedCategories = [
  ...['blink.console', 'blink.user_timing', 'cppgc', 'devtools.timeline', 'loading'],
  ...['v8', 'v8.execute'],
  ...['devtools.timeline', 'devtools.timeline.frame', 'devtools.timeline.stack']
    .concat('v8.cpu_profiler', 'v8.compile', 'devtools.v8-source-rundown')
    .map((name) => `disabled-by-default-${name}`),
];

const server = http.createServer((request, response) => {
  const [, build, name] = new URL(request.url, 'http://localhost').pathname.split('/');
  const files = {
    'index.html': ['text/html', page],
    'worker.js': ['text/javascript', worker],
    'app.wasm': ['application/wasm', fs.readFileSync(build === 'full' ? full : stripped)],
  };
  const [type, body] = files[name] ?? ['text/plain'];
  response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
});

let browser;
before(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  if (chromiumPath) browser = await launchBrowser();
});
after(async () => {
  await browser?.close();
  server.close();
});

async function openPage(build) {
  const tab = await browser.newPage();
  tab.setDefaultTimeout(120_000);
  await tab.goto(`http://127.0.0.1:${server.address().port}/${build}/index.html`);
  await tab.waitForFunction('globalThis.app', null, { timeout: 0 });
  return tab;
}

async function animate(tab, count) {
  const least = 'Math.min(drawn, ...steps)';
  await tab.evaluate('drawn = 0; steps.fill(0)');
  await tab.waitForFunction(`${least} >= ${count}`, null, { timeout: 0 });
}

async function recordTrace(tab, session) {
  await session.send('Tracing.start', {
    transferMode: 'ReturnAsStream',
    traceConfig: { includedCategories, excludedCategories: ['*'] },
  });
  await animate(tab, 20);
  await tab.evaluate('performance.mark("half\\ud800")');
  await animate(tab, 20);
  const complete = new Promise((resolve) => session.once('Tracing.tracingComplete', resolve));
  await session.send('Tracing.end');
  const { stream: handle } = await complete;
  const parts = [];
  for (let part; !part?.eof;) {
    part = await session.send('IO.read', { handle });
    parts.push(Buffer.from(part.data, part.base64Encoded ? 'base64' : 'utf8'));
  }
  // The panel too compresses what it gets from the browser.
  return saved(zlib.gzipSync(Buffer.concat(parts)), 'Trace.json.gz');
}

async function recordProfile(tab, session) {
  await session.send('Profiler.enable');
  await session.send('Profiler.start');
  await animate(tab, 40);
  return session.send('Profiler.stop');
}

const { names } = namesOf(full);
const ownNames = ['light', 'heavy', 'frame', 'step'];

/** The name of each sample's function, with those of the module as its source has them. */
function leavesOf({ nodes, samples }) {
  const nameOf = ({ functionName }) => {
    const [, index] = /^(?:\$func|wasm-function\[)(\d+)/.exec(functionName) ?? [];
    return index ? names[index] : functionName.replace(/^\$/, '');
  };
  const byId = new Map(nodes.map(({ id, callFrame }) => [id, nameOf(callFrame)]));
  return samples.map((id) => byId.get(id));
}

function profilesOf(trace) {
  const { traceEvents } = JSON.parse(zlib.gunzipSync(fs.readFileSync(trace)));
  const starts = traceEvents.filter(({ name }) => name === 'Profile');
  return starts.map(({ pid, tid, id, args }) => {
    const isPiece = (event) =>
      event.name === 'ProfileChunk' && event.pid === pid && event.id === id;
    const pieces = traceEvents.filter(isPiece).map((event) => event.args.data.cpuProfile ?? {});
    const all = (key) => pieces.flatMap((piece) => piece[key] ?? []);
    const leaves = leavesOf({ nodes: all('nodes'), samples: all('samples') });
    return { tid, source: args.data.source, leaves };
  });
}

const countOf = (leaves, name) => leaves.filter((leaf) => leaf === name).length;
const busy = (leaves) => leaves.length - countOf(leaves, '(idle)');

function assertTotals(report, leaves) {
  assert.equal(report.total, busy(leaves));
  const own = column(
    { functions: report.functions.filter(({ kind }) => kind === 'guest') },
    'self',
  );
  for (const name of ownNames) assert.equal(own[name] ?? 0, countOf(leaves, name), name);
  assert.ok(own.heavy > 0);
  assert.ok(!report.functions.some(({ kind }) => kind === 'wasm'));
}

for (const build of ['full', 'stripped']) {
  test(`a trace of the ${build} build has the totals of its samples, thread by thread`, async (t) => {
    if (!browser) return skipOutsideCi(t, 'chromium is not installed');
    const tab = await openPage(build);
    await animate(tab, 20);
    const session = await tab.context().newCDPSession(tab);
    const answer = await recordProfile(tab, session);
    const trace = await recordTrace(tab, session);
    await tab.close();

    const kept = profilesOf(trace);
    const report = reportOf(trace, '--module', full);
    const leaves = kept.flatMap(({ leaves }) => leaves);
    assertTotals(report, leaves);
    assert.equal(reportOf(trace, '--module', full, '--clock', 'wall').total, leaves.length);
    assert.ok(report.marks.some(({ name }) => name === 'half\ufffd'));

    const working = kept.filter(({ leaves }) => leaves.includes('heavy'));
    const threads = working.map(({ tid, leaves }) => {
      const thread = report.threads.find(({ thread_id }) => thread_id === tid);
      assert.equal(thread.self, busy(leaves));
      return `${thread.process}: ${thread.name}`;
    });
    assert.deepEqual(threads.sort(), [
      'Renderer: CrRendererMain',
      ...Array(2).fill('Renderer: DedicatedWorker thread'),
    ]);

    const alone = saved(JSON.stringify(answer), 'answer.json');
    assertTotals(reportOf(alone, '--module', full), leavesOf(answer.profile));
  });
}

test('a thread that two profilers sampled counts once', () => {
  const trace = path.join(root, 'tests/fixtures/chrome/two-profilers.json.gz');
  const profiles = profilesOf(trace);
  const [kept, others] = ['Internal', 'Inspector'].map((wanted) =>
    profiles.filter(({ source }) => source === wanted).flatMap(({ leaves }) => leaves),
  );
  const { total, notes } = reportOf(trace, '--clock', 'wall');
  assert.equal(total, kept.length);
  assert.ok(notes[0].includes(`Its ${others.length} samples are left out`));
});

test("a stack trace gets its lines, as the page and as Chrome's console have it", async (t) => {
  if (!browser) return skipOutsideCi(t, 'chromium is not installed');
  const tab = await openPage('stripped');
  const session = await tab.context().newCDPSession(tab);
  await session.send('Runtime.enable');
  const thrown = new Promise((resolve) => session.once('Runtime.exceptionThrown', resolve));
  await tab.evaluate('setTimeout(() => app.crash(1))');
  const { exception, stackTrace } = (await thrown).exceptionDetails;
  await tab.close();
  // The console shows each frame of the protocol so.
  const shown = stackTrace.callFrames.map(
    ({ functionName, url, columnNumber }) =>
      `${functionName} @ ${url.split('/').at(-1)}:0x${columnNumber.toString(16)}\n`,
  );
  for (const input of [exception.description, shown.join('')]) {
    const { stdout } = run(command, ['symbolize', '--module', stripped, '--module', full], {
      input,
    });
    assert.deepEqual(framesIn(stdout), crashFrames);
  }
});
