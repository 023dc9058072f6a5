import { basename, dirname } from 'node:path';
import type { Storage } from '../../storage/storage.js';
import type { ChangeListener } from '../../storage/types.js';
import { nextTurn } from '../../util/async/clock.js';

/** A reader gives up the event loop for one turn at a time, so one that is quiet for this many has finished. */
const QUIET_TURNS = 3;
/** Code under test that never stops using its store must not hold a replay up for ever. */
const MOST_TURNS = 1000;

/** Lets a replay wait until whatever watches the fake team's stores has read a change. */
export class StoreReaders {
  private readonly watches = new Set<{ folder: string; onChange: ChangeListener; ready: Promise<unknown> }>();
  private operations = 0;

  noteOperation(): void {
    this.operations++;
  }

  /** Keeps track of the folders that a storage watches. */
  follow(storage: Storage): Storage {
    const startWatch = storage.watch.bind(storage);
    storage.watch = (folder, onChange) => {
      const watch = startWatch(folder, onChange);
      const entry = { folder, onChange, ready: watch.ready };
      const close = watch.close.bind(watch);
      this.watches.add(entry);
      watch.close = () => {
        this.watches.delete(entry);
        return close();
      };
      return watch;
    };
    return storage;
  }

  /** Reports the change at once, since a disk's own file events come late, and waits until the stores are quiet. */
  async catchUpWith(path: string): Promise<void> {
    for (const { folder, onChange, ready } of [...this.watches]) {
      if (folder !== dirname(path)) continue;
      await ready;
      onChange(basename(path));
    }
    for (let turns = 0, quiet = 0; quiet < QUIET_TURNS && turns < MOST_TURNS; turns++) {
      const before = this.operations;
      await nextTurn();
      quiet = this.operations === before ? quiet + 1 : 0;
    }
  }
}
