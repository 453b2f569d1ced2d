// Reads what tests ask of an lcov tracefile.
import path from 'node:path';

/**
 * By file name: each line's count, each function's calls, and the arms of each line's branches.
 * @param {string} text
 */
export function readTracefile(text) {
  const files = {};
  let file;
  for (const [, key, value] of text.matchAll(/^(\w+):(.*)$/gm)) {
    const fields = value.split(',');
    if (key === 'SF') {
      file = files[path.basename(value)] = { lines: {}, functions: {}, branches: {} };
    } else if (key === 'DA') {
      file.lines[fields[0]] = Number(fields[1]);
    } else if (key === 'FNDA') {
      file.functions[fields[1]] = Number(fields[0]);
    } else if (key === 'BRDA') {
      ((file.branches[fields[0]] ??= [])[fields[1]] ??= []).push(Number(fields[3]) || 0);
    }
  }
  return files;
}
