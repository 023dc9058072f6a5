import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import * as z from 'zod';

const SPOILED = {
  teamConfig: (config) => ({ ...config, members: config.members.map((member) => ({ ...member, name: 1 })) }),
  task: (task) => ({ ...task, status: 'done' }),
  inbox: (entries) => entries.map(SPOILED.inboxEntry),
  inboxEntry: (entry) => ({ ...entry, from: null }),
  message: (message) => ({ ...message, from: 1 }),
};

/**
 * Checks a value against one definition of the JSON Schema that the package ships. A spoiled copy must not fit, since a
 * definition that accepts anything would prove nothing.
 */
export function expectToFit(name, value) {
  const { $defs } = JSON.parse(readFileSync('dist/schema.json', 'utf8'));
  const schema = z.fromJSONSchema({ $defs, $ref: `#/$defs/${name}` });
  expect(schema.safeParse(value).error, name).toBeUndefined();
  expect(schema.safeParse(SPOILED[name](value)).success, `a spoiled ${name}`).toBe(false);
}

export const jsonAt = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
