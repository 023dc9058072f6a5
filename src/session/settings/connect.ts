import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { TeamsError } from '../../errors.js';
import type { FileContext } from '../../files/file-context.js';
import { settingsFor, whyDisabled, whySkipped } from '../records/hook-obstacles.js';
import { projectSettingsPath, sessionHooksIn, userSettingsPath } from '../records/settings-file.js';
import { splitWords } from '../../platform/split-words.js';
import { sessionHooks } from '../records/session-hooks.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { quote } from '../../util/text.js';
import { SESSION_VARIABLES } from '../session-variables.js';
import { hideFromGit } from './git-ignore.js';
import { SettingsDraft } from './settings-draft.js';
import { RECORD_VARIABLE, undoRecordIn, type UndoRecord } from './undo-record.js';

/** Which settings file is meant: that of the project in `cwd`, or the user's, which lies in the store's root. */
export interface SettingsChoice {
  cwd: string;
  isUser: boolean;
}

export interface ConnectOptions extends SettingsChoice {
  node: string;
  script: string;
  /** The commands that replace the stored ones. With none, the stored ones stay. */
  bots: string[];
}

export interface SettingsChange {
  path: string;
  /** One sentence for each change. With none, the file was not written. */
  changes: string[];
}

export function openSettings(files: FileContext, { cwd, isUser }: SettingsChoice): Promise<SettingsDraft> {
  return SettingsDraft.open(files, isUser ? userSettingsPath(files.paths.root) : projectSettingsPath(cwd));
}

/** Claude Code fills in such a placeholder in a hook's arguments, and so could lead a bot into any opened project. */
const PLACEHOLDER = /\$\{CLAUDE_\w*\}/;

export function checkBotCommand(command: string): void {
  const [placeholder] = PLACEHOLDER.exec(command) ?? [];
  if (placeholder) {
    const message = `The command ${quote(command)} has ${placeholder}, which Claude Code may replace in each session.`;
    throw new TeamsError('INVALID_INPUT', message, { hint: 'Give the path in full, or from this folder.' });
  }
  splitWords(command);
}

function setVariables(draft: SettingsDraft, record: UndoRecord): string[] {
  const { env = {} } = draft.settings;
  return SESSION_VARIABLES.filter((name) => env[name] !== '1').map((name) => {
    record.was[name] = env[name] ?? null;
    draft.set(['env', name], '1');
    return `Set ${name} to 1${env[name] === undefined ? '' : `, from ${quote(env[name])}`}.`;
  });
}

/** Puts in the wanted hooks in place of the SDK's earlier ones, unless they are the same. */
export function setHooks(
  draft: SettingsDraft,
  record: Pick<UndoRecord, 'made'>,
  wanted: Record<string, unknown[]>,
): string[] {
  const entriesOf = (hooks: Record<string, unknown> = {}) =>
    sessionHooksIn({ hooks })
      .map(({ event, entry }) => ({ event, entry }))
      .sort((a, b) => a.event.localeCompare(b.event));
  if (isDeepStrictEqual(entriesOf(draft.settings.hooks), entriesOf(wanted))) return [];
  const verb = draft.removeSessionHooks().length > 0 ? 'Updated the' : 'Added';
  for (const [event, groups] of Object.entries(wanted)) {
    const others = draft.settings.hooks?.[event];
    if (Array.isArray(others)) {
      groups.forEach((group, at) => draft.set(['hooks', event, others.length + at], group));
    } else if (others === undefined) {
      draft.set(['hooks', event], groups);
      record.made.push(event);
    } else {
      const { path } = draft;
      const message = `In ${path}, ${quote(event)} in "hooks" is not an array.`;
      throw new TeamsError('CORRUPT_FILE', message, { path, hint: 'Mend or remove it.' });
    }
  }
  return [`${verb} hooks for ${Object.keys(wanted).join(', ')}.`];
}

/** Adds the hooks and variables by which an ordinary Claude Code session hears its mail and starts its bots. */
export async function connect(
  store: TeamStore,
  options: ConnectOptions,
): Promise<SettingsChange & { bots: string[]; cwd: string }> {
  const files = internalsOf(store);
  options.bots.forEach(checkBotCommand);
  if (!(await files.storage.stat(options.cwd))) {
    throw new TeamsError('IO_ERROR', `The folder ${options.cwd} does not exist.`, { path: options.cwd });
  }
  const draft = await openSettings(files, options);
  const { path, settings } = draft;
  const obstacle = whySkipped(draft) ?? whyDisabled(await settingsFor(files, options.isUser ? undefined : options.cwd));
  if (obstacle) throw new TeamsError('INVALID_INPUT', obstacle.problem, { path: obstacle.path, hint: obstacle.cure });
  const stored = sessionHooksIn(settings).find(({ bots }) => bots.length > 0);
  const keepsBots = options.bots.length === 0;
  const bots = keepsBots ? [...(stored?.bots ?? [])] : [...new Set(options.bots)];
  // The user's bots must not move to whichever project this runs in. A project's bots move with the project.
  const cwd = keepsBots && options.isUser && stored ? stored.cwd : options.cwd;
  if (cwd === undefined) {
    const hint = 'Run "connect --user" in their folder, with a --bot for each.';
    throw new TeamsError('INVALID_INPUT', `${path} names no folder for its bots.`, { path, hint });
  }

  const record = undoRecordIn(draft) ?? { v: 1, was: {}, made: [] };
  if (!(await files.storage.stat(dirname(path)))) record.made.push('folder');
  if (!draft.exists) record.made.push('file');
  if (draft.wasBlank) record.made.push('content');
  for (const key of ['env', 'hooks'].filter((each) => !settings[each])) {
    draft.set([key], {});
    record.made.push(key);
  }
  const changes = [
    ...setVariables(draft, record),
    ...setHooks(draft, record, sessionHooks({ node: options.node, script: options.script, cwd, bots })),
    ...(stored?.bots ?? []).filter((bot) => !bots.includes(bot)).map((bot) => `Removed the bot: ${bot}`),
    ...bots.filter((bot) => !stored?.bots.includes(bot)).map((bot) => `Added the bot: ${bot}`),
  ];
  if (!options.isUser) changes.push(...(await hideFromGit(files, path)));
  if (changes.length > 0) {
    if (!settings.env?.[RECORD_VARIABLE]) changes.push(`Noted in ${RECORD_VARIABLE} what "disconnect" will take out.`);
    draft.set(['env', RECORD_VARIABLE], JSON.stringify({ ...record, made: [...new Set(record.made)] }));
    await draft.save();
  }
  return { path, changes, bots, cwd };
}
