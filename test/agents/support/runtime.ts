/** A runtime in this process whose turns are `act`. It records its turns and its sessions. */
export function runtimeOf(act, extras = {}) {
  const runtime = {
    name: 'in-process',
    turns: [],
    sessions: [],
    async start(host) {
      const session = {
        hasEnded: false,
        isClosed: false,
        modes: [],
        async runTurn(turn, { signal }) {
          runtime.turns.push(turn);
          const output = await act(turn, { host, signal, session });
          return typeof output === 'string' ? { text: output } : output;
        },
        setPermissionMode: async (mode) => void session.modes.push(mode),
        close: async () => void (session.isClosed = true),
        ...extras,
      };
      runtime.sessions.push(session);
      return session;
    },
  };
  return runtime;
}
