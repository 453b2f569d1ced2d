// Reads the specification's .wast scripts into modules and commands for an engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { findTool, run } from '../harness.mjs';
import { saved } from '../modules.mjs';
import { assemble } from './batch.mjs';
import { bytesOf, parse } from './syntax.mjs';
import { FloatLiterals, valueOf } from './values.mjs';

const spectest = `(module
  (global (export "global_i32") i32 (i32.const 666))
  (global (export "global_i64") i64 (i64.const 666))
  (global (export "global_f32") f32 (f32.const 666.6))
  (global (export "global_f64") f64 (f64.const 666.6))
  (table (export "table") 10 20 funcref)
  (table (export "table64") i64 10 20 funcref)
  (memory (export "memory") 1 2)
  (memory (export "shared_memory") 1 2 shared)
  (func (export "print"))
  ${['i32', 'i64', 'f32', 'f64', 'i32_f32', 'f64_f64']
    .map((types) => `(func (export "print_${types}") (param ${types.replace('_', ' ')}))`)
    .join('\n')})`;

const endings = {
  assert_return: 'return',
  assert_trap: 'trap',
  assert_exhaustion: 'exhaustion',
  assert_exception: 'exception',
  assert_unlinkable: 'unlinkable',
  assert_malformed: 'rejection',
  assert_invalid: 'rejection',
};

const isIdentifier = (item) => typeof item === 'string' && item.startsWith('$');
const nameOf = (literal) => bytesOf(literal).toString();

/**
 * A command has a `verb` as in tests/drivers/engine_batch.c, the `ending` and perhaps the `results`
 * that the script expects, its `assertion` (the script's keyword) and its `place`.
 */
class ScriptReader {
  commands = [];
  #slots = new Map();
  #definitions = new Map();
  #slotCount = 1;
  #currentSlot = 0;

  constructor(text, floats) {
    this.text = text;
    this.floats = floats;
  }

  #module(form) {
    const skipped = form[1] === 'definition' ? 2 : 1;
    const [encoding, ...strings] = form.slice(skipped + isIdentifier(form[skipped]));
    if (encoding === 'binary') return { bytes: Buffer.concat(strings.map(bytesOf)) };
    if (encoding === 'quote') return { text: Buffer.concat(strings.map(bytesOf)) };
    const text = this.text.slice(form.start, form.end);
    return { text: Buffer.from(skipped === 2 ? text.replace('definition', '') : text, 'latin1') };
  }

  #slot(identifier) {
    return identifier ? this.#slots.get(identifier) : this.#currentSlot;
  }

  #moduleCommand(form, ending) {
    if (ending === 'rejection') return { verb: 'validate', module: this.#module(form) };
    const module = form[1] === 'instance' ? this.#definitions.get(form[3]) : this.#module(form);
    if (form[1] === 'definition') {
      this.#definitions.set(form[2], module);
      return { verb: 'validate', module };
    }
    const slot = this.#slotCount++;
    if (ending === 'return') {
      this.#currentSlot = slot;
      this.#slots.set(form[form[1] === 'instance' ? 2 : 1], slot);
    }
    return { verb: 'instantiate', module, slot };
  }

  #action(form, ending) {
    const [head, ...rest] = form;
    if (head === 'module') return this.#moduleCommand(form, ending);
    if (head === 'register')
      return { verb: head, name: nameOf(rest[0]), slot: this.#slot(rest[1]) };
    assert.ok(head === 'invoke' || head === 'get', `unknown command ${head}`);
    const slot = this.#slot(isIdentifier(rest[0]) ? rest.shift() : undefined);
    const name = nameOf(rest.shift());
    const values = rest.map((value) => valueOf(value, this.floats));
    return { verb: head, slot, name, values };
  }

  add(form, place) {
    const [assertion, subject, ...rest] = form;
    const ending = endings[assertion] ?? 'return';
    const command = this.#action(assertion in endings ? subject : form, ending);
    Object.assign(command, { assertion, ending, place });
    if (assertion === 'assert_return') {
      command.results = rest.map((value) => valueOf(value, this.floats));
    } else if (ending === 'rejection') {
      command.reason = nameOf(rest[0]);
    }
    this.commands.push(command);
  }
}

/** Wasmtime's assembler refuses the folded legacy `try`, and names that change direction. */
function assembleWithWabt(text) {
  const file = saved(text);
  const flags = ['--enable-exceptions', '--enable-tail-call', '--no-check'];
  run(findTool('wabt/wat2wasm'), [...flags, file, '-o', `${file}.wasm`]);
  return fs.readFileSync(`${file}.wasm`);
}

function readScript(folder, name, floats) {
  let text = fs.readFileSync(path.join(folder, name), 'latin1');
  // A script may be just the fields of one module.
  if (text.startsWith('(func')) text = `(module ${text})`;
  const reader = new ScriptReader(text, floats);
  let [line, counted] = [1, 0];
  for (const form of parse(text)) {
    for (; counted < form.start; counted++) line += Number(text[counted] === '\n');
    reader.add(form, `${name}:${line}`);
  }
  return { name, commands: reader.commands };
}

/**
 * The scripts, their modules, and the module that they import as "spectest". Malformed text is
 * left out, since it never becomes a binary.
 * @param {string} folder
 */
export function readSuite(folder) {
  const floats = new FloatLiterals();
  const names = fs.readdirSync(folder, { recursive: true }).filter((n) => n.endsWith('.wast'));
  const scripts = names.sort().map((name) => readScript(folder, name, floats));
  floats.resolve();

  const all = new Set(scripts.flatMap(({ commands }) => commands.flatMap((c) => c.module ?? [])));
  const written = [...all].filter(({ text }) => text);
  assemble(written.map(({ text }) => text)).forEach((bytes, i) => (written[i].bytes = bytes));
  for (const script of scripts) {
    for (const { module, assertion } of script.commands) {
      if (module && assertion !== 'assert_malformed')
        module.bytes ??= assembleWithWabt(module.text);
    }
    script.commands = script.commands.filter(({ module }) => !module || module.bytes);
  }
  const modules = [...all].filter(({ bytes }) => bytes);
  return { scripts, modules, spectest: assemble([spectest])[0] };
}
