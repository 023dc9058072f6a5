import { expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { emptyRoot } from '../support.js';

test('send marks a reply and quiet mail, and only when asked to', async () => {
  const { run, store } = emptyRoot();
  await run('team create crew');
  await run('send team-lead plain');
  await run('send team-lead marked --reply-to question-1 --no-wake');
  const mail = await new InboxClient({ store, team: 'crew', name: 'team-lead' }).read();
  expect(mail.map(({ body, replyTo, wake }) => [body, replyTo, wake])).toEqual([
    ['plain', undefined, undefined],
    ['marked', 'question-1', false],
  ]);
});
