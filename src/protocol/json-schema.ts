import * as z from 'zod';
import { inboxEntrySchema } from './envelope.js';
import { structuredMessageSchema } from './messages/message-schema.js';
import { taskSchema } from './task-file.js';
import { memberSchema, teamConfigSchema } from './team-config.js';

/** The formats as one JSON Schema. Each is named in `$defs`, and the root accepts any whole file or structured message. */
export function formatsAsJsonSchema(): object {
  const inboxSchema = z.array(inboxEntrySchema);
  const metadata = z
    .registry<{ id: string; description: string }>()
    .add(teamConfigSchema, { id: 'teamConfig', description: 'The file teams/TEAM/config.json.' })
    .add(memberSchema, { id: 'member', description: 'One entry of a roster.' })
    .add(taskSchema, { id: 'task', description: 'The file tasks/TEAM/ID.json.' })
    .add(inboxSchema, { id: 'inbox', description: 'The file teams/TEAM/inboxes/NAME.json.' })
    .add(inboxEntrySchema, { id: 'inboxEntry', description: 'One entry of an inbox.' })
    .add(structuredMessageSchema, { id: 'message', description: "A structured message, as JSON in an entry's text." });
  return z.toJSONSchema(z.union([teamConfigSchema, taskSchema, inboxSchema, structuredMessageSchema]), { metadata });
}
