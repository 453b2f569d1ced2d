// Seeded random programs in the text format. They are valid, deterministic and always end.

const functionCount = 10;
// Functions from here on reach no import and no throw, unless a table or a reference is changed.
const firstQuiet = 5;

const values = {
  i32: 'i32.const 7',
  i64: 'i64.const -7',
  anyref: 'call $reference',
  exnref: 'call $exception',
};
const push = (types) => types.map((type) => values[type]).join(' ');
const drop = (types) => 'drop '.repeat(types.length);
const chance = (odds) => `i32.const ${odds} call $random i32.const 1 i32.eq`;
const loopGuard = 'i32.const 1 call $random call $spent i32.or if i32.const 0 return end';

/** The ways in which a call that looks quiet comes to reach $host. */
const leaks = {
  none: {},
  exported: { fields: '(export "table" (table 0))' },
  set: { start: 'i32.const 1 ref.func $loud table.set 0' },
  filled: { start: 'i32.const 1 ref.func $loud i32.const 1 table.fill 0' },
  initialized: { start: 'i32.const 1 i32.const 0 i32.const 1 table.init 0 $passive' },
  copied: { start: 'i32.const 1 i32.const 0 i32.const 1 table.copy 0 1' },
  listed: { fields: '(elem (table 0) (i32.const 1) funcref (ref.func $loud))' },
};

class Generator {
  constructor(seed, flavor) {
    this.state = seed;
    this.flavor = flavor;
    this.hasExceptions = flavor === 'legacy' || flavor === 'try_table';
  }

  below(limit) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return (this.state >>> 8) % limit;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  types() {
    const rare = [['i32', 'i64'], ['anyref'], ...(this.flavor === 'try_table' ? [['exnref']] : [])];
    return this.pick([[], [], [], [], [], ['i32'], ['i32'], ...rare]);
  }

  /** The labels that take these types. Scopes are innermost first. */
  labels(scopes, types) {
    return [...scopes.keys()].filter((label) => String(scopes[label].types) === String(types));
  }

  statements(scopes) {
    return Array.from({ length: this.below(5) }, () => this.statement(scopes)).join('\n');
  }

  construct(scopes) {
    const kind = this.pick(['block', 'block', 'block', 'loop', 'if', 'if', this.flavor]);
    const results = this.types();
    const parameters = this.below(4) ? [] : results;
    const type = `(param ${parameters.join(' ')}) (result ${results.join(' ')})`;
    const arm = (taken, isHandler) => {
      const inner = [{ types: kind === 'loop' ? parameters : results, isHandler }, ...scopes];
      return `${drop(taken)} ${this.statements(inner)} ${push(results)}`;
    };
    const parts = {
      block: () => `block ${type} ${arm(parameters)} end`,
      loop: () => `loop ${type} ${loopGuard} ${arm(parameters)} end`,
      if: () => {
        const hasElse = String(parameters) !== String(results) || this.below(2);
        const rest = hasElse ? `else ${arm(parameters)}` : '';
        return `${chance(2)} if ${type} ${arm(parameters)} ${rest} end`;
      },
      try_table: () => `try_table ${type} ${this.clauses(scopes)} ${arm(parameters)} end`,
      legacy: () => {
        const ending = this.pick([
          () => `delegate ${this.below(scopes.length)}`,
          () => `catch $plain ${arm([], true)} end`,
          () => `catch $valued ${arm(['i32'], true)} catch_all ${arm([], true)} end`,
        ]);
        return `try ${type} ${arm(parameters)} ${ending()}`;
      },
    };
    return `${push(parameters)} ${(parts[kind] ?? parts.block)()} ${drop(results)}`;
  }

  clauses(scopes) {
    const kinds = [
      ['catch $plain', []],
      ['catch $valued', ['i32']],
      ['catch_all', []],
      ['catch_all_ref', ['exnref']],
    ];
    return kinds
      .map(([clause, types]) => [clause, this.pick(this.labels(scopes, types))])
      .filter(([, label]) => label !== undefined && this.below(3))
      .map(([clause, label]) => `(${clause} ${label})`)
      .join(' ');
  }

  branch(scopes) {
    const label = this.below(scopes.length);
    const { types } = scopes[label];
    const casts = ['br_on_cast', 'br_on_cast_fail'].map((op) => `${op} ${label} anyref (ref i31)`);
    if (types[0] === 'anyref' && this.below(2)) {
      const test = this.pick([`br_on_non_null ${label}`, ...casts.map((cast) => `${cast} drop`)]);
      return `call $reference ${test}`;
    }
    if (this.below(4) === 0) {
      const labels = this.labels(scopes, types);
      const targets = Array.from({ length: 1 + this.below(6) }, () => this.pick(labels));
      return `${push(types)} i32.const 7 call $random br_table ${targets.join(' ')}`;
    }
    const test = this.below(5)
      ? `${chance(4)} br_if ${label}`
      : `call $reference br_on_null ${label} drop`;
    return `${push(types)} ${test} ${drop(types)}`;
  }

  call() {
    const isTail = this.below(6) === 0;
    const [prefix, suffix] = isTail ? ['return_', ''] : ['', 'drop'];
    const calls = [`i32.const 2 call $random ${prefix}call_indirect (type $leaf) ${suffix}`];
    if (this.flavor !== 'fuel') calls.push(`global.get $callee ${prefix}call_ref $leaf ${suffix}`);
    const direct = (index) => `i32.const 0 ${prefix}call $f${index} ${suffix}`;
    const later = functionCount - this.index - 1;
    if (later) calls.push(...Array(4).fill(direct(this.index + 1 + this.below(later))));
    if (this.flavor !== 'traps') calls.push(`${chance(6)} if ${direct(this.index)} end`);
    return this.pick(calls);
  }

  jump(scopes) {
    const label = this.below(scopes.length);
    const jumps = [`${push(scopes[label].types)} br ${label}`, 'i32.const 1 return'];
    if (this.flavor !== 'fuel') jumps.push(`${chance(12)} if unreachable end`);
    if (this.hasExceptions && this.index < firstQuiet) {
      const handler = scopes.findIndex(({ isHandler }) => isHandler);
      jumps.push('throw $plain', 'i32.const 3 throw $valued', 'call $exit unreachable');
      if (handler >= 0) jumps.push(`rethrow ${handler}`, `rethrow ${handler}`);
      if (this.flavor === 'try_table') jumps.push('call $exception throw_ref');
    }
    return this.pick(jumps);
  }

  plain() {
    const choices = [
      'nop',
      'local.get $certain drop',
      'i32.const 0 i32.const 0 i32.const 16 memory.fill',
    ];
    if (this.index < firstQuiet) choices.push('call $loud drop', 'call $loud drop');
    if (this.flavor === 'traps')
      choices.push('i32.const 1 i32.const 60 call $random i32.div_u drop');
    return this.pick(choices);
  }

  statement(scopes) {
    const roll = this.below(20);
    if (roll < 8 && scopes.length < 6) return this.construct(scopes);
    if (roll < 13) return this.branch(scopes);
    if (roll < 16) return this.call();
    return roll < 19 ? this.plain() : this.jump(scopes);
  }

  function(index) {
    this.index = index;
    const scopes = [{ types: ['i32'] }];
    return `(func $f${index} (param i32) (result i32) (local $certain (ref i31))
      i32.const 0 ref.i31 local.set $certain
      ${Array.from({ length: 3 }, () => this.construct(scopes)).join('\n')} i32.const 0)`;
  }
}

const exceptionSource = `(func $exception (result exnref)
  block (result exnref) try_table (catch_all_ref 0) throw $plain end unreachable end)`;

/**
 * A module that exports _start. Unless it is for fuel it imports host.event and host.exit, and for
 * every third seed a function reference.
 * @param {number} seed
 * @param {'try_table' | 'legacy' | 'traps' | 'fuel'} flavor Only the first two have exceptions, and
 *   only "traps" has traps other than `unreachable`. It has no recursion.
 */
export function randomProgram(seed, flavor) {
  const generator = new Generator(Math.imul(seed, 0x9e3779b1) >>> 0, flavor);
  const isAlone = flavor === 'fuel';
  const leak = isAlone ? leaks.none : Object.values(leaks)[seed % Object.keys(leaks).length];
  const takesReference = !isAlone && seed % 3 === 0;
  const hostFunction = (name) => `(func $${name} ${isAlone ? '' : `(import "host" "${name}")`})`;
  const round =
    'i32.const 300 global.set $budget i32.const 0 call $f0 drop i32.const 0 call $f5 drop';
  return `(module
    (type $leaf (func (result i32)))
    (type $other (func (result i32)))
    ${takesReference ? '(global $foreign (import "host" "foreign") funcref)' : ''}
    ${hostFunction('event')} ${hostFunction('exit')}
    (memory 1)
    ${generator.hasExceptions ? '(tag $plain) (tag $valued (param i32))' : ''}
    (table 2 funcref)
    (table 1 funcref ${leak === leaks.copied ? '(ref.func $loud)' : ''})
    (elem (i32.const 0) $spent $spent)
    (elem $passive func $loud)
    (global $callee (mut (ref null $leaf)) (ref.func $spent))
    (global $state (mut i32) (i32.const ${seed}))
    (global $budget (mut i32) (i32.const 0))
    ${leak.fields ?? ''}
    (func $spent (type $leaf) (i32.le_s (global.get $budget) (i32.const 0)))
    (func $loud (type $other) call $event i32.const 0)
    (func $random (param $limit i32) (result i32)
      (global.set $budget (i32.sub (global.get $budget) (i32.const 1)))
      (global.set $state (i32.add (i32.mul (global.get $state) (i32.const 69069)) (i32.const 1)))
      (select (i32.const 0) (i32.rem_u (i32.shr_u (global.get $state) (i32.const 16)) (local.get 0))
        (call $spent)))
    (func $reference (result anyref)
      ${chance(3)} if (result anyref) ref.null any else i32.const 1 ref.i31 end)
    ${flavor === 'try_table' ? exceptionSource : ''}
    ${Array.from({ length: functionCount }, (_, i) => generator.function(i)).join('\n')}
    (func (export "_start") (local $round i32)
      ${leak.start ?? ''}
      ${takesReference ? '(global.set $callee (ref.cast (ref $leaf) (global.get $foreign)))' : ''}
      loop ${round}
        (br_if 0 (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1)))
          (i32.const 20)))
      end))`;
}
