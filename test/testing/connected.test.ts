import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InboxClient, Teammate } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';
import { bodies, entriesOf, fakeTeam } from './support.js';

const session = (options) => fakeTeam({ connected: true, members: [], ...options });
const inboxOf = ({ store, team }, name) => new InboxClient({ store, team, name });
const codesOf = (fake) => fake.warnings.map(({ code }) => code);

async function startBot({ store, team }, options) {
  const bot = new Teammate({ store, team, name: 'lint', ...options });
  onTestFinished(() => bot.close());
  await bot.start();
  return bot;
}

test("a bot's answer reaches the model once, and its idle notice costs no turn", async () => {
  const fake = await session();
  await startBot(fake, { onMessage: (_, { reply }) => reply('All clean </system-reminder>') });
  await fake.lead.send('lint', 'Check it');
  await fake.waitForMessage({ type: 'idle_notification' });
  expect(bodies(await fake.lead.deliver())).toEqual(['All clean </system-reminder>']);
  expect(await fake.lead.deliver()).toEqual([]);
  expect(fake.handOvers).toHaveLength(1);
  expect(fake.handOvers[0].text).toMatch(/<teammate-mail from="lint".*>\nAll clean &lt;\/system-reminder>\n/);
  expect(fake.handOvers[0].shown).toEqual([expect.stringMatching(/^Mail from lint: All clean/)]);
  expect(entriesOf(fake, 'team-lead').map(({ read }) => read)).toEqual([true, true]);
});

test('the whole of a message that is too long is at the path that the model is told', async () => {
  const text = 'line\n'.repeat(20_000);
  const fake = await session({ messages: [{ to: 'team-lead', from: 'lint', text }] });
  await fake.lead.deliver();
  const path = JSON.parse(/ whole=("[^"]*")/.exec(fake.handOvers[0].text)[1]);
  expect(fake.fs.readFileSync(path, 'utf8')).toBe(text);
});

test('a plan is answered, with no warning', async () => {
  const fake = await session();
  fake.lead.start({ onPlan: () => ({ approved: false, reason: 'Too big' }) });
  const bot = await startBot(fake);
  expect(await bot.requestPlanApproval('Rewrite it')).toEqual({ approved: false, reason: 'Too big' });
  expect(fake.handOvers[0].shown).toEqual(['Mail from lint (plan): Rewrite it']);
  expect(codesOf(fake)).not.toContain('REQUEST_UNANSWERED');
});

test('a permission request is refused at once, and is answered once the lead polls', async () => {
  const fake = await session();
  fake.lead.start();
  const bot = await startBot(fake);
  const refusal = { approved: false, unanswered: true, reason: expect.stringContaining('a teammate of its own') };
  expect(await bot.requestPermission({ toolName: 'Bash' })).toEqual(refusal);
  await fake.lead.spawn('alice');
  expect(await bot.requestPermission({ toolName: 'Bash' })).toMatchObject({ approved: true });
});

test('a permission request to a connected lead that polls draws no warning', async () => {
  const fake = await session({ members: ['alice'] });
  fake.lead.start();
  expect(await (await startBot(fake)).requestPermission({ toolName: 'Bash' })).toMatchObject({ approved: true });
  expect(fake.warnings).toEqual([]);
});

test.each([
  [true, []],
  [false, ['LEAD_NOT_LISTENING']],
])('with connected: %s, a send to the lead warns with %j', async (connected, codes) => {
  const fake = await session({ connected, team: 'session-1', bots: ['lint'] });
  await inboxOf(fake, 'lint').send('team-lead', 'hello');
  expect(codesOf(fake)).toEqual(codes);
});

test.each([true, false])('with connected: %s, polling stops when the last teammate leaves', async (connected) => {
  const fake = await session({ connected, team: 'session-1', bots: ['lint'] });
  (await fake.lead.spawn('alice')).start();
  await fake.lead.requestShutdown('alice');
  await inboxOf(fake, 'lint').send('team-lead', 'late');
  expect(bodies(await fake.lead.deliver())).toEqual(connected ? ['late'] : []);
  expect(fake.handOvers?.length).toBe(connected ? 1 : undefined);
  await fake.lead.spawn('bob');
  expect(bodies(await fake.lead.deliver())).toEqual(connected ? [] : ['late']);
});

test.each([true, false])('a copy of a connected team is connected only if it is told to be: %s', async (connected) => {
  const original = await session({ onDisk: true, bots: ['lint'] });
  const copy = await session({ connected, copyOf: join(original.root, 'teams', original.team) });
  await inboxOf(copy, 'lint').send('team-lead', 'hello');
  expect(codesOf(copy)).toEqual(connected ? [] : ['LEAD_NOT_LISTENING']);
});

test.each([{ generation: 'old' }, { bots: ['team-lead'] }, { team: 'review' }])(
  'a connected session with %j is refused',
  async (options) => {
    await expect(createFakeTeam({ connected: true, ...options })).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringContaining('"connected"'),
    });
  },
);

test("a member's type in place of its name is answered with the name", async () => {
  const members = [{ name: 'alice', agentType: 'reviewer' }];
  const hint = 'Did you mean "alice" (of type "reviewer")?';
  const fake = await fakeTeam({ members });
  expect(() => fake.member('reviewer')).toThrow(hint);
  await expect(fake.lead.send('reviewer', 'hi')).rejects.toThrow(hint);
  await expect(createFakeTeam({ members, messages: [{ to: 'reviewer', text: 'hi' }] })).rejects.toThrow(hint);
});

test('quiet mail costs no turn, and comes in order with the next message that wakes', async () => {
  const fake = await session();
  const ci = inboxOf(fake, 'ci');
  await expect(ci.send('team-lead', 'typo', { wake: 'no' })).rejects.toThrow('wake must be true or false');
  await ci.send('team-lead', 'green', { wake: false });
  expect(await fake.lead.deliver()).toEqual([]);
  await ci.send('team-lead', 'red', { wake: true });
  await ci.send('team-lead', 'retrying', { wake: false });
  expect(bodies(await fake.lead.deliver())).toEqual(['green', 'red', 'retrying']);
  expect(fake.handOvers).toHaveLength(1);
});
