import { cutText } from '../../util/text.js';

/** The frame's own tag, and those that Claude Code puts around it or around other mail, as letters alone. */
const RESERVED_TAGS = ['teammatemail', 'teammatemessage', 'systemreminder', 'tasknotification'];
/** A `<`, or a character that looks like one, with the text up to the next bracket. */
const TAG_START = /[<＜﹤‹〈〈⟨˂ᐸ❮]([^<＜﹤‹〈〈⟨˂ᐸ❮>]*)/gu;
// Control characters drive a terminal, and these bidi controls reorder what it shows. Half a character cannot be sent.
// Unicode has an invisible copy of ASCII, which a model may read, and its two brackets could open a tag.
const UNSAFE_IN_TEXT = /(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\u2028\u2029\u{e003c}\u{e003e}]/gu;
const UNSAFE_IN_LINE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu;
const UNSAFE_IN_ATTRIBUTE = /[\p{Cc}\p{Cs}\p{Cf}\u2028\u2029"\\<>＜﹤‹〈〈⟨˂ᐸ❮]/gu;

const spellOut = (characters: string) =>
  characters.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** A model reads past case, spaces, accents, invisible characters and a few letters from another alphabet. */
function readsAsReservedTag(afterBracket: string): boolean {
  const letters = afterBracket
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, '');
  return RESERVED_TAGS.some((tag) => {
    const others = Array.from(tag, (letter, index) => (letters[index] === letter ? '' : (letters[index] ?? ' '))).join(
      '',
    );
    return others.length <= tag.length - 3 && !/[ -~]/.test(others);
  });
}

/**
 * A sender's text as it stands inside a frame. Only control characters and the bracket of a reserved tag change, so
 * code, HTML and JSON reach the model as they were written.
 */
export function escapeText(text: string): string {
  return text
    .replace(TAG_START, (whole, rest: string) => (readsAsReservedTag(rest) ? `&lt;${rest}` : whole))
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE_IN_TEXT, spellOut);
}

/** A value in double quotes, on one line, which is also a JSON string. A long one is cut. */
export function escapeAttribute(value: string, most: number): string {
  const short = value.length > most ? `${cutText(value, most)}…` : value;
  return `"${short.replace(UNSAFE_IN_ATTRIBUTE, spellOut)}"`;
}

/** A text as part of one line on the person's screen. */
export function escapeLine(text: string): string {
  return text.replace(/[ \t\n]+/g, ' ').replace(UNSAFE_IN_LINE, spellOut);
}
