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
 * Nothing until the command has written all of it.
 * @param {number} file
 * @param {string} id
 */
function readAnswer(file, id) {
  while (!answers.has(id) && readSync(file, head, 0, head.length, answersEnd) === head.length) {
    const [start, size] = [answersEnd + head.length, head.readUInt32LE(idSize + 1)];
    answers.set(head.toString('latin1', 0, idSize), { isCopy: head[idSize] === 1, start, size });
    answersEnd = start + size;
  }
  const answer = answers.get(id);
  if (!answer || readSync(file, head, 0, 1, answer.start + answer.size - 1) === 0) return undefined;
  const bytes = Buffer.allocUnsafeSlow(answer.size);
  readSync(file, bytes, 0, answer.size, answer.start);
  return answer.isCopy ? { counting: bytes } : { refusal: bytes.toString() };
}

/**
 * @param {string} id Its module is in the folder.
 * @returns {{counting?: Uint8Array, refusal?: string}}
 */
export function instrumented(id) {
  const longestPause = 4;
  try {
    if (!answers.has(id)) send(id + Number(hasMultipleMemories));
    return withFile('answers', fs.constants.O_RDONLY, (file) => {
      for (let pause = 0.25; ; pause = Math.min(2 * pause, longestPause)) {
        const answer = readAnswer(file, id);
        if (answer) return answer;
        if (pause === longestPause) send('');
        Atomics.wait(neverChanged, 0, 0, pause);
      }
    });
  } catch (error) {
    return { refusal: `wasmscope gave no counting copy (${Object(error).code})` };
  }
}
