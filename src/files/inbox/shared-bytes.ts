const MOST_BYTES_PER_UNIT = 3;
const SHARED_BYTES = 256 * 1024;

let shared = Buffer.alloc(0);
let used = 0;

/**
 * As `Buffer.from`, for bytes that are soon dropped. They are cut from one buffer, so a burst of sends need not
 * measure each text first, and asks the system for memory less often.
 */
export function toSharedBytes(text: string): Buffer {
  const most = MOST_BYTES_PER_UNIT * text.length;
  if (most > SHARED_BYTES / 2) return Buffer.from(text);
  if (used + most > shared.length) [shared, used] = [Buffer.allocUnsafeSlow(SHARED_BYTES), 0];
  const start = used;
  used += shared.write(text, start);
  return shared.subarray(start, used);
}
