// What a random call graph's stacks must be: an interpreter that carries each call's path with it.
import { hostOf } from './host.mjs';
import { guardCost } from './programs.mjs';

class Trap extends Error {}
const returned = Symbol('returned');

/** Calls and instructions by whole stack, such as "f9;f2;f9". */
export function expectedStacks({ functions, tape }) {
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
      const path = [...parent, `f${statement.target}`];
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

  function runOne(frame, statement) {
    const { kind } = statement;
    if (statement.body) return (kind === 'loop' ? runLoop : runTry)(frame, statement);
    frame.counts.self += kind !== 'call' ? 1 : statement.way === 'direct' ? 2 : 3;
    if (kind === 'throw') throw new Error('from the guest');
    if (kind === 'trap') throw new Trap();
    if (kind === 'call') return statement.isTail ? statement : call(frame.path, statement);
    return kind === 'return' && returned;
  }

  host.drive();
  return stacks;
}
