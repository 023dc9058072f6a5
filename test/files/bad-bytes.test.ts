import { expect, test } from 'vitest';
import { ALICE, bodies, crewWorld, entry, withCode } from '../support/worlds.js';

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const inboxText = (text) => JSON.stringify([entry('TEXT')]).replace('TEXT', text);

test.each([
  ['little', (bytes) => bytes],
  ['big', (bytes) => bytes.swap16()],
])('an inbox in %s-endian UTF-16 keeps its text through a send', async (_, order) => {
  const world = await crewWorld('memory');
  world.write(ALICE, order(utf16(inboxText('é 😀 \uFFFD'))));
  await world.inbox('bob').send('alice', 'new');
  expect([bodies(await world.inbox('alice').read()), world.warned()]).toEqual([['é 😀 \uFFFD', 'new'], []]);
});

test('a UTF-16 inbox with half a character is copied before a send converts it', async () => {
  const world = await crewWorld('memory');
  world.write(ALICE, utf16(inboxText('\uD83D')));
  await world.inbox('bob').send('alice', 'new');
  expect(world.warned()).toEqual(['FILE_REPAIRED']);
  expect(world.list('teams/crew/inboxes')).toEqual(['alice.json', expect.stringContaining('.corrupt-')]);
});

test('a UTF-16 config with half a character is not rewritten', async () => {
  const world = await crewWorld('memory');
  const path = 'teams/crew/config.json';
  world.write(path, utf16(world.text(path).replace('{', '{"note": "\uD83D",')));
  await expect(world.store.addMember('crew', { name: 'carol' })).rejects.toThrow(withCode('CORRUPT_FILE', /UTF-16/));
});
