import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { internalsOf } from '../../teams/store-internals.js';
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
  #whole: { path: string; isSaved: Promise<true | undefined> } | undefined;

  constructor(private readonly agent: AgentContext) {}

  add(line: string): void {
    const { storage, paths, limits } = internalsOf(this.agent.store);
    if (this.#whole) {
      const { path, isSaved } = this.#whole;
      const append = () => storage.append(path, Buffer.from(`\n${line}`));
      this.#whole.isSaved = isSaved.then((saved) => saved && this.#save(append));
      return;
    }
    const text = this.#start ? `${this.#start}\n${line}` : line;
    this.#start = cutText(text, Math.min(LONGEST_NOTICE, Math.floor(limits.messageBytes / BYTES_PER_CHARACTER)));
    if (this.#start === text) return;
    const path = join(paths.team(this.agent.team), 'results', `${randomUUID()}.txt`);
    const isSaved = this.#save(async () => {
      await storage.makeFolder(dirname(path));
      await storage.replace(path, Buffer.from(text));
    });
    this.#whole = { path, isSaved };
  }

  /** The `result` of the idle notice. */
  async text(): Promise<string | undefined> {
    if (!this.#whole) return this.#start || undefined;
    const { path, isSaved } = this.#whole;
    const rest = (await isSaved)
      ? `The file ${path} holds all of them.`
      : 'They could not be saved, so read them from the tasks.';
    return `[These results are too long, so only their start is here. ${rest}]\n${this.#start}…`;
  }

  #save(write: () => Promise<void>): Promise<true | undefined> {
    return this.agent.attempt('save its results', () => write().then(() => true as const));
  }
}
