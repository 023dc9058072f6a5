import { createHash } from 'node:crypto';
import { appendFile, lstat, mkdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TeamsError } from '../errors.js';
import type { HookPayload } from '../protocol/hook-payload.js';

/** Each run of a hook is a new process, so its blocks in a row are counted in a file: one byte for each. */
export class BlockCount {
  readonly #folder: string;
  readonly #file: string;

  constructor(payload: HookPayload, folder = join(tmpdir(), `agent-teams-gates-${process.getuid?.() ?? 'user'}`)) {
    const { hook_event_name, session_id, team_name, teammate_name } = payload;
    const task = payload.hook_event_name === 'TeammateIdle' ? undefined : payload.task_id;
    // A blocked task is removed, and comes back under a new id.
    const subject = payload.hook_event_name === 'TaskCreated' ? payload.task_subject : task;
    const key = JSON.stringify([process.argv.slice(1), hook_event_name, session_id, team_name, teammate_name, subject]);
    this.#folder = folder;
    this.#file = join(folder, createHash('sha256').update(key).digest('hex'));
  }

  /** Counts one more block, and gives the total. */
  async add(): Promise<number> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const { uid } = await lstat(this.#folder);
    // The default is in a folder that all users share, where someone else could have made it first.
    if (uid !== (process.getuid?.() ?? uid)) {
      const message = `${this.#folder} belongs to another user, so blocks cannot be counted there. Set stateDir.`;
      throw new TeamsError('IO_ERROR', message, { path: this.#folder });
    }
    await appendFile(this.#file, '.');
    return (await stat(this.#file)).size;
  }

  async reset(): Promise<void> {
    await rm(this.#file, { force: true });
  }
}
