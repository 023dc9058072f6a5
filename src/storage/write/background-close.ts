import fs from 'node:fs';
import { CAN_REPLACE_OPEN_FILE } from '../../platform/file-system.js';
import { systemClock } from '../../util/async/clock.js';

// Waking a thread of the pool costs about as much as a rename, so it is woken for several files at a time.
const BATCH_SIZE = 10;
const BATCH_MS = 10;
const MOST_OPEN = 2 * BATCH_SIZE;

const waiting: number[] = [];
let openCount = 0;
let cancelTimer: (() => void) | undefined;

function closeWaiting(): void {
  cancelTimer?.();
  cancelTimer = undefined;
  for (const fd of waiting.splice(0)) fs.close(fd, () => openCount--);
}

function closeSoon(fd: number): void {
  openCount++;
  if (waiting.push(fd) >= BATCH_SIZE) closeWaiting();
  else cancelTimer ??= systemClock.timer(BATCH_MS, closeWaiting, { background: true });
}

/**
 * Most of the cost of replacing a file is freeing its blocks, which happens when the last reference to the file goes.
 * Keeping the file open during `action` moves that cost from the holder of the lock to a background thread.
 */
export function freeInBackground(path: string, action: () => void): void {
  let fd: number | undefined;
  try {
    if (CAN_REPLACE_OPEN_FILE && openCount < MOST_OPEN)
      fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  } catch {
    // Either there is no file to free, or `action` frees it in the foreground.
  }
  try {
    action();
  } finally {
    if (fd !== undefined) closeSoon(fd);
  }
}
