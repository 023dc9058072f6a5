import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TaskQueue } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { generations } from '../../testing/support.js';
import { runs, simulatedTeam } from '../seeds.js';

const LEASE_MS = 600_000;

/** What a task list should do, with no files. A method returns the code of the error, if the call should fail. */
class Model {
  tasks = new Map();
  highest = 0;

  all = () => [...this.tasks.values()];
  isBlocked = ({ blockedBy }) =>
    blockedBy.some((id) => this.tasks.has(id) && this.tasks.get(id).status !== 'completed');
  isGivenUp = (task) =>
    task.status === 'pending' &&
    (task.attempts >= task.maxAttempts || task.crashes >= task.maxAttempts || task.isCancelled);
  waitsFor = (id, other) => id === other || this.tasks.get(id).blockedBy.some((next) => this.waitsFor(next, other));
  inOrderOfClaims = () => this.all().sort((a, b) => b.priority - a.priority);
  ready = () =>
    this.inOrderOfClaims().filter(
      (task) => task.status === 'pending' && !task.owner && !this.isGivenUp(task) && !this.isBlocked(task),
    );

  /** Every task here allows as many crashes as attempts. */
  create(blockedBy, maxAttempts) {
    const id = String(++this.highest);
    this.tasks.set(id, {
      id,
      status: 'pending',
      owner: undefined,
      blockedBy,
      attempts: 0,
      maxAttempts,
      crashes: 0,
      priority: 0,
    });
  }

  claim(task, owner, isLeased, isTakeOver = task.owner !== owner) {
    if (task.status === 'completed') return 'TASK_TAKEN';
    if (this.isGivenUp(task)) return 'TASK_BLOCKED';
    if (task.owner && task.owner !== owner && task.lease !== 'over') return 'TASK_TAKEN';
    const isResumed = task.status === 'in_progress' && task.owner === owner;
    if (!isResumed && this.isBlocked(task)) return 'TASK_BLOCKED';
    if (isTakeOver && task.status === 'in_progress' && ++task.crashes >= task.maxAttempts) {
      Object.assign(task, { status: 'pending', owner: undefined, lease: undefined });
      return 'TASK_BLOCKED';
    }
    Object.assign(task, {
      status: 'in_progress',
      owner,
      lease: isLeased || (isResumed && task.lease) ? 'on' : undefined,
    });
  }

  free(task, owner, attempts) {
    if (task.owner !== owner) return 'CLAIM_LOST';
    if (task.status === 'completed') return 'TASK_TAKEN';
    Object.assign(task, { status: 'pending', owner: undefined, lease: undefined, attempts: task.attempts + attempts });
  }

  cancel(task) {
    if (task.status === 'completed') return 'TASK_TAKEN';
    Object.assign(task, { status: 'pending', owner: undefined, lease: undefined, isCancelled: true });
    for (const other of this.all()) if (other.blockedBy.includes(task.id)) this.cancel(other);
  }

  delete({ id }) {
    this.tasks.delete(id);
    for (const task of this.all()) task.blockedBy = task.blockedBy.filter((other) => other !== id);
  }
}

// Each step gives what the files did and what the model did. `a` and `b` are tasks of the model.
const steps = {
  create: ({ queue, model, a, flag }) => [
    queue.create({ subject: 's', blockedBy: flag ? [a.id] : [], maxAttempts: 1, maxCrashes: 1 }),
    flag && model.isGivenUp(a) ? 'TASK_BLOCKED' : model.create(flag ? [a.id] : [], 1),
  ],
  createMany({ queue, model, a }) {
    if (model.isGivenUp(a)) return [queue.createMany([{ key: 'y', subject: 's', blockedBy: [a.id] }]), 'TASK_BLOCKED'];
    model.create([String(model.highest + 2)], 3);
    model.create([a.id], 3);
    return [
      queue.createMany([
        { key: 'x', subject: 's', blockedBy: ['y'] },
        { key: 'y', subject: 's', blockedBy: [a.id] },
      ]),
    ];
  },
  addEdge({ queue, model, a, b, flag }) {
    const call = flag ? queue.update(a.id, { addBlockedBy: [b.id] }) : queue.update(b.id, { addBlocks: [a.id] });
    if (model.waitsFor(b.id, a.id)) return [call, 'TASK_CYCLE'];
    a.blockedBy = [...new Set([...a.blockedBy, b.id])];
    return [call];
  },
  removeEdge: ({ queue, a }) => [queue.update(a.id, { removeBlockedBy: a.blockedBy.splice(0, 1) })],
  claim: ({ queue, model, a, owner, flag }) => [
    queue.claim(a.id, owner, { leaseMs: flag ? LEASE_MS : undefined }),
    model.claim(a, owner, flag),
  ],
  claimNext({ queue, model, owner }) {
    const isOpen = (task) => (task.status === 'pending' || task.lease === 'over') && !model.isBlocked(task);
    const expected = model.inOrderOfClaims().find((task) => isOpen(task) && !model.claim(task, owner, true, true));
    return [queue.claimNext(owner, { leaseMs: LEASE_MS }).then((task) => expect(task?.id).toBe(expected?.id))];
  },
  complete({ queue, model, a, owner, flag }) {
    const call = queue.complete(a.id, { owner: flag ? owner : undefined });
    if (a.isCancelled || (flag && a.owner !== owner)) return [call, 'CLAIM_LOST'];
    if (a.status === 'pending' && model.isBlocked(a)) return [call, 'TASK_BLOCKED'];
    Object.assign(a, { status: 'completed', lease: undefined });
    return [call];
  },
  fail: ({ queue, model, a, owner }) => [queue.fail(a.id, { owner, error: 'oops' }), model.free(a, owner, 1)],
  release: ({ queue, model, a, owner }) => [queue.release(a.id, { owner }), model.free(a, owner, 0)],
  retry: ({ queue, a }) => [
    queue.retry(a.id),
    a.status === 'completed' ? 'TASK_TAKEN' : void Object.assign(a, { attempts: 0, crashes: 0, isCancelled: false }),
  ],
  cancel: ({ queue, model, a }) => [queue.cancel(a.id), model.cancel(a)],
  prioritize: ({ queue, a, flag }) => [queue.update(a.id, { priority: (a.priority = flag ? 1 : -1) })],
  delete({ queue, model, a, flag }) {
    const isAwaited = model.all().some(({ status, blockedBy }) => status !== 'completed' && blockedBy.includes(a.id));
    const isRefused = !flag && a.status !== 'completed' && isAwaited;
    return [queue.delete(a.id, { force: flag }), isRefused ? 'TASK_BLOCKED' : model.delete(a)];
  },
  leasesRunOut({ fake, model }) {
    for (const task of model.all()) task.lease &&= 'over';
    return [sleep(fake.clock, LEASE_MS)];
  },
  claudeCreates: ({ fake, model, a }) => [
    fake.lead.createTask({ subject: 's', blockedBy: [a.id] }),
    model.create([a.id], 3),
  ],
  claudeCompletes: ({ fake, a }) => [
    fake.lead.updateTask(a.id, { status: 'completed' }),
    void Object.assign(a, { status: 'completed', lease: undefined, isCancelled: false }),
  ],
  claudeDeletes: ({ fake, model, a }) => [fake.lead.deleteTask(a.id), model.delete(a)],
  claudeWipes({ fake, model }) {
    if (model.all().every(({ status }) => status === 'completed')) model.tasks.clear();
    return [fake.lead.wipeTasks()];
  },
};

async function compare({ queue, model, fake }) {
  const view = ({ id, status, owner, blockedBy, blocks }) => ({
    id,
    status,
    owner,
    blockedBy,
    blocks: [...blocks].sort(),
  });
  const blocksOf = ({ id }) => model.all().flatMap((other) => (other.blockedBy.includes(id) ? other.id : []));
  const expected = model.all().map((task) => view({ ...task, blocks: blocksOf(task) }));
  const actual = await queue.list();
  expect(actual.map(view)).toEqual(expected);
  const counts = ({ attempts, crashes, priority }) => [attempts, crashes, priority];
  expect(actual.map(counts)).toEqual(model.all().map(counts));
  expect(actual.map(({ cancelled }) => !!cancelled)).toEqual(model.all().map(({ isCancelled }) => !!isCancelled));
  const seenByClaude = (task) => (model.tasks.get(task.id).isCancelled ? { ...task, owner: '(cancelled)' } : task);
  // Claude Code keeps that owner when it completes a cancelled task, until the SDK next writes the file.
  const withoutLeftMark = (task) =>
    task.status === 'completed' && task.owner === '(cancelled)' ? { ...task, owner: undefined } : task;
  expect((await fake.lead.listTasks()).map(withoutLeftMark).map(view)).toEqual(expected.map(seenByClaude));
  expect((await queue.ready()).map(({ id }) => id)).toEqual(model.ready().map(({ id }) => id));
}

const names = [...Object.keys(steps), 'claim', 'claimNext', 'claimNext', 'fail', 'leasesRunOut'];
const step = fc.tuple(
  fc.constantFrom(...names),
  fc.nat(1),
  fc.nat(11),
  fc.nat(11),
  fc.constantFrom('x', 'y'),
  fc.boolean(),
);

test.each(generations)(
  'a task list shared by two stores and %s Claude Code acts like its model',
  async (generation) => {
    const refusals = new Set();
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 30, size: 'max' }), async (script) => {
        await using fake = await simulatedTeam(1, { generation });
        const queues = [0, 1].map(() => new TaskQueue({ store: fake.openStore(), team: fake.team }));
        const model = new Model();
        for (const [name, who, first, second, owner, flag] of script) {
          const [a, b] = [first, second].map((pick) => model.all()[pick % model.tasks.size]);
          const world = { fake, model, queue: queues[who], a, b, owner, flag };
          const [call, refusal] = a ? steps[name](world) : steps.create({ ...world, flag: false });
          expect(
            await call.then(
              () => undefined,
              (error) => error.code ?? Promise.reject(error),
            ),
            name,
          ).toBe(refusal);
          refusals.add(refusal);
          await compare({ ...world, queue: queues[first % 2] });
        }
        expect(fake.warnings).toEqual([]);
      }),
      runs(80),
    );
    expect(refusals).toEqual(new Set([undefined, 'TASK_TAKEN', 'TASK_BLOCKED', 'TASK_CYCLE', 'CLAIM_LOST']));
  },
);
