import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { InboxClient, TaskQueue, TeamStore } from 'agent-teams-sdk';

// With no root, these are Claude Code's own teams in ~/.claude.
const store = new TeamStore({ root: mkdtempSync(`${tmpdir()}/teams-`) });
await store.create('review');
await store.addMember('review', { name: 'bot' });

await new InboxClient({ store, team: 'review', name: 'team-lead' }).send('bot', 'Please start');
const message = await new InboxClient({ store, team: 'review', name: 'bot' }).waitFor();
console.log(`${message.from}: ${message.body}`);

const tasks = new TaskQueue({ store, team: 'review' });
const { id } = await tasks.create({ subject: 'Lint the code' });
await tasks.claim(id, 'bot');
const done = await tasks.complete(id, { owner: 'bot', result: '0 problems' });
console.log(`${done.subject}: ${done.result}`);
