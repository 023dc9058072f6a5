/** The hidden key under which a `RuntimeHost` holds its teammate's storage. A scripted runtime finds its fake team by it. */
export const HOST_STORAGE = Symbol.for('agent-teams-sdk.hostStorage');
