import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { atMost, inTurns, newTeam, printTable, root, timed } from './support.js';

const ROUNDS = 15;
const cwd = fileURLToPath(new URL('../..', import.meta.url));
const { bin } = JSON.parse(readFileSync(`${cwd}/package.json`, 'utf8'));
// A variable such as NODE_EXTRA_CA_CERTS adds the same time to every process, and so would flatter the ratios.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_')));
const node = (args) => () => timed(() => execFileSync(process.execPath, args, { cwd, env }));
const evaluating = (code) => node(['--input-type=module', '-e', code]);

export async function startup() {
  const { team, path, remove } = await newTeam();
  const { bare, send, zod, sdk } = await inTurns(ROUNDS, {
    bare: node(['-e', '0']),
    send: node([bin['agent-teams'], 'send', 'alice', 'Hello', '--root', root, '--team', team]),
    zod: evaluating("import 'zod';"),
    sdk: evaluating("import 'agent-teams-sdk';"),
  });
  const arrived = JSON.parse(readFileSync(path, 'utf8')).length;
  if (arrived !== ROUNDS) throw new Error(`${arrived} of the command's ${ROUNDS} messages arrived.`);
  await remove();
  printTable('A process from its start to its exit, median ms', [
    { Process: 'agent-teams send', Time: send, Against: 'node -e 0', 'Its time': bare, Ratio: atMost(send / bare, 4) },
    { Process: 'An import', Time: sdk, Against: 'zod alone', 'Its time': zod, Ratio: atMost(sdk / zod, 1.6) },
  ]);
}
