// The hook that runs before each prompt uses this file, so it imports nothing that loads the library.
import { readdirSync, readFileSync, renameSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf } from '../errors.js';
import { keptMailFolder, unshownFolder } from './records/connection-record.js';
import type { Session } from './find-session.js';

/** The name of a saved hand-over. */
const HAND_OVER = /^\d+-\d+\.txt$/;
/** Added to the name of a hand-over that Claude Code was not given. */
const UNSENT = '.unsent';

export const mailFolderOf = (session: Session) => keptMailFolder(session.root, session.team, session.process);

export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const namesIn = (folder: string) => unlessMissing(() => readdirSync(folder).sort()) ?? [];

/** A hand-over whose messages are marked read, and the file that holds its text. */
export interface SavedHandOver {
  path: string;
  text: string;
}

export function markUnsent({ path }: SavedHandOver): void {
  renameSync(path, path + UNSENT);
}

/** Takes the oldest hand-over that must be repeated. */
export function takeUnsent(session: Session): SavedHandOver | undefined {
  const folder = mailFolderOf(session);
  const name = namesIn(folder).find((name) => name.endsWith(UNSENT));
  if (!name) return undefined;
  const path = join(folder, name.slice(0, -UNSENT.length));
  const text = readFileSync(path + UNSENT, 'utf8');
  renameSync(path + UNSENT, path);
  return { path, text };
}

/** Claude Code puts a backslash into some tags of a hook's text, such as `<summary>`. */
const withoutBackslashes = (text: string) => text.replaceAll('\\', '');

/** Removes each hand-over that a prompt holds, which is the only proof that the model gets it. */
export function forgetDelivered(session: Session, prompt: string): void {
  const folder = mailFolderOf(session);
  const heard = withoutBackslashes(prompt);
  for (const name of namesIn(folder).filter((name) => HAND_OVER.test(name))) {
    const text = unlessMissing(() => readFileSync(join(folder, name), 'utf8'));
    if (text && heard.includes(withoutBackslashes(text))) rmSync(join(folder, name), { force: true });
  }
}

/** Takes the lines for the person, oldest first. Of two hooks that run at once, only the one that removes a file gets it. */
export function takeUnshown(session: Session): string[] {
  const folder = unshownFolder(session.folder);
  const take = (name: string) => {
    const text = readFileSync(join(folder, name), 'utf8');
    unlinkSync(join(folder, name));
    return text;
  };
  return namesIn(folder)
    .filter((name) => name.endsWith('.txt'))
    .flatMap((name) => unlessMissing(() => take(name)) ?? []);
}
