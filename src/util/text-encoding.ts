import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { isObject } from './objects.js';

/** The encoding that a byte order mark (BOM) announces, and the length of the mark. With no mark, text is UTF-8. */
export function encodingOf(bytes: Uint8Array): { encoding: string; bomLength: number } {
  const marked = getBOMEncoding(bytes);
  return marked ? { encoding: marked, bomLength: marked === 'utf-8' ? 3 : 2 } : { encoding: 'utf-8', bomLength: 0 };
}

/** Text in any form in which an editor or a shell saves it. A bad byte reads as U+FFFD, so do not write the text back. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** As `decodeText`, for text that is stored or passed on. It is `undefined` if there is a bad byte. */
export function decodeExactly(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes).encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    // Under Jest, Node's own errors are not instances of the global classes.
    if (isObject(error) && error.name === 'TypeError') return undefined;
    throw error;
  }
}
