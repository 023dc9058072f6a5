import * as z from 'zod';
import { messageOf, TeamsError } from '../errors.js';
import { isObject, withoutEmpty } from '../util/objects.js';

/** What Claude Code tells every hook. A bot that runs the same gate gives only `cwd`. */
export interface HookContext {
  /** The session that fired the hook. */
  session_id?: string;
  /** That session's conversation, as JSON lines. */
  transcript_path?: string;
  /** The working directory of whoever fired the hook. It follows the model's `cd`, unlike `CLAUDE_PROJECT_DIR`. */
  cwd?: string;
  /** The teammate's name if it runs inside the lead's process, and otherwise its kind, such as `general-purpose`. */
  agent_type?: string;
}

/** A teammate is about to go idle. Blocking gives it one more turn, and then the hook fires again. */
export interface TeammateIdlePayload extends HookContext {
  /** Which event this is. */
  hook_event_name: 'TeammateIdle';
  /** Who is going idle. */
  teammate_name: string;
  /**
   * The teammate's team. If Claude Code leaves it out, a gate gets the team that the session was launched for, or else
   * an empty string.
   */
  team_name: string;
}

/** What both task events carry. */
export interface TaskHookPayload extends HookContext {
  /** The task's id. It can be any string, so do not assume a number. */
  task_id: string;
  /** The task's title. */
  task_subject: string;
  /** The task's details. */
  task_description?: string;
  /** The teammate that acts. It is absent when the lead, or a session with no team, acts. */
  teammate_name?: string;
  /** That teammate's team. It is absent when the lead, or a session with no team, acts. */
  team_name?: string;
}

/** A task is being created. Blocking removes it. */
export interface TaskCreatedPayload extends TaskHookPayload {
  /** Which event this is. */
  hook_event_name: 'TaskCreated';
}

/** A task is being completed. Blocking leaves its status as it was. */
export interface TaskCompletedPayload extends TaskHookPayload {
  /** Which event this is. */
  hook_event_name: 'TaskCompleted';
}

/** What a team hook reads on stdin. Fields that are not listed are kept. */
export type HookPayload = TeammateIdlePayload | TaskCreatedPayload | TaskCompletedPayload;

/** A gate's refusal. */
export interface GateBlock {
  /** Why the gate refuses, and what to do about it. The model reads this. `true` refuses with no reason. */
  block: string | boolean;
}

/**
 * A quality gate: it returns `{ block: reason }` or `false` to refuse, and nothing or `true` to allow. A `TaskCompleted`
 * gate also refuses by throwing.
 */
// `void`, because a gate that only logs has no `return`.
export type Gate<Payload> = (
  payload: Payload,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type
) => GateBlock | boolean | undefined | void | Promise<GateBlock | boolean | undefined | void>;

/** Gates by event, for `runHook` and for a `Teammate`. */
export interface Gates {
  /** Runs before a teammate goes idle. A block gives the teammate one more turn. */
  TeammateIdle?: Gate<TeammateIdlePayload> | undefined;
  /** Runs when Claude Code creates a task. A block removes the task. Bots do not run it. */
  TaskCreated?: Gate<TaskCreatedPayload> | undefined;
  /**
   * Runs before a task is completed, and when a Claude Code teammate ends a turn while it holds a task in progress. A
   * block leaves the task's status as it was.
   */
  TaskCompleted?: Gate<TaskCompletedPayload> | undefined;
}

const optional = z.string().optional();
const context = {
  session_id: optional,
  transcript_path: optional,
  cwd: optional,
  agent_type: optional,
};
const task = {
  ...context,
  task_id: z.string(),
  task_subject: z.string(),
  task_description: optional,
  teammate_name: optional,
  team_name: optional,
};

const hookPayloadSchema: z.ZodType<HookPayload> = z.discriminatedUnion('hook_event_name', [
  z.looseObject({
    hook_event_name: z.literal('TeammateIdle'),
    ...context,
    teammate_name: z.string(),
    // Claude Code's docs say that this field will go. A gate that failed for lack of it would block nothing.
    team_name: z.string().default(''),
  }),
  z.looseObject({ hook_event_name: z.literal('TaskCreated'), ...task }),
  z.looseObject({ hook_event_name: z.literal('TaskCompleted'), ...task }),
]);

export const hookEvents = ['TeammateIdle', 'TaskCreated', 'TaskCompleted'] as const;

function invalidPayload(problem: string, cause?: unknown): TeamsError {
  return new TeamsError('INVALID_INPUT', `The hook's payload ${problem}`, { cause });
}

/**
 * Reads the JSON that Claude Code gives a team hook on stdin. A `null` field counts as absent.
 *
 * @throws `INVALID_INPUT`, naming what is wrong.
 */
export function parseHookPayload(text: string): HookPayload {
  // `trim` also drops a byte-order mark.
  const json = text.trim();
  if (json === '')
    throw invalidPayload('is empty. Claude Code writes it to stdin; to try a gate by hand, pipe one in.');
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw invalidPayload(`is not JSON: ${messageOf(error)}`, error);
  }
  if (!isObject(value)) throw invalidPayload('is not a JSON object.');

  const fields = withoutEmpty(value);
  const event = fields.hook_event_name;
  if (!hookEvents.some((known) => known === event)) {
    const found = event === undefined ? 'has no hook_event_name' : `is for ${JSON.stringify(event)}`;
    throw invalidPayload(`${found}. A gate handles ${hookEvents.join(', ')}.`);
  }
  const parsed = hookPayloadSchema.safeParse(fields);
  if (parsed.success) return parsed.data;
  const faulty = parsed.error.issues.map(({ path }) => path.join('.')).join(', ');
  throw invalidPayload(`for ${String(event)} needs a string in: ${faulty}.`, parsed.error);
}
