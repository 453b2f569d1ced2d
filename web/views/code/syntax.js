// Colours one line of code. It knows no language, only what most of them share.
import { element } from '../../base/dom.js';
import { printable } from '../../base/format.js';

const KEYWORDS =
  'break|case|catch|class|const|continue|default|do|else|enum|fn|for|func|function|goto|if|impl|' +
  'let|loop|match|mut|pub|return|sizeof|static|struct|switch|throw|try|unsafe|var|while';
const NUMBER = String.raw`(?<number>\b\d[\w.]*)`;
const tokenPatterns = {
  source: new RegExp(
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[*/ ].*|$))|` +
      String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')|` +
      String.raw`(?<keyword>\b(?:${KEYWORDS})\b|^\s*#\s*\w+)|${NUMBER}`,
    'g',
  ),
  wasm: new RegExp(String.raw`(?<keyword>^[a-z]\S*)|(?<string>[$<].*)|${NUMBER}`, 'g'),
  native: new RegExp(String.raw`(?<keyword>^\S+)|${NUMBER}`, 'g'),
};
/** A minified source is one line. */
const LONGEST_LINE = 400;

/**
 * @param {string} line
 * @param {keyof typeof tokenPatterns} kind
 */
export function highlighted(line, kind) {
  const text = printable(line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line);
  const shown = element('span', 'text');
  let end = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(tokenPatterns[kind])) {
    const style = Object.keys(groups).find((name) => groups[name]) ?? '';
    shown.append(text.slice(end, index), element('span', style, token));
    end = index + token.length;
  }
  shown.append(text.slice(end));
  return shown;
}
