import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { compile } from './compile.js';
import { brokenLinks, pagesIn } from './manual.js';

const snippets = pagesIn('.').flatMap(({ path, text }) =>
  [...text.matchAll(/^```(ts|js)\n(.*?)^```$/gms)].map(({ 1: language, 2: code, index }) => ({
    // In the checkout, where the package's name leads to its own build.
    file: resolve(`${path}-line-${text.slice(0, index).split('\n').length}.m${language}`),
    code,
  })),
);

it('every snippet type-checks against the build', () => {
  const codes = new Map(snippets.map(({ file, code }) => [file, code]));
  expect(codes.size).toBeGreaterThan(5);
  expect(compile([...codes.keys()], codes).errors()).toBe('');
});

/** What an `@example` may use without importing or making it. */
const GIVEN = `
  import { spawn } from 'node:child_process';
  import * as z from 'zod';
  import { build, defineMessage, defineTask, doctor, InboxClient, isTeamsError, launchCommand, parseMessage, PermanentError,
    TaskQueue, TeamLead, Teammate, TeamStore, TeamWatcher, UnavailableError, type Envelope } from 'agent-teams-sdk';
  import { evaluateHook } from 'agent-teams-sdk/hooks';
  import { acp, command, headlessClaude, worktrees, type Runtime } from 'agent-teams-sdk/runtimes';
  import { createFakeTeam, scriptedRuntime } from 'agent-teams-sdk/testing';
  declare const store: TeamStore, inbox: InboxClient, tasks: TaskQueue, lead: TeamLead, bot: Teammate;
  declare const entry: Envelope, error: unknown, signal: AbortSignal;
  const lint = defineMessage('lint', z.object({ path: z.string() }), { reply: z.object({ problems: z.number() }) });
`;

it('every example in a doc comment type-checks against the build', () => {
  const codes = new Map();
  for (const path of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'))) {
    const text = readFileSync(`src/${path}`, 'utf8');
    for (const { 1: lines, index } of text.matchAll(/^ *\* ```ts\n(.*?)^ *\* ```$/gms)) {
      const code = lines.replace(/^ *\* ?/gm, '');
      const file = resolve(`src/${path}-line-${text.slice(0, index).split('\n').length}.mts`);
      codes.set(file, code.startsWith('import') ? code : `${GIVEN}async () => {\n${code}};`);
    }
  }
  expect(codes.size).toBeGreaterThan(20);
  expect(compile([...codes.keys()], codes).errors()).toBe('');
});

it("the README's bot is the example that the tests run", () => {
  expect(snippets[0].code).toBe(readFileSync('examples/lint-bot.js', 'utf8'));
});

it('every link leads to a file, and to a heading in it', () => {
  expect(brokenLinks('.')).toEqual([]);
});
