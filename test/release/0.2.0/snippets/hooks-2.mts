import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runHook } from 'agent-teams-sdk/hooks';

const report = join(process.env.CLAUDE_PROJECT_DIR ?? '.', 'REPORT.md');
await runHook(
  { TeammateIdle: () => (existsSync(report) ? undefined : { block: 'Write REPORT.md before you stop.' }) },
  { maxBlocks: 3 },
);
