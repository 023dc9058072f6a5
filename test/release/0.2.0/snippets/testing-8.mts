import assert from 'node:assert/strict';
import { InboxClient } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ members: ['alice'], messages: [{ to: 'alice', text: 'older' }] });
const inbox = new InboxClient({ store: fake.store, team: fake.team, name: 'tool' });

const overwrite = fake.faults.skipLock('alice');
const receipt = await inbox.send('alice', 'mine');
overwrite('theirs');
assert.equal(await inbox.status(receipt), 'lost');
await fake.close();
