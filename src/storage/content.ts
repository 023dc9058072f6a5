/** A file's bytes, whole or in parts. Parts spare a large file a copy. */
export type Content = Buffer | readonly Buffer[];

export const partsOf = (content: Content): readonly Buffer[] => (Buffer.isBuffer(content) ? [content] : content);

export const lengthOf = (content: Content) => partsOf(content).reduce((sum, part) => sum + part.length, 0);

export const joined = (content: Content) => (Buffer.isBuffer(content) ? content : Buffer.concat(content));

/** The content from `offset` on. It copies nothing. */
export function contentFrom(content: Content, offset: number): Buffer[] {
  let left = offset;
  return partsOf(content).map((part) => {
    const skipped = Math.min(left, part.length);
    left -= skipped;
    return part.subarray(skipped);
  });
}
