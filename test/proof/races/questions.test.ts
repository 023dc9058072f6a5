import { expect, test } from 'vitest';
import { askSeveral, QUESTIONS } from '../../agents/support/questions.js';
import { forSeeds } from '../seeds.js';

test(
  'each of several questions to current Claude Code gets its own answer',
  () =>
    forSeeds(1000, async (seed) => {
      expect(await askSeveral(seed, 'current')).toEqual(QUESTIONS.map((text) => `re: ${text}`));
    }),
  900_000,
);

test(
  'each of several questions to old Claude Code, which repeats and drops mail, ends in an answer or an error',
  () =>
    forSeeds(1000, async (seed) => {
      for (const end of await askSeveral(seed, 'old'))
        if (typeof end !== 'string') expect(end).toMatchObject({ code: 'TURN_FAILED' });
    }),
  900_000,
);
