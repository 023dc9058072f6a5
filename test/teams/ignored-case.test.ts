import { memfs } from 'memfs';
import { expect, it, onTestFinished } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { memoryStorage } from '../../src/storage/memory-storage.js';
import { storeOn } from '../../src/teams/store-internals.js';

/** A file system in memory that finds a file under any case of its name, as those of macOS and Windows do. */
function caseBlindFs() {
  const lower = (value) => (typeof value === 'string' && value.startsWith('/') ? value.toLowerCase() : value);
  return new Proxy(memfs().fs, {
    get:
      (fs, name) =>
      (...values) =>
        fs[name](...values.map(lower)),
  });
}

it('counts the mail and the tasks of a team with capitals once where case is ignored', async () => {
  const fs = caseBlindFs();
  const members = ['team-lead', 'bob'].map((name) => ({ name, agentId: `${name}@MyTeam`, joinedAt: 1 }));
  const config = { name: 'MyTeam', createdAt: 1, leadAgentId: 'team-lead@MyTeam', members };
  fs.mkdirSync('/claude/teams/myteam', { recursive: true });
  fs.writeFileSync('/claude/teams/myteam/config.json', JSON.stringify(config));
  const warnings = [];
  const options = { root: '/claude', onWarning: ({ message }) => warnings.push(message) };
  const store = storeOn((given) => memoryStorage({ fs }, given), options);
  const lead = new InboxClient({ store, team: 'MyTeam', name: 'team-lead' });
  const tasks = new TaskQueue({ store, team: 'MyTeam' });
  onTestFinished(() => Promise.all([lead.close(), tasks.close()]));

  await lead.send('bob', 'hello');
  await tasks.create({ subject: 'a' });
  expect(await tasks.list()).toHaveLength(1);
  expect((await store.snapshot('MyTeam')).members.find(({ name }) => name === 'bob').unread).toBe(1);
  expect((await store.get('myteam')).name).toBe('MyTeam');
  const byFolder = new TaskQueue({ store, team: 'myteam' });
  expect(await byFolder.list()).toHaveLength(1);
  await byFolder.close();
  expect(warnings).toEqual([]);
});
