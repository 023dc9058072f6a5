import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';

// A test that forgets its `root`, and any process that it starts, lands here and not in the user's own teams.
const home = mkdtempSync(join(tmpdir(), 'agent-teams-home-'));
process.env.HOME = home;
process.env.USERPROFILE = home;
for (const name of Object.keys(process.env)) {
  if (/^(CLAUDE|ANTHROPIC)/.test(name)) Reflect.deleteProperty(process.env, name);
}

afterAll(() => {
  // The next file may run in this process.
  vi.unstubAllEnvs();
  vi.useRealTimers();
  rmSync(home, { recursive: true, force: true });
});
