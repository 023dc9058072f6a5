import { describe, expect, it, vi } from 'vitest';
import { build } from '../../../src/index.js';
import { ALICE, crewWorld, entry, KINDS, withCode } from '../../support/worlds.js';

const nextBody = async (loop) => (await loop.next()).value.body;

describe.each(KINDS)('consuming on %s', (kind) => {
  it('gives each unread message once, old then new, and the unacked ones again next time', async () => {
    const { inbox, write } = await crewWorld(kind);
    write(ALICE, [entry('read', { read: true }), entry('old')]);
    const alice = inbox('alice');
    const seen = [];
    for await (const message of alice.messages()) {
      seen.push(message.body);
      if (message.body === 'last') break;
      if (message.body === 'new') await alice.ack(message);
      void inbox('bob').send('alice', message.body === 'old' ? 'new' : 'last');
    }
    const again = alice.messages();
    expect([...seen, await nextBody(again), await nextBody(again)]).toEqual(['old', 'new', 'last', 'old', 'last']);
    await again.return();
  });

  it('drops a repeat of a message that it has just handled', async () => {
    const { inbox, write, json } = await crewWorld(kind);
    const alice = inbox('alice');
    const loop = alice.messages();
    write(ALICE, [entry('first', { msg_id: 'x' })]);
    await alice.ack((await loop.next()).value);
    write(ALICE, [entry('first', { msg_id: 'x' }), entry('second')]);
    expect((await alice.waitFor()).body).toBe('second');
    expect([await nextBody(loop), json(ALICE)[0].read]).toEqual(['second', true]);
    await loop.return();
  });

  it("drops nothing else: not an id that it never had, another sender's, or an entry's twin", async () => {
    const { inbox, write } = await crewWorld(kind);
    const alice = inbox('alice');
    const loop = alice.messages();
    await alice.ack('early');
    const twins = [entry('twin'), entry('twin'), entry('twin')];
    for (const entries of [
      [entry('a', { msg_id: 'early' })],
      [entry('b', { msg_id: 'early', from: 'user' })],
      twins,
      twins,
    ]) {
      write(ALICE, entries);
      for (const { text } of entries) {
        const { value } = await loop.next();
        expect(value.body).toBe(text);
        await alice.ack(value);
        await alice.archive();
      }
    }
    await loop.return();
  });

  it('ends quietly on close, and throws on abort, timeout and the end of the team', async () => {
    const { inbox, store } = await crewWorld(kind);
    const [alice, controller] = [inbox('alice'), new AbortController()];
    const outcome = (client, options) =>
      client
        .messages(options)
        .next()
        .catch((error) => error);
    const [closed, aborted, deleted] = [
      outcome(alice),
      outcome(alice, { signal: controller.signal }),
      outcome(inbox('bob')),
    ];
    expect(await outcome(alice, { timeoutMs: 20 })).toEqual(withCode('TIMEOUT'));
    controller.abort('why');
    await alice.close();
    await store.delete('crew', { force: true });
    expect([await closed, await aborted, await deleted]).toEqual([{ done: true }, 'why', withCode('TEAM_NOT_FOUND')]);
  });

  describe('waitFor', () => {
    it('looks at unread history first, and acks nothing', async () => {
      const { inbox, write, json } = await crewWorld(kind);
      write(ALICE, [entry('a', { read: true }), entry('b', { from: 'user' }), entry('c')]);
      expect((await inbox('alice').waitFor({ from: 'bob', timeoutMs: 0 })).body).toBe('c');
      expect(json(ALICE)[2].read).toBe(false);
    });

    it('finds the answer to a request, also if it was read on arrival', async () => {
      const { inbox, write } = await crewWorld(kind);
      const answer = (requestId) =>
        entry(JSON.stringify(build.permissionDenied({ requestId, reason: 'no' })), { read: true });
      write(ALICE, [{ ...answer('mine'), read: false, from: 'stranger' }]);
      // Once it has turned the stranger down, the wait has begun.
      const where = ({ from }) => (
        from === 'stranger' && write(ALICE, [answer('other'), answer('mine')]),
        from === 'bob'
      );
      const waiting = inbox('alice').waitFor({ type: 'permission_response', requestId: 'mine', where });
      expect((await waiting).payload.request_id).toBe('mine');
    });

    it.each([{ request_id: 'r' }, { where: async () => false }])(
      'refuses %j, which would match anything',
      async (filter) => {
        const { inbox, write } = await crewWorld(kind);
        write(ALICE, [entry('x')]);
        await expect(inbox('alice').waitFor(filter)).rejects.toEqual(withCode('INVALID_INPUT'));
      },
    );

    it('says what it waited for', async () => {
      const alice = (await crewWorld(kind)).inbox('alice');
      const closed = alice.waitFor({ where: () => false }).catch((error) => error);
      const waiting = alice.waitFor({ type: 'shutdown_request', from: 'bob', timeoutMs: 10 });
      await expect(waiting).rejects.toEqual(
        withCode('TIMEOUT', /type shutdown_request from "bob" in the inbox of "alice"/),
      );
      await expect(alice.waitFor({ from: 'bob' }, { timeoutMs: 10 })).rejects.toEqual(withCode('TIMEOUT'));
      await alice.close();
      expect(await closed).toEqual(withCode('CLOSED'));
    });
  });
});

it('waitFor finds a message that arrives and is acked before its first look', async () => {
  const gate = {};
  const { inbox, write } = await crewWorld('memory', { step: () => gate.pause });
  gate.pause = new Promise((resolve) => (gate.resume = resolve));
  const waiting = inbox('alice').waitFor();
  const began = Date.now();
  await vi.waitUntil(() => Date.now() > began, { timeout: 60_000, interval: 1 });
  write(ALICE, [entry('history', { read: true }), entry('quick', { read: true, timestamp: new Date().toISOString() })]);
  gate.resume();
  expect((await waiting).body).toBe('quick');
});
