import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { internalsOf } from '../../src/teams/store-internals.js';
import { emptyWorld, KINDS, withCode } from '../support/worlds.js';

const PATIENT = { timeout: 60_000, interval: 5 };

describe.each(KINDS)('storage on %s', (kind) => {
  function setUp() {
    const world = emptyWorld(kind);
    world.mkdir('box');
    return { ...world, storage: internalsOf(world.store).storage, file: world.path('box/a.json') };
  }

  it('reads what is missing as undefined', async () => {
    const { storage, path } = setUp();
    expect(await storage.read(path('no/file'), 10)).toBeUndefined();
    expect(await storage.list(path('no'))).toBeUndefined();
    expect(await storage.stat(path('no'))).toBeUndefined();
    await expect(storage.remove(path('no'))).resolves.toBeUndefined();
  });

  it('replaces a file, keeps its mode, and leaves nothing beside it', async () => {
    const { storage, file, fs, write, list, text } = setUp();
    write('box/a.json', 'old');
    fs.chmodSync(file, 0o600);
    await storage.replace(file, Buffer.from('new'));
    expect([text('box/a.json'), list('box'), fs.statSync(file).mode & 0o777]).toEqual(['new', ['a.json'], 0o600]);
  });

  it('shows staged content only once it is committed', async () => {
    const { storage, file, exists, list } = setUp();
    await (await storage.stage(file, Buffer.from('dropped'))).discard();
    const staged = await storage.stage(file, Buffer.from('kept'));
    expect(exists('box/a.json')).toBe(false);
    await staged.commit();
    expect(list('box')).toEqual(['a.json']);
  });

  it('never makes a folder to write in', async () => {
    const { storage, path, exists } = setUp();
    await expect(storage.replace(path('gone/a.json'), Buffer.from('x'))).rejects.toEqual(withCode('IO_ERROR'));
    await expect(storage.makeFolder(path('gone/inboxes'))).rejects.toEqual(withCode('IO_ERROR'));
    expect(exists('gone')).toBe(false);
  });

  it('refuses to read a file over the limit', async () => {
    const { storage, file, write } = setUp();
    write('box/a.json', '12345');
    await expect(storage.read(file, 4)).rejects.toEqual(withCode('TOO_LARGE', /5 bytes/));
  });

  it('compares a file, or a part of it, by content', async () => {
    const { storage, file, write } = setUp();
    const content = `${'x'.repeat(600_000)}end`;
    write('box/a.json', content);
    const holds = (text, offset) => storage.holds(file, Buffer.from(text), offset);
    expect([await holds(content), await holds('end', 600_000)]).toEqual([true, true]);
    expect([await holds(content.replace('end', 'END')), await holds('x'), await holds('end!', 600_000)]).toEqual([
      false,
      false,
      false,
    ]);
  });

  it('gives a lock to one at a time, as a directory', async () => {
    const { storage, file, fs } = setUp();
    const lock = await storage.tryLock(`${file}.lock`);
    expect(fs.statSync(`${file}.lock`).isDirectory()).toBe(true);
    expect(await storage.tryLock(`${file}.lock`)).toBeUndefined();
    await lock.release();
    expect(fs.existsSync(`${file}.lock`)).toBe(false);
  });

  it('respects a lock that is 5 s old, and breaks one of 11 s with a warning', async () => {
    const { storage, file, mkdir, age, warned } = setUp();
    mkdir('box/a.json.lock');
    age('box/a.json.lock', 5000);
    expect(await storage.tryLock(`${file}.lock`)).toBeUndefined();
    age('box/a.json.lock', 11_000);
    await (await storage.tryLock(`${file}.lock`)).release();
    expect(warned()).toEqual(['STALE_LOCK']);
  });

  it("knows when its lock was taken away, and leaves the new holder's alone", async () => {
    const { storage, file, mkdir, remove, age, exists } = setUp();
    const lock = await storage.tryLock(`${file}.lock`);
    remove('box/a.json.lock');
    mkdir('box/a.json.lock');
    age('box/a.json.lock', 500);
    expect(await lock.isHeld()).toBe(false);
    await lock.release();
    expect(exists('box/a.json.lock')).toBe(true);
  });

  it("names a plain file in a lock's place", async () => {
    const { storage, file, write } = setUp();
    write('box/a.json.lock', '');
    await expect(storage.tryLock(`${file}.lock`)).rejects.toEqual(
      withCode('IO_ERROR', /a\.json\.lock is a plain file/),
    );
  });

  it('hints at changes in a folder that appears, goes and comes back', async () => {
    const { storage, path, write, remove } = setUp();
    const names = [];
    const watch = storage.watch(path('later/inboxes'), (name) => names.push(name));
    onTestFinished(() => watch.close());
    await watch.ready;
    for (const file of ['first.json', 'second.json']) {
      await vi.waitFor(() => {
        write(`later/inboxes/${file}`, '[]');
        expect(names).toContain(file);
      }, PATIENT);
      remove('later');
    }
  });
});
