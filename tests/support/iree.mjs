// Writes IREE instrument files, including those that IREE itself would not write.

export function words(...values) {
  return Buffer.from(Uint32Array.from(values).buffer);
}

function long(value) {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}

function padded(...parts) {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes, Buffer.alloc(-bytes.length & 15)]);
}

export function chunk(type, content, { magic = '0IDB', version = 0 } = {}) {
  return padded(Buffer.from(magic), words(type | (version << 16)), long(content.length), content);
}

/**
 * The FlatBuffer of a module. Equal names share their bytes.
 * @param {string[]} names
 * @param {number[]} sites The function that each dispatches.
 */
export function flatBuffer(names, sites, version = 0) {
  const slots = (...values) => Buffer.from(Uint16Array.from(values).buffer);
  const [rootSlots, itemSlots, root] = [8, 20, 28];
  const functionList = root + 16;
  const siteList = functionList + 4 + 4 * names.length;
  const functionTables = siteList + 4 + 4 * sites.length;
  const siteTables = functionTables + 8 * names.length;
  const strings = [];
  const places = new Map();
  let end = siteTables + 8 * sites.length;
  for (const name of new Set(names)) {
    places.set(name, end);
    strings.push(padded(words(Buffer.byteLength(name)), Buffer.from(`${name}\0`)));
    end += strings.at(-1).length;
  }
  const list = (place, items, tables) => [
    words(items.length),
    ...items.map((_, i) => words(tables + 8 * i - (place + 4 + 4 * i))),
  ];
  return Buffer.concat([
    words(root),
    Buffer.from('IDBD'),
    slots(12, 16, 4, 0, 8, 12),
    slots(6, 8, 4, 0),
    words(root - rootSlots, version, functionList - (root + 8), siteList - (root + 12)),
    ...list(functionList, names, functionTables),
    ...list(siteList, sites, siteTables),
    ...names.map((name, i) => {
      const table = functionTables + 8 * i;
      return words(table - itemSlots, places.get(name) - (table + 4));
    }),
    ...sites.map((site, i) => words(siteTables + 8 * i - itemSlots, site)),
    ...strings,
  ]);
}

export function metadata(names, sites = names.map((_, i) => i)) {
  return chunk(0, flatBuffer(names, sites));
}

function header(tag, middle, owner) {
  return long(BigInt(tag) | (BigInt(middle) << 8n) | (BigInt(owner) << 24n));
}

export function workgroup(site, id = [0, 0, 0], grid = [1, 1, 1], processor = 0) {
  return words(site << 8, ...id, ...grid, processor);
}

export const load = (owner, bytes, address = 0) => padded(header(4, bytes, owner), long(address));
export const store = (owner, bytes, address = 0) => padded(header(5, bytes, owner), long(address));
export const value = (owner, type, bits) => padded(header(2, type | (7 << 8), owner), long(bits));
export const print = (owner, text) =>
  padded(header(1, Buffer.byteLength(text), owner), Buffer.from(text));

/** Writes the records as a dispatch does: one that crosses the end runs on into the trailer. */
export function ring(size, records, { head } = {}) {
  const content = Buffer.alloc(size + 4096);
  let written = 0;
  for (const record of records) {
    record.copy(content, written % size);
    written += record.length;
  }
  long(head ?? written).copy(content, content.length - 8);
  return chunk(1, content);
}
