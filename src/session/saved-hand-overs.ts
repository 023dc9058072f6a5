// The hook that runs before each prompt uses this file, so it imports nothing that loads the library.
import { readdirSync, readFileSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf } from '../errors.js';
import type { Session } from './find-session.js';

/** Holds the text of each hand-over, and of each message that was too long for one. */
export function handOverFolder({ folder }: Session): string {
  return join(folder, 'hand-overs');
}

/** Holds the lines that the person has not been shown yet. */
export function unshownFolder({ folder }: Session): string {
  return join(folder, 'unshown');
}

function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Takes the lines for the person, oldest first. Of two hooks that run at once, only the one that removes a file gets it. */
export function takeUnshown(session: Session): string[] {
  const folder = unshownFolder(session);
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  const take = (name: string) => {
    const text = readFileSync(join(folder, name), 'utf8');
    unlinkSync(join(folder, name));
    return text;
  };
  return names
    .filter((name) => name.endsWith('.txt'))
    .sort()
    .flatMap((name) => unlessMissing(() => take(name)) ?? []);
}
