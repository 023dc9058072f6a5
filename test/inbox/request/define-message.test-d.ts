import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import { defineMessage, type InboxClient, type InboxMessage, type StandardSchema } from '../../../src/index.js';

declare const inbox: InboxClient;
declare const message: InboxMessage;

test('a sender gives the input of a schema, and a receiver gets its output', () => {
  const count = defineMessage(
    'count',
    z.string().transform((text) => text.split(' ')),
    { reply: z.number().transform((time) => new Date(time)) },
  );
  expectTypeOf(inbox.request('bot', count, 'a b')).toEqualTypeOf<Promise<Date>>();
  expectTypeOf(count.parse(message)).toEqualTypeOf<string[] | undefined>();
  count.handler((words) => {
    expectTypeOf(words).toEqualTypeOf<string[]>();
    return words.length;
  });
  // @ts-expect-error The value is the schema's input.
  void inbox.request('bot', count, ['a']);
  // @ts-expect-error A handler returns the input of the reply's schema.
  count.handler(() => new Date());
});

test('any Standard Schema will do, and with no reply schema a request gives undefined', () => {
  const note = defineMessage('note', {} as StandardSchema<string, number>);
  expectTypeOf(note.parse(message)).toEqualTypeOf<number | undefined>();
  expectTypeOf(inbox.request('bot', note, 'a')).toEqualTypeOf<Promise<undefined>>();
});
