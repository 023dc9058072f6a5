import { describe, expect, test } from 'vitest';
import { TaskQueue } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { generations } from '../../testing/support.js';
import { expectCancelledWorkHeldBack } from '../invariants.js';
import { dawdle, forSeeds, isReplay, simulatedTeam, unless } from '../seeds.js';

const queueOf = (fake) => new TaskQueue({ store: fake.openStore(), team: fake.team });

describe.each(generations)('beside %s Claude Code', (generation) => {
  test('no task that a cancel has returned is started afterwards, in 60 schedules', async () => {
    const sizes = new Set();
    await forSeeds(60, async (seed) => {
      const tasks = ['a', { subject: 'b', blockedBy: ['1'] }, { subject: 'c', blockedBy: ['2'] }];
      await using fake = await simulatedTeam(seed, { generation, tasks });
      const [alice, bot] = [fake.member('alice'), queueOf(fake)];
      let cancelled = [];
      const work = async (claim, complete) => {
        for (let round = 0; round < 4; round++) {
          const forbidden = cancelled;
          const task = await claim().catch(unless('LOCK_TIMEOUT'));
          expect(forbidden).not.toContain(task?.id);
          await dawdle(fake, 60);
          if (task) await complete(task).catch(unless('CLAIM_LOST'));
        }
      };
      const cancel = async () => {
        await dawdle(fake, 150);
        cancelled = ((await queueOf(fake).cancel('1').catch(unless('TASK_TAKEN'))) ?? []).map(({ id }) => id);
      };
      const claimants = () => [
        work(
          () => bot.claimNext('bot'),
          ({ id, claimId }) => bot.complete(id, { claimId }),
        ),
        // It never hears of the cancel, and completes its task regardless.
        work(
          () => alice.claimTask(),
          ({ id }) => alice.updateTask(id, { status: 'completed' }),
        ),
      ];
      await Promise.all([cancel(), ...claimants()]);
      await Promise.all(claimants());
      await expectCancelledWorkHeldBack(fake);
      sizes.add(cancelled.length);
    });
    if (!isReplay) expect([...sizes]).toEqual(expect.arrayContaining([0, 3]));
  });

  test('processes that ensure one graph while it is worked on and wiped run each key once, in 40 schedules', async () => {
    const graph = [
      { key: 'b', subject: 'b', blockedBy: ['a'] },
      { key: 'a', subject: 'a' },
    ];
    await forSeeds(40, async (seed) => {
      await using fake = await simulatedTeam(seed, { generation });
      const [bot, started] = [queueOf(fake), []];
      const ensure = (ms) => dawdle(fake, ms).then(() => queueOf(fake).ensure(graph));
      const work = async () => {
        while (started.length < graph.length) {
          const { id, key, claimId } = await bot.take('bot', { timeoutMs: 60_000 });
          started.push(key);
          await bot.complete(id, { claimId, result: `${key} done` });
        }
        await fake.lead.wipeTasks().catch(unless('LOCK_TIMEOUT'));
      };
      const other = () => fake.lead.createTask({ subject: 'other', metadata: { _internal: true } });
      const [answers] = await Promise.all([
        Promise.all([10, 10, 600].map(ensure)),
        work(),
        other().catch(unless('LOCK_TIMEOUT')),
      ]);
      const last = await ensure(0);
      expect([last.a.result, last.b.result, started]).toEqual(['a done', 'b done', ['a', 'b']]);
      for (const { a, b } of answers) expect([a.id, b.id]).toEqual([last.a.id, last.b.id]);
      expect([await bot.ready(), fake.warnings]).toEqual([[], []]);
    });
  });
});

test('a lapsed lease counts one crash, and its late holder cannot touch the next claim, in 60 schedules', async () => {
  const winners = new Set();
  await forSeeds(60, async (seed) => {
    await using fake = await simulatedTeam(seed, { tasks: ['a'] });
    const late = queueOf(fake);
    const { claimId } = await late.claim('1', 'bot', { leaseMs: 1000 });
    await sleep(fake.clock, 2000);
    const finish = async () => {
      await dawdle(fake, 120);
      await late.setProgress('1', { claimId, progress: 'late' });
      return late.complete('1', { claimId, result: 'late' });
    };
    // One successor has the same name as the late holder.
    const claim = (name) => dawdle(fake, 80).then(() => queueOf(fake).claimNext(name, { leaseMs: 600_000 }));
    const [done, ...claims] = await Promise.all([finish().catch(unless('CLAIM_LOST')), claim('bot'), claim('bob')]);
    const [winner, ...others] = [done, ...claims].filter(Boolean);
    expect(others).toEqual([]);
    const expected = done ? { status: 'completed', crashes: 0 } : { status: 'in_progress', crashes: 1 };
    expect(await late.get('1')).toMatchObject({ ...expected, claimId: winner.claimId });
    winners.add(done ? 'late' : winner.owner);
  });
  if (!isReplay) expect(winners).toEqual(new Set(['late', 'bot', 'bob']));
});

test('every process keeps the pause before a retry, and one takes the task after it, in 30 schedules', async () => {
  await forSeeds(30, async (seed) => {
    await using fake = await simulatedTeam(seed, { tasks: [{ subject: 'a', owner: 'bot', status: 'in_progress' }] });
    const take = (name) => queueOf(fake).take(name, { timeoutMs: 8000 }).catch(unless('TIMEOUT'));
    const fail = dawdle(fake, 40).then(() => queueOf(fake).fail('1', { error: 'oops', retryDelayMs: 3000 }));
    const [{ failure }, ...taken] = await Promise.all([fail, take('x'), take('y')]);
    expect(taken.filter(Boolean)).toHaveLength(1);
    expect(taken.find(Boolean).startedAt).toBeGreaterThanOrEqual(Date.parse(failure.at) + 3000);
  });
});
