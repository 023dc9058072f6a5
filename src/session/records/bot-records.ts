import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, TeamsWarning } from '../../errors.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { stemOf } from '../../protocol/paths.js';
import { processIdentitySchema } from '../../protocol/team-config.js';
import type { FileContext } from '../../files/file-context.js';
import { encodeJson, parseJson } from '../../files/json/json-file.js';

const recordSchema = z.looseObject({
  v: z.literal(1),
  /** As it was given to `--bot`. For showing only: nothing is ever run from a record. */
  command: z.string(),
  cwd: z.string(),
  /** The file that gets the program's output. */
  log: z.string(),
  /** The Claude Code that it was started for. */
  session: processIdentitySchema,
  /** Until when the session's start waits for it, in milliseconds since the epoch. */
  awaitedUntil: z.number(),
  state: z.enum(['starting', 'running', 'exited', 'failed']),
  process: processIdentitySchema.optional(),
  /** The names under which it has joined the team. */
  members: z.array(z.string()),
  /** How it ended, as words that go on from its command, such as "exited with code 1". */
  problem: z.string().optional(),
});

/** What became of one `--bot` command in one session. */
export type BotRecord = z.infer<typeof recordSchema>;

export const botRecordsFolder = ({ paths }: FileContext, team: string) => join(paths.team(team), 'bots');
export const botRecordFile = (files: FileContext, team: string, id: string) =>
  join(botRecordsFolder(files, team), `${id}.json`);

/** One record as it is stored. A damaged one is skipped with a warning. */
export async function readBotRecord(files: FileContext, team: string, id: string): Promise<BotRecord | undefined> {
  const path = botRecordFile(files, team, id);
  const content = await files.storage.read(path, files.limits.fileBytes);
  if (!content) return undefined;
  try {
    return recordSchema.parse(parseJson(path, content.bytes));
  } catch (cause) {
    const why = cause instanceof z.ZodError ? 'It is not a record that this version knows.' : messageOf(cause);
    files.warnOnce(new TeamsWarning('FILE_SKIPPED', `Skipped the bot record ${path}. ${why}`, { cause, path }));
    return undefined;
  }
}

/** The bots that were started for a team's session. One whose process died unrecorded is given as `exited`. */
export async function readBotRecords(files: FileContext, team: string): Promise<BotRecord[]> {
  const names = (await files.storage.list(botRecordsFolder(files, team))) ?? [];
  const ids = names.sort().flatMap((name) => stemOf(name) ?? []);
  const records = await Promise.all(ids.map((id) => readBotRecord(files, team, id)));
  return records.flatMap((record) => {
    if (!record) return [];
    const isGone = !hasEnded(record) && livenessOf(record.process ?? record.session) === 'dead';
    return isGone ? { ...record, state: 'exited' as const } : record;
  });
}

export function hasEnded({ state }: BotRecord): boolean {
  return state === 'exited' || state === 'failed';
}

export function writeBotRecord(files: FileContext, team: string, id: string, record: BotRecord): Promise<void> {
  const path = botRecordFile(files, team, id);
  return files.storage.replace(path, encodeJson(path, record, files.limits.fileBytes));
}
