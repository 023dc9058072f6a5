import { quote } from './text.js';

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j] ?? 0) + Number(a[i] !== b[j]), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

function isNear(a: string, b: string): boolean {
  return editDistance(a, b) <= 2 || (Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a)));
}

/** The names that `wanted` may be a typo of. */
export function nearNames(wanted: string, names: readonly string[]): string[] {
  return names.filter((name) => isNear(wanted.toLowerCase(), name.toLowerCase()));
}

/** The names that differ from `wanted` only by a slip of the hand, or in case and punctuation. A longer name is none. */
export function nearMisses(wanted: string, names: readonly string[]): string[] {
  const bare = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const [a, most] = [bare(wanted), wanted.length > 4 ? 2 : 1];
  const isMiss = (b: string) => Math.abs(a.length - b.length) <= most && editDistance(a, b) <= most;
  return names.filter((name) => isMiss(bare(name)));
}

/** The sentence that follows "not found": the names near a typo, or else those that exist. */
export function suggestNames(wanted: string, names: readonly string[]): string {
  const near = nearNames(wanted, names);
  if (near.length > 0) return `Did you mean ${near.slice(0, 5).map(quote).join(' or ')}?`;
  if (names.length === 0) return 'There are none yet.';
  return `Known names: ${names.slice(0, 12).map(quote).join(', ')}${names.length > 12 ? ', …' : '.'}`;
}
