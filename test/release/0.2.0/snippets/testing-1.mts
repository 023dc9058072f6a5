import assert from 'node:assert/strict';
import { test } from 'node:test';
import { InboxClient } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

test('alice answers', async (t) => {
  const fake = await createFakeTeam({ members: ['alice'], bots: ['tool'] });
  t.after(() => fake.close());
  fake.member('alice').start({ onMessage: () => 'pong' });

  await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'ping');

  const reply = await fake.waitForMessage({ from: 'alice', to: 'tool' });
  assert.equal(reply.body, 'pong');
});
