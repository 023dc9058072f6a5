import fs from 'node:fs';
import { InboxClient, TeamStore } from 'agent-teams-sdk';
import { Bench } from 'tinybench';
import {
  atLeast,
  entryOf,
  inboxBytes,
  loadPeer,
  median,
  newTeam,
  printTable,
  root,
  startChild,
  TEXTS,
} from './support.js';

const ROUNDS = 3;
const ITERATIONS = { 10: 100, 100: 60, 1000: 15, 10_000: 5 };

/** Times the SDK's locks from outside, by the calls that make and remove them. */
function recordHolds(holds) {
  const { mkdirSync, rmdirSync } = fs;
  let since;
  fs.mkdirSync = (path, ...rest) => ((since = performance.now()), mkdirSync(path, ...rest));
  fs.rmdirSync = (path) => (rmdirSync(path), holds.push(performance.now() - since));
  return () => Object.assign(fs, { mkdirSync, rmdirSync });
}

/** Each makes a function that appends once. */
const contenders = {
  async peer({ team }, text) {
    const { writeInbox } = await loadPeer();
    return () => () => writeInbox(team, 'alice', entryOf(text));
  },
  synced: (place, text) => sdk(place, text, true),
  unsynced: (place, text) => sdk(place, text, false),
  floor:
    ({ path }) =>
    () =>
    () => {
      fs.mkdirSync(`${path}.lock`);
      fs.writeFileSync(`${path}.new`, fs.readFileSync(path));
      fs.renameSync(`${path}.new`, path);
      fs.rmdirSync(`${path}.lock`);
    },
};

function sdk({ team }, text, fsync) {
  const store = new TeamStore({ root, fsync });
  return () => {
    const inbox = new InboxClient({ store, team, name: 'bob' });
    // With a listener, the client neither warns nor sends again when the inbox is put back.
    inbox.on('lost', () => undefined);
    return () => inbox.send('alice', text);
  };
}

async function sample(name, count, text) {
  const bytes = inboxBytes(count, text);
  const place = await newTeam(bytes);
  const newSender = await contenders[name](place, text);
  let send = newSender();
  // A small inbox would outgrow its size, so it is put back each time. To the last client that is an overwrite.
  const reset = () => {
    fs.writeFileSync(`${place.path}.reset`, bytes);
    fs.renameSync(`${place.path}.reset`, place.path);
    send = newSender();
  };
  const iterations = ITERATIONS[count];
  const bench = new Bench({
    time: 0,
    iterations,
    warmupTime: 0,
    warmupIterations: Math.ceil(iterations / 3),
    retainSamples: true,
    throws: true,
  });
  bench.add(name, async () => void (await send()), { async: true, ...(count < 1000 && { beforeEach: reset }) });
  const holds = [];
  const restore = recordHolds(holds);
  const [task] = await bench.run();
  restore();
  await place.remove();
  return { times: task.result.latency.samples, holds: holds.slice(-iterations) };
}

export async function append() {
  const rows = [];
  for (const count of Object.keys(ITERATIONS).map(Number)) {
    for (const [kind, text] of Object.entries(TEXTS)) {
      // In turns, so that a slow spell of the disk falls on all alike.
      const runs = [];
      for (let round = 0; round < ROUNDS; round++) {
        for (const name of Object.keys(contenders)) runs.push({ name, ...(await sample(name, count, text)) });
      }
      const of = (name, what = 'times') => median(runs.filter((run) => run.name === name).flatMap((run) => run[what]));
      const [peer, synced, unsynced, floor] = Object.keys(contenders).map((name) => of(name));
      const hasGoal = count === 1000;
      rows.push({
        Messages: count,
        Text: kind,
        Peer: peer,
        SDK: synced,
        'SDK, no fsync': unsynced,
        Floor: floor,
        'Lock held': of('synced', 'holds'),
        'Peer ÷ SDK': hasGoal ? atLeast(peer / synced, 3) : peer / synced,
        'Peer ÷ no fsync': hasGoal ? atLeast(peer / unsynced, 5) : peer / unsynced,
        'No fsync ÷ floor': unsynced / floor,
      });
    }
  }
  printTable('One append, median ms', rows);
}

export async function cold() {
  const rows = [];
  for (const count of [10, 1000, 10_000]) {
    const { team, remove } = await newTeam(inboxBytes(count, TEXTS.report));
    const times = { peer: [], sdk: [] };
    for (const who of Array(5).fill(['peer', 'sdk']).flat()) {
      const child = await startChild('send', { who, team, count: 1 });
      times[who].push((await child.ask('go')).ms);
      await child.stop();
    }
    rows.push({ Messages: count, Peer: median(times.peer), SDK: median(times.sdk) });
    await remove();
  }
  printTable('First append of a new process, median ms', rows);
}
