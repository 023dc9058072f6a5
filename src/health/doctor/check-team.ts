import type { TeamPlace } from '../../files/config/config-files.js';
import { decode, parseJson } from '../../files/json/json-file.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { toFileName } from '../../protocol/names.js';
import { stemOf } from '../../protocol/paths.js';
import { readConfig, type TeamConfig } from '../../protocol/team-config.js';
import { botRecordsFolder, readBotRecords } from '../../session/records/bot-records.js';
import { counted, quote } from '../../util/text.js';
import { checkFolder } from './check-folder.js';
import { checkInboxes } from './check-inboxes.js';
import type { DoctorRun } from './doctor-run.js';

/** Reports the faults in a config that the SDK tolerates when it reads one. */
async function checkConfigFile(run: DoctorRun, home: string): Promise<void> {
  const path = run.files.paths.config(home);
  const found = await run.read(path, () => run.files.reader.tryRead(path, (raw) => parseJson(path, raw)));
  if (!found) return;
  if (decode(found.bytes) !== found.bytes) {
    const problem = 'It starts with a BOM. Claude Code may not read it: it reads no inbox or task that has one.';
    run.report({ code: 'WRONG_ENCODING', severity: 'note', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  }
  readConfig(found.value, home, (skipped) => {
    const problem = `The SDK cannot read ${skipped}, and acts as if it were not there.`;
    const cure = 'Mend or remove it in an editor.';
    run.report({ code: 'INVALID_MEMBER', severity: 'fault', path, problem, cure });
  });
}

function checkRoster(run: DoctorRun, home: string, { members, leadProcess }: TeamConfig): void {
  const path = run.files.paths.config(home);
  const owners = new Map<string, string>();
  for (const { name } of members) {
    const other = owners.get(toFileName(name));
    owners.set(toFileName(name), name);
    if (other === undefined) continue;
    const problem = `The members ${quote(other)} and ${quote(name)} share one inbox, so each takes the other's mail.`;
    const cure = 'Take one of them off the roster, and add it under another name.';
    run.report({ code: 'SHARED_INBOX', severity: 'fault', path, problem, cure });
  }
  if (leadProcess && livenessOf(leadProcess) === 'dead') {
    const problem = `The lead's process, ${leadProcess.pid}, has ended, so no one reads what is sent to the lead.`;
    const cure = 'Start the lead again, or delete the team with its inboxes and tasks.';
    run.report({
      code: 'DEAD_LEAD',
      severity: 'fault',
      path,
      problem,
      cure,
      command: run.command('team delete', home),
    });
  }
}

/** A bot that fails at its start never joins the roster, so only its record shows it. */
async function checkBots(run: DoctorRun, home: string): Promise<void> {
  const bots = (await run.read(botRecordsFolder(run.files, home), () => readBotRecords(run.files, home))) ?? [];
  for (const { command, log, problem: how = 'failed' } of bots.filter(({ state }) => state === 'failed')) {
    const cure = 'Read this log and mend the bot. It starts again with the next session.';
    run.report({ code: 'FAILED_BOT', severity: 'note', path: log, problem: `The bot ${quote(command)} ${how}.`, cure });
  }
}

async function checkSplit(run: DoctorRun, { name, folders, home }: TeamPlace, strayMail: number): Promise<void> {
  const { storage, paths } = run.files;
  // A folder that cannot be listed has its own finding.
  const list = (path: string) => storage.list(path).catch(() => undefined);
  const inUse = [];
  let lists = 0;
  for (const folder of folders) {
    const tasks = await list(paths.taskList(folder));
    if (tasks?.some(stemOf)) lists++;
    if (tasks ?? (await list(paths.team(folder)))) inUse.push(folder);
  }
  if (inUse.length < 2) return;
  const harms = [
    strayMail > 0 &&
      ` Teammates look for mail in the first, and the second holds ${counted(strayMail, 'unread message')}.`,
    lists > 1 && ' Both hold tasks, and each member sees only one list.',
  ].filter(Boolean);
  run.report({
    code: 'SPLIT_TEAM',
    severity: harms.length > 0 ? 'fault' : 'note',
    path: paths.config(home),
    problem: `Claude Code splits ${quote(name)} over the folders ${inUse.map(quote).join(' and ')}.${harms.join('')}`,
    cure: 'Make the team again under a name of only a-z, 0-9 and "-".',
  });
}

/** Checks a team's config and inboxes. */
export async function checkTeam(run: DoctorRun, place: TeamPlace): Promise<void> {
  const { home, folders, config } = place;
  if (config) {
    await checkConfigFile(run, home);
    checkRoster(run, home, config);
    await checkBots(run, home);
  }
  let strayMail = 0;
  for (const folder of folders) {
    await checkFolder(run, run.files.paths.team(folder));
    const unread = await checkInboxes(run, place, folder);
    if (folder !== folders[0]) strayMail += unread;
  }
  if (config) await checkSplit(run, place, strayMail);
}
