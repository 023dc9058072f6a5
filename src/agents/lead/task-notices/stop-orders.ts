import type { AgentContext } from '../../shared/agent-context.js';
import { readMarker } from '../../shared/interrupts.js';

/**
 * Tells Claude Code teammates to stop, each time in one way only. A message waits for the end of the turn, so a busy
 * teammate gets an interrupt. If its turn ends with no further tool call, the interrupt gives way to a message.
 */
export class StopOrders {
  /** The text of the interrupt that waits for each teammate. */
  readonly #waiting = new Map<string, string>();

  constructor(
    private readonly agent: AgentContext,
    private readonly send: (name: string, text: string) => void,
  ) {}

  async give(name: string, text: string, isBusy: boolean): Promise<void> {
    const { storage, paths, team } = this.agent;
    const file = paths.interrupt(team, name);
    const canInterrupt = isBusy && (await storage.stat(paths.session(team, name))) && !(await storage.stat(file));
    if (canInterrupt) {
      await storage.replace(file, Buffer.from(text));
      this.#waiting.set(name, text);
    } else this.send(name, text);
  }

  /** Sends as a message each interrupt that another has replaced, or whose teammate is no longer busy. */
  async update(isBusy: (name: string) => boolean): Promise<void> {
    const { storage, paths, team } = this.agent;
    for (const [name, text] of this.#waiting) {
      const file = paths.interrupt(team, name);
      const found = await readMarker(this.agent, file);
      if (found === text && isBusy(name)) continue;
      if (found === text) await storage.remove(file);
      this.#waiting.delete(name);
      if (found !== undefined) this.send(name, text);
    }
  }
}
