import type { Runtime } from 'agent-teams-sdk/runtimes';

export const shouter: Runtime = {
  name: 'shouter',
  start: async () => ({
    runTurn: async ({ prompt }) => ({ text: prompt.toUpperCase() }),
    close: async () => {},
  }),
};
