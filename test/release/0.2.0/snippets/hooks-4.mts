import { evaluateHook } from 'agent-teams-sdk/hooks';

const payload = JSON.stringify({ hook_event_name: 'TaskCreated', task_id: '1', task_subject: 'misc' });
const outcome = await evaluateHook(payload, { TaskCreated: () => ({ block: 'Say what the task is.' }) });
console.log(outcome); // { exitCode: 2, stderr: 'Say what the task is.' }
