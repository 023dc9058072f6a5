import * as z from 'zod';
import { TeamsError } from '../errors.js';
import type { Payload } from '../protocol/messages/message-types.js';
import { encodeMessage } from '../protocol/messages/parse-message.js';
import { checkNewMemberName, checkNewTeamName, LEAD } from '../protocol/names.js';
import { taskStatusSchema, type TaskStatus } from '../protocol/task-file.js';
import type { NewMember } from '../teams/roster-edits.js';
import { checkInput, copyJson } from '../util/check-input.js';
import type { TeamEvent } from '../protocol/team-events.js';
import { historySchema } from './replay/recorded-events.js';
import type { StandInTask } from './stand-ins/stand-in-types.js';

/** How often waits poll, and by default stand-ins. Claude Code polls every 500 or 1,000 ms, which would make tests slow. */
export const POLL_MS = 5;

/**
 * Which Claude Code the stand-ins act like.
 *
 * - `'current'` removes the messages that it delivers, erases invalid ones, and sends only to members. It tries a locked
 *   inbox for 0.7 s and a locked task for 2.7 s, and then rejects. It sets `isActive` during a turn. The lead of a
 *   `session-…` team polls only while a teammate that it spawned is on the roster.
 * - `'old'` marks the whole inbox as read, as Claude Code did up to 2.1.159, and so can drop a message that has just
 *   arrived. It tries a locked inbox once, takes a task's lock only to claim it, writes every file in place, and sends to
 *   any name. It sends one more idle notice after it has agreed to shut down.
 */
export type Generation = 'current' | 'old';

/** A Claude Code teammate, with the fields of its roster entry that should differ from the usual ones. */
export interface FakeMember extends NewMember {
  /** What messages and tasks call the member. */
  name: string;
}

/** A task that a fake team starts with. Ids count up in the order given, from `"1"` in a new team. */
export interface FakeTask extends StandInTask {
  /** The default is `pending`. */
  status?: TaskStatus | undefined;
  /** A member's name. */
  owner?: string | undefined;
}

/** A message that a fake team starts with. */
export interface FakeMessage {
  /** A member, or `user`. */
  to: string;
  /** The default is the lead. */
  from?: string | undefined;
  /** Text as it will stand in the file, or a payload. */
  text: string | Payload;
  /** A short preview. */
  summary?: string | undefined;
  /** The default is `false`. */
  read?: boolean | undefined;
}

/** What a fake team starts with, and where it lives. */
export interface FakeTeamOptions {
  /** The team's name. The default is `test-team`, numbered if `root` has one already. */
  team?: string | undefined;
  /** Claude Code teammates, beside `team-lead`: roster entries, or just their names. */
  members?: (string | FakeMember)[] | undefined;
  /**
   * Members that your own code plays. Their roster entries do not claim to be Claude Code.
   * With `team-lead` among them, a `TeamLead` can lead the team.
   */
  bots?: string[] | undefined;
  /** Tasks, or just their subjects. */
  tasks?: (string | FakeTask)[] | undefined;
  /** Messages that are in the inboxes already. */
  messages?: FakeMessage[] | undefined;
  /** The default is `current`. */
  generation?: Generation | undefined;
  /**
   * Plays a person's session after `agent-teams connect`, whose hook hands mail to the model. The team's name must start
   * with `session-`, and is `session-test` by default. Such a name without this option plays a session that is not
   * connected.
   *
   * The real hook's code sorts and frames the mail, and `handOvers` lists it. An idle notice that says nothing new is only
   * acked, a plan reaches `onPlan`, and a bot's permission request gets a no with `unanswered: true`. While the lead has a
   * teammate of its own, it polls instead, and permission requests reach `onPermission`. The fake team starts no `--bot`
   * programs, and leaves out the hook's pause after a change to the roster.
   */
  connected?: boolean | undefined;
  /** Puts the team in this folder on disk, and leaves it there. The default is memory. */
  root?: string | undefined;
  /** Puts the team in a temporary folder on disk, which `close()` removes. It needs no `memfs`. */
  onDisk?: boolean | undefined;
  /** Starts from a copy of a real team's folder, `…/teams/{name}`, and of its tasks. Other options add to the copy. */
  copyOf?: string | undefined;
  /**
   * Interleaves the stores and stand-ins at each file operation, on a simulated clock. A seed repeats its run as long as
   * your code waits for nothing outside the team. Calls straight to `fs` are not interleaved. It works in memory only.
   */
  seed?: number | undefined;
  /** How long the kit's waits take to give up. The default, 4,000 ms, is just under a test runner's usual limit. */
  timeoutMs?: number | undefined;
  /**
   * How often started stand-ins poll. At the default of 5 ms, a message can be gone before a `TeamWatcher` has seen it,
   * so test a watcher with 500. Claude Code polls every 500 or 1,000 ms.
   */
  pollMs?: number | undefined;
  /**
   * Lets the test's fake timers drive the `timeoutMs` of the SDK's waits for a message or a task, and a task's
   * `timeLimitMs`. Locks, polls and the kit's own waits stay on real timers. It works in memory only, with no `seed`.
   * Such a team follows a fake `Date` even without this option, so advancing the timers expires a lease.
   */
  fakeTimers?: boolean | undefined;
  /**
   * Events from `store.history`. The team has the recorded name, and starts as it was before the first event. `replay()`
   * plays them. It cannot be combined with `seed`, or with an option that names or fills the team.
   */
  history?: readonly TeamEvent[] | undefined;
}

const MAX_DEPTH = 100;
const optionalText = z.string().optional();
const path = z.string().min(1).optional();
const metadata = z
  .record(z.string(), z.unknown())
  .transform((value) => copyJson(value, 'metadata', MAX_DEPTH))
  .optional();

export const taskIdSchema = z.string().regex(/^[\w-]+$/, 'expected an id such as "1"');
const ids = z.array(taskIdSchema).optional();

export const newTaskSchema = z.strictObject({
  subject: z.string(),
  description: optionalText,
  activeForm: optionalText,
  blockedBy: ids,
  metadata,
});

export const taskPatchSchema = z.strictObject({
  subject: optionalText,
  description: optionalText,
  status: taskStatusSchema.optional(),
  owner: z.string().nullish(),
  addBlockedBy: ids,
  metadata,
});

/** Unlike the SDK, Claude Code writes a string as it is, even one that reads as a structured message. */
export function textOf(message: unknown): string {
  return typeof message === 'string' ? message : encodeMessage(message, MAX_DEPTH);
}

const stringAsField = (key: string) => (value: unknown) => (typeof value === 'string' ? { [key]: value } : value);
const task = newTaskSchema.extend({ status: taskStatusSchema.optional(), owner: optionalText });
const message = z.strictObject({
  to: z.string(),
  from: optionalText,
  text: z.unknown().transform(textOf),
  summary: optionalText,
  read: z.boolean().default(false),
});

const optionsSchema = z.strictObject({
  team: z.unknown().transform(checkNewTeamName).optional(),
  members: z
    .array(z.preprocess(stringAsField('name'), z.looseObject({ name: z.string().transform(checkNewMemberName) })))
    .default([]),
  bots: z.array(z.string().transform(checkNewMemberName)).default([]),
  tasks: z.array(z.preprocess(stringAsField('subject'), task)).default([]),
  messages: z.array(message).default([]),
  generation: z.enum(['current', 'old']).default('current'),
  connected: z.boolean().default(false),
  root: path,
  onDisk: z.boolean().optional(),
  copyOf: path,
  seed: z.int().optional(),
  timeoutMs: z.union([z.number().nonnegative(), z.literal(Infinity)]).default(4000),
  pollMs: z.number().positive().default(POLL_MS),
  fakeTimers: z.boolean().default(false),
  history: historySchema.optional(),
});

export type Settings = z.output<typeof optionsSchema>;

const NOT_WITH_HISTORY = ['team', 'members', 'bots', 'tasks', 'messages', 'connected', 'copyOf', 'seed'] as const;
const isGiven = (value: unknown) => (Array.isArray(value) ? value.length > 0 : value !== undefined && value !== false);

export function checkOptions(options: unknown): Settings {
  const settings = checkInput(optionsSchema, options, 'options for createFakeTeam');
  const { root, onDisk = root !== undefined, seed, team, copyOf } = settings;
  const refuse = (problem: string) =>
    new TeamsError('INVALID_INPUT', `Invalid options for createFakeTeam: ${problem}.`);
  if (root !== undefined && !onDisk) throw refuse('"root" is a folder on disk, so leave out "onDisk: false"');
  if (seed !== undefined && onDisk) throw refuse('"seed" works only in memory, where no other process can write');
  if (team !== undefined && copyOf !== undefined) throw refuse('a copy keeps its name, so leave out "team"');
  if (settings.connected && (settings.generation === 'old' || settings.bots.includes(LEAD))) {
    throw refuse(`"connected" needs a lead of the generation "current", which is not among "bots"`);
  }
  if (settings.fakeTimers && (onDisk || seed !== undefined)) {
    throw refuse('"fakeTimers" works only in memory and with no "seed", since other teams keep a clock of their own');
  }
  const clash = settings.history && NOT_WITH_HISTORY.find((key) => isGiven(settings[key]));
  if (clash)
    throw refuse(`"history" says what the team holds and what happens in which order, so leave out "${clash}"`);
  return { ...settings, onDisk };
}
