import { join } from 'node:path';
import { expect } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { recordHistory } from '../../src/history/record-history.js';
import { readyFor } from '../../src/testing/stand-ins/claude-task-rules.js';

function taskFiles({ fs, root, team }) {
  const folder = join(root, 'tasks', team);
  const names = fs.readdirSync(folder).filter((name) => /^\d+\.json$/.test(name));
  return names.map((name) => JSON.parse(fs.readFileSync(join(folder, name), 'utf8')));
}

/** No one can start a cancelled task or one that waits for it, neither the SDK nor Claude Code. */
export async function expectCancelledWorkHeldBack(fake) {
  const queue = new TaskQueue({ store: fake.openStore(), team: fake.team });
  const tasks = await queue.list();
  const held = new Set(tasks.flatMap(({ id, cancelled }) => (cancelled ? id : [])));
  for (const id of held) for (const task of tasks) if (task.blockedBy.includes(id)) held.add(task.id);
  const files = taskFiles(fake);
  const startable = [
    ...(await queue.ready()).map(({ id }) => id),
    ...['alice', 'bot'].flatMap((member) => readyFor(member, files).map(({ id }) => id)),
  ];
  expect(startable.filter((id) => held.has(id))).toEqual([]);
  // An agent that has not heard of the cancel may yet complete its task, so each dependant needs a mark of its own.
  expect(tasks.filter(({ id, cancelled, status }) => held.has(id) && !cancelled && status !== 'completed')).toEqual([]);
}

/** The history tells each change once and in order. With `catchUp`, a recorder first adds what a crash kept out of it. */
export async function expectTrueHistory(fake, { catchUp }) {
  const { team } = fake;
  const store = fake.openStore();
  if (catchUp) await (await recordHistory(store, team)).close();
  const history = await store.history(team);
  const times = history.map(({ at }) => at);
  expect(times).toEqual(times.toSorted());

  const [tasks, members, mail] = [new Map(), new Map(), new Map()];
  const follow = (states, key, { type, previous }, value) => {
    // Each event starts from the state in which the one before it ended.
    expect(states.get(key), `${type} of ${key}`).toEqual(/created|joined/.test(type) ? undefined : (previous ?? value));
    expect(previous).not.toEqual(value);
    if (/removed|left/.test(type)) states.delete(key);
    else states.set(key, value);
  };
  for (const event of history) {
    if (event.task) follow(tasks, event.task.id, event, event.task);
    if (event.member) follow(members, event.member.name, event, event.member);
    const key = event.message && `${event.to} ${event.message.id}`;
    if (key) mail.set(key, `${mail.get(key) ?? ''}${event.type};`);
  }
  for (const story of mail.values()) expect(story).toMatch(/^message;(message:read;)?(message:removed;)?$/);

  const byKey = (list, key) => new Map(list.map((each) => [each[key], each]));
  expect(tasks).toEqual(byKey(await new TaskQueue({ store, team }).list(), 'id'));
  expect(members).toEqual(byKey((await store.get(team)).members, 'name'));
  const present = [];
  for (const name of members.keys())
    for (const { id, read } of await new InboxClient({ store, team, name }).read())
      present.push(`${name} ${id} message;${read ? 'message:read;' : ''}`);
  const told = [...mail].flatMap(([key, story]) => (story.includes('removed') ? [] : `${key} ${story}`));
  expect(told.sort()).toEqual(present.sort());
  return history;
}
