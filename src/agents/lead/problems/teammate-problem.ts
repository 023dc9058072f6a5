import type { Usage } from '../../../protocol/usage.js';
import type { AgentContext } from '../../shared/agent-context.js';

/**
 * A teammate's process ended although the teammate had not left. It is off the roster by now, so you can start another
 * under its name. Its tasks are free, and each that was running has counted a crash. A bot that restarts before the
 * lead looks is not reported.
 */
export interface TeammateDeath {
  /** Which kind of problem this is. */
  type: 'death';
  /** The teammate's name. */
  member: string;
  /** The id that its process had. */
  pid: number;
  /** The ids of the tasks that the lead took from it. */
  taskIds: string[];
  /** What its terminal showed, if a lead spawned it in tmux. */
  output?: string;
}

/**
 * A teammate's turn, or a bot's handling of a message, failed. It is reported even if `ask` rejects with it. A bot's
 * failure at a task is no failed turn, since the task records it.
 */
export interface FailedTurn {
  /** Which kind of problem this is. */
  type: 'failed-turn';
  /** The teammate's name. */
  member: string;
  /** The teammate's own words on what went wrong, if it gave any. */
  reason?: string;
  /** The id of the message that it was handling, if it names one. */
  messageId?: string;
}

/**
 * A teammate has become `stalled`, as {@link TeamStore.snapshot} defines that. The lead finds it within five seconds,
 * does nothing else about it, and reports it again only after the teammate has recovered.
 */
export interface TeammateStall {
  /** Which kind of problem this is. */
  type: 'stall';
  /** The teammate's name. */
  member: string;
  /** What shows that it has stalled, as a sentence. */
  reason: string;
  /** The ids of the tasks that it has in progress. */
  taskIds: string[];
}

/** A bot has begun to pause, because of an `UnavailableError` or because its runtime fails every task alike. */
export interface TeammateOutage {
  /** Which kind of problem this is. */
  type: 'unavailable';
  /** The teammate's name. */
  member: string;
  /** Why it cannot work. */
  reason: string;
  /** When it tries again, in milliseconds since the epoch. */
  retryAt: number;
}

/** A task was given up, by whoever used its last attempt or counted its last crash. A cancel is no such problem. */
export interface FailedTask {
  /** Which kind of problem this is. */
  type: 'task-failed';
  /** Who owned the task, or the lead's name if no one did. */
  member: string;
  /** The task's id. */
  taskId: string;
  /** The error of its last failure. */
  reason: string;
}

/** The team has reached its budget. A lead is told once, and again only after a reset. */
export interface BudgetReached {
  /** Which kind of problem this is. */
  type: 'budget';
  /** The lead's name. */
  member: string;
  /** Which limit is reached, as a sentence. */
  reason: string;
  /** What the team has spent so far. Turns that are ending can add to it. */
  usage: Usage;
}

/** What a lead's `onProblem` is told of. Later versions can add more types. */
export type TeammateProblem = TeammateDeath | FailedTask | FailedTurn | TeammateOutage | TeammateStall | BudgetReached;

/** Is told of a teammate's problem. Its `signal` aborts when the lead closes. */
export type ProblemHandler = (problem: TeammateProblem, context: { signal: AbortSignal }) => unknown;

const NOUNS = {
  death: 'death',
  'task-failed': 'failed task',
  'failed-turn': 'failed turn',
  unavailable: 'outage',
  stall: 'stall',
  budget: 'budget',
};

/** Calls the lead's `onProblem`. Nothing waits for a call, so the handler can use the lead, and even close it. */
export function problemReporter(agent: AgentContext, handler: ProblemHandler): ReportProblem {
  return (problem) => {
    const { type, member } = problem;
    const handle = () => handler(problem, { signal: agent.signal });
    void agent.attempt(`handle the ${NOUNS[type]} of ${member} in onProblem`, handle, { member });
  };
}

export type ReportProblem = (problem: TeammateProblem) => void;
