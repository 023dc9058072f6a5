import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { readConnection } from '../../session/records/connection.js';
import { LEAD } from '../../protocol/names.js';
import { keptMailFolder } from '../../session/records/connection-record.js';
import { cutText } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';

/** Claude Code cuts a notice's result near 4,000 characters. This leaves room for the mark of a cut. */
const LONGEST_NOTICE = 3500;
/** A notice is JSON inside JSON, in which one character can take seven bytes. */
const BYTES_PER_CHARACTER = 8;

/**
 * What a bot has to tell its lead of one turn. What is too long for a notice goes into a file as it comes, since a turn
 * can last for days. The tasks' own files would not do, because Claude Code wipes a list that is finished.
 */
export class TurnResults {
  #start = '';
  /** The file that holds all the results. It resolves to `undefined` once a write has failed. */
  #whole: Promise<string | undefined> | undefined;

  constructor(private readonly agent: AgentContext) {}

  add(line: string): void {
    const { storage, limits } = this.agent.files;
    if (this.#whole) {
      const append = (path: string) => storage.append(path, Buffer.from(`\n${line}`)).then(() => path);
      this.#whole = this.#whole.then((path) => path && this.#save(() => append(path)));
      return;
    }
    const text = this.#start ? `${this.#start}\n${line}` : line;
    this.#start = cutText(text, Math.min(LONGEST_NOTICE, Math.floor(limits.messageBytes / BYTES_PER_CHARACTER)));
    if (this.#start !== text) this.#whole = this.#save(() => this.#makeFile(text));
  }

  /** The `result` of the idle notice. */
  async text(): Promise<string | undefined> {
    if (!this.#whole) return this.#start || undefined;
    const path = await this.#whole;
    const rest = path ? `The file ${path} holds all of them.` : 'They could not be saved, so read them from the tasks.';
    return `[These results are too long, so only their start is here. ${rest}]\n${this.#start}…`;
  }

  /** The file is mail for the lead, so it is as private as the lead's inbox, and outlives a connected session. */
  async #makeFile(text: string): Promise<string> {
    const { files, team } = this.agent;
    const { storage, paths } = files;
    const connection = await readConnection(files, team);
    const kept = connection && keptMailFolder(paths.root, team, connection.session);
    const folder = join(kept && (await storage.stat(kept)) ? kept : paths.team(team), 'results');
    const [path, source] = [join(folder, `${randomUUID()}.txt`), paths.inbox(team, LEAD)];
    await storage.makeFolder(folder, { source });
    await storage.replace(path, Buffer.from(text), source);
    return path;
  }

  #save(write: () => Promise<string>): Promise<string | undefined> {
    return this.agent.attempt('save its results', write);
  }
}
