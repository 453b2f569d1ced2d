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

/** The processes whose arguments or environment name a folder. */
export function processesOf(folder) {
  return fs.readdirSync('/proc').filter((name) => {
    try {
      const read = (file) => fs.readFileSync(`/proc/${name}/${file}`, 'latin1');
      return /^\d+$/.test(name) && (read('cmdline') + read('environ')).includes(folder);
    } catch {
      return false;
    }
  });
}

/**
 * Starts it without a window. `printed(pattern)` waits for a line of the page's console, and `ended`
 * also checks that no process and no file is left, unless it was killed.
 * @param {string[]} args
 */
export function startBrowsing(args, cwd = scratch()) {
  const [temporary, home] = [scratch(), scratch()];
  const recording = path.join(cwd, 'wasmscope.prof');
  const child = spawn(command, ['browse', '--headless', '--browser', chromiumPath, ...args], {
    cwd,
    env: { ...process.env, TMPDIR: temporary, HOME: home },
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
