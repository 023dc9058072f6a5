import * as z from 'zod';
import { isObject } from '../../util/objects.js';
import type { TeamEvent, WatchFailure } from '../../protocol/team-events.js';

/** An event that stands for a change to a file. */
export type RecordedEvent = Exclude<TeamEvent, WatchFailure>;

const fileName = z.string().regex(/^[^/\\]+$/, 'expected a name with no slash');
const task = z.looseObject({ id: fileName, subject: z.string() });
const member = z.looseObject({ name: z.string() });
const message = z.looseObject({ id: z.string(), raw: z.looseObject({ from: z.string(), text: z.string() }) });
const event = (types: string[], shape: z.ZodRawShape) =>
  z.looseObject({ type: z.literal(types), team: z.string().min(1), ...shape });

const eventSchema = z.discriminatedUnion('type', [
  event(['message', 'message:read', 'message:removed'], { to: z.string().min(1), message }),
  event(['task:created', 'task:completed', 'task:removed'], { task }),
  event(['task:updated'], { task, previous: task }),
  event(['member:joined', 'member:left'], { member }),
  event(['member:updated'], { member, previous: member }),
  event(['team:created', 'team:deleted'], { config: z.looseObject({ members: z.array(member) }) }),
]);

/** A list that a watcher gathered can hold its errors too. They changed no file. */
const withoutErrors = (events: unknown) =>
  Array.isArray(events) ? events.filter((each) => !isObject(each) || each.type !== 'error') : events;

export const historySchema = z
  .preprocess(withoutErrors, z.array(eventSchema))
  .refine((events) => new Set(events.map(({ team }) => team)).size <= 1, 'expected the events of one team')
  .transform((events) => events as unknown as RecordedEvent[]);
