import { TeamLead } from '../../../src/index.js';
import { dawdle, simulatedTeam } from '../../proof/seeds.js';

export const QUESTIONS = ['Read', 'Bash', 'Edit'];

/** Asks a stand-in several questions at once, and gives the answer to each, or its error. Some turns ask for permission. */
export async function askSeveral(seed, generation) {
  const fake = await simulatedTeam(seed, { generation, members: ['alice'], bots: ['team-lead'], timeoutMs: 60_000 });
  const alice = fake.member('alice');
  alice.start({
    async onMessage({ body }) {
      if (fake.clock.random() < 0.5) await alice.requestPermission(body).catch(() => null);
      if (fake.clock.random() < 0.5) await dawdle(fake, 4000);
      return `re: ${body}`;
    },
  });
  const lead = new TeamLead({ store: fake.store, team: fake.team, onPermission: () => true });
  try {
    await lead.start();
    const ask = (text) => lead.ask('alice', text, { timeoutMs: 6 * 3_600_000 }).catch((error) => error);
    return await Promise.all(QUESTIONS.map(ask));
  } finally {
    await lead.close();
    await fake.close();
  }
}
