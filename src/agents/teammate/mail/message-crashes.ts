import { dirname, join } from 'node:path';
import * as z from 'zod';
import { encodeJson, parseJson } from '../../../files/json/json-file.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { toFileName } from '../../../protocol/names.js';
import { describeIssue } from '../../../util/objects.js';
import type { AgentContext } from '../../shared/agent-context.js';

export const MOST_MESSAGE_CRASHES = 3;

const recordSchema = z.object({
  v: z.literal(1),
  /** The messages that have seen a crash. */
  suspects: z.array(z.object({ id: z.string(), crashes: z.int().positive() })),
  /** The suspect whose handler is running. */
  running: z.string().optional(),
});

/**
 * Counts the crashes of a bot against its messages. A healthy bot pays nothing for each message: it writes one record
 * before its first handler runs, and removes it when it closes. A start that finds the record knows of a crash, and the
 * order of the inbox tells which messages were in hand. Only those suspects are named in the record as they run.
 */
export class MessageCrashes {
  #path: string | undefined;
  #found: z.infer<typeof recordSchema> | undefined;
  #wasIdle = false;
  readonly #crashes = new Map<string, number>();
  #running: string | undefined;
  /** The last write of the record. It is cleared if that write fails, so that the next message tries again. */
  #written: Promise<unknown> | undefined;
  #hasRecord = false;

  constructor(private readonly agent: AgentContext) {}

  /** Reads what the last process of this name left. It must run before the bot joins, which overwrites `isActive`. */
  async load(): Promise<void> {
    const { files, storage, paths, roster, team, name } = this.agent;
    const { configs, limits } = files;
    const { home } = await configs.locate(team, {});
    const path = (this.#path = join(paths.team(home), 'handling', `${toFileName(name)}.json`));
    await this.agent.attempt('read its count of crashes', async () => {
      const content = await storage.read(path, limits.fileBytes);
      if (!content) return;
      const { data, error } = recordSchema.safeParse(parseJson(path, content.bytes));
      if (error) throw new Error(`${path} is in a form that this version does not know (${describeIssue(error)}).`);
      this.#found = data;
    });
    this.#wasIdle = this.#found !== undefined && (await roster.find(name))?.isActive === false;
  }

  /** The suspects among the mail that the bot finds at its start. `firstInLine` are those that it would begin with. */
  findSuspects(mail: InboxMessage[], firstInLine: () => InboxMessage[]): InboxMessage[] {
    if (!this.#found) return [];
    const { suspects, running } = this.#found;
    this.#found = undefined;
    this.#hasRecord = true;
    // Suspects run one at a time and before all other mail, so only the suspect that was running is blamed for a crash.
    if (suspects.length === 0 && !this.#wasIdle) for (const { id } of firstInLine()) this.#crashes.set(id, 1);
    for (const { id, crashes } of suspects)
      if (mail.some((message) => message.id === id)) this.#crashes.set(id, crashes + (id === running ? 1 : 0));
    return mail.filter(({ id }) => this.#crashes.has(id));
  }

  countOf({ id }: InboxMessage): number {
    return this.#crashes.get(id) ?? 0;
  }

  /** Call it before a handler runs, so that a crash in the handler leaves a record. */
  ensureRecord(): Promise<unknown> {
    return this.#written ?? this.#write();
  }

  /** Runs `handle`, which says whether the suspect is dealt with. */
  async runSuspect({ id }: InboxMessage, handle: () => Promise<boolean>): Promise<void> {
    this.#running = id;
    await this.#write();
    if (await handle()) this.#crashes.delete(id);
    this.#running = undefined;
    if (!this.agent.signal.aborted) await this.#write();
  }

  /** A clean close counts as no crash. The record stays only if it still names suspects. */
  async close(): Promise<void> {
    const { agent } = this;
    const path = this.#path;
    if (!path || !this.#hasRecord || agent.closeReason === 'replaced' || agent.closeReason === 'team-deleted') return;
    this.#running = undefined;
    await this.#written;
    if (this.#crashes.size > 0) await this.#write();
    else await agent.attempt('clear its count of crashes', () => agent.storage.remove(path));
  }

  #write(): Promise<unknown> {
    const { files, storage } = this.agent;
    const path = this.#path;
    const suspects = Array.from(this.#crashes, ([id, crashes]) => ({ id, crashes }));
    const record = { v: 1, suspects, running: this.#running };
    this.#hasRecord = true;
    const write = async () => {
      // A team that has been deleted needs no record.
      if (!path || !(await storage.stat(dirname(dirname(path))))) return;
      await storage.makeFolder(dirname(path));
      await storage.replace(path, encodeJson(path, record, files.limits.fileBytes));
    };
    return (this.#written = this.agent.attempt('record its count of crashes', () =>
      write().catch((error: unknown) => {
        this.#written = undefined;
        throw error;
      }),
    ));
  }
}
