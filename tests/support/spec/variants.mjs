// Runs scripts with every module replaced by a variant of it.
import { kindNumbers } from '../kinds.mjs';
import { batch } from './batch.mjs';

/**
 * @typedef {object} Replacement
 * @property {Buffer} bytes
 * @property {string} [refusal]
 * @property {string} [start] The export that the host must call after instantiation.
 * @property {{name: string, size?: number}} [source] The export that has the counts.
 */

/** @returns {Map<object, Replacement>} */
export function unchanged(modules) {
  return new Map(modules.map((module) => [module, { bytes: module.bytes }]));
}

/** @returns {Map<object, Replacement>} */
export function instrumented(modules, kind, forHost) {
  const items = modules.map(({ bytes }) => [kindNumbers[kind], Number(forHost), bytes]);
  const replacements = batch('instrument_batch', items).map(([error, bytes, ...fields]) => {
    const [name, start, size] = fields.map(String);
    const source = forHost ? { name, size: Number(size) } : { name: '__query_instruments' };
    return { bytes, refusal: String(error), start, source };
  });
  return new Map(modules.map((module, i) => [module, replacements[i]]));
}

/** What the engine does for a script. Each step names the command that it is for, if any. */
function stepsOf({ commands }, spectest, replacements) {
  const steps = [
    { verb: 'reset' },
    { verb: 'instantiate', slot: 0, bytes: spectest },
    { verb: 'register', slot: 0, name: 'spectest' },
  ];
  const collections = [];
  for (const command of commands) {
    const { verb, slot, name, values } = command;
    const { bytes, refusal, start, source } = replacements.get(command.module) ?? {};
    if (refusal) continue;
    steps.push({ verb, slot, name, values, bytes, command });
    if (verb !== 'instantiate') continue;
    if (start) steps.push({ verb: 'invoke', slot, name: start, values: [], command });
    if (source) collections.push({ verb: 'collect', slot, ...source, command });
  }
  return [...steps, ...collections];
}

/**
 * The outcome of each command. That of an instantiation has the instance's `collected` data.
 * @param {(steps: object[]) => object[]} engine
 * @param {Map<object, Replacement>} replacements
 */
export function runScripts(engine, { scripts, spectest }, replacements) {
  const steps = scripts.flatMap((script) => stepsOf(script, spectest, replacements));
  const outcomes = new Map();
  engine(steps).forEach((outcome, i) => {
    const { verb, command } = steps[i];
    const earlier = outcomes.get(command);
    if (!command || (earlier && earlier.ending !== 'return')) return;
    if (verb === 'collect') earlier.collected = outcome.results?.[0] ?? Buffer.alloc(0);
    else outcomes.set(command, outcome);
  });
  for (const command of scripts.flatMap(({ commands }) => commands)) {
    const message = replacements.get(command.module)?.refusal;
    if (message) outcomes.set(command, { ending: 'rejection', message, refused: true });
  }
  return outcomes;
}
