// Getting a large buffer from the system and collecting it again costs several times as much as filling it. So a
// large inbox's bytes lie in a buffer with room at its end, which one snapshot after another shares.

/** Below this size, bytes are simply copied. */
export const LEAST_GROWING_BYTES = 64 * 1024;
const MOST_ROOM = 4 * 1024 * 1024;

/** How much of each buffer is in use. Those bytes never change, so every view of them stays valid. */
const usedLengths = new WeakMap<ArrayBufferLike, number>();

/** `start` followed by `parts`. It does not copy `start` if that came from here, and nothing has been added to it yet. */
export function extended(start: Buffer, parts: readonly Buffer[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, start.length);
  const isLast = start.byteOffset === 0 && usedLengths.get(start.buffer) === start.length;
  const hasRoom = isLast && length <= start.buffer.byteLength;
  const memory = hasRoom ? start.buffer : Buffer.allocUnsafeSlow(length + Math.min(length >> 1, MOST_ROOM)).buffer;
  const bytes = Buffer.from(memory, 0, length);
  let at = hasRoom ? start.length : start.copy(bytes);
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  usedLengths.set(memory, length);
  return bytes;
}
