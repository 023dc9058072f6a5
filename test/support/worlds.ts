import diskFs from 'node:fs';
import { dirname, join } from 'node:path';
import { memfs } from 'memfs';
import { expect, onTestFinished } from 'vitest';
import { InboxClient, TaskQueue, TeamStore, TeamWatcher } from '../../src/index.js';
import { memoryStorage } from '../../src/storage/memory-storage.js';
import { storeOn } from '../../src/teams/store-internals.js';
import { scratchFolder } from './scratch.js';

export const KINDS = ['disk', 'memory'];

function closedAfterTest(closable) {
  onTestFinished(() => closable.close());
  return closable;
}

/** An empty root on the disk or in memory, with ways to touch its files behind the SDK's back. */
export function emptyWorld(kind, { step, ...options } = {}) {
  const fs = kind === 'disk' ? diskFs : memfs().fs;
  const root = kind === 'disk' ? join(scratchFolder(), 'claude') : '/claude';
  const warnings = [];
  const all = { root, fsync: false, onWarning: (warning) => warnings.push(warning), ...options };
  /** A second store has its own caches, like another process. */
  const newStore = (more = {}) =>
    kind === 'disk'
      ? new TeamStore({ ...all, ...more })
      : storeOn((given) => memoryStorage({ fs, step }, given), { ...all, ...more });
  const store = newStore();
  const path = (name) => join(root, name);
  const age = (name, ms) => fs.utimesSync(path(name), new Date(Date.now() - ms), new Date(Date.now() - ms));
  return {
    fs,
    root,
    store,
    newStore,
    warnings,
    path,
    age,
    warned: () => warnings.map(({ code }) => code),
    inbox: (name, more = {}) => closedAfterTest(new InboxClient({ store, team: 'crew', name, ...more })),
    tasks: (more = {}) => closedAfterTest(new TaskQueue({ store, team: 'crew', ...more })),
    watcher: (more = {}) => closedAfterTest(new TeamWatcher({ store, ...more })),
    /** Writes in place. The file looks seconds old, so that damage is not taken for a write in progress. */
    write(name, content, { ageMs = 5000 } = {}) {
      fs.mkdirSync(dirname(path(name)), { recursive: true });
      const isText = typeof content === 'string' || Buffer.isBuffer(content);
      fs.writeFileSync(path(name), isText ? content : JSON.stringify(content, null, 2));
      if (ageMs) age(name, ageMs);
    },
    mkdir: (name) => fs.mkdirSync(path(name), { recursive: true }),
    remove: (name) => fs.rmSync(path(name), { recursive: true }),
    text: (name) => fs.readFileSync(path(name), 'utf8'),
    json: (name) => JSON.parse(fs.readFileSync(path(name), 'utf8')),
    exists: (name) => fs.existsSync(path(name)),
    list: (name) => fs.readdirSync(path(name)).sort(),
  };
}

/** A world with the team `crew`: `team-lead`, `alice` and `bob`. */
export async function crewWorld(kind, options) {
  const world = emptyWorld(kind, options);
  await world.store.create('crew');
  for (const name of ['alice', 'bob']) await world.store.addMember('crew', { name });
  return world;
}

export const ALICE = 'teams/crew/inboxes/alice.json';

/** An inbox entry as old Claude Code writes it. */
export function entry(text, more = {}) {
  return { from: 'bob', text, timestamp: '2026-01-01T00:00:00.000Z', read: false, ...more };
}

/** A task's file as Claude Code writes it. */
export function taskFile(id, more = {}) {
  return { id, subject: `task ${id}`, description: '', status: 'pending', blocks: [], blockedBy: [], ...more };
}

export const bodies = (messages) => messages.map(({ body }) => body);
export const ids = (tasks) => tasks.map(({ id }) => id);
export const withCode = (code, message) =>
  expect.objectContaining({ name: 'TeamsError', code, ...(message && { message: expect.stringMatching(message) }) });

/** The same JSON as editors and other tools save it. */
export const ENCODINGS = {
  'a BOM': (text) => `\uFEFF${text}`,
  'UTF-16 LE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  CRLF: (text) => `${text}\n`.replaceAll('\n', '\r\n'),
  'no layout': (text) => JSON.stringify(JSON.parse(text)),
  tabs: (text) => JSON.stringify(JSON.parse(text), null, '\t'),
};
