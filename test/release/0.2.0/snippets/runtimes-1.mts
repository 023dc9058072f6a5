import { TeamLead, TeamStore } from 'agent-teams-sdk';
import { acp, headlessClaude } from 'agent-teams-sdk/runtimes';

const lead = new TeamLead({ store: new TeamStore(), team: 'review', onPermission: () => false });
await lead.start();
try {
  await lead.spawn({ name: 'alice', runtime: headlessClaude() });
  await lead.spawn({ name: 'codex', runtime: acp({ command: 'codex-acp' }), claim: () => true });
  console.log(await lead.ask('alice', 'What does src/auth.ts do?'));
  console.log(lead.usage());
} finally {
  await lead.close();
}
