import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { reviewTeam } from '../support.js';

test("schema describes the SDK's own files, and refuses what Claude Code would refuse", async () => {
  const { run, json, root, tasks } = await reviewTeam();
  await tasks.create({ subject: 'Lint' });
  await tasks.assign('1', 'alice', { by: 'team-lead' });
  const schema = await json('schema');
  expect(JSON.parse((await run('schema')).stdout)).toEqual(schema);
  const fits = (name, value) =>
    z.fromJSONSchema({ $defs: schema.$defs, $ref: `#/$defs/${name}` }).safeParse(value).success;
  const read = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));
  const [entry] = read('teams/review/inboxes/alice.json');

  for (const [name, value, required] of [
    ['teamConfig', read('teams/review/config.json'), 'members'],
    ['task', read('tasks/review/1.json'), 'description'],
    ['inboxEntry', entry, 'timestamp'],
    ['message', JSON.parse(entry.text), 'taskId'],
  ]) {
    expect(fits(name, { ...value, addedLater: 1 }), name).toBe(true);
    expect(fits(name, { ...value, [required]: undefined }), name).toBe(false);
  }
  expect([[entry], {}].map((value) => z.fromJSONSchema(schema).safeParse(value).success)).toEqual([true, false]);
});
