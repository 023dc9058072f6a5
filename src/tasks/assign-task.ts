import { isTeamsError, problemOf, TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { Outbox } from '../inbox/send/outbox.js';
import { toOutgoingMessage } from '../inbox/send/outgoing-message.js';
import { build } from '../protocol/messages/build-message.js';
import type { Task } from '../protocol/task-file.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';
import { assigned } from './task-transitions.js';

export async function assignTask(
  files: Files,
  list: TaskFolder,
  id: string,
  { team, owner, by }: { team: string; owner: string; by: string },
  options: WaitOptions,
): Promise<Task> {
  const outbox = new Outbox(files, team);
  const messageFor = ({ subject, description }: Task) =>
    toOutgoingMessage(files, by, build.taskAssignment({ taskId: id, subject, description, assignedBy: by }), {});
  // Whatever would stop the message is found before the task changes.
  await outbox.checkRecipient(owner, options);
  const task = await changeTask(list, id, options, (current) => {
    if (owner !== by) messageFor(current);
    return assigned(current, owner);
  });
  if (owner === by) return task;
  try {
    await outbox.send(owner, messageFor(task), { timeoutMs: options.timeoutMs });
  } catch (error) {
    if (!isTeamsError(error)) throw error;
    const message = `Task ${id} now belongs to ${quote(owner)}, who has not been told: assign it again. ${problemOf(error)}`;
    throw new TeamsError(error.code, message, { cause: error.cause ?? error, path: error.path, hint: error.hint });
  }
  return task;
}
