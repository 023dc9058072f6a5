import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createFakeTeam } from '../../src/testing/index.js';

export const generations = ['current', 'old'];

/** A fake team that is closed when the test ends, and whose waits outlast a busy machine. */
export async function fakeTeam(options = {}) {
  const fake = await createFakeTeam({ members: ['alice', 'bob'], timeoutMs: 60_000, ...options });
  onTestFinished(() => fake.close());
  return fake;
}

export const inboxPath = (fake, name) => join(fake.root, 'teams', fake.team, 'inboxes', `${name}.json`);
export const configPath = (fake) => join(fake.root, 'teams', fake.team, 'config.json');
export const taskPath = (fake, name) => join(fake.root, 'tasks', fake.team, /^\d/.test(name) ? `${name}.json` : name);
export const readJson = (fake, path) => JSON.parse(fake.fs.readFileSync(path, 'utf8'));
export const entriesOf = (fake, name) => readJson(fake, inboxPath(fake, name));
export const textsOf = (fake, name) => entriesOf(fake, name).map(({ text }) => text);
export const rosterOf = (fake) => readJson(fake, configPath(fake)).members.map(({ name }) => name);
export const bodies = (messages) => messages.map(({ body }) => body);
