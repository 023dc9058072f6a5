import type { AgentContext } from '../agents/shared/agent-context.js';
import { rethrowUnlessLost } from '../agents/teammate/tasks/lost-claim.js';
import { claimWork, failWork, releaseWork, renewWork, type TaskAction } from '../operations/task-work.js';
import type { Task } from '../protocol/task-file.js';
import { isHeldBy } from '../protocol/task-readiness.js';
import type { TaskQueue } from '../tasks/task-queue.js';
import { BoundedMap } from '../util/bounded-map.js';

const CLAIM_IDS_KEPT = 1000;

interface Claim {
  claimId: string | undefined;
  renewAt: number;
  /** When the task's time limit is reached. */
  endsAt: number;
}

/** The tasks that the client has claimed through this server, which keeps their leases and time limits. */
export class Claims {
  readonly #held = new Map<string, Claim>();
  /** A claim's id outlasts the claim, so that a client who is late cannot end a successor's claim under the same name. */
  readonly #claimIds = new BoundedMap<string, string | undefined>(CLAIM_IDS_KEPT);

  constructor(
    private readonly agent: AgentContext,
    private readonly tasks: TaskQueue,
    private readonly leaseMs: number,
  ) {}

  get hasWork(): boolean {
    return this.#held.size > 0;
  }

  has(id: string): boolean {
    return this.#held.has(id);
  }

  claimIdOf(id: string): string | undefined {
    return this.#held.get(id)?.claimId ?? this.#claimIds.get(id);
  }

  /** Claims the task `id`, or else the next one that is ready and that the client does not hold already. */
  async claim(id: string | undefined): Promise<Task | undefined> {
    const { store, team, name: owner, clock } = this.agent;
    const filter = (task: Task) => !(this.has(task.id) && isHeldBy(task, owner));
    const task = await claimWork(store, { team, id, owner, leaseMs: this.leaseMs, filter });
    if (!task) return undefined;
    const now = clock.now();
    // Claiming a task again gives a new claim, but no more time.
    const endsAt = (id === undefined ? undefined : this.#held.get(id)?.endsAt) ?? now + (task.timeLimitMs ?? Infinity);
    this.#held.set(task.id, { claimId: task.claimId, renewAt: now + this.leaseMs / 3, endsAt });
    this.#claimIds.set(task.id, task.claimId);
    return task;
  }

  /** Frees a task of which the client never heard. */
  async takeBack(id: string): Promise<void> {
    const action = this.#action(id);
    this.#held.delete(id);
    await releaseWork(this.agent.store, action).catch(rethrowUnlessLost);
  }

  async releaseAll(): Promise<void> {
    for (const id of this.#held.keys()) await this.agent.attempt(`free task ${id}`, () => this.takeBack(id));
  }

  /** Renews, fails or forgets each claim as is due, and says in how many milliseconds the next thing will be. */
  async update(): Promise<number> {
    for (const [id, claim] of this.#held) {
      await this.agent.attempt(`keep its claim on task ${id}`, () => this.#keep(id, claim), { taskId: id });
    }
    const next = Math.min(...[...this.#held.values()].flatMap(({ renewAt, endsAt }) => [renewAt, endsAt]));
    // What is overdue has just failed, and must not be tried again at once.
    const left = next - this.agent.clock.now();
    return left > 0 ? left : Math.min(this.leaseMs / 10, 1000);
  }

  async #keep(id: string, claim: Claim): Promise<void> {
    const { store, name, clock } = this.agent;
    const task = await this.tasks.get(id).catch(rethrowUnlessLost);
    if (!task || !isHeldBy(task, name)) {
      // The client may have claimed the task again while it was being read.
      if (this.#held.get(id) === claim) this.#held.delete(id);
    } else if (clock.now() >= claim.endsAt) {
      const error = `It was not completed within its time limit of ${task.timeLimitMs ?? 0} ms.`;
      await failWork(store, this.#action(id), error).catch(rethrowUnlessLost);
      this.#held.delete(id);
    } else if (clock.now() >= claim.renewAt) {
      await renewWork(store, this.#action(id)).catch(rethrowUnlessLost);
      claim.renewAt = clock.now() + this.leaseMs / 3;
    }
  }

  #action(id: string): TaskAction {
    return { team: this.agent.team, id, actor: { name: this.agent.name, claimId: this.claimIdOf(id) } };
  }
}
