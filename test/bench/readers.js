import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InboxClient, TaskQueue, TeamStore } from 'agent-teams-sdk';
import {
  atLeast,
  atMost,
  entryOf,
  inboxBytes,
  loadPeer,
  median,
  newTeam,
  printTable,
  quantile,
  root,
  startChild,
  TEXTS,
} from './support.js';

export async function latency() {
  const { writeInbox } = await loadPeer();
  const times = { peer: [], sdk: [] };
  for (const who of Object.keys(times)) {
    const { team, remove } = await newTeam();
    const inbox = new InboxClient({ store: new TeamStore({ root }), team, name: 'bob' });
    const child = await startChild('listen', { who, team });
    for (let sent = 0; sent < 40; sent++) {
      // At any phase of the peer's 500 ms poll.
      await sleep(Math.random() * 500);
      const heard = child.next();
      const start = process.hrtime.bigint();
      await (who === 'sdk' ? inbox.send('alice', TEXTS.report) : writeInbox(team, 'alice', entryOf(TEXTS.report)));
      times[who].push(Number(BigInt(await heard) - start) / 1e6);
    }
    await child.stop();
    await remove();
  }
  const [peer, sdk] = [median(times.peer), median(times.sdk)];
  printTable('From the call to send until the event in another process, ms', [
    {
      'Peer, median': peer,
      'SDK, median': sdk,
      'SDK, slowest': quantile(times.sdk, 1),
      'Peer ÷ SDK': atLeast(peer / sdk, 20),
    },
  ]);
}

export async function idle() {
  const at = join(root, 'idle');
  const store = new TeamStore({ root: at, fsync: false });
  for (let made = 0; made < 50; made++) {
    const { team } = await newTeam(inboxBytes(100, TEXTS.report), at);
    for (const name of ['bob', 'carol']) await store.addMember(team, { name });
    await new InboxClient({ store, team, name: 'user' }).broadcast(TEXTS.report);
    await new TaskQueue({ store, team }).createMany(
      Array.from({ length: 10 }, (_, key) => ({ key: `k${key}`, subject: 'x' })),
    );
  }
  const child = await startChild('watch', { at });
  await sleep(12_000);
  const before = await child.ask('usage');
  await sleep(30_000);
  const after = await child.ask('usage');
  await child.stop();
  const percent = (100 * (after.cpuMs - before.cpuMs)) / (after.ms - before.ms);
  printTable('Watching 50 idle teams of 4 inboxes and 10 tasks for 30 s', [{ 'Of one core': atMost(percent, 1, '%') }]);
}

export async function stream() {
  const { team, remove } = await newTeam();
  const store = new TeamStore({ root, fsync: false });
  const inbox = new InboxClient({ store, team, name: 'team-lead' });
  const child = await startChild('bot', { team, batch: 100 });
  const rows = [];
  for (let tenth = 1; tenth <= 10; tenth++) {
    const start = performance.now();
    for (let sent = 0; sent < 10_000; sent += 100) {
      await Promise.all([child.next(), ...Array.from({ length: 100 }, () => inbox.send('bot', TEXTS.report))]);
    }
    const ms = (performance.now() - start) / 10_000;
    const { heapMb, rssMb } = await child.ask('memory');
    rows.push({ Messages: tenth * 10_000, 'ms a message': ms, 'Heap and buffers, MB': heapMb, 'Resident, MB': rssMb });
  }
  await child.stop();
  await remove();
  printTable('100,000 messages through a bot, in batches of 100, with no fsync', rows);
}
