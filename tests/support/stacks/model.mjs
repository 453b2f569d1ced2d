// What a random call graph's stacks must be: an interpreter that carries each call's path with it.
import { hostOf } from './host.mjs';
import { guardCost } from './programs.mjs';

class Trap extends Error {}
const returned = Symbol('returned');

const callsIn = (statements) =>
  statements.flatMap((it) => (it.body ? callsIn(it.body) : it.kind === 'call' ? [it] : []));
const withoutSite = (frame) => frame.split('@')[0];

/**
 * Calls and instructions by whole stack, such as "f9;f2;f9". With sites, that is "f9@3;f2;f9" if
 * f9 called f2 from the fourth of its calls. A recursive call has no site.
 */
export function expectedStacks({ functions, tape }, { withSites = false } = {}) {
  const sites = new Map(functions.flatMap((body) => callsIn(body).map((it, site) => [it, site])));
  const stacks = {};
  let at = 0;
  let importer = [];
  const host = hostOf((target) => call(importer, { callee: 'guest', target }));

  function callHost(path, { callee, target }) {
    const before = importer;
    importer = path;
    try {
      host.imports[callee](target);
    } finally {
      importer = before;
    }
  }

  /** A function ends by returning, or with a tail call that is still to be made. */
  function call(parent, statement) {
    while (statement?.callee === 'guest') {
      const name = `f${statement.target}`;
      const path = [...parent, name];
      if (parent.map(withoutSite).includes(name)) path.splice(-2, 1, withoutSite(parent.at(-1)));
      const counts = (stacks[path.join(';')] ??= { calls: 0, self: 0 });
      counts.calls++;
      statement = runAll({ path, counts }, functions[statement.target]);
    }
    if (statement?.callee) callHost(parent, statement);
  }

  function passesGuard({ counts }) {
    counts.self += guardCost;
    return tape[at++] === 1;
  }

  function runAll(frame, statements) {
    for (const statement of statements) {
      const ending = passesGuard(frame) && runOne(frame, statement);
      if (ending) return ending;
    }
  }

  function runTry(frame, { kind, body }) {
    try {
      return runAll(frame, body);
    } catch (error) {
      if (error instanceof Trap) throw error;
      return kind === 'tryAndReturn' && returned;
    }
  }

  function runLoop(frame, { body }) {
    do {
      const ending = runAll(frame, body);
      if (ending) return ending;
    } while (passesGuard(frame));
  }

  function pathOf({ path }, statement) {
    return withSites ? path.with(-1, `${path.at(-1)}@${sites.get(statement)}`) : path;
  }

  function runOne(frame, statement) {
    const { kind } = statement;
    if (statement.body) return (kind === 'loop' ? runLoop : runTry)(frame, statement);
    frame.counts.self += kind !== 'call' ? 1 : statement.way === 'direct' ? 2 : 3;
    if (kind === 'throw') throw new Error('from the guest');
    if (kind === 'trap') throw new Trap();
    if (kind === 'call')
      return statement.isTail ? statement : call(pathOf(frame, statement), statement);
    return kind === 'return' && returned;
  }

  host.drive();
  return stacks;
}
