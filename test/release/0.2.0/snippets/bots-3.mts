import { Teammate, TeamStore } from 'agent-teams-sdk';

const bot: Teammate = new Teammate({
  store: new TeamStore(),
  team: 'review',
  name: 'deployer',
  async onTask(task, { signal }) {
    const plan = await bot.requestPlanApproval(`Deploy ${task.subject} to staging first.`, { signal });
    if (!plan.approved) throw new Error(plan.reason);
    const call = await bot.requestPermission({ toolName: 'Bash', input: { command: './deploy' } }, { signal });
    return call.approved ? 'deployed' : 'skipped';
  },
});
await bot.run();
