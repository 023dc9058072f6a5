import { isTeamsError, TeamsError } from '../errors.js';
import type { Hold } from '../files/hold.js';
import { cloneJson } from '../files/json-file.js';
import type { StoredTask, TaskList } from '../files/task-list.js';
import type { WaitOptions } from '../files/waiting.js';
import { isObject } from '../protocol/json.js';
import type { Task } from '../protocol/task.js';
import { isId, type ClaimNextOptions, type ClaimOptions } from './input.js';
import { checkClaim, claimed, isOpenTo } from './rules.js';

/** The first blocker that is not finished. */
async function openBlocker({ index }: TaskList, { blockedBy }: Task, how: 'read' | 'refresh') {
  for (const id of blockedBy.filter(isId)) if (await index[how](id)) return id;
  return undefined;
}

async function take(list: TaskList, hold: Hold, { task, raw }: StoredTask, owner: string, leaseMs: number | undefined) {
  const next = claimed(task, owner, leaseMs, list.context.storage.clock.now());
  const [written = next] = await list.write(hold, [{ task: next, raw }]);
  return written;
}

// Claude Code claims under the task's lock alone; the list's keeps edges and the wipe from changing under a claim.
export function claimTask(list: TaskList, id: string, owner: string, { leaseMs }: ClaimOptions, options: WaitOptions) {
  return list.locked(id, options, async (hold) => {
    await list.lockTasks(hold, [id]);
    const stored = await list.require(id);
    const { task } = stored;
    checkClaim(task, owner, list.context.storage.clock.now());
    const isResumed = task.status === 'in_progress' && task.owner === owner;
    const blocker = isResumed ? undefined : await openBlocker(list, task, 'read');
    if (blocker !== undefined) {
      throw new TeamsError(
        'TASK_BLOCKED',
        `Task ${id} waits for task ${blocker}. Complete that first, or remove the edge.`,
      );
    }
    return take(list, hold, stored, owner, leaseMs);
  });
}

/** Asks the caller's filter once about each state of a task, and gives it a copy. */
function remembering(filter: ClaimNextOptions['filter']): (task: Task) => boolean {
  if (!filter) return () => true;
  const answers = new Map<string, boolean>();
  return (task) => {
    const key = JSON.stringify(task);
    const answer: unknown = answers.get(key) ?? filter(cloneJson(task));
    if (isObject(answer) && 'then' in answer) throw new TeamsError('INVALID_INPUT', 'filter must not be async.');
    answers.set(key, Boolean(answer));
    return Boolean(answer);
  };
}

export async function claimNextTask(
  list: TaskList,
  owner: string,
  { filter, leaseMs }: ClaimNextOptions,
  options: WaitOptions,
) {
  const { index, context } = list;
  const isWanted = remembering(filter);
  const isClaimable = async (task: Task, how: 'read' | 'refresh') =>
    isOpenTo(task, owner, context.storage.clock.now()) &&
    (await openBlocker(list, task, how)) === undefined &&
    isWanted(task);
  const find = () => index.find((task) => isClaimable(task, 'refresh'));
  // Without a lock, so that idle workers cost Claude Code nothing, and under the lock there is little left to read.
  const isAnyThere = async () => {
    if (!index.isScanDue() && (await find())) return true;
    await index.scan();
    return (await find()) !== undefined;
  };
  const claimOne = async (hold: Hold) => {
    const candidate = await find();
    if (!candidate) return undefined;
    await list.lockTasks(hold, [candidate.id]);
    const look = await list.look(candidate.id);
    if (look?.task && (await isClaimable(look.task, 'read'))) return take(list, hold, look, owner, leaseMs);
    await index.read(candidate.id);
    return undefined;
  };
  while (await context.locker.settle(options, isAnyThere)) {
    const task = await context.locker.with(list.lock, options, claimOne).catch((error: unknown) => {
      if (!isTeamsError(error, 'TEAM_NOT_FOUND')) throw error;
    });
    if (task) return task;
  }
  return undefined;
}
