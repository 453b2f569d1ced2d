// Keeps a profile of this thread open, which it can hand over by itself at the moment that it ends.
// The command has another, and counts each moment once.
import { send } from './channel.js';

const { profile, profileEnd } = console;

/** @type {string | undefined} */
let title;

/** A frame that can see its element has the thread of its parent. */
export function startProfile() {
  if (!globalThis.frameElement) profile((title = `${Math.random()}`));
}

/** @param {boolean} mayGoOn */
export function saveSamples(mayGoOn) {
  const ended = title;
  title = undefined;
  // V8 would otherwise have to find all code again.
  if (mayGoOn) startProfile();
  if (ended) profileEnd(ended);
  send({ kind: 'saved' });
}
