import { rethrowUnlessLost } from '../agents/teammate/tasks/lost-claim.js';
import { messageOf, TeamsWarning } from '../errors.js';
import { changeTask } from '../files/tasks/change-task.js';
import { crashed, type Task } from '../protocol/task-file.js';
import { isHeldBy } from '../protocol/task-readiness.js';
import type { TaskQueue } from '../tasks/task-queue.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { sleep } from '../util/async/clock.js';
import { BoundedMap } from '../util/bounded-map.js';
import { ignoreTimeout, type Call } from './call.js';

const DEFAULT_LEASE_MS = 30_000;
const CLAIM_IDS_KEPT = 1000;

/** The tasks that the client has claimed through this server, which keeps their leases and time limits. */
export class HeldTasks {
  readonly #held = new Map<string, { claimId: string | undefined; endsAt: number; stop: AbortController }>();
  /** A claim's id outlasts the claim, so that a client who is late cannot end a successor's claim under the same name. */
  readonly claimIds = new BoundedMap<string, string | undefined>(CLAIM_IDS_KEPT);

  constructor(
    private readonly tasks: TaskQueue,
    private readonly member: { store: TeamStore; name: string; leaseMs?: number | undefined },
  ) {}

  get size(): number {
    return this.#held.size;
  }

  /** Claims the task `id`, or else the next that is ready within `timeoutMs`. A cancel of the call frees it again. */
  async claim(id: string | undefined, timeoutMs: number, { signal, onCancel }: Call): Promise<Task | undefined> {
    const { store, name, leaseMs = DEFAULT_LEASE_MS } = this.member;
    await this.forgetLost();
    const earlier = id === undefined ? undefined : this.#held.get(id);
    const next = { leaseMs, filter: (task: Task) => !(this.#held.has(task.id) && isHeldBy(task, name)) };
    let task = await (id === undefined ? this.tasks.claimNext(name, next) : this.tasks.claim(id, name, { leaseMs }));
    if (timeoutMs > 0) task ??= await this.tasks.take(name, { ...next, signal, timeoutMs }).catch(ignoreTimeout);
    if (!task) return undefined;
    this.#held.get(task.id)?.stop.abort();
    // Claiming a task again by its id gives a new claim, but no more time.
    const endsAt = earlier?.endsAt ?? internalsOf(store).storage.clock.now() + (task.timeLimitMs ?? Infinity);
    const stop = new AbortController();
    this.#held.set(task.id, { claimId: task.claimId, endsAt, stop });
    this.claimIds.set(task.id, task.claimId);
    this.#keep(task, endsAt, stop.signal).catch(() => null);
    if (!earlier) onCancel(() => this.#release(task.id));
    return task;
  }

  /** Forgets the tasks that the client has ended, or that were taken from it. */
  async forgetLost(): Promise<void> {
    for (const [id, { claimId, stop }] of [...this.#held]) {
      const isOwn = (task?: Task) => isHeldBy(task, this.member.name) && task?.claimId === claimId;
      // A task that cannot be read counts as held, and its next renewal warns of it.
      if (
        await this.tasks
          .get(id)
          .catch(rethrowUnlessLost)
          .then(isOwn, () => true)
      )
        continue;
      // The client may have claimed the task again while it was being read.
      if (this.#held.get(id)?.stop === stop) this.#held.delete(id);
      stop.abort();
    }
  }

  /**
   * Frees the claims of an earlier server of this name, as a lead would that saw it die. A bot would go on with them,
   * but a new client may know nothing of them, and would then hold them for ever.
   */
  async freeLeftBehind(): Promise<void> {
    const { store, name } = this.member;
    const { taskFolders, storage } = internalsOf(store);
    const { list } = await taskFolders.open(this.tasks.team, {});
    // A task that a lead set in progress has no lease.
    const isLeft = (task: Task) => isHeldBy(task, name) && task.lease !== undefined;
    const free = (task: Task) => (isLeft(task) ? { ...crashed(task, storage.clock.now()), freedFrom: name } : task);
    for (const { id } of (await this.tasks.list()).filter(isLeft))
      await changeTask(list, id, {}, free).catch(this.#warner('free', id));
  }

  async releaseAll(): Promise<void> {
    for (const id of this.#held.keys()) await this.#release(id).catch(this.#warner('free', id));
  }

  async #release(id: string): Promise<void> {
    this.#held.get(id)?.stop.abort();
    this.#held.delete(id);
    await this.tasks.release(id, { owner: this.member.name, claimId: this.claimIds.get(id) }).catch(rethrowUnlessLost);
  }

  /** Renews a claim until it is lost, and fails the task at its time limit. It rejects once the signal aborts. */
  async #keep({ id, claimId, timeLimitMs = 0 }: Task, endsAt: number, signal: AbortSignal): Promise<void> {
    const { store, name, leaseMs = DEFAULT_LEASE_MS } = this.member;
    const { clock } = internalsOf(store).storage;
    const claim = { owner: name, claimId };
    const error = `It was not completed within its time limit of ${timeLimitMs} ms.`;
    for (;;) {
      await sleep(clock, Math.max(0, Math.min(leaseMs / 3, endsAt - clock.now())), signal);
      const write = clock.now() < endsAt ? this.tasks.renew(id, claim) : this.tasks.fail(id, { ...claim, error });
      try {
        if (!isHeldBy(await write.catch(rethrowUnlessLost), name)) return;
      } catch (cause) {
        this.#warner('renew or end its claim on', id)(cause);
        if (clock.now() >= endsAt) await sleep(clock, leaseMs / 10, signal);
      }
    }
  }

  #warner(action: string, taskId: string) {
    const { store, name: member } = this.member;
    return (cause: unknown) => {
      const message = `The server could not ${action} task ${taskId}: ${messageOf(cause)}`;
      internalsOf(store).warn(new TeamsWarning('CLAIM_NOT_KEPT', message, { cause, member, taskId }));
    };
  }
}
