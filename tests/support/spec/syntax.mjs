// The S-expressions of a .wast script. The text is one character for each byte of the file.

const token = /\s+|;;[^\n\r]*|\(;|[()]|"(?:[^"\\]|\\.)*"|[^\s()";]+|;/y;
const escapes = { n: '\n', r: '\r', t: '\t' };

function endOfComment(text, start) {
  const mark = /\(;|;\)/g;
  mark.lastIndex = start;
  for (let depth = 1; depth > 0;) depth += mark.exec(text)[0] === '(;' ? 1 : -1;
  return mark.lastIndex;
}

/**
 * The top-level forms. A form is an array of forms and tokens, with `start` and `end` offsets.
 * Annotations are left out.
 * @param {string} text
 */
export function parse(text) {
  const open = [[]];
  for (let at = 0; at < text.length;) {
    token.lastIndex = at;
    const [word] = token.exec(text);
    if (word === '(') {
      open.push(Object.assign([], { start: at, end: 0 }));
    } else if (word === ')') {
      const form = open.pop();
      form.end = at + 1;
      if (text[form.start + 1] !== '@') open.at(-1).push(form);
    } else if (!/^(\s|;|\(;)/.test(word)) {
      open.at(-1).push(word);
    }
    at = word === '(;' ? endOfComment(text, at + 2) : at + word.length;
  }
  return open[0];
}

/**
 * The bytes that a string token stands for.
 * @param {string} literal
 */
export function bytesOf(literal) {
  const unescape = (_, hex, codePoint, character) => {
    if (hex) return String.fromCharCode(parseInt(hex, 16));
    if (character) return escapes[character] ?? character;
    return Buffer.from(String.fromCodePoint(parseInt(codePoint, 16))).toString('latin1');
  };
  const text = literal.slice(1, -1).replace(/\\(?:([0-9a-fA-F]{2})|u\{(\w+)\}|(.))/g, unescape);
  return Buffer.from(text, 'latin1');
}
