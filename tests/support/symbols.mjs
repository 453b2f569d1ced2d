// Asking wasmscope and llvm-symbolizer the same questions, and editing a module's sections.
import fs from 'node:fs';
import path from 'node:path';
import { driver, run, scratch } from './harness.mjs';
import { readLeb, sized } from './leb.mjs';

export function customSection(name, payload) {
  return Buffer.concat([Buffer.of(0), sized(Buffer.concat([sized(name), payload]))]);
}

/** Each section's name (if custom, "export" or "code"), and where it, its payload and its end are. */
export function sectionsOf(bytes) {
  const sections = [];
  for (let start = 8; start < bytes.length;) {
    let [size, offset] = readLeb(bytes, start + 1);
    const end = offset + size;
    let name = { 7: 'export', 10: 'code' }[bytes[start]] ?? '';
    if (bytes[start] === 0) {
      const [length, text] = readLeb(bytes, offset);
      offset = text + length;
      name = bytes.toString('utf8', text, offset);
    }
    sections.push({ name, start, offset, end });
    start = end;
  }
  return sections;
}

export function sectionOf(bytes, name) {
  return sectionsOf(bytes).find((section) => section.name === name);
}

export function withoutSections(bytes, pattern) {
  const kept = sectionsOf(bytes).filter(({ name }) => !pattern.test(name));
  return Buffer.concat([bytes.subarray(0, 8), ...kept.map((s) => bytes.subarray(s.start, s.end))]);
}

export const padding = customSection('padding', Buffer.alloc(100));

/** The module with `padding` in front of its code. */
export function withCodeMoved(bytes) {
  return Buffer.concat([bytes.subarray(0, 8), padding, bytes.subarray(8)]);
}

/** Writes the parts as one file in `folder`, and gives its path. */
export function save(parts, name = 'app.wasm', folder = scratch()) {
  const file = path.join(folder, name);
  fs.writeFileSync(file, Buffer.concat([parts].flat().map((part) => Buffer.from(part))));
  return file;
}

/** Where each body starts and ends, counted from the code section's payload. */
export function bodiesOf(file) {
  const bytes = fs.readFileSync(file);
  const { offset, end } = sectionOf(bytes, 'code');
  const bodies = [];
  for (let at = readLeb(bytes, offset)[1]; at < end;) {
    const [size, start] = readLeb(bytes, at);
    at = start + size;
    bodies.push({ start: start - offset, end: at - offset });
  }
  return bodies;
}

export function everyAddress(file) {
  return bodiesOf(file).flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, i) => start + i),
  );
}

/** A function that gives a fixed series of integers, each below its argument. */
export function seeded(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
}

export function seededAddresses(file, count) {
  const bodies = bodiesOf(file);
  const random = seeded(1);
  const addresses = [];
  while (addresses.length < count) {
    const address = random(bodies.at(-1).end);
    if (bodies.find(({ end }) => address < end).start <= address) addresses.push(address);
  }
  return addresses;
}

const tidy = (file) => file.replace(/(?<=^|\/)\.\/+/g, '').replace(/(?<!:)\/\/+/g, '/');

function parseChains(text) {
  return text
    .trimEnd()
    .split('\n\n')
    .map((block) =>
      [...block.matchAll(/^(.*)\n(.*?):(\d+)(?::\d+)?$/gm)].map(([, name, file, line]) => ({
        name,
        file: tidy(file),
        line: Number(line),
      })),
    );
}

/** wasmscope's chain of {name, file, line} at each address, innermost first, and its notices. */
export function resolve(file, addresses = everyAddress(file)) {
  const options = { input: addresses.join('\n'), timeout: 60_000 };
  const { stdout, stderr } = run(driver('resolve'), [file], options);
  return { chains: parseChains(stdout), notices: stderr.split('\n').filter(Boolean) };
}

/** The addresses at which bodies declare their locals, whose types must be of one byte. */
export function addressesOfLocals(file) {
  const bytes = fs.readFileSync(file);
  const code = bytes.subarray(sectionOf(bytes, 'code').offset);
  return new Set(
    bodiesOf(file).flatMap(({ start }) => {
      let [groups, end] = readLeb(code, start);
      while (groups--) end = readLeb(code, end)[1] + 1;
      return Array.from({ length: end - start }, (_, i) => start + i);
    }),
  );
}

/** Gives locals that have no line the one at which llvm-symbolizer says their function starts. */
function addOpeningLines(file, addresses, chains) {
  const locals = addressesOfLocals(file);
  const gaps = [...addresses.keys()].filter(
    (i) => locals.has(addresses[i]) && chains[i][0].file === '??',
  );
  const input = gaps.map((i) => `${addresses[i]}\n`).join('');
  const { stdout } = run('llvm-symbolizer', ['--output-style=JSON', `--obj=${file}`], { input });
  const answers = stdout.split('\n');
  gaps.forEach((i, n) => {
    const { StartFileName, StartLine } = JSON.parse(answers[n]).Symbol.at(-1);
    if (StartLine) Object.assign(chains[i][0], { file: tidy(StartFileName), line: StartLine });
  });
}

/** The same from llvm-symbolizer, with c++filt's spelling of the names. */
export function symbolize(file, addresses = everyAddress(file)) {
  const input = addresses.join('\n') + '\n';
  // LLVM 19 makes symbols of these sections, and prefers their names to DWARF's. It places them by
  // file offset but looks them up by offset in the code section, and so names the wrong function.
  const onlyDwarf = save(withoutSections(fs.readFileSync(file), /^(name|export)$/));
  const chains = parseChains(
    run('llvm-symbolizer', ['--no-demangle', `--obj=${onlyDwarf}`], { input }).stdout,
  );
  addOpeningLines(onlyDwarf, addresses, chains);
  const frames = chains.flat().filter(({ name }) => /^_[ZR]/.test(name));
  const raw = [...new Set(frames.map(({ name }) => name))];
  const lines = run('c++filt', ['--no-verbose'], { input: raw.join('\n') }).stdout.split('\n');
  const readable = new Map(raw.map((name, i) => [name, lines[i]]));
  for (const frame of frames) frame.name = readable.get(frame.name);
  return chains;
}

/** The readable and the raw name of every function, and the notices. */
export function namesOf(file) {
  const { stdout, stderr } = run(driver('resolve'), ['--names', file]);
  const rows = stdout.split('\n').slice(0, -1);
  return {
    names: rows.map((row) => row.split('\t')[0]),
    raw: rows.map((row) => row.split('\t')[1]),
    notices: stderr.split('\n').filter(Boolean),
  };
}
