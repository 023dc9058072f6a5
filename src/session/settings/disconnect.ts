import type { FileContext } from '../../files/file-context.js';
import { sessionHooksIn } from '../records/settings-file.js';
import { projectFolders } from '../../platform/project-folders.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { quote } from '../../util/text.js';
import { openSettings, type SettingsChange, type SettingsChoice } from './connect.js';
import { showToGit } from './git-ignore.js';
import type { SettingsDraft } from './settings-draft.js';
import { RECORD_VARIABLE, undoRecordIn, type UndoRecord } from './undo-record.js';

const isEmpty = (value: unknown) => typeof value === 'object' && value !== null && Object.keys(value).length === 0;

function restoreVariables(draft: SettingsDraft, { was }: UndoRecord): string[] {
  const { env = {} } = draft.settings;
  // A variable that the person has changed since is theirs.
  const untouched = Object.entries(was).filter(([name]) => env[name] === '1');
  const changes = untouched.map(([name, value]) => {
    if (value === null) draft.remove(['env', name]);
    else draft.set(['env', name], value);
    return value === null ? `Removed ${name}.` : `Set ${name} back to ${quote(value)}.`;
  });
  draft.remove(['env', RECORD_VARIABLE]);
  return [...changes, `Removed ${RECORD_VARIABLE}.`];
}

/** The nearest settings that `connect` has changed, from the folder up to its project, or else the folder's own. */
async function openConnected(files: FileContext, choice: SettingsChoice): Promise<SettingsDraft> {
  for (const cwd of choice.isUser ? [] : projectFolders(choice.cwd)) {
    const draft = await openSettings(files, { ...choice, cwd });
    if (undoRecordIn(draft) ?? sessionHooksIn(draft.settings).length > 0) return draft;
  }
  return openSettings(files, choice);
}

/** Takes out of a settings file what `connect` put in, and nothing else. */
export async function disconnect(store: TeamStore, choice: SettingsChoice): Promise<SettingsChange> {
  const files = internalsOf(store);
  const draft = await openConnected(files, choice);
  const record = undoRecordIn(draft);
  const bots = sessionHooksIn(draft.settings).flatMap((hook) => hook.bots);
  const events = draft.removeSessionHooks();
  const changes = [
    ...(events.length > 0 ? [`Removed the hooks for ${events.join(', ')}.`] : []),
    ...bots.map((bot) => `Removed the bot: ${bot}`),
    ...(record ? restoreVariables(draft, record) : []),
  ];
  const made = record?.made ?? (events.length > 0 ? [...events, 'hooks'] : []);
  for (const [event, groups] of Object.entries(draft.settings.hooks ?? {})) {
    if (made.includes(event) && isEmpty(groups)) draft.remove(['hooks', event]);
  }
  for (const key of ['env', 'hooks'] as const) {
    if (made.includes(key) && isEmpty(draft.settings[key])) draft.remove([key]);
  }
  if (made.includes('file') && isEmpty(draft.settings) && (await draft.deleteFile())) {
    changes.push('Deleted the file, which held nothing else.');
  } else {
    if (made.includes('content') && isEmpty(draft.settings)) draft.clear();
    await draft.save();
  }
  if (!choice.isUser) changes.push(...(await showToGit(files, draft.path)));
  if (made.includes('folder')) draft.deleteFolderIfEmpty();
  return { path: draft.path, changes };
}
