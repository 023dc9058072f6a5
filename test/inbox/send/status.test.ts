import { describe, expect, it } from 'vitest';
import { build } from '../../../src/index.js';
import { ALICE, bodies, crewWorld, entry, KINDS, withCode } from '../../support/worlds.js';

describe.each(KINDS)('receipts on %s', (kind) => {
  async function sentBehindAnother(options, message = 'ours') {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('older')]);
    const bob = world.inbox('bob', options);
    const receipt = await bob.send('alice', message);
    return { ...world, bob, receipt, overwrite: () => world.write(ALICE, [entry('older'), entry('theirs')]) };
  }

  it('follow a message from unread to read to gone, in any process', async () => {
    const { inbox, newStore, receipt, write, warned } = await sentBehindAnother();
    const status = () => inbox('other', { store: newStore() }).status(JSON.parse(JSON.stringify(receipt)));
    expect(await status()).toBe('unread');
    await inbox('alice').ack(receipt.id);
    expect(await status()).toBe('read');
    write(ALICE, [entry('later')]);
    expect([await status(), warned()]).toEqual(['gone', []]);
    await expect(inbox('bob').status({ id: 'x' })).rejects.toEqual(withCode('INVALID_INPUT'));
  });

  it.each([
    ['status', ({ bob, receipt }) => bob.status(receipt)],
    ['a later send', ({ bob }) => bob.send('alice', 'more')],
    ['a read', ({ bob }) => bob.read()],
    ['close', ({ bob }) => bob.close()],
  ])('make a loss a warning at %s, once', async (_, call) => {
    const world = await sentBehindAnother({ resendLost: false });
    world.overwrite();
    await call(world);
    expect(world.warned()).toEqual(['MESSAGE_LOST']);
    await world.bob.close();
    expect([world.warned(), await world.inbox('x').status(world.receipt)]).toEqual([['MESSAGE_LOST'], 'lost']);
  });

  it('are watched for a listener, with no further call', async () => {
    const { bob, receipt, overwrite, warned } = await sentBehindAnother();
    const lost = new Promise((resolve) => bob.once('lost', resolve));
    overwrite();
    expect(await lost).toMatchObject({ receipt, message: { body: 'ours', id: receipt.id }, resent: false });
    expect(warned()).toEqual([]);
  });

  it('bring a lost message back once with resendLost', async () => {
    const { bob, receipt, overwrite, inbox } = await sentBehindAnother({ resendLost: true });
    overwrite();
    expect(await Promise.all([bob.status(receipt), bob.status(receipt)])).toEqual(['unread', 'unread']);
    await bob.close();
    expect(bodies(await inbox('alice').read())).toEqual(['older', 'theirs', 'ours']);
  });

  it('hold up no other call while a resend waits for its lock', async () => {
    const { bob, overwrite, mkdir, remove, json } = await sentBehindAnother({ resendLost: true });
    overwrite();
    mkdir(`${ALICE}.lock`);
    await bob.send('team-lead', 'elsewhere');
    remove(`${ALICE}.lock`);
    await bob.close();
    expect(json(ALICE).at(-1).text).toBe('ours');
  });

  it('never call a shutdown request lost, since Claude Code takes it out of turn', async () => {
    const { bob, receipt, overwrite } = await sentBehindAnother(
      {},
      build.shutdownRequest({ from: 'bob', to: 'alice' }),
    );
    overwrite();
    expect(await bob.status(receipt)).toBe('gone');
  });
});
