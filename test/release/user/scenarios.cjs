// What a user's programs do with the installed package, whichever way they load it.
const assert = require('node:assert/strict');

exports.sendAndRead = async (storeSdk, { InboxClient, TeamWatcher }) => {
  const store = new storeSdk.TeamStore();
  await store.create('crew');
  const watcher = new TeamWatcher({ store, pollMs: 3_600_000 });
  await watcher.start();
  const heard = new Promise((resolve) => watcher.once('message', resolve));
  await new InboxClient({ store, team: 'crew', name: 'user' }).send('team-lead', 'hello');
  const [message] = await new InboxClient({ store, team: 'crew', name: 'team-lead' }).read();
  assert.equal((await heard).message.id, message.id);
  await watcher.close();
  await assert.rejects(store.get('missing'), (error) => storeSdk.isTeamsError(error, 'TEAM_NOT_FOUND'));
  return message.body;
};

exports.pingPong = async ({ InboxClient, TeamWatcher }, { createFakeTeam }, options) => {
  const fake = await createFakeTeam({ members: ['alice'], bots: ['tool'], ...options });
  const watcher = new TeamWatcher({ store: fake.store, pollMs: 3_600_000 });
  try {
    await watcher.start();
    const heard = new Promise((resolve) =>
      watcher.on('message', ({ to, message }) => to === 'tool' && resolve(message)),
    );
    fake.member('alice').start({ onMessage: () => 'pong' });
    await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'ping');
    return [(await fake.waitForMessage({ from: 'alice', to: 'tool', timeoutMs: 60_000 })).body, (await heard).body];
  } finally {
    await watcher.close();
    await fake.close();
  }
};
