// An agent to be killed: `stuck-agent.js ROOT TEAM bot`, `… staller` or `… lead [EXECUTABLE]`. It prints once it is under way.
import { readFileSync, writeSync } from 'node:fs';
import { TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';

const [root, team, role, executable] = process.argv.slice(2);
const store = new TeamStore({ root, fsync: false });
const hang = () => new Promise(() => console.log('stuck'));

if (role === 'bot') {
  await new Teammate({ store, team, name: 'bot', claim: () => true, onTask: hang, onMessage: hang }).run();
} else if (role === 'staller') {
  // Blocks its event loop until its stdin ends.
  const onTask = () => (writeSync(1, 'stuck\n'), readFileSync(0), 'late');
  const onWarning = ({ message }) => console.log(message);
  const options = { store: new TeamStore({ root, onWarning }), team, name: 'staller', leaseMs: 100 };
  await new Teammate({ ...options, claim: () => true, onTask }).run();
} else {
  const lead = new TeamLead({ store, team });
  await lead.start();
  console.log(JSON.stringify(executable ? await lead.spawn({ name: 'alice', executable }) : {}));
}
