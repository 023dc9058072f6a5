import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

/** The colours of members, and the styles of the command's own words. */
const CODES = {
  bold: '1',
  dim: '2',
  red: '31',
  green: '32',
  yellow: '33',
  blue: '34',
  purple: '35',
  cyan: '36',
  orange: '38;5;208',
  pink: '38;5;205',
};

/** Any text, or one that is `painted`: its own control characters are spelt out, and its only codes are those of styles. */
export type Span = string | { painted: string };
export type Line = Span[];

export function styled(style: string | undefined, text: string): Span {
  if (text === '' || style === undefined || !Object.hasOwn(CODES, style)) return text;
  return { painted: `\x1b[${CODES[style as keyof typeof CODES]}m${visible(text)}\x1b[0m` };
}
export const dim = (text: string) => styled('dim', text);
export const bold = (text: string) => styled('bold', text);

// Control characters drive a terminal, and the bidi controls reorder what it shows. Some programs split lines at
// U+2028 and U+2029.
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0');

/** One line of text with every control character spelt out. */
export function visible(text: string): string {
  return text.replace(UNSAFE, (character) => {
    if (character === '\t') return '  ';
    if (character === '\n') return '\\n';
    return character <= '\xff' ? `\\x${hex(character, 2)}` : `\\u${hex(character, 4)}`;
  });
}

/** One line of JSON with every control character escaped, which still parses to the very same value. */
export function toJson(value: unknown): string {
  return JSON.stringify(value ?? null).replace(UNSAFE, (character) => `\\u${hex(character, 4)}`);
}

export function paint(line: Line, hasColor: boolean): string {
  const text = line.map((span) => (typeof span === 'string' ? visible(span) : span.painted)).join('');
  return hasColor ? text : stripVTControlCharacters(text);
}

/** How many cells of a terminal a line takes. */
export const widthOf = (line: Line) => stringWidth(paint(line, false));

function rowsOf(line: Line, width: number, options: { trim: boolean; wordWrap?: boolean }): { painted: string }[] {
  return wrapAnsi(paint(line, true), width, { hard: true, ...options })
    .split('\n')
    .map((painted) => ({ painted }));
}

export function truncate(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  return [...rowsOf(line, width - 1, { trim: false, wordWrap: false }).slice(0, 1), '…'];
}

/** The spaces at a row's end, which only the codes that close a style may follow. */
const TRAILING_SPACES = / +(?=(\p{Cc}\[\d+m)*$)/u;

/** Breaks a line at spaces, and starts every line but the first with `indent`. */
export function wrap(line: Line, width: number, indent: Line = ['  ']): Line[] {
  if (width === Infinity || widthOf(line) <= width) return [line];
  // The first row keeps its own leading spaces, and has the whole width.
  const [first, ...rest] = rowsOf(line, width, { trim: false });
  const later = rowsOf(rest, Math.max(width - widthOf(indent), 2), { trim: true }).filter((row) => widthOf([row]) > 0);
  return [[{ painted: first?.painted.replace(TRAILING_SPACES, '') ?? '' }], ...later.map((row) => [...indent, row])];
}

/** Someone's text, behind a bar on every line, so that it cannot pass for the command's own words. */
export function quoted(text: string, width: number): Line[] {
  const bar = [dim('  │ ')];
  return text.split(/\r?\n/).flatMap((line) => wrap([...bar, line], width, bar));
}
