// Keeps the preload in NODE_OPTIONS for workers and processes that get an environment of their own.
import { builtin, whenLoaded } from './builtins.js';
import { countKind, has, nodeOptions, note } from './folder.js';
import { withWiderStack } from './room.js';
import { intercept } from '../shared/intercept.js';

const variable = 'NODE_OPTIONS';

/**
 * Node fails at once if it cannot read the preload.
 * @param {unknown[]} words Its arguments and options.
 * @param {unknown} user
 */
function canLoadPreload(words, user) {
  if (!has('settings')) return false;
  const isOtherUser = typeof user === 'number' && user !== process.getuid?.();
  const isConfined = words.some((word) =>
    /(^|\s)--(experimental-)?permission(\s|$)/.test(`${word}`),
  );
  if (isOtherUser) note('A process that ran as another user could not load the preload.');
  if (isConfined) note("A process under Node's permission model could not load the preload.");
  return !isOtherUser && !isConfined;
}

/**
 * @param {string | undefined} given The value of NODE_OPTIONS that the program chose.
 * @param {unknown[]} [args]
 * @param {unknown} [user]
 */
function optionsFor(given, args = [], user) {
  if (!canLoadPreload([given, ...args], user)) return given?.replace(nodeOptions, '');
  if (given?.includes(__filename) || given?.includes(nodeOptions)) return given;
  return given ? `${nodeOptions} ${given}` : nodeOptions;
}

/**
 * Gives `options` itself if they need no change.
 * @param {any} options
 * @param {unknown[]} args
 */
function withPreload(options, args) {
  const env = options?.env ?? process.env;
  if (typeof env !== 'object') return options;
  const given = env[variable] === undefined ? undefined : `${env[variable]}`;
  const wanted = optionsFor(given, args, options?.uid);
  if (wanted === given) return options;
  /** @type {Record<string, unknown>} */
  const copy = {};
  for (const name in env) copy[name] = env[name];
  return { ...options, env: { ...copy, [variable]: wanted } };
}

/**
 * A script of package.json often starts with NODE_OPTIONS=..., which would drop the preload.
 * @param {string} script
 */
function keepInScript(script) {
  const assignment = /^((?:[^'"\\#<]*[;&|])?\s*(?:(?:export|env|\w+=[^\s'"\\]*) +)*NODE_OPTIONS=)/;
  if (/\$\{?NODE_OPTIONS/.test(script)) return script;
  return script.replace(
    assignment,
    (start) => `${start}'${nodeOptions.replaceAll("'", `'\\''`)} '`,
  );
}

/** @type {Parameters<typeof intercept>[2]} */
function startProcess(proceed, [options, ...rest], child) {
  const { args, envPairs, uid } = options ?? {};
  if (!Array.isArray(args) || !Array.isArray(envPairs)) return proceed(options, ...rest);
  /** @type {(pair: string) => boolean} */
  const isOurs = (pair) => pair.startsWith(`${variable}=`);
  const wanted = optionsFor(envPairs.find(isOurs)?.slice(variable.length + 1), args, uid);
  const changed = { ...options, envPairs: envPairs.filter((pair) => !isOurs(pair)) };
  if (wanted) changed.envPairs.push(`${variable}=${wanted}`);
  if (wanted?.includes(nodeOptions) && /(^|\/)(ba|da|z)?sh$/.test(args[0]) && args[1] === '-c') {
    changed.args = args.map((arg, i) => (i === 2 ? keepInScript(arg) : arg));
  }
  const result = proceed(changed, ...rest);
  child.spawnargs = args;
  return result;
}

function followProcesses() {
  const processes = builtin('child_process');
  intercept(processes.ChildProcess.prototype, 'spawn', startProcess);
  for (const name of ['spawnSync', 'execFileSync', 'execSync']) {
    intercept(processes, name, (proceed, args) => {
      const hasList = name !== 'execSync' && (Array.isArray(args[1]) || !args[1]);
      const at = hasList ? 2 : 1;
      if (args[at] !== undefined && typeof args[at] !== 'object') return proceed(...args);
      const options = withPreload(args[at], [args[0], ...(hasList ? (args[1] ?? []) : [])]);
      return proceed(...(options === args[at] ? args : Object.assign(args, { [at]: options })));
    });
  }
}

function followWorkers() {
  intercept(builtin('worker_threads'), 'Worker', (proceed, args) => {
    // Without either, a worker has the options that this thread started with.
    if (args[1]?.env || args[1]?.execArgv) args[1] = withPreload(args[1], []);
    if (countKind && args[1] !== null) args[1] = withWiderStack(args[1]);
    return proceed(...args);
  });
}

export function followChildren() {
  whenLoaded('child_process', followProcesses);
  whenLoaded('worker_threads', followWorkers);
}
