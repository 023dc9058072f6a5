import { expect, test } from 'vitest';
import { recordHistory } from '../../../src/history/record-history.js';
import { InboxClient, TaskQueue } from '../../../src/index.js';
import { generations } from '../../testing/support.js';
import { expectTrueHistory } from '../invariants.js';
import { dawdle, forSeeds, simulatedTeam, unless } from '../seeds.js';

test.each(generations)(
  'two recorders, two SDK writers and %s Claude Code leave each event in the history once, in 30 schedules',
  async (generation) => {
    await forSeeds(30, async (seed) => {
      await using fake = await simulatedTeam(seed, { generation, bots: ['x', 'y'], tasks: ['a', 'b', 'c'] });
      const { team } = fake;
      const alice = fake.member('alice');
      await Promise.all([0, 1].map(() => fake.openStore().keepHistory(team)));
      const recorders = await Promise.all([0, 1].map(() => recordHistory(fake.openStore(), team)));
      const bot = async (name, id) => {
        const store = fake.openStore();
        const tasks = new TaskQueue({ store, team });
        await using inbox = new InboxClient({ store, team, name });
        await tasks.claim(id, name);
        await inbox.send('alice', `from ${name}`);
        for (const progress of [1, 2, 1]) await tasks.setProgress(id, { progress });
        await inbox.ack(await inbox.read());
        await tasks.complete(id);
      };
      const claude = async () => {
        await fake.lead.send('x', 'from the lead').catch(unless('LOCK_TIMEOUT'));
        await alice.updateTask('3', { status: 'completed' });
        for (let count = 0; count < 3; count++) await dawdle(fake, 100).then(() => alice.deliver());
      };
      await Promise.all([bot('x', '1'), bot('y', '2'), claude()]);
      await Promise.all(recorders.map((recorder) => recorder.close()));

      const history = await expectTrueHistory(fake, { catchUp: false });
      const ofType = (wanted) => history.filter(({ type }) => type === wanted);
      const sent = ofType('message').filter(({ to }) => to === 'alice');
      expect(sent.map(({ message }) => message.body).sort()).toEqual(['from x', 'from y']);
      for (const id of ['1', '2']) {
        const updates = ofType('task:updated').filter(({ task }) => task.id === id);
        expect(updates.map(({ task }) => task.progress)).toEqual([undefined, 1, 2, 1, 1]);
      }
      expect(ofType('task:completed')).toHaveLength(3);
      expect(fake.warnings).toEqual([]);
    });
  },
);
