// Asks the command for counting copies, as src/host/node/counting/instrumenter.h says.
import fs from 'node:fs';
import { hasMultipleMemories } from '../shared/definitions.js';
import { closeSync, inFolder, openSync, writeSync } from './folder.js';

const { readSync } = fs;
const idSize = 40;
const neverChanged = new Int32Array(new SharedArrayBuffer(4));

/** @type {Map<string, {isCopy: boolean, start: number, size: number}>} Some may be unfinished. */
const answers = new Map();
let answersEnd = 0;
const head = Buffer.alloc(idSize + 5);

/**
 * @template T
 * @param {string} name
 * @param {number} flags
 * @param {(file: number) => T} use
 */
function withFile(name, flags, use) {
  const file = openSync(inFolder(name), flags);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}

/**
 * Throws if the command no longer reads its pipe, and so would never answer.
 * @param {string} request May be empty.
 */
const send = (request) =>
  withFile('requests', fs.constants.O_WRONLY | fs.constants.O_NONBLOCK, (pipe) =>
    writeSync(pipe, request),
  );

/**
 * @template T
 * @param {() => T | undefined} look
 * @returns {T} The first that it gives which is true.
 */
function waitFor(look) {
  const longestPause = 1;
  for (let pause = 0.25; ; pause = Math.min(2 * pause, longestPause)) {
    const found = look();
    if (found) return found;
    if (pause === longestPause) send('');
    Atomics.wait(neverChanged, 0, 0, pause);
  }
}

/**
 * Nothing until the command has begun to write it.
 * @param {number} file
 * @param {string} id
 */
function findAnswer(file, id) {
  while (!answers.has(id) && readSync(file, head, 0, head.length, answersEnd) === head.length) {
    const [start, size] = [answersEnd + head.length, head.readUInt32LE(idSize + 1)];
    answers.set(head.toString('latin1', 0, idSize), { isCopy: head[idSize] === 1, start, size });
    answersEnd = start + size;
  }
  return answers.get(id);
}

/**
 * It reads while the command still writes.
 * @param {number} file
 * @param {string} id
 */
function readAnswer(file, id) {
  const { isCopy, start, size } = waitFor(() => findAnswer(file, id));
  const bytes = Buffer.allocUnsafeSlow(size);
  for (let at = 0; at < size;)
    at += waitFor(() => readSync(file, bytes, at, size - at, start + at));
  return isCopy ? { counting: bytes } : { refusal: bytes.toString() };
}

/**
 * @param {string} id Its module is in the folder.
 * @returns {{counting?: Uint8Array, refusal?: string}}
 */
export function instrumented(id) {
  try {
    if (!answers.has(id)) send(id + Number(hasMultipleMemories));
    return withFile('answers', fs.constants.O_RDONLY, (file) => readAnswer(file, id));
  } catch (error) {
    return { refusal: `wasmscope gave no counting copy (${Object(error).code})` };
  }
}
