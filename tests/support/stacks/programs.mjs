// Seeded random call graphs. Each is a tree of statements, which model.mjs interprets, and the same
// as a module. Every statement is guarded by the next bit of a tape, so all programs end.

export const functionCount = 9;

/**
 * @typedef {object} Flavor
 * @property {'try_table' | 'legacy'} handlers
 * @property {boolean} [isOpen] The host is also reached through tables, references and tail calls.
 *   Otherwise it is only called directly.
 */

/** @param {Flavor} flavor */
export function randomGraph(seed, flavor) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  const below = (limit) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
  const pick = (items) => items[below(items.length)];

  const call = (isTail) => {
    const callee = pick(['guest', 'guest', 'guest', 'guest', 'guest', 'callBack', 'fail']);
    const isPlain = callee !== 'guest' && !flavor.isOpen;
    const ways = flavor.isOpen ? ['direct', 'table', 'reference'] : ['direct', 'table'];
    const way = isPlain ? 'direct' : pick(ways);
    return { kind: 'call', callee, way, target: below(functionCount), isTail: isTail && !isPlain };
  };
  const nested = (kind, depth) => ({ kind, body: statements(depth + 1) });
  const statement = (depth) => {
    const roll = below(depth < 2 ? 20 : 14);
    if (roll < 10) return call(roll < 2);
    if (roll < 14) return { kind: ['nop', 'return', 'throw', 'trap'][roll - 10] };
    if (roll === 19 && flavor.handlers === 'try_table') return nested('tryAndReturn', depth);
    return nested(roll < 16 ? 'loop' : 'try', depth);
  };
  const statements = (depth) => Array.from({ length: 2 + below(4) }, () => statement(depth));

  const functions = Array.from({ length: functionCount }, () => statements(0));
  // A way in that no exception leaves.
  const entered = (target) => ({ kind: 'call', callee: 'guest', way: 'direct', target });
  functions.push([{ kind: 'try', body: functions.map((_, target) => entered(target)) }]);
  const burst = () => [
    ...Array.from({ length: 80 }, () => Number(below(5) < 3)),
    ...Array(40).fill(0),
  ];
  return { flavor, functions, tape: Array.from({ length: 40 }, burst).flat() };
}

const nextBit = 'global.get $at i32.load8_u global.get $at i32.const 1 i32.add global.set $at';
/** The instructions that take a bit and branch on it. */
export const guardCost = 7;

function callText({ callee, way, target, isTail }) {
  const name = callee === 'guest' ? `$f${target}` : `$${callee}`;
  const slot = { guest: target, callBack: functionCount, fail: functionCount + 1 }[callee];
  const call = isTail ? 'return_call' : 'call';
  return `i32.const ${target} ${
    {
      direct: `${call} ${name}`,
      table: `i32.const ${slot} ${call}_indirect (type $any)`,
      reference: `ref.func ${name} ${call}_ref $any`,
    }[way]
  }`;
}

/** `depth` counts the constructs that are open, and so is the label of the function. */
function statementText(statement, handlers, depth) {
  const body = (opened) => bodyText(statement.body, handlers, depth + opened);
  const texts = {
    call: () => callText(statement),
    nop: () => 'nop',
    return: () => 'return',
    throw: () => 'throw $tag',
    trap: () => 'unreachable',
    loop: () => `loop ${body(1)} ${nextBit} br_if 0 end`,
    try: () =>
      handlers === 'legacy'
        ? `try ${body(1)} catch_all end`
        : `block try_table (catch_all 0) ${body(2)} end end`,
    tryAndReturn: () => `try_table (catch_all ${depth}) ${body(1)} end`,
  };
  return texts[statement.kind]();
}

function bodyText(statements, handlers, depth) {
  return statements
    .map((statement) => `${nextBit} if ${statementText(statement, handlers, depth + 1)} end`)
    .join('\n');
}

/** The module imports host.callBack and host.fail, and exports function N as fN. */
export function moduleText({ flavor, functions, tape }) {
  const entries = functions.slice(0, functionCount).map((_, i) => `$f${i}`);
  if (flavor.isOpen) entries.push('$callBack', '$fail');
  const definitions = functions.map(
    (body, i) => `(func $f${i} (export "f${i}") (type $any) ${bodyText(body, flavor.handlers, 0)})`,
  );
  return `(module
    (type $any (func (param i32)))
    (import "host" "callBack" (func $callBack (type $any)))
    (import "host" "fail" (func $fail (type $any)))
    (memory 1)
    (data (i32.const 0) "${tape.map((bit) => `\\0${bit}`).join('')}")
    (tag $tag)
    (global $at (mut i32) (i32.const 0))
    (table funcref (elem ${entries.join(' ')}))
    ${definitions.join('\n')})`;
}
