import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { installPacked, PLATFORMS, runLogged } from './platforms.js';
import { windowsTests } from './windows-tests.js';

const scratch = mkdtempSync(join(tmpdir(), 'agent-teams-platforms-'));
const newFolder = () => mkdtempSync(join(scratch, 'folder-'));
const upTo = (length) => Array.from({ length }, (_, n) => n);

let program;
beforeAll(async () => {
  program = await installPacked(scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

describe.each(PLATFORMS)('on $name', ({ prepare, system = process.platform, isBundle }) => {
  let prepared;
  beforeAll(async () => {
    prepared = await prepare(newFolder(), program);
  });
  afterAll(() => prepared?.stop?.());

  async function run(command, args) {
    const cwd = newFolder();
    const env = { PATH: process.env.PATH, HOME: cwd, LISTINGS_LOG: join(cwd, 'listings'), ...prepared.env };
    await runLogged([...command, ...args], { cwd, env, timeout: 100_000 });
    const { platform, result } = JSON.parse(readFileSync(join(cwd, 'result.json'), 'utf8'));
    expect(platform).toBe(system);
    return result;
  }
  const play = (...args) => run(prepared.command, args);

  it('three processes lose no message, and claim each task once', async () => {
    const { bodies, claimed, statuses } = await play('contention');
    expect(bodies).toHaveLength(30);
    for (const name of ['a', 'b', 'c']) {
      expect(bodies.filter((body) => body.startsWith(name))).toEqual(upTo(10).map((n) => `${name} ${n}`));
    }
    expect(claimed.sort((a, b) => a - b)).toEqual(upTo(12).map((n) => String(n + 1)));
    expect(statuses).toEqual(Array(12).fill('completed'));
  });

  // Under wine the poll does much of this. Wine's recursive watch leaves out the folders that are older than the watch,
  // and a folder's birth time moves with each new entry, so the SDK takes it for a new folder and watches it anew.
  it('the watcher reports what another process writes, and lets the team be deleted', async () => {
    expect(await play('watcher')).toEqual({
      seen: [
        ['first', 'first'],
        ['second', 'second'],
      ],
      teams: [],
    });
  });

  it("a bot's name is held while it lives, and after a crash it restarts and finishes its task", async () => {
    expect(await play('crash')).toEqual({
      whileAlive: 'MEMBER_EXISTS',
      closeReason: 'closed',
      status: 'completed',
      result: 'done in the second life',
    });
  });

  it('a command runtime gives its program the task, and its argument as text', async () => {
    const argument = 'a "b" & %PATH% $HOME \\';
    expect(await play('runtime', argument)).toEqual({ subject: 'Grüße', argument });
  });

  it('a gate blocks with its reason, and lets the task pass after maxBlocks', async () => {
    expect(await play('gate')).toMatchObject([
      { code: 2, stderr: expect.stringContaining('Lint is not done') },
      { code: 0 },
    ]);
  });

  it('a bot that loses its task to its own synchronous work does not blame sleep', async () => {
    expect(await play('stall')).toMatch(/lost task 1 to other: it stalled (or was stopped )?for longer/);
  });

  if (system === 'win32') windowsTests((...args) => run(prepared.windowsCommand, args));

  // The command is the installed package's, and no part of a user's bundle.
  if (!isBundle) {
    it('the command makes a team, sends and reads', async () => {
      expect(await play('command')).toEqual(['Grüße & "more"']);
    });
  }
});
