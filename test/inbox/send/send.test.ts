import { describe, expect, it } from 'vitest';
import { build } from '../../../src/index.js';
import { ALICE, bodies, crewWorld, emptyWorld, entry, KINDS, withCode } from '../../support/worlds.js';

describe.each(KINDS)('sending on %s', (kind) => {
  it('writes an entry that both generations accept', async () => {
    const { inbox, json, text } = await crewWorld(kind);
    const receipt = await inbox('bob').send('alice', 'hello', { summary: 'hi' });
    const { id, timestamp } = receipt;
    expect(json(ALICE)).toEqual([
      {
        from: 'bob',
        text: 'hello',
        summary: 'hi',
        timestamp,
        color: 'green',
        msgV: 1,
        msg_id: id,
        messageId: id,
        type: 'message',
        read: false,
      },
    ]);
    expect(text(ALICE)).toBe(JSON.stringify(json(ALICE), null, 2));
    expect(JSON.parse(JSON.stringify(receipt))).toStrictEqual(receipt);
  });

  it('keeps 1,000 concurrent sends in order', async () => {
    const { inbox } = await crewWorld(kind);
    const [bob, { signal }] = [inbox('bob'), new AbortController()];
    const texts = Array.from({ length: 1000 }, (_, index) => `m${index}`);
    await Promise.all(texts.map((text) => bob.send('alice', text, { signal })));
    expect(bodies(await inbox('alice').read())).toEqual(texts);
  });

  it('adds nothing for an id that is in the inbox', async () => {
    const { inbox, warned } = await crewWorld(kind);
    const bob = inbox('bob');
    const [first] = await Promise.all([bob.send('alice', 'one', { id: 'x' }), bob.send('alice', 'one', { id: 'x' })]);
    expect(await inbox('bob').send('alice', 'one', { id: 'x' })).toEqual(first);
    expect([bodies(await inbox('alice').read()), warned()]).toEqual([['one'], []]);
  });

  it('keeps a string text, and a payload structured', async () => {
    const { inbox } = await crewWorld(kind);
    const request = build.shutdownRequest({ from: 'bob', to: 'alice' });
    for (const message of [JSON.stringify(request), request]) await inbox('bob').send('alice', message);
    const [asText, asOrder] = await inbox('alice').read();
    expect([asText.payload.type, asText.body, asOrder.payload]).toEqual(['message', JSON.stringify(request), request]);
  });

  it('takes any sender, but only a member or the user as recipient', async () => {
    const { inbox, list } = await crewWorld(kind);
    await inbox('outsider').send('user', 'x');
    for (const typo of ['alcie', 'Alice']) {
      await expect(inbox('bob').send(typo, 'x')).rejects.toEqual(withCode('MEMBER_NOT_FOUND', /Did you mean "alice"/));
    }
    await expect(inbox('bob').send('../config', 'x')).rejects.toEqual(withCode('MEMBER_NOT_FOUND'));
    expect(list('teams/crew/inboxes')).toEqual(['user.json']);
  });

  it('takes an inbox that exists in a team with no config', async () => {
    const { inbox, write } = emptyWorld(kind);
    write(ALICE, []);
    await inbox('bob').send('alice', 'x');
    await expect(inbox('bob').send('carol', 'x')).rejects.toEqual(withCode('MEMBER_NOT_FOUND'));
    expect(bodies(await inbox('alice').read())).toEqual(['x']);
  });

  it('writes where Claude Code reads in a split team, and reads both folders', async () => {
    const { inbox, write, json } = emptyWorld(kind);
    write('teams/my-t-am/config.json', { name: 'My_Téam', members: [{ name: 'a.b' }] });
    write('teams/my-t-am/inboxes/a-b.json', [entry('assignment')]);
    await inbox('bob', { team: 'My_Téam' }).send('a.b', 'message');
    expect(json('teams/My_T-am/inboxes/a-b.json')).toHaveLength(1);
    const reader = inbox('a.b', { team: 'my-t-am' });
    const messages = await reader.read();
    expect(bodies(messages)).toEqual(['message', 'assignment']);
    await reader.ack(messages);
    expect(await reader.read({ unread: true })).toEqual([]);
  });

  it('broadcasts to everyone else, and reports each inbox that fails', async () => {
    const { inbox, write } = await crewWorld(kind);
    write(`${ALICE}.lock`, '');
    const { sent, failed } = await inbox('bob').broadcast('all');
    expect(sent.map(({ to }) => to)).toEqual(['team-lead']);
    expect(failed).toEqual([{ to: 'alice', error: withCode('IO_ERROR', /alice\.json\.lock is a plain file/) }]);
  });

  it('says who has a broadcast that was aborted half-way', async () => {
    const { inbox, mkdir } = await crewWorld(kind);
    mkdir(`${ALICE}.lock`);
    const controller = new AbortController();
    const sending = inbox('bob').broadcast('all', { signal: controller.signal });
    await inbox('team-lead').waitFor();
    controller.abort('why');
    expect(await sending).toMatchObject({
      sent: [{ to: 'team-lead' }],
      failed: [{ to: 'alice', error: { cause: 'why' } }],
    });
  });

  it("waits for a half-written roster by each call's own time", async () => {
    const { inbox, newStore, write, mkdir, text } = await crewWorld(kind);
    const config = text('teams/crew/config.json');
    mkdir('teams/crew/config.json.lock');
    write('teams/crew/config.json', '');
    await expect(inbox('bob').broadcast('hasty', { timeoutMs: 0 })).rejects.toEqual(
      withCode('LOCK_TIMEOUT', /Nothing was sent/),
    );
    const bob = inbox('bob', { store: newStore({ lockTimeoutMs: 10 }) });
    const patient = bob.send('alice', 'patient', { timeoutMs: Infinity });
    await expect(bob.send('alice', 'default')).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    write('teams/crew/config.json', config);
    await patient;
    expect(bodies(await inbox('alice').read())).toEqual(['patient']);
  });

  it('keeps a broadcast in order with the sends around it', async () => {
    const { inbox } = await crewWorld(kind);
    const bob = inbox('bob');
    await Promise.all([bob.send('alice', '1'), bob.broadcast('2'), bob.send('alice', '3')]);
    expect(bodies(await inbox('alice').read())).toEqual(['1', '2', '3']);
  });

  it('leaves the bytes of other entries as they are, and warns of one that Claude Code would trip over', async () => {
    const { inbox, write, text, warned } = await crewWorld(kind);
    const others = '[null, {"from":"x","text":"y","timestamp":"","big":12345678901234567890123,"sig":"\\u00e9"}';
    write(ALICE, `${others}]`);
    await inbox('bob').send('alice', 'new');
    expect(text(ALICE).startsWith(others)).toBe(true);
    expect([bodies(await inbox('alice').read()), warned()]).toEqual([['y', 'new'], ['INVALID_ENTRY']]);
  });

  it('refuses what is too large or too deep, and sends the rest', async () => {
    const { inbox, newStore } = await crewWorld(kind);
    const nested = (depth) => ({ type: 'unknown', value: JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`) });
    await expect(inbox('bob').send('alice', 'é'.repeat(2 ** 19 + 1))).rejects.toEqual(
      withCode('TOO_LARGE', /messageBytes/),
    );
    await expect(inbox('bob').send('alice', nested(65))).rejects.toEqual(withCode('TOO_LARGE', /limits.depth/));
    await inbox('bob').send('team-lead', nested(64));
    await inbox('bob').send('team-lead', 'x'.repeat(2 ** 20));
    const cramped = inbox('bob', { store: newStore({ limits: { fileBytes: 2000 } }) });
    const results = await Promise.allSettled(['x'.repeat(2000), 'fits'].map((text) => cramped.send('alice', text)));
    expect(results.map(({ reason }) => reason?.code)).toEqual(['TOO_LARGE', undefined]);
    await expect(cramped.send('team-lead', 'x')).rejects.toEqual(withCode('TOO_LARGE', /fileBytes/));
    expect(bodies(await inbox('alice').read())).toEqual(['fits']);
  });

  it.each([0, 1])(
    'fills an inbox of %i messages to the last byte of limits.fileBytes, and no further',
    async (count) => {
      const { inbox, newStore, write, text } = await crewWorld(kind);
      const sendWithin = (fileBytes) => {
        write(ALICE, Array(count).fill(entry('older')));
        return inbox('bob', { store: newStore({ limits: { fileBytes } }), resendLost: false }).send(
          'alice',
          '→'.repeat(1000),
        );
      };
      await sendWithin(10_000);
      const size = Buffer.byteLength(text(ALICE));
      await sendWithin(size);
      await expect(sendWithin(size - 1)).rejects.toEqual(withCode('TOO_LARGE', new RegExp(`${size} bytes`)));
    },
  );

  it('finishes what is under way on close, and refuses more', async () => {
    const { inbox, json } = await crewWorld(kind);
    const bob = inbox('bob');
    void bob.send('alice', 'last');
    await bob[Symbol.asyncDispose]();
    expect(json(ALICE)).toHaveLength(1);
    await expect(bob.send('alice', 'late')).rejects.toEqual(withCode('CLOSED'));
  });

  it("warns once that a session's lead with no teammate is not listening", async () => {
    const { inbox, write, warned } = emptyWorld(kind);
    write('teams/session-1/config.json', { members: [{ name: 'team-lead', backendType: 'in-process' }] });
    for (const text of ['a', 'b']) await inbox('bot', { team: 'session-1' }).send('team-lead', text);
    expect(warned()).toEqual(['LEAD_NOT_LISTENING']);
  });
});

it('gathers queued sends into one write, and spaces writes by minWriteIntervalMs', async () => {
  const writes = [];
  const step = (operation, path) =>
    void (operation === 'rename' && path.endsWith('alice.json') && writes.push(performance.now()));
  const bob = (await crewWorld('memory', { step })).inbox('bob', { minWriteIntervalMs: 100 });
  await Promise.all(['a', 'b', 'c'].map((text) => bob.send('alice', text)));
  await Promise.all(['d', 'e'].map((text) => bob.send('alice', text)));
  expect(writes).toHaveLength(2);
  expect(writes[1] - writes[0]).toBeGreaterThanOrEqual(95);
});
