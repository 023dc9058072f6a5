// Takes a lock each time it is told to, and reports whether it had it to itself.
import { mkdirSync, rmdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { diskStorage } from '../../../../src/storage/disk-storage.js';

const [root, path] = process.argv.slice(2);
let broke = 0;
// Left alone, a process on a small machine often breaks the lock before the next one has even woken up.
const step = () => (Math.random() < 0.5 ? setTimeout(Math.random() * 3) : undefined);
const storage = diskStorage({ fsync: false, step }, { root, warn: () => broke++ });

process.on('message', async () => {
  broke = 0;
  let lock;
  while (!(lock = await storage.tryLock(path))) await setTimeout(1);
  let isAlone = true;
  try {
    mkdirSync(`${path}.owner`);
    await setTimeout(2);
    rmdirSync(`${path}.owner`);
  } catch {
    isAlone = false;
  }
  isAlone &&= await lock.isHeld();
  await lock.release();
  process.send({ isAlone, broke });
});
process.send('ready');
