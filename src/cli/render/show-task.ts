import type { Member, Task, TaskQueue } from '../../index.js';
import { dim, quoted, styled, wrap, type Line } from './styled-text.js';
import { table } from './table.js';

const NARROW = 60;

/** The states that a person tells apart, in the order of a summary, with their styles. */
export const STATES = {
  working: 'yellow',
  ready: 'cyan',
  assigned: 'blue',
  blocked: 'dim',
  failed: 'red',
  done: 'green',
};
export type State = keyof typeof STATES;

/** A whole list, which it takes to say why one task waits. */
export class Board {
  private readonly byId: Map<string, Task>;
  private readonly readyIds: Set<string>;

  constructor(all: Task[], ready: Task[]) {
    this.byId = new Map(all.map((task) => [task.id, task]));
    this.readyIds = new Set(ready.map(({ id }) => id));
  }

  static async of(queue: TaskQueue): Promise<Board> {
    return new Board(await queue.list({ internal: true }), await queue.ready());
  }

  isReady({ id }: Task): boolean {
    return this.readyIds.has(id);
  }

  waitsFor(task: Task): string[] {
    if (task.status !== 'pending' || this.isReady(task)) return [];
    const open = task.blockedBy.filter((id) => this.byId.has(id) && this.byId.get(id)?.status !== 'completed');
    if (open.length > 0 || task.owner !== undefined || task.failed) return open;
    // Nothing else keeps a free task from being ready: a blocker's file cannot be read.
    return task.blockedBy.filter((id) => !this.byId.has(id));
  }

  stateOf(task: Task): State {
    if (task.status !== 'pending') return task.status === 'completed' ? 'done' : 'working';
    if (task.failed) return 'failed';
    if (this.waitsFor(task).length > 0) return 'blocked';
    return task.owner === undefined ? 'ready' : 'assigned';
  }
}

function span(ms: number): string {
  if (ms < 120_000) return `${Math.ceil(ms / 1000)}s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)}m` : `${Math.round(ms / 3_600_000)}h`;
}

export const hashed = (ids: string[]) => ids.map((id) => `#${id}`).join(' ');

function remarksOn(task: Task, board: Board): string {
  const { lease, attempts, maxAttempts, status } = task;
  const waits = board.waitsFor(task);
  const left = lease && lease.expiresAt - Date.now();
  const remarks = [
    waits.length > 0 && `waits for ${hashed(waits)}`,
    left !== undefined && (left > 0 ? `lease ${span(left)}` : 'lease ran out'),
    attempts > 0 && status !== 'completed' && `failed ${attempts} of ${maxAttempts}`,
  ];
  return remarks.filter(Boolean).join(', ');
}

export function taskTable(tasks: Task[], board: Board, width: number, members: Member[] = [], indent = ''): Line[] {
  const rows = tasks.map((task): Line[] => {
    const { id, owner = '', subject } = task;
    const state = board.stateOf(task);
    const color = members.find(({ name }) => name === owner)?.color;
    const head = [[`#${id}`], [styled(STATES[state], state)], [styled(color, owner)]];
    const remarks = remarksOn(task, board);
    // In one cell, the remarks give way first. As a column they would squeeze the state and every subject.
    return width < NARROW
      ? [...head, [subject, dim(remarks && ` (${remarks})`)]]
      : [...head, [subject], [dim(remarks)]];
  });
  return table(rows, width, indent);
}

/** What came of a task, as text. */
export function outcomeOf({ status, result, failure }: Task): string | undefined {
  if (status !== 'completed') return failure?.error;
  return typeof result === 'string' || result === undefined ? result : JSON.stringify(result);
}

/** All of one task. */
export function taskDetails(task: Task, board: Board, width: number): Line[] {
  const { id, subject, owner, description, blockedBy, blocks, metadata, status } = task;
  const state = board.stateOf(task);
  const facts = [
    owner !== undefined && `owner ${owner}`,
    remarksOn(task, board),
    blockedBy.length > 0 && `after ${hashed(blockedBy)}`,
    blocks.length > 0 && `before ${hashed(blocks)}`,
  ];
  const part = (title: string, text: string | undefined) => (text ? [[dim(title)], ...quoted(text, width)] : []);
  return [
    ...wrap([`#${id} ${subject}`], width),
    ...wrap([styled(STATES[state], state), ...facts.flatMap((fact) => (fact ? `, ${fact}` : []))], width),
    ...part('Description', description),
    ...part('Metadata', metadata && JSON.stringify(metadata)),
    ...part(status === 'completed' ? 'Result' : 'Last failure', outcomeOf(task)),
  ];
}
