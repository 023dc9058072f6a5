import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bodies, configPath, fakeTeam, generations, readJson, rosterOf } from '../support.js';

describe.each(generations)('with scripts of the %s generation', (generation) => {
  const team = (options) => fakeTeam({ generation, ...options });

  test('a teammate replies, and then tells the lead that it is idle', async () => {
    const fake = await team();
    fake.member('alice').start({ onMessage: ({ body }) => body.toUpperCase() });
    await fake.member('bob').send('alice', 'ping');
    const { payload } = await fake.waitForMessage({ to: 'team-lead', type: 'idle_notification' });
    fake.expectMessage({ from: 'alice', to: 'bob', body: 'PING' });
    expect(payload).toMatchObject({ from: 'alice', idleReason: 'available', summary: '[to bob] PING' });
    expect(payload.result).toBe(generation === 'old' ? undefined : 'PING');
  });

  test('a reply reaches the user only from an old teammate', async () => {
    const fake = await team({ bots: ['user'], messages: [{ to: 'alice', from: 'user', text: 'ping' }] });
    fake.member('alice').start({ onMessage: () => 'pong' });
    await fake.waitForMessage({ type: 'idle_notification' });
    expect(bodies(fake.messages({ to: 'user' }))).toEqual(generation === 'old' ? ['pong'] : []);
  });

  test('a teammate that agrees to shut down leaves the roster, and its tasks go free', async () => {
    const tasks = ['in_progress', 'completed'].map((status) => ({ subject: status, status, owner: 'alice' }));
    const fake = await team({ tasks });
    fake.member('alice').start();
    expect(await fake.lead.requestShutdown('alice')).toEqual({ approved: true });
    expect(rosterOf(fake)).toEqual(['team-lead', 'bob']);
    const after = (await fake.lead.listTasks()).map(({ status, owner }) => [status, owner]);
    expect(after).toEqual([
      ['pending', undefined],
      ['completed', 'alice'],
    ]);
  });

  test('an idle notice follows the agreement only from an old teammate', async () => {
    const fake = await team();
    fake.member('alice').start();
    await fake.lead.requestShutdown('alice');
    await fake.member('alice').stop();
    const types = fake.messages({ from: 'alice' }).map(({ payload }) => payload.type);
    expect(types).toEqual(['shutdown_approved', ...(generation === 'old' ? ['idle_notification'] : [])]);
  });

  test('a teammate takes mail in mid-turn, and then has one more turn for all of it', async () => {
    const fake = await team({ messages: [{ to: 'alice', text: 'first' }] });
    const alice = fake.member('alice');
    const isActive = () => readJson(fake, configPath(fake)).members[1].isActive;
    const seen = [];
    alice.start({
      async onMessage({ body }) {
        seen.push([body, isActive()]);
        for (const text of body === 'first' ? ['second', 'third'] : []) {
          while (!(await fake.lead.send('alice', text)));
          while (!bodies(alice.received).includes(text)) await new Promise(setImmediate);
        }
      },
    });
    await fake.waitForMessage({ type: 'idle_notification' }, { count: 2 });
    await alice.stop();
    expect(seen).toEqual(['first', 'second', 'third'].map((body) => [body, generation === 'current']));
    expect([fake.messages({ type: 'idle_notification' }).length, isActive()]).toEqual([2, false]);
  });

  test.each(['script', 'test'])('a plan from the %s ends a turn, and its answer starts one', async (asker) => {
    const fake = await team({ messages: asker === 'script' ? [{ to: 'alice', text: 'plan' }] : [] });
    const alice = fake.member('alice');
    fake.lead.start();
    alice.start({ onMessage: async () => void (await alice.requestPlanApproval('Do it')) });
    if (asker === 'test') await alice.requestPlanApproval('Do it');
    await fake.waitForMessage({ type: 'idle_notification' }, { count: 2 });
    await alice.stop();
    const types = fake.messages({ from: 'alice' }).map(({ payload }) => payload.type);
    expect(types).toEqual(['plan_approval_request', 'idle_notification', 'idle_notification']);
  });

  test('a teammate can refuse to shut down', async () => {
    const fake = await team();
    fake.member('alice').start({ onShutdown: ({ reason }) => ({ approved: false, reason: `not for ${reason}` }) });
    expect(await fake.lead.requestShutdown('alice', { reason: 'lunch' })).toEqual({
      approved: false,
      reason: 'not for lunch',
    });
    expect(rosterOf(fake)).toContain('alice');
  });

  test('the lead leaves an outside member on the roster', async () => {
    const fake = await team({ bots: ['bot'] });
    fake.member('bot').start();
    expect(await fake.lead.requestShutdown('bot')).toEqual({ approved: true });
    expect(rosterOf(fake)).toContain('bot');
    expect(fake.expectMessage({ type: 'shutdown_approved' }).payload).not.toHaveProperty('paneId');
  });

  test('the lead answers permission requests and plans', async () => {
    const fake = await team();
    fake.lead.start({
      onPermission: ({ tool_name }) => tool_name === 'Read',
      onPlan: () => ({ approved: false, reason: 'too vague' }),
    });
    const alice = fake.member('alice');
    const allowed = await alice.requestPermission('Read', { file: 'a' });
    expect(allowed).toMatchObject({ subtype: 'success', response: { updated_input: { file: 'a' } } });
    expect(await alice.requestPermission('Bash')).toMatchObject({ subtype: 'error' });
    expect(await alice.requestPlanApproval('Do it')).toMatchObject({ approved: false, feedback: 'too vague' });
  });

  test('a teammate can ask for permission in the middle of a turn', async () => {
    const fake = await team({ messages: [{ to: 'alice', text: 'go' }] });
    fake.lead.start();
    const alice = fake.member('alice');
    alice.start({ onMessage: async () => (await alice.requestPermission('Bash')).subtype });
    expect(await fake.waitForMessage({ from: 'alice', type: 'text' })).toMatchObject({ body: 'success' });
  });

  test('the lead takes the team with it on exit only if it is current, and the tasks stay', async () => {
    const fake = await team({ tasks: ['one'] });
    await fake.member('alice').send('bob', 'last words');
    await fake.lead.exit();
    expect(fake.fs.readdirSync(dirname(dirname(configPath(fake))))).toEqual(generation === 'old' ? [fake.team] : []);
    expect(Object.keys(fake.snapshot().tasks)).toEqual(['1']);
    fake.expectMessage({ body: 'last words' });
  });
});

test("the lead of a session's own team is deaf until it has spawned a teammate", async () => {
  const messages = [{ to: 'team-lead', from: 'bot', text: 'early' }];
  const fake = await fakeTeam({ team: 'session-0a1b2c3d', members: [], bots: ['bot'], messages });
  expect(await fake.lead.deliver()).toEqual([]);
  const carol = await fake.lead.spawn('carol', { prompt: 'Begin' });
  expect(bodies(await fake.lead.deliver())).toEqual(['early']);
  expect(bodies(await carol.deliver())).toEqual(['Begin']);
  expect(fake.member('carol')).toBe(carol);
  await expect(fake.lead.spawn('Carol')).rejects.toMatchObject({ code: 'MEMBER_EXISTS' });
});

test('a stopped stand-in leaves its inbox alone, and can start again with another script', async () => {
  const fake = await fakeTeam();
  const alice = fake.member('alice');
  alice.start({ onMessage: () => 'first' });
  expect(() => alice.start()).toThrow('started already');
  await alice.stop();
  await fake.lead.send('alice', 'ping');
  alice.start({ onMessage: () => 'second' });
  expect((await fake.waitForMessage({ from: 'alice' })).body).toBe('second');
});

test('what a script throws fails the next wait', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'go' }] });
  fake.member('alice').start({ onMessage: () => Promise.reject(new Error('oops')) });
  await expect(fake.waitForMessage({ from: 'alice' })).rejects.toThrow('The stand-in "alice" stopped: oops');
});

test('what a script throws fails close, if nothing else has told of it', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'go' }] });
  await new Promise((resolve) => {
    fake.member('alice').start({
      onMessage() {
        setImmediate(resolve);
        throw new Error('oops');
      },
    });
  });
  await expect(fake.close()).rejects.toThrow('oops');
});

test('close does not wait for a script that never returns', async () => {
  const fake = await fakeTeam({ messages: [{ to: 'alice', text: 'go' }] });
  await new Promise((resolve) => fake.member('alice').start({ onMessage: () => new Promise(() => resolve()) }));
  await fake.close();
  await expect(fake.lead.send('alice', 'hi')).rejects.toMatchObject({ code: 'CLOSED' });
});

test('a misspelt handler is refused', async () => {
  const fake = await fakeTeam();
  expect(() => fake.member('alice').start({ onMesage() {} })).toThrow(/onMesage/);
});
