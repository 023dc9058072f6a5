import type { TaskBoard } from '../../operations/task-board.js';
import type { Task } from '../../protocol/task-file.js';
import type { TaskStage } from '../../protocol/task-readiness.js';
import type { Member } from '../../protocol/team-config.js';
import type { Usage } from '../../protocol/usage.js';
import { shortDuration } from '../../util/text.js';
import { dim, quoted, styled, wrap, type Line } from './styled-text.js';
import { table } from './table.js';

const NARROW = 60;

const STATE_STYLES: Record<TaskStage, string> = {
  'awaiting-approval': 'purple',
  running: 'yellow',
  ready: 'cyan',
  scheduled: 'blue',
  blocked: 'dim',
  cancelled: 'dim',
  failed: 'red',
  completed: 'green',
};

const CONCERNS = {
  'owner-dead': 'owner is dead',
  'owner-left': 'owner has left',
  'owner-absent': 'owner is no member',
  'bot-left': 'its bot has left',
  'blocker-failed': 'behind a failed or cancelled task',
  // The task's remark about its lease already says that the lease has run out.
  'lease-expired': undefined,
};

export const idList = (ids: string[]) => ids.map((id) => `#${id}`).join(' ');

function remarksOn(task: Task, board: TaskBoard): string {
  const { lease, attempts, maxAttempts, crashes, maxCrashes, priority, status } = task;
  const waits = board.waitsFor(task);
  const left = lease && lease.expiresAt - board.now;
  const [concern, startsAt] = [board.concernOf(task), board.startsAt(task)];
  const isOpen = status !== 'completed' && !task.cancelled;
  const remarks = [
    concern && CONCERNS[concern],
    startsAt !== undefined && `starts in ${shortDuration(startsAt - board.now)}`,
    waits.length > 0 && `waits for ${idList(waits)}`,
    left !== undefined && (left > 0 ? `lease ${shortDuration(left)}` : 'lease ran out'),
    attempts > 0 && isOpen && `failed ${attempts} of ${maxAttempts}`,
    crashes && isOpen && `crashed ${crashes} of ${maxCrashes}`,
    task.approval && isOpen && !task.approved && !task.submission && `needs approval ${task.approval} it runs`,
    task.submission && 'has a result',
    priority && isOpen && `priority ${priority}`,
  ];
  return remarks.filter(Boolean).join(', ');
}

export function taskTable(tasks: Task[], board: TaskBoard, width: number, members: Member[] = [], indent = ''): Line[] {
  const rows = tasks.map((task): Line[] => {
    const { id, owner = '', subject } = task;
    const state = board.stateOf(task);
    const color = members.find(({ name }) => name === owner)?.color;
    const head = [[`#${id}`], [styled(STATE_STYLES[state], state)], [styled(color, owner)]];
    const remarks = remarksOn(task, board);
    // On a narrow terminal the remarks share the subject's cell, so that they are cut off first. In a column of their
    // own they would squeeze the state and every subject.
    return width < NARROW
      ? [...head, [subject, dim(remarks && ` (${remarks})`)]]
      : [...head, [subject], [dim(remarks)]];
  });
  return table(rows, width, indent);
}

/** The result of a completed task, or else its latest failure, as text. */
export function outcomeOf({ status, submission, result, failure }: Task): string | undefined {
  if (status !== 'completed' && !submission) return failure?.error;
  return typeof result === 'string' || result === undefined ? result : JSON.stringify(result);
}

export function usageParts({ inputTokens, outputTokens, costUsd }: Usage): string[] {
  const count = (tokens: number) => tokens.toLocaleString('en-US');
  const cost = costUsd === undefined ? [] : [`$${costUsd.toFixed(4)}`];
  return [`${count(inputTokens)} tokens in`, `${count(outputTokens)} out`, ...cost];
}

/** Everything about one task, for `task show`. */
export function taskDetails(task: Task, board: TaskBoard, width: number): Line[] {
  const { id, subject, owner, description, blockedBy, blocks, metadata, status } = task;
  const state = board.stateOf(task);
  const facts = [
    task.type !== undefined && `type ${task.type}`,
    owner !== undefined && `owner ${owner}`,
    remarksOn(task, board),
    blockedBy.length > 0 && `after ${idList(blockedBy)}`,
    blocks.length > 0 && `before ${idList(blocks)}`,
  ];
  const part = (title: string, text: string | undefined) => (text ? [[dim(title)], ...quoted(text, width)] : []);
  return [
    ...wrap([`#${id} ${subject}`], width),
    ...wrap([styled(STATE_STYLES[state], state), ...facts.flatMap((fact) => (fact ? `, ${fact}` : []))], width),
    ...part('Description', description),
    ...part('Input', task.input === undefined ? undefined : JSON.stringify(task.input)),
    ...part('Result schema', task.resultSchema && JSON.stringify(task.resultSchema)),
    ...part('Usage', task.usage && usageParts(task.usage).join(', ')),
    ...part('Branch', task.branch),
    ...part('Metadata', metadata && JSON.stringify(metadata)),
    ...part('Progress', task.progress === undefined ? undefined : JSON.stringify(task.progress)),
    ...part('Denied', task.denials?.map(({ toolName, input, reason }) => `${toolName} ${input}: ${reason}`).join('\n')),
    ...part('Cancelled because', task.cancelled?.reason),
    ...part(status === 'completed' || task.submission ? 'Result' : 'Last failure', outcomeOf(task)),
  ];
}
