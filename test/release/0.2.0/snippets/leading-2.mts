import { TeamLead, TeamStore } from 'agent-teams-sdk';

const lead: TeamLead = new TeamLead({
  store: new TeamStore(),
  team: 'review',
  async onProblem(problem) {
    if (problem.type === 'death') await lead.spawn({ name: problem.member });
    else console.error(problem.member, problem.reason);
  },
});
