import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { build, InboxClient, TaskQueue } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { crewWorld } from '../support/worlds.js';

function run(...args) {
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', env: { HOME: scratchFolder() } });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** The locks that were held when a new process loaded zod for this work. */
async function locksAtLoad(work) {
  const { store, root } = await crewWorld('disk');
  await store.keepHistory('crew');
  await new TaskQueue({ store, team: 'crew' }).create({ subject: 'Review' });
  const bob = new InboxClient({ store, team: 'crew', name: 'bob' });
  for (const id of ['read', 'unread']) await bob.send('alice', build.shutdownRequest({ from: 'bob' }), { id });
  await new InboxClient({ store, team: 'crew', name: 'alice' }).ack('read');
  return run(fileURLToPath(new URL('zod-user.mjs', import.meta.url)), work, root);
}

it.each(['import', 'send', 'broadcast', 'archive', 'repair'])('zod is not loaded for this work: %s', async (work) => {
  expect(await locksAtLoad(work)).toBe('not loaded');
});

it.each(['ack', 'claim', 'assign', 'removeMember', 'delete'])('%s loads zod while it holds no lock', async (work) => {
  expect(await locksAtLoad(work)).toEqual([]);
});

const evaluate = (code) => run('--input-type=module', '-e', code);
const IS_OWN_COPY = 'Object.getPrototypeOf(taskSchema) === z.ZodObject.prototype';

it.each([
  ['imports', "import { z } from 'zod';"],
  [
    'imports the other entries and',
    "import 'agent-teams-sdk/runtimes'; import 'agent-teams-sdk/testing'; import { z } from 'zod';",
  ],
  ['requires', "import module from 'node:module'; const { z } = module.createRequire(import.meta.url)('zod');"],
])('a program that %s zod gets schemas from that very copy', (_, loading) => {
  expect(evaluate(`import { taskSchema } from 'agent-teams-sdk'; ${loading} console.log(${IS_OWN_COPY});`)).toBe(true);
});

it.each([0, 1, 3, 10])('a first use disturbs no import of zod that began %i turns ago', (turns) => {
  const program = `
    import { taskSchema } from 'agent-teams-sdk';
    const importing = import('zod');
    for (let turn = 0; turn < ${turns}; turn++) await new Promise(setImmediate);
    const isValid = taskSchema.safeParse({}).success;
    const { z } = await importing;
    const { error } = z.array(taskSchema).safeParse([7]);
    console.log(JSON.stringify([isValid, error instanceof z.ZodError, z.toJSONSchema(taskSchema).type]));`;
  expect(evaluate(program)).toEqual([false, true, 'object']);
});

const PARSE = `parseMessage('{"type": "message", "content": "Hello"}').type`;

it.each(['', "import 'zod';"])(
  "a test's stubs of fs and path neither disturb the first use, nor see it: %j",
  (first) => {
    const program = `${first}
    import fs from 'node:fs';
    import path from 'node:path';
    import { parseMessage } from 'agent-teams-sdk';
    let calls = 0;
    const stub = (fs.readFileSync = fs.realpathSync = path.resolve = () => (calls++, '{"from": "bob"}'));
    console.log(JSON.stringify([${PARSE}, calls, fs.readFileSync === stub]));`;
    expect(evaluate(program)).toEqual(['message', 0, true]);
  },
);

it('schemas work where the installed zod is out of reach at their first use', () => {
  const project = scratchFolder();
  const modules = join(project, 'node_modules');
  for (const name of ['dist', 'package.json'])
    cpSync(name, join(modules, 'agent-teams-sdk', name), { recursive: true });
  for (const name of ['eventemitter3', 'zod']) symlinkSync(resolve('node_modules', name), join(modules, name));
  const program = `
    import { rmSync } from 'node:fs';
    import { parseMessage, taskSchema } from 'agent-teams-sdk';
    rmSync(${JSON.stringify(modules)}, { recursive: true });
    console.log(JSON.stringify([${PARSE}, taskSchema.partial().safeParse({ id: 1 }).error.issues[0].message]));`;
  writeFileSync(join(project, 'program.mjs'), program);
  expect(run(join(project, 'program.mjs'))).toEqual(['message', expect.stringContaining('expected string')]);
});
