import { lstatSync, realpathSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { JSONPath } from 'jsonc-parser';
import { errnoOf, TeamsError } from '../../errors.js';
import type { FileContext } from '../../files/file-context.js';
import { removeValue, setValue } from './json-edit.js';
import { parseSettings, readSettings, sessionHooksIn, type Settings } from '../records/settings-file.js';

const isLink = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** A settings file with changes that are not saved yet. */
export class SettingsDraft {
  private text: string;
  private readonly opened: string;
  private readonly byteOrderMark: string;
  readonly wasBlank: boolean;

  private constructor(
    private readonly files: FileContext,
    readonly path: string,
    private readonly raw: Buffer | undefined,
  ) {
    // `readSettings` has refused all but UTF-8, so this text turns back into the very same bytes.
    const whole = raw?.toString() ?? '';
    this.byteOrderMark = whole.startsWith('\ufeff') ? '\ufeff' : '';
    this.wasBlank = raw !== undefined && whole.trim() === '';
    this.text = this.opened = whole.trim() ? whole.slice(this.byteOrderMark.length) : '{}\n';
  }

  static async open(files: FileContext, path: string): Promise<SettingsDraft> {
    const found = await readSettings(files, path);
    if (found || !isLink(path)) return new SettingsDraft(files, path, found?.raw);
    const hint = 'Mend the link or remove it.';
    throw new TeamsError('IO_ERROR', `${path} is a link to a file that does not exist.`, { path, hint });
  }

  get exists(): boolean {
    return this.raw !== undefined;
  }

  get settings(): Settings {
    return parseSettings(this.path, Buffer.from(this.text));
  }

  /** The objects on the way to `path` must exist. */
  set(path: JSONPath, value: unknown): void {
    this.text = setValue(this.text, path, value);
  }

  remove(path: JSONPath): void {
    this.text = removeValue(this.text, path);
  }

  clear(): void {
    this.text = '';
  }

  /** Takes out the SDK's hooks, and each group that has no other. It gives the events that had one. */
  removeSessionHooks(): string[] {
    const hooks = sessionHooksIn(this.settings);
    for (const { event, group, index } of [...hooks].reverse()) {
      const siblings = (this.settings.hooks?.[event] as { hooks: unknown[] }[])[group]?.hooks ?? [];
      this.remove(siblings.length > 1 ? ['hooks', event, group, 'hooks', index] : ['hooks', event, group]);
    }
    return [...new Set(hooks.map(({ event }) => event))];
  }

  /** Writes the changes, if there are any. A link stays, and its target is changed. */
  async save(): Promise<void> {
    const { files, path } = this;
    if (this.text === this.opened) return;
    const bytes = Buffer.from(this.byteOrderMark + this.text);
    if (!this.exists) await files.storage.makeFolder(dirname(path), { parents: true });
    const staged = await files.storage.stage(this.exists ? realpathSync(path) : path, bytes);
    try {
      await this.checkUnchanged();
      await staged.commit();
    } finally {
      await staged.discard();
    }
  }

  /** Deletes the file, unless the person has put a link in its place. It gives whether it did. */
  async deleteFile(): Promise<boolean> {
    if (isLink(this.path)) return false;
    await this.checkUnchanged();
    await this.files.storage.remove(this.path);
    return true;
  }

  deleteFolderIfEmpty(): void {
    try {
      rmdirSync(dirname(this.path));
    } catch (error) {
      if (!['ENOTEMPTY', 'EEXIST', 'ENOTDIR', 'EBUSY'].includes(errnoOf(error) ?? '')) throw error;
    }
  }

  /** A running Claude Code writes this file too, whenever its user allows a tool for good. */
  private async checkUnchanged(): Promise<void> {
    const { files, path, raw } = this;
    if (raw ? await files.storage.holds(path, raw) : !(await files.storage.stat(path))) return;
    const message = `Another program changed ${path} just now, so it was left as it is.`;
    throw new TeamsError('IO_ERROR', message, { path, hint: 'Run the command again.' });
  }
}
