import { quote } from './text.js';

/** How many characters must be added, dropped, changed or swapped with their neighbour to turn `a` into `b`. */
function editDistance(a: string, b: string): number {
  let before: number[] = [];
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const swap = a[i] === b[j - 1] && a[i - 1] === b[j] ? (before[j - 1] ?? 0) + 1 : Infinity;
      next.push(Math.min((row[j] ?? 0) + Number(a[i] !== b[j]), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1, swap));
    }
    [before, row] = [row, next];
  }
  return row[b.length] ?? 0;
}

const bare = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** What tells the names of a series apart: the 2 of "run-2", the b of "team-b" and the B of "teamB". */
const labelsOf = (name: string) =>
  String(name.match(/\d+|(?<!\p{L})\p{L}{1,2}(?!\p{L})|(?<=\p{Ll})\p{Lu}(?!\p{L})/gu)).toLowerCase();

function isNear(a: string, b: string): boolean {
  return editDistance(a, b) <= 2 || (Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a)));
}

/** The names that `wanted` may be a typo of. */
export function nearNames(wanted: string, names: readonly string[]): string[] {
  return names.filter((name) => isNear(wanted.toLowerCase(), name.toLowerCase()));
}

/** The names that differ from `wanted` only by a slip of the hand, or in case and punctuation. A name that only extends `wanted` does not count. */
export function nearMisses(wanted: string, names: readonly string[]): string[] {
  const [a, most] = [bare(wanted), wanted.length > 4 ? 2 : 1];
  const isMiss = (b: string) => Math.abs(a.length - b.length) <= most && editDistance(a, b) <= most;
  return names.filter((name) => isMiss(bare(name)));
}

/**
 * The names that `wanted` is so near to that it is refused: those that differ only in case and punctuation, or by one
 * letter. A name with another number or label is taken as meant, and so is a very short name that differs by one letter.
 */
export function slipsOf(wanted: string, names: readonly string[]): string[] {
  if (names.includes(wanted)) return [];
  const isTypo = (name: string) =>
    bare(name).length > 3 && labelsOf(name) === labelsOf(wanted) && editDistance(bare(name), bare(wanted)) === 1;
  const spelling = (name: string) => `${bare(name) || name} ${String(name.match(/\d+/g))}`;
  return names.filter((name) => spelling(name) === spelling(wanted) || isTypo(name));
}

/** The sentence that follows "not found": the names near a typo, or else those that exist. */
export function suggestNames(wanted: string, names: readonly string[]): string {
  const near = nearNames(wanted, names);
  if (near.length > 0) return `Did you mean ${near.slice(0, 5).map(quote).join(' or ')}?`;
  if (names.length === 0) return 'There are none yet.';
  return `Known names: ${names.slice(0, 12).map(quote).join(', ')}${names.length > 12 ? ', …' : '.'}`;
}
