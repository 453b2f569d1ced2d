// Running `wasmscope browse` on real Chromium, and sites for it to visit.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { chromiumPath } from './browser.mjs';
import { command, reportOf, scratch, skipOutsideCi } from './harness.mjs';

/** Without Chromium the test is skipped, and the caller returns. */
export function needChromium(t) {
  if (!chromiumPath) skipOutsideCi(t, 'chromium is not installed');
  return chromiumPath;
}

/** Empty if the process has ended. */
function readOfProcess(id, file) {
  try {
    return fs.readFileSync(`/proc/${id}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

export const commandLineOf = (id) => readOfProcess(id, 'cmdline');

/** The processes whose arguments or environment name a folder. */
export const processesOf = (folder) =>
  fs
    .readdirSync('/proc')
    .filter((id) => /^\d+$/.test(id))
    .filter((id) => (commandLineOf(id) + readOfProcess(id, 'environ')).includes(folder));

/**
 * Starts it without a window. `printed(pattern)` waits for a line of the page's console, and `ended`
 * also checks that no process and no file is left, unless it was killed.
 * @param {string[]} args
 * @param {{words?: string[], browser?: string[], env?: object, user?: object}} [how] `words` start
 *   the command, `browser` has the options that choose the browser, and `user` a uid and a gid.
 */
export function startBrowsing(args, cwd = scratch(), how = {}) {
  const { words = [command], browser = ['--headless', '--browser', chromiumPath], user } = how;
  const [temporary, home] = [scratch(), scratch()];
  const recording = path.join(cwd, 'wasmscope.prof');
  if (user) for (const folder of [temporary, home, cwd]) fs.chownSync(folder, user.uid, user.gid);
  const child = spawn(words[0], [...words.slice(1), 'browse', ...browser, ...args], {
    cwd,
    env: { ...process.env, TMPDIR: temporary, HOME: home, ...how.env },
    ...user,
    timeout: 280_000,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([status, signal]) => {
    assert.doesNotMatch(output.stderr, /ERROR: \w+Sanitizer|: runtime error: /);
    if (signal !== 'SIGKILL') {
      assert.deepEqual([processesOf(temporary), fs.readdirSync(temporary)], [[], []]);
    }
    const report = (...options) => reportOf(recording, ...options);
    return { ...output, status, signal, recording, report };
  });
  const printed = async (pattern) => {
    while (!pattern.test(output.stdout)) {
      const isOver = await Promise.race([
        once(child.stdout, 'data').then(() => false),
        ended.then(() => true),
      ]);
      assert.ok(!isOver || pattern.test(output.stdout), output.stdout + output.stderr);
    }
    return output.stdout.match(pattern);
  };
  return { child, ended, printed, temporary };
}

/** The same to its end, which must be a success. */
export async function browse(args, cwd) {
  const result = await startBrowsing(args, cwd).ended;
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return result;
}

const types = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/**
 * Serves files until the test ends. `requests` has each path that was asked for.
 * @param {Record<string, string | Uint8Array>} files By path, without the first slash.
 */
export async function serve(t, files, headers = {}) {
  const requests = [];
  const server = http.createServer((request, response) => {
    const name = new URL(request.url, 'http://127.0.0.1').pathname.slice(1);
    requests.push(name);
    const type = types[path.extname(name)] ?? 'text/plain';
    response.writeHead(name in files ? 200 : 404, { 'content-type': type, ...headers });
    response.end(files[name]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/`, requests };
}

/** @param {string} folder */
export const filesIn = (folder) =>
  Object.fromEntries(
    fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]),
  );

/** A page that runs a module of JavaScript. */
export const pageOf = (script) => `<!doctype html><body><script type="module">${script}</script>`;
