import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import lockfile from 'proper-lockfile';
import { describe, expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { createTeam, eventually, latch } from '../support/team.js';

const timeout = { code: 'TIMEOUT' };

/** Claude Code empties an inbox under its lock. Without the lock, a send that is under way would be reported as lost. */
async function emptyInbox(path) {
  const release = await lockfile.lock(path, { retries: { forever: true, minTimeout: 5, maxTimeout: 5 } });
  writeFileSync(path, '[]');
  await release();
}

describe.each(['older', 'newer'])('with a teammate that takes its mail as %s Claude Code does', (generation) => {
  async function withAlice() {
    const made = await createTeam();
    await made.store.addMember(made.team, { name: 'alice', backendType: 'tmux' });
    const inbox = made.inboxOf('alice');
    const lead = await made.startLead();
    const alice = {
      async take() {
        const message = await inbox.waitFor({});
        if (generation === 'older') await inbox.ack(message);
        else await emptyInbox(join(made.root, 'teams', made.team, 'inboxes', 'alice.json'));
        // Waiting makes the lead refresh, as it would in the second between two of Claude Code's polls.
        await lead.waitForIdle([]);
        return message;
      },
      say: (message) => inbox.send('team-lead', message),
      endTurn: (result) => inbox.send('team-lead', build.idleNotification({ from: 'alice', result })),
    };
    return { ...made, lead, alice };
  }

  test("ask gives her message, or the turn's result, or an empty string, one question at a time", async () => {
    const { lead, alice, inboxOf } = await withAlice();
    const answers = Promise.all(['a?', 'b?', 'c?'].map((question) => lead.ask('alice', question)));
    await alice.take();
    expect(await inboxOf('alice').read({ unread: true })).toEqual([]);
    await alice.say('message');
    await alice.endTurn('result of a');
    for (const result of ['result of b', undefined]) {
      await alice.take();
      await alice.endTurn(result);
    }
    expect(await answers).toEqual(['message', 'result of b', '']);
  });

  test("ask never takes an earlier turn's words", async () => {
    const { lead, alice } = await withAlice();
    await alice.say('from long ago');
    await lead.inbox.send('alice', 'Work on this');
    await alice.take();
    const answer = lead.ask('alice', 'And this?');
    await alice.take();
    await alice.say('about the work');
    await alice.endTurn('work done');
    await alice.endTurn('the answer');
    expect(await answer).toBe('the answer');
  });

  test('waitForIdle needs an empty inbox, and a notice since the last delivery', async () => {
    const { lead, alice } = await withAlice();
    await lead.waitForIdle();
    await lead.inbox.send('alice', 'Work');
    await expect(lead.waitForIdle('alice', { timeoutMs: 200 })).rejects.toMatchObject(timeout);
    await alice.take();
    await expect(lead.waitForIdle('alice', { timeoutMs: 200 })).rejects.toMatchObject(timeout);
    await alice.endTurn();
    await lead.waitForIdle();
  });

  test('an approved shutdown frees her tasks, takes her off the roster and ends an open question', async () => {
    const { lead, alice, tasks, member } = await withAlice();
    await tasks.create({ subject: 'a' });
    await tasks.claim('1', 'alice');
    const answer = lead.ask('alice', 'Hello?').catch((error) => error);
    await alice.take();
    const outcome = lead.requestShutdown('alice', { reason: 'Done' });
    const { payload } = await alice.take();
    expect(payload.reason).toBe('Done');
    await alice.say(build.shutdownApproved({ from: 'alice', requestId: payload.requestId }));

    expect(await outcome).toEqual({ approved: true });
    expect(await member('alice')).toBeUndefined();
    expect(await tasks.ready()).toHaveLength(1);
    expect(await answer).toMatchObject({ code: 'MEMBER_NOT_FOUND' });
  });
});

test('an approval from an earlier holder of the name removes no one', async () => {
  const { store, team, inboxOf, leadInbox, startLead, member } = await createTeam();
  await inboxOf('alice').send('team-lead', build.shutdownApproved({ from: 'alice', requestId: 'old' }));
  await store.addMember(team, { name: 'alice', joinedAt: Date.now() + 1 });
  const lead = await startLead();
  await eventually(async () => expect(await leadInbox.read({ unread: true })).toEqual([]));
  await lead.close();
  expect(await member('alice')).toBeDefined();
});

describe('with bots', () => {
  test('ask gives the reply to its own question, or an empty string', async () => {
    const { startLead, startBot } = await createTeam();
    const [lead, release] = [await startLead(), latch()];
    await startBot({
      onMessage: async ({ body }, { reply }) => (await release, body === 'quiet' || reply(`re: ${body}`)),
    });
    await lead.inbox.send('bot', 'earlier');
    const answers = Promise.all(['a', 'quiet', 'b'].map((question) => lead.ask('bot', question)));
    release.open();
    expect(await answers).toEqual(['re: a', '', 're: b']);
  });

  test('waitForIdle waits out a chain of messages between them, with no notices at all', async () => {
    const { startLead, startBot } = await createTeam();
    const lead = await startLead();
    let hops = 0;
    for (const [name, next] of [
      ['a', 'b'],
      ['b', 'a'],
    ]) {
      const bot = await startBot({
        name,
        idleNotices: false,
        onMessage: () => ++hops < 20 && bot.inbox.send(next, 'pass'),
      });
    }
    await lead.inbox.send('a', 'go');
    await lead.waitForIdle();
    expect(hops).toBe(20);
  });

  test('requestShutdown reports a refusal, and then an approval', async () => {
    const { startLead, startBot, member } = await createTeam();
    const lead = await startLead();
    await startBot({ onShutdown: ({ reason }) => reason === 'please' || { approved: false, reason: 'Say please' } });
    expect(await lead.requestShutdown('bot')).toEqual({ approved: false, reason: 'Say please' });
    expect(await lead.requestShutdown('bot', { reason: 'please' })).toEqual({ approved: true });
    expect(await member('bot')).toBeUndefined();
  });

  test('an interrupt aborts the running message handler, which is not tried again', async () => {
    const { startLead, startBot } = await createTeam();
    const [lead, entered, reasons] = [await startLead(), latch(), []];
    await startBot({
      async onMessage(_, { signal }) {
        await new Promise((resolve) => (signal.addEventListener('abort', resolve), entered.open()));
        reasons.push(signal.reason.message);
        throw signal.reason;
      },
    });
    await lead.inbox.send('bot', 'go');
    await entered;
    await lead.interrupt('bot', 'Stop');
    await lead.waitForIdle();
    expect(reasons).toEqual(['Stop']);
  });
});
