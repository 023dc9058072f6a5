// Claude Code drops what a hook added to a prompt if the prompt is blocked or taken back, and tells no hook. So these
// functions follow each turn by its prompt's id. Every hook uses them, so they import nothing that loads the library.
import { copyFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { errnoOf } from '../errors.js';
import type { Session } from './find-session.js';
import { mailFolderOf, namesIn, unlessMissing } from './saved-hand-overs.js';

/** Starts the name of an empty file in the team's folder, which says that a turn has begun. */
const BEGUN = '.turn-';
/** Stands between the name of a hand-over and the turn whose prompt carries it. */
export const CARRIED = '.with-';
/** Claude Code starts a queued turn without waiting for the hook that hears of the last turn's answer. */
const ANSWER_NOTED_MS = 1000;
const POLL_MS = 25;

/** The turn that a hook's input names, in a form that is safe in a file's name. */
export const turnOf = ({ prompt_id: id }: Record<string, unknown>) =>
  typeof id === 'string' && /^[\w-]+$/.test(id) ? id : undefined;

/**
 * Whether this hook is the first to see the turn. A prompt that is typed during a turn has that turn's id, and waits
 * in a queue from which the person can take it back.
 */
export function beginTurn({ folder }: Session, turn: string): boolean {
  try {
    writeFileSync(join(folder, BEGUN + turn), '', { flag: 'wx' });
  } catch (error) {
    if (errnoOf(error) === 'EEXIST' || errnoOf(error) === 'ENOENT') return false;
    throw error;
  }
  for (const name of namesIn(folder))
    if (name.startsWith(BEGUN) && name !== BEGUN + turn) rmSync(join(folder, name), { force: true });
  return true;
}

const carriedIn = (folder: string) => namesIn(folder).filter((name) => name.includes(CARRIED));
const withoutTurn = (name: string) => name.slice(0, name.indexOf(CARRIED));

/**
 * Notes that a turn's prompt carries each hand-over that is in doubt, or the line about it. It must follow the hook's
 * output, since Claude Code goes on with the turn if it has had to end the hook.
 */
export function markCarried(session: Session, turn: string): void {
  const folder = mailFolderOf(session);
  for (const name of carriedIn(folder))
    unlessMissing(() => renameSync(join(folder, name), join(folder, withoutTurn(name) + CARRIED + turn)));
}

/** Removes the hand-over that went with a turn's prompt, once the model has answered in that turn. */
export function forgetCarried(session: Session, turn: string): void {
  const folder = mailFolderOf(session);
  for (const name of namesIn(folder)) if (name.endsWith(CARRIED + turn)) rmSync(join(folder, name), { force: true });
}

/**
 * A line for each hand-over whose turn ended with no answer. The model has it if the turn was interrupted or failed,
 * and not if the prompt was blocked, so a repeat could double it. Each prompt gets the line until one is answered.
 */
export async function doubtsOf(session: Session): Promise<string[]> {
  const folder = mailFolderOf(session);
  const until = performance.now() + ANSWER_NOTED_MS;
  while (carriedIn(folder).length > 0 && performance.now() < until) await delay(POLL_MS);
  return carriedIn(folder).flatMap((name) => {
    const path = join(folder, withoutTurn(name));
    const line = `Mail went with a prompt that got no answer, so the model may not have seen it. It is in ${path}`;
    return unlessMissing(() => (copyFileSync(join(folder, name), path), line)) ?? [];
  });
}
