import { createFakeTeam } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ members: ['alice'] });
const task = await fake.lead.createTask({ subject: 'Fix the build' });
await fake.lead.updateTask(task.id, { owner: 'alice' });
const [assignment] = await fake.member('alice').deliver();
console.log(assignment?.payload.type); // task_assignment
await fake.close();
