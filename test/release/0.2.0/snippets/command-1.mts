import { doctor, TeamStore } from 'agent-teams-sdk';

const findings = await doctor({ store: new TeamStore(), team: 'review' });
for (const { severity, path, problem, cure } of findings) console.log(`${severity}: ${path}: ${problem} ${cure}`);
