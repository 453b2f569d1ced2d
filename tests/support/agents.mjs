// Strict readers of what the agents write, and a stand-in for VTune's collector.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import {
  architecture,
  attempt,
  corpusFolder,
  needTool,
  root,
  run,
  scratch,
  targetCompiler,
} from './harness.mjs';

export const kinds = { perfmap: 1, jitdump: 2, vtune: 4 };

const strictUtf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * The files that `run --agent` says it wrote.
 * @param {string} stderr
 */
export function filesNamedIn(stderr) {
  /** @type {(ending: string) => string | undefined} */
  const find = (ending) => new RegExp(`wrote (/\\S+${ending})`).exec(stderr)?.[1];
  return { map: find('\\.map'), dump: find('\\.dump'), listing: find('\\.txt') };
}

/**
 * Reads a perf map and removes it.
 * @param {string} file
 */
export function takeMap(file) {
  const lines = strictUtf8.decode(fs.readFileSync(file)).split('\n');
  fs.rmSync(file);
  assert.equal(lines.pop(), '');
  return lines.map((line) => {
    const fields = /^([\da-f]+) ([\da-f]+) (\S.{2,})$/.exec(line);
    assert.ok(fields, line);
    return { address: parseInt(fields[1], 16), size: parseInt(fields[2], 16), name: fields[3] };
  });
}

/**
 * @param {Buffer} record
 * @param {number} address Of the load that follows it.
 */
function readLines(record, address) {
  assert.equal(Number(record.readBigUInt64LE(16)), address);
  const lines = [];
  for (let at = 32; at < record.length; at = record.indexOf(0, at + 16) + 1) {
    lines.push({
      offset: Number(record.readBigUInt64LE(at)) - address,
      line: record.readUInt32LE(at + 8),
      file: record.toString('utf8', at + 16, record.indexOf(0, at + 16)),
    });
  }
  assert.equal(lines.length, Number(record.readBigUInt64LE(24)));
  return lines;
}

/**
 * The loads of a closed jitdump, each with its lines.
 * @param {string} file
 */
export function readDump(file) {
  const bytes = fs.readFileSync(file);
  const [magic, version, size, machine, , pid] = new Uint32Array(bytes.buffer, bytes.byteOffset, 6);
  assert.deepEqual([magic, version, size], [0x4a695444, 1, 40]);
  assert.equal(machine, architecture === 'x64' ? 62 : 183);
  assert.equal(path.basename(file), `jit-${pid}.dump`);
  const loads = [];
  let [at, time] = [size, bytes.readBigUInt64LE(24)];
  for (let lines; bytes.readUInt32LE(at) !== 3; at += bytes.readUInt32LE(at + 4)) {
    const record = bytes.subarray(at, at + bytes.readUInt32LE(at + 4));
    assert.ok(record.readBigUInt64LE(8) >= time);
    time = record.readBigUInt64LE(8);
    if (!lines && record.readUInt32LE(0) === 2) {
      lines = record;
      continue;
    }
    assert.deepEqual([record.readUInt32LE(0), record.readUInt32LE(16)], [0, pid]);
    const [address, size] = [32, 40].map((at) => Number(record.readBigUInt64LE(at)));
    const index = record.readBigUInt64LE(48);
    const nameEnd = record.indexOf(0, 56);
    const code = record.subarray(nameEnd + 1);
    assert.equal(code.length, size);
    const name = strictUtf8.decode(record.subarray(56, nameEnd));
    loads.push({ address, size, name, index, code, lines: lines ? readLines(lines, address) : [] });
    lines = undefined;
  }
  assert.equal(at + 16, bytes.length);
  assert.equal(new Set(loads.map((load) => load.index)).size, loads.length);
  return loads;
}

/**
 * The function that has nearly all of SQLite's page faults. What they cost differs from run to run,
 * and without privileges perf sees no time in the kernel.
 */
export const touchesNewMemory = 'dlmalloc';

/**
 * If not, the test is skipped.
 * @param {import('node:test').TestContext} t
 */
export function canUsePerf(t) {
  if (!needTool(t, 'perf')) return false;
  const args = ['record', '-N', '-e', 'cpu-clock:u', 'true'];
  const { status, stderr } = attempt('perf', args, { cwd: scratch() });
  if (status === 0) return true;
  assert.match(stderr, /perf_event_paranoid|not permitted|No permission|ENOSYS|not implemented/i);
  t.skip('the kernel forbids perf');
  return false;
}

/** Where scripts/setup puts Intel's header and library. */
export const ittapi = path.join(corpusFolder, '../peers/ittapi');

/** Builds the collector and gives its path, or undefined if Intel's header is not installed. */
export function buildCollector() {
  if (!fs.existsSync(ittapi)) return undefined;
  const library = path.join(scratch(), 'collector.so');
  const source = path.join(root, 'tests/agents/collector.c');
  run(targetCompiler, ['-shared', '-fPIC', `-I${ittapi}/include`, source, '-o', library]);
  return library;
}

/**
 * An environment in which a program finds the collector, and a reader of the events that it got.
 * @param {string} collector
 */
export function collecting(collector) {
  const log = path.join(scratch(), 'events');
  const lines = () => strictUtf8.decode(fs.readFileSync(log)).trimEnd().split('\n');
  return {
    env: { ...process.env, INTEL_JIT_PROFILER64: collector, COLLECTOR_LOG: log },
    events: () => lines().map((line) => line.split('\t')),
  };
}

/**
 * Shell text that makes the current directory a disk of its own, for `unshare -Urm sh -c`.
 * @param {number} pages
 */
export const smallDisk = (pages) => `mount -t tmpfs -o nr_blocks=${pages} small "$PWD"; cd "$PWD"`;

/**
 * Skips the test unless `smallDisk` works here. The caller returns.
 * @param {import('node:test').TestContext} t
 */
export function canMakeDisk(t) {
  const { status } = attempt('unshare', ['-Urm', 'sh', '-ec', smallDisk(1)], { cwd: scratch() });
  if (status !== 0) t.skip('the kernel forbids a mount of our own');
  return status === 0;
}
