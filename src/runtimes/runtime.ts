// The seam between a `Teammate` and whatever does its thinking. The teammate reads the mail, claims the tasks and
// answers the lead. A runtime only takes turns.
import type { InboxMessage } from '../protocol/envelope.js';
import type { Task } from '../protocol/task-file.js';
import type { Usage } from '../protocol/usage.js';
import type { ToolCall, Verdict } from '../protocol/verdict.js';

export type { Usage };

/** A turn in which to do one task. */
export interface TaskTurn {
  /** Tells the turns apart. */
  type: 'task';
  /** The task, which is claimed in the teammate's name. */
  task: Task;
  /** The results of its blockers, by key or else by id. */
  inputs: Record<string, unknown>;
  /** All of that as text for a model. It holds other members' words, so it is not the user's own typing. */
  prompt: string;
}

/** A turn in which to deal with one message. */
export interface MessageTurn {
  /** Tells the turns apart. */
  type: 'message';
  /** The message. */
  message: InboxMessage;
  /** The message and its sender as text for a model. It is not the user's own typing. */
  prompt: string;
}

/** One piece of work for a runtime. */
export type Turn = TaskTurn | MessageTurn;

/** How a turn that succeeded ended. */
export interface TurnOutput {
  /** The agent's last words. They are the reply to a message, and by default the result of a task. */
  text: string;
  /** A task's result as JSON, where it is not `text`. */
  result?: unknown;
}

/** What a runtime gets from the teammate that runs it. */
export interface RuntimeHost {
  /** @internal A scripted runtime finds its fake team by the teammate's storage. */
  readonly storage?: object;
  /** The folder that holds `teams/` and `tasks/`. */
  readonly root: string;
  /** The team's name. */
  readonly team: string;
  /** The teammate's name. */
  readonly name: string;
  /** The teammate's colour on the roster. */
  readonly color?: string | undefined;
  /** The lead's `permissionMode`, if it has chosen one. Start in it, unless the runtime's own options name another. */
  readonly permissionMode?: string | undefined;
  /** The folder of the one task that the session is for, such as its worktree. Work there, whatever the runtime's options say. */
  readonly cwd?: string | undefined;
  /** An earlier session's `conversationId`. Go on in that conversation. If the start rejects, it is tried again without this. */
  readonly conversationId?: string | undefined;
  /** Aborts when the teammate closes. A start that is under way must then give up. */
  readonly signal: AbortSignal;
  /** Asks the lead to allow a tool call. If no one can decide, the verdict is no, and the turn is aborted and fails. */
  requestPermission(call: ToolCall, options?: { signal?: AbortSignal | undefined }): Promise<Verdict>;
  /** Asks the lead to approve a plan, in the same way. */
  requestPlanApproval(plan: string, options?: { signal?: AbortSignal | undefined }): Promise<Verdict>;
  /** Give what was spent since the last report, also in a turn that failed. A budget can stop a turn only if it reports as it goes. */
  reportUsage(usage: Usage): void;
}

/** A runtime that has started. */
export interface RuntimeSession {
  /**
   * Takes one turn. The next does not begin before this one has settled. It must reject if the turn fails, is refused
   * or is cut short, with an `UnavailableError` for trouble such as a rate limit. When `signal` aborts, it must end the
   * work and all that the work started, and then reject. If that takes over five seconds, the session is replaced.
   */
  runTurn(turn: Turn, context: { signal: AbortSignal }): Promise<TurnOutput>;
  /** Changes which tool calls the agent must ask about. A runtime without modes leaves it out. */
  setPermissionMode?: ((mode: string) => Promise<void>) | undefined;
  /**
   * Whether the session can take no more turns, as after its process has died. The teammate then starts another, and
   * gives it the permission mode that the lead last set.
   */
  readonly hasEnded?: boolean | undefined;
  /** The id by which a later session can go on in this conversation. Unset it once the conversation has overflowed. */
  readonly conversationId?: string | undefined;
  /** Ends the session and all that it started. */
  close(): Promise<void>;
}

/**
 * Does a teammate's thinking, as a rule in a child process. One runtime can serve any number of teammates. It only
 * takes turns: the `Teammate` reads the mail, claims the tasks, renews their leases and answers the lead.
 *
 * @example
 * ```ts
 * const shouter: Runtime = {
 *   name: 'shouter',
 *   start: async () => ({
 *     runTurn: async ({ prompt }) => ({ text: prompt.toUpperCase() }),
 *     close: async () => {},
 *   }),
 * };
 * ```
 */
export interface Runtime {
  /** What kind of agent it runs. It is the teammate's `agentType`, unless that is given. */
  readonly name: string;
  /** Starts a session for one teammate, and rejects with the cause if it cannot take turns. */
  start(host: RuntimeHost): Promise<RuntimeSession>;
}
