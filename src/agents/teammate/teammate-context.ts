import type { TaskQueue } from '../../tasks/task-queue.js';
import type { Seat } from '../shared/agent-context.js';
import type { Turn } from './idle-reporter.js';
import type { BotSettings } from './teammate-options.js';

export interface Workbench {
  seat: Seat;
  settings: BotSettings;
  tasks: TaskQueue;
  turn: Turn;
}
