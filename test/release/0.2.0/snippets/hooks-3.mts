import { Teammate, TeamStore } from 'agent-teams-sdk';
import type { Gates } from 'agent-teams-sdk/hooks';

declare const gates: Gates;
await new Teammate({ store: new TeamStore(), team: 'review', name: 'fixer', gates, onTask: () => 'fixed' }).run();
