// What `disconnect` must know to take out only what `connect` put in. It is kept in the settings file, so that it is
// written, copied and deleted with the rest. It is a variable because `env` takes any name, while Claude Code checks
// the file's other keys against its schema.

import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import type { SettingsDraft } from './settings-draft.js';

export const RECORD_VARIABLE = 'AGENT_TEAMS_SDK_UNDO';

const recordSchema = z.looseObject({
  v: z.literal(1),
  /** The variables that `connect` set, each with its earlier value, or with `null` if it had none. */
  was: z.record(z.string(), z.unknown()),
  /** What did not exist before: `folder`, `file`, `content` (of a blank file), `env`, `hooks`, or the name of an event. */
  made: z.array(z.string()),
});

export type UndoRecord = z.infer<typeof recordSchema>;

export function undoRecordIn({ path, settings }: SettingsDraft): UndoRecord | undefined {
  const text = settings.env?.[RECORD_VARIABLE];
  if (text === undefined) return undefined;
  try {
    return recordSchema.parse(JSON.parse(z.string().parse(text)));
  } catch (cause) {
    const message = `${RECORD_VARIABLE} in ${path} is damaged, or comes from a later version of agent-teams-sdk.`;
    throw new TeamsError('CORRUPT_FILE', message, { path, cause, hint: 'Use that version, or delete the variable.' });
  }
}
