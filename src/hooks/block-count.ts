import { createHash } from 'node:crypto';
import { appendFile, lstat, mkdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TeamsError } from '../errors.js';
import { belongsToAnotherUser, currentUserId } from '../platform/identity/user-id.js';
import type { HookPayload } from '../protocol/hook-payload.js';

/**
 * Counts how many times in a row a hook has blocked the same event. Each run of a hook is a new process, so the count
 * is the length of a file, which grows by one byte for each block.
 */
export class BlockCount {
  readonly #folder: string;
  readonly #file: string;

  constructor(payload: HookPayload, folder = join(tmpdir(), `agent-teams-gates-${currentUserId() ?? 'user'}`)) {
    const { hook_event_name, session_id, team_name, teammate_name } = payload;
    const task = payload.hook_event_name === 'TeammateIdle' ? undefined : payload.task_id;
    // Claude Code removes a task whose creation was blocked, and the next try has a new id. So the subject is the key.
    const subject = payload.hook_event_name === 'TaskCreated' ? payload.task_subject : task;
    const key = JSON.stringify([process.argv.slice(1), hook_event_name, session_id, team_name, teammate_name, subject]);
    this.#folder = folder;
    this.#file = join(folder, createHash('sha256').update(key).digest('hex'));
  }

  /** Counts one more block, and gives the total. */
  async add(): Promise<number> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    // The default folder is inside one that all users share, so another user could have made it first.
    if (belongsToAnotherUser(await lstat(this.#folder))) {
      const message = `${this.#folder} belongs to another user, so blocks cannot be counted there.`;
      throw new TeamsError('IO_ERROR', message, { path: this.#folder, hint: 'Set stateDir.' });
    }
    await appendFile(this.#file, '.');
    return (await stat(this.#file)).size;
  }

  async reset(): Promise<void> {
    await rm(this.#file, { force: true });
  }
}
