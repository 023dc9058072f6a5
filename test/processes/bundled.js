// A program for bundling into one file. It sends a message, and then exits while it holds a lock.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InboxClient, TeamStore } from '../../src/index.js';
import { internalsOf } from '../../src/teams/store-internals.js';

const say = (value) => console.log(JSON.stringify(value));

async function main(root) {
  const store = new TeamStore({ root });
  await store.create('crew');
  const client = new InboxClient({ store, team: 'crew', name: 'team-lead' });
  await client.send('team-lead', 'hello');
  say((await client.read()).map(({ body }) => body));

  const { storage } = internalsOf(store);
  const path = join(root, 'a.json.lock');
  const lock = await storage.tryLock(path);
  say((await storage.tryLock(path)) ? 'taken twice' : 'refused');
  const { mtimeMs } = statSync(path);
  while (statSync(path).mtimeMs === mtimeMs) await setTimeout(50);
  say((await lock.isHeld()) ? 'refreshed' : 'lost');
  process.exit(0);
}

void main(process.argv[2]);
