import type { Session } from '../find-session.js';

/** What the start of a session has to say. */
export interface StartReport {
  /** Added to the model's context. */
  forModel?: string | undefined;
  /** Shown on the person's screen. */
  forPerson?: string | undefined;
}

/** Runs at every `SessionStart` of a connected session, and twice at once if the hooks are in two settings files. */
export function startBots(_session: Session, _options: { cwd: string | undefined; bots: string[] }): Promise<StartReport> {
  return Promise.resolve({});
}
