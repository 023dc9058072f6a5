import { expectTypeOf, test } from 'vitest';
import { Teammate, type TaskContext, type TeammateOptions, type TeamStore } from '../../../src/index.js';

declare const base: { store: TeamStore; name: string };
declare const runtime: NonNullable<TeammateOptions['runtime']>;

test('a teammate has either handlers or a runtime', () => {
  new Teammate({ ...base, runtime });
  new Teammate({ ...base, onTask: (_, context) => expectTypeOf(context).toEqualTypeOf<TaskContext>() });
  // @ts-expect-error The runtime gets the tasks.
  new Teammate({ ...base, runtime, onTask: () => 'done' });
  // @ts-expect-error The runtime gets the messages.
  new Teammate({ ...base, runtime, onMessage: () => undefined });
});
