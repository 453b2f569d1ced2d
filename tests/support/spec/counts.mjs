// Checks the counts of the instances that a script made.
import { batch } from './batch.mjs';

/** The instances whose counts a trap or an exhausted stack may have touched. */
function slotsEndedBy(commands, endings) {
  const ended = commands.filter(({ ending }) => endings.includes(ending));
  const isLinked = commands.some(({ verb }) => verb === 'register');
  return new Set((isLinked && ended.length > 0 ? commands : ended).map(({ slot }) => slot));
}

/** On one engine, every kind and storage must give the counts that the first to know them gave. */
export class CountChecker {
  #known = new Map();

  /** @param {(command: object, problem: string) => void} report */
  check(scripts, outcomes, report) {
    const instances = scripts.flatMap(({ commands }) => {
      const trapped = slotsEndedBy(commands, ['trap', 'exhaustion']);
      const exhausted = slotsEndedBy(commands, ['exhaustion']);
      const collected = commands.filter((command) => outcomes.get(command).collected);
      return collected.map((command) => ({ command, trapped, exhausted }));
    });
    const items = instances.map(({ command: c }) => [c.module.bytes, outcomes.get(c).collected]);
    let [ran, covering] = [0, 0];
    batch('solve_batch', items).forEach((fields, i) => {
      const [error, order, calls, blocks, inconsistent, covered] = fields.map(String);
      const { command, trapped, exhausted } = instances[i];
      ran += Number(/[1-9]/.test(order));
      covering += Number(!order && !inconsistent && covered.includes('1'));
      if (error) report(command, error);
      if (inconsistent && !trapped.has(command.slot)) report(command, 'inconsistent counters');
      if (/\d{19}/.test(blocks)) report(command, 'a count below zero');
      // How deep a stack gets depends on the size of its frames.
      // What a trap hides depends on where the probes are.
      const counts = exhausted.has(command.slot)
        ? { order }
        : {
            order,
            calls,
            blocks,
            covered: inconsistent ? '' : covered,
            inconsistent: covered && `${inconsistent}.`,
          };
      for (const name of this.#differences(command, counts)) report(command, `other ${name}`);
    });
    return { solved: instances.length, ran, covering };
  }

  #differences(command, counts) {
    if (!this.#known.has(command)) this.#known.set(command, {});
    const known = this.#known.get(command);
    return Object.keys(counts).filter(
      (key) => counts[key] && (known[key] ??= counts[key]) !== counts[key],
    );
  }
}
