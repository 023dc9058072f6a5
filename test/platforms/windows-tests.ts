import { expect, it } from 'vitest';

/** The tests of windows-program.mjs. `play` runs one of its scenarios. */
export function windowsTests(play) {
  it('a command runtime finds a batch file on PATH, and gives it its arguments as text', async () => {
    const args = ['-y', 'a b', 'a" & echo b', '<a|b>^', '(a)', '!PATH!', '', 'c d\\', 'a=b;c,d', 'Grüße'];
    expect(await play('batch', JSON.stringify(args))).toMatchObject({ status: 'completed', result: args });
  });

  it('an argument that cmd.exe would change fails the task, with the reason', async () => {
    const { failure } = await play('batch', JSON.stringify(['%PATH%']));
    expect(failure.error).toMatch(/batch file, which cannot be given a "%"/);
  });

  it('the example gate blocks only while the tests fail', async () => {
    expect(await play('exampleGate')).toMatchObject([
      { status: 2, stderr: expect.stringContaining('1 of 3 failed') },
      { status: 0 },
    ]);
  });

  it("launchCommand's hooks work with no sh", async () => {
    expect(await play('hooks')).toEqual({
      hasSh: false,
      namesItsParent: true,
      calls: [
        { status: 2, stderr: 'Halt, grüß dich.' },
        { status: 0, stderr: '' },
      ],
      filesLeft: [],
    });
  });

  it('a send outlasts a reader that holds the inbox open', async () => {
    expect(await play('heldInbox')).toEqual(['first', 'second']);
  });

  it('a team is found by its folder in another case', async () => {
    expect(await play('find')).toBe('crew');
  });

  it('closing a bot ends all that its batch file started, and nothing else', async () => {
    expect(await play('close')).toEqual(['bystander']);
  });

  it("killing a bot's process ends all that its batch file started, and nothing else", async () => {
    expect(await play('killHost')).toEqual(['bystander']);
  });

  it('a live bot is known without PowerShell, and a dead one restarts although a stranger has its id', async () => {
    expect(await play('reusedId')).toEqual({
      whileAlive: { outcome: 'MEMBER_EXISTS', listings: 0 },
      filesLeft: [],
      afterReuse: { outcome: 'joined', listings: 1 },
      strangerRuns: true,
    });
  });

  it('prune identifies and ends a bot that has outlived its lead', async () => {
    expect(await play('prune')).toEqual({ status: 0, stderr: '', botRuns: false, teams: [] });
  });

  it('what a program leaves running is ended when it exits', async () => {
    expect(await play('leftover')).toEqual({ pid: expect.any(Number), stayed: false });
  });
}
