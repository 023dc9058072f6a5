import * as z from 'zod';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { TeamStore } from '../../teams/team-store.js';
import { isObject, type JsonObject } from '../../util/objects.js';
import type { Call } from '../call.js';
import type { ClientDesk } from '../client-desk.js';

/** Who the tools act as. No tool takes a name to act under. */
export interface Caller {
  store: TeamStore;
  team: string;
  name: string;
  inbox: InboxClient;
  /** A hosted server has none: its host holds the name, reads the mail and claims the tasks. */
  desk: ClientDesk | undefined;
}

export interface Tool {
  name: string;
  description: string;
  input: z.ZodType;
  isReadOnly?: boolean;
  run: (input: unknown, call: Call) => Promise<JsonObject>;
}

/** Many clients send `null` for an argument that they leave out. It stays where it is a value, as in a result. */
function withoutNulls(shape: z.ZodRawShape, given: unknown): unknown {
  const isLeftOut = (key: string) => Object.hasOwn(shape, key) && shape[key] && !z.safeParse(shape[key], null).success;
  if (!isObject(given)) return given;
  return Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== null || !isLeftOut(key)));
}

/** A misspelt argument is an error, and is not dropped. */
export function strictInput<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess((given) => withoutNulls(shape, given), z.strictObject(shape));
}

export function tool<Shape extends z.ZodRawShape>(
  spec: Omit<Tool, 'input' | 'run'> & {
    input: Shape;
    run: (input: z.output<z.ZodObject<Shape, z.core.$strict>>, call: Call) => Promise<JsonObject>;
  },
): Tool {
  const input = strictInput(spec.input);
  return { ...spec, input, run: (given, call) => spec.run(input.parse(given), call) };
}

export const taskId = z
  .union([z.string().min(1), z.int().nonnegative()])
  .describe("The task's id")
  .transform(String);
export const offset = z.int().nonnegative().default(0).describe('The next_offset of the previous answer');
/** Below the minute after which many clients give up on a call. */
export const DEFAULT_WAIT_MS = 50_000;
export const waitMs = z.int().nonnegative().max(3_600_000);
