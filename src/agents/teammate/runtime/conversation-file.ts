import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { encodeJson, parseJson } from '../../../files/json/json-file.js';
import { checkInput } from '../../../util/check-input.js';
import type { AgentContext } from '../../shared/agent-context.js';

/** A record with no `id` stands for a conversation that cannot go on. `by` is the last teammate to work in it. */
const recordSchema = z.object({ v: z.literal(1), id: z.string().optional(), by: z.string().optional() });

/** Keeps the id of one conversation in the team's folder, so that it outlives the teammate's process. A failure is a warning. */
export class ConversationFile {
  readonly #name: string;

  /** `key` says whose conversation it is. */
  constructor(
    private readonly agent: AgentContext,
    key: string[],
  ) {
    this.#name = `${createHash('sha256').update(JSON.stringify(key)).digest('hex').slice(0, 32)}.json`;
  }

  read(): Promise<z.infer<typeof recordSchema> | undefined> {
    const { storage, files } = this.agent;
    return this.#attempt('read which conversation it had', async (path) => {
      const content = await storage.read(path, files.limits.fileBytes);
      return content && checkInput(recordSchema, parseJson(path, content.bytes), path);
    });
  }

  write(id: string | undefined): Promise<void> {
    const { storage, files } = this.agent;
    return this.#attempt('record its conversation', async (path) => {
      await storage.makeFolder(dirname(path));
      await storage.replace(path, encodeJson(path, { v: 1, id, by: this.agent.name }, files.limits.fileBytes));
    });
  }

  remove(): Promise<void> {
    return this.#attempt('forget its conversation', (path) => this.agent.storage.remove(path));
  }

  #attempt<T>(what: string, work: (path: string) => Promise<T>): Promise<T | undefined> {
    const { files, paths, team } = this.agent;
    return this.agent.attempt(what, async () => {
      const { home } = await files.configs.locate(team, {});
      return work(join(paths.team(home), 'conversations', this.#name));
    });
  }
}
