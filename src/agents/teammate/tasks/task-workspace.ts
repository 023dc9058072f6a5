import { changeTask } from '../../../files/tasks/change-task.js';
import type { TaskFolder } from '../../../files/tasks/task-folder.js';
import type { Task } from '../../../protocol/task-file.js';
import { readBlockers } from '../../../tasks/blocker-results.js';
import type { TeammateContext } from '../teammate-context.js';
import type { Attempt } from './attempt.js';
import { claimLost } from './lost-claim.js';

/** A blocker with no branch, such as a review, passes on the branches of its own blockers. */
async function blockerBranches(list: TaskFolder, task: Task, signal: AbortSignal): Promise<string[]> {
  const [branches, seen, waiting] = [new Set<string>(), new Set([task.id]), [task]];
  for (const dependent of waiting) {
    for (const blocker of await readBlockers(list, dependent, { signal })) {
      if (blocker.branch !== undefined) branches.add(blocker.branch);
      else if (!seen.has(blocker.id)) waiting.push(blocker);
      seen.add(blocker.id);
    }
  }
  return [...branches];
}

/** Gives the attempt's task its branch and its folder, if the teammate has a workspace. */
export async function openWorkspace({ agent, settings: { workspace } }: TeammateContext, attempt: Attempt) {
  if (!workspace) return undefined;
  const { signal } = attempt.controller;
  const { id, claimId, subject, branch = workspace.nameBranch(agent.team, attempt.task) } = attempt.task;
  const list = await agent.openList(signal);
  await changeTask(list, id, { signal }, (task) => {
    if (task.claimId !== claimId) throw claimLost(id);
    return task.branch === branch ? task : { ...task, branch };
  });
  attempt.task = { ...attempt.task, branch };
  const cwd = await workspace.open(branch, { blockers: await blockerBranches(list, attempt.task, signal), signal });
  const message = `${subject}\n\nTask ${id} of ${agent.team}, done by ${agent.name}.`;
  return { cwd, save: () => workspace.save(branch, { message, signal }) };
}
