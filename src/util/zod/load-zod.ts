import { z } from 'zod';

/** Loads zod now, where a first use would otherwise do so at a worse moment. See on-first-use.ts. */
export function loadZod(): unknown {
  return z.string;
}
