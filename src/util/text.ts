// How many code units round a cut are searched for whole characters. Only a long pile of accents needs more, and may be split.
const LONGEST_CHARACTER = 64;
// Flags pair up from the start of their run, so a cut needs some of the text before it.
const CONTEXT = 8192;
/** A handler can throw megabytes of a command's output, and a report of that size could not be sent. */
const LONGEST_REASON = 4000;

let segmenter: Intl.Segmenter | undefined;

/** The nearest places at or before, and at or after, `at` where a cut splits nothing that reads as one character. */
function boundsAround(text: string, at: number): { before: number; after: number } {
  const from = Math.max(0, at - CONTEXT);
  const found = (segmenter ??= new Intl.Segmenter())
    .segment(text.slice(from, at + LONGEST_CHARACTER))
    .containing(at - from);
  if (found && found.segment.length < LONGEST_CHARACTER) {
    const before = from + found.index;
    return { before, after: before === at ? at : before + found.segment.length };
  }
  const isInPair = (text.codePointAt(at - 1) ?? 0) > 0xffff;
  return isInPair ? { before: at - 1, after: at + 1 } : { before: at, after: at };
}

/** The start of a text, with a `length` of at most `most`. The cut splits no character, emoji or accented letter. */
export function cutText(text: string, most: number): string {
  return text.length <= most ? text : text.slice(0, boundsAround(text, most).before);
}

/** The end of a text, with a `length` of at most `most`. The cut splits no character, as in `cutText`. */
export function cutStart(text: string, most: number): string {
  return text.length <= most ? text : text.slice(boundsAround(text, text.length - most).after);
}

/** A failure's text with a `length` of at most `most`. The cut is marked, and is in the middle, since the cause often comes last. */
export function shorten(text: string, most = LONGEST_REASON): string {
  if (text.length <= most) return text;
  const mark = ` [… cut from ${text.length} characters …] `;
  const half = Math.floor((most - mark.length) / 2);
  return cutText(text, half) + mark + cutStart(text, half);
}

/** A value from outside as it is safe to show in an error: quoted, short, and with no control characters. */
export function quote(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'an array' : 'an object';
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'string') return String(value);
  const text = JSON.stringify(value.length > 80 ? `${cutText(value, 80)}…` : value);
  return text.replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few of a list that can be thousands long. */
export function few(items: readonly (string | number)[]): string {
  return items.length > 6 ? `${items.slice(0, 5).join(', ')} and ${items.length - 5} more` : items.join(', ');
}

/** The first line of a text, short enough for a notice. */
export function preview(text: string): string {
  const line = cutText(text.trim().split('\n', 1)[0] ?? '', 400);
  const characters = Array.from(line);
  return characters.length > 120 ? `${cutText(line, characters.slice(0, 119).join('').length)}…` : line;
}

/** A length of time in its largest unit of which it holds two or more, such as "90s", "45m", "3h" or "60d". */
export function shortDuration(ms: number): string {
  if (ms < 120_000) return `${Math.max(Math.ceil(ms / 1000), 0)}s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)}m`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)}h` : `${Math.round(ms / 86_400_000)}d`;
}

/** A text as it is, and any other value as JSON. */
export const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
