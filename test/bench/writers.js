import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { InboxClient, TeamStore } from 'agent-teams-sdk';
import {
  atLeast,
  atMost,
  entryOf,
  inboxBytes,
  inTurns,
  loadPeer,
  median,
  newTeam,
  printTable,
  quantile,
  root,
  startChild,
  TEXTS,
  timed,
} from './support.js';

/** Times each way of filling an empty inbox, in turns, and checks that every message arrived. */
async function race(rounds, total, ways) {
  const times = { peer: [], sdk: [] };
  for (const who of Array(rounds).fill(['peer', 'sdk']).flat()) {
    const { team, path, remove } = await newTeam();
    times[who].push(await ways(who, team));
    const arrived = JSON.parse(readFileSync(path, 'utf8')).length;
    if (arrived !== total) throw new Error(`${arrived} of the ${total} messages of ${who} arrived.`);
    await remove();
  }
  return { peer: median(times.peer), sdk: median(times.sdk) };
}

export async function burst() {
  const { writeInbox } = await loadPeer();
  const rows = [];
  for (const [kind, text] of Object.entries(TEXTS)) {
    const { peer, sdk } = await race(5, 500, (who, team) => {
      const inbox = new InboxClient({ store: new TeamStore({ root }), team, name: 'bob' });
      return timed(async () => {
        if (who === 'sdk') await Promise.all(Array.from({ length: 500 }, () => inbox.send('alice', text)));
        else for (let sent = 0; sent < 500; sent++) await writeInbox(team, 'alice', entryOf(text));
      });
    });
    rows.push({ Text: kind, 'Peer, one by one': peer, 'SDK, all at once': sdk, 'Peer ÷ SDK': peer / sdk });
  }
  printTable('500 sends from one process, median ms', rows);
}

export async function coldBurst() {
  const rows = [];
  for (const kind of Object.keys(TEXTS)) {
    const { peer, sdk } = await race(5, 500, async (who, team) => {
      const child = await startChild(who === 'sdk' ? 'burst' : 'send', { who, team, kind, count: 500 });
      const { ms } = await child.ask('go');
      await child.stop();
      return ms;
    });
    rows.push({
      Text: kind,
      'Peer, one by one': peer,
      'SDK, all at once': sdk,
      'Peer ÷ SDK': atLeast(peer / sdk, 100),
    });
  }
  printTable("500 sends as a new process's first work, median ms", rows);
}

async function msPerSend({ fsync, hasHistory }) {
  const { team, remove } = await newTeam();
  const store = new TeamStore({ root, fsync });
  if (hasHistory) await store.keepHistory(team);
  const inbox = new InboxClient({ store, team, name: 'bob' });
  const times = [];
  for (let sent = 0; sent < 100; sent++) times.push(await timed(() => inbox.send('alice', TEXTS.report)));
  await remove();
  return median(times);
}

export async function history() {
  const rows = [];
  for (const fsync of [true, false]) {
    const { without, kept } = await inTurns(7, {
      without: () => msPerSend({ fsync, hasHistory: false }),
      kept: () => msPerSend({ fsync, hasHistory: true }),
    });
    rows.push({
      fsync: String(fsync),
      'No history': without,
      'History kept': kept,
      Ratio: atMost(kept / without, 1.3),
    });
  }
  printTable('One of 100 sends to an empty inbox, median ms', rows);
}

export async function contention() {
  const rows = [];
  for (const kind of Object.keys(TEXTS)) {
    const refused = { peer: 0, sdk: 0 };
    const { peer, sdk } = await race(3, 800, async (who, team) => {
      const children = await Promise.all(
        Array.from({ length: 8 }, () => startChild('send', { who, team, kind, count: 100 })),
      );
      const ms = await timed(async () => {
        for (const { refusals } of await Promise.all(children.map((child) => child.ask('go'))))
          refused[who] += refusals;
      });
      await Promise.all(children.map((child) => child.stop()));
      return ms;
    });
    rows.push({
      Text: kind,
      Peer: peer,
      SDK: sdk,
      'Peer ÷ SDK': atLeast(peer / sdk, 1.5),
      'Peer refused': refused.peer,
      'SDK refused': refused.sdk,
    });
  }
  printTable('8 processes × 100 sends to one inbox, median ms', rows);
}

// Current Claude Code's 11 tries in 0.7 s.
const PAUSES = [0, 5, 10, 20, 40, 80, 100, 100, 100, 100, 100];
const TRIALS = 300;

async function getsIn(lock) {
  for (const pause of PAUSES) {
    if (pause) await sleep(pause);
    try {
      mkdirSync(lock);
      return true;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
  }
  return false;
}

export async function fairness() {
  const { team, path, remove } = await newTeam(inboxBytes(1000, TEXTS.report));
  const children = await Promise.all(Array.from({ length: 4 }, () => startChild('flood', { team })));
  await sleep(1000);
  const waits = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    // At any phase of the SDK's quiet window.
    await sleep(Math.random() * 650);
    const start = performance.now();
    if (!(await getsIn(`${path}.lock`))) continue;
    waits.push(performance.now() - start);
    // Takes the oldest messages, which keeps the inbox near its size.
    writeFileSync(`${path}.new`, JSON.stringify(JSON.parse(readFileSync(path, 'utf8')).slice(-1000), null, 2));
    renameSync(`${path}.new`, path);
    rmdirSync(`${path}.lock`);
  }
  const rates = await Promise.all(children.map((child) => child.ask('stop')));
  await Promise.all(children.map((child) => child.stop()));
  await remove();
  printTable('A writer with 11 tries in 0.7 s, beside 4 SDK processes that send flat out to an inbox of 1,000', [
    {
      'Got in': `${waits.length} of ${TRIALS} (goal ≥ 99%${waits.length >= 0.99 * TRIALS ? '' : ', MISSED'})`,
      'Median wait, ms': median(waits),
      'Longest wait, ms': quantile(waits, 1),
      'SDK sends a second': rates.reduce((sum, rate) => sum + rate),
    },
  ]);
}
