import { setTimeout as delay } from 'node:timers/promises';

/** Resolves with the first truthy value of `probe`. The limit is a ceiling for hangs, not a measure of speed. */
export async function until(what, probe) {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await delay(50);
  }
}
