/** With both set to 1, a session has a team and its model has the task tools. */
export const SESSION_VARIABLES = ['CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS', 'CLAUDE_CODE_ENABLE_TODO_TOOLS'];
