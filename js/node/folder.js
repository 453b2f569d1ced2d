// The folder through which the preload talks to the command. src/host/node/folder.h lists its files.
import fs from 'node:fs';
import threads from 'node:worker_threads';

// A program may replace these, as tests do that mock the file system.
export const { closeSync, openSync, readFileSync, writeSync } = fs;
const { existsSync, readdirSync, renameSync, writeFileSync } = fs;

/** @param {string} name */
export const inFolder = (name) => `${__dirname}/${name}`;

const [kind, rate] = readFileSync(inFolder('settings'), 'utf8').split('\0');

/** `kind` is that of --count, or empty. */
export const settings = { kind, rate: Number(rate) };

/**
 * Writes a file so that nobody sees a part of it.
 * @param {string} name
 * @param {string | Uint8Array} [contents]
 */
export function put(name, contents = '') {
  const temporary = inFolder(`${process.pid}.${threads.threadId}.writing`);
  writeFileSync(temporary, contents);
  renameSync(temporary, inFolder(name));
}

/** @type {(name: string, bytes: Uint8Array) => void} In one write, which threads cannot mix up. */
export const append = (name, bytes) => writeFileSync(inFolder(name), bytes, { flag: 'a' });

/** @param {string} name */
export const has = (name) => existsSync(inFolder(name));

/** Node hands its options on to some processes, as with --test, but only the first is profiled. */
export function claimFolder() {
  try {
    writeFileSync(inFolder('process'), `${process.pid}`, { flag: 'wx' });
    return true;
  } catch {
    if (readFileSync(inFolder('process'), 'utf8') === `${process.pid}`) return true;
    put('process.note', 'Node ran in several processes, and only the first is profiled.');
    return false;
  }
}

export const listFolder = () => readdirSync(__dirname);

let noteCount = 0;

/** @param {string} sentence What the profile could not see. */
export function note(sentence) {
  put(`${threads.threadId}.${noteCount++}.note`, sentence);
}

const neverChanged = new Int32Array(new SharedArrayBuffer(4));

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  Atomics.wait(neverChanged, 0, 0, milliseconds);
}
