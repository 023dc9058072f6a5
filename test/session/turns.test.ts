import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mailFolderOf } from '../../src/session/saved-hand-overs.js';
import { doubtsOf, forgetCarried } from '../../src/session/turns.js';
import { scratchFolder } from '../support/scratch.js';

test("a turn's mail is not doubted if the hook for its end runs just after the next prompt's", async () => {
  const session = { root: scratchFolder(), team: 'session-1', process: { pid: 1 } };
  mkdirSync(mailFolderOf(session), { recursive: true });
  writeFileSync(join(mailFolderOf(session), '1-1.txt.with-one'), 'green');
  const doubts = doubtsOf(session);
  forgetCarried(session, 'one');
  expect(await doubts).toEqual([]);
});
