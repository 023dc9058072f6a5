import { defineMessage, TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';
import { z } from 'zod';

const lint = defineMessage('lint', z.object({ path: z.string() }), { reply: z.object({ problems: z.number() }) });

const store = new TeamStore();
await store.create('review');
const lead = new TeamLead({ store, team: 'review' });
const bot = new Teammate({
  store,
  team: 'review',
  name: 'lint-bot',
  handlers: [lint.handler(({ path }) => ({ problems: path.endsWith('.ts') ? 0 : 1 }))],
  messageConcurrency: 4,
});
await lead.start();
await bot.start();

const { problems } = await lead.inbox.request('lint-bot', lint, { path: 'a.ts' }, { timeoutMs: 30_000 });
console.log(problems);
await bot.close();
await lead.close();
