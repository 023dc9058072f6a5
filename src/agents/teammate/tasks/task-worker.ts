import { messageOf } from '../../../errors.js';
import { cloneJson } from '../../../files/json/json-file.js';
import type { TaskFolder } from '../../../files/tasks/task-folder.js';
import { memberKind } from '../../../protocol/member-kind.js';
import { USER } from '../../../protocol/names.js';
import { isInternal, type Task } from '../../../protocol/task-file.js';
import { CLOCK_SLACK_MS, compareForClaim, isHeldBy } from '../../../protocol/task-readiness.js';
import type { TeamConfig } from '../../../protocol/team-config.js';
import { firstOpenBlocker } from '../../../tasks/blocker-checks.js';
import { claimNextTask } from '../../../tasks/claims/claim-next.js';
import { failureReport } from '../../../tasks/failure-report.js';
import { BoundedMap } from '../../../util/bounded-map.js';
import { checkAnswer } from '../../../util/check-input.js';
import { quote } from '../../../util/text.js';
import { sleep } from '../../../util/async/clock.js';
import type { RefreshLoop } from '../../shared/refresh-loop.js';
import { TaskFeed } from '../../shared/task-feed.js';
import { failedSince, type Attempt } from './attempt.js';
import { keepLease } from './keep-lease.js';
import { claimLost, rethrowUnlessLost } from './lost-claim.js';
import { runAttempt } from './run-attempt.js';
import { TaskCandidates } from './task-candidates.js';
import { availableAt, isLeaseAhead } from './task-choice.js';
import { TaskCrashes } from './task-crashes.js';
import type { TeammateContext } from '../teammate-context.js';
import { WakeDetector } from '../wake-detector.js';

const REFUSE_EVERY_MS = 1000;
const REMEMBERED_TASKS = 1000;

interface Job extends Attempt {
  done?: Promise<void>;
}

/** The tasks that a bot is working on, and the choice of the next. */
export class TaskWorker {
  readonly #jobs = new Map<string, Job>();
  /** The bot takes up a task that it was told to stop only if the task was assigned to it again after that. */
  readonly #interruptedAt = new Map<string, number>();
  readonly #assignedAt = new BoundedMap<string, number>(REMEMBERED_TASKS);
  /** The tasks that the bot lost by stalling. Two bots that both stall would take such a task from each other for ever. */
  readonly #lostByStalling = new BoundedMap<string, true>(REMEMBERED_TASKS);
  readonly #wake: WakeDetector;
  readonly #crashes: TaskCrashes;
  readonly #feed: TaskFeed;
  readonly #candidates: TaskCandidates;
  #config: TeamConfig | undefined;
  /** The changed tasks that a bot with no `onTask` has yet to look at. */
  readonly #toRefuse = new Set<string>();
  #refusedAt = -Infinity;

  constructor(
    private readonly context: TeammateContext,
    private readonly loop: RefreshLoop,
    private readonly hasMail: () => boolean,
  ) {
    this.#wake = new WakeDetector(context.agent.clock);
    this.#crashes = new TaskCrashes(context);
    this.#feed = new TaskFeed(context.agent);
    this.#candidates = new TaskCandidates(this.#feed.tasks, (task) => this.#availableAt(task));
  }

  get isBusy(): boolean {
    return this.#jobs.size > 0;
  }

  /** Drops work that is no longer the bot's, and starts what there is room for. */
  async update(config: TeamConfig | undefined, mayStart: boolean): Promise<void> {
    const { settings, driver } = this.context;
    this.#config = config;
    this.#wake.wokeAt();
    if (!settings.onTask && !driver) return this.#refuseTasks();
    await this.#stopLostJobs();
    if (mayStart && this.#hasRoom()) await this.#startTasks();
  }

  /** It reads the files themselves, so that a missed file event cannot delay a stop. */
  async #stopLostJobs(): Promise<void> {
    if (!this.isBusy) return;
    const { agent, driver } = this.context;
    const list = await agent.openList();
    for (const [id, job] of [...this.#jobs]) {
      const found = await list.read(id);
      if (job.isRecording || (isHeldBy(found?.task, agent.name) && found?.task?.claimId === job.task.claimId)) continue;
      // The failure is noted now, since another member's failure may replace it before the turn has stopped.
      if (driver) job.failed ??= failedSince(job.task, found?.task, agent.name);
      job.controller.abort(claimLost(id, !found ? 'was deleted' : found.task?.cancelled && 'was cancelled'));
    }
  }

  async #startTasks(): Promise<void> {
    const { agent, tasks } = this.context;
    const { list, changes } = await this.#feed.update();
    for (const { id } of changes) this.#candidates.noteChange(id);
    const now = agent.clock.now();
    this.loop.refreshIn(this.#candidates.update(now) - now + 1);
    const running = [...this.#candidates.running.values()];
    this.#crashes.noteTasks(running);
    // Renewing such a lease for its owner dates it by the clock as it is now.
    for (const { id, owner } of running.filter((task) => isLeaseAhead(task, now)))
      await tasks.renew(id, { owner }).catch(rethrowUnlessLost);
    // Tasks that are in progress in the bot's name go first: it began them before a crash, or a lead set them so.
    // `claimNext` passes over such tasks.
    const begun: Task[] = [];
    for (const task of running.filter((each) => isHeldBy(each, agent.name) && this.#availableAt(each) <= now)) {
      // A task with no lease is one that a lead set in progress. It has not started, so its blockers still count.
      if (task.lease || !(await list.context.locker.settle({}, () => firstOpenBlocker(list, task, 'refresh'))))
        begun.push(task);
    }
    begun.sort(compareForClaim);
    await this.#fill(async () => {
      for (let resumed; (resumed = begun.shift());) {
        if (this.#mustWaitForOthers(resumed)) return undefined;
        const task = await this.#crashes.resume(resumed);
        if (task) return task;
      }
      return this.#candidates.ready.size > 0 ? this.#claimNext(list) : undefined;
    });
  }

  noteAssignment(id: string, at: number): void {
    // What is dated in the future came before the clock was set back, and so before whatever is not.
    const interruptedAt = this.#interruptedAt.get(id);
    if (interruptedAt !== undefined && this.#isAhead(at) !== this.#isAhead(interruptedAt)) {
      if (this.#isAhead(at)) return;
      this.#interruptedAt.set(id, at);
    }
    if (this.#assignedAt.get(id) !== at) this.#feed.readAgain(id);
    this.#assignedAt.set(id, at);
  }

  interrupt(reason: Error, at: number): void {
    for (const [id, { controller }] of this.#jobs) {
      if (this.#isAhead(this.#assignedAt.get(id))) this.#assignedAt.delete(id);
      if (!controller.signal.aborted) this.#interruptedAt.set(id, at);
      controller.abort(reason);
    }
  }

  /** Aborts all work of a bot that is closing. */
  abort(): void {
    for (const { controller, lease } of this.#jobs.values()) {
      controller.abort(this.context.agent.signal.reason);
      lease.stop();
    }
  }

  /** Resolves once the running handlers have ended. */
  async settled(): Promise<void> {
    await Promise.all([...this.#jobs.values()].map(async ({ done }) => done));
  }

  /** Gives up the tasks of a bot that cannot do any, so that whoever waits for them learns why. */
  async #refuseTasks(): Promise<void> {
    const { agent, tasks } = this.context;
    const { name: owner, clock } = agent;
    // A bot under the user's name only answers mail. The tasks of that name are a person's.
    if (owner === USER || clock.elapsed() - this.#refusedAt < REFUSE_EVERY_MS) return;
    this.#refusedAt = clock.elapsed();
    const error = `${quote(owner)} takes no tasks, since it has no onTask. Retry the task, or create it again, for another member.`;
    for (const { id } of (await this.#feed.update()).changes) this.#toRefuse.add(id);
    for (const id of this.#toRefuse) {
      const task = this.#feed.tasks.get(id);
      // A task with a claim is one that the bot's program has taken by itself.
      if (task?.owner === owner && !isInternal(task) && !task.failed && !task.claimId && !task.lease)
        await tasks.fail(id, { owner, error, retry: false }).catch(rethrowUnlessLost);
      this.#toRefuse.delete(id);
    }
  }

  #hasRoom(): boolean {
    const { agent, settings, driver, outage } = this.context;
    if (this.context.isDraining || outage.isPaused) return false;
    // A task that waited for a runtime's turn would be kept from other members, and use up its time limit.
    if (driver && (driver.isInTurn || this.hasMail())) return false;
    if ([...this.#jobs.values()].some(({ task }) => task.crashes)) return false;
    return this.#jobs.size < settings.concurrency && !agent.signal.aborted;
  }

  #mustWaitForOthers(task: Task): boolean {
    return this.isBusy && this.#crashes.mustRunAlone(task);
  }

  #claimNext(list: TaskFolder): Promise<Task | undefined> {
    const { agent, settings, idleReporter } = this.context;
    // Once the next task waits for the bot to empty, no later one starts, or a long list would keep it waiting.
    let isEmptying = false;
    const filter = (task: Task) => {
      if (isEmptying) return false;
      if (this.#availableAt(task) > agent.clock.now()) {
        this.#candidates.noteChange(task.id);
        return false;
      }
      isEmptying = this.#mustWaitForOthers(task);
      return !isEmptying;
    };
    // The report is not awaited, since a locked inbox must not keep the bot from its other tasks.
    const onGivenUp = (task: Task) => {
      const { text, summary } = failureReport(task);
      void idleReporter.report(text, summary);
    };
    const options = { filter, leaseMs: settings.leaseMs, among: this.#candidates.ready };
    return claimNextTask(list, { name: agent.name, onGivenUp }, options, { signal: agent.signal });
  }

  async #fill(claim: () => Promise<Task | undefined>): Promise<void> {
    for (let task; this.#hasRoom() && (task = await claim());) {
      const job: Job = {
        task,
        controller: new AbortController(),
        isRecording: false,
        lease: keepLease(this.context, task),
      };
      this.#jobs.set(task.id, job);
      this.#interruptedAt.delete(task.id);
      await this.context.idleReporter.begin();
      job.done = this.#run(job);
    }
  }

  async #run(job: Job): Promise<void> {
    const { task, controller, lease } = job;
    const { agent, settings, tasks, idleReporter } = this.context;
    try {
      await runAttempt(this.context, job);
      const lapse = lease.lapse();
      if (lapse) await this.#warnIfLostByStalling(task.id, lapse);
      if (this.#interruptedAt.has(task.id) && !this.#isAssignedAgain(task.id)) {
        const released = await tasks
          .release(task.id, { owner: agent.name, claimId: job.task.claimId })
          .catch(rethrowUnlessLost);
        if (released) idleReporter.note(`Stopped and freed task ${task.id}`);
      }
    } catch (error) {
      if (error !== controller.signal.reason)
        agent.warn('END_NOT_RECORDED', `could not record the end of task ${task.id}: ${messageOf(error)}`, {
          cause: error,
          taskId: task.id,
        });
      // The task is still the bot's own, so it would be taken up again at once.
      await sleep(agent.clock, settings.retryDelayMs, agent.signal).catch(() => null);
    }
    lease.stop();
    this.#jobs.delete(task.id);
    this.#feed.readAgain(task.id);
    void this.loop.refresh();
  }

  #isAhead(time = -Infinity): boolean {
    return time > this.context.agent.clock.now() + CLOCK_SLACK_MS;
  }

  #isAssignedAgain(id: string): boolean {
    return (this.#assignedAt.get(id) ?? -Infinity) >= (this.#interruptedAt.get(id) ?? Infinity);
  }

  async #warnIfLostByStalling(id: string, why: string): Promise<void> {
    const { agent, tasks } = this.context;
    const owner = (await tasks.get(id).catch(rethrowUnlessLost))?.owner;
    if (owner === undefined || owner === agent.name) return;
    this.#lostByStalling.set(id, true);
    agent.warn('LEASE_LOST', `lost task ${id} to ${owner}: ${why}`, { taskId: id });
  }

  #availableAt(task: Task): number {
    const { agent, settings, outage } = this.context;
    const isOwn = task.owner === agent.name;
    const isStopped = this.#interruptedAt.has(task.id) && !this.#isAssignedAgain(task.id);
    const wasLostByStalling = task.owner !== undefined && this.#lostByStalling.get(task.id) === true;
    if (this.#jobs.has(task.id) || (!isOwn && (isStopped || wasLostByStalling))) return Infinity;
    const bot = {
      name: agent.name,
      retryDelayMs: settings.retryDelayMs,
      now: agent.clock.now(),
      wokeAt: this.#wake.wokeAt(),
      isBot: (owner: string) => memberKind(this.#config, owner) === 'bot',
    };
    const at = availableAt(task, bot, () => {
      if (this.#isAssignedAgain(task.id) || task.freedFrom === agent.name) return true;
      try {
        return checkAnswer(settings.claim?.(cloneJson(task)), 'claim');
      } catch (error) {
        agent.warn('HANDLER_FAILED', `leaves tasks alone for which claim() fails: ${messageOf(error)}`, {
          cause: error,
        });
        return false;
      }
    });
    return Math.max(at, outage.heldUntil(task.id));
  }
}
