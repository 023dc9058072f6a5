// Shows step by step, on a team in memory, how a program that skips the lock overwrites a message.
// Run it with `node examples/overwrite-race.js`.
import { InboxClient } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

async function setUp(title, options) {
  console.log(title);
  const fake = await createFakeTeam({
    members: ['alice'],
    messages: ['1', '2'].map((text) => ({ to: 'alice', text })),
  });
  const inbox = new InboxClient({ store: fake.store, team: fake.team, name: 'tool', ...options });
  const show = (what) =>
    console.log(
      `  ${what}: [${fake
        .snapshot()
        .inboxes.alice.map(({ text }) => text)
        .join(', ')}]`,
    );
  return { fake, inbox, show };
}

async function race({ fake, inbox, show }) {
  const overwrite = fake.faults.skipLock('alice');
  show('both sides read');
  const receipt = await inbox.send('alice', 'a');
  show('we write, and a re-read finds our message');
  overwrite('b');
  show('the other writes what it had read, plus its own');
  return receipt;
}

const plain = await setUp('A writer that skips the lock');
console.log(`  status: ${await plain.inbox.status(await race(plain))}`);
console.log(`  warning: ${plain.fake.warnings[0].code}`);

const mending = await setUp('The same, with resendLost', { resendLost: true });
await race(mending);
await mending.fake.waitForMessage({ body: 'a' }, { count: 2, timeoutMs: 30_000 });
mending.show('the SDK sends it again');

const locking = await setUp('A writer that takes the lock, as Claude Code does');
await Promise.all([locking.inbox.send('alice', 'a'), locking.fake.lead.send('alice', 'b')]);
locking.show('both write at once');

for (const { inbox, fake } of [plain, mending, locking]) {
  await inbox.close();
  await fake.close();
}
