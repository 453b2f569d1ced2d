// Running programs under `wasmscope node`.
import fs from 'node:fs';
import path from 'node:path';
import { attempt, command, findTool, reportOf, root, scratch } from './harness.mjs';

/** The oldest Node that is supported, and the newest where it is installed. */
export const nodes = [process.execPath, findTool('node/node') ?? []].flat();

/** @param {string} name */
export const nodeProgram = (name) => path.join(root, 'tests/programs/node', name);

/** @param {string} node */
export const environmentOf = (node) => ({
  ...process.env,
  PATH: `${path.dirname(node)}:${process.env.PATH}`,
});

/** @param {Record<string, string | Uint8Array>} files */
export function folderOf(files) {
  const folder = scratch();
  for (const [name, contents] of Object.entries(files)) {
    fs.writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}

/**
 * Runs the command in a folder, whatever comes of it.
 * @param {string} cwd
 * @param {string[]} args
 */
export function underNode(cwd, args, node = process.execPath) {
  const result = attempt(command, ['node', ...args], { cwd, env: environmentOf(node) });
  const recording = path.join(cwd, 'wasmscope.prof');
  return { ...result, recording, report: () => reportOf(recording) };
}
