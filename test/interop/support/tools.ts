import { use } from './model.js';

/** The tool calls whose input differs between the generations. */
export function toolsOf({ old }) {
  const send = (oldInput, input) => use('SendMessage', old ? oldInput : input);
  return {
    tell: (to, text) =>
      send(
        { type: 'message', recipient: to, content: text, summary: 'A note' },
        { to, message: text, summary: 'A note' },
      ),
    askToShutDown: (to, reason) =>
      send(
        { type: 'shutdown_request', recipient: to, content: reason },
        { to, message: { type: 'shutdown_request', reason } },
      ),
    /** A step that answers the shutdown request in its input. */
    answerShutdown: (approve, reason?) => (input) => {
      const response = { type: 'shutdown_response', request_id: /shutdown-\d+@[\w-]+/.exec(input)[0], approve };
      return send({ ...response, content: reason }, { to: 'team-lead', message: { ...response, reason } });
    },
    /** A step of a current lead that approves the plan in its input. */
    approvePlanOf: (to) => (input) => {
      const request_id = /plan_approval-\d+@[\w-]+@[\w-]+/.exec(input)[0];
      return use('SendMessage', { to, message: { type: 'plan_approval_response', request_id, approve: true } });
    },
    /** Three steps. The first fails, and so learns the file in which the plan is expected. */
    submitPlan: (content) => [
      use('ExitPlanMode', {}),
      (input) => use('Write', { file_path: /\/\S+\/plans\/[\w-]+\.md/.exec(input)[0], content }),
      use('ExitPlanMode', {}),
    ],
    touch: (file) => use('Bash', { command: `touch ${file}`, description: 'Make a file' }),
  };
}
