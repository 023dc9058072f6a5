import { describe, expect, test } from 'vitest';
import { InboxClient, TaskQueue } from '../../../src/index.js';
import { bodies, generations, textsOf } from '../../testing/support.js';
import { dawdle, forSeeds, isReplay, simulatedTeam } from '../seeds.js';

/** Sends as Claude Code does, and notes what it really wrote: it gives up on a lock much sooner than the SDK. */
async function claudeSends(fake, sender, to, accepted) {
  for (const text of [`${sender.name} 1`, `${sender.name} 2`]) {
    await dawdle(fake, 80);
    const isWritten = await sender.send(to, text).catch((error) => (expect(error.code).toBe('LOCK_TIMEOUT'), false));
    if (isWritten) accepted.push(text);
  }
}

describe.each(generations)('beside %s Claude Code, with every writer locking', (generation) => {
  test('no message is called lost, sent twice or missing, in 1,000 schedules', async () => {
    const statuses = new Set();
    await forSeeds(1000, async (seed) => {
      const members = [{ name: 'alice', backendType: seed % 2 ? 'tmux' : 'in-process' }];
      const accepted = seed % 3 ? ['older'] : [];
      await using fake = await simulatedTeam(seed, {
        generation,
        members,
        messages: accepted.map((text) => ({ to: 'alice', text })),
      });
      const alice = fake.member('alice');
      const losses = [];
      const clients = ['x', 'y'].map(
        (name) => new InboxClient({ store: fake.openStore(), team: fake.team, name, resendLost: true }),
      );
      const sdkSends = async (inbox) => {
        inbox.on('lost', (loss) => losses.push(loss));
        for (const id of [`${inbox.name} 1`, `${inbox.name} 2`]) {
          // An in-process teammate takes this one out of turn.
          const message = fake.clock.random() < 0.2 ? { type: 'shutdown_request', requestId: id } : id;
          const receipt = await inbox.send('alice', message);
          accepted.push(message === id ? id : JSON.stringify(message));
          await dawdle(fake, 40);
          const status = await inbox.status(receipt);
          expect(status).not.toBe('lost');
          statuses.add(status);
        }
      };
      const polls = async () => {
        for (let count = 0; count < 4; count++) await dawdle(fake, 60).then(() => alice.deliver());
      };
      await Promise.all([...clients.map(sdkSends), claudeSends(fake, fake.lead, 'alice', accepted), polls()]);
      while ((await alice.deliver()).length > 0);
      await Promise.all(clients.map((inbox) => inbox.close()));

      expect([...losses, ...fake.warnings]).toEqual([]);
      expect(bodies(fake.messages()).sort()).toEqual(accepted.sort());
      // Old Claude Code drops and repeats deliveries all by itself, so there the file is the record.
      expect((generation === 'old' ? textsOf(fake, 'alice') : bodies(alice.received)).sort()).toEqual(accepted);
    });
    if (!isReplay) expect(statuses).toEqual(new Set(['unread', generation === 'old' ? 'read' : 'gone']));
  });

  test('a bot that acks and archives as mail arrives handles each message once, in 100 schedules', async () => {
    await forSeeds(100, async (seed) => {
      await using fake = await simulatedTeam(seed, { generation, bots: ['bot'] });
      const open = (name) => new InboxClient({ store: fake.openStore(), team: fake.team, name });
      await using bot = open('bot');
      await using sender = open('tool').on('lost', () => expect.unreachable());
      const [accepted, handled] = [['last'], []];
      const consume = async () => {
        for await (const message of bot.messages({ timeoutMs: 60_000 })) {
          handled.push(message.body);
          await bot.ack(message);
          if (message.body === 'last') break;
        }
      };
      const archive = async () => {
        for (let count = 0; count < 3; count++) await dawdle(fake, 100).then(() => open('bot').archive());
      };
      const audit = async () => {
        for (let count = 0; count < 3; count++) {
          await dawdle(fake, 100);
          const before = accepted.slice(1);
          const all = bodies(await open('bot').read({ archived: true }));
          expect(all).toEqual([...new Set(all)]);
          expect(all).toEqual(expect.arrayContaining(before));
        }
      };
      const sdkSends = async () => {
        for (const text of ['tool 1', 'tool 2']) {
          const receipt = await sender.send('bot', text);
          accepted.push(text);
          await dawdle(fake, 100);
          expect(['unread', 'read']).toContain(await sender.status(receipt));
        }
      };
      const senders = [
        sdkSends(),
        ...[fake.lead, fake.member('alice')].map((claude) => claudeSends(fake, claude, 'bot', accepted)),
      ];
      await Promise.all([consume(), archive(), audit(), Promise.all(senders).then(() => sender.send('bot', 'last'))]);

      expect(handled.sort()).toEqual(accepted.sort());
      expect(bodies(await bot.read({ archived: true })).sort()).toEqual(accepted);
      expect(fake.warnings).toEqual([]);
    });
  });

  test('every task gets an id of its own, one owner, and no start before its blockers end, in 100 schedules', async () => {
    await forSeeds(100, async (seed) => {
      const tasks = ['a', 'b', { subject: 'c', blockedBy: ['1', '2'] }];
      await using fake = await simulatedTeam(seed, { generation, tasks });
      const queue = () => new TaskQueue({ store: fake.openStore(), team: fake.team });
      const alice = fake.member('alice');
      const [started, ended] = [[], []];
      const work = async (claim, complete) => {
        for (let task; (task = await claim());) {
          started.push(task.subject);
          if (task.subject === 'c') expect(ended).toEqual(expect.arrayContaining(['a', 'b']));
          if (task.subject === 'e') expect(ended).toContain('d');
          await dawdle(fake, 20);
          ended.push(task.subject);
          await complete(task.id);
        }
      };
      const bot = (owner, tasks = queue()) =>
        work(
          () => tasks.claimNext(owner),
          (id) => tasks.complete(id, { owner }),
        );
      const [byClaude] = await Promise.all([
        fake.lead.createTask({ subject: 'f' }).catch((error) => expect(error.code).toBe('LOCK_TIMEOUT') && undefined),
        queue().createMany([
          { key: 'e', subject: 'e', blockedBy: ['d'] },
          { key: 'd', subject: 'd' },
        ]),
        bot('x'),
        bot('y'),
        work(
          () => alice.claimTask(),
          (id) => alice.updateTask(id, { status: 'completed' }),
        ),
      ]);
      await bot('z');
      expect(started.sort()).toEqual([...'abcde', ...(byClaude ? 'f' : '')]);
      expect((await fake.lead.listTasks()).map(({ status }) => status)).toEqual(started.map(() => 'completed'));
      expect(fake.warnings).toEqual([]);
    });
  });
});
