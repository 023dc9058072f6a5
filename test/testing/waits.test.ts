import { expect, onTestFinished, test, vi } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { FailedTurn } from '../../src/testing/index.js';
import { bodies, fakeTeam, inboxPath } from './support.js';

test('a wait finds a message that was delivered and removed long before', async () => {
  const fake = await fakeTeam();
  await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'hello');
  await fake.member('alice').deliver();
  expect(await fake.waitForMessage({ to: 'alice' }, { timeoutMs: 0 })).toMatchObject({ from: 'tool', body: 'hello' });
});

test('a wait finds a state that a task has since left', async () => {
  const fake = await fakeTeam({ tasks: ['one'] });
  const tasks = new TaskQueue({ store: fake.store, team: fake.team });
  await tasks.claim('1', 'alice');
  await tasks.delete('1');
  expect(await fake.waitForTask({ status: 'in_progress' }, { timeoutMs: 0 })).toMatchObject({
    id: '1',
    owner: 'alice',
  });
});

test('history survives the deletion of the team by the SDK', async () => {
  const fake = await fakeTeam();
  await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'hello');
  await fake.store.delete(fake.team, { force: true });
  expect(bodies(fake.messages())).toEqual(['hello']);
});

test('a wait sees what code writes to the files itself', async () => {
  const fake = await fakeTeam();
  const waiting = fake.waitForMessage({ body: /by hand/g });
  fake.fs.writeFileSync(inboxPath(fake, 'bob'), JSON.stringify([{ from: 'x', text: 'made by hand' }]));
  expect((await waiting).to).toBe('bob');
});

test('a wait that fails says what it wanted and what did arrive', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'hello' }], tasks: ['one'] });
  await expect(fake.waitForMessage({ to: 'bob' }, { timeoutMs: 10 })).rejects.toMatchObject({
    code: 'TIMEOUT',
    message: `Waited 10 ms for a message like { to: 'bob' }.\nMessages that did arrive:\n  team-lead → alice (text): "hello"`,
  });
  await expect(fake.waitForTask({ status: 'completed' }, { timeoutMs: 0 })).rejects.toThrow('#1 "one" pending');
  await expect(fake.lead.requestShutdown('bob', { timeoutMs: 0 })).rejects.toThrow('an answer from "bob"');
});

test('a wait that fails shows why a turn failed', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'go' }] });
  fake.member('alice').start({ onMessage: () => Promise.reject(new FailedTurn('API Error: 529')) });
  await fake.waitForMessage({ type: 'idle_notification' });
  await expect(fake.waitForMessage({ body: 'pong' }, { timeoutMs: 0 })).rejects.toThrow(
    /alice → team-lead \(idle_notification\): idleReason: "failed", failureReason: "API Error: 529"/,
  );
});

test("a script's error fails the waits of the code under test, until the test has been told of it", async () => {
  const fake = await fakeTeam({ bots: ['tool'], tasks: ['one'] });
  await using inbox = new InboxClient({ store: fake.store, team: fake.team, name: 'tool' });
  await using tasks = new TaskQueue({ store: fake.store, team: fake.team });
  fake.member('alice').start({ onMessage: () => Promise.reject(new Error('oops')) });
  const waits = [inbox.waitFor({ from: 'alice' }), inbox.messages().next(), tasks.waitFor('1')];
  const ends = Promise.all(waits.map((wait) => wait.catch((error) => error.message)));
  await inbox.send('alice', 'ping');

  expect(await ends).toEqual(Array(3).fill('The stand-in "alice" stopped: oops'));
  await expect(inbox.waitFor({ from: 'alice' })).rejects.toThrow('oops');
  await expect(fake.waitForMessage()).rejects.toThrow('oops');
  await fake.member('bob').send('tool', 'hello');
  expect((await inbox.waitFor({ from: 'bob' })).body).toBe('hello');
});

test('a wait can be for the second of a kind', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'first' }] });
  const waiting = fake.waitForMessage({ to: 'alice' }, { count: 2 });
  await fake.lead.send('alice', 'second');
  expect((await waiting).body).toBe('second');
});

test('a wait ends with its signal, or with the team', async () => {
  const fake = await fakeTeam();
  await expect(fake.waitForMessage({}, { signal: AbortSignal.abort('enough') })).rejects.toBe('enough');
  const waiting = fake.waitForMessage().catch((error) => error.code);
  await fake.close();
  expect(await waiting).toBe('CLOSED');
});

test('the checks count identical messages, and list what arrived', async () => {
  const fake = await fakeTeam({ generation: 'old', messages: ['a', 'a', 'b'].map((text) => ({ to: 'alice', text })) });
  await fake.member('alice').deliver();
  expect(fake.expectMessage({ where: ({ body }) => body > 'a' }).body).toBe('b');
  expect(() => fake.expectMessage({ body: 'a' })).toThrow('but there are 2');
  expect(() => fake.expectMessage({ body: 'c' })).toThrow(/there are 0.*"a".*"b"/s);
  expect(() => fake.expectNoMessage({ body: 'b' })).toThrow('team-lead → alice (text): "b"');
  fake.expectNoMessage({ to: 'bob' });
});

test('a misspelt filter is refused, where it would match anything', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'hello' }] });
  await expect(fake.waitForMessage({ form: 'bob' })).rejects.toThrow(/message filter.*"form"/);
  await expect(fake.waitForTask({ status: 'done' })).rejects.toThrow(/task filter.*"status"/);
});

test.each([{}, { seed: 1 }, { onDisk: true }])('it all works under fake timers, with %o', async (options) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const fake = await fakeTeam({ bots: ['tool'], ...options });
  fake.member('alice').start({ onMessage: () => 'pong' });
  await using inbox = new InboxClient({ store: fake.store, team: fake.team, name: 'tool' });
  await inbox.send('alice', 'ping');
  expect((await inbox.waitFor({ from: 'alice' })).body).toBe('pong');
  await fake.waitForMessage({ type: 'idle_notification' });
  await expect(fake.waitForMessage({ from: 'bob' }, { timeoutMs: 20 })).rejects.toMatchObject({ code: 'TIMEOUT' });
});
