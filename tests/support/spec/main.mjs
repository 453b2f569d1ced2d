// node --experimental-wasm-type-reflection main.mjs FOLDER
// Runs the specification's scripts in FOLDER as they are, then instrumented in every way, and
// prints what it found as JSON.
import { thorough } from '../harness.mjs';
import { countKinds } from '../kinds.mjs';
import { CountChecker } from './counts.mjs';
import { readSuite } from './suite.mjs';
import { runOnV8 } from './v8.mjs';
import { matches } from './values.mjs';
import { instrumented, runScripts, unchanged } from './variants.mjs';
import { runOnWasmtime } from './wasmtime.mjs';

const isBad = ({ ending }) => ending === 'rejection';
const commandsOf = ({ scripts }) => scripts.flatMap(({ commands }) => commands);

function holds({ ending, results }, outcome) {
  if (outcome.ending !== ending) return false;
  return (
    !results ||
    (results.length === outcome.results.length &&
      results.every((result, i) => matches(result, outcome.results[i])))
  );
}

/** An engine, the scripts that it runs, and what it makes of them uninstrumented. */
function trialOf(name, engine, suite) {
  const baseline = runScripts(engine, suite, unchanged(suite.modules));
  const held = new Set(commandsOf(suite).filter((c) => holds(c, baseline.get(c))));
  return { name, engine, suite, baseline, held, counts: new CountChecker() };
}

/** Wasmtime compiles slowly. It gets the scripts that V8 does not pass, and all bad modules. */
function trialsOf(suite) {
  const v8 = trialOf('V8', runOnV8, suite);
  const scripts = suite.scripts.map((script) => {
    const isNeeded = script.commands.some((command) => !isBad(command) && !v8.held.has(command));
    if (isNeeded || thorough) return script;
    return { commands: script.commands.filter(isBad) };
  });
  return [v8, trialOf('Wasmtime', runOnWasmtime, { ...suite, scripts })];
}

function problemOf(command, outcome, before) {
  if (outcome.refused) return /^[^\n]+$/.test(outcome.message) && isBad(command) ? '' : 'refused';
  if (!holds(command, outcome)) return `${outcome.ending} ${outcome.results ?? ''}`;
  return command.ending === 'trap' && outcome.message !== before.message ? 'another trap' : '';
}

function judge(trial, replacements, findings) {
  const outcomes = runScripts(trial.engine, trial.suite, replacements);
  const report = ({ place }, problem) =>
    findings.failures.push(`${place}: ${trial.name}: ${problem}`);
  for (const command of trial.held) {
    const outcome = outcomes.get(command);
    const problem = problemOf(command, outcome, trial.baseline.get(command));
    if (!problem) continue;
    if (command.assertion === 'assert_invalid') findings.madeValid[command.place] = command.reason;
    else report(command, `${problem} ${outcome.message ?? ''}`);
  }
  findings.instances[trial.name] = trial.counts.check(trial.suite.scripts, outcomes, report);
}

function tally(commands) {
  const groups = Object.groupBy(commands, ({ assertion }) => assertion);
  return Object.fromEntries(Object.entries(groups).map(([key, group]) => [key, group.length]));
}

const suite = readSuite(process.argv[2]);
const trials = trialsOf(suite);
const commands = commandsOf(suite);
const isCovered = (command) => trials.some(({ held }) => held.has(command));

const variants = countKinds.flatMap((kind) =>
  // Stacks have one storage, so a host's copy differs only in its exports.
  (kind === 'stacks' ? [false] : [false, true]).map((forHost) => {
    const replacements = instrumented(suite.modules, kind, forHost);
    const refused = tally(commands.filter(({ module }) => replacements.get(module)?.refusal));
    const findings = { kind, forHost, refused, failures: [], madeValid: {}, instances: {} };
    for (const trial of trials) judge(trial, replacements, findings);
    return findings;
  }),
);

const describe = (command) =>
  trials.map(({ baseline }) => baseline.get(command)?.message ?? baseline.get(command)?.ending);
const summary = {
  scripts: suite.scripts.length,
  covered: tally(commands.filter(isCovered)),
  engines: Object.fromEntries(trials.map(({ name, held }) => [name, held.size])),
  excused: Object.fromEntries(
    commands.filter((c) => !isCovered(c)).map((c) => [c.place, describe(c).join(' | ')]),
  ),
  variants,
};
console.log(JSON.stringify(summary));
