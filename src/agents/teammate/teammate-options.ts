import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import type { TypedHandler } from '../../inbox/request/define-message.js';
import type { Gates } from '../../protocol/hook-payload.js';
import type { ShutdownRequest } from '../../protocol/messages/message-types.js';
import { checkName, checkNewMemberName } from '../../protocol/names.js';
import type { Task } from '../../protocol/task-file.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { Workspace } from '../../runtimes/workspace.js';
import type { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { isObject } from '../../util/objects.js';
import { callback, type RequestHandler } from '../shared/decision.js';
import type { Desk } from '../shared/desk.js';
import type { MessageHandler } from '../shared/handle-message.js';
import { checkGates } from '../shared/run-gate.js';
import type { TaskHandler } from './tasks/define-task.js';
import type { TaskContext } from './tasks/task-context.js';
import { withTaskHandlers } from './tasks/task-handlers.js';

/** @internal What became of an attempt at a task, or of a message. */
export type WorkEnd = ({ taskId: string } | { from: string }) & {
  outcome: 'done' | 'awaits approval' | 'failed' | 'put off';
  error?: string | undefined;
};

/** Options of {@link Teammate}. Its work is done either by `onTask` and `onMessage`, or by a `runtime`. */
export type TeammateOptions = TeammateFields &
  (
    | {
        /** A bot with handlers has no runtime. */
        runtime?: undefined;
      }
    | {
        /** A runtime gets the tasks. */
        onTask?: undefined;
        /** A runtime gets the messages. */
        onMessage?: undefined;
      }
  );

/** Every option of {@link Teammate}. {@link TeammateOptions} says which of them go together. */
export interface TeammateFields {
  /** Where the team's files are. */
  store: TeamStore;
  /** @internal */
  desk?: Desk | undefined;
  /** @internal */
  onWorkEnd?: ((end: WorkEnd) => void) | undefined;
  /**
   * The team to join. Default: the environment variable `CLAUDE_CODE_TEAM_NAME`, which a bot gets if
   * `agent-teams connect --bot` starts it. To join a running session by hand, find its team with `store.find({ cwd })`.
   */
  team?: string | undefined;
  /** The bot's name on the roster: up to 64 of `A-Z`, `a-z`, `0-9`, `_` and `-`. */
  name: string;
  /**
   * What the bot is for, and how to use it. A connected Claude Code session tells its model the first 1,000 characters.
   * Default: none.
   */
  description?: string | undefined;
  /** What the roster says it is. Default: the name of its runtime, or else `bot`. */
  agentType?: string | undefined;
  /** Its colour in Claude Code's terminal. Default: the colour that the team uses least. */
  color?: string | undefined;
  /**
   * Which free tasks it may take, including those whose lease has run out. It takes tasks by `priority` and then by
   * lowest id, once their blockers are done and their `startAfter` has come. Default: it takes only the tasks that are
   * assigned to it, and those of the types in `handlers`.
   */
  claim?: ((task: Task) => boolean) | undefined;
  /**
   * Does a task. A task can run more than once, as after a crash, so make this safe to repeat. Default: none, and the
   * bot gives up a task that is assigned to it.
   *
   * - What it returns is the task's `result`. A value that is not JSON, or is too large, gives the task up at once.
   * - If it throws, or the task's `timeLimitMs` passes, the bot counts a failed attempt and tells the lead. It tries
   *   again after a pause, up to the task's `maxAttempts`. Throw a {@link PermanentError} to give the task up at once,
   *   or an {@link UnavailableError} to pause the bot with no attempt counted.
   * - If the lead interrupts, the bot frees the task with no attempt counted. It takes that task again only if the task
   *   is assigned to it again.
   * - If the bot's process dies, each task that it held counts one crash, and is given up at its `maxCrashes`.
   */
  onTask?: ((task: Task, context: TaskContext) => unknown) | undefined;
  /**
   * Gets what others write to the bot, one message at a time and in order, even while tasks run. Notices and requests
   * do not come here, but a malformed or unknown structured message does, with the payload type `unknown`. Two bots
   * that both answer every message will talk for ever. Default: none, and the bot drops the message and says so in its
   * idle notice; a lead's `ask` then rejects.
   *
   * - The message is acked once this returns. If the bot crashes or closes first, it gets the message again at its next
   *   start, and gives it up after three crashes. An interrupt drops the message.
   * - If this throws, it runs up to two more times. The bot then tells the lead and goes on to the next message. After
   *   five failed messages in a row, it stops telling the lead until one succeeds.
   */
  onMessage?: MessageHandler | undefined;
  /**
   * Handles messages and tasks of your own types, each made by the `handler` of a {@link defineMessage} or a
   * {@link defineTask}. The bot takes the free tasks of those types. If it has no `onTask`, a `claim` narrows them.
   * Default: none.
   */
  handlers?: readonly (TypedHandler | TaskHandler)[] | undefined;
  /**
   * How many typed requests it serves at once. Other messages are handled beside them, in order. Handlers that wait for
   * each other's bots can fill every place, so give such requests a `timeoutMs`. Default: 1.
   */
  messageConcurrency?: number | undefined;
  /**
   * An agent or a program that takes each task and each message as one turn, in place of `onTask` and `onMessage`.
   * `agent-teams-sdk/runtimes` has `command`, `headlessClaude` and `acp`. Default: none.
   *
   * - Turns never overlap. Mail waits for the running turn and goes before the next task, which is claimed only once
   *   the agent is free. Shutdown requests, interrupts and changes of mode are served during a turn.
   * - A task's prompt holds its subject, its description, its blockers' results and its last failure. Its result is
   *   what the agent gave with its task tools, or else the turn's last words. Those tools change only the agent's own
   *   task and the tasks that it made, which stay its own until the turn ends unless it assigns them.
   * - A message gets one turn, even if that fails. The last words are the reply, unless the agent wrote to the sender
   *   itself. If the message is itself a reply, they go into the idle notice, or two agents would talk for ever.
   * - Requests for permission and plans go to the lead. After a no, the task keeps the call among its last 20
   *   `denials`. If no one can decide, the turn fails and its task is given up at once.
   * - An agent that has died is started again before the next turn. If three different tasks in a row fail with the
   *   same error, the teammate pauses as it does for an {@link UnavailableError}.
   */
  runtime?: Runtime | undefined;
  /**
   * Gives each task a folder and a branch of its own, as `worktrees({ repo })` does. `onTask` gets the folder as `cwd`.
   * Default: none, and all tasks share one folder.
   */
  workspace?: Workspace | undefined;
  /**
   * How long a runtime waits for the lead to allow a call or approve a plan. Then the turn fails, and its task is given
   * up. Default: 600,000.
   */
  permissionTimeoutMs?: number | undefined;
  /**
   * Answers a request to shut down with `true`, `false` or `{ approved, reason }`. Anyone can send such a request, so
   * check `from` to restrict that. Default: `true`.
   */
  onShutdown?: RequestHandler<ShutdownRequest> | undefined;
  /**
   * How many tasks it works on at once. With a `runtime` it must be 1. A crash counts against every running task, and
   * each then runs alone, so keep their `maxCrashes` above 1 if you raise this. Default: 1.
   */
  concurrency?: number | undefined;
  /**
   * How long a task stays the bot's if the bot stops renewing its claim. Synchronous work that lasts longer keeps the
   * bot from renewing, so another member may take the task. After the machine has slept, a bot gives other bots the
   * length of their leases to renew them, which a plain `claimNext` does not. Default: 30,000.
   */
  leaseMs?: number | undefined;
  /**
   * The pause after a handler's first failure. It doubles with each further one, up to 64 times this value. A task
   * stores its pause, so every claimer keeps to it. Default: 1,000.
   */
  retryDelayMs?: number | undefined;
  /**
   * Whether it sends the lead an `idle_notification` each time it runs out of work, which costs a Claude Code lead a
   * turn. The notice's `result` has the results of the tasks that it completed. Past 3,500 characters that is cut, and
   * names a file that holds all of it. Failures are reported either way. Default: `true`.
   */
  idleNotices?: boolean | undefined;
  /**
   * Quality gates, as for `runHook`. Make a slow gate async, or it keeps leases from being renewed. Default: none.
   *
   * - If `TaskCompleted` blocks or throws, that attempt at the task fails, with the reason as its error.
   * - If `TeammateIdle` blocks, the bot gets the reason as a message from itself. After three blocks in a row, it goes
   *   idle anyway and tells the lead. If this gate throws, the bot warns and goes idle.
   */
  gates?: Gates | undefined;
}

type Defaulted = 'team' | 'concurrency' | 'leaseMs' | 'retryDelayMs' | 'idleNotices' | 'gates' | 'permissionTimeoutMs';
export type BotSettings = Omit<TeammateFields, 'handlers'> & { handlers: TypedHandler[] } & Required<
    Pick<TeammateOptions, Defaulted>
  >;

const isRuntime = (value: unknown) =>
  isObject(value) && typeof value.start === 'function' && typeof value.name === 'string' && value.name !== '';

const handlerSchema = z.custom<TypedHandler | TaskHandler>(
  (handler) =>
    isObject(handler) && typeof handler.name === 'string' && typeof (handler.run ?? handler.runTask) === 'function',
  'expected what the handler() of a defineMessage() or a defineTask() returns',
);

// Strict, because a misspelt handler would leave a bot that silently does nothing.
const schema = z.strictObject({
  store: z.unknown(),
  desk: z.unknown().optional(),
  onWorkEnd: callback,
  team: z.unknown().optional(),
  name: z.unknown().optional(),
  description: z.string().optional(),
  agentType: z.string().min(1).optional(),
  color: z.string().min(1).optional(),
  claim: callback,
  onTask: callback,
  onMessage: callback,
  handlers: z
    .array(handlerSchema)
    .refine(
      (all) => new Set(all.map((each) => `${'run' in each} ${each.name}`)).size === all.length,
      'two handlers have the same name',
    )
    .optional(),
  messageConcurrency: z.int().positive().optional(),
  runtime: z.custom(isRuntime, 'expected a runtime, which has a name and a start method').optional(),
  workspace: z.custom((value) => isObject(value) && 'nameBranch' in value, 'expected worktrees({ repo })').optional(),
  permissionTimeoutMs: z.number().positive().default(600_000),
  onShutdown: callback,
  concurrency: z.int().positive().default(1),
  leaseMs: z.int().positive().default(30_000),
  retryDelayMs: z.number().nonnegative().default(1000),
  idleNotices: z.boolean().default(true),
  gates: z.unknown().optional(),
});

const refusal = (problem: string, hint?: string) => new TeamsError('INVALID_INPUT', `A Teammate ${problem}`, { hint });

export function checkTeammateOptions(options: TeammateFields): BotSettings {
  const { concurrency, leaseMs, retryDelayMs, idleNotices, permissionTimeoutMs } = checkInput(
    schema,
    options,
    'Teammate options',
  );
  const { team = process.env.CLAUDE_CODE_TEAM_NAME, name, gates = {} } = options;
  if (team === undefined) throw refusal('needs a team. Pass `team`, or set CLAUDE_CODE_TEAM_NAME.');
  const handlers = options.handlers?.filter((each) => 'run' in each) ?? [];
  const work = withTaskHandlers(options.handlers?.filter((each) => 'runTask' in each) ?? [], options);
  if (options.runtime && work.onTask)
    throw refusal('with a `runtime` takes no handler of tasks: the runtime does them.');
  if (options.runtime && (options.onTask ?? options.onMessage))
    throw refusal('with a `runtime` takes no `onTask` or `onMessage`: the runtime gets its tasks and messages.');
  if (options.runtime && concurrency > 1)
    throw refusal(
      'with a `runtime` takes one turn at a time, so its `concurrency` cannot be above 1.',
      'Start more teammates with the same runtime.',
    );
  if (options.claim && !options.onTask && !work.onTask && !options.runtime)
    throw refusal('with `claim` needs `onTask`, to do the tasks that it takes.');
  checkGates(gates);
  const names = { team: checkName(team, 'The team'), name: checkNewMemberName(name) };
  return {
    ...options,
    ...names,
    ...work,
    handlers,
    concurrency,
    leaseMs,
    retryDelayMs,
    idleNotices,
    gates,
    permissionTimeoutMs,
  };
}
