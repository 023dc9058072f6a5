import fc from 'fast-check';
import { expect, test } from 'vitest';
import { paint, toJson, widthOf, wrap } from '../../src/cli/render/styled-text.js';
import { table } from '../../src/cli/render/table.js';
import { reviewTeam } from './support.js';

const NASTY = 'a\x1b[2J\x07\r\x7f\x9b\x85\u202e\u2066\u2028z';
const CONTROL = /(?!\n)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/u;
const VIEWS = ['list', 'status', 'inbox alice', 'task list', 'task show 1', 'task claim 1 --team review', 'doctor'];

async function teamSaying(text) {
  const team = await reviewTeam();
  const members = [
    { name: 'alice', color: text },
    { name: text, color: 'constructor' },
  ];
  team.put('teams/review/config.json', { description: text, members });
  await team.inboxOf(text).send('alice', text, { summary: text });
  await team.inboxOf(text).send('alice', { type: 'unknown', value: { type: text } });
  await team.tasks.create({ subject: text, description: text, metadata: { [text]: text } });
  await team.tasks.claim('1', text);
  return team;
}

test('no control character in a file or an argument reaches the terminal, and JSON keeps them all', async () => {
  const { run, json } = await teamSaying(NASTY);
  for (const argv of [...VIEWS, [NASTY], ['send', `${NASTY}x`, 'hi', '--team', 'review']]) {
    const words = typeof argv === 'string' ? argv.split(' ') : argv;
    for (const form of [[], ['--json']]) {
      const { stdout, stderr } = await run([...words, ...form]);
      expect(stdout + stderr).toContain('2J');
      expect(stdout + stderr).not.toMatch(CONTROL);
    }
  }
  expect((await json('inbox alice'))[0]).toMatchObject({ from: NASTY, body: NASTY });
});

test("a line break in a name or a text cannot make a line that looks like the command's own", async () => {
  const { run } = await teamSaying('x\r\nFORGED');
  for (const argv of VIEWS) expect((await run(argv)).stdout).not.toMatch(/^\s*FORGED/m);
});

test.each([24, 40])('at %i columns no line is too wide', async (columns) => {
  const { run } = await teamSaying('日本語 and 🎉 in a text that is a good deal longer than the terminal');
  for (const argv of VIEWS.filter((each) => each !== 'doctor')) {
    const { stdout, stderr } = await run(argv, { columns, env: { NO_COLOR: '1' } });
    const widths = (stdout + stderr).split('\n').map((line) => widthOf([line]));
    expect(Math.max(...widths), argv).toBeLessThanOrEqual(columns);
  }
});

test.each([
  [{ columns: 80 }, true],
  [{ columns: 80, env: { NO_COLOR: '' } }, true],
  [{ columns: 80, env: { NO_COLOR: '1' } }, false],
  [{ columns: 80, env: { TERM: 'dumb' } }, false],
  [{}, false],
  [{ env: { FORCE_COLOR: '1' } }, true],
  [{ env: { FORCE_COLOR: '1', NO_COLOR: '1' } }, false],
])('with %j, colour is %s', async (options, hasColor) => {
  const { stdout } = await (await reviewTeam()).run('status', options);
  expect(stdout.includes('\x1b')).toBe(hasColor);
});

test('widths are in cells', () => {
  expect(['abc', '日本', '🎉', 'e\u0301', '👩‍💻', '\x1b'].map((text) => widthOf([text]))).toEqual([3, 4, 2, 1, 2, 4]);
});

const texts = fc.array(fc.constantFrom(' ', ' ', 'a', 'word', '日', '🎉', '\x1b', '\t', '\n'), { size: 'medium' });

test('wrapping fits and drops only spaces; a table fits', () => {
  fc.assert(
    fc.property(texts, fc.integer({ min: 4, max: 60 }), (parts, width) => {
      const line = [parts.join('')];
      const lines = wrap(line, width);
      const ink = (spans) => paint(spans, false).replaceAll(' ', '');
      expect(ink(lines.flat())).toBe(ink(line));
      for (const each of [...lines, ...table([[line, [], line], [['a']]], width)]) {
        expect(widthOf(each)).toBeLessThanOrEqual(width);
      }
    }),
  );
});

test('safe JSON parses to the same value', () => {
  fc.assert(fc.property(fc.string({ unit: 'binary' }), (text) => JSON.parse(toJson(text + NASTY)) === text + NASTY));
});

test("in a narrow terminal a task's remarks give way before its state and subject", async () => {
  const { run, tasks } = await reviewTeam();
  await tasks.create({ subject: 'Lint the code' });
  await tasks.create({ subject: 'Ship it today', blockedBy: ['1'] });
  const { stdout } = await run('task list', { columns: 32, env: { NO_COLOR: '1' } });
  expect(stdout).toBe('#1  ready    Lint the code\n#2  blocked  Ship it today (wai…\n');
});
