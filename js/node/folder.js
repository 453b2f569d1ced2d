// The folder through which the preload talks to the command. src/host/node/folder.h lists its files.
// A failure to write there is reported to the command, and never thrown into the program.
import fs from 'node:fs';
import { builtin, mayBeLoaded } from './builtins.js';

// A program may replace these, as tests do that mock the file system.
export const { closeSync, openSync, readFileSync, writeSync } = fs;
const { existsSync, renameSync, unlinkSync, writeFileSync } = fs;

/** @param {string} name */
export const inFolder = (name) => `${__dirname}/${name}`;

/** That of --count, or empty, and what NODE_OPTIONS needs to load the preload. */
export const [countKind, nodeOptions] = readFileSync(inFolder('settings'), 'utf8').split('\0');

/** No worker starts without that module. */
const threadId = mayBeLoaded('internal/worker') ? builtin('worker_threads').threadId : 0;
export const isMainThread = threadId === 0;

/** No other thread of any process has it. */
export const threadName = `${process.pid}-${threadId}-${process.hrtime.bigint()}`;

/**
 * Renaming needs no space on the disk.
 * @param {number} errorNumber
 */
export function reportFailure(errorNumber) {
  try {
    renameSync(inFolder('intact'), inFolder(`${errorNumber}.failed`));
  } catch {
    // An earlier failure has been reported, or the run is over.
  }
}

/** @param {() => void} write */
function succeeds(write) {
  try {
    write();
    return true;
  } catch (error) {
    reportFailure(Math.abs(Object(error).errno ?? 0));
    return false;
  }
}

/**
 * Writes a file so that nobody sees a part of it.
 * @param {string} name
 * @param {string | Uint8Array} [contents]
 */
export function put(name, contents = '') {
  const temporary = inFolder(`${threadName}.writing`);
  return succeeds(() => {
    writeFileSync(temporary, contents);
    renameSync(temporary, inFolder(name));
  });
}

/** @type {(name: string, bytes: string | Uint8Array) => boolean} In one write, so that none mix. */
export const append = (name, bytes) =>
  succeeds(() => writeFileSync(inFolder(name), bytes, { flag: 'a' }));

/**
 * Tells the command that this process has the preload, or ends in order.
 * @param {'started' | 'ended'} list
 */
export function signIn(list) {
  try {
    writeFileSync(inFolder(list), Uint32Array.of(process.pid), { flag: 'a' });
  } catch {
    // No counts are lost by that, and the command also looks at the process's environment.
  }
}

/** @param {string} name */
export const remove = (name) => succeeds(() => unlinkSync(inFolder(name)));

/** @param {string} name */
export const has = (name) => existsSync(inFolder(name));

let noteCount = 0;

/** @param {string} sentence What the profile could not see. */
export function note(sentence) {
  put(`${threadName}.${noteCount++}.note`, sentence);
}
