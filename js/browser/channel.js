// Talks to the command, whose side is src/host/browser/messages.c.
import { join } from '../wasmscope.js';
import { charactersOf } from '../shared/text.js';

/* global countKind */
/** @type {string} That of --count, or empty. */
// @ts-expect-error: The command provides it.
export const kind = countKind;

/** @type {any} Sends text to the command. */
export const binding = Reflect.get(globalThis, '__wasmscope');

// A page may replace these.
const { stringify } = JSON;
const { setPrototypeOf } = Object;
const fromBase64 = Reflect.get(Uint8Array, 'fromBase64');
const toBase64 = Reflect.get(Uint8Array.prototype, 'toBase64');

const realm = `${Math.random()}`;
const partSize = 3 << 20;

/** @type {(bytes: Uint8Array) => string} */
const encode = (bytes) => toBase64?.call(bytes) ?? btoa(charactersOf(bytes));
/** @type {(text: string) => Uint8Array} */
const decode = (text) => fromBase64?.(text) ?? Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

let depth = 0;

/** The command can pause a thread anywhere, and must not then start a message within another. */
export const isSending = () => depth > 0;

/** @param {() => void} sendAll */
export function sendTogether(sendAll) {
  depth++;
  try {
    sendAll();
  } finally {
    depth--;
  }
}

/** @param {object} fields It loses its prototype, which might have a toJSON. */
const post = (fields) => binding(stringify(setPrototypeOf(fields, null)));

/**
 * @param {{kind: string} & Record<string, unknown>} message
 * @param {Uint8Array} [bytes]
 */
export function send(message, bytes = new Uint8Array()) {
  sendTogether(() => {
    for (let at = 0; at < bytes.length; at += partSize) {
      post({ bytes: encode(bytes.subarray(at, at + partSize)) });
    }
    post({ ...message, realm });
  });
}

/** @type {Uint8Array[]} */
let answer = [];

/** @param {string} part In base 64. */
export function receive(part) {
  answer.push(decode(part));
}

/** @type {(...args: Parameters<typeof send>) => Uint8Array} Only when counting. It may be empty. */
export function ask(message, bytes) {
  send(message, bytes);
  // eslint-disable-next-line no-debugger -- Nothing else lets a thread wait under every policy.
  debugger;
  const parts = answer;
  answer = [];
  return join(...parts);
}

let hasWasm = false;

/** From then on, the command says so if this realm ends unsaved. */
export function announceWasm() {
  if (!hasWasm) send({ kind: 'wasm' });
  hasWasm = true;
}
