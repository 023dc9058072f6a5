import type { TaskQueue } from '../../tasks/task-queue.js';
import type { AgentContext } from '../shared/agent-context.js';
import type { IdleReporter } from './idle-reporter.js';
import type { OutageKeeper } from './outage-keeper.js';
import type { RuntimeDriver } from './runtime/runtime-driver.js';
import type { BotSettings } from './teammate-options.js';

export interface TeammateContext {
  agent: AgentContext;
  settings: BotSettings;
  tasks: TaskQueue;
  idleReporter: IdleReporter;
  outage: OutageKeeper;
  /** Whether the teammate starts no more work, and closes once its running work has ended. */
  isDraining?: boolean;
  /** It takes the place of `onTask` and `onMessage`, from the start of a teammate that has a runtime. */
  driver?: RuntimeDriver;
}
