import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const program = fileURLToPath(new URL('heap-cases.js', import.meta.url));
const refused = (count) => Array(count).fill('TOO_LARGE').join(' ');

// Each word is how one call of the case in `heap-cases.js` ends. For a file, they are a read, a write and `doctor`.
test.each([
  ['texts of 300 MB', refused(5)],
  ['a value of 300 MB', refused(4)],
  ['a value that grows sixfold as JSON', refused(4)],
  ['nested shared references', refused(4)],
  ['one text a million times', refused(4)],
  ['an array of a billion holes', refused(4)],
  ['many tasks with one large description', refused(1)],
  ['an inbox of 6 MB of {}', 'TOO_LARGE TOO_LARGE done'],
  ['an inbox of 1 MB of {}', 'done done done'],
  ['a torn inbox of 1 MB of {}', 'CORRUPT_FILE TOO_LARGE done'],
  ['an inbox of opening brackets', 'CORRUPT_FILE done done'],
  ['an entry that holds millions of {}', 'TOO_LARGE TOO_LARGE done'],
  ['a payload that holds millions of {}', 'done done done'],
  ['messages that are too large together', refused(1)],
  ['a task that holds millions of {}', 'TOO_LARGE TOO_LARGE done'],
  ['a task of 150 MB', 'TOO_LARGE TOO_LARGE done'],
  ['a task of 60 MB', 'done TOO_LARGE done'],
  ['a claim of a task of 66 MB', 'done'],
  ['a config that holds millions of {}', 'TOO_LARGE TOO_LARGE done'],
  ['a config of 200,000 empty members', 'TOO_LARGE TOO_LARGE done'],
  ['a config of 60 MB', 'done TOO_LARGE done'],
  ['a task with a million wrong ids', 'CORRUPT_FILE CORRUPT_FILE done'],
  ['tasks that are too large together', refused(2)],
  ['an archive that is too large', refused(1)],
  ['a description of 40 MB', 'done done done done'],
])('under a heap of 256 MB, the process survives %s', async (name, outcomes) => {
  const args = ['--max-old-space-size=256', program, scratchFolder(), name];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout.trim()).toBe(outcomes);
});
