import { dirname, join } from 'node:path';
import { isReadable, toMessage, type InboxMessage } from '../../protocol/envelope.js';
import { dueAt, nextHandOver, sortMail, type HandOver } from '../../session/records/hand-over.js';
import { linesForPerson } from '../../session/records/mail-frame.js';
import { idOf } from '../arrival-log.js';
import { toJson } from '../team-files.js';
import type { ClaudeProcess } from './claude-process.js';
import type { FakeHandOver } from './stand-in-types.js';

/** Plays the hook of a connected session. It sorts and frames mail by the real hook's rules. */
export class SessionHook {
  handOvers: FakeHandOver[] = [];
  private readonly taken: InboxMessage[] = [];
  private readonly inbox: string;

  constructor(
    private readonly claude: ClaudeProcess,
    lead: string,
  ) {
    this.inbox = claude.files.inbox(lead);
  }

  /** Whether there is mail to take. This check takes no step of the scheduler. */
  hasMail(): boolean {
    const unread = unreadIn(this.claude.files.json(this.inbox));
    return dueAt('waking', sortMail(unread, this.taken)).left.length < unread.length;
  }

  /** Acks all the mail that the hook would take, and returns the messages that reach the model. */
  async take(): Promise<InboxMessage[]> {
    const { claude, inbox } = this;
    if (!this.hasMail()) return [];
    const acked = await claude.tryLocked(inbox, 'short', async () => {
      const entries = await claude.read(inbox);
      const unread = unreadIn(entries);
      const { forModel, left } = dueAt('waking', sortMail(unread, this.taken));
      const taken = unread.filter((message) => !left.includes(message));
      for (const { raw } of taken) raw.read = true;
      if (taken.length > 0) await claude.replace(inbox, toJson(entries));
      this.taken.push(...taken);
      return forModel;
    });
    const forModel = acked?.value ?? [];
    const pathOfWhole = () => join(claude.files.folder, 'hand-overs', `${this.handOvers.length + 1}.txt`);
    for (let next, rest = forModel; (next = nextHandOver(rest, pathOfWhole)); rest = rest.slice(next.messages.length)) {
      await this.record(next);
    }
    return forModel;
  }

  private async record({ text, messages, whole }: HandOver): Promise<void> {
    if (whole) {
      await this.claude.run(whole.path, (fs) => {
        fs.mkdirSync(dirname(whole.path), { recursive: true });
        fs.writeFileSync(whole.path, whole.text);
      });
    }
    this.handOvers.push({ text, shown: linesForPerson(text), messages });
  }
}

function unreadIn(entries: unknown): InboxMessage[] {
  const readable = Array.isArray(entries) ? entries.filter(isReadable) : [];
  return readable.filter(({ read }) => read !== true).map((entry) => toMessage(idOf(entry), entry));
}
