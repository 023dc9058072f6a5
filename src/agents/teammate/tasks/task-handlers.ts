import type { Task } from '../../../protocol/task-file.js';
import { PermanentError } from '../../../tasks/permanent-error.js';
import { quote } from '../../../util/text.js';
import type { TaskHandler } from './define-task.js';
import type { TaskContext } from './task-context.js';

interface TaskWork {
  claim?: ((task: Task) => boolean) | undefined;
  onTask?: ((task: Task, context: TaskContext) => unknown) | undefined;
}

/** The `claim` and `onTask` that also do the work of a bot's typed handlers. */
export function withTaskHandlers(handlers: TaskHandler[], { claim, onTask }: TaskWork): TaskWork {
  if (handlers.length === 0) return {};
  const handlerOf = (task: Task) => handlers.find(({ name }) => name === task.type);
  const refuse = () => {
    const types = handlers.map(({ name }) => quote(name)).join(', ');
    throw new PermanentError(`The bot has no onTask, and handles only tasks of these types: ${types}.`);
  };
  return {
    claim: (task) =>
      onTask ? !!handlerOf(task) || (claim?.(task) ?? false) : !!handlerOf(task) && (claim ? claim(task) : true),
    onTask: (task, context) => (handlerOf(task)?.runTask ?? onTask ?? refuse)(task, context),
  };
}
