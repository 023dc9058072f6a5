import { expect, test } from 'vitest';
import { alignedForAcks } from '../../../src/files/inbox/in-place-acks.js';
import { parseInbox } from '../../../src/files/inbox/inbox-parse.js';
import { ALICE, crewWorld, entry, withCode } from '../../support/worlds.js';

test.each([1000, 1001])('acks never take a full inbox over limits.fileBytes (texts of %i)', async (size) => {
  const entries = Array.from({ length: 600 }, (_, at) => entry('x'.repeat(size), { messageId: `m${at}` }));
  const text = JSON.stringify(entries, null, 2);
  const world = await crewWorld('memory', { limits: { fileBytes: text.length } });
  world.write(ALICE, text);
  // The first of these cannot be changed in place, so its ack lays the file out anew.
  const crossing = [...text.matchAll(/false,\s+"messageId": "(\w+)"/g)].filter(({ index }) => index % 512 > 507);
  const alice = world.inbox('alice');
  for (const [, id] of crossing) await alice.ack(id);
  expect(crossing.length).toBeGreaterThan(1);
  expect(await alice.read({ unread: true })).toHaveLength(600 - crossing.length);
});

test.each([0, 1, 2, 3])('laying out entries whose fields all cross a sector keeps the data (%i)', (drift) => {
  const textOf = (sizes) =>
    JSON.stringify(
      sizes.map((size, at) => entry('x'.repeat(size), { messageId: `m${at}` })),
      null,
      2,
    );
  const [first, second] = [...textOf([0, 0]).matchAll(/false/g)].map(({ index }) => index);
  // The fields fall on bytes 508 to 511 of their sectors, in an order that `drift` chooses.
  const places = Array.from({ length: 9 }, (_, at) => 508 + ((at * drift + (at >> 2)) % 4));
  const text = textOf(
    places.map((place, at) => (at ? 512 + place - places[at - 1] - (second - first) : place - first)),
  );
  const placesIn = (json) => [...json.matchAll(/false/g)].map(({ index }) => index % 512);
  expect(placesIn(text)).toEqual(places);

  const { bytes, entries } = alignedForAcks(parseInbox('inbox', Buffer.from(text)));
  expect([bytes.length, JSON.parse(bytes)]).toEqual([text.length, JSON.parse(text)]);
  expect(entries).toEqual(parseInbox('inbox', bytes).entries);
  expect(placesIn(String(bytes)).filter((place) => place > 507)).toEqual([]);
});

test('an ack that would have to add its field to a full inbox is refused, and the inbox stays readable', async () => {
  const text = JSON.stringify([entry('x'.repeat(2000), { read: undefined, messageId: 'm' })], null, 2);
  const world = await crewWorld('memory', { limits: { fileBytes: text.length } });
  world.write(ALICE, text);
  await expect(world.inbox('alice').ack('m')).rejects.toThrow(withCode('TOO_LARGE', /raise limits.fileBytes/));
  expect([world.text(ALICE), world.list('teams/crew/inboxes')]).toEqual([text, ['alice.json']]);
});
