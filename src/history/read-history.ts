import { TeamsError } from '../errors.js';
import { checkName, foldersOf } from '../protocol/names.js';
import type { HistoryEvent, TeamEvent } from '../protocol/team-events.js';
import { parseIsoTime } from '../util/iso-time.js';
import { quote } from '../util/text.js';
import { checkCall, type WaitOptions } from '../util/wait-options.js';
import { cloneJson } from '../files/json/json-file.js';
import type { Files } from '../files/open-files.js';
import { logsOf } from './log/history-folders.js';
import type { HistoryLine } from './log/history-lines.js';
import { LogReader } from './log-reader.js';
import { RecordedState } from './recorded-state.js';

/** Which part of a history to read. */
export interface HistoryOptions extends WaitOptions {
  /**
   * Only events at or after this time: a date, milliseconds since the epoch, or a text in ISO 8601. A text with no zone
   * is in local time.
   */
  since?: Date | string | number | undefined;
}

/** How much of a log is held back, so that a line that was appended late can take its place. */
const HELD_BYTES = 1024 * 1024;
/** A line that is out of order by more than this probably comes from a clock that was set back, so it is not moved. */
const LONGEST_DELAY_MS = 5000;

interface Change {
  at: number;
  offset: number;
  subject: string;
  events: TeamEvent[];
}

function checkSince(since: unknown): number {
  if (since === undefined) return -Infinity;
  const isTime = since instanceof Date || typeof since === 'number';
  const time = isTime
    ? new Date(since).getTime()
    : ((typeof since === 'string' ? parseIsoTime(since) : undefined) ?? NaN);
  if (!Number.isNaN(time)) return time;
  const message = `since must be a date, a text in ISO 8601 or milliseconds since the epoch, not ${quote(since)}.`;
  throw new TeamsError('INVALID_INPUT', message);
}

function subjectOf(line: HistoryLine): string {
  return 'inbox' in line ? `inbox ${line.inbox}` : line.kind === 'task' ? `task ${line.id}` : 'team';
}

/**
 * The changes in one log, by time. The lines about one file are in order already. But a process can be paused between
 * its write and its append, while another answers that write in a different file.
 */
async function* changesIn(log: LogReader, team: string, signal: AbortSignal | undefined): AsyncGenerator<Change> {
  const state = new RecordedState(team);
  const held: Change[] = [];
  for await (const { line, offset } of log.lines()) {
    signal?.throwIfAborted();
    const events = state.apply(line, offset);
    if (events.length === 0) continue;
    const change = { at: line.at, offset, subject: subjectOf(line), events };
    const staysAhead = ({ at, subject }: Change) =>
      subject === change.subject || at <= change.at || at > change.at + LONGEST_DELAY_MS;
    held.splice(held.findLastIndex(staysAhead) + 1, 0, change);
    const due = held.findIndex((each) => each.offset >= offset - HELD_BYTES);
    yield* held.splice(0, due);
  }
  yield* held;
}

/** The events of every team that has had this name, oldest first. */
export async function* readHistory(
  files: Files,
  team: string,
  options: HistoryOptions = {},
): AsyncGenerator<HistoryEvent> {
  const wait = checkCall(options, ['since']);
  const since = checkSince(options.since);
  const place = await files.configs.find(checkName(team, 'team'), wait);
  let isKept = false;
  let latest = 0;
  for (const path of await logsOf(files, place?.name ?? team)) {
    const log = new LogReader(files, path);
    const header = await log.header();
    // Different names can map to the same folder.
    if (!header || !(header.team === team || foldersOf(header.team).includes(team))) continue;
    isKept = true;
    for await (const { at, events } of changesIn(log, header.team, wait.signal)) {
      latest = Math.max(latest, at);
      if (latest < since) continue;
      for (const event of events)
        if (event.type !== 'error') yield { ...cloneJson(event), at: new Date(latest).toISOString() };
    }
  }
  if (isKept) return;
  if (!place) throw await files.configs.notFound(team);
  const hint = 'Turn it on with store.keepHistory or "agent-teams record".';
  throw new TeamsError('INVALID_INPUT', `Team ${quote(team)} keeps no history.`, { team, hint });
}
