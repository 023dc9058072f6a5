// The lead or one bot of `team-under-faults.test.ts`. It writes what it does to the journal, and closes when told to.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { TeamLead, Teammate, TeamStore } from '../../../../src/index.js';
import { record } from '../journal.js';

const [root, team, name] = process.argv.slice(2);
const note = (event, fields = {}) => record(root, { event, name, ...fields });
const onWarning = ({ message, member, taskId }) => note('warning', { message, member, taskId });
const statusOf = (id) => JSON.parse(readFileSync(join(root, 'tasks', team, `${id}.json`), 'utf8')).status;

async function onMessage({ body }) {
  await setTimeout(5);
  note('handled', { body });
}

async function onTask({ id, blockedBy, lease, metadata }, { signal }) {
  const attempt = randomUUID();
  const waitsFor = blockedBy.filter((blocker) => statusOf(blocker) !== 'completed');
  note('began', { id, attempt, waitsFor, claimedAt: lease.expiresAt - lease.durationMs, expiresAt: lease.expiresAt });
  signal.addEventListener('abort', () => note('aborted', { attempt, code: signal.reason.code }));
  await setTimeout(metadata.takesMs, undefined, { signal });
  const body = `note ${attempt}`;
  // A lock that a killed process left can outlast a send's patience, and a send that fails promises nothing.
  await agent.inbox.send('team-lead', body).then(
    () => note('sent', { to: 'team-lead', body }),
    (error) => note('unsent', { code: error.code }),
  );
  note('ended', { id, attempt });
  return attempt;
}

const shared = { store: new TeamStore({ root, fsync: false, onWarning }), team, onMessage };
const agent =
  name === 'team-lead'
    ? new TeamLead(shared)
    : new Teammate({ ...shared, name, onTask, claim: () => true, leaseMs: 2000 });

process.once('message', () => void agent.close());
// Without its test, nobody would ever end this process.
process.once('disconnect', () => void agent.close());
await agent.start();
note('started');
await agent.closed;
note('closed');
// The process must now end by itself.
if (process.connected) process.disconnect();
