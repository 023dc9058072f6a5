import { isTeamsError, problemOf, type TeamsError } from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import { shellWord } from '../../platform/shell-quote.js';
import { defaultRoot } from '../../protocol/paths.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { TentativeFinding } from './finding.js';

/** One pass over all the files, and what it found. */
export class DoctorRun {
  readonly findings: TentativeFinding[] = [];
  /** The identity of each lock that a live writer holds, by its path. */
  readonly heldLocks = new Map<string, string>();

  constructor(
    readonly files: Files,
    readonly wait: WaitOptions,
  ) {}

  report(finding: TentativeFinding): void {
    this.findings.push(finding);
  }

  /** Runs a read of `path` once no write is in progress. A failed read becomes a finding, and the run goes on. */
  async read<T>(path: string, attempt: () => Promise<T>): Promise<T | undefined> {
    this.wait.signal?.throwIfAborted();
    try {
      return await this.files.locker.settle(this.wait, attempt);
    } catch (error) {
      if (!isTeamsError(error) || error === this.wait.signal?.reason) throw error;
      this.reportError(path, error);
      return undefined;
    }
  }

  reportError(path: string, error: TeamsError, cure = 'Mend it in an editor, or move it away.'): void {
    // A finding has fields of its own for the path and the cure, so its problem repeats neither. The hint for a file
    // that is too large stays, since it names a second way out.
    const sentence = error.code === 'TOO_LARGE' ? error.message : problemOf(error);
    const problem = sentence.startsWith(`${path} `) ? `It${sentence.slice(path.length)}` : sentence;
    if (error.code === 'LOCK_TIMEOUT') this.reportBusy(path);
    else if (error.code === 'CORRUPT_FILE')
      this.report({ code: 'DAMAGED_FILE', severity: 'fault', path, problem, cure });
    else {
      const cure =
        error.code === 'TOO_LARGE' ? 'Move it away.' : 'Check its kind and its permissions, or move it away.';
      this.report({ code: 'UNREADABLE_FILE', severity: 'fault', path, problem, cure });
    }
  }

  reportBusy(path: string): void {
    const problem = 'A write was in progress for as long as doctor waited, so what it touches is not checked.';
    this.report({ code: 'NOT_CHECKED', severity: 'note', path, problem, cure: 'Run doctor again.' });
  }

  /** A command line for a cure. It names the root, so that pasting it cannot reach a team of that name elsewhere. */
  command(verb: string, team: string | undefined, operand?: string, ...flags: string[]): string {
    const { root } = this.files.paths;
    const option = (name: string, value: string) => (value.startsWith('-') ? [`${name}=${value}`] : [name, value]);
    const teamOption = team === undefined ? [] : option('--team', team);
    const options = [...flags, ...teamOption, ...(root === defaultRoot() ? [] : option('--root', root))];
    const words = operand?.startsWith('-') ? [...options, '--', operand] : [operand ?? [], options].flat();
    return `agent-teams ${verb} ${words.map(shellWord).join(' ')}`;
  }
}
