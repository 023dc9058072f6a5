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

/** A text and its style. The style becomes an escape code only in `paint`, which makes the text's own codes harmless. */
export type Span = string | { text: string; style: string | undefined };
export type Line = Span[];

export const styled = (style: string | undefined, text: string): Span => ({ text, style });
export const dim = (text: string) => styled('dim', text);
export const bold = (text: string) => styled('bold', text);

const textOf = (span: Span) => (typeof span === 'string' ? span : span.text);
const withText = (span: Span, text: string): Span => (typeof span === 'string' ? text : { ...span, text });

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
  const painted = line.map((span) => {
    const text = visible(textOf(span));
    const style = typeof span === 'string' ? undefined : span.style;
    if (!hasColor || text === '' || style === undefined || !Object.hasOwn(CODES, style)) return text;
    return `\x1b[${CODES[style as keyof typeof CODES]}m${text}\x1b[0m`;
  });
  return painted.join('');
}

const INVISIBLE = /^[\p{Mn}\p{Me}\p{Cf}]+$/u;
const WIDE =
  /\p{Emoji_Presentation}|\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/u;
// A glyph is a base character with its combining marks, or several emoji that are joined into one.
const GLYPH = /.[\p{Mn}\p{Me}\p{Emoji_Modifier}]*(?:\u200d\p{Extended_Pictographic}[\p{Mn}\p{Emoji_Modifier}]*)*/gsu;

const cellsOf = (glyph: string) => (INVISIBLE.test(glyph) ? 0 : WIDE.test(glyph) ? 2 : 1);

/** How many cells of a terminal a line takes. */
export function widthOf(line: Line): number {
  const text = visible(line.map(textOf).join(''));
  return /^[ -~]*$/.test(text) ? text.length : (text.match(GLYPH) ?? []).reduce((sum, each) => sum + cellsOf(each), 0);
}

/** A line in pieces of at most `width` cells. */
function chop(line: Line, width: number): Line[] {
  const pieces: Line[] = [[]];
  let used = 0;
  for (const span of line) {
    let run = '';
    for (const glyph of visible(textOf(span)).match(GLYPH) ?? []) {
      if (used > 0 && used + cellsOf(glyph) > width) {
        pieces.at(-1)?.push(withText(span, run));
        pieces.push([]);
        [run, used] = ['', 0];
      }
      run += glyph;
      used += cellsOf(glyph);
    }
    pieces.at(-1)?.push(withText(span, run));
  }
  return pieces;
}

export function truncate(line: Line, width: number): Line {
  return widthOf(line) <= width ? line : [...(chop(line, width - 1)[0] ?? []), '…'];
}

/** Breaks a line at spaces, and starts every line but the first with `indent`. */
export function wrap(line: Line, width: number, indent: Line = ['  ']): Line[] {
  if (width === Infinity || widthOf(line) <= width) return [line];
  const margin = widthOf(indent);
  const room = Math.max(width - margin, 2);
  const words = line.flatMap((span) => (textOf(span).match(/ +|[^ ]+/g) ?? []).map((word) => withText(span, word)));
  const lines: Line[] = [[]];
  let used = 0;
  for (const word of words) {
    for (const piece of widthOf([word]) > room ? chop([word], room) : [[word]]) {
      const size = widthOf(piece);
      if (used + size > width && used > 0) {
        // The break stands for the space.
        if (textOf(word).startsWith(' ')) {
          used = width;
          continue;
        }
        if (textOf(lines.at(-1)?.at(-1) ?? '') === ' ') lines.at(-1)?.pop();
        lines.push([...indent]);
        used = margin;
      }
      lines.at(-1)?.push(...piece);
      used += size;
    }
  }
  return lines;
}

/** Someone's text, behind a bar on every line, so that it cannot pass for the command's own words. */
export function quoted(text: string, width: number): Line[] {
  const bar = [dim('  │ ')];
  return text.split(/\r?\n/).flatMap((line) => wrap([...bar, line], width, bar));
}
