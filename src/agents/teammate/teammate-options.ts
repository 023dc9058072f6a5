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
  /** The team to join. Default: `CLAUDE_CODE_TEAM_NAME`. */
  team?: string | undefined;
  /** The bot's name on the roster. */
  name: string;
  /** What the bot is for, and how to use it. A connected Claude Code session tells its model the first 1,000 characters. */
  description?: string | undefined;
  /** What the roster says it is. Default: the name of its runtime, or else `bot`. */
  agentType?: string | undefined;
  /** Its colour in Claude Code's terminal. */
  color?: string | undefined;
  /** Which free tasks it may take. With none, it takes only those assigned to it. */
  claim?: ((task: Task) => boolean) | undefined;
  /** Does a task. What it returns is the task's result; throwing counts an attempt and tells the lead. */
  onTask?: ((task: Task, context: TaskContext) => unknown) | undefined;
  /** Gets what others write to the bot, one message at a time. Notices and requests do not come here. */
  onMessage?: MessageHandler | undefined;
  /**
   * Handles messages and tasks of your own types, each made by the `handler` of a {@link defineMessage} or a
   * {@link defineTask}. The bot takes the free tasks of those types. If it has no `onTask`, a `claim` narrows them.
   */
  handlers?: readonly (TypedHandler | TaskHandler)[] | undefined;
  /** How many typed requests it serves at once. Other messages are handled beside them, in order. Default: 1. */
  messageConcurrency?: number | undefined;
  /** An agent or a program that takes each task and message as one turn, in place of `onTask` and `onMessage`. */
  runtime?: Runtime | undefined;
  /** Gives each task a folder and a branch of its own, as `worktrees({ repo })` does. `onTask` gets the folder as `cwd`. */
  workspace?: Workspace | undefined;
  /** How long a runtime waits for the lead to allow a call or approve a plan. Then the answer is no. Default: 600,000. */
  permissionTimeoutMs?: number | undefined;
  /** Decides whether to exit when asked. Default: yes. */
  onShutdown?: RequestHandler<ShutdownRequest> | undefined;
  /** How many tasks it works on at once. Default: 1. */
  concurrency?: number | undefined;
  /** How long a task stays the bot's if the bot stops renewing its claim. Default: 30,000. */
  leaseMs?: number | undefined;
  /** The pause after a handler's first failure. It doubles with each further one. Default: 1,000. */
  retryDelayMs?: number | undefined;
  /** Whether it tells the lead each time it goes idle, which costs a Claude Code lead a turn. Default: true. */
  idleNotices?: boolean | undefined;
  /** Quality gates, run before it completes a task or goes idle. */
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

export function checkTeammateOptions(options: TeammateFields): BotSettings {
  const { concurrency, leaseMs, retryDelayMs, idleNotices, permissionTimeoutMs } = checkInput(
    schema,
    options,
    'Teammate options',
  );
  const { team = process.env.CLAUDE_CODE_TEAM_NAME, name, gates = {} } = options;
  if (team === undefined) {
    throw new TeamsError('INVALID_INPUT', 'A Teammate needs a team. Pass `team`, or set CLAUDE_CODE_TEAM_NAME.');
  }
  const handlers = options.handlers?.filter((each) => 'run' in each) ?? [];
  const work = withTaskHandlers(options.handlers?.filter((each) => 'runTask' in each) ?? [], options);
  if (options.runtime && work.onTask) {
    throw new TeamsError(
      'INVALID_INPUT',
      'A Teammate with a `runtime` takes no handler of tasks: the runtime does them.',
    );
  }
  if (options.runtime && (options.onTask ?? options.onMessage)) {
    const problem =
      'A Teammate with a `runtime` takes no `onTask` or `onMessage`: the runtime gets its tasks and messages.';
    throw new TeamsError('INVALID_INPUT', problem);
  }
  if (options.runtime && concurrency > 1) {
    const problem = 'A Teammate with a `runtime` takes one turn at a time, so its `concurrency` cannot be above 1.';
    throw new TeamsError('INVALID_INPUT', problem, { hint: 'Start more teammates with the same runtime.' });
  }
  if (options.claim && !options.onTask && !work.onTask && !options.runtime) {
    throw new TeamsError('INVALID_INPUT', 'A Teammate with `claim` needs `onTask`, to do the tasks that it takes.');
  }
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
