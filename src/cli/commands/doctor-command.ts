import { doctor } from '../../health/doctor/doctor.js';
import type { Finding } from '../../health/doctor/finding.js';
import { liveSessions } from '../../session/session-status.js';
import { counted } from '../../util/text.js';
import type { Command } from '../command.js';
import { connectionState } from '../render/show-status.js';
import { bold, dim, styled, wrap, type Line } from '../render/styled-text.js';

function findingLines({ severity, code, path, problem, cure, command }: Finding, width: number): Line[] {
  return [
    [styled(severity === 'fault' ? 'red' : 'yellow', severity), ' ', bold(code)],
    // A path and a command stay on one line, so that they can be copied.
    [`  ${path}`],
    ...wrap([`  ${problem}`], width),
    ...wrap(['  ', dim('Cure: '), cure], width),
    ...(command ? [['    ', styled('cyan', command)]] : []),
    [],
  ];
}

export const doctorCommand: Command = {
  name: 'doctor',
  summary: 'Find what is damaged, stuck or about to be lost',
  details:
    'With no --team it checks all teams and task lists. It changes nothing, and exits with 1 if it finds a fault.',
  examples: ['agent-teams doctor', 'agent-teams doctor --team review --json'],
  async run({ args, store, out, host }) {
    const team = args.get('team');
    const findings = await doctor({ store, team, cwd: host.cwd() });
    const sessions = out.isJson ? [] : await liveSessions(store, team);
    const faults = findings.filter(({ severity }) => severity === 'fault').length;
    const counts = `${counted(faults, 'fault')} and ${counted(findings.length - faults, 'note')}`;
    const verdict = `${findings.length > 0 ? counts : 'Nothing is wrong'} in ${team ?? store.root}.`;
    // A mistyped --root must not pass for a healthy one.
    const isEmpty = findings.length === 0 && (await store.list()).length + (await store.taskLists()).length === 0;
    await out.print(findings, (width) => [
      ...findings.flatMap((finding) => findingLines(finding, width)),
      ...sessions.map(({ name, isConnected }) => [name, '  ', connectionState(isConnected)]),
      [isEmpty ? `There are no teams or tasks to check in ${store.root}.` : verdict],
    ]);
    return faults > 0 ? 'failed' : undefined;
  },
};
