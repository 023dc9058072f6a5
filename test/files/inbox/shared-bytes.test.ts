import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toSharedBytes } from '../../../src/files/inbox/shared-bytes.js';

test('each text is whole, and later texts leave the bytes of earlier ones as they are', () => {
  const piece = fc.constantFrom('\0', 'a', 'é', '→', '😀');
  const text = fc.tuple(fc.array(piece), fc.nat(10_000)).map(([pieces, times]) => pieces.join('').repeat(times));
  fc.assert(
    fc.property(fc.array(text, { minLength: 20, maxLength: 40 }), (texts) => {
      expect(texts.map(toSharedBytes).findIndex((bytes, at) => !bytes.equals(Buffer.from(texts[at])))).toBe(-1);
    }),
    { numRuns: 20 },
  );
});
