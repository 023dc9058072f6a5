import { join } from 'node:path';
import { markedRead } from '../files/inbox/inbox-edit.js';
import { isMessage, messageAt, repeatKey, type InboxSnapshot } from '../files/inbox/inbox-snapshot.js';
import type { Files } from '../files/open-files.js';
import type { InboxMessage } from '../protocol/envelope.js';
import { hasSpawnedTeammate } from '../protocol/member-kind.js';
import { LEAD } from '../protocol/names.js';
import { unshownFolder } from './records/connection-record.js';
import { dueAt, LONGEST_WITH_PROMPT, nextHandOver, sortMail, type Occasion } from './records/hand-over.js';
import { linesForPerson } from './records/mail-frame.js';
import type { Session } from './find-session.js';
import { keepMail } from './kept-mail.js';
import type { PollingGuard } from './polling-guard.js';
import { mailFolderOf, type SavedHandOver } from './saved-hand-overs.js';
import { CARRIED } from './turns.js';
import { leaveForNextWaiter } from './waiter-record.js';

/** One hand-over holds fewer than this, so a backlog is parsed a part at a time. */
const MOST_AT_ONCE = 2000;
/** How many of the messages that were taken before are compared with an idle notice. */
const EARLIER_KEPT = 50;
// Every ack rewrites the inbox, and Claude Code removes read messages only while it polls.
const ARCHIVE_AT_MESSAGES = 500;

/** Thrown under the inbox's lock, before anything is written. */
class PollingBegan extends Error {}

export async function lookAtRoster(files: Files, { team }: Session, guard: PollingGuard): Promise<void> {
  const config = await files.configs.read(team);
  const changedAt = (await files.storage.stat(files.paths.config(team)))?.modifiedAt ?? Infinity;
  const hasClaudeTeammate = hasSpawnedTeammate(config);
  guard.look({ at: files.storage.clock.now(), hasClaudeTeammate, changedAt });
}

/** Sorts an inbox's unread mail. `repeats` holds the `repeatKey` of each entry that is a second copy. */
function messagesIn(snapshot: InboxSnapshot, occasion: Occasion) {
  const entries = snapshot.entries.filter(isMessage);
  const read = entries.filter((entry) => entry.read);
  const seen = new Set(read.map(repeatKey));
  const repeats: string[] = [];
  const unread: InboxMessage[] = [];
  for (const entry of entries.filter((entry) => !entry.read).slice(0, MOST_AT_ONCE)) {
    if (seen.has(repeatKey(entry))) repeats.push(repeatKey(entry));
    else unread.push(messageAt(snapshot, entry));
    seen.add(repeatKey(entry));
  }
  const earlier = unread.length > 0 ? read.slice(-EARLIER_KEPT).map((entry) => messageAt(snapshot, entry)) : [];
  const sorted = sortMail(unread, earlier);
  // A message that wakes may lie behind the part that was parsed, so a backlog is due even if that part is quiet.
  const isBacklog = entries.length - read.length > MOST_AT_ONCE && occasion === 'waking';
  return { unread, repeats, ...(isBacklog ? sorted : dueAt(occasion, sorted)) };
}

async function saveUnshown({ storage, paths }: Files, session: Session, name: string, text: string): Promise<void> {
  const [folder, source] = [unshownFolder(session.folder), paths.inbox(session.team, LEAD)];
  await storage.makeFolder(folder, { source });
  await storage.replace(join(folder, name), Buffer.from(text), source);
}

/** What one look at the inbox came to. */
export interface Taken {
  /** Its messages are marked read, so the caller must pass it on. */
  handOver?: SavedHandOver | undefined;
  /** Whether mail is held back because Claude Code may take it. */
  isHolding: boolean;
}

/** Takes the next hand-over out of the lead's inbox. Its text is saved before its messages are marked read. */
export async function takeMail(
  files: Files,
  session: Session,
  guard: PollingGuard,
  occasion: Occasion,
): Promise<Taken> {
  const { inboxes, archives, locker, paths, storage } = files;
  const place = { path: paths.inbox(session.team, LEAD), archive: paths.archive(session.team, LEAD) };
  const name = `${storage.clock.now()}-${process.pid}`;
  const savedAs = `${name}.txt${occasion === 'prompt' ? CARRIED : ''}`;
  const pathOfWhole = () => join(mailFolderOf(session), `${name}-whole.txt`);

  const { snapshot, damage } = await locker.settle({}, () => inboxes.tryRead(place.path));
  await lookAtRoster(files, session, guard);
  const wasAlone = guard.isAlone();
  const { unread, repeats, left: staying } = messagesIn(snapshot, occasion);
  // Messages go by sender and id here, since two senders may use one id.
  const left = new Set(staying.map(repeatKey));
  const waiting = [...unread.map(repeatKey), ...repeats].filter((key) => !left.has(key)).map((id) => ({ id }));
  const allowed = new Set(guard.takeable(waiting, storage.clock.elapsed()).map(({ id }) => id));
  if (allowed.size === 0 && !damage) {
    const isDue = ({ entries }: InboxSnapshot) => entries.filter(({ read }) => read).length >= ARCHIVE_AT_MESSAGES;
    if (wasAlone && isDue(snapshot)) await archives.move(place, {}, isDue);
    return { isHolding: waiting.length > 0 };
  }

  // This comes first, so that the hook can exit right after the ack, before Claude Code delivers any later mail.
  await leaveForNextWaiter(files, session, { polling: guard.state });
  try {
    // The plan is made from what the inbox holds under its lock, so what Claude Code took meanwhile is not in it.
    const { handOver } = await inboxes.change(
      place.path,
      {},
      {
        plan(current) {
          const now = messagesIn(current, occasion);
          const isAllowed = (message: InboxMessage) => allowed.has(repeatKey(message));
          const longest = occasion === 'prompt' ? LONGEST_WITH_PROMPT : undefined;
          const next = nextHandOver(now.forModel.filter(isAllowed), pathOfWhole, longest);
          const taken = [...now.silent.filter(isAllowed), ...(next?.messages ?? [])].map(repeatKey);
          // The ack of a repeat must not reach a first copy that still waits.
          const firstCopies = new Set(now.unread.map(repeatKey));
          const acked = new Set([...taken, ...now.repeats.filter((key) => allowed.has(key) && !firstCopies.has(key))]);
          return { handOver: next, next: markedRead(current, acked, repeatKey) };
        },
        async beforeWrite({ handOver: next }) {
          await lookAtRoster(files, session, guard);
          if (wasAlone && !guard.isAlone()) throw new PollingBegan();
          if (next?.whole) await keepMail(files, session, `${name}-whole.txt`, next.whole.text);
          if (next) await keepMail(files, session, savedAs, next.text);
        },
      },
    );
    if (!handOver) return { isHolding: true };
    const { text } = handOver;
    // The messages are marked read by now, so nothing may keep them from the model.
    await saveUnshown(files, session, `${name}.txt`, linesForPerson(text).join('\n')).catch(() => undefined);
    return { handOver: { path: join(mailFolderOf(session), savedAs), text }, isHolding: true };
  } catch (error) {
    if (error instanceof PollingBegan) return { isHolding: true };
    throw error;
  }
}

/** Leaves a line for the person, which the next prompt shows. */
export function tellPerson(files: Files, session: Session, line: string): Promise<void> {
  return saveUnshown(files, session, `${files.storage.clock.now()}-${process.pid}-note.txt`, line);
}
