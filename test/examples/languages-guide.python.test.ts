import { execFile, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const guide = readFileSync('docs/other-languages.md', 'utf8');
const blocks = (language) =>
  [...guide.matchAll(/^```(\w+)\n([^]*?)^```/gm)].flatMap(([, kind, text]) => (kind === language ? text : []));
const [worker, lead, lister] = blocks('python');

test("the guide's worker and lead are the examples", () => {
  const codeOf = (name) => readFileSync(`examples/${name}`, 'utf8').split('"""\n')[1];
  expect([worker, lead]).toEqual([codeOf('worker.py'), codeOf('lead.py')]);
});

test("the guide's commands print what it says", async () => {
  const [home, cwd] = [scratchFolder(), scratchFolder()];
  for (const [name, text] of Object.entries({ worker, lead, lister })) writeFileSync(join(cwd, `${name}.py`), text);
  // This link stands for the guide's first command, which installs the package.
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(resolve('dist/cli/bin.js'), join(cwd, 'node_modules/.bin/agent-teams'));
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, npm_config_offline: 'true' } };
  const run = async (line) => {
    const running = promisify(execFile)('sh', ['-c', line], options);
    onTestFinished(() => void running.child.kill());
    return (await running).stdout;
  };
  const [, create, work, add, wait, show, leadIt] = blocks('sh').join('').split('\n');

  await run(create);
  const working = spawn('sh', ['-c', work], { ...options, stdio: 'ignore', detached: true });
  onTestFinished(() => void process.kill(-working.pid, 'SIGKILL'));
  await run(add);
  await run(wait);
  expect(await run(show)).toContain(/with the result `(.*?)`/.exec(guide)[1]);
  expect(await run(leadIt)).toBe(blocks('text')[0]);
  expect((await run('python3 lister.py')).match(/^\d completed \{'lines': \d+\}$/gm)).toHaveLength(3);
}, 120_000);
